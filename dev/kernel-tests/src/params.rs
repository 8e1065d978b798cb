//! Kernels that take each kind of parameter.

use atomscope_kernel::{Plain, libm, prelude::*};
use bytemuck::{Pod, Zeroable};

/// Has padding, and no `repr(C)`.
#[derive(Clone, Copy, Debug, Param)]
pub struct Mixed {
    /// One byte.
    pub small: u8,
    /// Sixteen.
    pub wide: u128,
    /// A nested tuple struct.
    pub pair: Both<i16>,
    /// An array.
    pub list: [f32; 3],
    /// Not `Pod`.
    pub flag: bool,
}

/// A generic plain struct.
#[derive(Clone, Copy, Debug, Param)]
pub struct Both<T>(pub T, pub T);

/// A generic struct that holds another, which is why it has to state the bound.
#[derive(Clone, Copy, Debug, Param)]
pub struct Nested<T: Plain, const N: usize>(pub [Both<T>; N]);

/// Writes the last value.
#[kernel(instances(<u8, 1>, <f64, 3>))]
pub fn last<T: Plain + Pod, const N: usize>(_: Ctx, nested: Nested<T, N>, out: &Slot<T>) {
    out.set(nested.0[N - 1].1);
}

/// Writes each scalar, widened to 64 bits.
#[kernel]
pub fn scalars(
    _: Ctx,
    a: u8,
    b: i16,
    c: bool,
    _scope: Block,
    d: f64,
    e: i128,
    f: usize,
    g: i8,
    out: &Slot<[i64; 8]>,
) {
    out.set([
        a.into(),
        b.into(),
        c.into(),
        d as i64,
        e as i64,
        (e >> 64) as i64,
        f as i64,
        g.into(),
    ]);
}

/// Writes each field, widened to 64 bits, and then `after`.
#[kernel]
pub fn fields(_: Ctx, mixed: Mixed, after: u8, out: &Slot<[i64; 8]>) {
    let Mixed { small, wide, pair: Both(left, right), list, flag } = mixed;
    let (high, last) = ((wide >> 64) as i64, list[2] as i64);
    out.set([
        small.into(),
        wide as i64,
        high,
        left.into(),
        right.into(),
        last,
        flag.into(),
        after.into(),
    ]);
}

/// A struct of borrows, generic.
#[derive(Debug, Param)]
pub struct Weighted<'a, T> {
    /// Read.
    pub values: &'a [T],
    /// By value.
    pub weight: T,
}

/// A struct of such structs.
#[derive(Debug, Param)]
pub struct Job<'a> {
    /// The input.
    pub input: Weighted<'a, u32>,
    /// One element, read.
    pub offset: &'a u32,
    /// The output.
    pub total: &'a Atomic<u32, Global>,
}

/// Adds up `value * weight + offset`.
#[kernel]
pub fn weigh(t: Ctx, job: Job<'_>) {
    for i in t.stride(job.input.values.len()) {
        job.total.add(job.input.values[i] * job.input.weight + job.offset, Relaxed, Device);
    }
}

/// Generic over a type, a scope and a constant.
#[kernel(instances(<u8, Device, 1>, <i64, Device, 3>, <f32, System, 2>))]
pub fn add_times<T: Number, S: Scope + Default, const N: usize>(
    t: Ctx,
    keys: &[u32],
    amount: T,
    bins: &[Atomic<T, Global>],
) {
    for i in t.stride(keys.len()) {
        (0..N).for_each(|_| bins[keys[i] as usize].add(amount, Relaxed, S::default()));
    }
}

/// An element of 12 bytes.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Particle {
    /// Where it is.
    pub position: f32,
    /// How fast it moves.
    pub velocity: f32,
    /// How many steps it has made.
    pub steps: u32,
}

/// Updates each thread's own elements in place.
#[kernel]
pub fn advance(t: Ctx, particles: &[Slot<Particle>]) {
    for i in t.stride(particles.len()) {
        particles[i].update(|p| Particle {
            position: p.position + p.velocity,
            steps: p.steps + 1,
            ..p
        });
    }
}

/// Writes the odd values to slots that it claims, and marks them.
#[kernel]
pub fn keep_odd(
    t: Ctx,
    input: &[u16],
    count: &Atomic<u32, Global>,
    kept: &[Slot<u16>],
    marks: &[Atomic<bool, Global>],
) {
    for i in t.stride(input.len()).filter(|&i| input[i] % 2 == 1) {
        kept[count.fetch_add(1, Relaxed, Device) as usize].set(input[i]);
        marks[i].store(true, Relaxed, Device);
    }
}

/// Adds to one cell through two parameters.
#[kernel]
pub fn add_twice(_: Ctx, first: &Atomic<u32, Global>, second: &[Atomic<u32, Global>]) {
    first.add(1, Relaxed, Device);
    second[0].add(10, Relaxed, Device);
}

/// Adds to a wide value in shared memory, and then the block's sum to one in global memory.
#[kernel]
pub fn add_locked(
    t: Ctx,
    totals: &[Locked<[u32; 5], Global>],
    #[shared] ours: &Locked<[u32; 5], Shared>,
) {
    let plus = |b: [u32; 5]| move |a: [u32; 5]| core::array::from_fn(|i| a[i] + b[i]);
    ours.update(Relaxed, Relaxed, Block, plus([1, 2, 3, 4, 5]));
    t.barrier();
    if t.thread_id() == 0 {
        totals[1].update(Relaxed, Relaxed, Device, plus(ours.load(Relaxed, Block)));
    }
}

/// Adds to values whose types AMD aligns less than the host does, and to one that it aligns alike.
#[kernel]
pub fn add_locked_wide(
    t: Ctx,
    wide: &[Locked<u128, Global>],
    pairs: &[Locked<[i128; 2], Global>],
    words: &[Locked<[u64; 2], Global>],
) {
    let at = t.global_id() % wide.len();
    wide[at].add(u64::MAX.into(), Relaxed, Device);
    pairs[at].update_once(Relaxed, Device, |[a, b]| [a - 1, b + 2]);
    words[at].update_once(Relaxed, Device, |[a, b]| [a + 1, b + 2]);
}

/// Doubles `len` values.
///
/// # Safety
///
/// Both pointers have `len` elements.
#[kernel]
pub unsafe fn double(t: Ctx, from: *const u32, to: *mut u32, len: usize) {
    for i in t.stride(len) {
        // SAFETY: the caller's promise, and each index has one thread.
        unsafe { to.add(i).write(from.add(i).read() * 2) };
    }
}

/// Calls a crate that has kernels of its own, one of them with this entry's name.
#[kernel(name = "insert")]
pub fn call_other_crates(t: Ctx, keys: &[u32], out: &[Slot<u32>]) {
    for i in t.stride(keys.len()) {
        out[i].set(example_hash_table::hash(keys[i]) ^ libm::cbrtf(keys[i] as f32).to_bits());
    }
}

/// Writes the architecture that it was compiled for, or 0 on the host.
#[kernel]
pub fn architecture(t: Ctx, out: &Slot<u32>) {
    #[cfg(atomscope_device)]
    out.set(if cfg!(target_feature = "sm_90") { 90 } else { 70 });
    if t.is_host() {
        out.set(0);
    }
}

/// Reads and writes elements that are aligned to 16 bytes.
#[kernel]
pub fn rotate_wide(t: Ctx, pairs: &[Slot<[u128; 2]>]) {
    t.stride(pairs.len()).for_each(|i| pairs[i].update(|[a, b]| [b, a.rotate_left(8)]));
}
