//! How many blocks fit on the device at once.

use atomscope_sim::Launch;

use super::function::find;
use super::shape::volume;
use crate::abi::{Code, Pointer, Result};
use crate::driver::card::{Card, MULTIPROCESSORS};
use crate::driver::{Function, Handle, Session};

/// The blocks that one multiprocessor holds, or 0 if such a block cannot be launched.
pub(super) fn resident(card: Card, function: &Function, threads: u32, dynamic_shared: u64) -> u32 {
    if !(1..=function.max_threads()).contains(&threads)
        || dynamic_shared > function.max_dynamic_shared.into()
    {
        return 0;
    }
    let shared =
        function.static_shared.saturating_add(dynamic_shared as u32 + card.reserved_shared_bytes);
    let by_threads = card.threads / threads.next_multiple_of(32);
    card.blocks.min(by_threads).min(card.shared_bytes / shared.max(1))
}

pub(crate) fn blocks(
    s: &mut Session,
    out: Pointer<u32>,
    function: Handle,
    threads: i32,
    shared: u64,
) -> Result {
    let (card, function) = (s.card, find(s, function)?);
    Code::INVALID_VALUE.unless(threads > 0)?;
    out.write(resident(card, function, threads as u32, shared))
}

/// The largest block among those that keep the most threads resident.
pub(crate) fn best_block(
    s: &mut Session,
    grid: Pointer<u32>,
    block: Pointer<u32>,
    function: Handle,
    shared_for: Option<extern "C" fn(i32) -> usize>,
    shared: u64,
    limit: i32,
) -> Result {
    let (card, function) = (s.card, find(s, function)?.clone());
    Code::INVALID_VALUE.unless(limit >= 0)?;
    let most = function.max_threads().min(if limit == 0 { u32::MAX } else { limit as u32 });
    let candidates = (1..=most.div_ceil(32)).map(|warps| (32 * warps).min(most)).map(|threads| {
        let shared = shared_for.map_or(shared, |callback| callback(threads as i32) as u64);
        (threads, resident(card, &function, threads, shared))
    });
    let best = s.unlocked(|| {
        candidates.filter(|c| c.1 > 0).max_by_key(|(threads, blocks)| threads * blocks)
    });
    let (threads, blocks) = best.unwrap_or_default();
    grid.write(blocks * MULTIPROCESSORS)?;
    block.write(threads)
}

pub(crate) fn available_shared(
    s: &mut Session,
    out: Pointer<u64>,
    function: Handle,
    blocks: i32,
    threads: i32,
) -> Result {
    let (card, function) = (s.card, find(s, function)?);
    Code::INVALID_VALUE
        .unless(blocks > 0 && blocks as u32 <= resident(card, function, threads as u32, 0))?;
    let share = card.shared_bytes / blocks as u32;
    out.write(
        (share - card.reserved_shared_bytes - function.static_shared)
            .min(function.max_dynamic_shared)
            .into(),
    )
}

pub(crate) fn clusters(
    s: &mut Session,
    out: Pointer<u32>,
    function: Handle,
    launch: Launch,
) -> Result {
    let (card, function) = (s.card, find(s, function)?);
    let size = launch.cluster.or(function.required_cluster()).map_or(0, volume);
    Code::INVALID_CLUSTER_SIZE.unless((1..=function.max_cluster_blocks()).contains(&size))?;
    out.write(
        MULTIPROCESSORS
            * resident(card, function, volume(launch.block), launch.shared_bytes.into())
            / size,
    )
}

pub(crate) fn largest_cluster(
    s: &mut Session,
    out: Pointer<u32>,
    function: Handle,
    launch: Launch,
) -> Result {
    let (card, function) = (s.card, find(s, function)?);
    let fit = MULTIPROCESSORS
        * resident(card, function, volume(launch.block), launch.shared_bytes.into());
    out.write(function.required_cluster().map_or(fit.min(function.max_cluster_blocks()), volume))
}
