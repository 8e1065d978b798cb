//! [`Window`]: making one, and reading it in bulk.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Bound, Range, RangeBounds};
use std::rc::Rc;

use mpi::Rank;

use crate::element::Element;
use crate::encoding::{self, decode, encode};
use crate::error::{Error, ErrorKind, Result};
use crate::layout::Layout;
use crate::mode::{Mixed, Mode};
use crate::raw::{self, Block, OwnMemory, Win};
use crate::team::{Memory, Team};

/// The most elements that one call of a read asks for.
const READ_ELEMENTS: usize = 1 << 20;

/// An array of `T` that is spread over the ranks of a [`Team`], with the operations of the
/// [`Mode`] `M`.
///
/// The ranks hold runs of `len.div_ceil(ranks)` elements in turn, until there are no more. It lends
/// no reference to them, not even to its own rank's: a processor's atomics are not atomic to MPI's.
///
/// ```standalone_crate
/// use atomscope_mpi::prelude::*;
///
/// let universe = mpi::initialize().unwrap();
/// let team = Team::new(&universe.world())?;
///
/// let peaks = Window::<f64, op::Max>::new(&team, 100, f64::NAN)?;
/// peaks.cell(42)?.max(f64::from(team.rank()), Relaxed)?;
/// team.barrier()?;
/// assert_eq!(peaks.cell(42)?.load(Relaxed)?, f64::from(team.size() - 1));
/// # Ok::<(), atomscope_mpi::Error>(())
/// ```
///
/// Dropping it never waits, and other ranks can still use this rank's part. The team frees it once
/// all have dropped it.
pub struct Window<T: Element, M: Mode = Mixed> {
    pub(crate) win: Rc<Win>,
    pub(crate) team: Team,
    pub(crate) layout: Layout,
    /// How many windows the team made before it.
    pub(crate) number: u64,
    types: PhantomData<(T, M)>,
}

impl<T: Element, M: Mode> Window<T, M> {
    /// Collective. Makes `len` elements in all. Each rank fills its own part with `initial`.
    ///
    /// # Errors
    ///
    /// On every rank, if they differ in `T`, `M` or `len`, or if a part does not fit in memory.
    pub fn new(team: &Team, len: usize, initial: T) -> Result<Self> {
        let window = Self::uninitialised(team, len)?;
        if !(window.win.was_zeroed() && encode::<T, M>(initial).into() == 0) {
            window.fill(|_| initial)?;
        }
        window.open()
    }

    /// As [`new`](Self::new), but each rank asks `element` for the global indices of its own part.
    pub fn from_fn(team: &Team, len: usize, element: impl FnMut(usize) -> T) -> Result<Self> {
        let window = Self::uninitialised(team, len)?;
        window.fill(element)?;
        window.open()
    }

    fn uninitialised(team: &Team, len: usize) -> Result<Self> {
        let (element, mode) = (T::NAME, M::default());
        team.meet_and_tidy(format_args!("made a `Window<{element}, {mode:?}>` of {len} elements"))?;
        let layout = Layout::new(len, team.size());
        let mine = layout.part(team.rank()).len();
        // This is tried even where MPI will allocate, since it can fail on one rank and hang the
        // rest.
        let own = team.share(OwnMemory::new::<T::Wire>(mine).ok_or_else(|| no_room::<T>(mine)))?;
        let own = (team.memory() == Memory::Own).then_some(own);
        let operation = (encoding::class::<T, M>(), M::NATIVE);
        // SAFETY: the memory is for this part, and both callers initialise it before `open`.
        let win = unsafe { Win::new::<T::Wire>(team.comm(), (mine, own), operation) }?;
        let (win, number) = team.adopt(win);
        Ok(Self { win, team: team.clone(), layout, number, types: PhantomData })
    }

    fn fill(&self, mut element: impl FnMut(usize) -> T) -> Result<()> {
        self.layout.part(self.team.rank()).enumerate().try_for_each(|(offset, index)| {
            let word = encode::<T, M>(element(index));
            // SAFETY: the offset is in this rank's part, and no rank has the window before `open`.
            unsafe { self.win.initialise(offset, word) }
        })
    }

    fn open(self) -> Result<Self> {
        self.win.sync()?;
        self.team.meet(format_args!("filled window {}", self.number)).map(|()| self)
    }

    /// Whether its operation is MPI's own, and not a loop of compare-and-swap.
    #[inline(always)]
    pub(crate) fn is_native(&self) -> bool {
        M::NATIVE.is_some_and(raw::is_sound::<T::Wire>)
    }

    /// The number of elements on all ranks together.
    pub fn len(&self) -> usize {
        self.layout.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The team that shares it.
    pub fn team(&self) -> &Team {
        &self.team
    }

    /// The global indices of the elements on `rank`.
    ///
    /// # Errors
    ///
    /// If there is no such rank.
    pub fn part(&self, rank: Rank) -> Result<Range<usize>> {
        self.layout.checked_part(rank)
    }

    /// Copies a range of elements, in one message for each rank that has some.
    ///
    /// Each element is a relaxed load of its own: together they are no snapshot.
    ///
    /// # Errors
    ///
    /// If the range is not within the window, or the copy does not fit in memory.
    pub fn read(&self, range: impl RangeBounds<usize>) -> Result<Vec<T>> {
        let mut range = self.resolve(range)?;
        let words =
            bytemuck::try_zeroed_vec(range.len()).map_err(|()| no_room::<T>(range.len()))?;
        let mut blocks = Vec::new();
        while !range.is_empty() {
            let start = self.layout.global(range.start)?;
            let len =
                (self.layout.part(start.rank).end.min(range.end) - range.start).min(READ_ELEMENTS);
            blocks.push(Block { start, len });
            range.start += len;
        }
        // SAFETY: the blocks are the range, cut where it passes from one rank to the next.
        let words = unsafe { self.win.read::<T::Wire>(&blocks, words) }?;
        Ok(words.into_iter().map(decode::<T, M>).collect())
    }

    fn resolve(&self, range: impl RangeBounds<usize>) -> Result<Range<usize>> {
        let len = self.len();
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&before) => before.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&last) => last.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => len,
        };
        if start <= end && end <= len {
            return Ok(start..end);
        }
        let problem = format_args!("{start}..{end} is not a range in a window of {len} elements");
        Err(Error::out_of_range(problem))
    }
}

fn no_room<T: Element>(len: usize) -> Error {
    let problem = format_args!("{len} elements of `{}` do not fit in memory", T::NAME);
    Error::new(ErrorKind::OutOfMemory, problem)
}

impl<T: Element, M: Mode> fmt::Debug for Window<T, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Window<{}, {:?}> of {} elements", T::NAME, M::default(), self.len())
    }
}
