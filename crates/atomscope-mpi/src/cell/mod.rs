//! [`Remote`]: one element of a window. Loads, stores, compare-and-swap and waiting.

mod arithmetic;

use std::time::{Duration, Instant};
use std::{fmt, thread};

use atomscope::order::{LoadOrder, Relaxed, StoreOrder};
use mpi::Rank;

use crate::element::Element;
use crate::encoding::{decode, encode};
use crate::error::Result;
use crate::layout::Address;
use crate::mode::{Mixed, Mode, Replaces};
use crate::order::RemoteOrder;
use crate::window::Window;

/// One element of a [`Window`], on this rank or another.
///
/// It has the methods of [`atomscope::Atomic`] that its window's [`Mode`] allows, with the same
/// results. They take a [`RemoteOrder`] and no scope, and return a `Result`. Each has taken effect
/// at the element's rank when it returns.
///
/// ```standalone_crate
/// use atomscope_mpi::prelude::*;
///
/// let universe = mpi::initialize().unwrap();
/// let team = Team::new(&universe.world())?;
/// let window = Window::<u64>::new(&team, 2 * team.size() as usize, 0)?;
///
/// let next = (team.rank() + 1) % team.size();
/// window.cell_on(next, 0)?.store(7, Relaxed)?;
/// window.cell_on(next, 1)?.inc(Release)?;
///
/// window.cell_on(team.rank(), 1)?.wait_until(Acquire, |flag| flag == 1)?;
/// assert_eq!(window.cell_on(team.rank(), 0)?.load(Relaxed)?, 7);
/// # Ok::<(), atomscope_mpi::Error>(())
/// ```
pub struct Remote<'w, T: Element, M: Mode = Mixed> {
    window: &'w Window<T, M>,
    /// Always in the window.
    at: Address,
}

impl<T: Element, M: Mode> Window<T, M> {
    /// The element with this global index.
    ///
    /// # Errors
    ///
    /// If there is none.
    #[inline]
    pub fn cell(&self, index: usize) -> Result<Remote<'_, T, M>> {
        Ok(Remote { window: self, at: self.layout.global(index)? })
    }

    /// The element at `index` in the part on `rank`.
    ///
    /// # Errors
    ///
    /// If there is no such rank, or its part is not that long.
    #[inline]
    pub fn cell_on(&self, rank: Rank, index: usize) -> Result<Remote<'_, T, M>> {
        Ok(Remote { window: self, at: self.layout.on(rank, index)? })
    }
}

