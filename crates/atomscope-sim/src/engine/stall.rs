//! Tells a wait that will end from a spin that nothing can end.
//!
//! When memory has not changed for a while, a probe runs every warp in turn, with no stale reads.
//! If memory still stands still and the warps only come back to states that they have been in, they
//! will do so for ever.

use rustc_hash::FxHashSet;

use super::Scheduler;
use crate::ptx::exec::Pace;
use crate::report::Complaint;
use crate::{Error, FindingKind};

/// For how many turns of each warp memory stands still before the first probe.
const QUIET_TURNS: u64 = 64;
/// After how many turns of each warp, with no block finishing, more blocks start. Those that run
/// may be waiting for them in a loop that writes.
const BUSY_TURNS: u64 = 4096;

#[derive(Debug)]
pub(super) struct Patience {
    /// The count of changes that was last seen, and the turns and the spins since.
    changes: u64,
    quiet_turns: u64,
    quiet_spins: u64,
    turns_since_finish: u64,
    /// It doubles after each probe that proves nothing, so probes cost little and grow longer.
    turns_before_probe: u64,
}

impl Default for Patience {
    fn default() -> Self {
        Self {
            changes: 0,
            quiet_turns: 0,
            quiet_spins: 0,
            turns_since_finish: 0,
            turns_before_probe: QUIET_TURNS,
        }
    }
}

impl Patience {
    pub(super) fn saw_a_cluster_finish(&mut self) {
        self.turns_since_finish = 0;
    }
}

impl Scheduler {
    /// Comes after each turn. `spun` is whether that warp had been spinning.
    #[inline]
    pub(super) fn is_stuck(&mut self, spun: bool) -> Result<bool, Error> {
        let (patience, warps) = (&mut self.patience, self.warps.max(1));
        if std::mem::replace(&mut patience.changes, self.world.counters.changes)
            != self.world.counters.changes
        {
            (patience.quiet_turns, patience.quiet_spins) = (0, 0);
        }
        patience.quiet_turns += 1;
        patience.quiet_spins += u64::from(spun);
        patience.turns_since_finish += 1;

        if patience.quiet_spins > 8 * warps || patience.turns_since_finish > BUSY_TURNS * warps {
            if patience.turns_since_finish > BUSY_TURNS * warps {
                self.launches.iter_mut().for_each(|launch| launch.order.keeps_last = false);
            }
            patience.quiet_spins = 0;
            if self.start_more_blocks()? || self.patience.turns_since_finish > BUSY_TURNS * warps {
                self.patience.turns_since_finish = 0;
            }
        } else if patience.quiet_turns > patience.turns_before_probe * warps {
            patience.quiet_turns = 0;
            let rounds = patience.turns_before_probe / 4;
            self.world.ledger.allow_stale = false;
            let repeats = self.probe(rounds);
            self.world.ledger.allow_stale = true;
            if repeats? {
                return Ok(!self.start_more_blocks()? && !self.start_last_blocks()?);
            }
            // A wait that counts its laps shows no repeat, and must still get its last block.
            if self.world.counters.changes == self.patience.changes && rounds > QUIET_TURNS {
                self.launches.iter_mut().for_each(|launch| launch.order.keeps_last = false);
            }
            self.patience.turns_before_probe = (8 * rounds).min(1 << 40);
        }
        Ok(false)
    }

    fn start_more_blocks(&mut self) -> Result<bool, Error> {
        let mut any = false;
        for position in 0..self.launches.len() {
            let launch = &mut self.launches[position];
            launch.window = launch.window.saturating_mul(2);
            any |= self.start_clusters(position)?;
        }
        Ok(any)
    }

    /// Starts the clusters that were kept back, and notes where the others had to wait for them.
    fn start_last_blocks(&mut self) -> Result<bool, Error> {
        if let [launch] = &mut self.launches[..]
            && launch.order.keeps_last
        {
            self.clusters
                .iter()
                .for_each(|cluster| cluster.add_places(&mut self.world, &mut launch.waited_at));
        }
        self.launches.iter_mut().for_each(|launch| launch.order.keeps_last = false);
        self.start_more_blocks()
    }

    /// Whether every warp repeats itself, having shown its last new state within `rounds`.
    fn probe(&mut self, rounds: u64) -> Result<bool, Error> {
        /// Bounds the memory of a probe, and so the length of a cycle that can be recognised.
        const MAX_STATES: usize = 1 << 20;
        let changes = self.world.counters.changes;
        let mut states = FxHashSet::default();
        let (mut round, mut last_new) = (0, 0);
        // A warp behind a barrier may show its first new state only when another's loop comes
        // round.
        while round < 2 * last_new + 8 {
            round += 1;
            for index in 0..self.clusters.len() {
                for warp in self.clusters[index].ready().to_vec() {
                    self.turn(index, warp, Some(Pace::Probing))?;
                    if self.world.counters.changes != changes {
                        return Ok(false);
                    }
                    if states.insert(self.clusters[index].fingerprint(warp)) {
                        last_new = round;
                    }
                    if last_new > rounds || states.len() > MAX_STATES {
                        return Ok(false);
                    }
                }
            }
        }
        Ok(true)
    }

    /// Reports work that is stuck as a deadlock, and drops it.
    pub(crate) fn give_up(&mut self) -> Error {
        let mut places = Vec::new();
        self.clusters.iter().for_each(|cluster| cluster.add_places(&mut self.world, &mut places));
        let unstarted =
            self.launches.iter().find(|launch| launch.started < launch.grid.shape.clusters());
        let (reason, remedy) = if self.clusters.is_empty() {
            ("the work waits for a stream that is paused".into(), "resume the stream first")
        } else if let Some(launch) = unstarted {
            let shape = &launch.grid.shape;
            let (waiting, resident) = (
                (shape.clusters() - launch.started) * shape.cluster_blocks(),
                self.world.config.resident_blocks,
            );
            (
                format!(
                    "memory no longer changes, and {waiting} blocks cannot start until some of \
                     the {resident} resident ones finish"
                ),
                "blocks that wait for each other must all be resident: launch fewer, as a \
                 cooperative launch",
            )
        } else if self.launches.iter().any(|launch| launch.grid.is_lockstep()) {
            (
                "memory no longer changes, and below sm_70 a thread that spins holds up \
                 its whole warp"
                    .into(),
                "check what should end the loop; if it is a thread of the same warp, build for \
                 sm_70 or later",
            )
        } else {
            (
                "memory no longer changes, and every thread that can run only repeats itself"
                    .into(),
                "check that what the loop waits for is written, and that the loop reads it again \
                 each time",
            )
        };
        let complaint = Complaint::new("threads spin, and nothing can end it", reason, remedy);
        let error = self.world.reporter.fault(FindingKind::Deadlock, complaint, places);
        self.rest();
        error
    }
}
