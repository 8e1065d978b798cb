//! Waiting for an atomic, by polling. A lane that waits holds up its whole wave.

use super::Thread;

impl Thread<'_> {
    /// The length of a sleep is part of its instruction, so it does not grow.
    #[inline(always)]
    pub(crate) fn nap(self, _nanoseconds: u32) {
        self.spin();
    }
}

#[inline(always)]
pub(crate) fn wake(_address: usize, _count: usize) {}
