//! Packs a function's virtual registers into few rows, by linear scan.
//!
//! Compilers give nearly every value a register of its own, and a row costs 256 bytes in each
//! resident warp. Two registers share a row if no thread can hold a value in both at once. That
//! holds lane by lane, so it stays true when a warp diverges.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::ptx::isa::Reg;
use crate::ptx::program::{Function, Instruction, Op};

/// The instructions, first and last included, during which a register may hold a value.
#[derive(Clone, Copy)]
struct Lifetime {
    first: usize,
    last: usize,
    /// Whether it starts with a write that every thread which reaches it makes.
    starts_afresh: bool,
}

/// Renames the registers, and sets the function's count of rows.
pub(super) fn allocate(function: &mut Function, is_predicate: &[bool]) {
    let mut lifetimes = lifetimes(function, is_predicate.len());
    lifetimes.sort_by_key(|(_, lifetime)| lifetime.first);

    let mut row_of = vec![Reg(0); is_predicate.len()];
    // For values and for predicates, each row with the last instruction that needs it.
    let mut pools = [BinaryHeap::new(), BinaryHeap::new()];
    for (register, lifetime) in lifetimes {
        let pool = &mut pools[usize::from(is_predicate[register])];
        let row = match pool.peek() {
            Some(&Reverse((last, row))) if last < lifetime.first => {
                pool.pop();
                row
            }
            _ => {
                function.holds_predicate.push(is_predicate[register]);
                function.rows += 1;
                function.rows as u32 - 1
            }
        };
        pool.push(Reverse((lifetime.last, row)));
        row_of[register] = Reg(row);
    }

    let mut rename = |reg: &mut Reg, _| *reg = row_of[reg.index()];
    function.code.iter_mut().for_each(|instruction| instruction.visit_registers(&mut rename));
    function.parameters.iter_mut().chain(&mut function.results).for_each(|reg| rename(reg, true));
}

/// The lifetime of each register that is used.
fn lifetimes(function: &mut Function, registers: usize) -> Vec<(usize, Lifetime)> {
    let mut found: Vec<Option<Lifetime>> = vec![None; registers];
    for reg in &function.parameters {
        found[reg.index()] = Some(Lifetime { first: 0, last: 0, starts_afresh: false });
    }
    for reg in &function.results {
        let last = function.code.len() - 1;
        found[reg.index()] = Some(Lifetime { first: 0, last, starts_afresh: false });
    }
    for (at, instruction) in function.code.iter_mut().enumerate() {
        let is_guarded = instruction.guard.is_some();
        instruction.visit_registers(&mut |reg, is_write| {
            // What is read before any write keeps the zeros that the frame starts with.
            let first = if is_write { at } else { 0 };
            let new = Lifetime { first, last: at, starts_afresh: is_write && !is_guarded };
            let lifetime = found[reg.index()].get_or_insert(new);
            lifetime.last = lifetime.last.max(at);
        });
    }

    let flow = Flow::of(&function.code);
    let used = found.into_iter().enumerate().filter_map(|(reg, lifetime)| Some((reg, lifetime?)));
    used.map(|(reg, lifetime)| (reg, flow.stretch(lifetime))).collect()
}

/// What branches can do to a lifetime.
struct Flow {
    /// For each instruction, how many branch targets there are up to and including it.
    targets_so_far: Vec<u32>,
    /// The spans of backward branches, merged where they overlap, in order.
    loops: Vec<(usize, usize)>,
}

impl Flow {
    fn of(code: &[Instruction]) -> Self {
        let mut flow = Self { targets_so_far: vec![0; code.len()], loops: Vec::new() };
        for (at, instruction) in code.iter().enumerate() {
            let targets = match &instruction.op {
                Op::Branch { target } => std::slice::from_ref(target),
                Op::BranchTable { targets, .. } => targets,
                _ => continue,
            };
            targets.iter().for_each(|&target| flow.targets_so_far[target as usize] = 1);
            if let Some(mut start) = targets.iter().map(|&t| t as usize).min().filter(|&t| t <= at)
            {
                while let Some((earlier, _)) = flow.loops.pop_if(|(_, end)| *end >= start) {
                    start = start.min(earlier);
                }
                flow.loops.push((start, at));
            }
        }
        for at in 1..code.len() {
            flow.targets_so_far[at] += flow.targets_so_far[at - 1];
        }
        flow
    }

    /// A value that may go round a loop must last for all of it.
    fn stretch(&self, lifetime: Lifetime) -> Lifetime {
        let Lifetime { first, last, starts_afresh } = lifetime;
        if starts_afresh && self.targets_so_far[first] == self.targets_so_far[last] {
            return lifetime;
        }
        let around = |at: usize| {
            let next = self.loops.get(self.loops.partition_point(|&(_, end)| end < at));
            next.copied().filter(|&(start, _)| start <= at).unwrap_or((at, at))
        };
        Lifetime { first: around(first).0, last: around(last).1, starts_afresh }
    }
}
