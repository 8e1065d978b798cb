//! Kernels for inputs that other atomics libraries got wrong.
//!
//! Parity covers each fault's whole kind: every type, operation, order and scope. These pin the
//! reported input itself to a literal result, so that host and device cannot be wrong together.

use atomscope::{Custom, Half, op};
use atomscope_kernel::prelude::*;
use half::{bf16, f16};

atomscope_kernel::embed_ptx!();

/// Block 0 writes the data, then releases the flag; block 1 acquires the flag, then reads the data.
#[kernel]
pub fn hand_over(t: Ctx, data: &Slot<u32>, flag: &Atomic<u32, Global>, seen: &Slot<u32>) {
    if t.block_id() == 0 {
        data.set(42);
        flag.add(1, Release, Device);
    } else {
        while flag.load(Acquire, Device) == 0 {
            t.spin();
        }
        seen.set(data.get());
    }
}

/// The release is a `max` that changes nothing. `turn` only decides who goes first.
#[kernel(instances(u8, u32, f32))]
pub fn hand_over_by_max<T: Number>(
    t: Ctx,
    data: &Slot<u32>,
    cell: &Atomic<T, Global>,
    turn: &Atomic<u32, Global>,
    seen: &Slot<u32>,
) {
    if t.block_id() == 0 {
        data.set(42);
        // Reading the result makes the store below wait for the `max`, yet releases nothing.
        if cell.fetch_max(T::zero(), Release, Device) == T::one() {
            turn.store(1, Relaxed, Device);
        }
    } else {
        while turn.load(Relaxed, Device) == 0 {
            t.spin();
        }
        cell.fetch_add(T::one(), Acquire, Device);
        seen.set(data.get());
    }
}

/// One access at each scope.
#[kernel]
pub fn scopes(_: Ctx, word: &Atomic<u32, Global>, sum: &Atomic<f32, Global>) {
    word.store(word.load(Relaxed, Device) + 1, Relaxed, Device);
    sum.add(1.0, Relaxed, System);
    fence(AcqRel, Block);
}

/// Each thread does `F` on one cell, and keeps what it returned.
#[kernel(instances(
    <u32, op::Or>, <f32, op::Max>, <u64, op::Min>, <f64, op::Sub>, <f32, op::Add>, <f16, op::Add>,
    <i8, op::Min>, <Complex, op::Add>,
))]
pub fn apply<T: Value + bytemuck::Pod + op::Supports<F>, F: op::Op>(
    t: Ctx,
    cells: &[Atomic<T, Global>],
    index: usize,
    value: &[T],
    returned: &[Slot<T>],
) {
    returned[t.global_id()].set(cells[index].fetch_apply(F::default(), value[0], Relaxed, Device));
}

/// Increments the cell.
#[kernel]
pub fn increment(_: Ctx, cell: &Atomic<u32, Global>) {
    cell.inc(Relaxed, Device);
}

/// Each thread adds 1 to an atomic on its own stack, and keeps the old and the new value.
#[kernel]
pub fn on_the_stack(t: Ctx, results: &[Slot<[u32; 2]>]) {
    let own = Atomic::new(0);
    let old = own.fetch_add(1, SeqCst, Device);
    results[t.global_id()].set([old, own.into_inner()]);
}

/// Replaces the cell with 1.0, by `update`.
#[kernel]
pub fn update_to_one(_: Ctx, cell: &Atomic<f32, Global>) {
    cell.update(Relaxed, Relaxed, Device, |_| 1.0);
}

/// Adds `value` to zero in shared memory.
#[kernel]
pub fn add_in_shared(_: Ctx, value: f32, sum: &Slot<f32>, #[shared] cell: &Atomic<f32, Shared>) {
    cell.add(value, Relaxed, Block);
    sum.set(cell.load(Relaxed, Block));
}

/// A histogram that is generic over its counts.
#[kernel(instances(u8, i16, u32, u64))]
pub fn count_in_bin_one<T: Integer>(_: Ctx, bins: &[Atomic<T, Global>]) {
    bins[1].add(T::one(), Relaxed, Device);
}

/// Every thread adds a complex number that is too wide for an `Atomic` below sm_90.
#[kernel]
pub fn add_locked(_: Ctx, sum: &Locked<WideComplex, Global>) {
    sum.add(WideComplex([1.0, 1.0]), Relaxed, Device);
}

