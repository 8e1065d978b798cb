//! Scans and selects, with an operator that shows any change of order.

use atomscope_kernel::prelude::*;
use atomscope_patterns::op::Add;
use atomscope_patterns::*;

/// Composes two maps `x -> a * x + b`: it is associative, and not commutative.
pub fn compose() -> impl Operator<[u32; 2]> + Sync {
    Combine::new([1, 0], |[a, b]: [u32; 2], [c, d]: [u32; 2]| {
        [a.wrapping_mul(c), b.wrapping_mul(c).wrapping_add(d)]
    })
}

/// Each thread notes its block's scan and select, and those of its warp's lanes in `mask` or not.
#[kernel]
pub fn prefixes(
    t: Ctx,
    mask: u32,
    maps: &[[u32; 2]],
    scans: &[Slot<[[[u32; 2]; 3]; 2]>],
    counts: &[Slot<[[usize; 3]; 2]>],
    #[shared(uninit)] scratch: &Scratch,
) {
    fn parts<T>(prefix: Prefix<T>) -> [T; 3] {
        [prefix.exclusive, prefix.inclusive, prefix.total]
    }
    let (id, warp) = (t.global_id(), t.warp());
    let side = warp.subset(if mask >> warp.lane() & 1 == 1 { mask } else { !mask });
    let (map, keep) = (maps[id], maps[id][1] % 2 == 1);
    let block = block_scan(t, compose(), map, scratch);
    scans[id].set([parts(block), parts(warp_scan(side, compose(), map))]);
    counts[id].set([parts(block_select(t, keep, scratch)), parts(warp_select(side, keep))]);
}

/// An exclusive scan of `maps[skip..]`, which need not be aligned, in place.
#[kernel]
pub fn compose_in_place(
    t: Ctx,
    maps: &[Slot<[u32; 2]>],
    skip: usize,
    total: &Slot<[u32; 2]>,
    words: &[Atomic<u64, Global>],
    #[shared(uninit)] scratch: &Scratch,
) {
    let maps = &maps[skip..];
    if let Some(all) = exclusive_scan(t, compose(), [3, 4], maps, maps, words, scratch) {
        total.set(all);
    }
}

/// The running sums of some halfwords.
#[kernel]
pub fn running_sums(
    t: Ctx,
    input: &[u16],
    output: &[Slot<u16>],
    words: &[Atomic<u64, Global>],
    #[shared(uninit)] scratch: &Scratch,
) {
    inclusive_scan(t, Add, input, output, words, scratch);
}

/// Keeps, in place, the items of 12 bytes whose index and first word add up to no multiple of 3.
#[kernel]
pub fn thin_out(
    t: Ctx,
    items: &[Slot<[u32; 3]>],
    count: &Slot<usize>,
    words: &[Atomic<u64, Global>],
    #[shared(uninit)] scratch: &Scratch,
) {
    let keep = |index: usize, item: [u32; 3]| !(index + item[0] as usize).is_multiple_of(3);
    if let Some(kept) = select(t, items, keep, items, words, scratch) {
        count.set(kept);
    }
}

/// Finds the least value and the greatest, each with its place.
#[kernel]
pub fn both_extremes(
    t: Ctx,
    values: &[f32],
    found: &[Atomic<Indexed<f32>, Global>; 2],
    #[shared(uninit)] scratch: &Scratch,
) {
    let items = || t.stride(values.len()).map(|i| Indexed { value: values[i], index: i as u32 });
    let mut least = Reduction::new(t, ArgMin, &found[0], scratch);
    items().for_each(|item| least.push(item));
    least.finish(Device);
    items().for_each(|item| ArgMax.combine_into(&found[1], item, Device));
}
