//! All ranks at one cell: no update is lost, and each gives what the host's would.

use atomscope::Atomic;
use atomscope::scope::System;
use atomscope_mpi::Mode;
use atomscope_mpi::prelude::*;

use crate::job::{Sample, gather, on_ranks, scaled};
use crate::values::{Operation, Tested, for_every_operation};

#[test]
fn every_operation_forms_one_chain() {
    on_ranks(Sample { shared: 2, tcp: 3 }, |team| {
        for_every_operation!(chain, team);
    });
}

/// Each value that the host makes of an old one must be found by exactly one later operation, or
/// be the last. Two operations that changed the same old value would break that.
fn chain<T: Tested, M: Mode>(team: &Team, operation: &Operation<T, M>) {
    let (name, first) = (operation.name, T::random(&mut fastrand::Rng::with_seed(99)));
    let window = Window::<T, M>::new(team, 1, first).unwrap();
    let mut rng = fastrand::Rng::with_seed(team.rank() as u64);
    let mut steps = Vec::new();
    for _ in 0..scaled(300, 6) {
        let operand = T::random(&mut rng);
        let old = (operation.remote)(window.cell(0).unwrap(), operand, 0).unwrap();
        steps.extend([old.bits(), operand.bits()]);
    }
    let steps = gather(&steps);
    let (mut made, mut found) = (vec![first], window.read(..).unwrap());
    for &[old, operand] in steps.as_chunks().0 {
        let host = Atomic::new(T::with_bits(old));
        (operation.host)(&host, T::with_bits(operand), 0);
        found.push(T::with_bits(old));
        made.push(host.into_inner());
    }
    let sorted = |values: Vec<T>| {
        let mut bits = Vec::from_iter(values.into_iter().map(|value| value.bits_after(name)));
        bits.sort_unstable();
        bits
    };
    assert_eq!(sorted(found), sorted(made), "{window:?}: {name}");
}

#[test]
fn single_and_bulk_updates_are_atomic_to_each_other() {
    on_ranks(Sample { shared: 3, tcp: 3 }, |team| {
        let (rounds, ranks) = (scaled(3000, 100), team.size() as usize);
        let window = Window::<u64, op::Add>::new(team, 100 * ranks, 0).unwrap();
        let (cell, mut seen) = (window.cell(1).unwrap(), 0);
        for _ in 0..rounds {
            window.histogram([0, 1, 2]).unwrap();
            window.histogram([1, 90]).unwrap();
            cell.add(2, Relaxed).unwrap();
            cell.fetch_sub(1, Relaxed).unwrap();
            let now = window.read(0..3).unwrap()[2];
            assert!(std::mem::replace(&mut seen, now) < now);
        }
        team.barrier().unwrap();
        let each = (rounds * ranks) as u64;
        assert_eq!(window.read(..4).unwrap(), [each, 3 * each, each, 0]);
    });
}

#[test]
fn different_operations_share_a_mixed_cell() {
    on_ranks(Sample { shared: 4, tcp: 2 }, |team| {
        let window = Window::<u64>::new(team, 1, 0).unwrap();
        let (cell, rounds) = (window.cell(0).unwrap(), scaled(5001, 101) as u64);
        for _ in 0..rounds {
            cell.add(1 << 8, Relaxed).unwrap();
            cell.xor(1 << team.rank(), Relaxed).unwrap();
        }
        team.barrier().unwrap();
        let ranks = team.size() as u64;
        assert_eq!(cell.load(Relaxed).unwrap(), (rounds * ranks) << 8 | ((1 << ranks) - 1));
        team.barrier().unwrap();

        // Here a write is sure to get in between.
        let mine = Window::<u64>::new(team, ranks as usize, 1).unwrap();
        let (cell, mut tries) = (mine.cell_on(team.rank(), 0).unwrap(), Vec::new());
        let times_ten = |old| {
            tries.push(old);
            cell.raise_to(5, Relaxed).unwrap();
            old * 10
        };
        assert_eq!(cell.update(Relaxed, Relaxed, times_ten).unwrap(), 5);
        assert_eq!((tries, cell.load(Relaxed).unwrap()), (vec![1, 5], 50));
    });
}
