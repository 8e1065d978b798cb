//! The ready-made scatter's indices and types, and what a call costs besides its kernel.

use atomscope_kernel::prelude::*;
use atomscope_patterns::op::{Add, Max, Maximum, Min, Minimum};
use atomscope_patterns::{Error, launch};
use atomscope_testkit::on_executors;
use half::{bf16, f16};

use crate::{any_indices, for_each_size, many};

#[on_executors]
fn every_width_of_index_scatters_by_wide_loads_and_at_the_end(exec: &Executor) {
    fn check<I: launch::Index>(exec: &Executor) {
        for_each_size(exec, |rng, len| {
            let bins = rng.choice([2, 90, 30_000]).unwrap();
            let (indices, values) = (any_indices(rng, len, bins), many(len, || rng.i64(-99..99)));
            let mut expected = vec![7; bins as usize];
            let mut sums = exec.upload(&expected)?;
            indices.iter().zip(&values).for_each(|(&at, value)| expected[at as usize] += value);
            let indices = Vec::from_iter(indices.into_iter().map(|at| I::from(at).unwrap()));
            launch::scatter_at(Add, &exec.upload(&indices)?, &exec.upload(&values)?, &mut sums)?;
            assert_eq!(sums.download()?, expected);
            Ok(())
        });
    }
    check::<i32>(exec);
    check::<i64>(exec);
}

#[test]
fn indices_of_no_stated_type_are_u32() -> Result<(), Error> {
    let exec = Executor::host();
    let (values, mut sums) = (exec.upload(&[1.5f32, 2.0])?, exec.zeros::<f32>(1)?);
    launch::scatter(Add, &exec.zeros(2)?, &values, &mut sums)?;
    let error = launch::scatter(Add, &exec.upload(&[0, 1 << 31])?, &values, &mut sums).unwrap_err();
    assert!(matches!(error, Error::OutOfRange { index: 0x8000_0000, .. }), "{error}");
    assert_eq!(sums.download()?, [5.0]);
    Ok(())
}

#[on_executors]
fn a_negative_index_or_a_huge_one_is_named(exec: &Executor) {
    fn check<I: launch::Index>(exec: &Executor, bad: I) {
        // In a wide load, and in what is left after them.
        for at in [77, 300] {
            let mut indices = Vec::from_iter((0..301).map(|index| I::from(index).unwrap()));
            indices[at] = bad;
            let (indices, ones) = (exec.upload(&indices).unwrap(), exec.upload(&[1; 301]).unwrap());
            let mut counts = exec.zeros::<u32>(301).unwrap();
            let error = launch::scatter_at(Add, &indices, &ones, &mut counts).unwrap_err();
            let Error::OutOfRange { position, index, len, .. } = error else { panic!("{error}") };
            assert_eq!((position, index, len), (at, bad.to_i128().unwrap(), 301));
            let expected = (0..301).map(|bin| u32::from(bin != at));
            assert_eq!(counts.download().unwrap(), Vec::from_iter(expected));
        }
    }
    check(exec, -1i32);
    check(exec, i32::MIN);
    check(exec, -3i64);
    check(exec, 1u64 << 32);
    check(exec, usize::MAX);
}

#[on_executors]
fn halves_and_nan_keeping_extremes_are_ready_made(exec: &Executor) {
    fn check<T: Float>(exec: &Executor, op: impl launch::Compiled<T>, expected: [f32; 3]) {
        let number = |value: f32| T::from(value).unwrap();
        let values = exec.upload(&[9.0, 2.0, f32::NAN, 6.0].map(number)).unwrap();
        let [mut segments, mut bins] = [(); 2].map(|()| exec.upload(&[number(5.0); 2]).unwrap());
        let whole = launch::reduce(op, &values, number(5.0)).unwrap();
        launch::reduce_segments(op, &values, &[0, 2, 4], &mut segments).unwrap();
        launch::scatter(op, &exec.upload(&[0, 0, 1, 1]).unwrap(), &values, &mut bins).unwrap();
        for totals in [segments, bins].map(|totals| totals.download().unwrap()) {
            let found = [whole, totals[0], totals[1]].map(|total| total.to_f32().unwrap());
            assert_eq!(format!("{found:?}"), format!("{expected:?}"));
        }
    }
    macro_rules! each {
        ($op:ident, $expected:expr, $($float:ty),*) => {$(check::<$float>(exec, $op, $expected);)*};
    }
    each!(Add, [f32::NAN, 16.0, f32::NAN], f16, bf16);
    each!(Min, [2.0, 2.0, 5.0], f16, bf16);
    each!(Max, [9.0, 9.0, 6.0], f16, bf16);
    each!(Minimum, [f32::NAN, 2.0, f32::NAN], f32, f64);
    each!(Maximum, [f32::NAN, 9.0, f32::NAN], f32, f64);
}

/// A simulated device never uses an address again, so an allocation in between leaves a gap.
#[on_executors(ptx)]
fn only_the_first_calls_allocate(exec: &Executor) {
    let (keys, mut sums) = (exec.upload(&[0u32, 1, 1]).unwrap(), exec.zeros::<u32>(2).unwrap());
    let mut calls = || {
        launch::reduce(Add, &keys, 0u32).unwrap();
        launch::reduce_segments(Add, &keys, &[0, 1, 3], &mut sums).unwrap();
        launch::scatter(Add, &keys, &keys, &mut sums).unwrap();
        launch::histogram(&keys, &mut sums).unwrap();
    };
    let gap = |between: &mut dyn FnMut()| {
        let before = exec.zeros::<u8>(1).unwrap();
        between();
        exec.zeros::<u8>(1).unwrap().as_ptr().addr() - before.as_ptr().addr()
    };
    let idle = gap(&mut || ());
    assert!(gap(&mut || drop(exec.zeros::<u8>(1))) > idle);
    assert!(gap(&mut calls) > idle);
    assert_eq!(gap(&mut calls), idle);
}
