//! What the blocks of one cluster share. They all run on one OS thread.

use std::cell::Cell;

#[derive(Clone, Default)]
#[repr(align(16))]
struct SharedUnit(#[allow(dead_code)] Cell<[u8; 16]>);

pub(crate) struct Cluster {
    /// Every block's shared memory, which so lasts as long as any of them may use it.
    shared: Box<[SharedUnit]>,
    shared_bytes: usize,
    pub(crate) blocks: usize,
    /// How many times a whole block has arrived at the barrier, over all its uses.
    pub(crate) arrivals: Cell<usize>,
    /// Whether some block has ended.
    pub(crate) has_lost_a_block: Cell<bool>,
}

impl Cluster {
    /// Each block gets `shared_bytes` zeroes, which is a multiple of 16.
    pub(crate) fn new(blocks: usize, shared_bytes: usize) -> Self {
        let units = blocks * shared_bytes / size_of::<SharedUnit>();
        Self {
            shared: vec![SharedUnit::default(); units].into(),
            shared_bytes,
            blocks,
            arrivals: Cell::new(0),
            has_lost_a_block: Cell::new(false),
        }
    }

    #[inline(always)]
    pub(super) fn shared_memory(&self, rank: usize) -> *mut u8 {
        self.shared.as_ptr().cast_mut().cast::<u8>().wrapping_add(rank * self.shared_bytes)
    }
}
