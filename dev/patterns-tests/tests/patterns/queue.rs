//! The queue, against a sequential one and the rules that hold in any order.

use std::collections::{HashMap, VecDeque};

use atomscope_kernel::Module;
use atomscope_kernel::prelude::*;
use atomscope_patterns::{Error, QueueBuffer};
use atomscope_patterns_tests::PTX;
use atomscope_patterns_tests::containers::follow_plan;
use atomscope_testkit::on_executors;

use crate::code::only;
use crate::weakened::swapped;
use crate::{any_grid, for_each_seed, many};

/// Runs a plan whose items are distinct and new to the queue. Returns what each step moved.
pub(crate) fn run_plan(
    exec: &Executor,
    grid: Grid,
    queue: &mut QueueBuffer<u32>,
    plan: &[u32],
    edited: Option<&Module>,
) -> Result<Vec<u32>, Error> {
    let steps = plan.len() / (grid.blocks().count() * grid.threads().count());
    let (before, input, mut moved) =
        (queue.download()?, exec.upload(plan)?, exec.zeros(plan.len())?);
    exec.launch(grid, swapped(follow_plan(queue.lend(), steps, &input, &mut moved), edited))?;
    let (moved, after) = (moved.download()?, queue.download()?);
    assert!(after.len() <= queue.capacity());

    // Who pushed each item and when, with those that were there before as one more producer's.
    let mut origins: HashMap<_, _> =
        before.iter().enumerate().map(|(at, &item)| (item, (usize::MAX, at))).collect();
    let pushes = (0..plan.len()).filter(|&step| plan[step] != 0 && moved[step] != 0);
    origins.extend(pushes.map(|step| (plan[step], (step / steps, step))));
    let mut left = origins.clone();
    for (plan, moved) in plan.chunks(steps).zip(moved.chunks(steps)) {
        let popped = plan.iter().zip(moved).filter(|&(&step, &item)| step == 0 && item != 0);
        let popped = Vec::from_iter(popped.map(|(_, item)| item));
        popped.iter().for_each(|item| assert!(left.remove(item).is_some(), "{item} is not ours"));
        let mut latest = HashMap::new();
        for item in popped.into_iter().chain(&after) {
            let (producer, when) = origins[item];
            assert!(latest.insert(producer, when) < Some(when), "{item} came out of order");
        }
    }
    assert!(after.iter().all(|item| left.remove(item).is_some()) && left.is_empty());
    Ok(moved)
}

/// For [`run_plan`] on the simulator: PTX that draws tickets as the host does.
pub(crate) fn as_host() -> String {
    only(&PTX, "follow_plan_as_host").replace("follow_plan_as_host", "follow_plan")
}

pub(crate) fn threads(grid: Grid) -> usize {
    grid.blocks().count() * grid.threads().count()
}

#[on_executors]
fn one_thread_sees_a_sequential_queue(exec: &Executor) {
    for_each_seed(exec, 7, |rng, capacity| {
        let mut model = VecDeque::from_iter(1000..1000 + capacity as u32 / 2);
        let mut queue = QueueBuffer::new(exec, capacity, model.make_contiguous())?;
        let plan = Vec::from_iter((1..300).map(|item| item * u32::from(rng.bool())));
        let expected = plan.iter().map(|&item| match item {
            0 => model.pop_front().unwrap_or(0),
            _ if model.len() == capacity => 0,
            _ => *model.push_back_mut(item),
        });
        let expected = Vec::from_iter(expected);
        assert_eq!(run_plan(exec, Grid::new(1, 1), &mut queue, &plan, None)?, expected);
        assert_eq!(model, queue.download()?);
        Ok(())
    });
}

#[on_executors]
fn no_item_is_lost_repeated_or_overtaken(exec: &Executor) {
    for_each_seed(exec, 12, |rng, seed| {
        let mut queue = QueueBuffer::new(exec, [1, 3, 16, 100][seed % 4], &[])?;
        let mut items = 1..;
        for _ in 0..2 {
            let grid = any_grid(rng);
            let plan = many(4 * threads(grid), || items.next().unwrap() * u32::from(rng.bool()));
            run_plan(exec, grid, &mut queue, &plan, None)?;
        }
        Ok(())
    });
}

#[on_executors(ptx)]
fn the_host_s_tickets_keep_those_rules_under_the_checker(exec: &Executor) {
    let module = Module::from_ptx(as_host());
    for_each_seed(exec, 9, |rng, seed| {
        let mut queue = QueueBuffer::new(exec, [1, 3, 16][seed % 3], &[])?;
        let plan = Vec::from_iter((1..=200).map(|item| item * u32::from(rng.bool())));
        run_plan(exec, Grid::new(5, 1), &mut queue, &plan, Some(&module)).map(drop)
    });
}

#[test]
fn two_cores_that_contend_keep_those_rules() {
    let (exec, mut rng) = (Executor::host(), fastrand::Rng::with_seed(1));
    for capacity in [1, 3, 64] {
        let plan = Vec::from_iter((1..=100_000).map(|item| item * u32::from(rng.bool())));
        let mut queue = QueueBuffer::new(&exec, capacity, &[]).unwrap();
        run_plan(&exec, Grid::new(4, 1), &mut queue, &plan, None).unwrap();
    }
}

#[on_executors]
fn exactly_the_capacity_goes_in_and_comes_out(exec: &Executor) {
    for_each_seed(exec, 6, |rng, seed| {
        let (grid, capacity) = (any_grid(rng), [5, 64, 999][seed % 3]);
        let mut queue = QueueBuffer::new(exec, capacity, &[])?;
        for plan in [Vec::from_iter(1..=2 * threads(grid) as u32), vec![0; 2 * threads(grid)]] {
            let moved = run_plan(exec, grid, &mut queue, &plan, None)?;
            assert_eq!(moved.iter().filter(|&&item| item != 0).count(), capacity.min(plan.len()));
        }
        Ok(())
    });
}

#[test]
fn a_bad_capacity_is_refused() {
    let error = |capacity| QueueBuffer::new(&Executor::host(), capacity, &[1u32, 2]).unwrap_err();
    assert!(error(1).to_string().contains("a capacity of 1 cannot hold 2 items"));
    assert!(error(usize::MAX).to_string().contains("do not fit in memory"));
}
