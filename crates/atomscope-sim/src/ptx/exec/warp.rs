//! A warp: its groups of lanes, its calls and its stacks.

use std::cmp::Reverse;
use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::rc::Rc;

use super::frame::{Frame, Taint};
use super::lane::Lane;
use crate::model::graph::Point;
use crate::model::{SiteId, TeamClocks, ThreadId};
use crate::ptx::isa::lanes;
use crate::ptx::isa::{LaneMask, WARP_SIZE};
use crate::ptx::isa::{Reg, Row};
use crate::ptx::kernel::Kernel;
use crate::ptx::program::FunctionId;
use crate::ptx::program::Instruction;
use crate::report::{Reporter, Spot};

/// Lanes that are at one instruction of one call.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Group {
    /// An index into [`Warp::frames`].
    pub frame: usize,
    pub pc: u32,
    pub lanes: LaneMask,
    pub state: State,
    /// Backward branches since the group last gave way.
    pub laps: u32,
    /// Whether it has looked for another thread's write since its last backward branch.
    pub polled: bool,
    /// Whether it has changed memory since then.
    pub changed: bool,
}

impl Group {
    /// The group after the instruction that it waited on.
    pub(super) fn resumed(self) -> Self {
        Self { pc: self.pc + 1, state: State::Ready, ..self }
    }
}

/// A group that waits stays at the instruction that it waits on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) enum State {
    #[default]
    Ready,
    /// It spins, and gives way until the warp writes something.
    Polling,
    /// It has looped for long, and gives way until every other group has.
    Resting,
    /// It was left behind at a strong access, and gives way until it is woken.
    Lagging,
    AtBarrier {
        id: u32,
        threads: Option<u32>,
    },
    AtCollective,
    AtClusterBarrier,
    /// In a graph: it needs a value that is still to come.
    Held,
    /// In a graph: it would only repeat what it has done since this time of its own.
    Spinning {
        since: u32,
    },
    /// In a graph: it has trapped, and the others run on.
    Faulted,
}

impl State {
    pub(super) fn can_run(self) -> bool {
        matches!(self, Self::Ready | Self::Polling | Self::Resting | Self::Lagging)
    }
}

/// A write that has not landed: its instruction, and the rows that it reads.
#[derive(Debug)]
pub(super) struct Late {
    pub function: FunctionId,
    pub path: u64,
    pub pc: u32,
    pub lanes: LaneMask,
    pub rows: Vec<(Reg, Row, Taint)>,
    /// For a copy: how many groups each lane has committed since.
    pub ages: [u16; WARP_SIZE],
    /// Whether a later strong write has landed.
    pub is_overtaken: bool,
}

#[derive(Debug)]
pub(super) struct Warp {
    pub first_thread: ThreadId,
    /// Its block's rank in the cluster.
    pub rank: usize,
    /// The lanes that have not exited.
    pub live: LaneMask,
    /// All but the group that is running.
    pub groups: Vec<Group>,
    pub frames: Vec<Frame>,
    /// Each lane's local memory, or none if no frame has any.
    pub stacks: Vec<Vec<u8>>,
    pub clocks: TeamClocks,
    /// The lanes that have arrived at the cluster's barrier, and those that may now pass it.
    pub cluster_arrived: LaneMask,
    pub cluster_passed: LaneMask,
    /// How many of its slices in a row have only spun.
    pub idle: u32,
    /// When its last `nanosleep` ends.
    pub wakes_at: u64,
    pub has_read_clock: bool,
    /// The most host memory that its frames and stacks have taken.
    pub reserved: u64,
    /// One for each lane in a graph, and else none.
    pub apart: Vec<Lane>,
    /// Its asynchronous copies, and the write that it holds back, with the bytes of each lane.
    pub copies: Vec<Late>,
    pub late: Option<Box<(Late, Vec<Range<u64>>)>>,
}

impl Warp {
    /// A warp with no frame yet.
    pub(super) fn new(
        first_thread: ThreadId,
        rank: usize,
        threads: u32,
        clocks: TeamClocks,
    ) -> Self {
        let live = LaneMask::MAX >> (WARP_SIZE as u32).saturating_sub(threads);
        Self {
            first_thread,
            rank,
            live,
            groups: vec![Group { lanes: live, ..Group::default() }],
            frames: Vec::with_capacity(1),
            stacks: Vec::new(),
            clocks,
            cluster_arrived: 0,
            cluster_passed: 0,
            idle: 0,
            wakes_at: 0,
            has_read_clock: false,
            reserved: 0,
            apart: Vec::new(),
            copies: Vec::new(),
            late: None,
        }
    }

