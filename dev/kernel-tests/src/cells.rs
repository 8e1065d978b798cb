//! Kernels that write through structs that derive `Writable`, and through locks.

use atomscope_kernel::Writable;
use atomscope_kernel::atomscope::space::Space;
use atomscope_kernel::prelude::*;

/// A count and a range, in any space.
#[derive(Debug, Writable)]
#[writable(value = [u32; 3])]
#[repr(C)]
pub struct Stats<S: Space> {
    count: Atomic<u32, S>,
    range: Range<S>,
}

#[derive(Debug, Writable)]
#[repr(transparent)]
struct Range<S: Space>([Atomic<u32, S>; 2]);

impl<S: Space> Stats<S> {
    fn take(&self, [count, low, high]: [u32; 3]) {
        self.count.add(count, Relaxed, Device);
        self.range.0[0].min(low, Relaxed, Device);
        self.range.0[1].max(high, Relaxed, Device);
    }
}

/// Gathers each block's values in shared memory, and then all the blocks'.
#[kernel]
pub fn gather(t: Ctx, values: &[u32], all: &Stats<Global>, #[shared] ours: &Stats<Shared>) {
    ours.range.0[0].store(u32::MAX, Relaxed, Block);
    t.barrier();
    t.stride(values.len()).for_each(|i| ours.take([1, values[i], values[i]]));
    t.barrier();
    if t.thread_id() == 0 {
        let Stats { count, range: Range([low, high]) } = ours;
        all.take([count, low, high].map(|cell| cell.load(Relaxed, Block)));
    }
}

/// A lock, inside a derived struct.
#[derive(Debug, Writable)]
#[writable(value = [u64; 2])]
#[repr(C)]
pub struct Account(Locked<u64, Global>);

/// Adds one under each lock.
#[kernel]
pub fn pay(_: Ctx, accounts: Peers<'_, Account>) {
    for rank in 0..accounts.len() {
        accounts[rank].iter().for_each(|account| account.0.add(1, Relaxed, System));
    }
}

/// Writes each input plus one.
#[kernel]
pub fn successors(t: Ctx, input: &[u32], out: &[Slot<u32>]) {
    t.stride(input.len()).for_each(|i| out[i].set(input[i] + 1));
}

/// Sets each flag.
#[kernel]
pub fn raise(t: Ctx, flags: &[Atomic<bool, Global>]) {
    t.stride(flags.len()).for_each(|i| flags[i].store(true, Relaxed, Device));
}

/// Adds one under a lock.
#[kernel]
pub fn pay_one(_: Ctx, account: &Locked<u64, Global>) {
    account.add(1, Relaxed, System);
}

/// Adds one with no lock.
#[kernel]
pub fn count_everywhere(_: Ctx, count: &Atomic<u32, Global>) {
    count.inc(Relaxed, System);
}
