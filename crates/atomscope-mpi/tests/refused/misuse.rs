use atomscope_mpi::atomscope::order::SeqCst;
use atomscope_mpi::prelude::*;

fn orders(cell: Remote<u32>) {
    cell.fetch_add(1, SeqCst); //~ no one order
    cell.load(SeqCst); //~ no one order
    cell.compare_exchange(0, 1, AcqRel, SeqCst); //~ no one order
    cell.load(Release); //~ nothing to release
    cell.store(1, Acquire); //~ nothing to acquire
}

fn modes(sums: &Window<u32, op::Add>, cell: Remote<u32, op::Add>, flag: Remote<u32, Swap>) {
    cell.fetch_max(1, Relaxed); //~ does not have the operation
    cell.store(1, Relaxed); //~ no `store` or `swap`
    cell.compare_exchange(0, 1, Relaxed, Relaxed); //~ no method named
    flag.inc(Relaxed); //~ does not have the operation
    sums.scatter(op::Xor, [(0, 1)]); //~ does not have the operation
}

fn types(cell: Remote<f32>) {
    cell.fetch_xor(1.0, Relaxed); //~ does not have the atomic operation
}

fn narrow(_: Window<u16>) {} //~ cannot hold `u16`

fn not_native(_: Window<u32, op::Nand>) {} //~ not a window's mode

fn memory(window: Window<u32>, cell: Remote<u32>) {
    let _: &[u32] = &window; //~ mismatched types
    cell.as_ptr(); //~ no method named
}

fn threads(team: Team, window: Window<u32>) {
    std::thread::spawn(move || drop(team)); //~ between threads
    std::thread::scope(|scope| drop(scope.spawn(|| window.len()))); //~ between threads
}
