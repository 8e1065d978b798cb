//! Interleaves the warps of all running launches, at random.
//!
//! A launch starts with a few blocks resident, which keeps a large one small and quick. More start
//! when those finish or seem to wait for the rest, up to the configured number.

use std::rc::Rc;

use super::Command;
use super::epoch::Epoch;
use super::stall::Patience;
use super::starts::Order;
use super::streams::Streams;
use crate::memory::Purpose;
use crate::model::{Clock, ThreadId};
use crate::ptx::exec::{Cluster, Pace, World};
use crate::ptx::grid::{Grid, Shape};
use crate::ptx::kernel::Kernel;
use crate::report::{Complaint, Operation};
use crate::{Config, Error, Event, FindingKind, Place, Progress, Stream, Work};

/// How many threads of a launch start at first, within these bounds on the blocks.
const FIRST_THREADS: u32 = 2048;
const FIRST_BLOCKS: (u32, u32) = (8, 32);
/// For how many steps a launch may switch warps at every access, and hold one back.
pub(super) const FINE_STEPS: u64 = 100_000;
/// For how many it may part the lanes of a warp, which then run many times slower.
const SCATTERED_STEPS: u64 = 10_000;
const SHAPES: usize = 16;
/// The bytes of a cooperative launch's workspace.
const WORKSPACE: u64 = 64;

/// A launch that waits in its stream.
#[derive(Clone, Debug)]
pub(crate) struct Queued {
    pub kernel: Rc<Kernel>,
    pub shape: Shape,
    pub parameters: Vec<u8>,
}

#[derive(Debug)]
pub(super) struct Running {
    pub grid: Rc<Grid>,
    stream: Stream,
    /// How many clusters have started, how many of those still run, and how many may.
    pub started: u32,
    resident: u32,
    pub window: u32,
    pub steps: u64,
    switch_mask: u32,
    /// Whether its first steps part the lanes of a warp, and delay writes.
    scatters: bool,
    delays: bool,
    pub order: Order,
    /// Where its threads were stuck until its last cluster started.
    pub waited_at: Vec<Place>,
    /// What its threads acquired, which later work on its stream follows too.
    acquired: Clock,
}

#[derive(Debug)]
pub(crate) struct Scheduler {
    pub world: World,
    pub streams: Streams,
    pub(super) launches: Vec<Running>,
    pub(super) clusters: Vec<Cluster>,
    /// How many warps those have.
    pub(super) warps: u64,
    pub(super) patience: Patience,
    launches_started: u64,
    /// Those of recent launches, which the reporter keeps for each and so shares.
    shapes: Vec<Rc<Shape>>,
    /// The first thread of the warp that is held back.
    pub(super) held: Option<ThreadId>,
    /// The count of pages, and of steps, at which the checker's memory is next added up.
    pub(super) census: (u64, u64),
    pub(super) epoch: Option<Epoch>,
}

impl Scheduler {
    pub(crate) fn new(config: Config) -> Self {
        let (streams, launches, clusters, patience) = Default::default();
        Self {
            world: World::new(config),
            streams,
            launches,
            clusters,
            warps: 0,
            patience,
            launches_started: 0,
            shapes: Vec::new(),
            held: None,
            census: (0, 0),
            epoch: None,
        }
    }

    /// Runs until `work` is done, for at most about `steps`. An error drops all queued work.
    pub(crate) fn advance(&mut self, work: Work, steps: u64) -> Result<Progress, Error> {
        let events = self.streams.events(work)?;
        let progress = self.run(&events, steps).inspect_err(|_| self.rest())?;
        if progress == Progress::Done {
            if self.streams.host_waited(&events) { self.rest() } else { self.age() }
        }
        Ok(progress)
    }

    /// Runs everything for at most about `steps`, with the host waiting for none of it.
    pub(crate) fn run_unobserved(&mut self, steps: u64) -> Result<Progress, Error> {
        let events = self.streams.events(Work::All)?;
        self.run(&events, steps).inspect_err(|_| self.rest())
    }

    /// Drops all work, and all that the checker remembers.
    pub(crate) fn rest(&mut self) {
        for launch in self.launches.drain(..) {
            self.world.memory.free(launch.grid.workspace);
        }
        self.clusters.clear();
        self.warps = 0;
        self.held = None;
        self.census = (0, 0);
        self.epoch = None;
        self.streams.clear(self.world.now());
        self.world.forget_accesses();
    }

