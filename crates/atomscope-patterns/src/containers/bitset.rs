//! A set of small numbers, one bit each.

use atomscope_kernel::prelude::*;

/// A set of the numbers below 32 times the length of a slice of words.
///
/// The number `n` is bit `n % 32` of word `n / 32`, so zeroes are the empty set. Its atomics are
/// relaxed: it tells which thread was first, and publishes nothing else. Each method panics on a
/// number that has no word.
///
/// ```standalone_crate
/// use atomscope_kernel::prelude::*;
/// use atomscope_patterns::Bitset;
/// # atomscope_kernel::embed_ptx!();
///
/// #[kernel]
/// fn distinct(t: Ctx, bytes: &[u8], seen: &[Atomic<u32, Global>], count: &Atomic<u32, Global>) {
///     for i in t.stride(bytes.len()) {
///         if Bitset::new(seen, Device).insert(bytes[i].into()) {
///             count.inc(Relaxed, Device);
///         }
///     }
/// }
///
/// # fn main() -> Result<(), atomscope_kernel::Error> {
/// let exec = Executor::host();
/// let (bytes, mut seen, mut count) = (exec.upload(b"banana")?, exec.zeros(8)?, exec.zeros(1)?);
/// exec.launch(Grid::for_items(6), distinct(&bytes, &mut seen, &mut count))?;
/// assert_eq!(count.download()?, [3]);
/// # Ok(()) }
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Bitset<'k, Sp: Space, S: Scope> {
    words: &'k [Atomic<u32, Sp>],
    scope: S,
}

impl<'k, Sp: Space, S: Scope> Bitset<'k, Sp, S> {
    /// A handle on the set in `words`. `scope` must cover all who use it.
    #[inline(always)]
    pub fn new(words: &'k [Atomic<u32, Sp>], scope: S) -> Self {
        Self { words, scope }
    }

    /// Whether `number` is in the set.
    #[inline(always)]
    #[track_caller]
    pub fn contains(&self, number: usize) -> bool {
        self.words[number / 32].load(Relaxed, self.scope) & bit(number) != 0
    }

    /// Adds `number`, and says whether it was absent. If it is there, that costs only a load.
    #[inline(always)]
    #[track_caller]
    pub fn insert(&self, number: usize) -> bool {
        !self.contains(number)
            && self.words[number / 32].fetch_or(bit(number), Relaxed, self.scope) & bit(number) == 0
    }

    /// Takes `number` out, and says whether it was there.
    #[inline(always)]
    #[track_caller]
    pub fn remove(&self, number: usize) -> bool {
        self.words[number / 32].fetch_and(!bit(number), Relaxed, self.scope) & bit(number) != 0
    }
}

#[inline(always)]
fn bit(number: usize) -> u32 {
    1 << (number % 32)
}
