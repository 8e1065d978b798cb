//! Scans and selects inside a kernel, against std's iterators.

use atomscope_kernel::prelude::*;
use atomscope_kernel::{Module, Simulator};
use atomscope_patterns::{ArgMax, ArgMin, Error, Operator, host, scan_words};
use atomscope_patterns_tests::scanning::*;
use atomscope_testkit::{needs, on_executors};
use fastrand::Rng;

use crate::queue::threads;
use crate::weakened::swapped;
use crate::{any_grid, for_each_seed, for_each_size, many};

pub(crate) fn any_maps(rng: &mut Rng, len: usize) -> Vec<[u32; 2]> {
    many(len, || [rng.u32(..) | 1, rng.u32(..)])
}

#[on_executors]
fn each_thread_gets_what_came_before_it(exec: &Executor) {
    for_each_seed(exec, 12, |rng, seed| {
        let grid = if seed == 0 { Grid::new(1, 1024) } else { any_grid(rng) };
        let mask = [u32::MAX, 0xff, rng.u32(..)][seed % 3];
        let (len, size) = (threads(grid), grid.threads().count());
        let maps = any_maps(rng, len);
        let (mut scans, mut counts) = (exec.zeros(len)?, exec.zeros(len)?);
        exec.launch(grid, prefixes(mask, &exec.upload(&maps)?, &mut scans, &mut counts))?;
        let (scans, counts) = (scans.download()?, counts.download()?);
        let side = |id: usize| (id % size / 32, mask >> (id % size % 32) & 1);
        for (id, level) in (0..len).flat_map(|id| [(id, 0), (id, 1)]) {
            let block = id / size * size..(id / size + 1) * size;
            let team = block.filter(|&other| level == 0 || side(other) == side(id));
            let parts = [id, id + 1, len].map(|end| team.clone().filter(move |&other| other < end));
            let combine = |all, other: usize| compose().combine(all, maps[other]);
            assert_eq!(scans[id][level], parts.clone().map(|part| part.fold([1, 0], combine)));
            assert_eq!(
                counts[id][level],
                parts.map(|p| p.filter(|&i| maps[i][1] % 2 == 1).count())
            );
        }
        Ok(())
    });
}

/// Words for a scan, which it must leave as it found them.
fn with_words<T>(
    exec: &Executor,
    grid: Grid,
    len: usize,
    run: impl FnOnce(&mut Buffer<u64>) -> Result<(), atomscope_kernel::Error>,
) -> Result<(), Error> {
    let mut words = exec.zeros(scan_words::<T>(len, grid.threads().count()))?;
    run(&mut words)?;
    assert_eq!(words.download()?, vec![0; words.len()]);
    Ok(())
}

pub(crate) fn run_compose(
    exec: &Executor,
    grid: Grid,
    (maps, skip): (&[[u32; 2]], usize),
    edited: Option<&Module>,
) -> Result<(), Error> {
    let (mut buffer, mut total) = (exec.upload(maps)?, exec.zeros(1)?);
    with_words::<[u32; 2]>(exec, grid, maps.len() - skip, |words| {
        exec.launch(grid, swapped(compose_in_place(&mut buffer, skip, &mut total, words), edited))
    })?;
    let (mut expected, mut all) = (maps.to_vec(), [3, 4]);
    expected[skip..].iter_mut().for_each(|map| (*map, all) = (all, compose().combine(all, *map)));
    assert_eq!((buffer.download()?, total.download()?[0]), (expected, all));
    Ok(())
}