    /// Where each lane of `mask` is in a graph. There are none outside one.
    pub(super) fn points(&self, mask: LaneMask) -> impl Iterator<Item = Point> {
        let apart = lanes(mask).filter_map(|lane| Some((lane, self.apart.get(lane)?)));
        apart.map(|(lane, own)| (self.first_thread.plus(lane), own.time))
    }

    pub(super) fn can_run(&self) -> bool {
        self.groups.iter().any(|group| group.state.can_run())
    }

    pub(super) fn instruction<'a>(&self, group: &Group, kernel: &'a Kernel) -> &'a Instruction {
        &kernel.program().functions[self.frames[group.frame].function].code[group.pc as usize]
    }

    pub(super) fn ranks<'a>(&self, frame: usize, kernel: &'a Kernel) -> &'a [u32] {
        let id = self.frames[frame].function;
        kernel.entry.module.analysis(id).ranks(&kernel.program().functions[id])
    }

    /// Takes out the group to run next, merged with any other at its instruction. It is the one
    /// furthest behind, so that the others wait where it will meet them.
    #[inline(always)]
    pub(super) fn take_group(&mut self, kernel: &Kernel) -> Option<Group> {
        match self.groups[..] {
            [Group { state: State::Ready, .. }] => self.groups.pop(),
            _ => self.take_group_among_several(kernel),
        }
    }

    fn take_group_among_several(&mut self, kernel: &Kernel) -> Option<Group> {
        if !self.groups.iter().any(|group| group.state == State::Ready) {
            let yielded = self.groups.iter_mut().filter(|group| group.state.can_run());
            yielded.for_each(|group| group.state = State::Ready);
        }
        if let [only] = self.groups[..] {
            return self.groups.pop_if(|_| only.state == State::Ready);
        }
        let ready = self.groups.iter().enumerate().filter(|(_, group)| group.state == State::Ready);
        let (index, _) = ready.min_by_key(|(_, group)| {
            (
                Reverse(self.frames[group.frame].depth),
                self.ranks(group.frame, kernel)[group.pc as usize],
            )
        })?;
        let mut group = self.groups.remove(index);
        self.groups.retain(|other| {
            let meets = other.frame == group.frame && other.pc == group.pc && other.state.can_run();
            if meets {
                group.lanes |= other.lanes;
                group.laps = group.laps.max(other.laps);
                group.polled |= other.polled;
                group.changed |= other.changed;
            }
            !meets
        });
        Some(group)
    }

    /// A group's instruction, and then each call that led to it, as a frame and a position.
    pub(super) fn trail(&self, frame: usize, pc: u32) -> impl Iterator<Item = (&Frame, u32)> {
        std::iter::successors(Some((frame, pc)), |&(frame, _)| self.frames[frame].caller)
            .map(|(frame, pc)| (&self.frames[frame], pc))
    }

    #[inline]
    pub(super) fn site(
        &self,
        group: &Group,
        kernel: &Rc<Kernel>,
        reporter: &mut Reporter,
    ) -> SiteId {
        let spot = |(frame, pc): (&Frame, u32)| Spot { function: frame.function, pc };
        let frame = &self.frames[group.frame];
        reporter.site(kernel, spot((frame, group.pc)), frame.path, || {
            self.trail(group.frame, group.pc).map(spot)
        })
    }

    /// Hashes all that decides what the warp does next, while memory stays as it is.
    pub(super) fn hash_state(&self, kernel: &Kernel, hasher: &mut impl Hasher) {
        (self.first_thread, &self.stacks).hash(hasher);
        for group in &self.groups {
            (group.pc, group.lanes, group.state).hash(hasher);
            for (frame, pc) in self.trail(group.frame, group.pc) {
                let function = &kernel.program().functions[frame.function];
                let rows = kernel.entry.module.analysis(frame.function).steering_rows(function, pc);
                (frame.function, pc).hash(hasher);
                // A row may steer the loop in one part of it, and only count its laps in another. But one
                // that held the time shows that the loop may end, even where it is no longer needed.
                let rows = rows.iter().filter(|&&row| {
                    self.has_read_clock || kernel.liveness(frame.function).matters(pc, row)
                });
                rows.for_each(|row| frame.rows[row.index()].hash(hasher));
            }
        }
    }
}
