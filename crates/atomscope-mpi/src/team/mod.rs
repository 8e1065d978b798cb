//! [`Team`]: the ranks that share windows, and the owner of those windows.

mod meeting;

use std::cell::{Cell, RefCell};
use std::fmt::Display;
use std::rc::{Rc, Weak};

use mpi::Rank;
use mpi::topology::Communicator;

use crate::error::{Error, ErrorKind, Result};
use crate::raw::{self, Comm, Win};

/// The most bytes of one rank's error that go to the others.
const MESSAGE_BYTES: usize = 4096;

thread_local! {
    /// This thread's teams, in the order of their making.
    static TEAMS: RefCell<Vec<Weak<Shared>>> = const { RefCell::new(Vec::new()) };
}

/// Where a team's windows lie.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Memory {
    /// In memory from `MPI_Win_allocate`. Ranks on one machine then reach each other's directly.
    #[default]
    Mpi,
    /// On the process's heap, by `MPI_Win_create`. It needs no room in `/dev/shm`, and zeros take
    /// no memory until they are written, but on one machine each operation is much slower.
    Own,
}

/// The ranks of a communicator, ready to share windows.
///
/// A call that is marked _collective_ must be made by every rank, in the same order. If they
/// differ, each gets an [`ErrorKind::Disagreement`].
///
/// Clones are the same team, and each window holds one. Dropping the last is collective: it waits
/// for the other ranks, and serves their operations meanwhile. If that happens in a panic, or after
/// an [`ErrorKind::Mpi`], it ends the whole job instead.
///
/// ```standalone_crate
/// use atomscope_mpi::prelude::*;
///
/// let universe = mpi::initialize().unwrap();
/// let team = Team::new(&universe.world())?;
/// // Either every rank goes on, or every rank returns the error.
/// let steps: u32 = team.agree("12".parse())?;
/// assert_eq!(steps, 12);
/// # Ok::<(), atomscope_mpi::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Team(Rc<Shared>);

#[derive(Debug)]
struct Shared {
    comm: Comm,
    memory: Memory,
    /// The same on every rank. One that nothing else holds has been dropped on this rank.
    windows: RefCell<Vec<Rc<Win>>>,
    made: Cell<u64>,
}

impl Team {
    /// Collective. The team talks on its own copy of `communicator`.
    ///
    /// # Errors
    ///
    /// If MPI is not running, if this thread may not call it, and for an intercommunicator.
    pub fn new(communicator: &(impl Communicator + ?Sized)) -> Result<Self> {
        Self::with_memory(communicator, Memory::default())
    }

    /// As [`new`](Self::new), with a choice of where the windows lie.
    pub fn with_memory(
        communicator: &(impl Communicator + ?Sized),
        memory: Memory,
    ) -> Result<Self> {
        let comm = Comm::duplicate(communicator)?;
        let team = Self(Rc::new(Shared { comm, memory, windows: <_>::default(), made: 0.into() }));
        raw::before_finalize(end_live_teams);
        TEAMS.with_borrow_mut(|teams| {
            teams.retain(|team| team.strong_count() > 0);
            teams.push(Rc::downgrade(&team.0));
        });
        team.meet(format_args!("made a team with `Memory::{memory:?}`"))?;
        Ok(team)
    }

    /// This process's rank.
    pub fn rank(&self) -> Rank {
        self.0.comm.rank
    }

    /// The number of ranks.
    pub fn size(&self) -> Rank {
        self.0.comm.ranks
    }

    /// Collective. Every rank's operations before it happen before any rank's after it.
    ///
    /// It also frees the windows that every rank has dropped, as making a window does.
    pub fn barrier(&self) -> Result<()> {
        self.meet_and_tidy("came to a barrier")
    }

