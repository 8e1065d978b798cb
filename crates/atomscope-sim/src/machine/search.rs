//! The calls of an exhaustive search.

use super::Machine;
use crate::explore::Session;
use crate::{Coverage, Error, Outcome, Search, Work};

impl Machine {
    /// Makes each later wait for launches visit every execution that the memory model allows them.
    ///
    /// The wait gathers the findings of all, and leaves one of their final states in memory. To see
    /// every state, run the same calls again for as long as [`next_outcome`](Self::next_outcome)
    /// says so. Each stream may have one launch at a time, and no other work beside it.
    ///
    /// ```
    /// use atomscope_sim::{Config, Launch, Machine, Module, Search};
    ///
    /// let module = Module::parse(
    ///     b".version 8.0
    ///       .target sm_80
    ///       .address_size 64
    ///       .entry last(.param .u64 cell) {
    ///           .reg .b64 %p; .reg .b32 %t;
    ///           ld.param.u64 %p, [cell];
    ///           mov.u32 %t, %tid.x;
    ///           st.relaxed.gpu.u32 [%p], %t;
    ///       }",
    /// )?;
    /// let mut machine = Machine::new(Config::default())?;
    /// let (loaded, stream) = (machine.load(0, &module)?, machine.create_stream(0)?);
    /// let (cell, three) = (machine.alloc(0, 4)?, Launch::new([1, 1, 1], [3, 1, 1]));
    ///
    /// machine.start_search(Search::default())?;
    /// loop {
    ///     machine.launch(stream, loaded, "last", &three, &cell.to_le_bytes())?;
    ///     machine.synchronize(stream)?;
    ///     if !machine.next_outcome() {
    ///         break;
    ///     }
    /// }
    /// let coverage = machine.finish_search();
    /// assert!(coverage.exhaustive && machine.take_findings().is_empty());
    /// assert_eq!((coverage.executions, coverage.outcomes), (6, 3));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If a search has begun already, races are not checked, or the choices to replay are malformed.
    pub fn start_search(&mut self, search: Search) -> Result<(), Error> {
        if self.session.is_some() {
            return Err(Error::InvalidValue("a search has begun already; finish it first".into()));
        }
        self.session = Some(Session::new(search, &self.scheduler.world)?);
        Ok(())
    }

    /// The final state that a search has put in memory, unless no execution of a launch finished.
    pub fn outcome(&self) -> Option<Outcome> {
        self.session.as_ref()?.outcome()
    }

    /// Returns whether a search has another final state to show. If so it undoes what the launches
    /// wrote, and the caller must make the same calls again. Allocations that were made and freed
    /// since the search began get their addresses again.
    pub fn next_outcome(&mut self) -> bool {
        self.session.as_mut().is_some_and(|session| session.next_outcome(&mut self.scheduler.world))
    }

    /// Ends a search, and says how much it visited.
    pub fn finish_search(&mut self) -> Coverage {
        self.session.take().map(Session::finish).unwrap_or_default()
    }

    /// Returns whether a search has run the work.
    pub(super) fn search(&mut self, work: Work) -> Result<bool, Error> {
        self.session.as_mut().map_or(Ok(false), |session| session.wait(&mut self.scheduler, work))
    }
}