impl<T: Element, M: Mode> Remote<'_, T, M> {
    /// The rank that holds it.
    pub fn rank(&self) -> Rank {
        self.at.rank
    }

    /// Reads the value.
    #[inline]
    pub fn load<O: RemoteOrder + LoadOrder>(&self, _order: O) -> Result<T> {
        self.ordered::<O, _>(|| self.fetch(None))
    }

    /// Writes `value`.
    #[inline]
    pub fn store<O: RemoteOrder + StoreOrder>(&self, value: T, _order: O) -> Result<()>
    where
        M: Replaces,
    {
        self.ordered::<O, _>(|| match self.window.is_native() {
            true => self.send(encode::<T, M>(value)),
            false => self.change(|_| value).map(drop),
        })
    }

    /// Writes `value`, and returns the old value.
    #[inline]
    pub fn swap<O: RemoteOrder>(&self, value: T, _order: O) -> Result<T>
    where
        M: Replaces,
    {
        self.ordered::<O, _>(|| match self.window.is_native() {
            true => self.fetch(Some(encode::<T, M>(value))),
            false => self.change(|_| value),
        })
    }

    /// Loads until `is_done` accepts the value, and returns that value.
    ///
    /// Between loads it serves the operations aimed at this rank, and yields the processor. Wait on
    /// a cell of your own rank where you can: that sends no messages.
    pub fn wait_until<O: RemoteOrder + LoadOrder>(
        &self,
        _order: O,
        mut is_done: impl FnMut(T) -> bool,
    ) -> Result<T> {
        self.ordered::<O, _>(|| self.poll(|value| is_done(value).then_some(value)))
    }

    /// As [`wait_until`](Self::wait_until), but it returns `None` once `timeout` has passed.
    ///
    /// It looks at the clock between loads, and a load from a rank that is not calling MPI can
    /// block.
    pub fn wait_timeout<O: RemoteOrder + LoadOrder>(
        &self,
        _order: O,
        timeout: Duration,
        mut is_done: impl FnMut(T) -> bool,
    ) -> Result<Option<T>> {
        let start = Instant::now();
        self.ordered::<O, _>(|| {
            self.poll(|value| match is_done(value) {
                true => Some(Some(value)),
                false => (start.elapsed() >= timeout).then_some(None),
            })
        })
    }

    fn poll<R>(&self, mut verdict: impl FnMut(T) -> Option<R>) -> Result<R> {
        loop {
            if let Some(result) = verdict(self.load(Relaxed)?) {
                return Ok(result);
            }
            // A load from one's own rank need not make progress.
            self.window.team.progress()?;
            thread::yield_now();
        }
    }

    /// Earlier operations are complete already, and so will `operation` be. What is left of an
    /// order is to keep this process's own reads and writes on their side of it.
    #[inline(always)]
    fn ordered<O: RemoteOrder, R>(&self, operation: impl FnOnce() -> Result<R>) -> Result<R> {
        self.sync_if(O::RELEASES)?;
        let result = operation()?;
        self.sync_if(O::ACQUIRES).map(|()| result)
    }

    #[inline(always)]
    fn sync_if(&self, needed: bool) -> Result<()> {
        if needed { self.window.win.sync() } else { Ok(()) }
    }

    /// Does the mode's own operation, or with no operand only reads.
    #[inline(always)]
    fn fetch(&self, operand: Option<T::Wire>) -> Result<T> {
        // SAFETY: the address is in the window, whose words these are.
        unsafe { self.window.win.fetch(self.at, operand) }.map(decode::<T, M>)
    }

    /// Does the mode's own operation.
    #[inline(always)]
    fn send(&self, operand: T::Wire) -> Result<()> {
        // SAFETY: as in `fetch`.
        unsafe { self.window.win.apply(self.at, operand) }
    }

    /// Only for a window that is not native, as are the two below.
    #[inline(always)]
    fn compare_and_swap(&self, current: T, new: T) -> Result<Result<T, T>> {
        let (current, new) = (encode::<T, M>(current), encode::<T, M>(new));
        // SAFETY: as in `fetch`.
        let found = unsafe { self.window.win.compare_and_swap(self.at, current, new) }?;
        Ok(if found == current { Ok(decode::<T, M>(found)) } else { Err(decode::<T, M>(found)) })
    }

    #[inline(always)]
    fn change(&self, new: impl Fn(T) -> T) -> Result<T> {
        let (Ok(old) | Err(old)) = self.try_change(false, |old| Some(new(old)))?;
        Ok(old)
    }

    /// With `syncs`, whatever `new` does is ordered after the read and before the write.
    #[inline(always)]
    fn try_change(&self, syncs: bool, mut new: impl FnMut(T) -> Option<T>) -> Result<Result<T, T>> {
        let mut seen = self.fetch(None)?;
        loop {
            self.sync_if(syncs)?;
            let Some(new) = new(seen) else { return Ok(Err(seen)) };
            self.sync_if(syncs)?;
            match self.compare_and_swap(seen, new)? {
                Ok(old) => return Ok(Ok(old)),
                Err(found) => seen = found,
            }
        }
    }
}

impl<T: Element> Remote<'_, T, Mixed> {
    /// Writes `new` if the value has the bits of `current`. The inner result has the value that it
    /// found, as `Ok` if it wrote.
    #[inline]
    pub fn compare_exchange<O: RemoteOrder, F: RemoteOrder + LoadOrder>(
        &self,
        current: T,
        new: T,
        _success: O,
        _failure: F,
    ) -> Result<Result<T, T>> {
        self.ordered::<O, _>(|| self.ordered::<F, _>(|| self.compare_and_swap(current, new)))
    }

    /// The same as [`compare_exchange`](Self::compare_exchange), since MPI has no weaker form.
    #[inline]
    pub fn compare_exchange_weak<O: RemoteOrder, F: RemoteOrder + LoadOrder>(
        &self,
        current: T,
        new: T,
        success: O,
        failure: F,
    ) -> Result<Result<T, T>> {
        self.compare_exchange(current, new, success, failure)
    }

    /// Replaces the value with what `f` makes of it, and returns the old value.
    ///
    /// `f` runs again whenever another rank gets in between. The write has `set_order`, and the
    /// reads `fetch_order`.
    #[inline]
    pub fn update<O: RemoteOrder, F: RemoteOrder + LoadOrder>(
        &self,
        set_order: O,
        fetch_order: F,
        mut f: impl FnMut(T) -> T,
    ) -> Result<T> {
        let (Ok(old) | Err(old)) = self.try_update(set_order, fetch_order, |old| Some(f(old)))?;
        Ok(old)
    }

    /// As [`update`](Self::update), but if `f` returns `None` it writes nothing, and the inner
    /// result has the value as `Err`.
    #[inline]
    pub fn try_update<O: RemoteOrder, F: RemoteOrder + LoadOrder>(
        &self,
        _set_order: O,
        _fetch_order: F,
        f: impl FnMut(T) -> Option<T>,
    ) -> Result<Result<T, T>> {
        let result = self.try_change(O::RELEASES || F::ACQUIRES, f)?;
        self.sync_if(O::ACQUIRES).map(|()| result)
    }
}

impl<T: Element, M: Mode> Clone for Remote<'_, T, M> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Element, M: Mode> Copy for Remote<'_, T, M> {}

impl<T: Element, M: Mode> fmt::Debug for Remote<'_, T, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "element {} on rank {} of a {:?}", self.at.offset, self.at.rank, self.window)
    }
}
