//! One call's registers, and what is known of their values.

use crate::model::SiteId;
use crate::ptx::isa::{LaneMask, Reg, Registers, Row, Src};
use crate::ptx::kernel::Kernel;
use crate::ptx::program::FunctionId;
use crate::ptx::windows;

/// One call of a function by some lanes.
#[derive(Debug, Default)]
pub(super) struct Frame {
    pub function: FunctionId,
    pub rows: Vec<Row>,
    /// One for each row, or none while all is initialised.
    pub taints: Vec<Taint>,
    /// One for each row, or none while no lane has passed a read.
    pub unknowns: Vec<LaneMask>,
    /// The lanes that have not yet returned. With none, the frame is free.
    pub lanes: LaneMask,
    /// The calling frame, and the call in it.
    pub caller: Option<(usize, u32)>,
    pub depth: u32,
    /// Tells chains of calls apart.
    pub path: u64,
    /// Where its variables lie in each lane's stack.
    pub local: std::ops::Range<usize>,
}

impl Frame {
    #[inline(always)]
    pub(super) fn registers<'a>(&'a mut self, kernel: &'a Kernel) -> Registers<'a> {
        Registers { rows: &mut self.rows, constants: kernel.linked.constants(self.function) }
    }

    pub(super) fn local_base(&self) -> u64 {
        windows::FIRST_OFFSET + self.local.start as u64
    }

    #[inline]
    pub(super) fn taint(&self, source: Src) -> Taint {
        source.reg().and_then(|row| self.taints.get(row.index()).copied()).unwrap_or_default()
    }

    #[inline]
    pub(super) fn set_taint(&mut self, row: Reg, active: LaneMask, taint: Taint) {
        if self.taints.is_empty() && taint.lanes & active != 0 {
            self.taints.resize(self.rows.len(), Taint::default());
        }
        if let Some(own) = self.taints.get_mut(row.index()) {
            *own = taint.within(active).or(own.within(!active));
        }
    }

    /// The lanes in which a row depends on a read that they have passed.
    pub(super) fn unknown(&self, source: Src) -> LaneMask {
        source.reg().and_then(|row| self.unknowns.get(row.index()).copied()).unwrap_or(0)
    }

    #[inline]
    pub(super) fn set_unknown(&mut self, row: Reg, active: LaneMask, unknown: LaneMask) {
        if self.unknowns.is_empty() && unknown & active != 0 {
            self.unknowns.resize(self.rows.len(), 0);
        }
        if let Some(own) = self.unknowns.get_mut(row.index()) {
            *own = *own & !active | unknown & active;
        }
    }
}

/// The lanes in which a row is uninitialised.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Taint {
    pub lanes: LaneMask,
    /// A load that brought such a value.
    pub origin: SiteId,
}

impl Taint {
    pub(super) fn within(self, mask: LaneMask) -> Self {
        Self { lanes: self.lanes & mask, ..self }
    }

    pub(super) fn or(self, other: Self) -> Self {
        Self {
            lanes: self.lanes | other.lanes,
            origin: if self.lanes == 0 { other.origin } else { self.origin },
        }
    }
}
