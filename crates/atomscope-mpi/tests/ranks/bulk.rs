//! Scatters and histograms give what one update at a time gives, in few calls.

use std::collections::BTreeMap;

use atomscope::op::{Op, Supports};
use atomscope_kernel::Executor;
use atomscope_mpi::prelude::*;
use atomscope_mpi::{Allows, ErrorKind};
use atomscope_patterns::Operator;
use atomscope_testkit::needs;

use crate::job::{Sample, on_ranks};
use crate::spy;
use crate::values::Tested;

#[test]
fn every_operation_scatters() {
    on_ranks(Sample { shared: 2, tcp: 3 }, |team| {
        // Any order of these gives the same sum and the same product.
        let halves = |rng: &mut fastrand::Rng| [1.0f32, -1.0, 2.0, 0.5][rng.usize(..4)];
        scatters::<_, op::Add, _>(team, op::Add, -0.0, halves);
        scatters::<_, op::Mul, _>(team, op::Mul, 3.0, |rng| f64::from(halves(rng)));
        scatters::<_, op::Add, _>(team, op::Add, -7, i64::random);
        scatters::<_, op::Mul, _>(team, op::Mul, 3, u32::random);
        scatters::<_, op::Min, _>(team, op::Min, 1 << 63, u64::random);
        scatters::<_, op::Max, _>(team, op::Max, -7, i32::random);
        scatters::<_, op::And, _>(team, op::And, !1, |rng| !(1u64 << rng.u32(..64)));
        scatters::<_, op::Or, _>(team, op::Or, 2, |rng| 1i32 << rng.u32(..32));
        scatters::<_, op::Xor, _>(team, op::Xor, 5, u32::random);
        scatters::<_, op::Min, _>(team, op::Min, -f32::NAN, edge);
        scatters::<_, op::Max, _>(team, op::Max, f64::from_bits(!0), edge);
        scatters::<_, Mixed, _>(team, op::Max, f32::NAN, edge);
        scatters::<_, Mixed, _>(team, op::Add, 1, u64::random);
    });
}

fn edge<T: Tested>(rng: &mut fastrand::Rng) -> T {
    rng.choice(T::edges()).unwrap()
}

/// Dense, sparse and empty updates, sent in both ways.
fn scatters<T, M, F>(team: &Team, op: F, initial: T, value: impl Fn(&mut fastrand::Rng) -> T)
where
    T: Tested + Supports<F>,
    M: Allows<F>,
    F: Op + Operator<T>,
{
    for (len, count) in [(41, 300), (3001, 40), (2, 0)] {
        let updates = |rank: i32| {
            let mut rng = fastrand::Rng::with_seed(rank as u64);
            Vec::from_iter((0..count).map(|_| (rng.usize(..len), value(&mut rng))))
        };
        let mut expected = vec![initial; len];
        let window = Window::<T, M>::new(team, len, initial).unwrap();
        for is_together in [false, true] {
            for (index, value) in (0..team.size()).flat_map(updates) {
                expected[index] = <T as Supports<F>>::apply(expected[index], value);
            }
            if is_together {
                window.scatter_together(op, updates(team.rank())).unwrap();
            } else {
                window.scatter(op, updates(team.rank())).and_then(|()| team.barrier()).unwrap();
            }
            let bits = |values: &[T]| Vec::from_iter(values.iter().map(|value| value.bits()));
            assert_eq!(bits(&window.read(..).unwrap()), bits(&expected), "{window:?}: {op:?}");
        }
    }
}

#[test]
fn many_updates_take_one_call_for_each_rank() {
    on_ranks(Sample { shared: 3, tcp: 2 }, |team| {
        let ranks = team.size() as usize;
        let window = Window::<u32, op::Add>::new(team, 10_000, 0).unwrap();
        let keys = || (0..100_000u32).map(|i| i * 7 % 10_000);
        let mut expected = vec!["Accumulate"; ranks];
        expected.push("Win_flush_all");
        assert_eq!(spy::calls(|| window.histogram(keys())), expected);
        assert_eq!(spy::calls(|| window.histogram((0..10_000).step_by(500))), expected);
        let together = || window.scatter_together(op::Add, keys().map(|key| (key, 1)));
        assert_eq!(spy::count("Alltoallv", together), 1);
        let count = |bin| ranks as u32 * if bin % 500 == 0 { 21 } else { 20 };
        assert_eq!(window.read(..).unwrap(), Vec::from_iter((0..10_000).map(count)));
    });
}

