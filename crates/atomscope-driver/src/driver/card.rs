//! The limits of the simulated device: those of an H100, but few multiprocessors, so that grids
//! which are sized to fill it stay quick.

use atomscope_sim::Launch;

pub(crate) const MULTIPROCESSORS: u32 = 8;
pub(crate) const BLOCKS_PER_MULTIPROCESSOR: u32 = 32;
pub(crate) const RESIDENT_BLOCKS: u32 = MULTIPROCESSORS * BLOCKS_PER_MULTIPROCESSOR;
pub(crate) const THREADS_PER_MULTIPROCESSOR: u32 = 2048;
/// What a block can have without asking for more.
pub(crate) const DEFAULT_SHARED_BYTES: u32 = 48 << 10;
/// What each resident block takes besides its own.
pub(crate) const RESERVED_SHARED_BYTES: u32 = 1024;
pub(crate) const SHARED_BYTES_PER_MULTIPROCESSOR: u32 =
    Launch::MAX_SHARED_BYTES + RESERVED_SHARED_BYTES;
