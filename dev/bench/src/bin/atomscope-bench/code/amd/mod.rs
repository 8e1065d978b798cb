//! Our machine code for AMD beside clang's, which judges the orders and the scopes.

mod flow;
pub(crate) mod listing;
mod source;
pub(super) mod twins;

use anyhow::{Context, Result};
use atomscope::emit::{Lowering, Op, Operation, Order, Request, Scope, Space, Type};
use atomscope_testkit::device::Gfx;

use self::flow::Flow;
use self::listing::Code;
use self::source::Call;
use super::cell::Cell;
use crate::report::{Row, Target};

/// How many calls are compiled together. LLVM's time grows faster than a module does.
const BATCH: usize = 1500;

/// The calls that clang has too. Every operation on every type is there, with each order, scope and
/// space in turn. With `full`, those that return the old value have every order at every scope.
fn calls(coarse_grained: bool, full: bool) -> Vec<Call> {
    let (mut calls, mut turn) = (Vec::new(), 0);
    for (operation, ty) in Operation::all().flat_map(|o| Type::ALL.iter().map(move |&ty| (o, ty))) {
        // These move as integers of their size do.
        let is_alias = matches!(ty, Type::Usize | Type::Isize | Type::F16x4 | Type::Bf16x4);
        if !operation.applies_to(ty)
            || is_alias
            || (operation == Operation::Fence && ty != Type::U32)
        {
            continue;
        }
        let ways = ways(operation, ty, coarse_grained);
        let is_basic = !matches!(operation, Operation::Op(_) | Operation::OpFetch(_));
        // An add that returns nothing is waited for by another counter.
        let is_leading = operation == Operation::Op(Op::Add)
            || (is_basic && operation.op().is_none_or(|op| op == Op::Add));
        if is_leading && ty == Type::U32 {
            // With nothing under way, LLVM 22 drops the wait that a write-back needs.
            let is_release =
                |call: &&Call| call.cell.order == Order::Release && call.space == Space::Global;
            let releases = ways.iter().filter(is_release);
            calls.extend(releases.map(|&call| Call { is_bare: true, ..call }));
            calls.extend(ways);
        } else if is_basic && full {
            let is_distinct =
                |call: &Call| call.cell.scope != Scope::Cluster && call.space != Space::Generic;
            calls.extend(ways.into_iter().filter(is_distinct));
        } else if !ways.is_empty() {
            // No count of ways has this factor, so each comes round.
            turn += 7;
            calls.push(ways[turn % ways.len()]);
        }
    }
    calls
}

/// Every order, scope and space. The promise changes nothing in shared memory.
fn ways(operation: Operation, ty: Type, coarse_grained: bool) -> Vec<Call> {
    let spaces = if coarse_grained { &[Space::Global] } else { Space::ALL };
    let mut ways = Vec::new();
    for &order in Order::ALL {
        for &scope in Scope::ALL {
            let cell = Cell { operation, ty, order, scope };
            ways.extend(spaces.iter().map(|&space| Call::new(cell, space)));
        }
    }
    // clang lacks these, but the support table has them.
    let is_pair = matches!(ty, Type::F16x2 | Type::Bf16x2)
        && matches!(operation.op(), Some(Op::Add | Op::Sub));
    let is_wanted =
        |call: &Call| call.built_in().is_some() || (is_pair && call.cell.scope != Scope::Thread);
    ways.retain(|call| call.cell.lowering(call.space, 90).is_some() && is_wanted(call));
    ways
}

