//! Follows which reads each of a lane's values depends on.
//!
//! A row's origin has the reads that would leave it unknown, were the lane to pass them.

use crate::model::graph::{Graph, Origin};
use crate::ptx::analysis::{results, sources};
use crate::ptx::exec::address::TargetKind;
use crate::ptx::exec::request::Request;
use crate::ptx::exec::slice::Slice;
use crate::ptx::exec::warp::Group;
use crate::ptx::isa::{LaneMask, Reg, Space, Src, lanes};
use crate::ptx::program::{Builtin, Callee, Instruction, Op};

/// Whether a lane must know its guard to go on, though it is no branch.
pub(super) fn is_meeting_or_call(op: &Op) -> bool {
    match op {
        Op::Call(call) => {
            !matches!(call.callee, Callee::Builtin(Builtin::Printf | Builtin::AssertFail))
        }
        Op::Barrier { .. } | Op::ClusterArrive { .. } | Op::ClusterWait => true,
        Op::WarpSync { .. } | Op::Copies(_) | Op::GridDependency { .. } => true,
        _ => is_exchange(op),
    }
}

fn is_exchange(op: &Op) -> bool {
    matches!(op, Op::Shuffle { .. } | Op::Vote { .. } | Op::Match { .. } | Op::Redux { .. })
}

