//! Running launches to their end, and telling a wait that will end from one that cannot.
//!
//! While memory stands still, what a wave does depends on nothing but its own state. So one that
//! comes back to a state will go round for ever, unless another wave writes.

use rustc_hash::FxHashMap;

use super::exec::{Complaint, Lanes, Pace, Stop};
use super::scheduler::{Block, Scheduler, WaveId};
use crate::{Error, Finding, FindingKind};

/// For how many turns of each wave memory stands still before the first probe.
const QUIET_TURNS: u64 = 32;
/// After how many turns of each wave, with no block finishing, more blocks start. Those that run
/// may be waiting for them in a loop that writes.
const BUSY_TURNS: u64 = 4096;
/// Bounds a probe's memory, and so the length of a cycle that it can recognise.
const MAX_STATES: u64 = 1 << 20;
const MAX_PLACES: usize = 4;

/// What a probe has seen of one wave.
#[derive(Default)]
struct Trail {
    /// Each state, with how many barriers the wave had reached by then.
    states: FxHashMap<u64, u32>,
    barriers: u32,
    /// Once it has come back to a state: whether there was a barrier on the way.
    cycle_has_barrier: Option<bool>,
}

impl Scheduler<'_> {
    pub(super) fn run(&mut self) -> Result<(), Error> {
        let (mut quiet, mut busy, mut patience) = (0, 0, QUIET_TURNS);
        let mut finished = 0;
        while !self.ready.is_empty() {
            let (changes, waves) = (self.world.counters.changes, self.ready.len() as u64);
            self.random_turn()?;
            quiet = if self.world.counters.changes == changes { quiet + 1 } else { 0 };
            busy += 1;
            if quiet > patience * waves {
                quiet = 0;
                if !self.is_stuck((patience / 2).min(MAX_STATES / waves))? {
                    patience *= 2;
                } else if !self.widen() {
                    let finding = self.deadlock();
                    return Err(self.fault(finding));
                }
            } else if busy > BUSY_TURNS * waves {
                busy = 0;
                if std::mem::replace(&mut finished, self.finished_blocks()) == finished {
                    self.widen();
                }
            }
        }
        Ok(())
    }

    /// Whether every wave is shown, within that many loops of each, never to change anything.
    fn is_stuck(&mut self, rounds: u64) -> Result<bool, Error> {
        let changes = self.world.counters.changes;
        let mut trails = FxHashMap::<WaveId, Trail>::default();
        for _ in 0..rounds {
            // A wave that stops is replaced by one that has had its turn.
            for position in (0..self.ready.len()).rev() {
                let (slot, index) = self.ready[position];
                let stop = self.turn(position, Pace::OneLoop)?;
                let block = self.blocks[slot].as_ref();
                let Some(block) = block.filter(|_| self.world.counters.changes == changes) else {
                    return Ok(false);
                };
                let trail = trails.entry((slot, index)).or_default();
                trail.barriers += u32::from(stop == Stop::AtBarrier);
                let state = block.waves[index].0.fingerprint();
                if let Some(then) = trail.states.insert(state, trail.barriers) {
                    trail.cycle_has_barrier = Some(then != trail.barriers);
                }
            }
            let is_stuck = |(slot, block): (usize, &Block)| {
                let cycle = |index| trails.get(&(slot, index))?.cycle_has_barrier;
                let is_barred = (0..block.waves.len()).any(|index| cycle(index) == Some(false));
                block.waves.iter().enumerate().all(|(index, &(_, stop))| {
                    let is_held = stop == Stop::AtBarrier && is_barred;
                    stop == Stop::Ended || is_held || cycle(index).is_some()
                })
            };
            if self.running().all(is_stuck) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn running(&self) -> impl Iterator<Item = (usize, &Block)> {
        self.blocks.iter().enumerate().filter_map(|(slot, block)| Some((slot, block.as_ref()?)))
    }

    /// One place for each instruction that waves spin or wait at.
    fn deadlock(&self) -> Finding {
        let waves = self.running().flat_map(|(_, block)| {
            block
                .waves
                .iter()
                .enumerate()
                .map(move |(index, (wave, stop))| (block, index, wave, *stop))
        });
        let mut waves: Vec<_> = waves.filter(|&(.., stop)| stop != Stop::Ended).collect();
        // First those that spin with some of their lanes held back.
        waves.sort_by_key(|&(.., wave, stop)| {
            (stop == Stop::AtBarrier, wave.active() == wave.lanes)
        });
        let mut places = Vec::new();
        waves.retain(|&(block, _, wave, _)| {
            let is_new = places.len() < MAX_PLACES && !places.contains(&(block.launch, wave.at));
            places.extend(is_new.then_some((block.launch, wave.at)));
            is_new
        });
        let mut findings = waves.into_iter().map(|(block, index, wave, stop)| {
            let action = if stop == Stop::AtBarrier { "wait at a barrier" } else { "spin" };
            let complaint = self.explain(wave.active(), wave.lanes & !wave.active());
            let complaint = complaint.at(action, wave.at, wave.first_active());
            complaint.into_finding(
                &self.launches[block.launch],
                block.index,
                index,
                self.config.seed,
            )
        });
        let mut first = findings.next().expect("some wave has not ended");
        first.places.extend(findings.flat_map(|other| other.places));
        first
    }

    fn explain(&self, spinning: u64, held: u64) -> Box<Complaint> {
        let complaint = |message: &str| Complaint::new(FindingKind::Deadlock, message.into());
        let (unstarted, resident) = (self.unstarted_blocks(), self.config.resident_blocks);
        let mut reasons = Vec::new();
        if held != 0 {
            let (spinning, held) = (Lanes(spinning), Lanes(held));
            reasons.push(format!(
                "a wave runs in lockstep, so its {held} cannot go on until the loop ends for its \
                 {spinning}"
            ));
        }
        if unstarted > 0 {
            reasons
                .push(format!("{unstarted} blocks cannot start, as only {resident} run at once"));
        }
        let (message, remedy) = match (held, unstarted) {
            (1.., 0) => (
                "a lane spins for ever, and may be waiting for its own wave",
                "if it waits for a lane of its wave, have that lane do its part inside the loop, \
                 or before it",
            ),
            (_, 1..) => (
                "threads spin for ever, and may be waiting for a block that has not started",
                "launch no more blocks than are resident, as a cooperative launch makes sure",
            ),
            _ => (
                "every wave spins or waits at a barrier, and nothing writes any more",
                "check that what they wait for is written, by a thread that does not wait for them",
            ),
        };
        complaint(message).why(reasons.join("; and ")).mend(remedy)
    }
}
