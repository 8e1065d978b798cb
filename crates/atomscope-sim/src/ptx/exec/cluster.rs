//! A running cluster: blocks that start together, and their warps.
//!
//! In a launch without clusters each block is one. A thread blocks only on others of its cluster,
//! so one in which no warp can run is deadlocked for good.

use std::hash::Hasher;
use std::rc::Rc;

use rustc_hash::FxHasher;

use super::World;
use super::block::{Block, ClusterBarrier};
use super::slice::{Pace, Slice};
use super::warp::{Group, Warp};
use crate::memory::{Bytes, Purpose, Region, Written};
use crate::model::{Clock, TeamClocks, ThreadId};
use crate::ptx::grid::Grid;
use crate::ptx::isa::{LaneMask, WARP_SIZE};
use crate::ptx::windows;
use crate::report::Complaint;
use crate::{Error, FindingKind, Place};

/// What shared memory holds before it is written: not zero, which would hide the mistake.
const GARBAGE: u8 = 0xA5;
/// The latest time at which a block may start a turn. No turn is long enough to overflow from it.
const MAX_TIME: u32 = 4_000_000_000;

#[derive(Debug)]
pub(crate) struct Cluster {
    pub grid: Rc<Grid>,
    pub(super) blocks: Vec<Block>,
    /// Those of each block in turn.
    pub(super) warps: Vec<Warp>,
    /// The indices of the warps that can run.
    pub(super) ready: Vec<usize>,
    pub(super) barrier: ClusterBarrier,
}

impl Cluster {
    pub(crate) fn start(world: &mut World, grid: &Rc<Grid>, index: u32) -> Result<Self, Error> {
        let (shape, kernel) = (&grid.shape, &grid.kernel);
        let too_much = |cause| {
            let (name, line) = (kernel.entry.name(), kernel.entry.function().line);
            Error::Limit(format!("in `{name}`, at PTX line {line}: {cause}"))
        };
        let (threads, acquired) = (shape.block_threads(), grid.acquired_levels());
        let (mut blocks, mut warps) = (Vec::new(), Vec::new());
        for rank in 0..shape.cluster_blocks() as usize {
            let first = grid.first_thread(index, rank as u32);
            world.residents.insert(first);
            for offset in (0..threads).step_by(WARP_SIZE) {
                let thread = first.plus(offset as usize);
                let clocks = TeamClocks::new(thread, &grid.clock, grid.is_lockstep(), acquired);
                let mut warp = Warp::new(thread, rank, threads - offset, clocks);
                warp.enter(world, kernel, kernel.entry.id, warp.live, None).map_err(too_much)?;
                warps.push(warp);
            }
            let len = grid.shared_span();
            world.reserve(len as u64).map_err(too_much)?;
            let base = windows::in_rank(windows::SHARED + windows::FIRST_OFFSET, Some(rank));
            blocks.push(Block {
                shared: Region {
                    written: Some(Written::nowhere(len)),
                    ..Region::new(base, Bytes::filled(len, GARBAGE), len, Purpose::Shared)
                },
                live_warps: (threads as usize).div_ceil(WARP_SIZE),
                barriers: Vec::new(),
                time: 0,
                synced_at: 0,
                links: Vec::new(),
                counted: Vec::new(),
            });
        }
        world.counters.changes += 1;
        let barrier = ClusterBarrier::new(threads * shape.cluster_blocks());
        Ok(Self { grid: grid.clone(), ready: (0..warps.len()).collect(), blocks, warps, barrier })
    }

    /// Gives back what a finished cluster held, and adds what its threads acquired to `acquired`.
    pub(crate) fn retire(self, world: &mut World, mut acquired: Option<&mut Clock>) {
        for warp in &self.warps {
            world.thread_bytes -= warp.reserved;
            if warp.first_thread.index() == 0 {
                world.thread_bytes -= self.grid.shared_span() as u64;
                world.residents.remove(&warp.first_thread);
            }
            if let Some(clock) = &mut acquired {
                warp.clocks.add_acquired(LaneMask::MAX, clock);
            }
        }
    }

