//! Accesses by each lane: flat, global, stack and shared. Lane permutes share the last's encoding.

use super::{Decoded, Decoder, Refusal, bit, bits, unknown};
use crate::amd::alu::Type::{U32, U64};
use crate::amd::isa::memory::{
    FLAT_ATOMICS, FLAT_MOVES, LDS_ATOMICS, LDS_MOVES, Move, without_return,
};
use crate::amd::isa::refused::Encoding;
use crate::amd::isa::{Row, find};
use crate::amd::program::{Access, Action, Op, Route, Space};

/// The scalar address that is none.
const OFF: u32 = 0x7F;

fn atomic(row: &Row<()>) -> Action {
    Action::Atomic { function: row.function, ty: row.result, operands: row.sources.len() as u8 }
}

/// How many registers an action writes if it returns anything, and how many each datum has.
fn registers(action: Action) -> (u16, u16) {
    match action {
        Action::Move(Move::Load(bytes) | Move::LoadSigned(bytes)) => (bytes.div_ceil(4).into(), 0),
        Action::Move(Move::Store(bytes) | Move::StoreHigh(bytes)) => (0, bytes.div_ceil(4).into()),
        Action::Atomic { ty, .. } => (ty.registers(), ty.registers()),
    }
}

impl Decoder<'_> {
    pub(super) fn list_offset(&mut self, name: &str, offset: i32) {
        if offset != 0 {
            self.amend("", format_args!(" {name}:{offset}"));
        }
    }

    pub(super) fn flat(&mut self, word: u32) -> Decoded {
        let (opcode, second) = (bits(word, 18, 7), self.word(1)?);
        let (space, prefix) = match bits(word, 14, 2) {
            0 => (Space::Flat, "flat"),
            1 => (Space::Stack, "scratch"),
            _ => (Space::Global, "global"),
        };
        let moves = FLAT_MOVES.iter().find(|row| row.0 == opcode);
        let (action, operands, returns) = if let Some(&(_, name, what)) = moves {
            self.list(format_args!("{prefix}_{name}"));
            (Action::Move(what), 1, true)
        } else {
            let row = find(FLAT_ATOMICS, opcode).ok_or_else(|| unknown(Encoding::Flat, opcode))?;
            self.list(format_args!("{prefix}_atomic_{}", row.name));
            (atomic(row), row.sources.len() as u16, bit(word, 16))
        };
        let ((results, datum), accumulates) = (registers(action), bit(second, 23));
        let to = (returns && results > 0).then(|| self.vectors(second >> 24, results, accumulates));

        let base = Some(bits(second, 16, 7)).filter(|&base| base != OFF && space != Space::Flat);
        let vector = if space == Space::Stack && !bit(word, 13) {
            self.list(format_args!("off"));
            None
        } else {
            let ty = if space == Space::Stack || base.is_some() { U32 } else { U64 };
            Some((self.vectors(bits(second, 0, 8), ty.registers(), false), ty))
        };
        let mut data = [0; 2];
        if datum > 0 {
            let first = self.vectors(bits(second, 8, 8), datum * operands, accumulates);
            data = [first, first + datum];
        }
        let ty = if space == Space::Stack { U32 } else { U64 };
        let scalar = base.map(|base| Ok((self.scalars(base, ty.registers())?, ty))).transpose()?;
        if scalar.is_none() && space != Space::Flat {
            self.list(format_args!("off"));
        }
        let offset =
            if space == Space::Flat { bits(word, 0, 12) as i32 } else { (word << 19) as i32 >> 19 };
        self.list_offset("offset", offset);
        Ok(Op::Access(Access { space, scalar, vector, offset, second: None, action, data, to }))
    }

    pub(super) fn ds(&mut self, word: u32) -> Decoded {
        let (opcode, second) = (bits(word, 17, 8), self.word(1)?);
        if let 61..=63 = opcode {
            return self.permute(opcode, word, second);
        }
        let moves = LDS_MOVES.iter().find(|row| row.0 == opcode);
        let (action, operands, returns, unit) = if let Some(&(_, name, what, unit)) = moves {
            self.list(format_args!("ds_{name}"));
            (Action::Move(what), 1 + usize::from(unit.is_some()), true, unit)
        } else {
            let plain = without_return(opcode);
            let row = find(LDS_ATOMICS, plain.unwrap_or(opcode));
            let row = row.ok_or_else(|| unknown(Encoding::Ds, opcode))?;
            let (stem, ty) = row.name.rsplit_once('_').unwrap_or_default();
            self.list(format_args!("ds_{stem}_{}{ty}", if plain.is_some() { "rtn_" } else { "" }));
            (atomic(row), row.sources.len(), plain.is_some(), None)
        };
        if bit(word, 16) {
            return Err(Refusal("the global data share".into()));
        }
        let ((results, datum), accumulates) = (registers(action), bit(word, 25));
        let results = if unit.is_some() { 2 * results } else { results };
        let to = (returns && results > 0).then(|| self.vectors(second >> 24, results, accumulates));
        let vector = Some((self.vectors(bits(second, 0, 8), 1, false), U32));
        let mut data = [0; 2];
        for (index, register) in data.iter_mut().enumerate().take(operands).filter(|_| datum > 0) {
            *register = self.vectors(bits(second, 8 + 8 * index as u32, 8), datum, accumulates);
        }
        let (offset, second) = match unit {
            Some(unit) => {
                let [first, second] = [0, 8].map(|low| bits(word, low, 8) as i32);
                self.list_offset("offset0", first);
                self.list_offset("offset1", second);
                (first * unit as i32, Some(second * unit as i32))
            }
            None => {
                self.list_offset("offset", bits(word, 0, 16) as i32);
                (bits(word, 0, 16) as i32, None)
            }
        };
        let space = Space::Shared;
        Ok(Op::Access(Access { space, scalar: None, vector, offset, second, action, data, to }))
    }

    fn permute(&mut self, opcode: u32, word: u32, second: u32) -> Decoded {
        let (offset, accumulates) = (bits(word, 0, 16), bit(word, 25));
        let name = ["swizzle", "permute", "bpermute"][opcode as usize - 61];
        self.list(format_args!("ds_{name}_b32"));
        let to = self.vectors(second >> 24, 1, accumulates);
        let first = self.vectors(bits(second, 0, 8), 1, false);
        let (from, route) = match opcode {
            61 if offset >= 0xC000 => return Err(Refusal("a rotating or FFT swizzle".into())),
            61 => return Ok(Op::Permute { to, from: first, route: Route::Swizzle(offset) }),
            62 => (self.vectors(bits(second, 8, 8), 1, accumulates), Route::Push(first, offset)),
            _ => (self.vectors(bits(second, 8, 8), 1, accumulates), Route::Pull(first, offset)),
        };
        self.list_offset("offset", offset as i32);
        Ok(Op::Permute { to, from, route })
    }

    /// Of the buffer instructions, only those that keep the caches coherent.
    pub(super) fn mubuf(&mut self, word: u32) -> Decoded {
        self.word(1)?;
        match bits(word, 18, 7) {
            40 => self.list(format_args!("buffer_wbl2")),
            41 => self.list(format_args!("buffer_inv")),
            opcode => return Err(unknown(Encoding::Mubuf, opcode)),
        }
        Ok(Op::Nothing)
    }
}
