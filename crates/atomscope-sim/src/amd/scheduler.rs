//! Starting blocks and giving their waves turns, in an order that comes from the seed.

use super::dispatch::{Dispatch, unflatten};
use super::exec::{LEFTOVER, Pace, Stop, Turn, Wave, World};
use super::program::LANES;
use crate::{Config, Error, Finding};

/// How many blocks of a launch start together. More join them when these seem to wait for others.
const FIRST_WINDOW: u64 = 8;
/// The most accesses to memory in a turn.
const TURN_ACCESSES: u32 = 6;

/// A block's slot, and a wave's index in it.
pub(super) type WaveId = (usize, usize);

pub(super) struct Block {
    /// Its launch's position.
    pub launch: usize,
    pub index: [u32; 3],
    /// Each with why its last turn ended.
    pub waves: Vec<(Wave, Stop)>,
    shared: Vec<u8>,
}

/// How far a launch has got.
#[derive(Clone, Copy)]
struct Progress {
    started: u64,
    finished: u64,
    /// How many of its blocks may run at once, for now.
    window: u64,
    steps: u64,
}

/// Runs some launches at once.
pub(super) struct Scheduler<'a> {
    pub world: &'a mut World,
    pub config: &'a Config,
    pub launches: &'a [Dispatch],
    findings: &'a mut Vec<Finding>,
    progress: Vec<Progress>,
    pub blocks: Vec<Option<Block>>,
    pub ready: Vec<WaveId>,
}

impl<'a> Scheduler<'a> {
    pub(super) fn new(
        world: &'a mut World,
        config: &'a Config,
        launches: &'a [Dispatch],
        findings: &'a mut Vec<Finding>,
    ) -> Self {
        let start = |launch: &Dispatch| {
            let wanted = if launch.shape.cooperative { u64::MAX } else { FIRST_WINDOW };
            let window = wanted.min(config.resident_blocks.into());
            Progress { started: 0, finished: 0, window, steps: 0 }
        };
        let (progress, blocks, ready) = (launches.iter().map(start).collect(), vec![], vec![]);
        let mut scheduler = Self { world, config, launches, findings, progress, blocks, ready };
        scheduler.start_blocks();
        scheduler
    }

    /// Fills each launch's window. Returns whether any block started.
    fn start_blocks(&mut self) -> bool {
        let before = self.ready.len();
        for (launch, (dispatch, progress)) in
            self.launches.iter().zip(&mut self.progress).enumerate()
        {
            while progress.started < dispatch.blocks().min(progress.finished + progress.window) {
                let index = unflatten(progress.started, dispatch.shape.grid);
                let count = dispatch.threads().div_ceil(LANES as u32);
                let waves = (0..count).map(|i| (Wave::new(dispatch, index, i), Stop::Yielded));
                // With room for a narrow access that was rounded up.
                let shared = vec![LEFTOVER; dispatch.shared_bytes.next_multiple_of(16) as usize];
                let slot = self.blocks.iter().position(Option::is_none).unwrap_or_else(|| {
                    self.blocks.push(None);
                    self.blocks.len() - 1
                });
                self.blocks[slot] = Some(Block { launch, index, waves: waves.collect(), shared });
                self.ready.extend((0..count as usize).map(|wave| (slot, wave)));
                progress.started += 1;
                self.world.counters.changes += 1;
            }
        }
        self.ready.len() > before
    }

    /// Lets twice as many blocks run, up to the machine's limit. Returns whether any started.
    pub(super) fn widen(&mut self) -> bool {
        for progress in &mut self.progress {
            progress.window = (2 * progress.window).min(self.config.resident_blocks.into());
        }
        self.start_blocks()
    }

    pub(super) fn finished_blocks(&self) -> u64 {
        self.progress.iter().map(|progress| progress.finished).sum()
    }

    pub(super) fn unstarted_blocks(&self) -> u64 {
        let launches = self.launches.iter().zip(&self.progress);
        launches.map(|(launch, progress)| launch.blocks() - progress.started).sum()
    }

    /// Gives a turn of random length to a random wave.
    pub(super) fn random_turn(&mut self) -> Result<(), Error> {
        let position = self.world.random.u32(..self.ready.len() as u32) as usize;
        let pace = Pace::Accesses(self.world.random.u32(1..=TURN_ACCESSES));
        self.turn(position, pace).map(drop)
    }

    /// Gives a turn to the wave at that position among the ready ones.
    pub(super) fn turn(&mut self, position: usize, pace: Pace) -> Result<Stop, Error> {
        let (slot, index) = self.ready[position];
        let block = self.blocks[slot].as_mut().expect("a ready wave's block is running");
        let (dispatch, progress) = (&self.launches[block.launch], &mut self.progress[block.launch]);
        let (before, wave) = (self.world.counters.steps, &mut block.waves[index].0);
        let ended = Turn { wave, shared: &mut block.shared, dispatch, world: self.world }.run(pace);
        progress.steps += self.world.counters.steps - before;

        let (place, seed) = (block.index, self.config.seed);
        let complaints = self.world.complaints.drain(..);
        self.findings.extend(complaints.map(|it| it.into_finding(dispatch, place, index, seed)));
        let stop = match ended {
            Ok(stop) => stop,
            Err(fault) => return Err(self.fault(fault.into_finding(dispatch, place, index, seed))),
        };
        if progress.steps > self.config.step_limit {
            return Err(Error::Limit(format!(
                "`{}` did not end within {} steps; mend its loop, or raise the step limit",
                dispatch.kernel, self.config.step_limit
            )));
        }
        if stop == Stop::Yielded {
            return Ok(stop);
        }
        block.waves[index].1 = stop;
        self.ready.swap_remove(position);
        if stop == Stop::Ended {
            self.world.counters.changes += 1;
        }
        if block.waves.iter().all(|&(_, stop)| stop == Stop::Ended) {
            progress.finished += 1;
            self.blocks[slot] = None;
            self.start_blocks();
        } else if block.waves.iter().all(|&(_, stop)| stop != Stop::Yielded) {
            // A barrier does not wait for a wave that has ended.
            for (index, (_, stop)) in block.waves.iter_mut().enumerate() {
                if *stop == Stop::AtBarrier {
                    *stop = Stop::Yielded;
                    self.ready.push((slot, index));
                }
            }
        }
        Ok(stop)
    }

    /// Records a finding that ends the launches.
    pub(super) fn fault(&mut self, finding: Finding) -> Error {
        self.findings.push(finding.clone());
        Error::Fault(Box::new(finding))
    }
}
