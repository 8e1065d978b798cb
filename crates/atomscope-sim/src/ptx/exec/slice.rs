//! Runs one warp until it blocks or its turn is over.

use std::rc::Rc;

use super::World;
use super::block::{Block, ClusterBarrier};
use super::frame::Frame;
use super::warp::{Group, State, Warp};
use crate::model::{SiteId, ThreadId};
use crate::ptx::grid::Grid;
use crate::ptx::isa::{LaneMask, Order, Registers, Scope, lanes_from};
use crate::ptx::kernel::{self, Kernel};
use crate::ptx::program::{Instruction, Op};
use crate::ptx::windows;
use crate::report::Complaint;
use crate::{Error, FindingKind, Place};

/// After how many steps a turn ends, at the next backward branch or call.
const TURN: u64 = 512;

/// How a turn ends.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Pace {
    /// At random, after one in `mask + 1` accesses to memory that others can reach. The warp's lanes
    /// may also be parted at strong accesses, and its writes be delayed.
    Random { mask: u32, scatters: bool, delays: bool },
    /// At the first backward branch, where the next group takes over, so that a spin repeats
    /// exactly.
    Probing,
    /// Never: in a graph, each lane has turns of its own.
    Apart,
}

/// What follows an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Next {
    /// The group goes on.
    Continue,
    /// The warp's groups have changed, so pick one again.
    Regroup,
    /// The warp's turn is over.
    Pause,
}

/// One turn of one warp.
pub(super) struct Slice<'a> {
    pub world: &'a mut World,
    pub grid: &'a Grid,
    pub kernel: &'a Rc<Kernel>,
    pub blocks: &'a mut [Block],
    pub cluster_barrier: &'a mut ClusterBarrier,
    pub warp: &'a mut Warp,
    /// The group that is running.
    pub group: Group,
    pub pace: Pace,
    pub started_at: u64,
}

impl<'a> Slice<'a> {
    pub(super) fn run(&mut self) -> Result<(), Error> {
        while let Some(group) = self.warp.take_group(self.kernel) {
            self.group = group;
            let next = self.run_group()?;
            if self.group.lanes != 0 {
                self.warp.groups.push(self.group);
            }
            if next == Next::Pause {
                break;
            }
        }
        Ok(())
    }

    fn run_group(&mut self) -> Result<Next, Error> {
        let kernel = self.kernel;
        let function = self.frame().function;
        let code = &kernel.program().functions[function].code[..];
        let constants = kernel.linked.constants(function);
        let horizon = self.horizon();
        let has_caught_up =
            |pc: u32| horizon.is_some_and(|(ranks, rank)| ranks[pc as usize] >= rank);
        let width = u64::from(self.group.lanes.count_ones());
        loop {
            // Arithmetic is most of any kernel, so it has a loop of its own.
            let (start, lanes) = (self.group.pc, self.group.lanes);
            let frame = &mut self.warp.frames[self.group.frame];
            let is_tainted = !frame.taints.is_empty();
            let mut registers = Registers { rows: &mut frame.rows, constants };
            let mut pc = start;
            let stop = loop {
                if has_caught_up(pc) {
                    break None;
                }
                let instruction = &code[pc as usize];
                let active =
                    instruction.guard.map_or(lanes, |guard| lanes & guard.lanes(&registers));
                match &instruction.op {
                    _ if is_tainted => break Some((instruction, active)),
                    _ if active == 0 => {}
                    Op::Alu(alu) => alu.execute(&mut registers, active),
                    op @ (Op::ToGeneric { .. } | Op::FromGeneric { .. }) => {
                        change_space(op, &mut registers, active);
                    }
                    _ => break Some((instruction, active)),
                }
                pc += 1;
            };
            self.group.pc = pc;
            let steps = u64::from(pc - start) + u64::from(stop.is_some());
            self.world.counters.steps += steps;
            self.world.counters.instructions += steps * width;

            let Some((instruction, active)) = stop else { return Ok(Next::Regroup) };
            if self.warp.late.is_some()
                && active != 0
                && let Some(next) = self.catch_up(&instruction.op, active)?
            {
                self.uncount(width);
                return Ok(next);
            }
            if matches!(instruction.op, Op::ActiveMask { .. }) && self.wake_the_lagging() {
                self.uncount(width);
                return Ok(Next::Regroup);
            }
            if is_tainted {
                self.spread_taint(instruction, active);
            }
            let next = match &instruction.op {
                _ if active == 0 => self.advance(),
                op @ (Op::Load { .. } | Op::Store { .. } | Op::Atomic(_)) => {
                    self.access(op, active)?
                }
                Op::Branch { target } => self.branch(*target, active),
                _ => self.execute(instruction, active)?,
            };
            if next != Next::Continue {
                return Ok(next);
            }
        }
    }

