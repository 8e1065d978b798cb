use std::cell::Cell;

use atomscope_kernel::prelude::*;

atomscope_kernel::embed_ptx!();

#[kernel] //~ escapes outside of function
fn keeps_a_buffer(_: Ctx, input: &'static [u32]) {}

type Forever = &'static [u32];

#[kernel] //~ escapes outside of function
fn keeps_a_buffer_by_alias(_: Ctx, input: Forever) {}

#[kernel] //~ escapes outside of function
fn keeps_the_context(_: Ctx<'static>) {}

#[kernel] //~ escapes outside of function
fn keeps_shared_memory(_: Ctx, #[shared] cell: &'static Atomic<u32, Shared>) {}

#[derive(Param)] //~ lifetime may not live long enough
struct Smuggler<'a> {
    honest: &'a [u32],
    kept: &'static [u32],
}

thread_local!(static KEPT: Cell<Option<&'static Atomic<u32, Shared>>> = Cell::new(None));

#[kernel]
fn stores_shared_memory(_: Ctx, #[shared] cell: &Atomic<u32, Shared>) {
    KEPT.set(Some(cell)); //~ escapes outside of function
}

#[kernel]
fn sends_shared_memory(_: Ctx, #[shared] cell: &Atomic<u32, Shared>) {
    std::thread::scope(|s| drop(s.spawn(|| cell.inc(Relaxed, Block)))); //~ cannot be shared between threads
}

#[kernel]
fn sends_the_context(t: Ctx) {
    std::thread::scope(|s| drop(s.spawn(move || t.barrier()))); //~ cannot be shared between threads
}

#[kernel]
fn needs_unsafe_inside(_: Ctx, input: &[u32]) {
    let _ = *input.as_ptr(); //~ dereference of raw pointer is unsafe
}
