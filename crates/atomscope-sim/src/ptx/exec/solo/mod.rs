//! Runs each lane by itself, as a thread of an execution graph.
//!
//! Every group then has one lane, and groups never merge. Memory is not written: the graph says
//! what each read gets.

mod access;
mod step;
mod trace;

use super::block::Barrier;
use super::lane::Lane;
use super::slice::{Pace, Slice};
use super::warp::{Group, State};
use super::{Cluster, Solo, World};
use crate::model::ThreadId;
use crate::model::graph::Point;
use crate::ptx::isa::{LaneMask, lanes};
use crate::report::Complaint;
use crate::{Error, FindingKind};

const ARRIVALS: &str = "which warps meet at a barrier for a count of threads was not varied";
pub(crate) const GUARDED: &str = "a value that another thread writes guards a barrier, a warp \
                                  operation or a call, and nothing was let overtake that; branch \
                                  round it";

impl Cluster {
    /// Gives each lane of a cluster that has just started a group of its own.
    pub(crate) fn take_apart(&mut self) {
        for warp in &mut self.warps {
            let alone = |lane: usize| Group { lanes: 1 << lane, ..Group::default() };
            warp.groups = lanes(warp.live).map(alone).collect();
            warp.apart = lanes(warp.live).map(|_| Lane::default()).collect();
        }
    }

    /// Gives a turn to each lane that can run, and returns whether any got on. A fault stops only
    /// those that made it, since what the others then write may be an option for an earlier read.
    pub(crate) fn run_apart(&mut self, world: &mut World) -> Result<bool, Error> {
        let mut any = false;
        for index in 0..self.warps.len() {
            let mut got_on = false;
            for lane in lanes(self.warps[index].live) {
                got_on |= self.run_lane(world, index, 1 << lane)?;
            }
            any |= got_on;
            if got_on && !self.warps[index].can_run() {
                match self.warp_stopped(world, index) {
                    Err(Error::Fault(_)) => {
                        self.warps[index].groups.iter_mut().for_each(|g| g.state = State::Faulted);
                    }
                    other => other?,
                }
            }
        }
        self.complete_cluster_barrier(world);
        self.ready.clear();
        Ok(any)
    }

    fn run_lane(&mut self, world: &mut World, index: usize, lane: LaneMask) -> Result<bool, Error> {
        let warp = &mut self.warps[index];
        let can_try = |g: &Group| g.lanes == lane && matches!(g.state, State::Ready | State::Held);
        let Some(position) = warp.groups.iter().position(can_try) else { return Ok(false) };
        let group = Group { state: State::Ready, ..warp.groups.swap_remove(position) };
        let mut slice = Slice {
            started_at: world.counters.steps,
            world,
            grid: &self.grid,
            kernel: &self.grid.kernel,
            blocks: &mut self.blocks,
            cluster_barrier: &mut self.barrier,
            warp,
            group,
            pace: Pace::Apart,
        };
        let got_on = match slice.run_alone() {
            Err(Error::Fault(_)) => {
                slice.group.state = State::Faulted;
                true
            }
            other => other?,
        };
        if slice.group.lanes != 0 {
            slice.warp.groups.push(slice.group);
        }
        Ok(got_on)
    }

    pub(super) fn release_apart(&mut self, solo: &mut Solo, rank: usize, barrier: &mut Barrier) {
        let (warps, mut arrivals) = (self.warps_of(rank), std::mem::take(&mut barrier.arrivals));
        let (warps, counted) = (&self.warps[warps], &mut self.blocks[rank].counted);
        if barrier.threads.is_none() {
            arrivals.extend(warps.iter().flat_map(|warp| warp.points(!warp.live)));
        } else {
            // A warp that could have come to the round before would have met other warps there.
            let position = counted.iter().position(|(id, _)| *id == barrier.id);
            let (_, before) = position.map(|at| counted.swap_remove(at)).unwrap_or_default();
            if !arrivals.iter().all(|&point| solo.graph.follows_all(point, &before)) {
                solo.doubts.insert(ARRIVALS);
            }
            counted.push((barrier.id, arrivals.clone()));
        }
        let waiting = lanes(barrier.waiting).flat_map(|warp| warps[warp].points(warps[warp].live));
        solo.meet(arrivals, waiting);
    }

    /// Whether every thread has exited.
    pub(crate) fn has_ended(&self) -> bool {
        self.warps.iter().all(|warp| warp.live == 0)
    }

    /// Notes what a cluster that has ended, or can go no further, leaves open.
    pub(crate) fn leave_apart(&self, solo: &mut Solo) {
        for block in &self.blocks {
            for barrier in block.barriers.iter().filter(|barrier| barrier.threads.is_some()) {
                let before = block.counted.iter().filter(|(id, _)| *id == barrier.id);
                let follows = |(_, before): &(u32, Vec<Point>)| {
                    barrier.arrivals.iter().all(|&point| solo.graph.follows_all(point, before))
                };
                if !before.into_iter().all(follows) {
                    solo.doubts.insert(ARRIVALS);
                }
            }
        }
    }

    fn threads(&self) -> impl Iterator<Item = (ThreadId, State)> {
        self.warps.iter().flat_map(|warp| {
            let thread =
                |group: &Group| warp.first_thread.plus(group.lanes.trailing_zeros() as usize);
            warp.groups.iter().map(move |group| (thread(group), group.state))
        })
    }

    pub(crate) fn has_faulted(&self) -> bool {
        self.threads().any(|(_, state)| state == State::Faulted)
    }

    /// Each thread that spins, and when its last lap began.
    pub(crate) fn spinners(&self) -> impl Iterator<Item = Point> {
        self.threads().filter_map(|(thread, state)| match state {
            State::Spinning { since } => Some((thread, since)),
            _ => None,
        })
    }

    /// Reports clusters in which no thread can ever go on.
    pub(crate) fn report_deadlock(clusters: &[Self], world: &mut World) {
        let Some(first) = clusters.first() else { return };
        let mut places = Vec::new();
        clusters.iter().for_each(|cluster| cluster.add_places(world, &mut places));
        let complaint = if clusters.iter().all(|cluster| cluster.spinners().next().is_none()) {
            first.mutual_wait()
        } else {
            Complaint::new(
                "threads spin, and nothing can end it",
                "memory no longer changes, and every thread that can run only repeats itself",
                "check that what the loop waits for is written, and that the loop reads it again \
                 each time",
            )
        };
        world.reporter.add(FindingKind::Deadlock, complaint, places);
    }
}
