//! Runs the kernel: under many seeds on every core, or in every execution.

use std::num::NonZero;
use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;

use anyhow::{Result, bail};
use atomscope_sim::{
    Config, Entry, Error, Finding, Launch, Machine, Module, ModuleId, Progress, Reads, Search,
    Stream, Work,
};

use super::argument::Arguments;
use super::options::Args;
use super::summary::{Origin, Run, Summary};
use crate::output;

/// How many bytes of final states may wait to be counted, and how many runs of each worker.
const WAITING_BYTES: u64 = 64 << 20;
const WAITING_RUNS: u64 = 1024;
/// About how many bytes the checker takes for each byte of the buffers, at most.
const RECORD_BYTES: u64 = 32;
/// How many steps run between two looks at whether the kernel has run long.
const SLICE: u64 = 100_000;
/// After this many steps, or atomics, a kernel has.
const LONG: u64 = 2_000_000;

pub(super) struct Job<'a> {
    args: &'a Args,
    module: &'a Module,
    entry: &'a Entry,
    arguments: &'a Arguments,
    /// Whether the kernel passes its limit of steps by a quarter with no checks, once that is known.
    is_endless: OnceLock<bool>,
}

/// A machine with the module loaded on each device.
struct Setup {
    machine: Machine,
    places: Vec<(ModuleId, Stream)>,
    addresses: Vec<u64>,
}

impl<'a> Job<'a> {
    pub(super) fn new(
        args: &'a Args,
        module: &'a Module,
        entry: &'a Entry,
        arguments: &'a Arguments,
    ) -> Self {
        Self { args, module, entry, arguments, is_endless: OnceLock::new() }
    }

    fn config(&self, seed: u64) -> Config {
        let (args, mut config) = (self.args, Config::default());
        config.devices = args.devices;
        config.seed = seed;
        config.races = !args.no_races;
        config.resident_blocks = args.resident_blocks;
        config.step_limit = args.step_limit();
        config.memory_limit = args.max_memory;
        config.checker_memory_limit = args.max_checker_memory;
        config.history = args.history;
        config.stack_bytes = args.stack;
        config
    }

    fn set_up(&self, config: Config) -> Result<Setup> {
        let mut machine = Machine::new(config)?;
        let addresses = self.arguments.upload(&mut machine)?;
        let place =
            |device| Ok((machine.load(device, self.module)?, machine.create_stream(device)?));
        let places = (0..self.args.devices).map(place).collect::<Result<_>>()?;
        Ok(Setup { machine, places, addresses })
    }

    fn launch(&self, setup: &mut Setup) -> Result<()> {
        let mut launch = Launch::new(self.args.grid, self.args.block);
        launch.shared_bytes = self.args.shared;
        launch.cluster = self.args.cluster;
        launch.cooperative = self.args.cooperative;
        for (device, &(module, stream)) in (0..).zip(&setup.places) {
            let parameters = self.arguments.parameters(&setup.addresses, device);
            setup.machine.launch(stream, module, self.entry.name(), &launch, &parameters)?;
        }
        Ok(())
    }

    /// Gathers what a run that `ended` so has given.
    fn collect(&self, setup: &mut Setup, ended: Result<bool>) -> Run {
        let machine = &mut setup.machine;
        let download = |is_finished: bool| {
            is_finished.then(|| self.arguments.download(machine, &setup.addresses)).transpose()
        };
        Run {
            state: ended.and_then(download),
            findings: machine.take_findings(),
            notes: machine.take_notes(),
            forgot: machine.take_forgotten(),
            output: machine.take_output(),
        }
    }

    /// Runs to the end, and returns whether the kernel finished. Checks can make a step a hundred
    /// times slower, so a kernel that runs long is first tried without them.
    fn finish(&self, machine: &mut Machine) -> Result<bool> {
        let (seed, limit) = (machine.config().seed, self.args.step_limit());
        let ended = loop {
            match machine.advance(Work::All, SLICE) {
                Ok(Progress::Running) => {}
                Ok(_) => break machine.synchronize(Work::All),
                Err(error) => break Err(error),
            }
            let counters = machine.counters();
            if !self.args.no_races
                && counters.steps.max(counters.atomics) > LONG
                && self.is_endless()
            {
                bail!(
                    "`{}` passed the limit of {limit} steps, even with no checks; look for a loop that never ends, or raise the limit with --max-steps",
                    self.entry.name()
                );
            }
        };
        match ended {
            Ok(()) => Ok(true),
            Err(Error::Fault(_)) => Ok(false),
            Err(error) if machine.counters().steps > limit => {
                bail!("{error} with --max-steps (seed {seed})")
            }
            Err(error) => Err(error.into()),
        }
    }