    /// Takes back the count of an instruction that will be come to again.
    fn uncount(&mut self, width: u64) {
        self.world.counters.steps -= 1;
        self.world.counters.instructions -= width;
    }

    /// The ranks of the running function, and the lowest at which another group waits to run.
    fn horizon(&self) -> Option<(&'a [u32], u32)> {
        let frame = self.group.frame;
        let mut others = self
            .warp
            .groups
            .iter()
            .filter(|g| g.frame == frame && g.state == State::Ready)
            .peekable();
        others.peek()?;
        let ranks = self.warp.ranks(frame, self.kernel);
        others.map(|group| ranks[group.pc as usize]).min().map(|rank| (ranks, rank))
    }

    pub(super) fn execute(
        &mut self,
        instruction: &Instruction,
        active: LaneMask,
    ) -> Result<Next, Error> {
        match &instruction.op {
            Op::Load { .. } | Op::Store { .. } | Op::Atomic(_) => {
                return self.access(&instruction.op, active);
            }
            Op::Branch { target } => return Ok(self.branch(*target, active)),
            Op::BranchTable { index, targets } => {
                return self.branch_by_table(*index, targets, active);
            }
            Op::Call(call) => return self.call(call, active),
            Op::Return => return Ok(self.leave(active)),
            Op::Exit => return Ok(self.exit(active)),
            Op::Trap { bounds } => return Err(self.trapped(active, bounds)),
            Op::Barrier { id, threads, .. } => return self.wait_at_barrier(*id, *threads, active),
            Op::ClusterWait => return self.wait_for_cluster(active),
            Op::WarpSync { .. }
            | Op::Shuffle { .. }
            | Op::Vote { .. }
            | Op::Match { .. }
            | Op::Redux { .. } => {
                return Ok(self.collective(&instruction.op, active));
            }
            Op::Fence { order, scope } => {
                self.fence(*order, *scope, active);
                return Ok(self.advance_and_toss());
            }
            Op::Alu(alu) => alu.execute(&mut self.registers(), active),
            Op::Special { dst, special } => self.read_special(*dst, *special, active),
            Op::ToGeneric { .. } | Op::FromGeneric { .. } => {
                change_space(&instruction.op, &mut self.registers(), active);
            }
            Op::IsSpace { .. } | Op::MapAddress { .. } | Op::BlockRank { .. } => {
                self.convert_address(&instruction.op, active)
            }
            Op::Copies(step) => self.follow_copies(*step, active)?,
            Op::ClusterArrive { release } => self.arrive_at_cluster(*release, active)?,
            Op::GridDependency { waits } => self.depend(*waits, active),
            Op::ActiveMask { dst } => self.registers().write(*dst, active, &[active.into(); _]),
            Op::Sleep { nanoseconds } => self.sleep(*nanoseconds, active),
        }
        Ok(self.advance())
    }

    /// The kernel before has ended already, so a wait only orders.
    fn depend(&mut self, waits: bool, active: LaneMask) {
        self.grid.waits_first.get_or_init(|| waits);
        if waits && self.grid.shape.launch.dependent && self.world.config.races {
            let time = self.tick();
            self.warp.clocks.learn_together(active, self.warp.live, &self.grid.after_wait, time);
        }
    }

