//! Kernels that use the map, the queue and the scan.

use atomscope_kernel::prelude::*;
use atomscope_patterns::{Map, MapReader, Queue, Scratch, inclusive_scan, op::Add};

/// Adds 1 to the value of each key.
#[kernel]
pub fn group_by(t: Ctx, keys: &[u64], sums: Map<'_, u64, i64>) {
    for i in t.stride(keys.len()).unordered() {
        sums.insert_or_combine(keys[i], 1, Add).expect("there is room");
    }
}

/// Looks up the keys `first..end`, which it reads from no memory. `hits` of them have the value 1.
#[kernel]
pub fn find_range(_t: Ctx, map: MapReader<'_, u64, i64>, first: u64, end: u64, hits: i64) {
    assert!((first..end).filter_map(|key| map.get(key)).sum::<i64>() == hits);
}

/// Each thread pushes 1 to `rounds`, or pops as many, or both in turn. All add up what they pop.
#[kernel]
pub fn relay(t: Ctx, queue: Queue<'_, u64>, rounds: u64, both: bool, sum: &Atomic<u64, Global>) {
    let mut popped = 0;
    for item in 1..=rounds {
        while (both || t.block_id() == 0) && queue.push(t, item).is_err() {
            t.spin();
        }
        if both || t.block_id() == 1 {
            popped += loop {
                match queue.pop(t) {
                    Some(item) => break item,
                    None => t.spin(),
                }
            };
        }
    }
    sum.add(popped, Relaxed, Device);
}

/// What `launch::inclusive_scan` runs, in a module whose PTX the benchmark can edit.
#[kernel(block = 256)]
pub fn running_sums(
    t: Ctx,
    input: &[u32],
    output: &[Slot<u32>],
    words: &[Atomic<u64, Global>],
    #[shared(uninit)] scratch: &Scratch,
) {
    inclusive_scan(t, Add, input, output, words, scratch);
}
