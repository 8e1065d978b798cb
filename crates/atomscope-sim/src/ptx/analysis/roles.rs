//! What part an access plays in its function, as far as the code shows. It only words advice.

use rustc_hash::FxHashSet;

use super::flow::successors;
use super::operands::{results, sources};
use crate::ptx::isa::{Order, Reg, Src};
use crate::ptx::program::{Function, Op};

/// How many instructions after a read are searched for its uses.
const REACH: usize = 400;

fn op(function: &Function, pc: u32) -> &Op {
    &function.code[pc as usize].op
}

/// Each instruction that uses the value read at `pc`, and whether as its guard.
fn uses(function: &Function, pc: u32) -> Vec<(u32, bool)> {
    let mut paths: Vec<(u32, Vec<Reg>)> = vec![(pc + 1, results(op(function, pc)).to_vec())];
    let (mut seen, mut found) = (FxHashSet::default(), Vec::new());
    while let Some((pc, mut derived)) = paths.pop().filter(|_| seen.len() < REACH) {
        if derived.is_empty() || !seen.insert(pc) {
            continue;
        }
        let instruction = &function.code[pc as usize];
        let has = |source: Src| source.reg().is_some_and(|row| derived.contains(&row));
        let is_guard = instruction.guard.is_some_and(|guard| has(guard.predicate.into()));
        let is_operand = sources(&instruction.op).into_iter().any(has);
        found.extend((is_guard || is_operand).then_some((pc, is_guard)));
        let written = results(&instruction.op);
        if is_operand {
            derived.extend(written);
        } else if instruction.guard.is_none() {
            derived.retain(|row| !written.contains(row));
        }
        paths.extend(successors(function, pc).map(|next| (next, derived.clone())));
    }
    found
}

/// The instructions that control can reach from `start` on, without passing one that `stops` it.
fn reach(function: &Function, start: u32, stops: fn(&Op) -> bool) -> FxHashSet<u32> {
    let (mut seen, mut left) = (FxHashSet::default(), vec![start]);
    while let Some(pc) = left.pop() {
        if seen.insert(pc) && !stops(op(function, pc)) {
            left.extend(successors(function, pc));
        }
    }
    seen
}

fn is_barrier(op: &Op) -> bool {
    matches!(op, Op::Barrier { .. })
}

/// Whether it is one half of a load, some arithmetic and a store back to the same address.
pub(crate) fn is_half_an_update(function: &Function, pc: u32) -> bool {
    let stores_back = |load: u32, store: u32| match (op(function, load), op(function, store)) {
        (Op::Load { access: a, .. }, Op::Store { access: b, .. }) => {
            (a.address.base, a.address.offset) == (b.address.base, b.address.offset)
                && reach(function, load, is_barrier).contains(&store)
        }
        _ => false,
    };
    let loads = match op(function, pc) {
        Op::Store { .. } => pc.saturating_sub(64)..pc,
        _ => pc..pc + 1,
    };
    loads.filter(|&load| matches!(op(function, load), Op::Load { .. })).any(|load| {
        let mut stores = uses(function, load).into_iter().filter(|&(at, _)| load == pc || at == pc);
        stores.any(|(store, is_guard)| !is_guard && stores_back(load, store))
    })
}

/// Whether the value read at `pc` decides if a loop with no barrier reads it again.
pub(crate) fn is_polled(function: &Function, pc: u32) -> bool {
    let is_branch =
        |&(at, is_guard): &(u32, bool)| is_guard && matches!(op(function, at), Op::Branch { .. });
    uses(function, pc).into_iter().filter(is_branch).any(|(branch, _)| {
        let comes_back = |&next: &u32| reach(function, next, is_barrier).contains(&pc);
        successors(function, branch).filter(comes_back).count() == 1
    })
}

/// Whether a block's barrier can come after `first` and before `second`.
pub(crate) fn has_barrier_between(function: &Function, first: u32, second: u32) -> bool {
    let mut barriers =
        reach(function, first, is_barrier).into_iter().filter(|&at| is_barrier(op(function, at)));
    barriers.any(|barrier| reach(function, barrier, |_| false).contains(&second))
}

/// A Release write that comes before `pc`, if nothing releases after it.
pub(crate) fn early_release(function: &Function, pc: u32) -> Option<u32> {
    let order = |at: u32| match op(function, at) {
        Op::Store { access, .. } => Some(access.order),
        Op::Atomic(atomic) => Some(atomic.access.order),
        Op::Fence { order, .. } => {
            Some(*order).filter(|&order| order != Order::Release).or(Some(Order::SeqCst))
        }
        _ => None,
    };
    let releases = |at| matches!(order(at), Some(Order::Release | Order::AcqRel | Order::SeqCst));
    if reach(function, pc, |_| false).into_iter().any(releases) {
        return None;
    }
    let mut writes =
        (0..function.code.len() as u32).filter(|&at| order(at) == Some(Order::Release));
    writes.rfind(|&at| reach(function, at, |_| false).contains(&pc))
}
