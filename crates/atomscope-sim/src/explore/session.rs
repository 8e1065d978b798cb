//! A search over a whole test: each wait for launches is searched once, and the test runs again for
//! each state that they can leave.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::run::{Changes, Runner, apply};
use super::tree::{self, Results, State, forget};
use crate::engine::{Queued, Scheduler};
use crate::memory::{Bytes, Purpose};
use crate::model::graph::{Graph, Path};
use crate::ptx::exec::World;
use crate::{Coverage, Error, Finding, Outcome, Progress, Search, Stream, Work};

/// A launch of more threads than this is worth keeping out of a graph.
const LARGE: u64 = 4096;

/// One wait for launches.
#[derive(Debug)]
struct Level {
    /// Of the launches and of memory before them.
    fingerprint: u64,
    states: Vec<State>,
    taken: usize,
    fault: Option<Finding>,
}

#[derive(Debug)]
pub(crate) struct Session {
    search: Search,
    replay: Vec<Path>,
    levels: Vec<Level>,
    /// How many of those this run of the test has passed.
    depth: usize,
    /// What puts memory back as it was before each of them.
    undo: Vec<Changes>,
    /// The first address that was not yet in use when the search began.
    fresh: u64,
    coverage: Coverage,
    has_ended: bool,
    /// Whether a launch that ran outside a graph has failed, in this run of the test.
    has_failed: bool,
}

impl Session {
    pub(crate) fn new(search: Search, world: &World) -> Result<Self, Error> {
        if !world.config.races {
            return Err(Error::InvalidValue("a search checks for races; turn that on".into()));
        }
        Ok(Self {
            replay: search.replay.as_deref().map(tree::parse).transpose()?.unwrap_or_default(),
            search,
            levels: Vec::new(),
            depth: 0,
            undo: Vec::new(),
            fresh: world.memory.next_address(),
            coverage: Coverage::default(),
            has_ended: false,
            has_failed: false,
        })
    }

    /// Runs the queued launches, and leaves one of their final states. Returns `false`, having done
    /// nothing, if none is queued.
    pub(crate) fn wait(&mut self, scheduler: &mut Scheduler, work: Work) -> Result<bool, Error> {
        if !scheduler.has_launches() {
            return Ok(false);
        }
        let result = self.run_launches(scheduler, work);
        scheduler.rest();
        if result.as_ref().is_err_and(|error| !matches!(error, Error::Fault(_))) {
            self.has_ended = false;
            self.levels.truncate(self.depth);
            if let Err(error) = &result
                && self.coverage.forgot.is_empty()
            {
                forget(&mut self.coverage, error.to_string());
            }
        }
        result.map(|()| true)
    }

    fn run_launches(&mut self, scheduler: &mut Scheduler, work: Work) -> Result<(), Error> {
        let launches = scheduler.lone_launches(work).ok_or_else(|| {
            Error::InvalidValue(
                "a search takes one launch on each stream, and no other work; wait for all after \
                 each launch, copy or fill"
                    .into(),
            )
        })?;
        if let Some((_, queued)) = launches.iter().find(|(_, q)| q.kernel.is_lockstep()) {
            return Err(Error::InvalidLaunch(format!(
                "cannot search `{}`, whose warps run in lockstep; build it for sm_70 or later",
                queued.kernel.entry.name()
            )));
        }
        if scheduler.world.memory.regions().any(|region| matches!(region.bytes, Bytes::Host(_))) {
            forget(&mut self.coverage, "the host was taken not to touch its mapped memory");
        }
        let is_large = |Queued { shape, .. }: &Queued| shape.threads() > LARGE;
        if launches.iter().all(|(_, queued)| is_large(queued) && queued.kernel.has_only_barriers())
        {
            return self.run_once(scheduler, work);
        }
        let fingerprint = fingerprint(&scheduler.world, &launches);
        if self.depth == self.levels.len() {
            let Results { states, reports, fault } = self.search(scheduler, launches)?;
            scheduler.world.reporter.put(reports);
            self.levels.push(Level { fingerprint, states, taken: 0, fault });
        }
        let (level, world) = (&self.levels[self.depth], &mut scheduler.world);
        if level.fingerprint != fingerprint {
            return Err(Error::InvalidValue(
                "the test launched something else, or on other data, when it ran again; make its \
                 buffers inside it, and use no clock or random numbers"
                    .into(),
            ));
        }
        self.depth += 1;
        match (level.states.get(level.taken), &level.fault) {
            (Some(state), _) => {
                self.undo.push(apply(world, &state.changes));
                world.output += &state.output;
                world.counters.add(state.counters);
                Ok(())
            }
            (None, Some(fault)) => Err(Error::Fault(Box::new(fault.clone()))),
            (None, None) => Err(Error::Limit(self.coverage.to_string())),
        }
    }

