//! PTX's arithmetic, written from the ISA: everything that is a pure function of bits.

mod atomic;
mod printf;
mod warp;

pub(crate) use atomic::read_modify_write;
pub(crate) use printf::printf;
pub(crate) use warp::shuffle_source;

use crate::program::{LaneMask, Reg, Registers, Src};

/// One arithmetic step: up to four rows in, and one row out.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Alu {
    run: fn(&Alu, &mut Registers<'_>, LaneMask),
    pub dst: Reg,
    src: [Src; 4],
    arity: u8,
    /// Whether the result is the first source where the third, a predicate, is true, and else the
    /// second. The source that is not chosen does not reach the result.
    pub selects: bool,
}

impl Alu {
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
}
