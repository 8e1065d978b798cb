//! Kernels that use shared memory and block barriers.

use atomscope_kernel::prelude::*;

/// Reverses each block's part of `values` through a tile that is sized at launch.
#[kernel]
pub fn reverse(t: Ctx, values: &[Slot<u64>], #[shared(uninit)] tile: &[Slot<u64, Shared>]) {
    let part = &values[t.block_id() * tile.len()..][..tile.len()];
    t.block_stride(tile.len()).for_each(|i| tile[i].set(part[i].get()));
    t.barrier();
    t.block_stride(tile.len()).for_each(|i| part[i].set(tile[tile.len() - 1 - i].get()));
}

/// Adds to several parts of odd sizes, which must start at zero and not overlap.
#[kernel]
pub fn parts(
    t: Ctx,
    #[shared] bytes: &[Atomic<u8, Shared>],
    #[shared] one: &Atomic<f64, Shared>,
    sums: &[Slot<[u32; 4]>],
    #[shared] shorts: &[Atomic<u16, Shared>],
    #[shared] words: &[Atomic<u32, Shared>; 3],
) {
    bytes.iter().for_each(|cell| cell.add(1, Relaxed, Block));
    one.add(2.0, Relaxed, Block);
    shorts.iter().for_each(|cell| cell.add(3, Relaxed, Block));
    words.iter().for_each(|cell| cell.add(4, Relaxed, Block));
    t.barrier();
    if t.thread_id() == 0 {
        sums[t.block_id()].set([
            bytes.iter().map(|cell| u32::from(cell.load(Relaxed, Block))).sum(),
            one.load(Relaxed, Block) as u32,
            shorts.iter().map(|cell| u32::from(cell.load(Relaxed, Block))).sum(),
            words.iter().map(|cell| cell.load(Relaxed, Block)).sum(),
        ]);
    }
}

/// The shape that rustc compiles to two barriers: the same test on either side of one.
#[kernel]
pub fn duplicated_barrier(t: Ctx, out: &[Slot<u32>], #[shared(uninit)] note: &Slot<u32, Shared>) {
    let id = t.thread_id();
    if id.is_multiple_of(3) {
        if id == 0 {
            note.set(41 + t.block_id() as u32);
        }
        // Written out twice, so that there are two whatever the optimiser does.
        t.barrier();
        out[t.global_id()].set(note.get());
    } else {
        t.barrier();
        out[t.global_id()].update(|old| old + 1000 + note.get());
    }
}

/// The same with one barrier in the source, which the optimiser may copy.
#[kernel]
pub fn threaded_barrier(t: Ctx, out: &[Slot<u32>], #[shared] count: &Atomic<u32, Shared>) {
    let chosen = t.thread_id().is_multiple_of(3);
    if chosen {
        count.add(1, Relaxed, Block);
    }
    t.barrier();
    if chosen {
        out[t.global_id()].set(count.load(Relaxed, Block));
    }
}
