//! Kernels that use warp operations.

use atomscope_kernel::prelude::*;

/// Does each operation among the lanes of `mask`, with `keys[thread]` as the value.
#[kernel]
pub fn exchange(t: Ctx, mask: u32, keys: &[u32], out: &[Slot<[u32; 10]>]) {
    if mask >> t.warp().lane() & 1 == 0 {
        return;
    }
    let (warp, key) = (t.warp().subset(mask), keys[t.global_id()]);
    out[t.global_id()].set([
        warp.shuffle(key, 5),
        warp.shuffle(key, 37),
        warp.shuffle_up(key, 3),
        warp.shuffle_down(key, 2),
        warp.shuffle_xor(key, 17),
        warp.ballot(key % 2 == 1),
        warp.any(key == 6).into(),
        warp.all(key < 6).into(),
        warp.match_any(key),
        warp.match_all(key / 6).into(),
    ]);
}

/// Shuffles and matches values that are not one word.
#[kernel]
pub fn exchange_wide(t: Ctx, wide: &[Slot<u64>], odd: &[Slot<[u8; 5]>], matches: &[Slot<u32>]) {
    let (warp, id) = (t.warp(), t.global_id());
    matches[id].set(warp.match_any(wide[id].get()));
    wide[id].update(|value| warp.shuffle_xor(value, 1));
    odd[id].update(|value| warp.shuffle_xor(value, 1));
}

/// Lanes meet from the two arms of a branch, as they do when rustc copies an operation.
#[kernel]
pub fn duplicated_exchange(t: Ctx, even: &[Slot<[u32; 3]>], odd: &[Atomic<u32, Global>]) {
    let (warp, id) = (t.warp(), t.global_id());
    let lane = warp.lane();
    if lane % 2 == 0 {
        even[id].set([warp.shuffle_xor(lane, 1), warp.ballot(lane < 5), warp.match_any(lane / 4)]);
    } else {
        odd[id].add(warp.shuffle_xor(lane + 100, 1), Relaxed, Device);
        odd[id].add(warp.ballot(lane < 5), Relaxed, Device);
        odd[id].add(warp.match_any(lane / 4), Relaxed, Device);
    }
}

/// The lanes of `mask` vote from two calls, and the others from one.
#[kernel]
pub fn duplicated_vote(t: Ctx, mask: u32, even: &[Slot<u32>], odd: &[Atomic<u32, Global>]) {
    let (id, lane) = (t.global_id(), t.warp().lane());
    let is_in = mask >> lane & 1 == 1;
    let side = t.warp().subset(if is_in { mask } else { !mask });
    if is_in && lane % 2 == 1 {
        odd[id].add(side.ballot(lane < 5), Relaxed, Device);
    } else {
        even[id].set(side.ballot(lane < 5));
    }
    t.barrier();
}

/// Every lane meets at the end of a branch that all take, just after one that only some take.
#[kernel(block = 64)]
pub fn meet_after_branches(t: Ctx, flags: &[u32], out: &[Atomic<u32, Global>; 2]) {
    let flags = flags[t.global_id()];
    if flags & 1 != 0 {
        if flags & 2 != 0 {
            out[0].store(flags, Relaxed, Device);
        }
        t.barrier();
    }
    if flags & 4 != 0 {
        if flags & 8 != 0 {
            out[1].store(flags, Relaxed, Device);
        }
        t.warp().sync();
    }
    t.barrier();
}

/// Passes a value to the next lane through shared memory.
#[kernel]
pub fn pass_on(t: Ctx, out: &[Slot<u32>], #[shared(uninit)] notes: &[Slot<u32, Shared>; 64]) {
    let id = t.thread_id();
    notes[id].set(id as u32);
    t.warp().sync();
    out[id].set(notes[id ^ 1].get());
}

/// One add for each group of lanes that happen to be in the branch together.
#[kernel]
pub fn count_active(t: Ctx, total: &Atomic<u32, Global>) {
    if t.global_id().is_multiple_of(3) {
        let active = t.active_lanes();
        let here = active.ballot(true);
        if active.lane() == here.trailing_zeros() {
            total.add(here.count_ones(), Relaxed, Device);
        }
    }
}

/// Votes among the lanes that have not returned.
#[kernel]
pub fn vote_after_returns(t: Ctx, out: &[Slot<u32>]) {
    if t.thread_id() < out.len() {
        out[t.thread_id()].set(t.warp().ballot(true));
    }
}
