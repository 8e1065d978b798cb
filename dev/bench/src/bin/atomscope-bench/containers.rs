//! The host's map and queue, beside dashmap, papaya and crossbeam. It runs on the two pinned threads.

use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use anyhow::{Result, ensure};
use atomscope_bench::containers::{group_by, relay};
use atomscope_kernel::{Executor, Grid};
use atomscope_patterns::{MapBuffer, QueueBuffer};
use crossbeam_queue::ArrayQueue;
use rayon::prelude::*;
use rustc_hash::FxBuildHasher;

use crate::report::{Row, Target};
use crate::timing::{in_turn, per_item};

const UNIT: &str = "ns/item";

pub(crate) fn rows(items: usize, repeats: usize) -> Result<Vec<Row>> {
    // A peer takes up to a tenth of a microsecond for each.
    let items = items / 4;
    Ok(vec![
        grouping("a thousand keys", items, 1000, repeats)?,
        grouping("a key for every four items", items, items / 4, repeats)?,
        queueing("each thread pushes and pops", items, true, repeats)?,
        queueing("one pushes and one pops", items, false, repeats)?,
    ])
}

/// Every map has room for all the keys, and the peers have the quickest hasher that we know.
fn grouping(name: &str, items: usize, groups: usize, repeats: usize) -> Result<Row> {
    let (exec, mut rng) = (Executor::host(), fastrand::Rng::with_seed(1));
    let names = Vec::from_iter((0..groups).map(|_| rng.u64(..)));
    let keys = Vec::from_iter((0..items).map(|_| names[rng.usize(..groups)]));
    let buffer = exec.upload(&keys)?;
    let checked = |cost: f64, sum: i64| {
        ensure!(sum == items as i64, "a group-by gave a wrong sum");
        Ok(cost)
    };
    let mut ours = || {
        let (cost, map) = per_item(items, || -> Result<_> {
            let mut map = MapBuffer::new(&exec, groups)?;
            exec.launch(exec.strided_grid(items), group_by(&buffer, map.inserting()))?;
            Ok(map)
        });
        checked(cost, map?.download()?.iter().map(|(_, sum)| sum).sum())
    };
    let mut dashmap = || {
        let (cost, map) = per_item(items, || {
            let map = dashmap::DashMap::with_capacity_and_hasher(groups, FxBuildHasher);
            keys.par_iter().for_each(|&key| *map.entry(key).or_insert(0) += 1);
            map
        });
        checked(cost, map.into_iter().map(|(_, sum): (_, i64)| sum).sum())
    };
    let mut papaya = || {
        let (cost, map) = per_item(items, || {
            let map = papaya::HashMap::with_capacity_and_hasher(groups, FxBuildHasher);
            keys.par_chunks(1 << 12).for_each(|keys| {
                let map = map.pin();
                for &key in keys {
                    map.get_or_insert_with(key, AtomicI64::default).fetch_add(1, Relaxed);
                }
            });
            map
        });
        checked(cost, map.pin().values().map(|sum| sum.load(Relaxed)).sum())
    };
    let [ours, peers @ ..] = in_turn(repeats, [&mut ours, &mut dashmap, &mut papaya])?;
    let peers = ["dashmap", "papaya"].into_iter().zip(&peers);
    Row::against_fastest(&format!("Group-by, {name}"), UNIT, &ours, peers, Target::AtLeast(2.0))
}

/// A thread that finds the queue full or empty gives way, on either side.
fn queueing(name: &str, items: usize, both: bool, repeats: usize) -> Result<Row> {
    const CAPACITY: usize = 1024;
    let (exec, producers) = (Executor::host(), 1 + u64::from(both));
    let rounds = items as u64 / producers;
    let checked = |cost: f64, sum: u64| {
        ensure!(sum == producers * rounds * (rounds + 1) / 2, "a queue lost or repeated an item");
        Ok(cost)
    };
    let mut ours = || {
        let (mut queue, mut sum) = (QueueBuffer::new(&exec, CAPACITY, &[])?, exec.zeros(1)?);
        let call = relay(queue.lend(), rounds, both, &mut sum);
        let (cost, launched) = per_item(items, || exec.launch(Grid::new(2, 1), call));
        launched?;
        checked(cost, sum.download()?[0])
    };
    let mut theirs = || {
        let queue = ArrayQueue::new(CAPACITY);
        let work = |thread: rayon::BroadcastContext<'_>| {
            let mut popped = 0;
            for item in 1..=rounds {
                while (both || thread.index() == 0) && queue.push(item).is_err() {
                    std::thread::yield_now();
                }
                if both || thread.index() == 1 {
                    popped += loop {
                        match queue.pop() {
                            Some(item) => break item,
                            None => std::thread::yield_now(),
                        }
                    };
                }
            }
            popped
        };
        let (cost, sums) = per_item(items, || rayon::broadcast(work));
        checked(cost, sums.iter().sum())
    };
    let [ours, theirs] = in_turn(repeats, [&mut ours, &mut theirs])?;
    let peer = ("crossbeam's `ArrayQueue`", &theirs[..]);
    Ok(Row::new(format!("Queue, {name}"), UNIT, &ours, peer, Target::AtLeast(1.0)))
}
