//! [`Counter`]: hands out work.

use std::cell::Cell;
use std::ops::Range;

use atomscope::op::Add;
use atomscope::order::Relaxed;

use crate::error::{Error, Result};
use crate::team::Team;
use crate::window::Window;

/// Hands out the numbers `0..total` to the ranks that ask, each number once.
///
/// A claim is one relaxed fetch-and-add on rank 0, and may wait until that rank calls MPI.
///
/// ```standalone_crate
/// use atomscope_mpi::prelude::*;
///
/// let universe = mpi::initialize().unwrap();
/// let team = Team::new(&universe.world())?;
///
/// let rows = Counter::new(&team, 1000)?;
/// let mut mine = Vec::new();
/// while let Some(claimed) = rows.claim(64)? {
///     mine.extend(claimed.map(|row| row as f64));
/// }
/// assert_eq!(team.exact_sum(mine)?, 499_500.0);
/// # Ok::<(), atomscope_mpi::Error>(())
/// ```
#[derive(Debug)]
pub struct Counter {
    next: Window<u64, Add>,
    total: u64,
    is_spent: Cell<bool>,
}

impl Counter {
    /// Collective.
    ///
    /// # Errors
    ///
    /// If the ranks differ in `total`, or it is above `u64::MAX / (ranks + 1)`.
    pub fn new(team: &Team, total: u64) -> Result<Self> {
        team.meet(format_args!("made a counter of {total}"))?;
        // Each rank may add up to `total` once more before it sees the end, and that must not wrap.
        let most = u64::MAX / (team.size() as u64 + 1);
        if total > most {
            let problem = format_args!("a counter of {total} is too large: the most is {most}");
            return Err(Error::invalid(problem));
        }
        Ok(Self { next: Window::new(team, 1, 0)?, total, is_spent: Cell::new(total == 0) })
    }

    /// Takes the next `count` numbers, or as many as are left. It returns `None` if none are.
    ///
    /// # Errors
    ///
    /// If `count` is zero.
    pub fn claim(&self, count: u64) -> Result<Option<Range<u64>>> {
        if count == 0 {
            return Err(Error::invalid("a claim of no work would never end: ask for at least 1"));
        }
        if self.is_spent.get() {
            return Ok(None);
        }
        let count = count.min(self.total);
        let start = self.next.cell(0)?.fetch_add(count, Relaxed)?;
        let end = start.saturating_add(count).min(self.total);
        self.is_spent.set(end == self.total);
        Ok((start < end).then_some(start..end))
    }
}
