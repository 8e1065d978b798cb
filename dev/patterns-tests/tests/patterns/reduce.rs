//! Reductions: whole, filtered and by segment.

use std::fmt::Debug;

use atomscope_kernel::prelude::*;
use atomscope_kernel::{ErrorKind, Instance};
use atomscope_patterns::op::{Add, And, Max, Min, Mul, Or, Xor};
use atomscope_patterns::{Error, ExactTotal, Fold, Total, host, launch};
use atomscope_patterns_tests::combining::*;
use atomscope_testkit::{needs, on_executors};
use fastrand::Rng;

use crate::reference::{Real, assert_sums_to, hard_values};
use crate::{any_grid, for_each_size, many, on_pools};

/// A total, and the values that it should have taken in.
type Outcome<A> = (A, Vec<<A as Total>::Item>);

/// Runs `reduce_twice`.
fn both<A: Total<Item: Number>, O: Fold<A> + Default + 'static>(
    exec: &Executor,
    rng: &mut Rng,
    values: &[A::Item],
    start: A,
) -> Result<[Outcome<A>; 2], Error>
where
    ReduceTwiceKernel<A, O>: Instance,
{
    let skip = rng.usize(..17);
    let padded = exec.upload(
        &[&vec![bytemuck::pod_read_unaligned(&[0x55; 8][..size_of::<A::Item>()]); skip], values]
            .concat(),
    )?;
    let mut totals = exec.upload(&[start; 2])?;
    exec.launch(any_grid(rng), reduce_twice::<A, O>(&padded, skip, &mut totals))?;
    let totals = totals.download()?;
    let positive = values.iter().copied().filter(|&value| value > Default::default());
    Ok([(totals[0], values.to_vec()), (totals[1], positive.collect())])
}

fn check_plain<T: Number, O: Fold<T> + Default + 'static>(
    exec: &Executor,
    any: fn(&mut Rng) -> T,
    combine: fn(T, T) -> T,
) where
    ReduceTwiceKernel<T, O>: Instance,
{
    for_each_size(exec, |rng, len| {
        let (values, start) = (many(len, || any(rng)), any(rng));
        for (total, taken) in both::<T, O>(exec, rng, &values, start)? {
            assert_eq!(total, taken.into_iter().fold(start, combine));
        }
        Ok(())
    });
}

#[on_executors]
fn any_block_size_reduces_with_and_without_a_filter(exec: &Executor) {
    check_plain::<i8, Add>(exec, |rng| rng.i8(..), i8::wrapping_add);
    check_plain::<i32, Add>(exec, |rng| rng.i32(..), i32::wrapping_add);
    check_plain::<u16, Xor>(exec, |rng| rng.u16(..), |a, b| a ^ b);
    check_plain::<f64, Min>(exec, f64::any, f64::min);
}

#[on_executors]
fn an_exact_sum_is_a_target(exec: &Executor) {
    fn check<F: Real>(exec: &Executor)
    where
        ReduceTwiceKernel<ExactTotal<F>, Add>: Instance,
    {
        for_each_size(exec, |rng, len| {
            let values = hard_values::<F>(rng, len + 1);
            let start = ExactTotal::from(values[0]);
            for (total, taken) in both::<_, Add>(exec, rng, &values[1..], start)? {
                assert_sums_to(total, taken.into_iter().chain([values[0]]));
            }
            Ok(())
        });
    }
    check::<f32>(exec);
    check::<f64>(exec);
}

#[on_executors]
fn a_user_s_operator_reduces(exec: &Executor) {
    for_each_size(exec, |rng, len| {
        let items: Vec<_> = (0..len as u32).map(|place| [rng.u32(..500), place, 9]).collect();
        let mut best = exec.upload(&[[250, 0]])?;
        exec.launch(any_grid(rng), arg_max(&exec.upload(&items)?, &mut best))?;
        let expected = items.iter().map(|item| [item[0], item[1]]).fold([250, 0], Ord::max);
        assert_eq!(best.download()?, [expected]);
        Ok(())
    });
}

