//! Runs a test under every execution that the memory model allows.

use std::sync::Mutex;

use atomscope_sim::{Machine, Search};

use super::Sim;
use crate::launch::lock;
use crate::{Checking, Coverage, Error, ErrorKind, Executor};

impl Executor {
    /// Proves a test on the simulator: each launch in it is run in every execution that the memory
    /// model allows, and `test` runs once for each final state of memory.
    ///
    /// So `Ok` means that, for these inputs and grids, no execution races, traps or deadlocks, and
    /// that every result passes the test's assertions. Make the buffers inside `test`, and keep it
    /// to a few threads that contend. A failure names its choices; with those in
    /// `ATOMSCOPE_REPLAY`, only that execution is run.
    ///
    /// # Errors
    ///
    /// The first that `test` returns; [`ErrorKind::Limit`] if the search is no proof, as when it
    /// passes [`Simulator::search_limit`](crate::Simulator::search_limit); or if this executor is
    /// not the simulator.
    pub fn prove(&self, mut test: impl FnMut() -> Result<(), Error>) -> Result<Coverage, Error> {
        let sim = self.platform_as::<Sim>().ok_or_else(|| {
            Error::invalid(match self.info().gfx {
                Some(_) => "only the simulator can prove a test, and only on PTX; make it sm_90",
                None => "only the simulator can prove a test; use `Executor::sim`",
            })
        })?;
        let mut search = Search::default();
        search.step_limit = sim.search_limit;
        search.stop_at_finding = sim.findings.checking == Checking::Strict;
        search.replay = std::env::var("ATOMSCOPE_REPLAY").ok().filter(|text| !text.is_empty());
        let is_replay = search.replay.is_some();
        lock(&sim.machine).start_search(search)?;

        let _notice = FailedOutcome(&sim.machine);
        test()?;
        while lock(&sim.machine).next_outcome() {
            test()?;
        }
        let coverage = lock(&sim.machine).finish_search();
        if coverage.exhaustive || is_replay {
            return Ok(coverage);
        }
        Err(Error::new(ErrorKind::Limit, coverage.to_string()))
    }
}

/// Ends a search that a failure has cut short, and names the outcome if an assertion panicked.
struct FailedOutcome<'a>(&'a Mutex<Machine>);

impl Drop for FailedOutcome<'_> {
    fn drop(&mut self) {
        let mut machine = lock(self.0);
        if let Some(outcome) = machine.outcome().filter(|_| std::thread::panicking()) {
            eprintln!("failed in one outcome; ATOMSCOPE_REPLAY={} runs it alone", outcome.choices);
        }
        machine.finish_search();
    }
}
