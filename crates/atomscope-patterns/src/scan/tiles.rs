//! How the blocks of a single-pass scan learn what came before their tiles.
//!
//! This is Merrill and Garland's decoupled look-back. A block posts its tile's own total, combines
//! the posts before it until it meets one that covers all the earlier tiles, and then posts such a
//! one itself. Tiles are handed out by a counter, so a block waits only for blocks that are running.
//!
//! Word 0 counts the tiles handed out, and word 1 the blocks that have finished. Then each tile has
//! a word for every 4 bytes of a total. Each word carries the kind of post in its upper half, so a
//! post needs no order, and one that is half rewritten is seen to be.

use atomscope_kernel::prelude::*;
use bytemuck::Pod;

use super::collective::scan_from_lane_0;
use super::items::per_thread;
use crate::bits::{from_bits, to_bits};
use crate::reduce::{Operator, Scratch, warp_reduce};

const HEADER: usize = 2;

// The kinds of post.
const NONE: u32 = 0;
const OWN: u32 = 1;
const ALL_SO_FAR: u32 = 2;

/// The word of the scratch after those that hold a value from each warp.
const TICKET: usize = 32 * 4;

/// How many words a scan or a select of `len` items of `T` needs, with blocks of this many threads.
///
/// They start as zeroes, and each launch that succeeds leaves them so for the next. Two calls in one
/// launch need words of their own. [`inclusive_scan`](crate::inclusive_scan) has an example.
pub const fn scan_words<T>(len: usize, block_size: usize) -> usize {
    // A select's totals are counts of 8 bytes.
    let each = if size_of::<T>() > 8 { 4 } else { 2 };
    tile_count::<T>(len, block_size).saturating_mul(each).saturating_add(HEADER)
}

/// Even no items have a tile, whose block reports the total.
#[inline(always)]
pub(crate) const fn tile_count<T>(len: usize, block_size: usize) -> usize {
    let tile = block_size.saturating_mul(per_thread::<T>());
    len.saturating_sub(1) / if tile == 0 { 1 } else { tile } + 1
}

/// One block's part in a scan with totals of type `T`. Every thread of it makes the same calls.
pub(super) struct Tiles<'k, T, O> {
    t: Ctx<'k>,
    op: O,
    start: T,
    words: &'k [Atomic<u64, Global>],
    scratch: &'k Scratch,
    /// Whether a block may overwrite what the blocks of earlier tiles have read.
    is_ordered: bool,
}

impl<'k, T: Value + Pod, O: Operator<T>> Tiles<'k, T, O> {
    const WORDS: usize = size_of::<T>().div_ceil(4);

    #[inline(always)]
    #[track_caller]
    pub(super) fn new(
        t: Ctx<'k>,
        (op, start): (O, T),
        count: usize,
        words: &'k [Atomic<u64, Global>],
        scratch: &'k Scratch,
        is_ordered: bool,
    ) -> Self {
        let words = words
            .get(..HEADER + count * Self::WORDS)
            .expect("a scan has too few words: give it `scan_words` for this length and block");
        assert!(count <= 1 << 31, "a scan has too many tiles: use larger blocks");
        Self { t, op, start, words, scratch, is_ordered }
    }

    /// Takes the next tile. Once there is none, the block must not ask again.
    #[inline(always)]
    pub(super) fn next(&self) -> Option<usize> {
        let tile = self.first_thread_gets(|| self.words[0].fetch_inc(Relaxed, Device) as u32);
        if (tile as usize) < self.count() {
            return Some(tile as usize);
        }
        self.leave();
        None
    }

    /// The last block to get here zeroes the words.
    #[inline(always)]
    fn leave(&self) {
        self.t.barrier();
        let earlier = self.first_thread_gets(|| self.words[1].fetch_inc(AcqRel, Device) as u32);
        if earlier as usize + 1 == self.t.block_count() {
            for word in self.t.block_stride(self.words.len()) {
                self.words[word].store(0, Relaxed, Thread);
            }
        }
        // No thread may reuse the scratch before all have read it.
        self.t.barrier();
    }

