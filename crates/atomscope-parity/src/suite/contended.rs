//! Many threads to a cell: what they return is one history, which ends in the stored value.

use super::{
    bench::{Bench, Script, Spread, Step},
    case::{Case, Memory, Slot},
    column::Code,
    floats::Format,
    history::{is_one_chain, is_one_path},
    report::{Fault, show},
};
use atomscope::emit::{Op, Operation, Scope, Space, Type};
use fastrand::Rng;
use rayon::prelude::*;

const WARPS: usize = 4;
/// The lanes that take part in each warp. A loop's work grows with the square of all of them.
const LANES: usize = 12;

pub(super) fn applies(case: &Case, memory: Memory) -> bool {
    let writes = !matches!(case.operation, Some(Operation::Load | Operation::Fence));
    writes && case.scope != Scope::Thread && memory != Memory::Stack
}

fn is_on_bit(case: &Case) -> bool {
    matches!(case.operation, Some(Operation::BitSet | Operation::BitClear | Operation::BitToggle))
}

/// One thread's call.
#[derive(Clone, Copy)]
struct Turn {
    offset: usize,
    value: u128,
    current: u128,
}

/// Cells below 4 bytes are contended in pairs, so that neighbours change at the same time.
fn cells(case: &Case) -> impl Iterator<Item = usize> + Clone {
    case.offsets().take(if case.size < 4 { 2 } else { 1 })
}

/// The cells' start and each thread's call. Values keep changing and never become NaN, so that a
/// lost update shows and every sum has one right answer.
fn plan(case: &Case, rng: &mut Rng) -> (Slot, Vec<Turn>) {
    let op = case.op();
    let draw = |rng: &mut Rng, is_start: bool| match (case.float().map(Format::of), op) {
        _ if is_on_bit(case) && !is_start => rng.u128(..200),
        _ if case.ty == Some(Type::Bool) => u128::from(!is_start && rng.u8(..4) > 0),
        (Some(format), Some(Op::Min | Op::Max)) if is_start && rng.bool() => {
            format.infinity | 1 | (format.sign * u128::from(rng.bool()))
        }
        (Some(format), Some(Op::Mul | Op::Div)) => {
            format.encode(1.0 + f64::from(rng.u8(1..8)) / 64.0)
        }
        (Some(format), _) => {
            format.map(case.size, 0, |_| format.encode(f64::from(rng.i8(-20..20)) + 0.5))
        }
        (_, Some(Op::Or)) => 1 << rng.usize(..8 * case.size),
        (_, Some(Op::And)) => case.mask() ^ 1 << rng.usize(..8 * case.size),
        (_, Some(Op::Shl | Op::Shr)) if !is_start => 1,
        (_, Some(Op::Div)) if !is_start => 2,
        _ => rng.u128(..) & case.mask() | u128::from(op.is_some()),
    };
    let (start, same) = (draw(rng, true), draw(rng, false));
    // Without the old value, a history can be found only for these, or for equal operands.
    let is_one_way =
        matches!(op, Some(Op::Min | Op::Max | Op::Minimum | Op::Maximum | Op::And | Op::Or));
    let all_equal =
        matches!(case.operation, Some(Operation::OpFetch(_) | Operation::Op(_))) && !is_one_way;
    let values: Vec<_> =
        (0..WARPS * LANES).map(|_| if all_equal { same } else { draw(rng, false) }).collect();
    let turns = values.iter().zip(cells(case).cycle()).map(|(&value, offset)| {
        let current = if rng.bool() { start } else { values[rng.usize(..values.len())] };
        Turn { offset, value, current }
    });
    let mut slot = Slot::default();
    cells(case).for_each(|offset| case.set(&mut slot, offset, start));
    (slot, turns.collect())
}