    fn run(&mut self, mut events: &[Event], steps: u64) -> Result<Progress, Error> {
        let end = self.world.counters.steps.saturating_add(steps);
        self.start_commands()?;
        loop {
            while let [event, rest @ ..] = events
                && self.streams.has_passed(*event)
            {
                events = rest;
            }
            if events.is_empty() {
                return Ok(Progress::Done);
            }
            // Every stream that is left waits for a pause.
            if self.clusters.is_empty() {
                return Ok(Progress::Stuck);
            }
            if self.world.counters.steps >= end {
                return Ok(Progress::Running);
            }
            let (cluster, warp) = self.pick();
            let idleness = self.clusters[cluster].idleness(warp);
            self.turn(cluster, warp, None)?;
            self.count_memory()?;
            if self.is_stuck(idleness > 0)? {
                self.launches.iter_mut().for_each(|launch| launch.waited_at.clear());
                return Ok(Progress::Stuck);
            }
        }
    }

    /// Gives a warp a turn, at its launch's own pace unless one is given.
    pub(super) fn turn(
        &mut self,
        index: usize,
        warp: usize,
        pace: Option<Pace>,
    ) -> Result<(), Error> {
        let cluster = &mut self.clusters[index];
        let position =
            self.launches.binary_search_by_key(&cluster.grid.operation, |l| l.grid.operation);
        let position = position.expect("a launch runs until its last cluster ends");
        let launch = &mut self.launches[position];
        let is_early = launch.steps < FINE_STEPS;
        let mask = launch.switch_mask | if is_early { 0 } else { 7 };
        let own = Pace::Random {
            mask,
            scatters: launch.scatters && launch.steps < SCATTERED_STEPS,
            delays: launch.delays && is_early,
        };

        let before = self.world.counters.steps;
        cluster.run(&mut self.world, warp, pace.unwrap_or(own))?;
        launch.steps += self.world.counters.steps - before;
        if launch.steps > self.world.config.step_limit {
            let line = cluster
                .line_of(warp)
                .map(|line| format!(", at PTX line {line}"))
                .unwrap_or_default();
            return Err(Error::Limit(format!(
                "`{}` passed the limit of {} steps{line}; look for a loop that never ends, or \
                 raise the limit",
                launch.grid.kernel.entry.name(),
                self.world.config.step_limit
            )));
        }
        self.held.take_if(|held| {
            *held == cluster.first_thread(warp) && !cluster.ready().contains(&warp)
        });
        if cluster.ready().is_empty() { self.retire(index, position) } else { Ok(()) }
    }

    fn retire(&mut self, cluster: usize, position: usize) -> Result<(), Error> {
        let (cluster, launch) = (self.clusters.swap_remove(cluster), &mut self.launches[position]);
        self.warps -= cluster.warp_count() as u64;
        self.patience.saw_a_cluster_finish();
        launch.resident -= 1;
        cluster.retire(&mut self.world, self.streams.may_overlap().then_some(&mut launch.acquired));
        self.start_clusters(position)?;
        if self.launches[position].resident > 0 {
            return Ok(());
        }
        let Running { grid, stream, acquired, waited_at, .. } = self.launches.remove(position);
        if !waited_at.is_empty() {
            let complaint = Complaint::new(
                "a block waits for a later one, in a launch that is not cooperative",
                "nothing got on until the last block started, and a GPU starts that only if it has room",
                "launch cooperatively, or let a block wait only for those that have started",
            );
            self.world.reporter.note(FindingKind::Deadlock, complaint, waited_at);
        }
        self.world.memory.free(grid.workspace);
        self.streams.finish(stream, Some(grid.operation), &acquired, self.world.now());
        *self.streams.early(stream) = grid.before_dependents().clone();
        self.start_commands()
    }

    /// Starts clusters of a launch until its window is full. Returns whether any started.
    pub(super) fn start_clusters(&mut self, position: usize) -> Result<bool, Error> {
        let launch = &mut self.launches[position];
        let shape = &launch.grid.shape;
        let most = (self.world.config.resident_blocks / shape.cluster_blocks()).max(1);
        let before = launch.started;
        while launch.resident < launch.window.min(most)
            && launch.started + u32::from(launch.order.keeps_last && launch.resident > 0)
                < shape.clusters()
        {
            let index = launch.order.cluster(launch.started, shape.clusters());
            let cluster = Cluster::start(&mut self.world, &launch.grid, index)?;
            self.warps += cluster.warp_count() as u64;
            self.clusters.push(cluster);
            launch.started += 1;
            launch.resident += 1;
        }
        Ok(launch.started > before)
    }

