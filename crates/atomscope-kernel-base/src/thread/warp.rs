//! Shuffles, votes and matches among the lanes of a warp.

use bytemuck::Pod;

use super::source::Source;
use crate::backend::Thread;

/// Some lanes of this thread's warp, this one among them.
///
/// Every lane of the set must make the same calls with the same set, though not from the same
/// line. Only [`sync`](Self::sync) orders memory. A shuffle whose source is outside the set
/// returns this lane's own value.
///
/// A whole warp is the fastest set. `#[kernel(block = ..)]` lets the compiler know of one, and
/// otherwise each call tests for it.
///
/// ```standalone_crate
/// use atomscope_kernel::prelude::*;
/// # atomscope_kernel::embed_ptx!();
///
/// /// Each group of lanes with equal keys does one add.
/// #[kernel]
/// fn count(t: Ctx, keys: &[u32], counts: &[Atomic<u32, Global>]) {
///     let key = keys[t.global_id()];
///     let same = t.warp().match_any(key);
///     if t.warp().lane() == same.trailing_zeros() {
///         counts[key as usize].add(same.count_ones(), Relaxed, Device);
///     }
/// }
///
/// # fn main() -> Result<(), atomscope_kernel::Error> {
/// let exec = Executor::host();
/// let (keys, mut counts) = (exec.upload(&[1, 0, 1, 1])?, exec.zeros(2)?);
/// exec.launch(Grid::new(1, 4), count(&keys, &mut counts))?;
/// assert_eq!(counts.download()?, [1, 3]);
/// # Ok(()) }
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Warp<'k> {
    thread: Thread<'k>,
    /// Has this lane's bit, without which PTX leaves every warp instruction undefined.
    mask: u32,
}

impl<'k> Warp<'k> {
    /// The number of lanes in a whole warp.
    pub const SIZE: u32 = 32;

    #[inline(always)]
    pub(crate) fn new(thread: Thread<'k>, mask: u32) -> Self {
        Self { thread, mask }
    }

    /// This thread's lane, from 0 to 31.
    #[inline(always)]
    pub fn lane(self) -> u32 {
        self.thread.lane()
    }

    /// The lanes in this set, one bit each.
    #[inline(always)]
    pub fn mask(self) -> u32 {
        self.mask
    }

    /// Those of these lanes that are in `mask`.
    ///
    /// # Panics
    ///
    /// If this lane is not one of them.
    #[inline(always)]
    #[track_caller]
    #[must_use]
    pub fn subset(self, mask: u32) -> Self {
        assert!(mask >> self.lane() & 1 == 1, "a lane must be in the mask that it gives");
        Self { mask: self.mask & mask, ..self }
    }

    /// Waits for these lanes, and makes their earlier writes visible to this one.
    #[doc(alias = "__syncwarp")]
    #[inline(always)]
    pub fn sync(self) {
        self.with_mask(|mask| self.thread.sync_warp(mask));
    }

    /// The `value` of the lane `source`.
    #[doc(alias = "__shfl_sync")]
    #[inline(always)]
    pub fn shuffle<T: Pod>(self, value: T, source: u32) -> T {
        self.exchange(value, Source::Lane(source))
    }

    /// The `value` of the lane `delta` below this one.
    #[doc(alias = "__shfl_up_sync")]
    #[inline(always)]
    pub fn shuffle_up<T: Pod>(self, value: T, delta: u32) -> T {
        self.exchange(value, Source::Below(delta))
    }

    /// The `value` of the lane `delta` above this one.
    #[doc(alias = "__shfl_down_sync")]
    #[inline(always)]
    pub fn shuffle_down<T: Pod>(self, value: T, delta: u32) -> T {
        self.exchange(value, Source::Above(delta))
    }

    /// The `value` of the lane whose number is this one's xor `bits`.
    #[doc(alias = "__shfl_xor_sync")]
    #[inline(always)]
    pub fn shuffle_xor<T: Pod>(self, value: T, bits: u32) -> T {
        self.exchange(value, Source::Xor(bits))
    }

    /// The mask of the lanes that vote `true`.
    #[doc(alias = "__ballot_sync", alias = "vote")]
    #[inline(always)]
    pub fn ballot(self, vote: bool) -> u32 {
        self.with_mask(|mask| self.thread.ballot(mask, vote))
    }

    /// Whether any lane votes `true`.
    #[doc(alias = "__any_sync")]
    #[inline(always)]
    pub fn any(self, vote: bool) -> bool {
        self.ballot(vote) != 0
    }

    /// Whether every lane votes `true`.
    #[doc(alias = "__all_sync")]
    #[inline(always)]
    pub fn all(self, vote: bool) -> bool {
        !self.any(!vote)
    }

    /// The mask of the lanes whose `value` has the same bits as this one's.
    #[doc(alias = "__match_any_sync")]
    #[inline(always)]
    pub fn match_any<T: Pod>(self, value: T) -> u32 {
        let words = || bytemuck::bytes_of(&value).chunks(4).map(word);
        self.with_mask(
            #[inline(always)]
            |mask| words().fold(mask, |same, word| same & self.thread.match_any(mask, word)),
        )
    }

    /// Whether every lane's `value` has the same bits.
    #[doc(alias = "__match_all_sync")]
    #[inline(always)]
    pub fn match_all<T: Pod>(self, value: T) -> bool {
        self.match_any(value) == self.mask
    }

    /// Gives a whole warp's mask as a constant. With any other, a GPU first has to find which lanes
    /// share it, at each instruction.
    #[inline(always)]
    fn with_mask<R>(self, operation: impl Fn(u32) -> R) -> R {
        if self.mask == u32::MAX { operation(u32::MAX) } else { operation(self.mask) }
    }

    #[inline(always)]
    fn exchange<T: Pod>(self, value: T, source: Source) -> T {
        if self.mask == u32::MAX {
            return by_words(value, |word| self.thread.shuffle_whole(word, source));
        }
        let lane = source.within(self.mask, self.lane());
        by_words(value, |word| self.thread.shuffle(self.mask, word, lane))
    }
}

#[inline(always)]
fn by_words<T: Pod>(mut value: T, exchange: impl Fn(u32) -> u32) -> T {
    for bytes in bytemuck::bytes_of_mut(&mut value).chunks_mut(4) {
        let received = exchange(word(bytes));
        bytes.copy_from_slice(&received.to_le_bytes()[..bytes.len()]);
    }
    value
}

/// Up to four bytes as the 32 bits that a warp instruction moves.
#[inline(always)]
fn word(bytes: &[u8]) -> u32 {
    let mut word = [0; 4];
    word[..bytes.len()].copy_from_slice(bytes);
    u32::from_le_bytes(word)
}