#[on_executors]
fn warps_and_blocks_give_every_thread_the_result(exec: &Executor) {
    for_each_size(exec, |rng, len| {
        let (grid, mask) = (if len == 0 { Grid::new(1, 1024) } else { any_grid(rng) }, rng.u32(..));
        let size = grid.threads().count() as u64;
        let mut out = exec.zeros(grid.blocks().count() * size as usize)?;
        exec.launch(grid, collectives(mask, &mut out))?;
        for (id, sums) in (0..).zip(out.download()?) {
            let block = id / size * size..(id / size + 1) * size;
            let side = |id: u64| (id % size / 32, mask >> (id % size % 32) & 1);
            let lanes = block.clone().filter(|&other| side(other) == side(id));
            assert_eq!(sums, [block.sum::<u64>(), lanes.sum()]);
        }
        Ok(())
    });
}

#[needs(device)]
#[test]
fn a_block_makes_one_atomic() {
    let exec = Executor::sim().unwrap();
    let (values, mut totals) = (exec.upload(&[1; 5000]).unwrap(), exec.zeros(2).unwrap());
    exec.launch(Grid::new(3, 200), reduce_twice::<i32, Add>(&values, 0, &mut totals)).unwrap();
    assert_eq!(exec.counters().unwrap().atomics, 2 * 3);
}

/// Segments that are long, short or empty, and that may leave values out at both ends.
fn any_offsets(rng: &mut Rng, len: usize) -> Vec<usize> {
    let segments = rng.choice([0, 1, 5, 300]).unwrap();
    let mut offsets = many(segments + 1, || rng.usize(..=len));
    if rng.bool() {
        offsets.iter_mut().for_each(|offset| *offset /= 8);
        offsets.push(len);
    }
    offsets.sort_unstable();
    offsets
}

#[on_executors]
fn segments_of_any_lengths_reduce(exec: &Executor) {
    for_each_size(exec, |rng, len| {
        let offsets = any_offsets(rng, len);
        let (integers, floats) = (many(len, || rng.i32(-99..99)), hard_values::<f32>(rng, len));
        let (ends, segments) = (exec.upload(&offsets)?, offsets.len() - 1);
        let (mut sums, mut exact) = (exec.upload(&vec![7; segments])?, exec.zeros(segments)?);
        let (on_integers, on_floats) = (exec.upload(&integers)?, exec.upload(&floats)?);
        exec.launch(any_grid(rng), sum_segments::<i32>(&on_integers, &ends, &mut sums))?;
        launch::reduce_segments(Add, &on_integers, &offsets, &mut sums)?;
        exec.launch(any_grid(rng), sum_segments::<ExactTotal<f32>>(&on_floats, &ends, &mut exact))?;
        let (sums, exact) = (sums.download()?, exact.download()?);
        for (segment, ends) in offsets.windows(2).enumerate() {
            assert_eq!(sums[segment], 7 + 2 * integers[ends[0]..ends[1]].iter().sum::<i32>());
            assert_sums_to(exact[segment], floats[ends[0]..ends[1]].iter().copied());
        }
        Ok(())
    });
}

#[on_executors(host, sim)]
fn bad_offsets_are_refused(exec: &Executor) {
    let cases: [(&[usize], _); 4] = [
        (&[], "0 offsets for 2 totals"),
        (&[0, 3, 2], "segment 1 runs from 3 to 2"),
        (&[1, usize::MAX, 4], "must not decrease"),
        (&[0, 1, 5], "the last offset is 5, but there are only 4"),
    ];
    for (offsets, phrase) in cases {
        let (values, mut sums) = (exec.upload(&[1; 4]).unwrap(), exec.zeros::<i32>(2).unwrap());
        let error = launch::reduce_segments(Add, &values, offsets, &mut sums).unwrap_err();
        assert!(error.to_string().contains(phrase), "{error}");
        assert_eq!(sums.download().unwrap(), [0, 0]);

        let offsets = exec.upload(offsets).unwrap();
        let call = sum_segments::<i32>(&values, &offsets, &mut sums);
        assert_eq!(exec.launch(Grid::new(2, 2), call).unwrap_err().kind(), ErrorKind::Panic);
    }
}