pub(super) fn check(
    bench: &Bench,
    code: &Code,
    case: &Case,
    memory: Memory,
    seed: u64,
) -> Result<(), Fault> {
    let (start, turns) = plan(case, &mut Rng::with_seed(seed ^ u64::from(case.key)));
    let blocks = if memory == Memory::Shared || case.scope == Scope::Block { 1 } else { 2 };
    let spread = if case.scope == Scope::Cluster && code.arch >= 90 {
        Spread::OneCluster
    } else {
        Spread::OneDevice
    };
    let thread = |turn: usize| turn / LANES * 32 + turn % LANES;
    let mut steps = vec![Step::default(); WARPS * 32];
    for (i, turn) in turns.iter().enumerate() {
        steps[thread(i)] = Step::new(case, 0, turn.offset, turn.value, turn.current);
    }
    let script =
        Script { blocks, threads: WARPS * 32 / blocks, spread, steps, memory, slots: vec![start] };
    let outcome = bench.run(code, &script, seed).map_err(Fault::from)?;
    let results: Vec<_> = (0..turns.len()).map(|i| outcome.results[thread(i)]).collect();
    judge(case, &start, &turns, &results, &outcome.slots[0])?;
    Fault::unless_clean(Ok(outcome)).map(drop)
}

/// The same on the host's threads.
pub(super) fn check_host(case: &Case, seed: u64) -> Result<(), Fault> {
    assert_ne!(case.space, Space::Shared, "shared memory stays on one thread of the host");
    let (start, turns) = plan(case, &mut Rng::with_seed(seed ^ u64::from(case.key)));
    let mut slot = start;
    let address = (&raw mut slot).expose_provenance();
    let call = |turn: &Turn| {
        let slot = std::ptr::with_exposed_provenance_mut(address);
        // SAFETY: the slot outlives the threads, which use it only through this case.
        unsafe { case.on_shared_slot(slot, turn.offset, turn.value, turn.current) }
    };
    let results: Vec<_> = turns.par_iter().with_max_len(LANES).map(call).collect();
    judge(case, &start, &turns, &results, &slot)
}

fn judge(
    case: &Case,
    start: &Slot,
    turns: &[Turn],
    results: &[u128],
    end: &Slot,
) -> Result<(), Fault> {
    // A vector's add is atomic for each element, and each has a history of its own.
    let element = case.float().filter(|_| case.is_by_element()).map_or(case.size, Type::size);
    for offset in cells(case) {
        let (start, end) = (case.get(start, offset), case.get(end, offset));
        let calls: Vec<_> =
            turns.iter().zip(results).filter(|(turn, _)| turn.offset == offset).collect();
        let is_valid = (0..case.size).step_by(element).all(|at| {
            let mask = u128::MAX >> (128 - 8 * element) << (8 * at);
            let calls = calls
                .iter()
                .map(|&(turn, result)| (Turn { value: turn.value & mask, ..*turn }, result & mask));
            is_history(case, start & mask, end & mask, calls)
        });
        if !is_valid {
            let list = |values: Vec<u128>| {
                values.iter().map(|&bits| show(case, bits)).collect::<Vec<_>>().join(", ")
            };
            let (values, results) =
                calls.iter().map(|&(turn, &result)| (turn.value, result)).unzip();
            return Err(Fault {
                inputs: format!("cell {}, values {}", show(case, start), list(values)),
                expected: "results that some order of the calls explains".into(),
                found: format!("returned {}, stored {}", list(results), show(case, end)),
            });
        }
    }
    Ok(())
}

fn is_history(
    case: &Case,
    start: u128,
    end: u128,
    mut calls: impl Iterator<Item = (Turn, u128)>,
) -> bool {
    let apply = |old, value| case.apply(old, value, 0).1;
    match case.operation {
        Some(Operation::Store) => calls.any(|(turn, _)| turn.value == end),
        // Whatever their order, the calls on one bit find it set equally often.
        _ if is_on_bit(case) => {
            let (mut value, mut surplus) = (start, vec![0; 8 * case.size]);
            for (turn, found) in calls {
                let (expected, new) = case.apply(value, turn.value, 0);
                surplus[turn.value as usize % (8 * case.size)] += found as i128 - expected as i128;
                value = new;
            }
            value == end && surplus.iter().all(|&count| count == 0)
        }
        Some(Operation::Op(_)) => calls.fold(start, |old, (turn, _)| apply(old, turn.value)) == end,
        Some(Operation::OpFetch(_)) => {
            is_one_chain(start, end, calls.map(|(turn, new)| (turn.value, new)).collect(), apply)
        }
        _ => {
            let edges: Vec<_> = calls
                .map(|(turn, old)| (old, case.apply(old, turn.value, turn.current).1))
                .collect();
            is_one_path(start, end, &edges)
        }
    }
}
