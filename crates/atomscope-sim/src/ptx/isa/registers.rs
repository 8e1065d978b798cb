//! A warp's registers: one row of 32 lanes for each.
//!
//! The bits of a lane above its value's type are unspecified, so a reader truncates. A predicate
//! keeps all its lanes as a mask in the row's first element, and never shares a row with a value.

use crate::model::TEAM;
pub(crate) use crate::model::{LaneMask, lanes};

pub(crate) const WARP_SIZE: usize = 32;
const _: () = assert!(WARP_SIZE == TEAM, "each warp is one of the model's teams");

/// One register of every lane.
pub(crate) type Row = [u64; WARP_SIZE];

pub(crate) fn mask_where(mask: LaneMask, test: impl Fn(usize) -> bool) -> LaneMask {
    lanes(mask).map(|lane| LaneMask::from(test(lane)) << lane).sum()
}

/// The lanes of a mask, in an order that starts at a random one.
#[inline]
pub(crate) fn lanes_from(mask: LaneMask, random: u32) -> impl Iterator<Item = usize> {
    lanes(mask.rotate_right(random)).map(move |lane| (lane + random as usize % 32) % 32)
}

/// A row of the frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Reg(pub(crate) u32);

impl Reg {
    /// Below the function's `rows`.
    #[inline]
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

/// A row to read: the frame's, or one of the function's constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Src(u32);

impl Src {
    const CONSTANT: u32 = 1 << 31;

    pub(crate) fn constant(index: usize) -> Self {
        Self(index as u32 | Self::CONSTANT)
    }

    /// The frame's row, unless this is a constant.
    #[inline]
    pub(crate) fn reg(self) -> Option<Reg> {
        (self.0 & Self::CONSTANT == 0).then_some(Reg(self.0))
    }
}

impl From<Reg> for Src {
    #[inline]
    fn from(reg: Reg) -> Self {
        Self(reg.0)
    }
}

/// The rows that one frame of one warp can name.
#[derive(Debug)]
pub(crate) struct Registers<'a> {
    pub rows: &'a mut [Row],
    /// From [`super::Linked::constants`]. All warps share them.
    pub constants: &'a [Row],
}

impl Registers<'_> {
    #[inline(always)]
    pub(crate) fn row(&self, src: Src) -> &Row {
        match src.reg() {
            Some(reg) => &self.rows[reg.index()],
            None => &self.constants[(src.0 & !Src::CONSTANT) as usize],
        }
    }

    #[inline(always)]
    pub(crate) fn row_mut(&mut self, reg: Reg) -> &mut Row {
        &mut self.rows[reg.index()]
    }

    /// Copies the active lanes of `values`.
    #[inline]
    pub(crate) fn write(&mut self, reg: Reg, active: LaneMask, values: &Row) {
        let row = self.row_mut(reg);
        if active == LaneMask::MAX {
            *row = *values;
        } else {
            lanes(active).for_each(|lane| row[lane] = values[lane]);
        }
    }

    /// The lanes in which a predicate is true.
    #[inline(always)]
    pub(crate) fn predicate(&self, src: Src) -> LaneMask {
        self.row(src)[0] as LaneMask
    }

    /// Sets the active lanes of a predicate.
    #[inline(always)]
    pub(crate) fn write_predicate(&mut self, reg: Reg, active: LaneMask, values: LaneMask) {
        let mask = &mut self.row_mut(reg)[0];
        *mask = u64::from(*mask as LaneMask & !active | values & active);
    }
}
