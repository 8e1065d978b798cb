//! Which rows steer a loop. A spin is a spin even if it counts its turns in some other row.

use rustc_hash::{FxHashMap, FxHashSet};

use super::sources;
use crate::ptx::isa::{Reg, Src};
use crate::ptx::program::{Function, Op};

/// The rows that reach a guard, a branch, memory or another thread, within the loop's `body`.
pub(super) fn rows(function: &Function, body: &[u32]) -> Vec<Reg> {
    let mut inputs: FxHashMap<usize, Vec<Src>> = FxHashMap::default();
    let mut wanted = Vec::new();
    for instruction in body.iter().map(|&pc| &function.code[pc as usize]) {
        let list = match &instruction.op {
            Op::Alu(alu) => inputs.entry(alu.dst.index()).or_default(),
            // How long a thread sleeps changes nothing but the clock, which is read afresh.
            Op::Sleep { .. } => continue,
            _ => &mut wanted,
        };
        list.extend(sources(&instruction.op));
        list.extend(instruction.guard.map(|guard| Src::from(guard.predicate)));
    }

    let (mut rows, mut seen) = (Vec::new(), FxHashSet::default());
    while let Some(source) = wanted.pop() {
        if let Some(row) = source.reg().filter(|row| seen.insert(row.index())) {
            rows.push(row);
            wanted.extend(inputs.remove(&row.index()).into_iter().flatten());
        }
    }
    rows
}
