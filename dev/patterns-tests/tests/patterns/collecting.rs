//! The append buffer and the bitset.

use std::collections::BTreeSet;

use atomscope_kernel::Module;
use atomscope_kernel::prelude::*;
use atomscope_patterns::Error;
use atomscope_patterns_tests::containers::{change_bits, part_by_parity};
use atomscope_testkit::on_executors;

use crate::weakened::swapped;
use crate::{any_grid, for_each_size, many};

pub(crate) fn run_appends(
    exec: &Executor,
    grid: Grid,
    (values, room): (&[u32], usize),
    edited: Option<&Module>,
) -> Result<(), Error> {
    let (input, mut counts) = (exec.upload(values)?, exec.zeros(1)?);
    let (mut lists, mut places) = (exec.zeros(2 * room)?, exec.zeros(values.len())?);
    let call = part_by_parity(&input, 5, &mut counts, &mut lists, &mut places);
    exec.launch(grid, swapped(call, edited))?;
    let (lists, places) = (lists.download()?, places.download()?);
    for (side, count) in counts.download()?[0].into_iter().enumerate() {
        let ours =
            (0..values.len()).filter(|&i| values[i] % 5 != 0 && values[i] % 2 == side as u32);
        assert_eq!(count, ours.clone().count());
        let fitted = ours.filter(|&i| places[i] != usize::MAX);
        assert!(fitted.clone().all(|i| lists[places[i]] == values[i]));
        let mut taken = Vec::from_iter(fitted.map(|i| places[i] - side * room));
        taken.sort_unstable();
        assert_eq!(taken, Vec::from_iter(0..count.min(room)));
    }
    Ok(())
}

#[on_executors]
fn lanes_that_diverge_fill_two_lists_to_the_brim(exec: &Executor) {
    for_each_size(exec, |rng, len| {
        let (values, room) = (many(len, || rng.u32(..)), rng.usize(..=len));
        run_appends(exec, any_grid(rng), (&values, room), None)
    });
}

#[on_executors(ptx)]
fn a_warp_appends_with_one_atomic(exec: &Executor) {
    run_appends(exec, Grid::new(2, 64), (&[1; 256], 256), None).unwrap();
    assert_eq!(exec.counters().unwrap().atomics, 256 / 32);
}

pub(crate) fn run_bits(
    exec: &Executor,
    grid: Grid,
    phases: [&[usize]; 2],
    edited: Option<&Module>,
) -> Result<(), Error> {
    let (mut words, mut model) = (exec.zeros(4)?, BTreeSet::new());
    for (numbers, remove) in phases.into_iter().zip([false, true]) {
        let (input, mut changed) = (exec.upload(numbers)?, exec.zeros(numbers.len())?);
        exec.launch(grid, swapped(change_bits(&mut words, &input, remove, &mut changed), edited))?;
        for (&number, _) in numbers.iter().zip(changed.download()?).filter(|pair| pair.1 == 1) {
            assert!(if remove { model.remove(&number) } else { model.insert(number) });
        }
        assert!(numbers.iter().all(|number| model.contains(number) != remove));
        let bits = bytemuck::pod_read_unaligned::<u128>(bytemuck::cast_slice(&words.download()?));
        assert_eq!(bits, model.iter().map(|number| 1 << number).sum());
    }
    Ok(())
}

#[on_executors]
fn one_thread_changes_each_bit(exec: &Executor) {
    for_each_size(exec, |rng, len| {
        let numbers = many(len, || rng.usize(..128));
        let (inserted, removed) = numbers.split_at(len * 3 / 4);
        run_bits(exec, any_grid(rng), [inserted, removed], None)
    });
}
