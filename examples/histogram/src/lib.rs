//! A byte histogram. This file is compiled twice: for the host, and to PTX.

#![forbid(unsafe_code)]

use atomscope_kernel::prelude::*;

atomscope_kernel::embed_ptx!();

/// Adds the number of times that each value occurs in `bytes` to `counts`.
///
/// Each block counts into its own shared bins, where atomics are cheap, and then adds those to the
/// result. The bins have 32 bits, so one launch takes less than 4 GiB.
#[kernel]
pub fn histogram(
    t: Ctx,
    bytes: &[u8],
    counts: &[Atomic<u64, Global>],
    #[shared] bins: &[Atomic<u32, Shared>; 256],
) {
    for i in t.stride(bytes.len()) {
        bins[usize::from(bytes[i])].inc(Relaxed, Block);
    }
    t.barrier();
    for value in t.block_stride(bins.len()) {
        let count = bins[value].load(Relaxed, Block);
        if count > 0 {
            counts[value].add(count.into(), Relaxed, Device);
        }
    }
}
