//! A warp's and a block's reduction give the same bits, whichever instructions make them.

use atomscope_kernel::prelude::*;
use atomscope_kernel::{Instance, Simulator};
use atomscope_patterns::Operator;
use atomscope_patterns::op::{Add, And, Max, Maximum, Min, Minimum, Mul, Or, Xor};
use atomscope_patterns_tests::PTX;
use atomscope_patterns_tests::collectives::*;
use atomscope_testkit::{needs, on_executors};
use fastrand::Rng;
use half::{bf16, f16};

use crate::code::only;
use crate::{any_grid, any_indices, for_each_seed, many};

/// Neighbours first, then neighbouring pairs, and so on.
fn tree<T: Copy>(values: &[T], combine: &impl Fn(T, T) -> T) -> T {
    let [_, _, ..] = values else { return values[0] };
    let (low, high) = values.split_at(values.len().next_power_of_two() / 2);
    combine(tree(low, combine), tree(high, combine))
}

fn expected<T: Copy>(block: &[T], mask: u32, combine: impl Fn(T, T) -> T) -> Vec<[T; 3]> {
    let whole = block.chunks(32).map(|warp| tree(warp, &combine)).reduce(&combine).unwrap();
    let results = |warp: &[T], lane: usize| {
        let side = (0..warp.len()).filter(|other| mask >> other & 1 == mask >> lane & 1);
        [tree(warp, &combine), tree(&Vec::from_iter(side.map(|at| warp[at])), &combine), whole]
    };
    block.chunks(32).flat_map(|warp| (0..warp.len()).map(move |lane| results(warp, lane))).collect()
}

fn check<T: Number, O: Operator<T> + Default + 'static>(exec: &Executor, any: fn(&mut Rng) -> T)
where
    CombineAllKernel<T, O>: Instance,
{
    let rng = &mut Rng::with_seed(3);
    for (threads, mask) in [(1, 1), (32, u32::MAX), (64, 0x8000_0001), (77, rng.u32(..))] {
        let values = many(threads, || any(rng));
        let (input, mut out) = (exec.upload(&values).unwrap(), exec.zeros(threads).unwrap());
        exec.launch(Grid::new(1, threads as u32), combine_all::<T, O>(&input, mask, &mut out))
            .unwrap();
        let expected = expected(&values, mask, |a, b| O::default().combine(a, b));
        let bytes = |all: &[[T; 3]]| bytemuck::cast_slice::<_, u8>(all).to_vec();
        assert_eq!(bytes(&out.download().unwrap()), bytes(&expected), "{values:?}");
    }
}

fn check_each(exec: &Executor) {
    check::<u8, Add>(exec, |rng| rng.u8(..));
    check::<i8, Min>(exec, |rng| rng.i8(..));
    check::<i16, Max>(exec, |rng| rng.i16(..));
    check::<u16, Min>(exec, |rng| rng.u16(..));
    check::<u32, Max>(exec, |rng| rng.u32(..));
    check::<i32, And>(exec, |rng| !(1 << rng.u8(..32)));
    check::<u32, Or>(exec, |rng| 1 << rng.u8(..32));
    check::<u32, Xor>(exec, |rng| rng.u32(..));
    check::<u32, Mul>(exec, |rng| rng.u32(..) | 1);
    check::<i64, Min>(exec, |rng| rng.i64(..));
    check::<f32, Add>(exec, |rng| rng.f32() - 0.5);
    let floats: [fn(&mut Rng) -> f32; 4] = [
        |rng| f32::from_bits(rng.u32(..)),
        |rng| -rng.f32(),
        |rng| rng.choice([0.0, -0.0, f32::NAN]).unwrap(),
        |rng| f32::from_bits(rng.u32(..) | 0x7fc0_0000),
    ];
    for any in floats {
        check::<f32, Min>(exec, any);
        check::<f32, Max>(exec, any);
        check::<f32, Maximum>(exec, any);
    }
    check::<f64, Minimum>(exec, |rng| rng.choice([0.0, -0.0, 1.0]).unwrap());
    check::<f16, Min>(exec, |rng| f16::from_bits(rng.u16(..)));
    check::<f16, Min>(exec, |rng| f16::from_bits(rng.u16(..) | 0x7c00));
    check::<f16, Maximum>(exec, |rng| f16::from_bits(rng.u16(..)));
    check::<bf16, Max>(exec, |rng| bf16::from_bits(rng.u16(..)));
    check::<bf16, Max>(exec, |rng| rng.choice([bf16::ZERO, bf16::NEG_ZERO, bf16::NAN]).unwrap());
    check::<f64, Max>(exec, |rng| rng.choice([0.0, -0.0, -1.0, f64::NAN]).unwrap());
    check::<f64, Max>(exec, |rng| f64::from_bits(rng.u64(..) | 0x7ff8 << 48));
}

#[on_executors]
fn each_operator_makes_one_tree(exec: &Executor) {
    check_each(exec);
}

#[needs(device)]
#[test]
fn a_gpu_with_no_redux_makes_the_same() {
    assert!(!PTX.ptx(70).unwrap().contains("redux"));
    check_each(&Simulator::new().capability(70).executor().unwrap());
}

#[needs(device)]
#[test]
fn small_integers_and_f32_extremes_take_redux() {
    for entry in ["u8_Add", "i16_Max", "i32_And", "u32_Xor", "f32_Min"] {
        let ptx = only(&PTX, &format!("combine_all_{entry}"));
        assert!(ptx.contains("redux.sync") && !ptx.contains("shfl.sync.bfly"), "{entry}");
    }
}

#[on_executors]
fn every_lane_agrees_where_the_order_of_operands_matters(exec: &Executor) {
    let values = Vec::from_iter((0..96).map(|place| 256 * place + place % 5));
    let (input, mut out) = (exec.upload(&values).unwrap(), exec.zeros(96).unwrap());
    exec.launch(Grid::new(1, 96), first_largest(&input, 0xff00, &mut out)).unwrap();
    let larger = |a: u32, b: u32| if b as u8 > a as u8 { b } else { a };
    assert_eq!(out.download().unwrap(), expected(&values, 0xff00, larger));
}

#[on_executors]
fn lanes_combine_into_any_cells(exec: &Executor) {
    for_each_seed(exec, 12, |rng, seed| {
        let grid = any_grid(rng);
        let len = grid.blocks().count() * grid.threads().count();
        let keys = any_indices(rng, len, 5);
        let values = many(len, || if rng.u8(..4) == 0 { f32::NAN } else { rng.f32() - 0.9 });
        let (mut cells, mut expected) = (exec.upload(&[-1.0; 5])?, [-1f32; 5]);
        let inputs = (exec.upload(&keys)?, exec.upload(&values)?);
        exec.launch(grid, raise(&inputs.0, &inputs.1, seed % 2 == 0, &mut cells))?;
        for (&key, value) in keys.iter().zip(values) {
            expected[key as usize] = value.max(expected[key as usize]);
        }
        assert_eq!(cells.download()?, expected);
        Ok(())
    });
}
