use atomscope_kernel::prelude::*;

atomscope_kernel::embed_ptx!();

#[kernel]
fn scale(_: Ctx, by: f32, input: &[u32], out: &[Atomic<u32, Global>]) {}

#[kernel]
fn both(_: Ctx, whole: &[Atomic<[u32; 2], Global>], halves: &[Slot<[u32; 2]>]) {}

#[kernel]
fn not_shared(_: Ctx, bins: &[Atomic<u32, Shared>]) {}

#[kernel]
fn plain_cells(_: Ctx, cells: &[core::cell::Cell<u32>]) {}

#[kernel(instances(u32))]
fn generic<T>(_: Ctx, input: &[T]) {}

#[kernel]
unsafe fn raw(_: Ctx, out: *mut u32) {}

fn wrong_types(a: &Buffer<u32>, b: &mut Buffer<u32>, floats: &Buffer<f32>) {
    let _ = scale(1u32, a, &mut *b); //~ `u32` cannot be passed for a kernel parameter of type `f32`
    let _ = scale(1.0, floats, &mut *b); //~ cannot be passed for a kernel parameter
    let _ = scale(1.0, &[1u32, 2][..], &mut *b); //~ cannot be passed for a kernel parameter
    let _ = scale(1.0, a); //~ takes 3 arguments
}

fn written_through_a_shared_borrow(a: &Buffer<u32>, b: &Buffer<u32>) {
    let _ = scale(1.0, a, b); //~ cannot be passed for a kernel parameter
}

fn read_and_written(mut a: Buffer<u32>) {
    let _ = scale(1.0, &a, &mut a); //~ cannot borrow `a` as mutable
}

fn read_while_lent(mut a: Buffer<u32>) {
    let cells = a.cells();
    let _ = scale(1.0, &a, cells); //~ cannot borrow `a` as immutable
}

fn at_two_widths(mut a: Buffer<[u32; 2]>) {
    let cells = a.cells();
    let _ = both(cells, cells); //~ cannot be passed for a kernel parameter
}

fn dropped_before_the_launch(exec: &Executor, a: Buffer<u32>, mut b: Buffer<u32>) {
    let call = scale(1.0, &a, &mut b);
    drop(b); //~ cannot move out of `b`
    let _ = exec.launch(Grid::new(1, 1), call);
}

fn global_memory_as_shared(mut a: Buffer<u32>) {
    let _ = not_shared(&mut a); //~ cannot be passed for a kernel parameter
}

fn unsynchronised_cells(mut a: Buffer<u32>) {
    let _ = plain_cells(&mut a); //~ cannot be passed for a kernel parameter
}

fn unlisted_instance(floats: Buffer<f32>) {
    let _ = generic::<f32>(&floats); //~ is not among the kernel's instances
}

fn unsafe_kernel(mut a: Buffer<u32>) {
    let _ = raw(&mut a); //~ call to unsafe function
}

fn not_plain_data(exec: &Executor) {
    let _ = exec.zeros::<&u32>(1); //~ Pod
}
