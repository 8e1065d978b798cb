//! Holds the checker's own memory to its limit, so that a launch is refused and never aborted.

use super::Scheduler;
use crate::Error;

/// The fewest new pages of records, and steps, between two counts.
const PAGES: u64 = 8192;
const STEPS: u64 = 1 << 16;

impl Scheduler {
    /// Comes after each turn, and adds up the records when they may have grown by an eighth.
    #[inline]
    pub(super) fn count_memory(&mut self) -> Result<(), Error> {
        let (pages, steps) = (self.world.ledger.pages, self.world.counters.steps);
        if pages < self.census.0 && steps < self.census.1 {
            return Ok(());
        }
        self.census = (pages + PAGES.max(pages / 8), steps + STEPS.max(16 * pages));
        let (used, limit) = (self.world.memory.footprint(), self.world.config.checker_memory_limit);
        let has_room = || {
            let more = usize::try_from(used / 4 + (64 << 20)).unwrap_or(usize::MAX);
            used < 64 << 20 || Vec::<u8>::new().try_reserve_exact(more).is_ok()
        };
        let cause = if used > limit {
            format!("pass their limit of {limit} bytes; raise that")
        } else if !has_room() {
            format!(
                "take {} MiB, which is the limit of this computer's memory; free some",
                used >> 20
            )
        } else {
            return Ok(());
        };
        Err(Error::Limit(format!(
            "the checker's records {cause}, touch less memory, or turn race checks off"
        )))
    }
}