/// Too long for a private copy, and more updates than one batch, from one rank only.
#[test]
fn a_long_window_takes_its_updates_in_batches() {
    on_ranks(Sample { shared: 2, tcp: 2 }, |team| {
        const DISTINCT: usize = 300_000;
        let window = Window::<u32, op::Add>::new(team, (1 << 22) + 1, 0).unwrap();
        let first = window.len() / 2 - DISTINCT;
        let updates = |count| (0..count).map(move |i| (first + 2 * i, i as u32));
        let mine = || updates(if team.rank() == 0 { DISTINCT } else { 0 });
        window.scatter(op::Add, mine()).unwrap();
        assert_eq!(spy::count("Alltoallv", || window.scatter_together(op::Add, mine())), 2);
        if team.rank() == 0 {
            let found = window.read(first..first + 2 * DISTINCT).unwrap();
            assert!(found.into_iter().eq((0..DISTINCT as u32).flat_map(|i| [2 * i, 0])));
            // Repeats of a few indices never fill a batch.
            let repeats = || window.histogram((0..2 * DISTINCT).map(|i| i % 3));
            assert_eq!(spy::count("Accumulate", repeats), 1);
            assert_eq!(window.read(..4).unwrap(), [200_000, 200_000, 200_000, 0]);
        }
    });
}

#[test]
fn an_index_outside_is_reported_and_the_rest_are_combined() {
    on_ranks(Sample { shared: 2, tcp: 3 }, |team| {
        let window = Window::<i32, op::Add>::new(team, 3, 0).unwrap();
        let error = window.histogram([0i64, -1, 3, 2]).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::OutOfRange);
        assert_eq!(
            error.to_string(),
            "item 1 has the index -1, which is outside a window of 3 elements"
        );

        let is_last = team.rank() == team.size() - 1;
        let error =
            window.scatter_together(op::Add, [(1, 5), (2 + u8::from(is_last), 0)]).unwrap_err();
        assert_eq!(
            error.kind(),
            if is_last { ErrorKind::OutOfRange } else { ErrorKind::RankFailed }
        );
        assert!(error.to_string().contains("item 1 has the index 3"), "{error}");
        assert_eq!(window.read(..).unwrap(), [1, 5, 1].map(|each| each * team.size()));
    });
}

#[test]
fn buffers_on_host() {
    on_ranks(Sample { shared: 1, tcp: 2 }, |team| buffers(team, &Executor::host()));
}

#[needs(device)]
#[test]
fn buffers_on_sim() {
    on_ranks(Sample { shared: 2, tcp: 1 }, |team| buffers(team, &Executor::sim().unwrap()));
}

fn buffers(team: &Team, exec: &Executor) {
    let ranks = team.size() as u32;
    // The device combines the first, and the host the second.
    for (len, count) in [(50u32, 600u32), (1000, 20)] {
        let indices = Vec::from_iter((0..count).map(|i| i * i % len));
        let values = Vec::from_iter((0..count).map(|i| -f64::from(i)));
        let (mut counts, mut peaks) = (BTreeMap::new(), vec![f64::NEG_INFINITY; len as usize]);
        for (&index, &value) in indices.iter().zip(&values) {
            *counts.entry(index).or_insert(0) += 2 * ranks;
            peaks[index as usize] = peaks[index as usize].max(value);
        }
        let counts = Vec::from_iter((0..len).map(|bin| counts.get(&bin).copied().unwrap_or(0)));
        let (on_device, values) = (exec.upload(&indices).unwrap(), exec.upload(&values).unwrap());

        let maxima = Window::<f64, op::Max>::new(team, len as usize, f64::NEG_INFINITY).unwrap();
        let bins = Window::<u32, op::Add>::new(team, len as usize, 0).unwrap();
        maxima.scatter_buffers(op::Max, &on_device, &values).unwrap();
        bins.histogram_buffer(&on_device).unwrap();
        let with_stray = exec.upload(&[&indices[..], &[len]].concat()).unwrap();
        let error = bins.histogram_buffer(&with_stray).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::OutOfRange);
        assert!(error.to_string().starts_with(&format!("item {count} has the index {len}")));
        let error = maxima.scatter_buffers(op::Max, &with_stray, &values).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Invalid);

        team.barrier().unwrap();
        assert_eq!((maxima.read(..).unwrap(), bins.read(..).unwrap()), (peaks, counts));
    }
}
