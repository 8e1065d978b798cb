//! A kernel's opening stride loop, run for a whole block by its first thread.
//!
//! Each thread would step through memory by the size of the grid, and miss the cache every time.
//! Round by round, the block's indices are contiguous instead. Every index keeps its block, and
//! each thread's keep their order, so this is one of the schedules that a GPU could have run.
//! `#[kernel]` picks the loops for which it makes no difference who runs an index.

use std::cell::Cell;

use super::Thread;

/// The indices of all the threads of a block, in rising order.
#[derive(Debug)]
pub struct Rounds<'k> {
    next: usize,
    /// Thread 0's index in this round.
    first: usize,
    /// The end of this round.
    end: usize,
    len: usize,
    block_size: usize,
    thread_count: usize,
    acting_for: &'k Cell<Option<usize>>,
}

impl<'k> Rounds<'k> {
    /// Thread 0 runs before the others start, and leaves them nothing. If the kernel has nothing
    /// after the loop either, they need not start.
    #[inline(always)]
    pub(crate) fn new(thread: Thread<'k>, len: usize, ends_kernel: bool) -> Self {
        let Thread { id, block_size, block_id, block_count, runner } = thread;
        if ends_kernel {
            runner.block.started.set(block_size);
        }
        let (first, len) = (block_id * block_size, if id == 0 { len } else { 0 });
        Self {
            next: first,
            first,
            end: len.min(first + block_size),
            len,
            block_size,
            thread_count: block_count * block_size,
            acting_for: &runner.block.acting_for,
        }
    }
}

impl Iterator for Rounds<'_> {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        if self.next >= self.end {
            std::hint::cold_path();
            self.first = self.first.saturating_add(self.thread_count);
            if self.first >= self.len {
                return None;
            }
            self.next = self.first;
            self.end = self.len.min(self.first.saturating_add(self.block_size));
        }
        self.next += 1;
        Some(self.next - 1)
    }
}

impl Drop for Rounds<'_> {
    /// Only a panic leaves such a loop early, and its report names the thread whose index it was.
    #[inline(always)]
    fn drop(&mut self) {
        if self.first < self.len {
            self.acting_for.set(Some((self.next - self.first).saturating_sub(1)));
        }
    }
}
