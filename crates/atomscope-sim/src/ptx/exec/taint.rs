//! Follows values that come from unwritten memory, or from a lane that took no part in a shuffle.
//!
//! Reading one is no fault, since CUB and others read words that they then discard. It becomes one
//! when the value decides a branch or an address, or reaches global memory.

use super::address::{Target, TargetKind};
use super::frame::Taint;
use super::region::{Lanes, sized};
use super::request::Request;
use super::slice::Slice;
use crate::FindingKind;
use crate::memory::{Marking, Written};
use crate::ptx::alu::{Alu, Logic};
use crate::ptx::analysis::{results, sources};
use crate::ptx::isa::mask_where;
use crate::ptx::isa::{LaneMask, Reg, Src};
use crate::ptx::program::{Callee, Instruction, Op};
use crate::report::Complaint;

impl Slice<'_> {
    /// Comes before each instruction of a frame that holds an uninitialised value. Accesses,
    /// shuffles and calls move taint themselves.
    pub(super) fn spread_taint(&mut self, instruction: &Instruction, active: LaneMask) {
        let op = &instruction.op;
        let decider = match op {
            Op::BranchTable { index, .. } => Some(*index),
            Op::Call(call) if let Callee::Pointer(pointer) = call.callee => Some(pointer),
            _ => None,
        };
        decider.into_iter().for_each(|source| self.check_taint(source, active, "decides a branch"));
        let guard = instruction.guard.map(|guard| Src::from(guard.predicate));
        if let Some(guard) = guard.filter(|_| !matches!(op, Op::Alu(_))) {
            self.check_taint(guard, self.group.lanes, "decides a branch");
        }

        let taint = match op {
            _ if let Some(request) = Request::of(op) => {
                return self.check_taint(
                    request.access.address.base,
                    active,
                    "is used as an address",
                );
            }
            Op::Shuffle { in_range, .. } => return self.clear_taints(in_range.as_slice(), active),
            Op::Call(call) if !matches!(call.callee, Callee::Builtin(_)) => return,
            Op::Alu(alu) if alu.selects => {
                let &[when_true, when_false, condition] = alu.sources() else { return };
                let (chosen, frame) = (self.registers().predicate(condition), self.frame());
                let value = frame
                    .taint(when_true)
                    .within(chosen)
                    .or(frame.taint(when_false).within(!chosen));
                value.or(frame.taint(condition))
            }
            Op::Alu(_) | Op::ToGeneric { .. } | Op::FromGeneric { .. } | Op::MapAddress { .. } => {
                let all = sources(op).into_iter().map(|source| self.frame().taint(source));
                all.fold(Taint::default(), Taint::or).within(!self.decided_lanes(op))
            }
            _ => Taint::default(),
        };
        let frame = &mut self.warp.frames[self.group.frame];
        results(op).into_iter().for_each(|row| frame.set_taint(row, active, taint));
    }

    /// The lanes in which one initialised operand of an `and` or an `or` decides the result.
    fn decided_lanes(&mut self, op: &Op) -> LaneMask {
        let Op::Alu(alu @ Alu { logic: Some(logic), .. }) = op else { return 0 };
        let is_predicate =
            self.kernel.program().functions[self.frame().function].is_predicate(alu.dst);
        let decided_by = |&source: &Src| {
            let clean = !self.frame().taint(source).lanes;
            let registers = self.registers();
            clean
                & match (logic, is_predicate) {
                    (Logic::And, true) => !registers.predicate(source),
                    (Logic::Or, true) => registers.predicate(source),
                    (Logic::And, false) => {
                        mask_where(clean, |lane| registers.row(source)[lane] == 0)
                    }
                    (Logic::Or, false) => 0,
                }
        };
        alu.sources().iter().map(decided_by).fold(0, |all, lanes| all | lanes)
    }

    fn clear_taints(&mut self, rows: &[Reg], active: LaneMask) {
        let frame = &mut self.warp.frames[self.group.frame];
        rows.iter().for_each(|&row| frame.set_taint(row, active, Taint::default()));
    }

    /// Reports that `source` is uninitialised in a lane of `mask`, if it is.
    pub(super) fn check_taint(&mut self, source: Src, mask: LaneMask, effect: &str) {
        let taint = self.frame().taint(source).within(mask);
        if taint.lanes == 0
            || !self.world.reporter.is_first(FindingKind::Uninitialized, taint.origin)
        {
            return;
        }
        let load = self.world.reporter.place(taint.origin, self.thread(taint.lanes));
        let complaint = if load.action == "shuffle" {
            Complaint::new(
                format!("a value from a lane that took no part in a shuffle {effect}"),
                "(1) read a lane that has exited, does not exist or is not in its mask, which gives an undefined value, and (2) depends on that",
                "use the result only where the source lane takes part, or make the block a multiple of 32",
            )
        } else {
            let wait = if self.kernel.copies_asynchronously() {
                "; and wait for each `cp.async` before that barrier"
            } else {
                ""
            };
            Complaint::new(
                format!("a value from unwritten memory {effect}"),
                "(1) read memory that held no initialised value, and (2) depends on that",
                format!("write it first, with a barrier between the write and the read{wait}"),
            )
        };
        let places = vec![load, self.place(taint.lanes)];
        self.world.reporter.add(FindingKind::Uninitialized, complaint, places);
    }

    /// Marks what an access writes, and returns the lanes that read only unwritten bytes. The element's
    /// operands start at `row`.
    #[inline]
    pub(super) fn track_initialisation(
        &mut self,
        request: &Request<'_>,
        target: Target,
        lanes: &Lanes<'_>,
        row: usize,
    ) -> LaneMask {
        let is_global = target.kind == TargetKind::Global;
        let marking = match request.atomic {
            _ if request.overwrites() => Marking::Write,
            Some(_) if is_global => Marking::Update,
            _ if request.dst.is_empty() => return 0,
            _ => Marking::Read,
        };
        // Garbage is reported as it reaches global memory, and goes no further.
        let garbage = match marking {
            Marking::Write if request.is_early => LaneMask::MAX,
            Marking::Write if !is_global => self.frame().taint(request.values[row]).lanes,
            _ => 0,
        };
        let Some(written) = self.written(target) else { return 0 };
        let (needs_place, mut marker) = (written.updater.is_none(), Marker(written));
        let unwritten = sized!(request.access.ty.size(), marker.mark(lanes, marking, garbage));
        if marking == Marking::Update && unwritten != 0 && needs_place {
            let place = self.place(unwritten);
            self.written(target)
                .into_iter()
                .for_each(|written| written.updater = Some(place.clone()));
        }
        unwritten
    }

    #[inline]
    fn written(&mut self, target: Target) -> Option<&mut Written> {
        match target.kind {
            TargetKind::Shared(rank) => self.blocks[rank].shared.written.as_mut(),
            _ => self.world.memory.nearest_mut(target.base)?.written.as_mut(),
        }
    }
}

struct Marker<'a>(&'a mut Written);

impl Marker<'_> {
    fn mark<const N: usize>(
        &mut self,
        lanes: &Lanes<'_>,
        marking: Marking,
        garbage: LaneMask,
    ) -> LaneMask {
        let mut unwritten = 0;
        for (lane, offset) in lanes.iter() {
            let marking = if garbage >> lane & 1 == 0 { marking } else { Marking::WriteGarbage };
            unwritten |= LaneMask::from(self.0.mark::<N>(offset, marking)) << lane;
        }
        unwritten
    }
}