    fn is_endless(&self) -> bool {
        *self.is_endless.get_or_init(|| {
            let mut config = self.config(self.args.seed);
            (config.races, config.step_limit) =
                (false, config.step_limit.saturating_add(config.step_limit / 4));
            let limit = config.step_limit;
            self.set_up(config).is_ok_and(|mut setup| {
                self.launch(&mut setup).is_ok()
                    && setup.machine.synchronize(Work::All).is_err()
                    && setup.machine.counters().steps > limit
            })
        })
    }

    fn run_once(&self, seed: u64) -> Result<Run> {
        let mut setup = self.set_up(self.config(seed))?;
        self.launch(&mut setup)?;
        let ended = self.finish(&mut setup.machine);
        Ok(self.collect(&mut setup, ended))
    }

    /// Runs each seed. They are counted in order, so the report is the same on any number of cores.
    pub(super) fn sample(&self, summary: &mut Summary<'_>) -> Result<()> {
        let (runs, bytes) = (self.args.runs, self.arguments.bytes().max(1));
        let cores = thread::available_parallelism().map_or(1, NonZero::get) as u64;
        let workers = (self.args.max_memory / bytes.saturating_mul(RECORD_BYTES)).clamp(1, cores);
        let batch = (WAITING_BYTES / bytes).clamp(workers, workers * WAITING_RUNS);
        let (progress, seed) = (output::progress(runs), |run| self.args.seed.wrapping_add(run));
        let result = (0..runs).step_by(batch as usize).try_for_each(|first| {
            let (next, end) = (AtomicU64::new(first), runs.min(first.saturating_add(batch)));
            let work = || {
                let mut done = Vec::new();
                while let Ok(run) =
                    next.fetch_update(Relaxed, Relaxed, |run| (run < end).then(|| run + 1))
                {
                    let result = self.run_once(seed(run));
                    if !result.as_ref().is_ok_and(|run| run.state.is_ok()) {
                        next.store(end, Relaxed);
                    }
                    done.push((run, result));
                    progress.inc(1);
                }
                done
            };
            let mut done = thread::scope(|scope| {
                let others: Vec<_> =
                    (1..workers.min(end - first)).map(|_| scope.spawn(work)).collect();
                let mut done = work();
                done.extend(
                    others.into_iter().flat_map(|other| other.join().expect("no run panics")),
                );
                done
            });
            done.sort_unstable_by_key(|&(run, _)| run);
            done.into_iter()
                .try_for_each(|(run, result)| summary.add(result?, Origin::Seed(seed(run)), 1))
        });
        progress.finish_and_clear();
        result
    }

    fn start_search(&self, replay: Option<String>) -> Result<Setup> {
        let (mut setup, mut search) = (self.set_up(self.config(0))?, Search::default());
        search.step_limit = self.args.max_steps.unwrap_or(search.step_limit);
        search.replay = replay;
        setup.machine.start_search(search)?;
        Ok(setup)
    }

    pub(super) fn search(&self, summary: &mut Summary<'_>) -> Result<()> {
        let mut setup = self.start_search(self.args.replay.clone())?;
        loop {
            self.launch(&mut setup)?;
            let ended = match setup.machine.synchronize(Work::All) {
                Ok(()) => Ok(true),
                // The coverage says what the limit was.
                Err(Error::Fault(_) | Error::Limit(_)) => Ok(false),
                Err(error) => Err(error.into()),
            };
            let (choices, count) =
                setup.machine.outcome().map(|o| (o.choices, o.executions)).unwrap_or_default();
            summary.add(self.collect(&mut setup, ended), Origin::Choices(choices), count)?;
            if !setup.machine.next_outcome() {
                summary.set_coverage(setup.machine.finish_search());
                return Ok(());
            }
        }
    }

    /// Repeats two runs that end differently, and says where they part.
    pub(super) fn compare(&self, [first, second]: [Origin; 2]) -> Result<Finding> {
        let record = |origin| -> Result<Reads> {
            let mut setup = match origin {
                Origin::Seed(seed) => self.set_up(self.config(seed))?,
                Origin::Choices(choices) => self.start_search(Some(choices))?,
            };
            setup.machine.record_reads();
            self.launch(&mut setup)?;
            setup.machine.synchronize(Work::All)?;
            Ok(setup.machine.take_reads())
        };
        Ok(record(second)?.parting(&record(first)?))
    }
}
