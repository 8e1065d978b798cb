//! One lane's turn: it sees when a loop only repeats, and steps round what is not yet known.

use super::GUARDED;
use super::trace::is_meeting_or_call;
use crate::Error;
use crate::model::Stamp;
use crate::ptx::analysis::{results, sources};
use crate::ptx::exec::Solo;
use crate::ptx::exec::lane::{Lane, Lap};
use crate::ptx::exec::request::Request;
use crate::ptx::exec::slice::Slice;
use crate::ptx::exec::warp::State;
use crate::ptx::isa::{Order, Reg, Src};
use crate::ptx::kernel;
use crate::ptx::program::{Builtin, Callee, Instruction, Op, Special};

/// The most instructions in one turn.
const TURN: u32 = 4096;
const UNSURE_LAP: &str = "a loop was taken to change nothing, though it works with a value from a \
                          later write; let it only read, and branch on all that it reads";

/// What to do with an instruction that may depend on a read which the lane has passed.
#[derive(PartialEq, Eq)]
enum Plan {
    Execute,
    /// A later pass will execute it. Until then its results are unknown too.
    Skip,
    /// It decides what the lane executes next, so the lane waits.
    Hold,
}

impl Slice<'_> {
    pub(super) fn lane_index(&self) -> usize {
        self.group.lanes.trailing_zeros() as usize
    }

    pub(super) fn lane(&mut self) -> &mut Lane {
        let index = self.lane_index();
        &mut self.warp.apart[index]
    }

    pub(super) fn solo(&mut self) -> &mut Solo {
        self.world.solo.as_mut().expect("lanes run apart only in a graph")
    }

    /// Returns whether the lane got on.
    pub(super) fn run_alone(&mut self) -> Result<bool, Error> {
        let (kernel, lane) = (self.kernel, self.lane_index());
        for step in 0..TURN {
            if self.solo().stop.is_some() {
                break;
            }
            self.solo().graph.spend(1);
            let (function, pc) = (self.frame().function, self.group.pc);
            if kernel.liveness(function).is_loop_head(pc) && !self.lane().has_begun_lap() {
                let state = self.state();
                self.solo().graph.spend(state.len() / 4);
                if let Lap::Repeats(since) = self.lane().begin_lap(state) {
                    let (thread, now) = (self.thread(self.group.lanes), self.lane().time);
                    if self.solo().graph.goes_on((thread, since), now) {
                        self.lane().had_effect();
                        continue;
                    }
                    let is_unsure = self.lane().put_off_at >= since;
                    self.solo().doubts.extend(is_unsure.then_some(UNSURE_LAP));
                    self.group.state = State::Spinning { since };
                    break;
                }
                // It may be waiting for another, in a loop that does not simply repeat.
                if std::mem::take(&mut self.lane().polled) {
                    break;
                }
            }
            let time = self.lane().time.checked_add(2 * Lane::TICK);
            self.lane().time =
                time.ok_or_else(|| self.limit("one thread ran too long to search"))? - Lane::TICK;
            self.step(&kernel.program().functions[function].code[pc as usize])?;
            // These execute their instruction again.
            if matches!(self.group.state, State::Held | State::AtClusterBarrier) {
                self.warp.apart[lane].time -= Lane::TICK;
                return Ok(step > 0 || self.group.state != State::Held);
            }
            self.world.counters.instructions += 1;
            self.world.counters.steps += 1;
            if self.group.lanes == 0 || self.group.state != State::Ready {
                break;
            }
        }
        Ok(true)
    }

    /// All that decides what the lane does next, but for what it reads.
    fn state(&self) -> Vec<u64> {
        let (lane, mut state) = (self.lane_index(), Vec::new());
        for (frame, pc) in self.warp.trail(self.group.frame, self.group.pc) {
            let function = &self.kernel.program().functions[frame.function];
            let liveness = self.kernel.liveness(frame.function);
            state.extend([frame.function as u64, pc.into()]);
            for row in (0..function.rows as u32).map(Reg).filter(|&row| liveness.matters(pc, row)) {
                let values = &frame.rows[row.index()];
                state.push(match function.is_predicate(row) {
                    _ if frame.unknown(row.into()) >> lane & 1 != 0 => u64::MAX,
                    true => values[0] >> lane & 1,
                    false => values[lane],
                });
            }
        }
        let stack = self.warp.stacks.get(lane).map_or(&[][..], |stack| stack.as_chunks().0);
        state.extend(stack.iter().map(|&word| u64::from(u32::from_le_bytes(word))));
        state
    }

    fn step(&mut self, instruction: &Instruction) -> Result<(), Error> {
        let (op, own) = (&instruction.op, self.group.lanes);
        let guard = instruction.guard;
        let is_in_doubt = guard.is_some_and(|guard| self.is_unknown(guard.predicate.into()));
        let traces = self.solo().graph.traces;
        if !is_in_doubt && guard.is_some_and(|guard| guard.lanes(&self.registers()) & own == 0) {
            if traces {
                self.trace(instruction, false);
            }
            self.advance();
            return Ok(());
        }
        let plan = if self.frame().unknowns.is_empty() && self.lane().unknown_stack.is_empty() {
            Plan::Execute
        } else {
            self.plan(op, is_in_doubt)
        };
        match plan {
            Plan::Hold => {
                self.solo()
                    .doubts
                    .extend((is_in_doubt && is_meeting_or_call(op)).then_some(GUARDED));
                self.group.state = State::Held;
            }
            Plan::Skip => {
                if let Some(request) = Request::of(op).filter(Request::writes) {
                    self.skip_write(&request, !is_in_doubt);
                }
                self.set_unknown(&results(op), true);
                let (liveness, next) =
                    (self.kernel.liveness(self.frame().function), self.group.pc + 1);
                if results(op).into_iter().any(|row| liveness.matters(next, row)) {
                    self.lane().put_off();
                }
                self.advance();
            }
            Plan::Execute => {
                if !self.frame().taints.is_empty() {
                    self.spread_taint(instruction, own);
                }
                if traces {
                    self.trace(instruction, true);
                }
                self.execute_alone(instruction)?;
            }
        }
        Ok(())
    }

    pub(super) fn is_unknown(&self, source: Src) -> bool {
        self.frame().unknown(source) & self.group.lanes != 0
    }

    pub(super) fn set_unknown(&mut self, rows: &[Reg], is_unknown: bool) {
        let (own, frame) = (self.group.lanes, &mut self.warp.frames[self.group.frame]);
        rows.iter().for_each(|&row| frame.set_unknown(row, own, if is_unknown { own } else { 0 }));
    }

    fn plan(&mut self, op: &Op, is_guard_unknown: bool) -> Plan {
        let any = is_guard_unknown || sources(op).into_iter().any(|row| self.is_unknown(row));
        let holds = is_guard_unknown || self.deciders(op).any(|row| self.is_unknown(row));
        let unless_held = if holds { Plan::Hold } else { Plan::Execute };
        // Calls and warp operations hand on what is unknown themselves.
        match op {
            Op::Shuffle { .. } | Op::Vote { .. } | Op::Match { .. } | Op::Redux { .. } => {
                return unless_held;
            }
            Op::Call(call) => match call.callee {
                Callee::Function(_) | Callee::Pointer(_) => return unless_held,
                Callee::Builtin(Builtin::Printf)
                    if any || !self.lane().unknown_stack.is_empty() =>
                {
                    return Plan::Skip;
                }
                Callee::Builtin(_) => {}
            },
            _ => {}
        }
        match op {
            _ if !any => {
                self.set_unknown(&results(op), false);
                Plan::Execute
            }
            Op::Load { .. }
            | Op::Store { .. }
            | Op::Atomic(_)
            | Op::Fence { .. }
            | Op::Sleep { .. } => Plan::Skip,
            Op::Barrier { .. } => Plan::Hold,
            _ if results(op).is_empty() => Plan::Hold,
            _ => Plan::Skip,
        }
    }

    fn execute_alone(&mut self, instruction: &Instruction) -> Result<(), Error> {
        let own = self.group.lanes;
        let doubt = match &instruction.op {
            Op::Alu(alu) => {
                alu.execute(&mut self.registers(), own);
                self.advance();
                return Ok(());
            }
            op if let Some(request) = Request::of(op) => return self.access_alone(&request),
            &Op::Fence { order, scope } => {
                let (time, level) = (self.lane().time, self.grid.level(scope));
                let fence = (Stamp::new(self.thread(own), time, 0, level), self.lane().steering);
                let solo = self.solo();
                solo.stop =
                    solo.graph.fence(fence, kernel::semantics(order), order == Order::SeqCst).err();
                self.advance();
                return Ok(());
            }
            Op::ActiveMask { .. }
            | Op::Shuffle { members: None, .. }
            | Op::Vote { members: None, .. }
                if self.warp.apart.len() > 1 =>
            {
                Some("`activemask` gave each lane only itself, though lanes may also run together")
            }
            Op::Special {
                special: Special::Clock | Special::GlobalTimer | Special::SmId, ..
            } => Some("the values of the clock and of `%smid` were not varied"),
            Op::Call(call)
                if let Callee::Builtin(Builtin::Malloc | Builtin::Free) = call.callee =>
            {
                return Err(self.limit("a search cannot follow `malloc`; pass a buffer, or sample"));
            }
            _ => None,
        };
        self.solo().doubts.extend(doubt);
        let is_noticed = match &instruction.op {
            Op::Call(call) => matches!(call.callee, Callee::Builtin(_)),
            Op::Barrier { .. } | Op::ClusterArrive { .. } | Op::ClusterWait => true,
            Op::WarpSync { .. }
            | Op::Shuffle { .. }
            | Op::Vote { .. }
            | Op::Match { .. }
            | Op::Redux { .. } => self.warp.apart.len() > 1,
            _ => false,
        };
        if is_noticed {
            self.lane().had_effect();
        }
        self.offer(&instruction.op);
        let (function, depth) = (self.frame().function, self.frame().depth);
        self.execute(instruction, own)?;
        if self.frame().depth != depth {
            self.trace_call(&instruction.op, function, depth as usize);
        }
        Ok(())
    }
}
