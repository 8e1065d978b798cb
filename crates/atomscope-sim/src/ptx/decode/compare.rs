//! Comparison and selection.

use super::modifiers::Number;
use super::{Decoder, Result};
use crate::ptx::alu::predicate::{self, EQUAL, GREATER, LESS, UNORDERED};
use crate::ptx::alu::{Alu, Mode, Operation, bits, float};
use crate::ptx::isa::{Src, Type};
use crate::ptx::program::{Guard, Op, Rows};
use crate::ptx::syntax::Operand;

/// Untyped values have only the first two.
const RELATIONS: [(&str, u8); 6] = [
    ("eq", EQUAL),
    ("ne", LESS | GREATER),
    ("lt", LESS),
    ("le", LESS | EQUAL),
    ("gt", GREATER),
    ("ge", GREATER | EQUAL),
];
const UNSIGNED_RELATIONS: [(&str, u8); 4] =
    [("lo", LESS), ("ls", LESS | EQUAL), ("hi", GREATER), ("hs", GREATER | EQUAL)];
const FLOAT_RELATIONS: [(&str, u8); 8] = [
    ("equ", UNORDERED | EQUAL),
    ("neu", UNORDERED | LESS | GREATER),
    ("ltu", UNORDERED | LESS),
    ("leu", UNORDERED | LESS | EQUAL),
    ("gtu", UNORDERED | GREATER),
    ("geu", UNORDERED | GREATER | EQUAL),
    ("num", LESS | EQUAL | GREATER),
    ("nan", UNORDERED),
];

/// What `set` and `setp` share.
struct Comparison {
    number: Number,
    mode: Mode,
    operands: [Src; 2],
    /// `.and`, `.or` or `.xor`, and the predicate that it takes.
    combination: Option<(Operation, Src)>,
}

fn comparer(ty: Type) -> Operation {
    if ty.is_float() { predicate::compare_floats } else { predicate::compare_integers(ty) }
}

impl<'a> Decoder<'a> {
    pub(super) fn less_than(&mut self, ty: Type, a: Src, b: Src) -> Result<Src> {
        self.test(comparer(ty), Mode { variant: LESS, ..ty.into() }, &[a, b])
    }

    /// Makes the steps that follow need `condition` as well as the guard.
    pub(super) fn narrow_guard(&mut self, mut condition: Src) -> Result<()> {
        if let Some(Guard { predicate, negated }) = self.current.guard {
            let mut passes = predicate.into();
            if negated {
                passes = self.test(predicate::not, Type::Pred, &[passes])?;
            }
            condition = self.test(predicate::and, Type::Pred, &[condition, passes])?;
        }
        self.current.guard = condition.reg().map(|predicate| Guard { predicate, negated: false });
        Ok(())
    }

    /// Decodes all but the destination, which it returns.
    fn comparison(&mut self) -> Result<(&'a Operand<'a>, Comparison)> {
        let number = self.take_number()?;
        let ty = number.element;
        let special = match ty {
            _ if number.is_pair && !matches!(ty, Type::F16 | Type::Bf16) => {
                return Err(self.wrong_type(ty));
            }
            Type::U16 | Type::U32 | Type::U64 => self.pick(&UNSIGNED_RELATIONS),
            Type::S16 | Type::S32 | Type::S64 => None,
            Type::B16 | Type::B32 | Type::B64 => Some(self.choose(&RELATIONS[..2])?),
            _ if ty.is_float() => self.pick(&FLOAT_RELATIONS),
            _ => return Err(self.wrong_type(ty)),
        };
        let variant = special.map_or_else(|| self.choose(&RELATIONS), Ok)?;
        let flush = matches!(ty, Type::F32 | Type::F16) && self.take("ftz");
        let combiners: [(_, Operation); 3] =
            [("and", predicate::and), ("or", predicate::or), ("xor", predicate::xor)];
        let combination = match self.pick(&combiners) {
            Some(run) => Some((run, self.last_operand().and_then(|c| self.source(c, Type::Pred))?)),
            None => None,
        };
        let [dst, a, b] = self.operands()?;
        let operands = [self.source(a, number.whole())?, self.source(b, number.whole())?];
        Ok((
            dst,
            Comparison {
                number,
                mode: Mode { variant, flush, ..ty.into() },
                operands,
                combination,
            },
        ))
    }

