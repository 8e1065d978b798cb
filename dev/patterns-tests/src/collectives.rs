//! A warp's and a block's reduction, by each instruction that serves one.

use atomscope_kernel::prelude::*;
use atomscope_patterns::op::{Add, And, Max, Maximum, Min, Minimum, Mul, Or, Xor};
use atomscope_patterns::{Combine, Operator, Scratch, block_reduce, warp_combine, warp_reduce};
use half::{bf16, f16};

/// Each thread gets its warp's result, that of the lanes on its side of `mask`, and its block's.
#[inline(always)]
fn three_ways<T: Number>(
    t: Ctx<'_>,
    op: impl Operator<T>,
    (values, mask): (&[T], u32),
    out: &[Slot<[T; 3]>],
    scratch: &Scratch,
) {
    let (value, warp) = (values[t.global_id()], t.warp());
    let side = warp.subset(if mask >> warp.lane() & 1 == 1 { mask } else { !mask });
    out[t.global_id()].set([
        warp_reduce(warp, op, value),
        warp_reduce(side, op, value),
        block_reduce(t, op, value, scratch),
    ]);
}

/// With a built-in operator.
#[kernel(instances(
    <u8, Add>, <i8, Min>, <i16, Max>, <u16, Min>, <u32, Max>, <i32, And>, <u32, Or>, <u32, Xor>,
    <u32, Mul>, <i64, Min>, <f32, Add>, <f32, Min>, <f32, Max>, <f64, Max>,
    <f32, Maximum>, <f64, Minimum>, <f16, Min>, <bf16, Max>, <f16, Maximum>,
))]
pub fn combine_all<T: Number, O: Operator<T> + Default>(
    t: Ctx,
    values: &[T],
    mask: u32,
    out: &[Slot<[T; 3]>],
    #[shared(uninit)] scratch: &Scratch,
) {
    three_ways(t, O::default(), (values, mask), out, scratch);
}

/// With an operator that keeps the first of two values whose low bytes tie.
#[kernel(block = 96)]
pub fn first_largest(
    t: Ctx,
    values: &[u32],
    mask: u32,
    out: &[Slot<[u32; 3]>],
    #[shared(uninit)] scratch: &Scratch,
) {
    let larger = Combine::new(0, |a: u32, b: u32| if b as u8 > a as u8 { b } else { a });
    three_ways(t, larger, (values, mask), out, scratch);
}

/// Raises the cell that each thread's key names, from within a branch or by whole warps.
#[kernel]
pub fn raise(t: Ctx, keys: &[u32], values: &[f32], diverge: bool, cells: &[Atomic<f32, Global>]) {
    let (cell, value) = (&cells[keys[t.global_id()] as usize], values[t.global_id()]);
    if !diverge {
        warp_combine(t.warp(), Max, value, cell, Device);
    } else if !value.is_nan() {
        warp_combine(t.active_lanes(), Max, value, cell, Device);
    }
}
