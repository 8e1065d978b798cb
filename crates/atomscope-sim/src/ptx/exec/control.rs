//! Branches, calls, returns and exits.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::World;
use super::frame::Frame;
use super::slice::{Next, Pace, Slice};
use super::warp::{Group, State, Warp};
use crate::ptx::isa::{LaneMask, Reg, Row, Src, WARP_SIZE, lanes};
use crate::ptx::kernel::Kernel;
use crate::ptx::program::{Call, Callee, FunctionId, Op};
use crate::ptx::windows;
use crate::report::Complaint;
use crate::{Error, FindingKind};

/// After how many backward branches a group gives way to the rest of its warp, whatever it does.
const LAPS: u32 = 512;
const MAX_CALL_DEPTH: u32 = 1024;
/// The most local memory that a thread may have, as on a GPU.
const MAX_STACK_BYTES: u64 = 512 << 10;
/// Calls deeper than this do not make their instructions new places in reports.
const PATH_DEPTH: u32 = 12;

impl Slice<'_> {
    pub(super) fn branch(&mut self, target: u32, taken: LaneMask) -> Next {
        let next = if taken == self.group.lanes { Next::Continue } else { Next::Regroup };
        self.split_off_inactive(taken);
        let is_backward = target <= std::mem::replace(&mut self.group.pc, target);
        if is_backward { self.end_lap(next) } else { next }
    }

    /// Decides whether a group that has gone round a loop should let others run.
    fn end_lap(&mut self, otherwise: Next) -> Next {
        if matches!(self.pace, Pace::Apart) {
            return otherwise;
        }
        let group = &mut self.group;
        let is_spinning = std::mem::take(&mut group.polled) & !std::mem::take(&mut group.changed);
        let is_probing = matches!(self.pace, Pace::Probing);
        group.laps += 1;
        let rests = is_probing || group.laps >= LAPS;
        if rests {
            group.laps = 0;
        }
        if self.grid.is_lockstep() {
            // The group cannot give way to its own warp, which is why a lock there hangs.
        } else if rests {
            group.state = State::Resting;
        } else if is_spinning {
            group.state = State::Polling;
        }

        let gives_way = group.state != State::Ready;
        if is_spinning && !(gives_way && self.warp.groups.iter().any(|g| g.state == State::Ready)) {
            self.warp.idle = self.warp.idle.saturating_add(1);
            Next::Pause
        } else if is_probing || self.is_overdue() {
            Next::Pause
        } else if gives_way {
            Next::Regroup
        } else {
            otherwise
        }
    }

    /// Takes the lanes that agree with the lowest on `operand`, and leaves the others to execute
    /// the instruction again.
    fn take_agreeing(&mut self, operand: Src, bits: u64, active: LaneMask) -> u64 {
        self.split_off_inactive(active);
        let row = *self.registers().row(operand);
        let value = row[active.trailing_zeros() as usize] & bits;
        let others =
            lanes(active).filter(|&lane| row[lane] & bits != value).map(|lane| 1 << lane).sum();
        if others != 0 {
            self.warp.groups.push(Group { lanes: others, ..self.group });
            self.group.lanes &= !others;
        }
        value
    }

    pub(super) fn branch_by_table(
        &mut self,
        index: Src,
        targets: &[u32],
        active: LaneMask,
    ) -> Result<Next, Error> {
        let index = self.take_agreeing(index, u32::MAX.into(), active);
        let Some(&target) = targets.get(index as usize) else {
            let message = format!("a branch takes entry {index} of a table of {}", targets.len());
            return Err(self.wild_jump(message));
        };
        let next = self.branch(target, self.group.lanes);
        Ok(if next == Next::Pause { next } else { Next::Regroup })
    }

    fn wild_jump(&mut self, message: String) -> Error {
        let complaint = Complaint::new(message, "", "check where the value comes from");
        self.fault(FindingKind::OutOfBounds, self.group.lanes, complaint)
    }

    pub(super) fn call(&mut self, call: &Call, active: LaneMask) -> Result<Next, Error> {
        let program = self.kernel.program();
        let id = match call.callee {
            Callee::Builtin(builtin) => return self.call_builtin(builtin, call, active),
            Callee::Function(id) => {
                self.split_off_inactive(active);
                id
            }
            Callee::Pointer(pointer) => {
                let address = self.take_agreeing(pointer, u64::MAX, active);
                let fits = |&id: &FunctionId| {
                    let function = &program.functions[id];
                    function.parameters.len() == call.arguments.len()
                        && function.results.len() == call.results.len()
                };
                program.function_at(address).filter(fits).ok_or_else(|| {
                    self.wild_jump(format!(
                        "a call through {address:#x}, which is no function of that signature"
                    ))
                })?
            }
        };

        let Group { frame: caller, pc, lanes, .. } = self.group;
        let callee = (self.warp.enter(self.world, self.kernel, id, lanes, Some((caller, pc))))
            .map_err(|cause| self.limit(&cause))?;
        self.check_stack(callee, lanes);
        let parameters = &program.functions[id].parameters;
        self.copy_rows((caller, call.arguments.iter().copied()), (callee, parameters), lanes);
        (self.group.frame, self.group.pc) = (callee, 0);
        Ok(if self.is_overdue() { Next::Pause } else { Next::Regroup })
    }

    /// ptxas sizes the stack of a kernel with no recursion. Any other gets only what the host has set.
    fn check_stack(&mut self, callee: usize, lanes: LaneMask) {
        let (frame, limit) = (&self.warp.frames[callee], self.world.config.stack_bytes);
        let used = frame.local.end;
        if used as u64 <= limit || frame.local.is_empty() {
            return;
        }
        let callers = || self.warp.trail(callee, 0).skip(1);
        let is_recursive = callers().any(|(caller, _)| caller.function == frame.function);
        let own = callers().last().map_or(0, |(kernel, _)| kernel.local.end);
        if is_recursive && (used - own) as u64 > limit {
            self.complain(FindingKind::StackOverflow, lanes, || {
                Complaint::new(
                    format!("recursion needs more than the {limit} bytes of a thread's stack"),
                    "a GPU's stack has a fixed size, and an overflow corrupts memory or faults",
                    "use a loop, or raise the stack's size with `cuCtxSetLimit`",
                )
            });
        }
    }

    fn copy_rows(
        &mut self,
        (from, sources): (usize, impl Iterator<Item = Src>),
        (to, destinations): (usize, &[Reg]),
        mask: LaneMask,
    ) {
        let frames = &mut self.warp.frames;
        for (source, &destination) in sources.zip(destinations) {
            let row = *frames[from].registers(self.kernel).row(source);
            let (taint, unknown) = (frames[from].taint(source), frames[from].unknown(source));
            frames[to].registers(self.kernel).write(destination, mask, &row);
            frames[to].set_taint(destination, mask, taint);
            frames[to].set_unknown(destination, mask, unknown);
        }
    }

    pub(super) fn leave(&mut self, active: LaneMask) -> Next {
        let callee = self.group.frame;
        let Some((caller, pc)) = self.frame().caller else { return self.exit(active) };
        self.split_off_inactive(active);
        let functions = &self.kernel.program().functions;
        let results = functions[self.frame().function].results.iter().map(|&row| row.into());
        if let Op::Call(call) = &functions[self.warp.frames[caller].function].code[pc as usize].op {
            self.copy_rows((callee, results), (caller, &call.results), active);
        }
        self.warp.frames[callee].lanes &= !active;
        (self.group.frame, self.group.pc) = (caller, pc + 1);
        Next::Regroup
    }

    pub(super) fn exit(&mut self, active: LaneMask) -> Next {
        self.split_off_inactive(active);
        self.group.lanes = 0;
        self.warp.live &= !active;
        self.warp.frames.iter_mut().for_each(|frame| frame.lanes &= !active);
        self.cluster_barrier.excuse(active & !self.warp.cluster_arrived);
        self.world.counters.changes += 1;
        self.resume_collectives();
        Next::Regroup
    }

    pub(super) fn trapped(&mut self, active: LaneMask, bounds: &[Src]) -> Error {
        let (lane, registers) = (active.trailing_zeros() as usize, self.registers());
        let message = match bounds.iter().map(|&src| registers.row(src)[lane]).collect::<Vec<_>>()[..]
        {
            [index, len] => {
                format!("index out of bounds: the index is {index}, but the length is {len}")
            }
            [start, end, len] => {
                format!("range out of bounds: it is from {start} to {end}, and the length is {len}")
            }
            _ => "the kernel executed `trap`".into(),
        };
        self.trap(active, message)
    }

    pub(super) fn trap(&mut self, active: LaneMask, message: String) -> Error {
        self.fault(FindingKind::Trap, active, Complaint::new(message, "", ""))
    }
}