    pub(crate) fn warp_count(&self) -> usize {
        self.warps.len()
    }

    /// The warps that can run. With none, the cluster has finished.
    #[inline]
    pub(crate) fn ready(&self) -> &[usize] {
        &self.ready
    }

    #[inline]
    pub(crate) fn first_thread(&self, warp: usize) -> ThreadId {
        self.warps[warp].first_thread
    }

    /// How many turns in a row a warp has only spun.
    #[inline]
    pub(crate) fn idleness(&self, warp: usize) -> u32 {
        self.warps[warp].idle
    }

    pub(crate) fn fingerprint(&self, warp: usize) -> u64 {
        let mut hasher = FxHasher::default();
        self.warps[warp].hash_state(&self.grid.kernel, &mut hasher);
        hasher.finish()
    }

    /// Gives a turn to a warp that can run.
    pub(crate) fn run(&mut self, world: &mut World, index: usize, pace: Pace) -> Result<(), Error> {
        let warp = &mut self.warps[index];
        let idle = warp.idle;
        // Other warps have pushed this one out of the cache. Asked for now, the misses overlap.
        std::hint::black_box(warp.frames.first().map(|frame| (frame.function, frame.taints.len())));
        Slice {
            started_at: world.counters.steps,
            world,
            grid: &self.grid,
            kernel: &self.grid.kernel,
            blocks: &mut self.blocks,
            cluster_barrier: &mut self.barrier,
            warp,
            group: Group::default(),
            pace,
        }
        .run()?;

        if self.blocks[warp.rank].time > MAX_TIME {
            let cause = "one block made more than four billion accesses; give it less to do";
            return Err(Error::Limit(cause.into()));
        }
        if !warp.can_run() {
            self.ready.retain(|&other| other != index);
            warp.idle = 0;
            self.warp_stopped(world, index)?;
        } else if warp.idle == idle && warp.groups.iter().all(|group| !group.polled) {
            warp.idle = 0;
        }
        self.complete_cluster_barrier(world);
        if self.ready.is_empty() && self.warps.iter().any(|warp| warp.live != 0) {
            let mut places = Vec::new();
            self.add_places(world, &mut places);
            return Err(world.reporter.fault(FindingKind::Deadlock, self.mutual_wait(), places));
        }
        Ok(())
    }

    pub(super) fn mutual_wait(&self) -> Complaint {
        Complaint::new(
            "threads wait for each other, and none can go on",
            self.what_is_awaited(),
            "make every thread that a barrier or a mask counts on reach it, or exit",
        )
    }

    /// Adds the instruction that each group of lanes is at, if it is not in `places` yet.
    pub(crate) fn add_places(&self, world: &mut World, places: &mut Vec<Place>) {
        const MOST: usize = 8;
        for warp in &self.warps {
            for group in &warp.groups {
                let line = warp.instruction(group, &self.grid.kernel).line;
                let kernel = self.grid.kernel.entry.name();
                if places.len() < MOST
                    && !places.iter().any(|p| p.ptx_line == line && p.kernel == kernel)
                {
                    places.push(self.place(world, warp, group));
                }
            }
        }
    }

    pub(super) fn place(&self, world: &mut World, warp: &Warp, group: &Group) -> Place {
        let site = warp.site(group, &self.grid.kernel, &mut world.reporter);
        world.reporter.place(site, warp.first_thread.plus(group.lanes.trailing_zeros() as usize))
    }

    /// The PTX line that a warp will execute next.
    pub(crate) fn line_of(&self, warp: usize) -> Option<u32> {
        let warp = &self.warps[warp];
        warp.groups.last().map(|group| warp.instruction(group, &self.grid.kernel).line)
    }
}