    fn start_commands(&mut self) -> Result<(), Error> {
        while let Some((stream, command, clock)) = self.streams.start_next(&mut self.world.rng) {
            let device = self.streams.device(stream)?;
            match command {
                Command::Wait(_) | Command::Pause { .. } => {
                    self.streams.finish(stream, None, &Clock::Empty, self.world.now())
                }
                Command::Transfer(transfer) => {
                    let operation = self.world.start_operation(stream.0)?;
                    transfer.run(&mut self.world, ThreadId::new(device, operation, 0), &clock)?;
                    self.streams.finish(stream, Some(operation), &Clock::Empty, self.world.now());
                }
                Command::Launch(queued) => self.start_launch(*queued, stream, clock)?,
            }
        }
        Ok(())
    }

    /// Whether any launch is queued or running.
    pub(crate) fn has_launches(&self) -> bool {
        !self.launches.is_empty() || self.streams.has_launches()
    }

    /// The queued launches, if `work` is all of them, and nothing else has been queued since the
    /// machine was last at rest.
    pub(crate) fn lone_launches(&self, work: Work) -> Option<Vec<(Stream, Queued)>> {
        let (launches, events) = (self.streams.lone_launches()?, self.streams.events(work).ok()?);
        let is_awaited = |&(stream, _): &(Stream, Queued)| {
            self.streams.record(stream).is_ok_and(|end| events.contains(&end))
        };
        (!launches.is_empty() && launches.iter().all(is_awaited)).then_some(launches)
    }

    /// Numbers a launch, which `clock` precedes.
    pub(crate) fn make_grid(
        &mut self,
        queued: Queued,
        stream: Stream,
        clock: Clock,
    ) -> Result<Rc<Grid>, Error> {
        let device = self.streams.device(stream)?;
        let (Queued { kernel, shape, parameters }, world) = (queued, &mut self.world);
        let operation = world.start_operation(stream.0)?;
        let workspace = if shape.launch.cooperative {
            let name = Purpose::Buffer(Some("the cooperative launch's workspace".into()));
            world.memory.alloc(device, WORKSPACE, 1, name)?
        } else {
            0
        };
        self.launches_started += 1;
        let (serial, has_peers) = (self.launches_started, world.config.devices > 1);
        let grid = Rc::new(Grid {
            kernel,
            shape,
            parameters,
            device,
            operation,
            serial,
            clock: if shape.launch.dependent { self.streams.early(stream) } else { &clock }.clone(),
            after_wait: clock,
            waits_first: Default::default(),
            workspace,
            has_peers,
        });
        if self.shapes.len() > SHAPES {
            self.shapes.clear();
        }
        let index = self.shapes.iter().position(|other| **other == shape).unwrap_or_else(|| {
            self.shapes.push(Rc::new(shape));
            self.shapes.len() - 1
        });
        world.reporter.add_operation(Operation::Launch(self.shapes[index].clone()));
        Ok(grid)
    }

    fn start_launch(&mut self, queued: Queued, stream: Stream, clock: Clock) -> Result<(), Error> {
        let grid = self.make_grid(queued, stream, clock)?;
        let (shape, world) = (grid.shape, &mut self.world);
        let few = (FIRST_THREADS / shape.block_threads()).clamp(FIRST_BLOCKS.0, FIRST_BLOCKS.1);
        let blocks = if shape.launch.cooperative { u32::MAX } else { few };
        let (resident, is_checked) =
            ((world.config.resident_blocks / shape.cluster_blocks()).max(1), world.config.races);
        let turn =
            if is_checked { world.config.seed.wrapping_add(world.launches_since_seed) } else { 1 };
        world.launches_since_seed += 1;
        let may_stray = is_checked && !grid.is_lockstep();
        self.launches.push(Running {
            order: Order::new(&grid, turn, resident, &mut world.rng),
            scatters: may_stray && world.rng.bool(),
            delays: may_stray && world.rng.bool(),
            waited_at: Vec::new(),
            grid,
            stream,
            started: 0,
            resident: 0,
            window: (blocks / shape.cluster_blocks()).max(2),
            steps: 0,
            // Some bugs need a switch at every access, and some a warp that runs far ahead.
            switch_mask: [0, 0, 1, 1, 3, 15][world.rng.usize(..6)],
            acquired: Clock::Empty,
        });
        self.patience = Patience::default();
        self.start_clusters(self.launches.len() - 1).map(drop)
    }
}
