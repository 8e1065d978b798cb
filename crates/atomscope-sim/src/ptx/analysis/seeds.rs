//! Spots the plain load with which hand-written compare-and-swap loops start.

use rustc_hash::FxHashSet;

use super::flow::successors;
use super::{results, sources};
use crate::ptx::isa::{AtomicOp, Reg, Src};
use crate::ptx::program::{Callee, FunctionId, Op, Program};

/// How many instructions after the load are searched.
const REACH: usize = 400;

/// Whether the value that the instruction at `pc` loads becomes the expected value of a
/// compare-and-swap of its size, and is not stored before that.
pub(crate) fn only_seeds_a_swap(program: &Program, function: FunctionId, pc: u32) -> bool {
    let function = &program.functions[function];
    let Op::Load { access, dst } = &function.code[pc as usize].op else { return false };
    let mut paths: Vec<(u32, Vec<Reg>)> = vec![(pc + 1, dst.to_vec())];
    let mut seen = FxHashSet::default();
    let mut seeds = false;
    while let Some((pc, mut derived)) = paths.pop().filter(|_| seen.len() < REACH) {
        if derived.is_empty() || !seen.insert(pc) {
            continue;
        }
        let instruction = &function.code[pc as usize];
        let uses =
            |rows: &[Src]| rows.iter().any(|row| row.reg().is_some_and(|r| derived.contains(&r)));
        let is_derived = uses(&sources(&instruction.op));
        match &instruction.op {
            Op::Atomic(atomic) if atomic.op == AtomicOp::Cas && uses(&atomic.expected) => {
                seeds |= atomic.access.size() == access.size();
                continue;
            }
            // A debug build calls `atomicCAS` instead of inlining it.
            Op::Call(call) if is_derived && may_swap(program, call.callee) => {
                seeds = true;
                continue;
            }
            Op::Store { .. } | Op::Atomic(_) if is_derived => return false,
            _ => {}
        }
        let written = results(&instruction.op);
        if is_derived {
            derived.extend(written);
        } else if instruction.guard.is_none() {
            derived.retain(|row| !written.contains(row));
        }
        paths.extend(successors(function, pc).map(|next| (next, derived.clone())));
    }
    seeds
}

fn may_swap(program: &Program, callee: Callee) -> bool {
    let Callee::Function(id) = callee else { return false };
    let mut code =
        program.reachable_from(id).into_iter().flat_map(|id| &program.functions[id].code);
    code.any(
        |instruction| matches!(&instruction.op, Op::Atomic(atomic) if atomic.op == AtomicOp::Cas),
    )
}
