//! The ready-made scans, selects and searches, against std's iterators.

use std::fmt::Debug;

use atomscope_kernel::prelude::*;
use atomscope_patterns::launch::{self, Ranked, Scans};
use atomscope_patterns::op::{Add, Max, Min};
use atomscope_patterns::{Error, Operator, host};
use atomscope_patterns_tests::scanning::compose;
use atomscope_testkit::on_executors;
use bytemuck::Pod;

use crate::scan::any_maps;
use crate::{for_each_seed, many, on_pools};

/// None, one, either side of a tile, and several tiles.
const SIZES: [usize; 5] = [0, 1, 4096, 4097, 9001];

/// `start`, and then the total after each value.
fn totals<T: Value>(op: impl Operator<T>, start: T, values: &[T]) -> Vec<T> {
    let mut all = vec![start];
    values.iter().for_each(|&value| all.push(op.combine(all[all.len() - 1], value)));
    all
}

fn check_scans<T: Ranked>(exec: &Executor, op: impl Scans<T>, values: &[T]) -> Result<(), Error> {
    let (input, mut output) = (exec.upload(values)?, exec.zeros(values.len())?);
    launch::inclusive_scan(op, &input, &mut output)?;
    assert_eq!(output.download()?, totals(op, op.identity(), values)[1..]);
    launch::exclusive_scan(op, T::one(), &input, &mut output)?;
    assert_eq!(output.download()?, totals(op, T::one(), values)[..values.len()]);
    Ok(())
}

/// Checks the searches too. The values have no NaN, and their sums are exact.
fn check_type<T: Ranked>(exec: &Executor, values: &[T]) -> Result<(), Error>
where
    Add: Scans<T>,
{
    check_scans(exec, Add, values)?;
    check_scans(exec, Min, values)?;
    check_scans(exec, Max, values)?;
    let pairs = || values.iter().copied().enumerate();
    let input = exec.upload(values)?;
    assert_eq!(launch::arg_min(&input)?, pairs().reduce(|a, b| if b.1 < a.1 { b } else { a }));
    assert_eq!(launch::arg_max(&input)?, pairs().reduce(|a, b| if b.1 > a.1 { b } else { a }));
    Ok(())
}

#[on_executors]
fn every_type_and_operator_agrees(exec: &Executor) {
    for_each_seed(exec, SIZES.len(), |rng, seed| {
        let small = many(SIZES[seed], || rng.i32(-500..500));
        let wide = Vec::from_iter(small.iter().map(|&value| i64::from(value) << 30));
        check_type(exec, &small)?;
        if seed != 1 && seed != 3 && !atomscope_testkit::full() {
            return Ok(());
        }
        check_type::<u32>(exec, bytemuck::cast_slice(&small))?;
        check_type(exec, &wide)?;
        check_type::<u64>(exec, bytemuck::cast_slice(&wide))?;
        check_type(exec, &Vec::from_iter(small.iter().map(|&value| value as f32)))?;
        check_type(exec, &Vec::from_iter(wide.iter().map(|&value| value as f64)))
    });
}

#[on_executors]
fn a_nan_loses_and_the_zeros_differ(exec: &Executor) {
    let places = |values: &[f64]| {
        let values = exec.upload(values).unwrap();
        [launch::arg_min(&values), launch::arg_max(&values)].map(|best| best.unwrap().unwrap().0)
    };
    assert_eq!(places(&[f64::NAN, 0.0, -0.0, 0.0, -0.0]), [2, 1]);
    assert_eq!(places(&[f64::NAN, f64::INFINITY, -f64::NAN]), [1, 1]);
    assert_eq!(places(&[-f64::NAN; 2000]), [0, 0]);
}

fn check_select<T>(exec: &Executor, values: &[T], flags: &[u8]) -> Result<(), Error>
where
    T: Pod + Send + Sync + PartialEq + Debug,
{
    let kept = Vec::from_iter((0..values.len()).filter(|&i| flags[i] != 0).map(|i| values[i]));
    let (mut input, flags, mut output) =
        (exec.upload(values)?, exec.upload(flags)?, exec.zeros(kept.len())?);
    assert_eq!(launch::select(&input, &flags, &mut output)?, kept.len());
    assert_eq!(output.download()?, kept);
    assert_eq!(launch::select_in_place(&mut input, &flags)?, kept.len());
    assert_eq!(input.download()?, [&kept, &values[kept.len()..]].concat());
    Ok(())
}

#[on_executors]
fn a_select_keeps_the_order_and_in_place_too(exec: &Executor) {
    for_each_seed(exec, SIZES.len(), |rng, seed| {
        let (len, odds) = (SIZES[seed], rng.choice([2, 40]).unwrap());
        let flags = many(len, || rng.u8(..odds));
        check_select(exec, &many(len, || rng.f32()), &flags)?;
        match seed % 3 {
            0 => check_select(exec, &many(len, || rng.u8(..)), &flags),
            1 => check_select(exec, &many(len, || [rng.u32(..), 1]), &flags),
            _ => check_select(exec, &many(len, || rng.i16(..)), &flags),
        }
    });
}

#[on_executors]
fn lengths_that_do_not_fit_are_named(exec: &Executor) {
    let (mut values, mut short) = (exec.upload(&[5u32, 6, 7]).unwrap(), exec.zeros(2).unwrap());
    let flags = |flags: &[u8]| exec.upload(flags).unwrap();
    let errors = [
        launch::inclusive_scan(Add, &values, &mut short).unwrap_err(),
        launch::select_in_place(&mut values, &flags(&[1])).unwrap_err(),
        launch::select(&values, &flags(&[1, 1, 1]), &mut short).unwrap_err(),
    ];
    let causes = ["2 outputs for 3 values", "1 flags for 3 values", "3 items were selected, but"];
    for (error, cause) in errors.iter().zip(causes) {
        assert!(error.to_string().contains(cause), "{error}");
    }
    assert_eq!(short.download().unwrap(), [5, 6]);
}

#[test]
fn long_slices_are_shared_among_the_host_s_threads() {
    on_pools(|rng| {
        let len = rng.choice([1 << 16, (1 << 16) + 1, 100_000]).unwrap();
        let (maps, mut output) = (any_maps(rng, len), vec![[0; 2]; len]);
        host::inclusive_scan(compose(), &maps, &mut output).unwrap();
        assert!(output == totals(compose(), [1, 0], &maps)[1..]);

        let keep = |index: usize, map: &[u32; 2]| (index + map[1] as usize).is_multiple_of(3);
        let kept = Vec::from_iter((0..len).filter(|&i| keep(i, &maps[i])).map(|i| maps[i]));
        assert_eq!(host::select(&maps, keep, &mut output).unwrap(), kept.len());
        assert!(output[..kept.len()] == kept);

        let bytes = many(len, || rng.u8(..));
        assert_eq!(host::arg_max(&bytes), bytes.iter().position(|&b| b == 255).map(|i| (i, 255)));
    });
}
