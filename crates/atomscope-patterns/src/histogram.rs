//! Counting items by bin, inside a kernel.

use atomscope::op::Add;
use atomscope_kernel::prelude::*;
use bytemuck::Pod;

use crate::{OutOfRange, Scatter, for_each};

/// Shared memory has this many banks, so more copies of a bin would gain nothing.
pub(crate) const MAX_COPIES: usize = 32;

/// Adds one to `counts[bin(item)]` for each of `items`. The counts wrap.
///
/// Every thread of the grid must call it. If `private` has a cell for each bin, each block counts
/// there first; it need not be initialised. With room for 2, 4 and so on up to 32 cells for each
/// bin, the lanes of a warp spread over that many copies, and with 32 they never collide, whatever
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
    let mut outcome = Ok(());
    // A block's share of the items must not wrap a private count.
    let fits = items.len() >> 31 < t.block_count();
    if !fits || !(1..=private.len()).contains(&counts.len()) {
        let mut scatter = Scatter::new(t, Add, counts, &[], scope);
        for index in t.stride(items.len()) {
            outcome = scatter.push(bin(items[index]), N::one()).and(outcome);
        }
        scatter.finish();
        return outcome;
    }
    let copies = Copies::new(t, private, counts.len());
    for_each(
        t,
        items,
        #[inline(always)]
        |item| match bin(item) {
            index if index < counts.len() => copies.count(index),
            index => outcome = Err(OutOfRange { index, len: counts.len() }),
        },
    );
    t.barrier();
    for index in t.block_stride(counts.len()) {
        match copies.total(index) {
            0 => {}
            total => counts[index].add(wrapped(total), Relaxed, scope),
        }
    }
    // No thread may reuse the private cells before all have read them.
    t.barrier();
    outcome
}

/// A block's bins. The copies of one bin are neighbours, so each lane keeps to its own banks.
struct Copies<'k> {
    /// `copies` of them for each bin.
    cells: &'k [Atomic<u32, Shared>],
    copies: u32,
    mine: u32,
}

impl<'k> Copies<'k> {
    #[inline(always)]
    fn new(t: Ctx<'_>, private: &'k [Atomic<u32, Shared>], bins: usize) -> Self {
        let copies = 1 << (private.len() as u32 / bins as u32).min(MAX_COPIES as u32).ilog2();
        let cells = &private[..bins * copies as usize];
        for index in t.block_stride(cells.len()) {
            cells[index].store(0, Relaxed, Block);
        }
        t.barrier();
        Self { cells, copies, mine: t.thread_id() as u32 % copies }
    }

    #[inline(always)]
    fn count(&self, bin: usize) {
        self.cell(bin, self.mine).inc(Relaxed, Block);
    }

    /// Neighbouring threads start at different copies, and so in different banks.
    #[inline(always)]
    fn total(&self, bin: usize) -> u32 {
        (0..self.copies).map(|turn| self.cell(bin, turn ^ self.mine).load(Relaxed, Block)).sum()
    }

    #[inline(always)]
    fn cell(&self, bin: usize, copy: u32) -> &Atomic<u32, Shared> {
        &self.cells[(bin as u32 * self.copies + copy) as usize]
    }
}

/// `count as N`.
#[inline(always)]
fn wrapped<N: Integer>(count: u32) -> N {
    N::from_le(bytemuck::pod_read_unaligned(&u128::from(count).to_le_bytes()[..size_of::<N>()]))
}
