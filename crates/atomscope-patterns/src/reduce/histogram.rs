//! Counting items by bin, inside a kernel.

use atomscope::op::Add;
use atomscope_kernel::prelude::*;
use bytemuck::Pod;

use super::scatter::{OutOfRange, Scatter};
use super::stream::for_each;
use crate::bits::from_bits;

/// Shared memory has this many banks, so more copies of a bin would gain nothing.
pub(crate) const MAX_COPIES: usize = 32;

/// Adds one to `counts[bin(item)]` for each of `items`. The counts wrap.
///
/// Every thread of the grid must call it. If `private` has a cell for each bin, each block counts
/// there first; it need not be initialised. With several cells for each bin, up to 32, the
/// lanes of a warp spread over that many copies, and with 32 they never collide, whatever
/// the data. With too few cells, or `&[]`, this is a [`Scatter`] of ones.
///
/// ```standalone_crate
/// use atomscope_kernel::prelude::*;
/// use atomscope_patterns::histogram;
/// # atomscope_kernel::embed_ptx!();
///
/// #[kernel]
/// fn by_decade(
///     t: Ctx,
///     ages: &[u8],
///     counts: &[Atomic<u64, Global>],
///     #[shared(uninit)] private: &[Atomic<u32, Shared>; 512],
/// ) {
///     let decade = |age| usize::from(age / 10);
///     histogram(t, ages, decade, counts, private, Device).expect("no one is that old");
/// }
///
/// # fn main() -> Result<(), atomscope_kernel::Error> {
/// let exec = Executor::host();
/// let (ages, mut counts) = (exec.upload(&[4, 27, 21])?, exec.zeros(3)?);
/// exec.launch(Grid::new(2, 32), by_decade(&ages, &mut counts))?;
/// assert_eq!(counts.download()?, [1, 0, 2]);
/// # Ok(()) }
/// ```
///
/// # Errors
///
/// In each thread that met a bin out of range. Those items are left out, and all others counted.
#[inline(always)]
pub fn histogram<T: Pod, N: Integer, Sp: Space>(
    t: Ctx<'_>,
    items: &[T],
    mut bin: impl FnMut(T) -> usize,
    counts: &[Atomic<N, Sp>],
    private: &[Atomic<u32, Shared>],
    scope: impl Scope,
) -> Result<(), OutOfRange> {
    if !has_room(t, items.len(), counts.len(), private.len()) {
        let mut scatter = Scatter::new(t, Add, counts, &[], scope);
        let mut outcome = Ok(());
        for index in t.stride(items.len()).unordered() {
            outcome = scatter.push(bin(items[index]), N::one()).and(outcome);
        }
        scatter.finish();
        return outcome;
    }
    count_privately(t, items, bin, counts, private, scope)
}

/// Whether each bin has a private cell, which a block's share of the items cannot wrap.
#[inline(always)]
pub(crate) fn has_room(t: Ctx<'_>, items: usize, bins: usize, cells: usize) -> bool {
    items >> 31 < t.block_count() && (1..=cells).contains(&bins)
}

/// A [`histogram`] that [`has_room`].
#[inline(always)]
pub(crate) fn count_privately<T: Pod, N: Integer, Sp: Space>(
    t: Ctx<'_>,
    items: &[T],
    bin: impl FnMut(T) -> usize,
    counts: &[Atomic<N, Sp>],
    private: &[Atomic<u32, Shared>],
    scope: impl Scope,
) -> Result<(), OutOfRange> {
    let copies = Copies::new(t, private, counts.len());
    // Knowing this much, the compiler drops the range check where a byte is its own bin.
    let outcome = if size_of::<T>() == 1 && copies.bins == 256 {
        Copies { bins: 256, ..copies }.count(t, items, bin)
    } else {
        copies.count(t, items, bin)
    };
    t.barrier();
    for index in t.block_stride(counts.len()) {
        match copies.total(index) {
            0 => {}
            total => counts[index].add(N::from_le(from_bits(total.into())), Relaxed, scope),
        }
    }
    // No thread may reuse the private cells before all have read them.
    t.barrier();
    outcome
}

/// A block's bins. The copies of one bin are neighbours, so each lane keeps to its own banks.
#[derive(Clone, Copy)]
struct Copies<'k> {
    /// Exactly `bins * copies` of them.
    cells: &'k [Atomic<u32, Shared>],
    bins: usize,
    copies: u32,
    /// This thread's copy, below `copies`.
    mine: u32,
}

impl<'k> Copies<'k> {
    #[inline(always)]
    fn new(t: Ctx<'_>, private: &'k [Atomic<u32, Shared>], bins: usize) -> Self {
        let copies = (private.len() as u32 / bins as u32).clamp(1, MAX_COPIES as u32);
        let cells = &private[..bins * copies as usize];
        for index in t.block_stride(cells.len()) {
            cells[index].store(0, Relaxed, Block);
        }
        t.barrier();
        Self { cells, bins, copies, mine: t.thread_id() as u32 % copies }
    }

    #[inline(always)]
    fn count<T: Pod>(
        self,
        t: Ctx<'_>,
        items: &[T],
        mut bin: impl FnMut(T) -> usize,
    ) -> Result<(), OutOfRange> {
        let ours = self.cells[self.mine as usize..].as_ptr();
        // In bytes and 32 bits, so that an address is one multiply-add.
        let stride = self.copies * size_of::<u32>() as u32;
        let mut stray = 0;
        for_each(
            t,
            items,
            #[inline(always)]
            |item| match bin(item) {
                // SAFETY: `mine + index * copies` is below `bins * copies`. A second check here
                // would double the instructions for each item.
                index if index < self.bins => unsafe {
                    (*ours.byte_add(index * stride as usize)).inc(Relaxed, Block);
                },
                index => stray = index,
            },
        );
        // There is a bin 0, so that index is never the stray one.
        if stray == 0 { Ok(()) } else { Err(OutOfRange { index: stray, len: self.bins }) }
    }

    /// Neighbouring threads start at different copies, and so in different banks.
    #[inline(always)]
    fn total(self, bin: usize) -> u32 {
        let cell = |copy: u32| &self.cells[bin * self.copies as usize + copy as usize];
        let wrap = |copy: u32| if copy < self.copies { copy } else { copy - self.copies };
        (0..self.copies).map(|turn| cell(wrap(self.mine + turn)).load(Relaxed, Block)).sum()
    }
}