impl Warp {
    /// Makes a frame, and returns its index, or else the limit that it would pass.
    pub(super) fn enter(
        &mut self,
        world: &mut World,
        kernel: &Kernel,
        id: FunctionId,
        lanes: LaneMask,
        caller: Option<(usize, u32)>,
    ) -> Result<usize, String> {
        let function = &kernel.program().functions[id];
        let (depth, path, below) = caller.map_or((0, 0, 0), |(frame, pc)| {
            let Frame { function, depth, path, ref local, .. } = self.frames[frame];
            let path = if depth < PATH_DEPTH {
                FxBuildHasher.hash_one((path, function, pc))
            } else {
                path
            };
            (depth + 1, path, local.end as u64)
        });
        if depth > MAX_CALL_DEPTH {
            return Err(format!(
                "calls nest deeper than the limit of {MAX_CALL_DEPTH}; end the recursion sooner"
            ));
        }
        let start = (windows::FIRST_OFFSET + below).next_multiple_of(function.local_align.max(4))
            - windows::FIRST_OFFSET;
        let end = start.saturating_add(function.local_size);
        if end > MAX_STACK_BYTES {
            return Err(format!(
                "a thread needs {end} bytes of local memory; use at most {MAX_STACK_BYTES}"
            ));
        }

        let index = self.frames.iter().position(|frame| frame.lanes == 0).unwrap_or_else(|| {
            self.frames.push(Frame::default());
            self.frames.len() - 1
        });
        let mut rows = std::mem::take(&mut self.frames[index].rows);
        let stack = (end as usize).next_multiple_of(4);
        let more_stack = stack.saturating_sub(self.stacks.first().map_or(0, Vec::len));
        let more = function.rows.saturating_sub(rows.capacity()) * size_of::<Row>()
            + more_stack * WARP_SIZE;
        self.reserved += more as u64;
        world.reserve(more as u64)?;
        if more_stack > 0 {
            self.stacks.resize_with(WARP_SIZE, Vec::new);
            self.stacks.iter_mut().for_each(|bytes| bytes.resize(stack, 0));
        }
        rows.clear();
        rows.resize(function.rows, [0; WARP_SIZE]);
        let local = start as usize..end as usize;
        self.frames[index] = Frame {
            function: id,
            rows,
            taints: Vec::new(),
            unknowns: Vec::new(),
            lanes,
            caller,
            depth,
            path,
            local,
        };
        Ok(index)
    }
}
