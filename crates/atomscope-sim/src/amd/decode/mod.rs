//! Decoding gfx942 machine code. The same calls that read an operand can also list it.

mod memory;
mod operands;
mod packed;
mod scalar;
mod vector;

use super::isa::refused::{self, Encoding};
use super::object::{Image, LoadError};
use super::program::{Control, Instruction, Op, Program};

/// What an instruction is, if the interpreter cannot run it.
struct Refusal(String);

type Decoded<T = Op> = Result<T, Refusal>;

/// Reads one instruction.
struct Decoder<'a> {
    /// From the instruction to the end of the code.
    words: &'a [[u8; 4]],
    offset: usize,
    /// How many words and vector registers it has been seen to use.
    length: usize,
    registers: u16,
    has_literal: bool,
    /// The mnemonic and then each operand, if they are wanted.
    listing: Option<Vec<String>>,
}

/// `count` bits of a word, from bit `low` upwards.
fn bits(word: u32, low: u32, count: u32) -> u32 {
    word >> low & ((1 << count) - 1)
}

fn bit(word: u32, which: u32) -> bool {
    word >> which & 1 == 1
}

fn unknown(encoding: Encoding, opcode: u32) -> Refusal {
    Refusal(refused::name(encoding, opcode))
}

impl<'a> Decoder<'a> {
    fn new(image: &'a Image, offset: usize, lists: bool) -> Self {
        let words = image.bytes[offset..image.text.end].as_chunks().0;
        let listing = lists.then(Vec::new);
        Self { words, offset, length: 0, registers: 0, has_literal: false, listing }
    }

    fn word(&mut self, index: usize) -> Decoded<u32> {
        self.length = self.length.max(index + 1);
        let word = self.words.get(index).ok_or_else(|| Refusal("half an instruction".into()))?;
        Ok(u32::from_le_bytes(*word))
    }

    fn list(&mut self, text: std::fmt::Arguments<'_>) {
        if let Some(listing) = &mut self.listing {
            listing.push(text.to_string());
        }
    }

    /// Adds to the last thing listed.
    fn amend(&mut self, before: &str, after: std::fmt::Arguments<'_>) {
        if let Some(last) = self.listing.as_mut().and_then(|listing| listing.last_mut()) {
            *last = format!("{before}{last}{after}");
        }
    }

    fn decode(&mut self) -> Decoded {
        let word = self.word(0)?;
        match word >> 23 {
            0x000..0x0F8 => self.vop2(word),
            0x0F8..0x0FC => self.vopc(word),
            0x0FC..0x100 => self.vop1(word),
            0x100..0x160 => self.sop2(word),
            0x160..0x17D => self.sopk(word),
            0x17D => self.sop1(word),
            0x17E => self.sopc(word),
            0x17F => self.sopp(word),
            0x180..0x188 => self.smem(word),
            0x1A0..0x1A7 => self.vop3(word),
            0x1A7 => self.vop3p(word),
            0x1B0..0x1B8 => self.ds(word),
            0x1B8..0x1C0 => self.flat(word),
            0x1C0..0x1C8 => self.mubuf(word),
            _ => Err(Refusal(format!("the word {word:#010x}"))),
        }
    }
}

/// Decodes all of an image's code.
pub(super) fn program(image: &Image) -> Result<Program, LoadError> {
    let (mut instructions, mut offset) = (Vec::new(), image.text.start);
    while offset < image.text.end {
        let mut decoder = Decoder::new(image, offset, false);
        let op = decoder.decode().map_err(|refusal| refuse(image, offset, refusal))?;
        instructions.push(Instruction { op, offset: offset as u32, registers: decoder.registers });
        offset += 4 * decoder.length;
    }
    let mut program = Program { instructions };
    for index in 0..program.instructions.len() {
        let Instruction { ref op, offset, .. } = program.instructions[index];
        if let Op::Control(Control::Branch { when, target }) = *op {
            let astray = || Refusal("a branch to no instruction".into());
            let target = program.index_at(target.into());
            let target = target.ok_or_else(|| refuse(image, offset as usize, astray()))? as u32;
            program.instructions[index].op = Op::Control(Control::Branch { when, target });
        }
    }
    Ok(program)
}

fn refuse(image: &Image, offset: usize, Refusal(what): Refusal) -> LoadError {
    // A refused modifier or operand comes after the mnemonic has been listed.
    let mut decoder = Decoder::new(image, offset, true);
    let _ = decoder.decode();
    let name = decoder.listing.into_iter().flatten().next();
    let within = name.map(|name| format!(" in `{name}`")).unwrap_or_default();
    LoadError(format!(
        "the gfx942 interpreter cannot run {what}{within}, at {}; run this code on a GPU, or \
         write it without that",
        image.locate(offset)
    ))
}

/// The mnemonic and the operands of an instruction that has been decoded before.
pub(super) fn text(image: &Image, offset: usize) -> String {
    let mut decoder = Decoder::new(image, offset, true);
    let _ = decoder.decode();
    let listing = decoder.listing.unwrap_or_default();
    match &listing[..] {
        [name, operands @ ..] if !operands.is_empty() => format!("{name} {}", operands.join(", ")),
        _ => listing.concat(),
    }
}
