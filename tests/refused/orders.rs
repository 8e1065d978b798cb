use atomscope::prelude::*;

fn orders(cell: &Atomic<u32>, locked: &Locked<u128>) {
    cell.load(Release, Device); //~ a load, or a compare-and-swap that fails, cannot have the order
    cell.load(AcqRel, Device); //~ use `Relaxed`, `Acquire` or `SeqCst`
    cell.store(1, Acquire, Device); //~ a store cannot have the order
    locked.store(1, AcqRel, Device); //~ use `Relaxed`, `Release` or `SeqCst`
    cell.compare_exchange(0, 1, AcqRel, Release, Device); //~ there is nothing to release
    cell.update(AcqRel, AcqRel, Device, |old| old); //~ there is nothing to release
    fence(Relaxed, Device); //~ this fence would order nothing
    cell.fetch_add(1, Device, Relaxed); //~ the order comes before the scope
    cell.swap(1, core::sync::atomic::Ordering::SeqCst, Device); //~ is not a memory order
    cell.load(std::sync::atomic::Ordering::Relaxed, System); //~ from `atomscope::order`
    cell.store(1, std::sync::atomic::Ordering::Relaxed, System); //~ std's `Ordering::Relaxed`
    fence(std::sync::atomic::Ordering::SeqCst, System); //~ std's `Ordering::Relaxed`
}
