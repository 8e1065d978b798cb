//! A block's sixteen barriers.
//!
//! Threads meet by a barrier's id, not by its instruction, so a compiler may copy it. A warp
//! arrives when all its lanes that have not exited do, and counts as 32 threads.

use std::ops::Range;

use super::block::Barrier;
use super::slice::{Next, Slice};
use super::warp::{Group, State};
use super::{Cluster, World};
use crate::ptx::isa::{LaneMask, Src, WARP_SIZE, lanes};
use crate::ptx::program::{BarrierKind, BarrierOp, Op};
use crate::report::Complaint;
use crate::{Error, FindingKind};

const BARRIERS: u32 = 16;

impl Slice<'_> {
    pub(super) fn wait_at_barrier(
        &mut self,
        id: Src,
        threads: Option<Src>,
        active: LaneMask,
    ) -> Result<Next, Error> {
        self.split_off_inactive(active);
        let whole = self.grid.shape.block_threads().next_multiple_of(WARP_SIZE as u32);
        let registers = self.registers();
        let operands = |lane: usize| {
            (registers.row(id)[lane] as u32, threads.map(|src| registers.row(src)[lane] as u32))
        };
        let (id, count) = operands(active.trailing_zeros() as usize);
        let misuse = if lanes(active).any(|lane| operands(lane) != (id, count)) {
            (
                "the threads of a warp name different barriers, or counts".into(),
                "pass the same in every thread".into(),
            )
        } else if id >= BARRIERS {
            (format!("there is no barrier {id}"), format!("use 0 to {}", BARRIERS - 1))
        } else if let Some(count) =
            count.filter(|&n| n == 0 || n > whole || !n.is_multiple_of(WARP_SIZE as u32))
        {
            (
                format!("barrier {id} cannot wait for {count} threads"),
                format!("use a multiple of 32, from 32 to {whole}"),
            )
        } else {
            self.group.state =
                State::AtBarrier { id, threads: count.filter(|&count| count != whole) };
            return Ok(Next::Regroup);
        };
        let (message, remedy): (String, String) = misuse;
        Err(self.fault(FindingKind::Barrier, active, Complaint::new(message, "", remedy)))
    }
}

impl Cluster {
    pub(super) fn warps_of(&self, rank: usize) -> Range<usize> {
        let count = self.warps.len() / self.blocks.len();
        rank * count..(rank + 1) * count
    }

    /// Lets a warp in which no lane can run exit, or arrive at a barrier.
    pub(super) fn warp_stopped(&mut self, world: &mut World, index: usize) -> Result<(), Error> {
        let warp = &self.warps[index];
        let rank = warp.rank;
        match warp.groups.first().map(|group| group.state) {
            None => self.blocks[rank].live_warps -= 1,
            Some(state @ State::AtBarrier { id, threads })
                if warp.groups.iter().all(|g| g.state == state) =>
            {
                self.arrive(world, index, id, threads)?;
            }
            Some(_) => return Ok(()),
        }
        let warps = &self.warps[self.warps_of(rank)];
        let block = &mut self.blocks[rank];
        let is_complete = |barrier: &Barrier| {
            let expected = barrier.threads.map_or(block.live_warps, |n| n as usize / WARP_SIZE);
            // A warp that arrived and then exited must not stand in for one that is still to come.
            let counts = |&warp: &usize| barrier.threads.is_some() || warps[warp].live != 0;
            lanes(barrier.arrived).filter(counts).count() >= expected
        };
        if let Some(position) = block.barriers.iter().position(is_complete) {
            let barrier = block.barriers.swap_remove(position);
            self.release(world, rank, barrier);
        }
        Ok(())
    }

    fn kind_at(&self, index: usize, group: &Group) -> (BarrierKind, bool) {
        match self.warps[index].instruction(group, &self.grid.kernel).op {
            Op::Barrier { kind, aligned, .. } => (kind, aligned),
            _ => (BarrierKind::Sync, false),
        }
    }

    fn arrive(
        &mut self,
        world: &mut World,
        index: usize,
        id: u32,
        threads: Option<u32>,
    ) -> Result<(), Error> {
        self.check_alignment(world, index);
        let (rank, bit) = (self.warps[index].rank, 1 << self.warps[index].first_thread.team());
        let barriers = &mut self.blocks[rank].barriers;
        let mut barrier = match barriers.iter().position(|barrier| barrier.id == id) {
            Some(position) => barriers.swap_remove(position),
            None => {
                let (kind, _) = self.kind_at(index, &self.warps[index].groups[0]);
                Barrier {
                    id,
                    threads,
                    reduces: matches!(kind, BarrierKind::Reduce { .. }),
                    ..Barrier::default()
                }
            }
        };
        for position in 0..self.warps[index].groups.len() {
            let group = self.warps[index].groups[position];
            let (kind, _) = self.kind_at(index, &group);
            if let Some(complaint) = barrier.mismatch(bit, threads, kind) {
                let places = vec![self.place(world, &self.warps[index], &group)];
                return Err(world.reporter.fault(FindingKind::Barrier, complaint, places));
            }
            let warp = &mut self.warps[index];
            if let BarrierKind::Reduce { predicate, .. } = kind {
                let ayes =
                    warp.frames[group.frame].registers(&self.grid.kernel).predicate(predicate);
                barrier.voters += group.lanes.count_ones();
                barrier.ayes += (group.lanes & ayes).count_ones();
            }
            match kind {
                BarrierKind::Arrive => warp.groups[position] = group.resumed(),
                _ => barrier.waiting |= bit,
            }
        }
        barrier.arrived |= bit;
        barrier.arrivals.extend(self.warps[index].points(self.warps[index].live));
        let time = self.blocks[rank].tick();
        if world.config.races {
            barrier.published.add(&self.warps[index].clocks, time);
        }
        self.blocks[rank].barriers.push(barrier);
        if self.warps[index].can_run() {
            self.ready.push(index);
        }
        Ok(())
    }