    /// Collective, and a barrier. Returns this rank's value if every rank has one.
    ///
    /// # Errors
    ///
    /// On every rank, an [`ErrorKind::RankFailed`] with the error of the lowest rank that has one.
    pub fn agree<T, E: Display>(&self, result: Result<T, E>) -> Result<T> {
        let result = result.map_err(|error| format!("{error:#}"));
        if self.any("called `agree`", result.is_err())? {
            let mine = result.as_ref().err().map_or("", String::as_str);
            let rank = self.comm().first(result.is_err())?.unwrap_or_default();
            let cause =
                self.comm().text_of(rank, &mine[..mine.floor_char_boundary(MESSAGE_BYTES)])?;
            return Err(Error::new(ErrorKind::RankFailed, format_args!("rank {rank}: {cause}")));
        }
        result.map_err(|cause| Error::new(ErrorKind::RankFailed, cause))
    }

    /// Lets MPI serve the operations that other ranks aim at this one, and returns at once.
    ///
    /// On many networks those wait until this rank next calls MPI, so call it during long work.
    pub fn progress(&self) -> Result<()> {
        self.comm().progress()
    }

    pub(crate) fn comm(&self) -> &Comm {
        &self.0.comm
    }

    pub(crate) fn memory(&self) -> Memory {
        self.0.memory
    }

    /// Begins a collective call.
    pub(crate) fn meet(&self, call: impl Display) -> Result<()> {
        self.any(call, false).map(drop)
    }

    /// Begins a collective call, and says whether `holds` on any rank.
    pub(crate) fn any(&self, call: impl Display, holds: bool) -> Result<bool> {
        meeting::meet(self.comm(), call, holds.into()).map(|flags| flags != 0)
    }

    /// As [`agree`](Self::agree), but a rank that failed keeps its own error.
    pub(crate) fn share<T>(&self, result: Result<T>) -> Result<T> {
        let agreed = self.agree(result.as_ref().map(drop));
        result.and_then(|value| agreed.map(|()| value))
    }

    /// Begins a collective call, and frees the windows that every rank has dropped.
    ///
    /// Freeing one is collective, so a drop that did it could hang a rank on its way out.
    pub(crate) fn meet_and_tidy(&self, call: impl Display) -> Result<()> {
        let is_held = |win: &Rc<Win>| Rc::strong_count(win) > 1;
        let held = Vec::from_iter(self.0.windows.borrow().iter().map(|w| u64::from(is_held(w))));
        if self.any(call, !held.contains(&0))? {
            return Ok(());
        }
        let mut held = self.comm().or(held)?.into_iter();
        let mut windows = self.0.windows.borrow_mut();
        let mut dropped = windows.extract_if(.., |_| held.next() == Some(0));
        // SAFETY: these are the last handles.
        dropped.try_for_each(|win| unsafe { win.free() })
    }

    /// Takes charge of a window that every rank has just made. Returns it with its number.
    pub(crate) fn adopt(&self, win: Win) -> (Rc<Win>, u64) {
        let win = Rc::new(win);
        self.0.windows.borrow_mut().push(Rc::clone(&win));
        (win, self.0.made.replace(self.0.made.get() + 1))
    }
}

impl Shared {
    /// Collective. It cannot return an error, so that ends the job.
    ///
    /// # Safety
    ///
    /// Neither the team nor any of its windows is used again, unless MPI has ended.
    unsafe fn end(&self) {
        let try_to_end = || {
            // A rank that is still at work gets an error from each collective call, until it
            // leaves.
            while let Err(error) = meeting::meet(&self.comm, "dropped the team", 0) {
                if error.kind() != ErrorKind::Disagreement {
                    return Err(error);
                }
            }
            // SAFETY: the caller vouches for this.
            unsafe {
                self.windows.take().iter().try_for_each(|win| win.free())?;
                self.comm.free()
            }
        };
        if let Err(error) = try_to_end() {
            raw::abort(format_args!("cannot leave its team, since {error}"), 1);
        }
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        raw::abort_if_doomed();
        if !raw::is_finalized() {
            // SAFETY: every window holds the team, so all are gone.
            unsafe { self.end() }
        }
    }
}

/// Ends the teams that outlive MPI, last first. MPICH would abort on finding their windows.
fn end_live_teams() {
    let teams = TEAMS.try_with(RefCell::take).unwrap_or_default();
    for team in teams.iter().rev().filter_map(Weak::upgrade) {
        // SAFETY: this runs inside `MPI_Finalize`.
        unsafe { team.end() }
    }
}
