//! One run of some launches, along the path of a graph.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use crate::engine::{Queued, Scheduler};
use crate::model::graph::{Graph, Stop};
use crate::model::{Clock, Conflict, SiteId};
use crate::ptx::exec::{Cluster, GUARDED, Solo, World};
use crate::ptx::grid::Grid;
use crate::report::Reports;
use crate::{Counters, Error, Stream};

/// After how many rounds of turns another cluster starts, though the others still get on.
const FIRST_PATIENCE: u64 = 16;
const RESIDENT: &str = "threads waited in a launch of more blocks than can be resident, and all \
                        were taken to be";

/// The bytes of global memory that an execution changed, by rising address.
pub(super) type Changes = Vec<(u64, u8)>;

#[derive(Debug)]
pub(super) enum Ending {
    Finished(Changes),
    /// A trap, a deadlock or another finding ended it.
    Failed,
    /// It is no execution, or one that another run stands for.
    Abandoned,
    Stopped(Stop),
    OutOfSteps,
    OutOfMemory,
}

/// Borrows a machine's world, and puts a graph in the place of its checker until it is dropped.
#[derive(Debug)]
pub(super) struct Runner<'a> {
    pub world: &'a mut World,
    grids: Vec<Rc<Grid>>,
    /// The pairs of instructions whose race has been reported.
    reported: FxHashSet<(SiteId, SiteId, bool)>,
    /// What the world had before.
    saved: (bool, Reports, String),
    counters: Counters,
}

impl<'a> Runner<'a> {
    pub(super) fn new(
        scheduler: &'a mut Scheduler,
        launches: Vec<(Stream, Queued)>,
        mut graph: Graph,
    ) -> Result<Self, Error> {
        graph.traces = !launches.iter().all(|(_, queued)| queued.kernel.has_only_barriers());
        let start = |(stream, queued)| scheduler.make_grid(queued, stream, Clock::Empty);
        let grids = launches.into_iter().map(start).collect::<Result<_, _>>()?;
        let world = &mut scheduler.world;
        world.solo = Some(Box::new(Solo { graph, ..Solo::default() }));
        let races = std::mem::replace(&mut world.config.races, false);
        let saved = (races, world.reporter.take(), std::mem::take(&mut world.output));
        Ok(Self { counters: world.counters, world, grids, reported: FxHashSet::default(), saved })
    }

    pub(super) fn solo(&mut self) -> &mut Solo {
        self.world.solo.as_mut().expect("a runner keeps its graph")
    }

    /// Makes the next run report again what earlier ones have.
    pub(super) fn report_afresh(&mut self) {
        self.reported.clear();
    }

    /// Runs once. The world's reporter, output and counters then have what this run gave.
    pub(super) fn run(&mut self) -> Result<Ending, Error> {
        self.solo().graph.start_run();
        self.solo().strays.clear();
        let ending = self.make_passes()?;
        let Solo { graph, doubts, .. } = self.solo();
        graph.let_overtaken_reads_wait();
        doubts.extend(graph.has_doubtful_guard().then_some(GUARDED));
        Ok(ending)
    }

    fn make_passes(&mut self) -> Result<Ending, Error> {
        let clusters = loop {
            self.solo().graph.start_pass();
            self.solo().stop = None;
            self.world.reporter.take();
            self.world.output.clear();
            (self.world.counters, self.world.thread_bytes) = (self.counters, 0);
            match self.pass()? {
                Ok(_) if self.solo().graph.is_outdated => {}
                Ok(clusters) if self.solo().graph.is_real() => break clusters,
                other => {
                    self.world.reporter.take();
                    return Ok(other.map_or_else(|ending| ending, |_| Ending::Abandoned));
                }
            }
        };
        self.report_races();
        let (world, solo) = (&self.world.config, self.world.solo.as_mut());
        let solo = solo.expect("a runner keeps its graph");
        clusters.iter().for_each(|cluster| cluster.leave_apart(solo));
        let spinners: Vec<_> = clusters.iter().flat_map(Cluster::spinners).collect();
        let is_large = |grid: &Rc<Grid>| {
            grid.shape.clusters() * grid.shape.cluster_blocks() > world.resident_blocks
        };
        if !spinners.is_empty() && self.grids.iter().any(is_large) {
            solo.doubts.insert(RESIDENT);
        }
        Ok(if clusters.is_empty() {
            Ending::Finished(solo.graph.changes())
        } else if clusters.iter().any(Cluster::has_faulted) {
            Ending::Failed
        } else if spinners.into_iter().all(|lap| solo.graph.has_read_the_last(lap)) {
            Cluster::report_deadlock(&clusters, self.world);
            Ending::Failed
        } else {
            Ending::Abandoned
        })
    }

