//! What is wrong with an access, but for what the memory model finds.

use super::address::{Target, TargetKind};
use super::request::Request;
use super::slice::Slice;
use crate::model::Stamp;
use crate::ptx::isa::{LaneMask, Space};
use crate::ptx::windows;
use crate::report::Complaint;
use crate::{Error, FindingKind};

impl Slice<'_> {
    #[cold]
    pub(super) fn bad_address(
        &mut self,
        lane: LaneMask,
        address: u64,
        size: usize,
        space: Space,
    ) -> Error {
        if address.is_multiple_of(size as u64)
            || !self.target(address, space).is_some_and(|t| t.holds(address))
        {
            let complaint = self.out_of_bounds(address, size, space);
            return self.fault(FindingKind::OutOfBounds, lane, complaint);
        }
        let shown = address.wrapping_sub(windows::start(space));
        let complaint = Complaint::new(
            format!("an access of {size} bytes at {shown:#x}, which is not a multiple of {size}"),
            "a GPU faults unless an access is aligned to its whole size",
            "align the data, or access it in smaller parts",
        );
        self.fault(FindingKind::Misaligned, lane, complaint)
    }

    /// Checks what depends on the kind of memory.
    #[inline]
    pub(super) fn check_target(
        &mut self,
        request: &Request<'_>,
        kind: TargetKind,
        lanes: LaneMask,
    ) -> Result<(), Error> {
        match kind {
            TargetKind::Constant | TargetKind::Parameters if request.writes() => {
                let what = if kind == TargetKind::Constant {
                    "constant memory"
                } else {
                    "the kernel's parameters"
                };
                let message = format!("a write to {what}, which a kernel can only read");
                let complaint =
                    Complaint::new(message, "", "write to a copy in global or local memory");
                return Err(self.fault(FindingKind::OutOfBounds, lanes, complaint));
            }
            TargetKind::Local if request.atomic.is_some() => {
                self.complain(FindingKind::StackAtomic, lanes, stack_atomic);
            }
            TargetKind::Shared(_) if request.atomic.is_some() => {
                self.world.counters.shared_atomics += u64::from(lanes.count_ones());
            }
            TargetKind::Global if !self.frame().taints.is_empty() => {
                request
                    .values
                    .iter()
                    .for_each(|&value| self.check_taint(value, lanes, "reaches global memory"));
            }
            _ => {}
        }
        Ok(())
    }

    #[cold]
    pub(super) fn report_conflicts(&mut self, target: Target) {
        let world = &mut *self.world;
        for conflict in std::mem::take(&mut world.ledger.conflicts) {
            let memory = match target.kind {
                TargetKind::Shared(_) => self
                    .grid
                    .describe_shared(conflict.offset, world.memory.shared_arrays(self.grid.device)),
                _ => world.memory.describe(target.base, conflict.offset),
            };
            world.reporter.race(&conflict, &memory, &self.blocks[self.warp.rank].links);
        }
    }

    /// Notes a volatile load that took the store of a lane which is executing it too. The model allows
    /// that, but such code nearly always counts on the two being in step.
    pub(super) fn look_for_lockstep(&mut self, stamp: Stamp, active: LaneMask) {
        let Some(link) = self.blocks[self.warp.rank].links.last() else { return };
        let (write, read, reporter) = (link.write, link.read, &mut self.world.reporter);
        let is_fellow =
            write.thread.shares_team(read.thread) && active >> write.thread.lane() & 1 != 0;
        if read.time == stamp.time
            && is_fellow
            && !write.is_update()
            && !write.is_weak()
            && reporter.is_first(FindingKind::Race, read.site())
        {
            let complaint = Complaint::new(
                "lanes of a warp hand values over through volatile memory, with no barrier",
                "from sm_70 on the lanes of a warp need not run in step, so (2) may come before (1)",
                "put a warp barrier between them, or use a shuffle",
            );
            let places = [write, read].map(|stamp| reporter.place(stamp.site(), stamp.thread));
            reporter.note(FindingKind::Race, complaint, places.into());
        }
    }
}

fn stack_atomic() -> Complaint {
    Complaint::new(
        "an atomic instruction on the thread's own stack",
        "`atom` and `red` take only global and shared addresses, and a GPU may fault on others",
        "use a plain read and write, or test the address with `isspacep.local` first",
    )
}