#[on_executors]
fn every_ready_made_kernel_runs(exec: &Executor) {
    fn check<T: Number + TryFrom<u8, Error: Debug>>(
        exec: &Executor,
        op: impl launch::Compiled<T>,
        expected: [u8; 3],
    ) {
        let number = |byte| T::try_from(byte).unwrap();
        let [whole, first, rest] = expected.map(number);
        let values = exec.upload(&[9, 2, 30, 6].map(number)).unwrap();
        assert_eq!(launch::reduce(op, &values, number(5)).unwrap(), whole);
        let [mut segments, mut bins] = [(); 2].map(|()| exec.upload(&[number(5); 2]).unwrap());
        launch::reduce_segments(op, &values, &[0, 1, 4], &mut segments).unwrap();
        launch::scatter(op, &exec.upload(&[0, 1, 1, 1]).unwrap(), &values, &mut bins).unwrap();
        assert_eq!([segments, bins].map(|totals| totals.download().unwrap()), [[first, rest]; 2]);
    }
    macro_rules! each {
        ($op:ident, $expected:expr, $($number:ty),*) => {$(check::<$number>(exec, $op, $expected);)*};
    }
    each!(Add, [52, 14, 43], u8, u16, u32, i32, u64, i64, f32, f64);
    each!(Min, [2, 5, 2], u32, i32, u64, i64, f32, f64);
    each!(Max, [30, 9, 30], u32, i32, u64, i64, f32, f64);
}

#[on_executors]
fn the_start_counts_once_over_many_blocks(exec: &Executor) {
    let values = exec.upload(&[1u64; 40_001]).unwrap();
    assert_eq!(launch::reduce(Add, &values, 1000u64).unwrap(), 41_001);
    let error = launch::reduce_into(Add, &values, &mut exec.zeros::<u64>(0).unwrap()).unwrap_err();
    assert!(error.to_string().contains("one element"), "{error}");
}

#[on_executors]
fn float_identities_change_nothing(exec: &Executor) {
    let reduce = |values: &[f32], start: f32| {
        let values = exec.upload(values).unwrap();
        let totals = [
            launch::reduce(Add, &values, start),
            launch::reduce(Min, &values, start),
            launch::reduce(Max, &values, start),
        ];
        totals.map(|total| total.unwrap().text())
    };
    assert_eq!(reduce(&[-0.0; 3], -0.0), ["-0.0"; 3]);
    assert_eq!(reduce(&[-0.0, 0.0], -0.0), ["0.0", "-0.0", "0.0"]);
    assert_eq!(reduce(&[f32::NAN], f32::NAN), ["NaN"; 3]);
    assert_eq!(reduce(&[f32::NAN, f32::INFINITY], f32::NAN), ["NaN", "inf", "inf"]);
    assert_eq!(reduce(&[], f32::NEG_INFINITY), ["-inf"; 3]);
}

#[test]
fn slices_reduce_the_same_on_any_pool() {
    let mut float_sums = Vec::new();
    on_pools(|rng| {
        for len in [0, 1, 50_001] {
            let odd = many(len, || rng.i16(..) | 0x101);
            let fold =
                |start, combine: fn(i16, i16) -> i16| odd.iter().copied().fold(start, combine);
            assert_eq!(host::reduce(Mul, &odd, 3i16), fold(3, i16::wrapping_mul));
            assert_eq!(host::reduce(And, &odd, -2i16), fold(-2, |a, b| a & b));
            assert_eq!(host::reduce(Or, &odd, 2i16), fold(2, |a, b| a | b));
            assert_eq!(host::reduce(Max, &odd, i16::MIN), fold(i16::MIN, i16::max));
        }
        float_sums.push(host::reduce(Add, &vec![0.1; 100_001], 0f32));
    });
    assert!(float_sums.iter().all(|&sum| sum == float_sums[0] && (sum - 1e4).abs() < 2.0));
}