    /// A barrier must come between two calls.
    #[inline(always)]
    fn first_thread_gets(&self, get: impl FnOnce() -> u32) -> u32 {
        let word = &self.scratch.words()[TICKET];
        if self.t.thread_id() == 0 {
            word.store(get(), Relaxed, Thread);
        }
        self.t.barrier();
        word.load(Relaxed, Thread)
    }

    #[inline(always)]
    fn count(&self) -> usize {
        (self.words.len() - HEADER) / Self::WORDS
    }

    /// Takes the total of this warp's items, and returns the start combined with all before them.
    /// Thread 0 of the last tile also sets `total`.
    #[inline(always)]
    pub(super) fn before_warp(&self, tile: usize, ours: T, total: &mut Option<T>) -> T {
        let (&Self { t, op, scratch, .. }, id) = (self, self.t.thread_id());
        if t.warp().lane() == 0 {
            scratch.set(id / 32, ours);
        }
        t.barrier();
        if id < 32 {
            let is_warp = id < t.block_size().div_ceil(32);
            let theirs = if is_warp { scratch.get(id) } else { op.identity() };
            let warps = scan_from_lane_0(t.warp(), op, theirs);
            let before = if tile == 0 { self.start } else { self.look_back(tile, warps.total) };
            let so_far = op.combine(before, warps.total);
            self.post(tile, ALL_SO_FAR, so_far);
            if id == 0 && tile + 1 == self.count() {
                *total = Some(so_far);
            }
            if is_warp {
                scratch.set(id, op.combine(before, warps.exclusive));
            }
        }
        t.barrier();
        scratch.get(id / 32)
    }

    /// The first warp reads a post with each lane, the nearest tiles first.
    #[inline(always)]
    fn look_back(&self, tile: usize, own: T) -> T {
        let (&Self { t, op, .. }, warp) = (self, self.t.warp());
        self.post(tile, OWN, own);
        let lanes = warp.mask().count_ones() as usize;
        let (mut before, mut end) = (op.identity(), tile);
        loop {
            // Lanes that fall before tile 0 have nothing to wait for, and count for nothing.
            let (theirs, is_before) = (end + warp.lane() as usize).overflowing_sub(lanes);
            let (mut kind, mut value) = (if is_before { OWN } else { NONE }, op.identity());
            loop {
                if kind == NONE {
                    (kind, value) = self.read(theirs);
                }
                if warp.all(kind != NONE) {
                    break;
                }
                t.spin();
            }
            let complete = warp.ballot(kind == ALL_SO_FAR);
            let counts = complete >> warp.lane() <= 1;
            let window = warp_reduce(warp, op, if counts { value } else { op.identity() });
            before = op.combine(window, before);
            if complete != 0 {
                break;
            }
            end -= lanes;
        }
        if self.is_ordered {
            fence(Acquire, Device);
            warp.sync();
        }
        before
    }

    #[inline(always)]
    fn post(&self, tile: usize, kind: u32, value: T) {
        if self.t.thread_id() != 0 {
            return;
        }
        if self.is_ordered {
            fence(Release, Device);
        }
        for index in 0..Self::WORDS {
            let word = u64::from(kind) << 32 | u64::from((to_bits(value) >> (32 * index)) as u32);
            self.words[HEADER + tile * Self::WORDS + index].store(word, Relaxed, Device);
        }
    }

    #[inline(always)]
    fn read(&self, tile: usize) -> (u32, T) {
        let (mut kind, mut bits) = (OWN | ALL_SO_FAR, 0);
        for index in 0..Self::WORDS {
            let word = self.words[HEADER + tile * Self::WORDS + index].load(Relaxed, Device);
            kind &= (word >> 32) as u32;
            bits |= u128::from(word as u32) << (32 * index);
        }
        (kind, from_bits(bits))
    }
}