    /// `bar.sync` needs all of a warp at one instruction, or a GPU may hang or let them through.
    fn check_alignment(&self, world: &mut World, index: usize) {
        let (warp, kernel) = (&self.warps[index], &self.grid.kernel);
        let Some(aligned) = warp.groups.iter().find(|group| self.kind_at(index, group).1) else {
            return;
        };
        let is_apart = |group: &&Group| {
            !std::ptr::eq(warp.instruction(group, kernel), warp.instruction(aligned, kernel))
        };
        let Some(other) = warp.groups.iter().find(is_apart) else { return };
        let site = warp.site(aligned, kernel, &mut world.reporter);
        if world.reporter.is_first(FindingKind::Barrier, site) {
            let complaint = Complaint::new(
                "the threads of one warp reach an aligned barrier by different instructions",
                "`bar.sync` and `__syncthreads` need every thread of a warp to execute the same \
                 one",
                "move the barrier out of the branch, or use `barrier.sync`",
            );
            let places = [aligned, other].map(|group| self.place(world, warp, group));
            world.reporter.add(FindingKind::Barrier, complaint, places.into());
        }
    }

    fn release(&mut self, world: &mut World, rank: usize, mut barrier: Barrier) {
        if let Some(solo) = &mut world.solo {
            self.release_apart(solo, rank, &mut barrier);
        }
        let range = self.warps_of(rank);
        let (block, warps) = (&mut self.blocks[rank], &mut self.warps[range.clone()]);
        if barrier.threads.is_none() && world.config.races {
            let time = block.tick();
            let exited = warps.iter().filter(|warp| warp.live == 0);
            exited.for_each(|warp| barrier.published.add(&warp.clocks, time));
            if barrier.waiting.count_ones() as usize == block.live_warps {
                block.synced_at = time;
            }
        }
        let (clock, time) = (barrier.published.into_clock(), block.tick());
        for index in lanes(barrier.waiting) {
            let warp = &mut warps[index];
            if !warp.can_run() {
                self.ready.push(range.start + index);
            }
            warp.clocks.adopt(LaneMask::MAX, warp.live, &clock, time);
            for position in 0..warp.groups.len() {
                let group = warp.groups[position];
                if !matches!(group.state, State::AtBarrier { id, .. } if id == barrier.id) {
                    continue;
                }
                let op = &warp.instruction(&group, &self.grid.kernel).op;
                if let Op::Barrier { kind: BarrierKind::Reduce { op, dst, .. }, .. } = *op {
                    let mut registers = warp.frames[group.frame].registers(&self.grid.kernel);
                    let all_if = |holds| if holds { LaneMask::MAX } else { 0 };
                    match op {
                        BarrierOp::Count => {
                            registers.write(dst, group.lanes, &[barrier.ayes.into(); _])
                        }
                        BarrierOp::All => registers.write_predicate(
                            dst,
                            group.lanes,
                            all_if(barrier.ayes == barrier.voters),
                        ),
                        BarrierOp::Any => {
                            registers.write_predicate(dst, group.lanes, all_if(barrier.ayes > 0))
                        }
                    }
                }
                warp.groups[position] = group.resumed();
            }
        }
    }

    /// Says how many threads wait for what, in a cluster where none can run.
    pub(super) fn what_is_awaited(&self) -> String {
        let mut counts: Vec<(State, u32)> = Vec::new();
        for group in self.warps.iter().flat_map(|warp| &warp.groups) {
            match counts.iter_mut().find(|(state, _)| *state == group.state) {
                Some((_, count)) => *count += group.lanes.count_ones(),
                None => counts.push((group.state, group.lanes.count_ones())),
            }
        }
        let clauses = counts.iter().map(|&(state, count)| {
            let subject =
                if count == 1 { "1 thread waits".into() } else { format!("{count} threads wait") };
            match state {
                State::AtBarrier { id, threads: None } => {
                    format!("{subject} at barrier {id} for the whole block")
                }
                State::AtBarrier { id, threads: Some(n) } => {
                    format!("{subject} at barrier {id} for {n} threads")
                }
                State::Spinning { .. } => format!("{subject} in a loop for memory to change"),
                State::AtClusterBarrier => format!("{subject} for the whole cluster"),
                _ => format!(
                    "{subject} for the rest of a mask to reach a like warp operation with that mask"
                ),
            }
        });
        clauses.collect::<Vec<_>>().join("; ")
    }
}

impl Barrier {
    /// What is wrong with a warp's arrival, if anything.
    fn mismatch(&self, warp: u32, threads: Option<u32>, kind: BarrierKind) -> Option<Complaint> {
        let id = self.id;
        let count = |threads: Option<u32>| {
            threads.map_or("the whole block".into(), |n| format!("{n} threads"))
        };
        let (message, remedy) = if threads != self.threads {
            let (own, others) = (count(threads), count(self.threads));
            (
                format!("barrier {id} is for {own} here, but for {others} in another warp"),
                "pass one count, or use two barriers",
            )
        } else if self.reduces != matches!(kind, BarrierKind::Reduce { .. }) {
            (
                format!("barrier {id} is a reduction in some threads and not in others"),
                "use one form, or two barriers",
            )
        } else if self.arrived & warp != 0 {
            (
                format!("a warp arrives at barrier {id} again before the others have"),
                "wait at another barrier between the two",
            )
        } else {
            return None;
        };
        Some(Complaint::new(message, "", remedy))
    }
}
