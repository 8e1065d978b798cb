use atomscope_kernel::prelude::*;

atomscope_kernel::embed_ptx!();

#[kernel]
fn no_context(out: &[Slot<u32>]) {} //~ first parameter is `t: Ctx`

#[kernel]
fn returns(_: Ctx) -> u32 {} //~ returns nothing

#[kernel]
async fn asynchronous(_: Ctx) {} //~ cannot be `const`, `async` or `extern`

#[kernel]
fn mutable(_: Ctx, out: &mut [u32]) {} //~ cannot be `&mut`

#[kernel]
fn pointer(_: Ctx, out: *mut u32) {} //~ only an `unsafe fn` kernel

#[kernel]
fn unlisted<T>(_: Ctx, values: &[T]) {} //~ lists what to compile it for

#[kernel(instances(<u32, 4>))] //~ each instance needs 1 generic argument
fn miscounted<T>(_: Ctx, values: &[T]) {}

#[kernel(threads = 256)] //~ expected `block = ...`, `instances(...)` or `name
fn unknown_option(_: Ctx) {}

#[kernel(block = (2, 2, 2, 2))] //~ a `block` is `x`, `(x, y)` or `(x, y, z)`
fn four_axes(_: Ctx) {}

#[kernel]
fn memcpy(_: Ctx) {} //~ cannot name a PTX entry

#[kernel]
fn by_value(_: Ctx, #[shared] bins: [Atomic<u32, Shared>; 4]) {} //~ is a `&` reference

#[kernel]
fn conditional(_: Ctx, #[cfg(unix)] only_here: u32) {} //~ same parameters on the host and the device

#[derive(Param)]
enum Mode {} //~ only a struct can be a kernel parameter
