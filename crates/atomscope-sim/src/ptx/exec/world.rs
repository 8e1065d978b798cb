//! The state that all running threads share.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use crate::memory::Memory;
use crate::model::graph::{Graph, Point, Stop};
use crate::model::{Heads, Ledger, Limits, Residents, ThreadId};
use crate::ptx::isa::{Row, WARP_SIZE};
use crate::report::Reporter;
use crate::{Config, Counters, Error};

/// The most host memory that the registers, stacks and shared memory of running threads may take.
const MAX_THREAD_BYTES: u64 = 2 << 30;

/// The graph in which lanes run apart.
#[derive(Debug, Default)]
pub(crate) struct Solo {
    pub graph: Graph,
    pub stop: Option<Stop>,
    /// The writes of this run that were passed with no address, and taken to miss the stack.
    pub strays: FxHashSet<Point>,
    /// What the threads did that a graph does not vary, in words.
    pub doubts: BTreeSet<&'static str>,
}

impl Solo {
    /// Makes the threads that wait at a barrier follow those that arrived at it.
    pub(super) fn meet(&mut self, arrivals: Vec<Point>, waiting: impl Iterator<Item = Point>) {
        let meeting = self.graph.gather(arrivals);
        waiting.for_each(|(thread, time)| self.graph.join((thread, time + 1), meeting));
    }
}

#[derive(Debug)]
pub(crate) struct World {
    pub config: Config,
    pub memory: Memory,
    /// For each device, the set of those whose memory its kernels may not touch.
    pub barred_peers: [u16; Config::MAX_DEVICES as usize],
    pub ledger: Ledger,
    /// The `fence.sc`s so far.
    pub fences: Heads,
    pub residents: Residents,
    /// Set while a graph takes the place of the ledger and the shadows.
    pub solo: Option<Box<Solo>>,
    pub reporter: Reporter,
    /// Picks the schedule.
    pub rng: fastrand::Rng,
    /// The warp that sleeps on a write which it has overtaken, and for how many more turns.
    pub napper: Option<(ThreadId, u32)>,
    pub launches_since_seed: u64,
    pub counters: Counters,
    pub output: String,
    /// The nanoseconds that the clock has skipped for sleeping threads. A step takes one more.
    pub skipped_time: u64,
    pub thread_bytes: u64,
    /// Holds an instruction's results until all its sources have been read.
    pub scratch: Box<[Row; 8]>,
}

impl World {
    pub(crate) fn new(config: Config) -> Self {
        let mut rng = fastrand::Rng::with_seed(config.seed);
        Self {
            memory: Memory::new(config.memory_limit),
            barred_peers: [0; _],
            ledger: Ledger::new(rng.fork(), Limits::new(config.history)),
            fences: Heads::default(),
            residents: Residents::default(),
            reporter: Reporter::new(config.seed),
            rng,
            solo: None,
            napper: None,
            launches_since_seed: 0,
            counters: Counters::default(),
            output: String::new(),
            skipped_time: 0,
            thread_bytes: 0,
            scratch: Box::new([[0; WARP_SIZE]; 8]),
            config,
        }
    }

    pub(crate) fn reseed(&mut self, seed: u64) {
        (self.config.seed, self.launches_since_seed) = (seed, 0);
        self.reporter.seed = seed;
        self.rng.seed(seed);
        self.ledger.rng = self.rng.fork();
    }

    /// The simulated time, in nanoseconds.
    pub(crate) fn now(&self) -> u64 {
        self.counters.steps + self.skipped_time
    }

    /// Forgets every access. Nothing may be running, and all that ran must precede all that will.
    pub(crate) fn forget_accesses(&mut self) {
        self.memory.forget_accesses();
        self.ledger.restart();
        self.napper = None;
        self.fences = Heads::default();
        self.residents.clear();
        self.reporter.forget_places();
        self.thread_bytes = 0;
    }

    /// Accounts for more registers, stack or shared memory.
    pub(crate) fn reserve(&mut self, bytes: u64) -> Result<(), String> {
        self.thread_bytes = self.thread_bytes.saturating_add(bytes);
        if self.thread_bytes > MAX_THREAD_BYTES {
            return Err(format!(
                "the registers, stacks and shared memory of the running threads pass the limit \
                 of {} GiB; use smaller blocks, or fewer resident ones",
                MAX_THREAD_BYTES >> 30
            ));
        }
        Ok(())
    }

    /// Numbers a launch or a copy.
    pub(crate) fn start_operation(&mut self, stream: u32) -> Result<u32, Error> {
        self.counters.changes += 1;
        self.ledger.start_operation(stream).ok_or_else(|| {
            Error::Limit(
                "four million launches and copies ran with no moment at which the host had waited \
                 for all; synchronise now and then"
                    .into(),
            )
        })
    }
}
