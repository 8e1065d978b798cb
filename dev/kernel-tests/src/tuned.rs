//! Kernels with a fixed size of block, barriers that vote, and wide loads.

use atomscope_kernel::Vectors;
use atomscope_kernel::prelude::*;

/// What a thread knows about its place, and what some shuffles give it.
pub type Report = [u32; 16];

/// Not inlined, so that the size is not a constant here.
#[inline(never)]
fn size_at_a_distance(t: Ctx<'_>) -> u32 {
    t.block_size() as u32
}

#[inline(always)]
fn report(t: Ctx<'_>, delta: u32, out: &[Slot<Report>]) {
    let (index, size, warp, id) = (t.thread_idx(), t.block_dim(), t.warp(), t.global_id() as u32);
    for i in t.stride(out.len()) {
        out[i].set([
            index.x,
            index.y,
            index.z,
            size.x << 16 | size.y << 8 | size.z,
            t.global_idx().y as u32,
            t.block_id() as u32,
            t.block_count() as u32,
            t.thread_count() as u32,
            size_at_a_distance(t),
            id,
            warp.lane(),
            warp.mask(),
            warp.shuffle(id, delta),
            warp.shuffle_up(id, delta),
            warp.shuffle_down(id, delta),
            warp.shuffle_xor(id, delta),
        ]);
    }
}

/// Reports on a block of any size.
#[kernel]
pub fn report_free(t: Ctx, delta: u32, out: &[Slot<Report>]) {
    report(t, delta, out);
}

/// Reports on a line of threads.
#[kernel(block = 2 * Warp::SIZE)]
pub fn report_line(t: Ctx, delta: u32, out: &[Slot<Report>]) {
    report(t, delta, out);
}

/// Reports on a box of threads.
#[kernel(block = (X, Y, Z), instances(<8, 4, 1>, <5, 3, 3>, <1, 1, 64>))]
pub fn report_box<const X: usize, const Y: usize, const Z: usize>(
    t: Ctx,
    delta: u32,
    out: &[Slot<Report>],
) {
    report(t, delta, out);
}

/// Votes on whether a thread's number is below `ayes`, and passes a value on across the vote.
#[kernel]
pub fn vote(
    t: Ctx,
    ayes: usize,
    out: &[Slot<[usize; 4]>],
    #[shared(uninit)] notes: &[Slot<usize, Shared>; 100],
) {
    let (id, aye) = (t.thread_id(), t.thread_id() < ayes);
    notes[id].set(id);
    let count = t.barrier_count(aye);
    let next = notes[(id + 1) % t.block_size()].get();
    out[t.global_id()].set([count, t.barrier_any(aye).into(), t.barrier_all(aye).into(), next]);
}

/// One warp votes at a barrier where the other only waits.
#[kernel]
pub fn vote_or_wait(t: Ctx) {
    if t.thread_id() < 32 { _ = t.barrier_any(true) } else { t.barrier() }
}

/// One thread copies `input[skip..]` by vectors, and notes how many items came before and after.
#[kernel(instances(<u8, 1>, <u8, 2>, <u8, 16>, <u16, 2>, <u32, 2>, <u32, 4>, <u64, 4>, <[u16; 2], 4>))]
pub fn copy_wide<T: bytemuck::Pod, const N: usize>(
    t: Ctx,
    input: &[T],
    skip: usize,
    out: &[Slot<T>],
    ends: &Slot<[usize; 2]>,
) {
    let (head, body, tail) = Vectors::<T, N>::split(&input[skip..]);
    let (low, high) = body.split_at(body.len() / 2);
    let mut slots = out.iter();
    let mut put = |items: &[T]| items.iter().zip(&mut slots).for_each(|(&item, to)| to.set(item));
    put(head);
    t.stride(low.len()).for_each(|i| put(&low.load(i)));
    t.stride(high.len()).for_each(|i| put(&high.load(i)));
    put(tail);
    ends.set([head.len(), tail.len()]);
}

/// Reads arrays, a single value and cells, each in its own way.
#[kernel(block = 2)]
pub fn read_each(t: Ctx, quads: &[[f32; 4]], pair: &[u16; 2], cells: &[Slot<u64>]) {
    let (i, [low, high]) = (t.global_id(), *pair);
    cells[i].update(|old| old + quads[i].iter().sum::<f32>() as u64 + u64::from(low ^ high));
}

/// Reads a pair in a kernel that does not fix its block, so with no more alignment than a `u16`'s.
#[kernel]
pub fn add_pair(_: Ctx, pair: &[u16; 2], sum: &Slot<u16>) {
    sum.set(pair[0] + pair[1]);
}