    /// Runs the threads from the launch until none can go on, or the graph needs another pass.
    /// Returns the clusters that have not ended.
    fn pass(&mut self) -> Result<Result<Vec<Cluster>, Ending>, Error> {
        let grids = self.grids.clone();
        let mut unstarted = grids
            .iter()
            .flat_map(|grid| (0..grid.shape.clusters()).map(move |index| (grid, index)));
        let mut clusters = Vec::<Cluster>::new();
        let (mut rounds, mut patience) = (0, FIRST_PATIENCE);
        loop {
            let mut got_on = false;
            for cluster in &mut clusters {
                got_on |= cluster.run_apart(self.world)?;
            }
            self.solo().graph.spend(clusters.iter().map(Cluster::warp_count).sum());
            for cluster in clusters.extract_if(.., |cluster| cluster.has_ended()) {
                cluster.leave_apart(self.solo());
                cluster.retire(self.world, None);
                rounds = 0;
            }
            rounds += 1;
            if (!got_on || rounds > patience)
                && let Some((grid, index)) = unstarted.next()
            {
                let mut cluster = Cluster::start(self.world, grid, index)?;
                self.solo().graph.spend(40 * cluster.warp_count() + grid.shape.shared_bytes / 256);
                cluster.take_apart();
                clusters.push(cluster);
                patience += if got_on { patience } else { 0 };
                got_on = true;
            }

            let limit = self.world.config.checker_memory_limit;
            let Solo { graph, stop, .. } = self.solo();
            let offered = stop.map_or_else(|| graph.offer_writes(), Err);
            match offered {
                _ if graph.is_spent() => return Ok(Err(Ending::OutOfSteps)),
                _ if graph.bytes() > limit.min(1 << 30) => return Ok(Err(Ending::OutOfMemory)),
                Err(Stop::Impossible) => return Ok(Err(Ending::Abandoned)),
                Err(stop) => return Ok(Err(Ending::Stopped(stop))),
                Ok(_) if graph.is_outdated => return Ok(Ok(clusters)),
                Ok(took) if got_on || took || graph.pass_reads() => {}
                Ok(_) => return Ok(Ok(clusters)),
            }
        }
    }

    fn report_races(&mut self) {
        let World { solo: Some(solo), memory, reporter, .. } = &mut *self.world else { return };
        for (conflict @ Conflict { earlier, later, same_value, .. }, cell) in solo.graph.races() {
            if !self.reported.insert((earlier.site(), later.site(), same_value)) {
                continue;
            }
            let grid = self.grids.iter().find(|grid| grid.operation == cell.owner.operation());
            let memory = match (grid, memory.at_or_before(cell.address)) {
                (Some(grid), _) => {
                    grid.describe_shared(cell.address as usize, memory.shared_arrays(grid.device))
                }
                (_, region) => {
                    let base = region.map_or(0, |region| region.base);
                    memory.describe(base, (cell.address - base) as usize)
                }
            };
            reporter.race(&conflict, &memory, &solo.graph.links(later.thread));
        }
    }
}

impl Drop for Runner<'_> {
    fn drop(&mut self) {
        let (races, reports, output) = std::mem::take(&mut self.saved);
        self.world.reporter.take();
        self.world.reporter.put(reports);
        (self.world.config.races, self.world.output, self.world.solo) = (races, output, None);
        (self.world.counters, self.world.thread_bytes) = (self.counters, 0);
        self.world.residents.clear();
        self.grids.iter().for_each(|grid| self.world.memory.free(grid.workspace));
    }
}

/// Writes an execution's changes to memory, and returns what would undo them.
pub(super) fn apply(world: &mut World, changes: &[(u64, u8)]) -> Changes {
    let change = |&(address, new): &(u64, u8)| {
        let (region, range) = world.memory.range_mut(address, 1).ok()?;
        Some((address, region.bytes.swap::<1>(range.start, new.into()) as u8))
    };
    changes.iter().filter_map(change).collect()
}
