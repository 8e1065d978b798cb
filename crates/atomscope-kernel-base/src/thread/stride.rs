//! The grid-stride loop.

use core::iter::FusedIterator;

/// One thread's indices, from [`Ctx::stride`](crate::Ctx::stride) or
/// [`Ctx::block_stride`](crate::Ctx::block_stride).
#[derive(Clone, Debug)]
#[must_use = "iterators do nothing unless consumed"]
pub struct Stride {
    next: usize,
    end: usize,
    step: usize,
    is_opaque: bool,
}

impl Stride {
    #[inline(always)]
    pub(super) fn new(id: usize, threads: usize, len: usize) -> Self {
        Self { next: id, end: len, step: threads, is_opaque: false }
    }

    /// The same loop, with no promise of which thread gets which index.
    ///
    /// Each index still goes to exactly one thread. A GPU runs the same code as without this. The
    /// host gives each thread a contiguous run, which its cache and prefetcher need. So use it
    /// where no result depends on which thread, warp or block gets which index, as when each thread
    /// adds its own sum to a total. Every thread must call it, before it takes an index.
    #[inline(always)]
    pub fn unordered(self) -> Self {
        let Self { next: id, end: len, step: threads, .. } = self;
        if cfg!(atomscope_device) {
            return self;
        }
        let (each, extra) = if len < threads { (0, len) } else { (len / threads, len % threads) };
        let next = id * each + id.min(extra);
        Self { next, end: len.min(next + each + usize::from(id < extra)), step: 1, ..self }
    }

    /// Hides from the compiler that the index rises evenly. It would keep a pointer for each slice
    /// and advance them all, which on a GPU costs more than working each address out.
    #[inline(always)]
    pub(super) fn opaque(self) -> Self {
        Self { is_opaque: true, ..self }
    }
}

impl Iterator for Stride {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let index = self.next;
        if index >= self.end {
            return None;
        }
        // To wrap, a loop would have to get through nearly 2^64 indices.
        self.next = match self.is_opaque {
            true => crate::backend::opaque_add(index, self.step),
            false => index.wrapping_add(self.step),
        };
        Some(index)
    }
}

impl FusedIterator for Stride {}
