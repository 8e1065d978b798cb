use atomscope::prelude::*;

fn operations(float: &Atomic<f32>, signed: &Atomic<i32>, flag: &Atomic<bool>, at: *mut f64) {
    float.fetch_and(1.0, Relaxed, Device); //~ bitwise operations to integers and `bool`
    float.inc(Relaxed, Device); //~ this atomic operation needs an integer, and `f32` is not one
    signed.inc_mod(1, Relaxed, Device); //~ `i32` does not have the atomic operation
    signed.fetch_minimum(1, Relaxed, Device); //~ `minimum` and `maximum` to floats
    flag.add(true, Relaxed, Device); //~ `bool` does not have the atomic operation
    unsafe { atomic_fetch_xor(at, 1.0, Relaxed, Device) }; //~ `f64` does not have the atomic operation
}

fn too_large(_: &Atomic<[u64; 3]>) {} //~ goes in an `atomscope::Locked`

fn pointers(cell: &Atomic<*mut u8>) {
    cell.fetch_or(std::ptr::null_mut(), Relaxed, Device); //~ `fetch_addr_or`
}
