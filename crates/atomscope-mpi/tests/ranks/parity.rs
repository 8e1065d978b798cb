//! Each operation alone gives what the core's gives on the host.

use atomscope::Atomic;
use atomscope::scope::System;
use atomscope_mpi::Mode;
use atomscope_mpi::prelude::*;

use crate::job::{Sample, on_ranks, scaled};
use crate::values::{Operation, Tested, for_every_operation};

#[test]
fn every_operation_on_every_pair_of_edges() {
    on_ranks(Sample { shared: 2, tcp: 2 }, |team| {
        for_every_operation!(alone, team);
    });
}

/// Each pair has a cell of its own, which the rank before its owner changes.
fn alone<T: Tested, M: Mode>(team: &Team, operation: &Operation<T, M>) {
    let (name, edges) = (operation.name, T::edges());
    let is_integer = edges.iter().all(|edge| edge.partial_cmp(edge).is_some());
    let is_refused =
        |operand: &T| is_integer && operand.is_zero() && ["div", "rem"].contains(&name);
    let pairs = edges.iter().flat_map(|&old| edges.iter().map(move |&operand| (old, operand)));
    // In a `Mixed` window the arithmetic is the origin's, whatever the transport.
    let is_mixed = std::any::type_name::<M>().ends_with("Mixed");
    let step = if is_mixed && !atomscope_testkit::full() { scaled(1, 5) } else { 1 };
    let pairs = Vec::from_iter(pairs.filter(|pair| !is_refused(&pair.1)).step_by(step));

    let window = Window::<T, M>::from_fn(team, pairs.len(), |index| pairs[index].0).unwrap();
    let theirs = window.part((team.rank() + 1) % team.size()).unwrap();
    let mut expected = Vec::new();
    for index in theirs.clone() {
        let ((old, operand), form) = (pairs[index], (index + index / 9 + team.size() as usize) % 3);
        let host = Atomic::new(old);
        let returned = [
            (operation.remote)(window.cell(index).unwrap(), operand, form),
            (operation.host)(&host, operand, form),
        ];
        let [ours, hosts] = returned.map(|value| value.map(|value| value.bits_after(name)));
        assert_eq!(ours, hosts, "{window:?}: form {form} of {name} on {:?}", pairs[index]);
        expected.push(host.into_inner());
    }
    let found = window.read(theirs.clone()).unwrap();
    assert_eq!(found.len(), expected.len());
    for ((found, expected), pair) in found.into_iter().zip(expected).zip(&pairs[theirs]) {
        assert_eq!(
            found.bits_after(name),
            expected.bits_after(name),
            "{window:?}: {name} on {pair:?}"
        );
    }
}

#[test]
fn moves_keep_every_bit() {
    on_ranks(Sample { shared: 1, tcp: 2 }, |team| {
        moves::<u32>(team);
        moves::<i32>(team);
        moves::<u64>(team);
        moves::<i64>(team);
        moves::<f32>(team);
        moves::<f64>(team);
    });
}

fn moves<T: Tested>(team: &Team) {
    let (ranks, next) = (team.size() as usize, (team.rank() + 1) % team.size());
    let mixed = Window::<T, Mixed>::new(team, ranks, T::one()).unwrap();
    let swapped = Window::<T, Swap>::new(team, ranks, T::one()).unwrap();
    let (cell, other) = (mixed.cell_on(next, 0).unwrap(), swapped.cell_on(next, 0).unwrap());
    let (host, edges) = (Atomic::new(T::one()), T::edges());
    let bits = |result: Result<T, T>| result.map(T::bits).map_err(T::bits);
    for (i, &value) in edges.iter().enumerate() {
        other.store(value, Release).unwrap();
        assert_eq!(other.load(Acquire).unwrap().bits(), value.bits());
        cell.store(value, Relaxed).unwrap();
        host.store(value, Relaxed, System);
        // A float's neighbour differs only in its sign, so -0 meets +0 and a NaN another.
        let new = edges[(i + 3) % edges.len()];
        for current in [edges[(i ^ 1) % edges.len()], value] {
            assert_eq!(
                bits(cell.compare_exchange_weak(current, new, AcqRel, Acquire).unwrap()),
                bits(host.compare_exchange(current, new, AcqRel, Acquire, System)),
            );
        }
        assert_eq!(bits(cell.try_update(Relaxed, Relaxed, |_| None).unwrap()), Err(new.bits()));
        assert_eq!(cell.update(AcqRel, Acquire, |_| value).unwrap().bits(), new.bits());
        assert_eq!(cell.load(Relaxed).unwrap().bits(), value.bits());
    }
}
