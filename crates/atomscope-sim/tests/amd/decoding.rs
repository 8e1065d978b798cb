//! The decoder reads what llvm-objdump reads, and names what it refuses.

use std::collections::{BTreeMap, BTreeSet};

use atomscope_sim::amd::CodeObject;
use atomscope_testkit::{clang, needs};

use crate::compile;

const NOP: u32 = 0xBF80_0000;

/// Each instruction's address, text and words.
fn objdump(file: &[u8]) -> BTreeMap<u64, (String, Vec<u32>)> {
    let instruction = |line: &str| {
        let (text, comment) = line.rsplit_once("// ")?;
        let (address, words) = comment.split_once(": ")?;
        let words = words.split(' ').map_while(|word| u32::from_str_radix(word, 16).ok());
        Some((u64::from_str_radix(address, 16).ok()?, (text.trim().into(), words.collect())))
    };
    clang::objdump(file).lines().filter_map(instruction).collect()
}

/// The mnemonic without its encoding, the operands with their signs, and the offsets.
fn essentials(text: &str) -> Vec<String> {
    let mut words = text.split([' ', ',']).filter(|word| !word.is_empty());
    let name = words.next().unwrap();
    let encodings = ["_e32", "_e64", "_sdwa", "_dpp"];
    let name = encodings.iter().find_map(|suffix| name.strip_suffix(suffix)).unwrap_or(name);
    let operand = |word: &str| {
        let unwrap = |word: &str, call: &str, sign: &str| match word.split_once(call) {
            Some((before, rest)) => format!("{before}{sign}{}", rest.replacen(')', "", 1)),
            None => word.to_owned(),
        };
        let word = unwrap(&unwrap(&unwrap(word, "sext(", ""), "lit(", ""), "neg(", "-");
        let (label, value) =
            word.split_at(if word.starts_with("offset") { word.find(':')? + 1 } else { 0 });
        let (sign, digits) = value.strip_prefix('-').map_or((1, value), |digits| (-1, digits));
        let number =
            digits.strip_prefix("0x").map_or(digits.parse(), |hex| i128::from_str_radix(hex, 16));
        let bare = value.trim_matches(['-', '|']);
        let is_register = bare.starts_with(['v', 's', 'a'])
            && bare[1..].starts_with(|c: char| c == '[' || c.is_ascii_digit());
        let is_named = ["vcc", "exec", "m0", "off", "src_"].iter().any(|it| bare.starts_with(it));
        match number {
            Ok(0) if !label.is_empty() => None,
            Ok(number) => Some(format!("{label}{}", sign * number)),
            // LLVM cuts 1/2π short.
            _ if bare.starts_with("0.159") => Some("1/2π".into()),
            _ => (is_register || is_named || bare.parse::<f64>().is_ok()).then_some(word.clone()),
        }
    };
    // These have a notation of their own for a constant that is no operand.
    let most = match name {
        "s_waitcnt" | "s_endpgm" => 0,
        "s_set_gpr_idx_on" => 1,
        "ds_swizzle_b32" => 2,
        _ => usize::MAX,
    };
    let words = words.take_while(|word| !word.starts_with("op_sel") && !word.starts_with("neg_"));
    let words = words.take_while(|word| !word.starts_with("quad_perm"));
    std::iter::once(name.to_owned()).chain(words.filter_map(operand).take(most)).collect()
}