/// Every thread counts in all the words of a large value, and notes if it ever saw them differ.
#[kernel]
pub fn count_locked(_: Ctx, counts: &Locked<[u64; 5], Global>, torn: &Atomic<u32, Global>) {
    let old = counts.update(Relaxed, Relaxed, Device, |old| old.map(|count| count + 1));
    torn.add(old.iter().any(|&count| count != old[0]).into(), Relaxed, Device);
}

/// The same by `update_once`, and counts the runs of its closure.
#[kernel]
pub fn count_locked_once(_: Ctx, counts: &Locked<[u64; 5], Global>, runs: &Atomic<u32, Global>) {
    counts.update_once(Relaxed, Device, |old| {
        runs.inc(Relaxed, Device);
        old.map(|count| count + 1)
    });
}

/// Every conversion and operation of [`Half`], on each item. A pair's elements are items apiece.
#[kernel(instances(<f16, f32>, <bf16, f32>, <[f16; 2], [f32; 2]>, <[bf16; 2], [f32; 2]>))]
pub fn halves<T: Half<Wide = W> + bytemuck::Pod, W: bytemuck::Pod>(
    t: Ctx,
    a: &[T],
    b: &[T],
    wide: &[W],
    widened: &[Slot<W>],
    results: &[Slot<[T; 5]>],
) {
    for i in t.stride(a.len()) {
        let (a, b) = (a[i], b[i]);
        widened[i].set(a.widen());
        results[i].set([T::narrow(wide[i]), a.plus(b), a.minus(b), a.times(b), a.over(b)]);
    }
}

/// Each thread adds ones to the four cells from `first` at once, and then to one of them alone.
#[kernel(instances(f32, f16, bf16))]
pub fn add_four<T: Float>(t: Ctx, cells: &[Atomic<T, Global>], first: usize, olds: &[Slot<[T; 4]>])
where
    [T; 4]: Value + op::Supports<op::Add>,
{
    let Some(four) = cells[first..].first_chunk::<4>() else { return };
    olds[t.global_id()].set(Atomic::fetch_add_elements(four, [T::one(); 4], Relaxed, Device));
    Atomic::add_elements(four, [T::one(); 4], Relaxed, Device);
    four[t.global_id() % 4].add(T::one(), Relaxed, Device);
}

/// A complex number of two `f32`s.
#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Complex(pub [f32; 2]);

/// A complex number of two `f64`s.
#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct WideComplex(pub [f64; 2]);

impl Custom for Complex {
    type Bits = u64;
}

impl op::Supports<op::Add> for Complex {
    fn apply(Self([a, b]): Self, Self([c, d]): Self) -> Self {
        Self([a + c, b + d])
    }
}

impl op::Supports<op::Add> for WideComplex {
    fn apply(Self([a, b]): Self, Self([c, d]): Self) -> Self {
        Self([a + c, b + d])
    }
}

/// Runs the examples in the manual's pages.
#[cfg(doctest)]
#[doc = include_str!("../../../README.md")]
#[doc = include_str!("../../../docs/orders.md")]
#[doc = include_str!("../../../docs/porting.md")]
#[doc = include_str!("../../../docs/emitter.md")]
pub struct Manual;

/// A buffer is lent as atomics of its values' own size:
///
/// ```standalone_crate
/// use atomscope_kernel::prelude::*;
/// atomscope_kernel::embed_ptx!();
///
/// #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
/// #[repr(C)]
/// pub struct Byte(u8);
///
/// impl atomscope::Custom for Byte {
///     type Bits = u8;
/// }
///
/// #[kernel]
/// pub fn look(_: Ctx, _cells: &[Atomic<Byte, Global>]) {}
///
/// fn main() {
///     let host = Executor::host();
///     let mut bytes = host.zeros::<Byte>(1000).unwrap();
///     host.launch(Grid::new(1, 1), look(&mut bytes)).unwrap();
/// }
/// ```
///
/// With a wider word, those would reach past its end:
///
/// ```compile_fail,E0080
/// use atomscope_kernel::prelude::*;
/// atomscope_kernel::embed_ptx!();
///
/// #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
/// #[repr(C)]
/// pub struct Byte(u8);
///
/// impl atomscope::Custom for Byte {
///     type Bits = u128;
/// }
///
/// #[kernel]
/// pub fn look(_: Ctx, _cells: &[Atomic<Byte, Global>]) {}
///
/// fn main() {
///     let host = Executor::host();
///     let mut bytes = host.zeros::<Byte>(1000).unwrap();
///     host.launch(Grid::new(1, 1), look(&mut bytes)).unwrap();
/// }
/// ```
#[cfg(doctest)]
pub struct WrongWord;
