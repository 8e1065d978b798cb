//! Scalar arithmetic, scalar loads and control flow.

use super::{Decoded, Decoder, bit, bits, unknown};
use crate::amd::alu::Type::{U32, U64};
use crate::amd::isa::refused::Encoding;
use crate::amd::isa::scalar::{Effect, SOP1, SOP2, SOPC, SOPK};
use crate::amd::isa::{Row, find};
use crate::amd::program::{Control, EXEC, Op, Operand, Scalar};

fn scalar(row: &Row<Effect>, to: u8, [a, b]: [Operand; 2]) -> Op {
    let second = row.sources.get(1).copied().unwrap_or(row.result);
    let sources = [(a, row.sources[0]), (b, second)];
    Op::Scalar(Scalar { function: row.function, sources, to: (to, row.result), effect: row.extra })
}

impl Decoder<'_> {
    fn row(
        &mut self,
        table: &'static [Row<Effect>],
        encoding: Encoding,
        opcode: u32,
    ) -> Decoded<&'static Row<Effect>> {
        let row = find(table, opcode).ok_or_else(|| unknown(encoding, opcode))?;
        self.list(format_args!("{}", row.name));
        Ok(row)
    }

    fn two_sources(&mut self, word: u32, row: &Row<Effect>) -> Decoded<[Operand; 2]> {
        let first = self.source(bits(word, 0, 8), row.sources[0])?;
        Ok([first, self.source(bits(word, 8, 8), row.sources[1])?])
    }

    pub(super) fn sop2(&mut self, word: u32) -> Decoded {
        let row = self.row(SOP2, Encoding::Sop2, bits(word, 23, 7))?;
        let to = self.scalars(bits(word, 16, 7), row.result.registers())?;
        Ok(scalar(row, to, self.two_sources(word, row)?))
    }

    pub(super) fn sopk(&mut self, word: u32) -> Decoded {
        let row = self.row(SOPK, Encoding::Sopk, bits(word, 23, 5))?;
        let (to, constant) = (self.scalars(bits(word, 16, 7), 1)?, bits(word, 0, 16));
        self.list(format_args!("{constant:#x}"));
        Ok(scalar(row, to, [Operand::Scalar(to), Operand::Constant(constant.into())]))
    }

    pub(super) fn sopc(&mut self, word: u32) -> Decoded {
        let opcode = bits(word, 16, 7);
        if opcode == 17 {
            self.list(format_args!("s_set_gpr_idx_on"));
            let index = self.source(bits(word, 0, 8), U32)?;
            return Ok(Op::IndexRegisters { index, operands: bits(word, 8, 4) as u8 });
        }
        let row = self.row(SOPC, Encoding::Sopc, opcode)?;
        Ok(scalar(row, 0, self.two_sources(word, row)?))
    }

    pub(super) fn sop1(&mut self, word: u32) -> Decoded {
        let (opcode, to, from) = (bits(word, 8, 8), bits(word, 16, 7), bits(word, 0, 8));
        match opcode {
            28..=30 => {
                let name = ["getpc", "setpc", "swappc"][opcode as usize - 28];
                self.list(format_args!("s_{name}_b64"));
                let save = (opcode != 29).then(|| self.scalars(to, 2)).transpose()?;
                let jump = (opcode != 28).then(|| self.scalars(from, 2)).transpose()?;
                Ok(Op::Control(Control::Link { save, jump }))
            }
            42..=45 => {
                let (ty, is_source_relative) = ([U32, U64][opcode as usize % 2], opcode < 44);
                let side = if is_source_relative { 's' } else { 'd' };
                self.list(format_args!("s_movrel{side}_b{}", ty.bits()));
                let (to, from) = (self.scalars(to, ty.registers())?, self.source(from, ty)?);
                Ok(Op::MoveRelative { to, from, words: ty.registers() as u8, is_source_relative })
            }
            _ => {
                let row = self.row(SOP1, Encoding::Sop1, opcode)?;
                let to = self.scalars(to, row.result.registers())?;
                let second = if row.extra == Effect::SavesExec { EXEC } else { to };
                Ok(scalar(row, to, [self.source(from, row.sources[0])?, Operand::Scalar(second)]))
            }
        }
    }

    pub(super) fn sopp(&mut self, word: u32) -> Decoded {
        let (opcode, constant) = (bits(word, 16, 7), bits(word, 0, 16));
        let target = (self.offset as u32 + 4).wrapping_add_signed(4 * i32::from(constant as i16));
        let branch = |when| Op::Control(Control::Branch { when, target });
        let (name, op) = match opcode {
            0 => ("nop", Op::Nothing),
            1 => ("endpgm", Op::Control(Control::End)),
            2 => ("branch", branch(None)),
            3 => ("wakeup", Op::Nothing),
            4 => ("cbranch_scc0", branch(Some((Operand::Scc, false)))),
            5 => ("cbranch_scc1", branch(Some((Operand::Scc, true)))),
            6 => ("cbranch_vccz", branch(Some((Operand::VccIsZero, true)))),
            7 => ("cbranch_vccnz", branch(Some((Operand::VccIsZero, false)))),
            8 => ("cbranch_execz", branch(Some((Operand::ExecIsZero, true)))),
            9 => ("cbranch_execnz", branch(Some((Operand::ExecIsZero, false)))),
            10 => ("barrier", Op::Control(Control::Barrier)),
            12 => ("waitcnt", Op::Nothing),
            14 if constant == 0 => ("sleep", Op::WarpMark),
            14 => ("sleep", Op::Control(Control::Sleep)),
            15 => ("setprio", Op::Nothing),
            // The third trap is a breakpoint, which does nothing without a debugger.
            18 if constant == 3 => ("trap", Op::Nothing),
            18 => ("trap", Op::Control(Control::Trap)),
            19 => ("icache_inv", Op::Nothing),
            28 => ("set_gpr_idx_off", Op::IndexRegisters { index: Operand::Scc, operands: 0 }),
            _ => return Err(unknown(Encoding::Sopp, opcode)),
        };
        self.list(format_args!("s_{name}"));
        if matches!(opcode, 0 | 2 | 4..=9 | 14 | 15 | 18) {
            self.list(format_args!("{constant}"));
        }
        Ok(op)
    }

    pub(super) fn smem(&mut self, word: u32) -> Decoded {
        let (opcode, to, second) = (bits(word, 18, 8), bits(word, 6, 7), self.word(1)?);
        match opcode {
            0..=4 => {
                let words = 1 << opcode;
                let suffix = ["", "x2", "x4", "x8", "x16"][opcode as usize];
                self.list(format_args!("s_load_dword{suffix}"));
                let (to, base) = (self.scalars(to, words)?, self.scalars(2 * bits(word, 0, 6), 2)?);
                let added = match (bit(word, 14), bit(word, 17)) {
                    (true, _) => Some(self.scalars(bits(second, 25, 7), 1)?),
                    (false, false) => Some(self.scalars(bits(second, 0, 7), 1)?),
                    (false, true) => None,
                };
                let offset = if bit(word, 17) { (second << 11) as i32 >> 11 } else { 0 };
                match added {
                    Some(_) => self.list_offset("offset", offset),
                    None => self.list(format_args!("{offset}")),
                }
                Ok(Op::ScalarLoad { to, words: words as u8, base, offset, added })
            }
            32..=35 => {
                let name = ["inv", "wb", "inv_vol", "wb_vol"][opcode as usize - 32];
                self.list(format_args!("s_dcache_{name}"));
                Ok(Op::Nothing)
            }
            36 | 37 => {
                self.list(format_args!("s_mem{}time", if opcode == 37 { "real" } else { "" }));
                Ok(Op::Clock { to: self.scalars(to, 2)? })
            }
            _ => Err(unknown(Encoding::Smem, opcode)),
        }
    }
}