pub(crate) fn run_thin_out(
    exec: &Executor,
    grid: Grid,
    firsts: &[u32],
    edited: Option<&Module>,
) -> Result<(), Error> {
    let mut items = Vec::from_iter((0..).zip(firsts).map(|(index, &first)| [first, index, 7]));
    let (mut buffer, mut count) = (exec.upload(&items)?, exec.upload(&[usize::MAX])?);
    with_words::<[u32; 3]>(exec, grid, items.len(), |words| {
        exec.launch(grid, swapped(thin_out(&mut buffer, &mut count, words), edited))
    })?;
    let kept = Vec::from_iter(items.iter().copied().filter(|item| (item[0] + item[1]) % 3 != 0));
    items[..kept.len()].copy_from_slice(&kept);
    assert_eq!((buffer.download()?, count.download()?[0]), (items, kept.len()));
    Ok(())
}

#[on_executors]
fn a_scan_in_place_keeps_the_order_of_its_operands(exec: &Executor) {
    for_each_size(exec, |rng, len| {
        let skip = rng.usize(..2).min(len);
        run_compose(exec, any_grid(rng), (&any_maps(rng, len), skip), None)
    });
}

fn run_running_sums(exec: &Executor, grid: Grid, values: &[u16]) -> Result<(), Error> {
    let (input, mut output) = (exec.upload(values)?, exec.zeros(values.len())?);
    with_words::<u16>(exec, grid, values.len(), |words| {
        exec.launch(grid, running_sums(&input, &mut output, words))
    })?;
    let sums = values.iter().scan(0u16, |sum, &value| {
        *sum = sum.wrapping_add(value);
        Some(*sum)
    });
    assert_eq!(output.download()?, Vec::from_iter(sums));
    Ok(())
}

#[on_executors]
fn narrow_sums_wrap(exec: &Executor) {
    for_each_size(exec, |rng, len| {
        run_running_sums(exec, any_grid(rng), &many(2 * len, || rng.u16(..)))
    });
}

#[on_executors]
fn a_select_in_place_keeps_the_order(exec: &Executor) {
    for_each_size(exec, |rng, len| {
        run_thin_out(exec, any_grid(rng), &many(len, || rng.u32(..9)), None)
    });
    for first in [0, 1] {
        let none_or_all = Vec::from_iter((0..999).map(|index| 999 - index + first));
        run_thin_out(exec, Grid::new(3, 33), &none_or_all, None).unwrap();
    }
}

/// With many blocks at once, a look-back passes over more tiles than its warp has lanes.
#[needs(device)]
#[test]
fn any_number_of_blocks_may_be_running() {
    for (resident, grid) in [(1, Grid::new(9, 32)), (2, Grid::new(9, 3)), (70, Grid::new(70, 32))] {
        let exec = Simulator::new().resident_blocks(resident).executor().unwrap();
        for_each_seed(&exec, 2, |rng, _| {
            run_compose(&exec, grid, (&any_maps(rng, 9 * threads(grid)), 0), None)?;
            run_thin_out(&exec, grid, &many(5 * threads(grid), || rng.u32(..9)), None)
        });
    }
}

#[test]
fn too_few_words_are_named() {
    let exec = Executor::host();
    let (input, mut output) = (exec.zeros(99).unwrap(), exec.zeros(99).unwrap());
    let mut words = exec.zeros(3).unwrap();
    let error = exec.launch(Grid::new(1, 1), running_sums(&input, &mut output, &mut words));
    assert!(error.unwrap_err().to_string().contains("give it `scan_words`"));
}

#[on_executors]
fn the_first_of_equal_extremes_wins(exec: &Executor) {
    for_each_size(exec, |rng, len| {
        let values = many(len, || rng.choice([f32::NAN, -0.0, 0.0, 1.5]).unwrap());
        let mut found = exec.upload(&[[ArgMin.identity(), ArgMax.identity()]])?;
        exec.launch(any_grid(rng), both_extremes(&exec.upload(&values)?, &mut found))?;
        let places = [host::arg_min(&values), host::arg_max(&values)];
        let expected = places.map(|place| place.map_or(u32::MAX, |(index, _)| index as u32));
        assert_eq!(found.download()?[0].map(|best| best.index), expected);
        Ok(())
    });
}