    /// The comparison's result, and a second if wanted: a pair's upper half's, or the complement.
    fn outcomes(&mut self, comparison: &Comparison, wants_second: bool) -> Result<Rows<Src>> {
        let &Comparison { number, mode, operands: [a, b], combination } = comparison;
        let mut outcomes = Rows::from_elem(self.test(comparer(mode.ty), mode, &[a, b])?, 1);
        if wants_second && number.is_pair {
            let uppers = [self.upper_half(a, mode.ty)?, self.upper_half(b, mode.ty)?];
            outcomes.push(self.test(comparer(mode.ty), mode, &uppers)?);
        } else if wants_second {
            outcomes.push(self.test(predicate::not, Type::Pred, &outcomes)?);
        }
        let Some((combine, other)) = combination else { return Ok(outcomes) };
        outcomes.iter().map(|&outcome| self.test(combine, Type::Pred, &[outcome, other])).collect()
    }

    pub(super) fn setp(&mut self) -> Result<()> {
        let (dst, comparison) = self.comparison()?;
        let (first, second) = self.destination_and_predicate(dst, Type::Pred)?;
        if second.is_none() && comparison.combination.is_none() {
            let Comparison { mode, operands, .. } = comparison;
            return self.emit_alu(comparer(mode.ty), mode, first, &operands);
        }
        let outcomes = self.outcomes(&comparison, second.is_some())?;
        let dst: Rows<_> = [first].into_iter().chain(second).collect();
        self.move_rows(Type::Pred, &dst, outcomes)
    }

    pub(super) fn set(&mut self) -> Result<()> {
        let result = self.take_number()?;
        if !matches!(result.whole().bits(), 16 | 32) {
            return Err(self.wrong_type(result.element));
        }
        let (dst, comparison) = self.comparison()?;
        let (dst, is_pair) = (self.destination(dst, result.whole())?, comparison.number.is_pair);
        let truth = if result.element.is_float() { float::one(result.element) } else { u64::MAX };
        let (truth, zero) = (self.number(truth), self.number(0));
        let outcomes = self.outcomes(&comparison, is_pair)?;
        if !is_pair {
            return self.emit(Op::Alu(Alu::select(dst, truth, zero, outcomes[0])));
        }
        let mut half = |outcome| {
            self.temporary(Type::B16, |dst| Op::Alu(Alu::select(dst, truth, zero, outcome)))
        };
        let halves = [half(outcomes[0])?, half(outcomes[1])?];
        self.emit_alu(bits::pack, Type::B16, dst, &halves)
    }

    fn selected_type(&mut self) -> Result<Type> {
        let ty = self.take_any_type()?;
        if matches!(ty.bits(), 16..=64) { Ok(ty) } else { Err(self.wrong_type(ty)) }
    }

    pub(super) fn selp(&mut self) -> Result<()> {
        let ty = self.selected_type()?;
        let (dst, sources) = self.typed_operands(ty, &[ty, ty, Type::Pred])?;
        self.emit(Op::Alu(Alu::select(dst, sources[0], sources[1], sources[2])))
    }

    pub(super) fn slct(&mut self) -> Result<()> {
        let (ty, tested) = (self.selected_type()?, self.take_type(&[Type::S32, Type::F32])?);
        let flush = tested == Type::F32 && self.take("ftz");
        let (dst, sources) = self.typed_operands(ty, &[ty, ty, tested])?;
        let (mode, zero) =
            (Mode { variant: GREATER | EQUAL, flush, ..tested.into() }, self.number(0));
        let condition = self.test(comparer(tested), mode, &[sources[2], zero])?;
        self.emit(Op::Alu(Alu::select(dst, sources[0], sources[1], condition)))
    }

    pub(super) fn testp(&mut self) -> Result<()> {
        use predicate::{INFINITE, NAN, NORMAL, SUBNORMAL};
        let variant = self.choose(&[
            ("finite", NORMAL | SUBNORMAL),
            ("infinite", INFINITE),
            ("number", NORMAL | SUBNORMAL | INFINITE),
            ("notanumber", NAN),
            ("normal", NORMAL),
            ("subnormal", SUBNORMAL),
        ])?;
        let ty = self.take_type(&[Type::F32, Type::F64])?;
        let (dst, sources) = self.typed_operands(Type::Pred, &[ty])?;
        self.emit_alu(predicate::test_class, Mode { variant, ..ty.into() }, dst, &sources)
    }
}