    /// The scheduler is many times faster than a graph, and one run of it proves launches that have
    /// only barriers, if it finds no race and forgets nothing.
    fn run_once(&mut self, scheduler: &mut Scheduler, work: Work) -> Result<(), Error> {
        let world = &mut scheduler.world;
        let (earlier, losses) = (world.reporter.take(), std::mem::take(&mut world.ledger.losses));
        let result = match scheduler.advance(work, u64::MAX) {
            Ok(Progress::Stuck) => Err(scheduler.give_up()),
            other => other.map(drop),
        };
        let world = &mut scheduler.world;
        let reports = world.reporter.take();
        if !reports.findings.is_empty() || !reports.notes.is_empty() {
            forget(
                &mut self.coverage,
                "a large launch was run only once, and has a race or a fault",
            );
        }
        let own = std::mem::replace(&mut world.ledger.losses, losses).words(&world.ledger.limits);
        own.into_iter().for_each(|what| forget(&mut self.coverage, format!("it forgot {what}")));
        self.coverage.executions += u64::from(self.depth == self.levels.len());
        self.has_failed |= result.is_err();
        [earlier, reports].into_iter().for_each(|reports| world.reporter.put(reports));
        result
    }

    fn search(
        &mut self,
        scheduler: &mut Scheduler,
        launches: Vec<(Stream, Queued)>,
    ) -> Result<Results, Error> {
        let path = self.replay.get(self.depth).cloned().unwrap_or_default();
        let graph = Graph::new(path, self.search.step_limit.saturating_sub(self.coverage.steps));
        if scheduler.world.memory.regions().any(|region| region.written.is_some()) {
            forget(&mut self.coverage, "memory that nothing had written was taken to hold zeros");
            scheduler.world.memory.forget_unwritten();
        }
        let before = self.outcome().filter(|_| self.depth > 0).map(|outcome| outcome.choices + "/");
        let mut runner = Runner::new(scheduler, launches, graph)?;
        let mut results =
            tree::walk(&mut runner, &self.search, &before.unwrap_or_default(), &mut self.coverage)?;
        // A race can show in a run that is then given up, and so leaves no state.
        if results.states.is_empty() && results.fault.is_none() {
            results.fault = results.reports.findings.first().cloned();
            if results.fault.is_none() && self.search.replay.is_some() {
                return Err(tree::misfit());
            }
        }
        Ok(results)
    }

    /// The state that this run of the test has come to, unless a launch of it failed.
    pub(crate) fn outcome(&self) -> Option<Outcome> {
        let mut outcome = Outcome { executions: 1, choices: "0".into() };
        for level in &self.levels[..self.depth] {
            let state = level.states.get(level.taken)?;
            outcome.executions = outcome.executions.saturating_mul(state.executions);
            outcome.choices.clone_from(&state.choices);
        }
        Some(outcome).filter(|_| !self.has_failed)
    }

    /// Ends a run of the test. If there is a state that it has not seen, puts memory back for
    /// another run and returns `true`.
    pub(crate) fn next_outcome(&mut self, world: &mut World) -> bool {
        self.coverage.outcomes += u64::from(self.outcome().is_some() && !self.has_ended);
        if self.depth < self.levels.len() {
            forget(&mut self.coverage, "the test left launches out when it ran again");
        }
        while self.levels.pop_if(|level| level.taken + 1 >= level.states.len()).is_some() {}
        (self.depth, self.has_failed) = (0, false);
        let Some(level) = self.levels.last_mut() else {
            self.has_ended = true;
            return false;
        };
        level.taken += 1;
        while let Some(changes) = self.undo.pop() {
            apply(world, &changes);
        }
        world.memory.reuse_addresses(self.fresh);
        true
    }

    pub(crate) fn finish(mut self) -> Coverage {
        if self.search.replay.is_some() {
            forget(&mut self.coverage, "it was a replay of one execution");
        } else if !self.has_ended && self.coverage.forgot.is_empty() {
            forget(&mut self.coverage, "it was ended before the test had seen every outcome");
        }
        Coverage { exhaustive: self.coverage.forgot.is_empty(), ..self.coverage }
    }
}

/// Modules' variables are left out, since a module may be loaded in the test's first run only.
fn fingerprint(world: &World, launches: &[(Stream, Queued)]) -> u64 {
    let mut hasher = DefaultHasher::new();
    for (_, Queued { kernel, shape, parameters, .. }) in launches {
        let launch = &shape.launch;
        (kernel.entry.name(), launch.grid, launch.block, shape.cluster).hash(&mut hasher);
        (launch.shared_bytes, parameters).hash(&mut hasher);
    }
    for region in world.memory.regions() {
        if let (Purpose::Buffer(_), Bytes::Owned(bytes)) = (&region.purpose, &region.bytes) {
            (region.base, bytes).hash(&mut hasher);
        }
    }
    hasher.finish()
}