pub(crate) fn assert_reads_as_objdump(file: &[u8]) {
    let ours = CodeObject::parse(file).unwrap().instructions();
    let ours: BTreeMap<_, _> = ours.unwrap_or_else(|error| panic!("{error}")).into_iter().collect();
    let theirs = objdump(file);
    assert!(!theirs.is_empty());
    let differs = |(address, (text, _)): (&u64, &(String, _))| {
        let mine = ours.get(address).map_or("nothing", String::as_str);
        (essentials(mine) != essentials(text)).then(|| format!("{mine}, not {text}"))
    };
    let wrong: Vec<_> = theirs.iter().filter_map(differs).take(20).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// An encoding: its fixed bits, where its opcode is, how many it has, and its two words' operands.
type Encoding = (u32, u32, u32, &'static [[u32; 2]]);

const ENCODINGS: [Encoding; 16] = [
    (0x8000_0000, 23, 96, &[[0x0002_0604, NOP], [0x006A_C1FF, 0x1234_5678], [0x007E_F27C, NOP]]),
    (0xB000_0000, 23, 29, &[[0x0004_9876, NOP]]),
    (
        0xBE80_0000,
        8,
        256,
        &[[0x0002_0004, NOP], [0x0002_0000, NOP], [4, NOP], [0x006A_00FF, 77777]],
    ),
    (0xBF00_0000, 16, 128, &[[0x0604, NOP], [0x9004, NOP]]),
    (0xBF80_0000, 16, 128, &[[0, NOP]]),
    (
        0xC000_0000,
        18,
        42,
        &[[0x0002_0402, 0x1F_FFF0], [0x0402, 9], [0x0002_4402, 0x0A00_0010], [0x80, 0], [0, 0]],
    ),
    (
        0,
        25,
        62,
        &[
            [0x0004_0D04, NOP],
            [0x0004_0CFF, 0x4321],
            [0x0004_0CF9, 0x2511_1404],
            [0x0004_0CFA, 0xFF01_1104],
        ],
    ),
    (
        0x7E00_0000,
        9,
        256,
        &[[0x0004_0104, NOP], [0x0004_00C3, NOP], [0x0004_00F9, 0x0085_1504], [0, NOP]],
    ),
    (0x7C00_0000, 17, 256, &[[0x0D04, NOP], [0x0C08, NOP], [0x0CF9, 0x0501_8A04]]),
    (
        0xD000_0000,
        16,
        896,
        &[
            [2, 0x0422_0D04],
            [0x0102, 0x4002_0C04],
            [2, 0x0002_0D04],
            [2, 0x104],
            [0x0A02, 0x0422_0D04],
            [0x0A02, 0x0022_0D04],
            [0x0A02, 0x0002_0D04],
            [2, 0x0D04],
            [2, 0x0C04],
        ],
    ),
    (
        0xD380_0000,
        16,
        128,
        &[[0x4002, 0x1C22_0D04], [0x4002, 0x1802_0C04], [0x4002, 0x1800_0104], [0, 0x0402_0100]],
    ),
    (
        0xD800_0000,
        17,
        256,
        &[
            [0x0302, 0x0806_0401],
            [0x0302, 0x0006_0401],
            [0x0302, 0x0800_0401],
            [0x0302, 0x0401],
            [0x0302, 0x0800_0001],
            [0x0200_0302, 0x0800_0001],
        ],
    ),
    (0xDC00_0000, 18, 128, &[[0x0001_0010, 0x0800_0402], [0x0010, 0x0402], [0x0010, 0x0880_0002]]),
    (0xDC00_4000, 18, 128, &[[0x3FF0, 0x087F_0402], [0x0010, 0x0805_0400], [0x2010, 0x0805_0402]]),
    (
        0xDC00_8000,
        18,
        128,
        &[[0x0001_1FF0, 0x087F_0402], [0x0010, 0x0006_0402], [0x0010, 0x0806_0002]],
    ),
    (0xE000_0000, 18, 128, &[[0, 0]]),
];

#[needs(clang)]
#[test]
fn every_opcode_is_read_as_objdump_reads_it_or_refused_by_name() {
    let mut source = String::new();
    for (fixed, shift, opcodes, operands) in ENCODINGS {
        for (opcode, [first, second]) in
            (0..opcodes).flat_map(|o| operands.iter().map(move |x| (o, x)))
        {
            source +=
                &format!(".long {}, {second}, {NOP}, {NOP}\n", fixed | opcode << shift | first);
        }
    }
    let listing = objdump(&clang::assemble(&source, "gfx942"));
    let start = *listing.keys().next().unwrap();

    // A kernel whose first two words can be replaced.
    let mut file = compile(r#"KERNEL k() { asm volatile(".long 0xBF80ABCD, 0xBF80ABCD"); }"#, &[]);
    let place = file.windows(4).position(|word| word == 0xBF80_ABCDu32.to_le_bytes()).unwrap();
    let (mut read, mut refused, mut wrong) = (BTreeSet::new(), BTreeSet::new(), Vec::new());
    for (address, (text, words)) in listing {
        // LLVM comments on what is not valid.
        if !(address - start).is_multiple_of(16) || text.starts_with(".long") || text.contains("/*")
        {
            continue;
        }
        let words = [words[0], words.get(1).copied().unwrap_or(NOP)];
        file[place..][..8].copy_from_slice(bytemuck::cast_slice(&words));
        let expected = essentials(&text);
        let name = expected[0].as_str();
        match CodeObject::parse(&file).unwrap().instructions() {
            Ok(ours) if essentials(&ours[0].1) == expected => _ = read.insert(name.to_owned()),
            Ok(ours) => wrong.push(format!("{}, not {text}", ours[0].1)),
            Err(error) => {
                let family = name.replace("flat_", "global_").replace("scratch_", "global_");
                let names =
                    [name, &family, if name.starts_with("buffer_") { "buffer_" } else { name }];
                if !names.iter().any(|name| error.to_string().contains(&format!("`{name}`"))) {
                    wrong.push(format!("{text}: {error}"));
                }
                refused.insert(name.to_owned());
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert!(read.len() > 800 && refused.contains("v_mfma_f32_4x4x1_16b_f32"), "{}", read.len());
}