/// What is wrong with our code for a call, if anything. `plain` is clang's for [`Call::plain`].
fn fault(call: Call, ours: &Code<'_>, theirs: &Code<'_>, plain: &Code<'_>) -> Option<&'static str> {
    if ours.len() != ours.mended().len() {
        return Some("it does not wait for its write-back");
    }
    let theirs = &theirs.mended();
    let is_float = !Operation::Op(Op::Shl).applies_to(call.cell.ty);
    // Ours keep rules for NaN and zeros that clang's do not, so they cannot be the same code.
    let is_extreme = is_float && matches!(call.cell.operation.op(), Some(Op::Min | Op::Max));
    // A release that is done apart stands before a loop, where clang's stands inside.
    let has_own_shape = is_extreme || (theirs.loops() && !ours.loops()) || ours.writes_back();
    // A loop also waits for its first load, so what the release needs is read from the plain call.
    let releases = || {
        call.is_bare
            || matches!(call.cell.order, Order::Relaxed | Order::Acquire)
            || Flow::of(ours).drained().is_superset(&Flow::of(plain).drained())
    };
    let is_ordered_alike = ours.ordering() == theirs.ordering()
        || (has_own_shape
            && releases()
            && call.cell.operation != Operation::Fence
            && ours.around_writes() == theirs.around_writes());
    if !is_ordered_alike {
        return Some("its cache controls or waits differ");
    }
    (!is_extreme && ours.len() > theirs.len()).then_some("it is longer")
}

/// Whether the code has the shape that `explain` and the support table give it.
fn is_as_documented(call: Call, ours: &Code<'_>, gfx: Gfx, coarse_grained: bool) -> Result<bool> {
    let Cell { operation, ty, order, scope } = call.cell;
    let request = Request::new(operation, ty, order, scope).space(call.space);
    let atomics = ours.atomics();
    Ok(match request.lowering_on_amd(&gfx.to_string(), coarse_grained)? {
        Lowering::Loop => ours.loops() && atomics.iter().all(|name| name.contains("cmp")),
        Lowering::FloatBits => ["min", "max"].iter().all(|m| atomics.iter().any(|a| a.contains(m))),
        _ => !ours.loops() && atomics.len() <= 1,
    })
}

/// The outcome for one architecture.
#[derive(Debug, Default)]
struct Judgement {
    calls: usize,
    identical: usize,
    faults: Vec<String>,
}

fn judge(gfx: Gfx, coarse_grained: bool, full: bool) -> Result<Judgement> {
    let mut judgement = Judgement::default();
    let plain =
        source::theirs(&ways(Operation::Swap, Type::U32, coarse_grained), gfx, coarse_grained);
    let plain = listing::kernels(&plain);
    for (index, batch) in calls(coarse_grained, full).chunks(BATCH).enumerate() {
        let name = format!("amd-judge-{coarse_grained}-{index}");
        // Not on a pool, whose few threads would all come to wait for programs.
        let (ours, theirs) = std::thread::scope(|scope| {
            let theirs = scope.spawn(|| source::theirs(batch, gfx, coarse_grained));
            (source::ours(&name, batch, gfx, coarse_grained), theirs.join().expect("clang ran"))
        });
        let ours = ours?;
        let (ours, theirs) = (listing::kernels(&ours), listing::kernels(&theirs));
        for &call in batch {
            let entry = call.entry();
            let missing = || format!("a listing has no `{entry}`");
            let ours = ours.get(&*entry).with_context(missing)?;
            if !is_as_documented(call, ours, gfx, coarse_grained)? {
                judgement
                    .faults
                    .push(format!("{entry} on {gfx} is not as `explain` says: {:?}", ours.lines));
            }
            if call.built_in().is_none() {
                continue;
            }
            let theirs = theirs.get(&*entry).with_context(missing)?;
            judgement.calls += 1;
            judgement.identical += usize::from(ours.lines == theirs.lines);
            if let Some(fault) = fault(call, ours, theirs, &plain[&*call.plain().entry()]) {
                let both = format!("  ours:  {:?}\n  clang: {:?}", ours.lines, theirs.lines);
                judgement.faults.push(format!("{entry} on {gfx}: {fault}\n{both}"));
            }
        }
    }
    Ok(judgement)
}

pub(super) fn rows() -> Result<Vec<Row>> {
    let row = |gfx: &Gfx| {
        let Judgement { calls, identical, faults } = judge(*gfx, false, false)?;
        let name = format!("{gfx} calls compared, {identical} of them identical");
        let passed = ("those no worse than clang's", &[(calls - faults.len()) as f64][..]);
        Ok(Row::new(name, "calls", &[calls as f64], passed, Target::AtMost(1.0)))
    };
    Gfx::SAMPLE.iter().map(row).collect()
}

#[cfg(test)]
mod tests {
    use atomscope_testkit::device::amd_archs;
    use atomscope_testkit::{full, needs};

    use super::*;

    fn holds(coarse_grained: bool) {
        let mut all = Vec::new();
        for &gfx in amd_archs() {
            let Judgement { calls, identical, faults } = judge(gfx, coarse_grained, full())
                .unwrap_or_else(|error| Judgement {
                    faults: vec![format!("{error:#}")],
                    ..Judgement::default()
                });
            let summary = format!(
                "{gfx}: {identical} of {calls} calls are identical, {} worse",
                faults.len()
            );
            println!("{summary}");
            all.extend(faults);
            all.extend((calls <= 400 || identical <= calls / 2).then_some(summary));
        }
        assert!(all.is_empty(), "{}", all.join("\n"));
    }

    #[needs(amd, clang)]
    #[test]
    fn by_default_the_code_is_that_of_clang_told_of_any_memory() {
        holds(false);
    }

    #[needs(amd, clang)]
    #[test]
    fn with_the_promise_the_code_is_that_of_clang_by_default() {
        holds(true);
    }

    /// Our code for each weaker call is judged as if it were the stronger's.
    #[needs(amd, clang)]
    #[test]
    fn a_weaker_order_or_scope_is_caught() {
        use {Order::*, Scope::*};
        let changes = [
            [(AcqRel, Device), (Acquire, Device)],
            [(AcqRel, Device), (Release, Device)],
            [(AcqRel, Device), (AcqRel, Block)],
            [(Release, Device), (Relaxed, Device)],
            [(Release, Block), (Relaxed, Block)],
        ];
        let operation = Operation::FetchOp(Op::Max);
        let call =
            |ty, (order, scope)| Call::new(Cell { operation, ty, order, scope }, Space::Global);
        let pairs =
            [Type::U32, Type::F32].map(|ty| changes.map(|pair| pair.map(|way| call(ty, way))));
        let pairs = pairs.as_flattened();
        let mut all: Vec<_> =
            pairs.iter().flatten().flat_map(|&call| [call, call.plain()]).collect();
        all.sort_by_key(|call| call.entry());
        all.dedup();
        for &gfx in amd_archs() {
            let ours = source::ours("amd-weaker", &all, gfx, false).unwrap();
            let theirs = source::theirs(&all, gfx, false);
            let (ours, theirs) = (listing::kernels(&ours), listing::kernels(&theirs));
            for &[wanted, weaker] in pairs {
                let [theirs, plain] = [wanted, wanted.plain()].map(|call| &theirs[&*call.entry()]);
                let fault = fault(wanted, &ours[&*weaker.entry()], theirs, plain);
                assert_eq!(
                    fault,
                    Some("its cache controls or waits differ"),
                    "{weaker:?} on {gfx}"
                );
            }
        }
    }
}
