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

    #[inline(always)]
    pub(crate) fn among<'a>(self, rows: &'a [Row], constants: &'a [Row]) -> &'a Row {
        match self.reg() {
            Some(reg) => &rows[reg.index()],
            None => &constants[self.constant_index()],
        }
    }

    #[inline]
    fn constant_index(self) -> usize {
        (self.0 & !Self::CONSTANT) as usize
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
        src.among(self.rows, self.constants)
    }

    #[inline(always)]
    pub(crate) fn row_mut(&mut self, reg: Reg) -> &mut Row {
        &mut self.rows[reg.index()]
    }

    /// A row to write and one to read, unless they are the same.
    #[inline(always)]
    pub(crate) fn apart(&mut self, dst: Reg, src: Src) -> Option<(&mut Row, &Row)> {
        let Some(reg) = src.reg() else {
            return Some((&mut self.rows[dst.index()], &self.constants[src.constant_index()]));
        };
        let [dst, src] = self.rows.get_disjoint_mut([dst.index(), reg.index()]).ok()?;
        Some((dst, src))
    }

    /// Sets each active lane of `dst` to a function of that lane of the sources, of which `dst` may
    /// be one. It works in place, since a copy of a row costs more than most arithmetic on it.
    #[inline(always)]
    pub(crate) fn map<const N: usize>(
        &mut self,
        dst: Reg,
        active: LaneMask,
        sources: [Src; N],
        operation: impl Fn([u64; N]) -> u64,
    ) {
        /// So many lanes are read before any is written, which lets them be one vector.
        const RUN: usize = 4;
        let (rows, count) = (self.rows.as_mut_ptr(), self.rows.len());
        let own = |reg: Reg| {
            assert!(reg.index() < count, "a frame has each row that its code names");
            rows.wrapping_add(reg.index())
        };
        let (dst, mut from) = (own(dst), [std::ptr::null::<Row>(); N]);
        for (row, src) in from.iter_mut().zip(sources) {
            *row = match src.reg() {
                Some(reg) => own(reg),
                None => &self.constants[src.constant_index()],
            };
        }
        let read = |lane: usize| {
            let mut values = [0; N];
            for (value, row) in values.iter_mut().zip(from) {
                // SAFETY: it is a whole row that `self` borrows, and no reference to it is live.
                *value = unsafe { (*row)[lane] };
            }
            values
        };
        // SAFETY: as above, and that borrow is exclusive.
        let write = |lane: usize, value| unsafe { (*dst)[lane] = value };
        if active != LaneMask::MAX {
            return lanes(active).for_each(|lane| write(lane, operation(read(lane))));
        }
        for run in 0..WARP_SIZE / RUN {
            let mut results = [0; RUN];
            for (nth, result) in results.iter_mut().enumerate() {
                *result = operation(read(run * RUN + nth));
            }
            (0..RUN).for_each(|nth| write(run * RUN + nth, results[nth]));
        }
    }

    /// Gives all active lanes one value.
    pub(crate) fn fill(&mut self, reg: Reg, active: LaneMask, value: u64) {
        self.map(reg, active, [], |[]| value);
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
