//! One thread to a cell: the device returns and stores the host's bits.

use super::{
    bench::{Bench, Script, Spread, Step},
    case::{AMD, Case, Memory, Slot},
    column::Code,
    floats::Format,
    report::{Fault, show},
};
use atomscope::emit::{Op, Operation, Scope, Type};
use fastrand::Rng;

const RANDOM_INPUTS: usize = 32;
const BLOCK: usize = 64;

#[derive(Clone, Copy, Debug)]
pub(super) struct Input {
    pub old: u128,
    pub value: u128,
    pub current: u128,
}

/// Limits, zeros, NaNs, infinities and subnormals.
fn edges(case: &Case) -> Vec<u128> {
    if let Some(format) = case.float().map(Format::of) {
        let Format { sign, infinity, least_normal, .. } = format;
        let one = format.encode(1.0);
        // A quiet NaN and a signalling one.
        let nans = [infinity | least_normal >> 1, infinity | 1 | sign];
        let both_signs =
            [0, 1, least_normal, one, infinity].into_iter().flat_map(|bits| [bits, bits | sign]);
        return both_signs
            .chain(nans)
            .chain([least_normal - 1, infinity - 1, format.encode(3.0)])
            .collect();
    }
    let (all, half) = (case.mask(), 1 << (4 * case.size));
    vec![0, 1, 2, half - 1, half, all >> 1, (all >> 1) + 1, all - 1, all]
}

/// Every pair of edges, then random values. A vector has its edge in one element.
pub(super) fn inputs(case: &Case, rng: &mut Rng) -> Vec<Input> {
    let edges = edges(case);
    let mut pairs: Vec<_> =
        edges.iter().flat_map(|&old| edges.iter().map(move |&value| (old, value))).collect();
    if let Some(format) = case.float().map(Format::of).filter(|format| format.bits < 8 * case.size)
    {
        for (old, value) in &mut pairs {
            let shift = rng.usize(..8 * case.size / format.bits) * format.bits;
            let others = !((2 * format.sign - 1) << shift);
            *old = *old << shift | rng.u128(..) & others;
            *value = *value << shift | rng.u128(..) & others;
        }
    }
    for i in 0..RANDOM_INPUTS {
        // Operands of every magnitude, and floats close enough to round when added.
        let (old, noise) = (
            rng.u128(..) & case.mask(),
            (rng.u128(..) & case.mask()) >> rng.usize(..8 * case.size),
        );
        pairs.push((old, if i % 2 == 0 { noise } else { old ^ noise }));
    }
    let divides = case.float().is_none() && matches!(case.op(), Some(Op::Div | Op::Rem));
    let inputs = pairs.into_iter().map(|(old, value)| {
        let current = if rng.bool() { old } else { value };
        Input { old: old & case.mask(), value: value & case.mask(), current: current & case.mask() }
    });
    inputs.filter(|input| !(divides && input.value == 0)).collect()
}

/// What the device must return and store: the host's result, but for the flush of subnormals by
/// NVIDIA's native `f32` add in global memory.
fn expected(code: &Code, case: &Case, memory: Memory, input: Input) -> (u128, u128) {
    let is_native = matches!(case.ty, Some(Type::F32 | Type::F32x2 | Type::F32x4))
        && matches!(case.op(), Some(Op::Add | Op::Sub))
        && case.scope != Scope::Thread;
    if !is_native || memory != Memory::Global || code.arch == AMD {
        return case.apply(input.old, input.value, input.current);
    }
    let format = Format::of(Type::F32);
    let flush = |bits| format.map(case.size, bits, |one| format.flush(one));
    let stored = flush(case.apply(flush(input.old), flush(input.value), 0).1);
    match case.operation {
        Some(Operation::FetchOp(_)) => (input.old, stored),
        Some(Operation::OpFetch(_)) => (stored, stored),
        _ => (0, stored),
    }
}

/// Drops what a computed value may differ in: which NaN it is, and which true byte.
pub(super) fn essence(case: &Case, input: Input, bits: u128) -> u128 {
    match (case.float().map(Format::of), case.op()) {
        (Some(format), Some(Op::Add | Op::Sub | Op::Mul | Op::Div | Op::Rem)) => {
            format.map(case.size, bits, |one| format.one_nan(one))
        }
        _ if case.ty == Some(Type::Bool) && input.old > 1 => bits.min(1),
        _ => bits,
    }
}

/// What one call did.
pub(super) struct Seen {
    pub returned: u128,
    pub stored: u128,
    pub spared_neighbours: bool,
}

/// Runs each input on a cell of its own, among random neighbours and at every alignment.
pub(super) fn observe(
    bench: &Bench,
    code: &Code,
    case: &Case,
    memory: Memory,
    inputs: &[Input],
    seed: u64,
) -> Result<Vec<Seen>, Fault> {
    let mut rng = Rng::with_seed(seed);
    let (blocks, offsets) = (inputs.len().div_ceil(BLOCK), case.offsets().cycle());
    let mut steps = vec![Step::default(); blocks * BLOCK];
    let mut slots = vec![Slot::default(); blocks * BLOCK];
    for ((i, input), offset) in inputs.iter().enumerate().zip(offsets.clone()) {
        if !case.is_locked() {
            slots[i] = [rng.u128(..), rng.u128(..)];
        }
        case.set(&mut slots[i], offset, input.old);
        steps[i] = Step::new(case, i, offset, input.value, input.current);
    }
    let script = Script { blocks, threads: BLOCK, spread: Spread::OneDevice, steps, memory, slots };
    let outcome = Fault::unless_clean(bench.run(code, &script, seed))?;
    let seen = (0..inputs.len()).zip(offsets).map(|(i, offset)| {
        let (mut slot, stored) = (script.slots[i], case.get(&outcome.slots[i], offset));
        case.set(&mut slot, offset, stored);
        Seen { returned: outcome.results[i], stored, spared_neighbours: slot == outcome.slots[i] }
    });
    Ok(seen.collect())
}

pub(super) fn check(
    bench: &Bench,
    code: &Code,
    case: &Case,
    memory: Memory,
    seed: u64,
) -> Result<(), Fault> {
    let inputs = inputs(case, &mut Rng::with_seed(seed ^ u64::from(case.key)));
    let seen = observe(bench, code, case, memory, &inputs, seed)?;
    for (&input, seen) in inputs.iter().zip(seen) {
        let (returned, stored) = expected(code, case, memory, input);
        let returns_right = match case.operation {
            Some(Operation::OpFetch(_)) if case.ty == Some(Type::Bool) => seen.returned == returned,
            // The sum in registers need not be the same NaN as the one in memory.
            Some(Operation::OpFetch(_)) => {
                essence(case, input, seen.returned) == essence(case, input, seen.stored)
            }
            _ => seen.returned == returned,
        };
        if returns_right
            && seen.spared_neighbours
            && essence(case, input, seen.stored) == essence(case, input, stored)
        {
            continue;
        }
        let result = |returned, stored| {
            format!("returned {}, stored {}", show(case, returned), show(case, stored))
        };
        let mut inputs =
            format!("cell {}, value {}", show(case, input.old), show(case, input.value));
        if case.operation == Some(Operation::CompareExchange) {
            inputs += &format!(", current {}", show(case, input.current));
        }
        let damage = if seen.spared_neighbours { "" } else { ", and changed a neighbour" };
        return Err(Fault {
            inputs,
            expected: result(returned, stored),
            found: result(seen.returned, seen.stored) + damage,
        });
    }
    Ok(())
}