    fn fence(&mut self, order: Order, scope: Scope, active: LaneMask) {
        if !self.world.config.races {
            return;
        }
        let (level, time) = (self.grid.level(scope), self.tick());
        let (clocks, world) = (&mut self.warp.clocks, &mut *self.world);
        if order == Order::SeqCst && clocks.may_fence_together(active, &mut world.ledger) {
            let shared = (&world.residents, &mut world.ledger);
            return clocks.fence_together(
                [active, self.warp.live],
                level,
                time,
                &mut world.fences,
                shared,
            );
        }
        for lane in lanes_from(active, world.rng.u32(..)) {
            if kernel::acquires(order) {
                clocks.acquire(lane, None, level, time);
            }
            if order == Order::SeqCst {
                clocks.order_fence(lane, level, time, &mut world.fences, &world.residents);
            }
            if kernel::releases(order) {
                clocks.release(lane, None, level, time, &mut world.ledger);
            }
        }
    }

    #[inline]
    pub(super) fn advance(&mut self) -> Next {
        self.group.pc += 1;
        Next::Continue
    }

    /// Moves on from an instruction that other threads can notice, and perhaps lets them.
    #[inline]
    pub(super) fn advance_and_toss(&mut self) -> Next {
        self.group.pc += 1;
        match self.pace {
            Pace::Random { mask, .. } if self.world.rng.u32(..) & mask == 0 => Next::Pause,
            _ => Next::Continue,
        }
    }

    pub(super) fn is_overdue(&self) -> bool {
        self.world.counters.steps - self.started_at > TURN
    }

    /// Lets the lanes that a guard left out go on without the `active` ones.
    pub(super) fn split_off_inactive(&mut self, active: LaneMask) {
        let lanes = self.group.lanes & !active;
        if lanes != 0 {
            self.warp.groups.push(Group { pc: self.group.pc + 1, lanes, ..self.group });
            self.group.lanes = active;
        }
    }

    #[inline]
    pub(super) fn frame(&self) -> &Frame {
        &self.warp.frames[self.group.frame]
    }

    #[inline]
    pub(super) fn registers(&mut self) -> Registers<'_> {
        self.warp.frames[self.group.frame].registers(self.kernel)
    }

    /// Advances the block's time.
    #[inline]
    pub(super) fn tick(&mut self) -> u32 {
        self.blocks[self.warp.rank].tick()
    }

    /// The thread of the lowest of these lanes.
    pub(super) fn thread(&self, mask: LaneMask) -> ThreadId {
        self.warp.first_thread.plus(mask.trailing_zeros() as usize)
    }

    #[inline]
    pub(super) fn site(&mut self) -> SiteId {
        self.warp.site(&self.group, self.kernel, &mut self.world.reporter)
    }

    /// The running instruction, as the lowest of these lanes executes it.
    pub(super) fn place(&mut self, mask: LaneMask) -> Place {
        let site = self.site();
        self.world.reporter.place(site, self.thread(mask))
    }

    /// Reports a fault at the running instruction that does not end the launch, once for each site.
    pub(super) fn complain(
        &mut self,
        kind: FindingKind,
        mask: LaneMask,
        complaint: impl FnOnce() -> Complaint,
    ) {
        let site = self.site();
        if self.world.reporter.is_first(kind, site) {
            let places = vec![self.place(mask)];
            self.world.reporter.add(kind, complaint(), places);
        }
    }

    /// Reports a fault at the running instruction that ends the launch.
    #[cold]
    pub(super) fn fault(
        &mut self,
        kind: FindingKind,
        mask: LaneMask,
        complaint: Complaint,
    ) -> Error {
        let places = vec![self.place(mask)];
        self.world.reporter.fault(kind, complaint, places)
    }

    #[cold]
    pub(super) fn limit(&self, cause: &str) -> Error {
        let line = self.warp.instruction(&self.group, self.kernel).line;
        Error::Limit(format!("in `{}`, at PTX line {line}: {cause}", self.kernel.entry.name()))
    }
}

/// `cvta`, to a generic address or from one.
fn change_space(op: &Op, registers: &mut Registers<'_>, active: LaneMask) {
    let (dst, address, shift) = match *op {
        Op::ToGeneric { space, dst, address } => (dst, address, windows::start(space)),
        Op::FromGeneric { space, dst, address } => {
            (dst, address, windows::start(space).wrapping_neg())
        }
        _ => return,
    };
    registers.map(dst, active, [address.base], |[base]| address.resolve(base).wrapping_add(shift));
}
