//! [`Mutex`]: the queue lock of Mellor-Crummey and Scott.
//!
//! A waiting rank watches a cell of its own, so it sends nothing however long it waits. Each cell
//! holds a rank, or `NOBODY`.

use std::cell::Cell;

use atomscope::order::{AcqRel, Acquire, Relaxed, Release};
use mpi::Rank;

use crate::cell::Remote;
use crate::error::{Error, Result};
use crate::raw;
use crate::team::Team;
use crate::window::Window;

const NOBODY: Rank = -1;

/// On rank 0, the last rank in the queue.
const LAST: usize = 0;
/// On each rank, the one that follows it in the queue.
const FOLLOWER: usize = 1;
/// On each rank, the one that has handed it the lock.
const GIVER: usize = 2;
const CELLS: usize = 3;

/// A lock that one rank of a team holds at a time. Ranks get it in the order in which they queued.
///
/// Locking acquires and unlocking releases, so its holder sees all that earlier holders did to any
/// window.
///
/// ```standalone_crate
/// use atomscope_mpi::prelude::*;
///
/// let universe = mpi::initialize().unwrap();
/// let team = Team::new(&universe.world())?;
/// let (mutex, accounts) = (Mutex::new(&team)?, Window::<i64, op::Add>::new(&team, 2, 100)?);
///
/// let guard = mutex.lock()?;
/// assert_eq!(accounts.read(..)?.iter().sum::<i64>(), 200);
/// accounts.cell(0)?.sub(5, Relaxed)?;
/// accounts.cell(1)?.add(5, Relaxed)?;
/// guard.unlock()?;
/// # Ok::<(), atomscope_mpi::Error>(())
/// ```
#[derive(Debug)]
pub struct Mutex {
    cells: Window<Rank>,
    is_held: Cell<bool>,
}

/// Holds a [`Mutex`] until it is dropped. Dropped in a panic, it ends the job.
#[derive(Debug)]
#[must_use = "the lock is given up when this is dropped"]
pub struct MutexGuard<'a>(&'a Mutex);

impl Mutex {
    /// Collective.
    pub fn new(team: &Team) -> Result<Self> {
        team.meet("made a mutex")?;
        let cells = Window::new(team, CELLS * team.size() as usize, NOBODY)?;
        Ok(Self { cells, is_held: Cell::new(false) })
    }

    /// Waits for the lock, and serves the operations aimed at this rank meanwhile.
    ///
    /// # Errors
    ///
    /// If this rank holds it already.
    pub fn lock(&self) -> Result<MutexGuard<'_>> {
        if self.is_held.get() {
            return Err(Error::invalid(
                "this rank holds the lock already, and would wait for ever",
            ));
        }
        let (me, last) = (self.me(), self.cells.cell_on(0, LAST)?);
        let mut ahead = NOBODY;
        while let Err(found) = last.compare_exchange(ahead, me, AcqRel, Relaxed)? {
            ahead = found;
        }
        if ahead != NOBODY {
            self.tell(ahead, FOLLOWER)?;
            self.hear(GIVER)?;
        }
        Ok(self.guard())
    }

    /// Takes the lock if no rank has it.
    pub fn try_lock(&self) -> Result<Option<MutexGuard<'_>>> {
        let last = self.cells.cell_on(0, LAST)?;
        if last.compare_exchange(NOBODY, self.me(), AcqRel, Relaxed)?.is_ok() {
            return Ok(Some(self.guard()));
        }
        // Rank 0 may be calling this in a loop, while the holder waits for it to serve the unlock.
        self.cells.team().progress().map(|()| None)
    }

    fn guard(&self) -> MutexGuard<'_> {
        self.is_held.set(true);
        MutexGuard(self)
    }

    fn unlock(&self) -> Result<()> {
        self.is_held.set(false);
        let last = self.cells.cell_on(0, LAST)?;
        if last.compare_exchange(self.me(), NOBODY, Release, Relaxed)?.is_err() {
            self.tell(self.hear(FOLLOWER)?, GIVER)?;
        }
        Ok(())
    }

    fn me(&self) -> Rank {
        self.cells.team().rank()
    }

    /// Puts this rank into a cell of another, which no other rank is writing.
    fn tell(&self, rank: Rank, cell: usize) -> Result<()> {
        replace(self.cells.cell_on(rank, cell)?, NOBODY, self.me())
    }

    /// Waits for a rank to appear in a cell of our own, and takes it out.
    fn hear(&self, cell: usize) -> Result<Rank> {
        let cell = self.cells.cell_on(self.me(), cell)?;
        let rank = cell.wait_until(Acquire, |rank| rank != NOBODY)?;
        replace(cell, rank, NOBODY).map(|()| rank)
    }
}

/// A store in one round trip, since the old value is known.
fn replace(cell: Remote<'_, Rank>, old: Rank, new: Rank) -> Result<()> {
    let found = cell.compare_exchange(old, new, Release, Relaxed)?;
    debug_assert_eq!(found, Ok(old));
    Ok(())
}

impl MutexGuard<'_> {
    /// Gives up the lock. Dropping the guard does too, but then an error ends the job.
    pub fn unlock(self) -> Result<()> {
        std::mem::ManuallyDrop::new(self).0.unlock()
    }
}

impl Drop for MutexGuard<'_> {
    fn drop(&mut self) {
        // What the lock protects may be half changed, so no other rank may get it.
        raw::abort_if_doomed();
        if !raw::is_finalized()
            && let Err(error) = self.0.unlock()
        {
            raw::abort(format_args!("cannot give up its lock, since {error}"), 1);
        }
    }
}