impl Slice<'_> {
    fn graph(&mut self) -> &mut Graph {
        &mut self.solo().graph
    }

    fn depth(&self) -> usize {
        self.frame().depth as usize
    }

    pub(super) fn origin(&self, source: Src) -> Origin {
        self.warp.apart[self.lane_index()].origin(self.depth(), source)
    }

    fn origins(&mut self, first: Origin, rows: impl IntoIterator<Item = Src>) -> Origin {
        rows.into_iter().fold(first, |all, row| match self.origin(row) {
            Origin::NONE => all,
            one => self.graph().both(all, one),
        })
    }

    pub(super) fn set_origins(&mut self, rows: &[Reg], origin: Origin) {
        let depth = self.depth();
        rows.iter().for_each(|&row| self.lane().set_origin(depth, row, origin));
    }

    /// Makes rows depend on more reads than they do.
    pub(super) fn add_origins(&mut self, rows: &[Reg], origin: Origin) {
        for &row in rows.iter().filter(|_| origin != Origin::NONE) {
            let both = self.origins(origin, [row.into()]);
            self.set_origins(&[row], both);
        }
    }

    /// The operands that decide what the lane executes next, or which threads it meets.
    pub(super) fn deciders(&self, op: &Op) -> impl Iterator<Item = Src> + use<> {
        let deciders = match *op {
            // It passes on what its source has acquired.
            Op::Shuffle { members, lane, clamp, .. } if self.kernel.acquires() => {
                [members, Some(lane), Some(clamp)]
            }
            Op::Shuffle { members, .. } | Op::Vote { members, .. } => [members, None, None],
            Op::Match { members, .. } | Op::Redux { members, .. } => [Some(members), None, None],
            Op::Call(ref call) if let Callee::Pointer(pointer) = call.callee => {
                [Some(pointer), None, None]
            }
            Op::Barrier { .. } | Op::WarpSync { .. } | Op::BranchTable { .. } => {
                let sources = sources(op);
                std::array::from_fn(|index| sources.get(index).copied())
            }
            _ => [None; 3],
        };
        deciders.into_iter().flatten()
    }

    /// Comes before an instruction whose guard is known, and so are its operands if it `runs`.
    pub(super) fn trace(&mut self, instruction: &Instruction, runs: bool) {
        let op = &instruction.op;
        let guard = self.origins(Origin::NONE, instruction.guard.map(|g| g.predicate.into()));
        if let Op::Alu(alu) = op {
            let own = [alu.dst.into()];
            let origin =
                self.origins(guard, if runs { alu.sources() } else { &own }.iter().copied());
            return self.set_origins(&[alu.dst], origin);
        }
        let point = (self.thread(self.group.lanes), self.lane().time);
        let is_meeting = is_meeting_or_call(op);
        if is_meeting {
            self.graph().guard_meeting(guard, point);
        }
        let jumps = match op {
            Op::Branch { .. } | Op::BranchTable { .. } | Op::Return | Op::Exit => true,
            Op::Call(call) => !matches!(call.callee, Callee::Builtin(Builtin::Printf)),
            _ => matches!(op, Op::Trap { .. }),
        };
        if is_meeting || jumps {
            let deciders = self.origins(guard, self.deciders(op).filter(|_| runs));
            if runs && matches!(op, Op::Barrier { .. }) {
                self.set_origins(&results(op), Origin::NONE);
            }
            return self.graph().settle(deciders, point);
        }

        let mut origin = if runs { self.origins(guard, sources(op)) } else { guard };
        self.lane().steering = guard;
        if let Some(request) = Request::of(op) {
            let deciders = request.expected.iter().copied().chain([request.access.address.base]);
            self.lane().steering = self.origins(guard, deciders);
            origin = self.trace_stack(&request, origin, runs);
        }
        match runs {
            true => self.set_origins(&results(op), origin),
            false => self.add_origins(&results(op), origin),
        }
    }

    /// Notes what an access writes to the stack, and adds to `origin` what it reads there.
    fn trace_stack(&mut self, request: &Request<'_>, mut origin: Origin, runs: bool) -> Origin {
        let access = request.access;
        if self.warp.stacks.is_empty() || !matches!(access.space, Space::Local | Space::Generic) {
            return origin;
        }
        let (address, time) = (self.address_alone(request), self.lane().time);
        let is_steered = self.origins(Origin::NONE, [access.address.base]) != Origin::NONE;
        if request.writes() && is_steered {
            // It may have hit any byte, or missed it.
            let (all, earlier) = (self.origins(origin, [access.address.base]), self.lane().stray);
            let stray = self.graph().borrowed(all, time);
            self.lane().stray = self.graph().both(earlier, stray);
        }
        if !self.target(address, access.space).is_some_and(|t| t.kind == TargetKind::Local) {
            return origin;
        }
        let bytes = address..address.saturating_add(access.size() as u64);
        if runs && !request.dst.is_empty() {
            let stray = self.lane().stray;
            origin = self.graph().both(origin, stray);
            for byte in bytes.clone() {
                let held = self.lane().stack_origins.get(&byte).copied().unwrap_or_default();
                origin = self.graph().both(origin, held);
            }
        }
        for byte in bytes.filter(|_| request.writes()) {
            let held = self.lane().stack_origins.remove(&byte).filter(|_| !runs);
            let new = if is_steered { Origin::NONE } else { origin };
            let new = self.graph().both(new, held.unwrap_or_default());
            self.lane().stack_origins.extend((new != Origin::NONE).then_some((byte, new)));
        }
        origin
    }

    /// Comes after a call or a return that the lane made in `function`, at this depth.
    pub(super) fn trace_call(&mut self, op: &Op, function: usize, depth: usize) {
        let (functions, now) = (&self.kernel.program().functions, self.depth());
        let entered = &functions[self.frame().function];
        let (from, to): (Vec<Src>, _) = match op {
            Op::Call(call) if now > depth => (call.arguments.clone(), &entered.parameters),
            Op::Return if let Op::Call(call) = &entered.code[self.group.pc as usize - 1].op => {
                (functions[function].results.iter().map(|&row| row.into()).collect(), &call.results)
            }
            _ => return,
        };
        let index = self.lane_index();
        let lane = &mut self.warp.apart[index];
        for (source, &row) in from.into_iter().zip(to) {
            lane.set_origin(now, row, lane.origin(depth, source));
        }
        lane.forget_calls_below(now);
    }

    /// Comes before a shuffle, a vote or the like: notes what the lane brings to it.
    pub(super) fn offer(&mut self, op: &Op) {
        let (Op::Shuffle { value, .. }
        | Op::Match { value, .. }
        | Op::Redux { value, .. }
        | Op::Vote { predicate: value, .. }) = *op
        else {
            return;
        };
        self.lane().offered = (self.origin(value), self.is_unknown(value));
    }

    /// Says what a lane's results of such an operation depend on, given the lanes that they are from.
    pub(in crate::ptx::exec) fn take_offers(&mut self, op: &Op, group: &Group, from: LaneMask) {
        let Some(solo) = &mut self.world.solo else { return };
        let (index, frame) =
            (group.lanes.trailing_zeros() as usize, &mut self.warp.frames[group.frame]);
        let (apart, depth) = (&mut self.warp.apart, frame.depth as usize);
        let (mut origin, mut is_unknown) = (Origin::NONE, false);
        if let Op::Shuffle { lane, clamp, .. } = *op {
            let [first, second] = [lane, clamp].map(|row| apart[index].origin(depth, row));
            origin = solo.graph.both(first, second);
            is_unknown = (frame.unknown(lane) | frame.unknown(clamp)) & group.lanes != 0;
        }
        for other in lanes(from).filter(|&other| other < apart.len()) {
            let (mut offered, is_unknown_there) = apart[other].offered;
            if other != index {
                offered = solo.graph.borrowed(offered, apart[index].time);
            }
            origin = solo.graph.both(origin, offered);
            is_unknown |= is_unknown_there;
        }
        for row in results(op) {
            apart[index].set_origin(depth, row, origin);
            frame.set_unknown(row, group.lanes, if is_unknown { group.lanes } else { 0 });
        }
    }
}
