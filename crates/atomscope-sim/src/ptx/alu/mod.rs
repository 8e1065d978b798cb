//! PTX's arithmetic, written from the ISA: everything that is a pure function of bits.
//!
//! An operation is written for one lane, and [`lanewise!`] turns it into a loop over a warp. The
//! decoder builds packed forms and those with two results from these.

/// Defines operations as `fn name(mode, source, ...) { result }`, all on `u64` lanes.
macro_rules! lanewise {
    ($($(#[$doc:meta])* fn $name:ident($mode:pat $(, $source:ident)+) $body:block)*) => {$(
        $(#[$doc])*
        pub(crate) fn $name(
            alu: &$crate::ptx::alu::Alu,
            registers: &mut $crate::ptx::isa::Registers<'_>,
            active: $crate::ptx::isa::LaneMask,
        ) {
            alu.map(registers, active, #[inline(always)] |$mode, [$($source),+]| $body);
        }
    )*};
}

mod atomic;
pub(crate) mod bits;
pub(crate) mod convert;
pub(crate) mod float;
mod format;
pub(crate) mod integer;
pub(crate) mod predicate;
mod printf;
mod warp;

pub(crate) use atomic::{Change, read_modify_write};
pub(crate) use printf::printf;
pub(crate) use warp::shuffle_source;

use crate::ptx::isa::{LaneMask, Reg, Registers, Src, Type};

/// Computes the active lanes of a step's destination.
pub(crate) type Operation = fn(&Alu, &mut Registers<'_>, LaneMask);

/// One arithmetic step: up to four rows in, and one row out.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Alu {
    run: Operation,
    mode: Mode,
    pub dst: Reg,
    src: [Src; 4],
    arity: u8,
    /// Whether the result is the first source where the third, a predicate, is true, and else the
    /// second. The source that is not chosen does not reach the result.
    pub selects: bool,
    /// Set for `and` and `or`, in which one operand can hide the other.
    pub logic: Option<Logic>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Logic {
    And,
    Or,
}

impl Alu {
    /// `sources` holds one to four rows.
    pub(crate) fn new(run: Operation, mode: Mode, dst: Reg, sources: &[Src]) -> Self {
        let src = std::array::from_fn(|i| sources.get(i).copied().unwrap_or(sources[0]));
        Self { run, mode, dst, src, arity: sources.len() as u8, selects: false, logic: None }
    }

    /// `selp`.
    pub(crate) fn select(dst: Reg, when_true: Src, when_false: Src, condition: Src) -> Self {
        let sources = [when_true, when_false, condition];
        Self { selects: true, ..Self::new(predicate::select, Type::B64.into(), dst, &sources) }
    }

    /// Computes the active lanes of `dst`, and leaves the others.
    #[inline(always)]
    pub(crate) fn execute(&self, registers: &mut Registers<'_>, active: LaneMask) {
        (self.run)(self, registers, active);
    }

    /// Every row that the result depends on.
    #[inline]
    pub(crate) fn sources(&self) -> &[Src] {
        &self.src[..usize::from(self.arity)]
    }

    pub(crate) fn sources_mut(&mut self) -> &mut [Src] {
        &mut self.src[..usize::from(self.arity)]
    }

    #[inline(always)]
    fn map<const N: usize>(
        &self,
        registers: &mut Registers<'_>,
        active: LaneMask,
        operation: impl Fn(Mode, [u64; N]) -> u64,
    ) {
        let (mode, sources) = (self.mode, std::array::from_fn(|i| self.src[i]));
        registers.map(
            self.dst,
            active,
            sources,
            #[inline(always)]
            |values| operation(mode, values),
        );
    }
}

/// The modifiers of a step.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Mode {
    /// The type of the operands, or of a conversion's result. Never a packed one.
    pub ty: Type,
    /// The type that a conversion reads.
    pub from: Type,
    pub rounding: Rounding,
    /// `.ftz`: subnormal operands and results become zeros of their sign.
    pub flush: bool,
    pub clamp: Clamp,
    /// `.satfinite`: an infinite result becomes the largest finite one.
    pub finite: bool,
    /// What else the operation needs, such as the relations that a comparison accepts.
    pub variant: u8,
}

impl From<Type> for Mode {
    fn from(ty: Type) -> Self {
        let (rounding, clamp) = (Rounding::Nearest, Clamp::None);
        Self { ty, from: ty, rounding, flush: false, clamp, finite: false, variant: 0 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rounding {
    /// Ties go to even.
    Nearest,
    /// Ties go away from zero.
    NearestAway,
    Zero,
    Down,
    Up,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Clamp {
    None,
    /// `.sat`: an integer to its type's range, and a float to [0, 1], where NaN becomes 0.
    Saturate,
    /// `.relu`: a negative result becomes 0.
    Relu,
}
