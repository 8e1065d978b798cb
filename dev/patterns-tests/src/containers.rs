//! The containers. What they hand over is in plain slots, so that the checker sees any gap.

use atomscope_kernel::bytemuck::Pod;
use atomscope_kernel::prelude::*;
use atomscope_patterns::op::Add;
use atomscope_patterns::*;

/// An insert's outcome: the key was there.
pub const PRESENT: u8 = 1;
/// It was added.
pub const ADDED: u8 = 2;
/// There was no room.
pub const FULL: u8 = 3;

fn outcome(inserted: Result<bool, Full>) -> u8 {
    inserted.map_or(FULL, |is_new| if is_new { ADDED } else { PRESENT })
}

/// Inserts each pair, and then notes the value that its key has.
#[kernel(instances(<u32, u32>, <u8, [u16; 3]>))]
pub fn insert<K: Pod, V: Pod>(
    t: Ctx,
    map: Map<'_, K, V>,
    keys: &[K],
    values: &[V],
    outcomes: &[Slot<u8>],
    seen: &[Slot<V>],
) {
    for i in t.stride(keys.len()) {
        outcomes[i].set(outcome(map.insert(keys[i], values[i])));
        if let Some(value) = map.get(keys[i]) {
            seen[i].set(value);
        }
    }
}

/// Erases each key, and counts the hits, which must have the value that was read before.
#[kernel(instances(<u32, u32>, <u8, [u16; 3]>))]
pub fn erase<K: Pod, V: Pod + PartialEq>(
    t: Ctx,
    map: MapEraser<'_, K, V>,
    keys: &[K],
    erased: &[Slot<u8>],
) {
    for i in t.stride(keys.len()) {
        let before = map.get(keys[i]);
        let value = map.erase(keys[i]);
        assert!(value.is_none() || value == before);
        erased[i].set(value.is_some().into());
    }
}

/// Notes the value of each key that is there.
#[kernel(instances(<u32, u32>, <u8, [u16; 3]>, <u64, i64>))]
pub fn look_up<K: Pod, V: Pod>(t: Ctx, map: MapReader<'_, K, V>, keys: &[K], found: &[Slot<V>]) {
    for i in t.stride(keys.len()) {
        if let Some(value) = map.get(keys[i]) {
            found[i].set(value);
        }
    }
}

/// Adds up the values of each key.
#[kernel]
pub fn sum_by_key(t: Ctx, map: Map<'_, u64, i64>, keys: &[u64], values: &[i64]) {
    for i in t.stride(keys.len()) {
        map.insert_or_combine(keys[i], values[i], Add).expect("there is room");
    }
}

/// Puts each key of the map in the set.
#[kernel]
pub fn collect_keys(t: Ctx, map: MapReader<'_, u64, i64>, set: Set<'_, u64>) {
    for (key, _) in map.share(t) {
        assert!(map.contains(key) && set.insert(key, ()) == Ok(true) && set.contains(key));
    }
}

/// Thread 0 writes a note and inserts a key, and each other reads the note if it finds the key.
#[kernel]
pub fn publish_by_key(t: Ctx, map: Map<'_, u32, u32>, notes: &[Slot<u32>]) {
    if t.global_id() == 0 {
        notes[0].set(7);
        map.insert(50, 8).expect("there is room");
    } else if let Some(value) = map.get(50) {
        notes[t.global_id()].set(notes[0].get() + value);
    }
}

/// Each thread makes `steps` of the plan in turn, where 0 is a pop and all else an item to push. It
/// notes each item that went in or came out.
#[kernel]
pub fn follow_plan(t: Ctx, queue: Queue<'_, u32>, steps: usize, plan: &[u32], moved: &[Slot<u32>]) {
    for step in t.global_id() * steps..(t.global_id() + 1) * steps {
        let item = match plan[step] {
            0 => queue.pop(t),
            item => queue.push(t, item).ok().map(|()| item),
        };
        moved[step].set(item.unwrap_or(0));
    }
}

/// [`follow_plan`], drawing tickets as the host does, so that the checker sees that code too.
#[kernel]
pub fn follow_plan_as_host(
    t: Ctx,
    queue: Queue<'_, u32>,
    steps: usize,
    plan: &[u32],
    moved: &[Slot<u32>],
) {
    for step in t.global_id() * steps..(t.global_id() + 1) * steps {
        let item = match plan[step] {
            0 => queue.__pop(true),
            item => queue.__push(true, item).ok().map(|()| item),
        };
        moved[step].set(item.unwrap_or(0));
    }
}

/// Appends each value to one of two lists, by its parity, unless it is a multiple of `skip`.
#[kernel]
pub fn part_by_parity(
    t: Ctx,
    values: &[u32],
    skip: u32,
    counts: &[Atomic<usize, Global>; 2],
    lists: &[Slot<u32>],
    places: &[Slot<usize>],
) {
    for i in t.stride(values.len()).filter(|&i| !values[i].is_multiple_of(skip)) {
        let (side, room) = (values[i] as usize % 2, lists.len() / 2);
        let list = Append::new(t, &counts[side], &lists[side * room..][..room], Device);
        places[i].set(list.push(values[i]).map_or(usize::MAX, |index| side * room + index));
    }
}

/// Inserts or removes each number, and notes whether that changed the set.
#[kernel]
pub fn change_bits(
    t: Ctx,
    words: &[Atomic<u32, Global>],
    numbers: &[usize],
    remove: bool,
    changed: &[Slot<u8>],
) {
    let set = Bitset::new(words, Device);
    for i in t.stride(numbers.len()) {
        changed[i].set(if remove { set.remove(numbers[i]) } else { set.insert(numbers[i]) }.into());
        assert!(set.contains(numbers[i]) != remove);
    }
}
