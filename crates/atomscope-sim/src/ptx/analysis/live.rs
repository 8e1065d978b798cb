//! The rows whose values can still matter at each instruction.
//!
//! A row matters if it reaches memory, a branch or another thread. One that only feeds itself, or
//! the length of a sleep, does not: so a spin that counts its tries to back off is still a spin.

use super::flow::successors;
use super::operands::{results, sources};
use crate::ptx::isa::{Reg, Src};
use crate::ptx::program::{Function, Op};

#[derive(Debug)]
pub(crate) struct Liveness {
    /// A set of rows for each instruction, in `words` words each.
    sets: Vec<u64>,
    words: usize,
    is_loop_head: Vec<bool>,
}

impl Liveness {
    pub(super) fn of(function: &Function) -> Self {
        let (len, words) = (function.code.len(), function.rows.div_ceil(64));
        let mut own = Self { sets: vec![0; len * words], words, is_loop_head: vec![false; len] };
        let (mut set, mut changed) = (vec![0; words], true);
        while std::mem::take(&mut changed) {
            for pc in (0..len as u32).rev() {
                set.fill(0);
                for next in successors(function, pc) {
                    own.is_loop_head[next as usize] |= next <= pc;
                    set.iter_mut().zip(own.set(next)).for_each(|(all, one)| *all |= one);
                }
                step_back(function, pc, &mut set);
                changed |= own.set(pc) != set;
                own.sets[pc as usize * words..][..words].copy_from_slice(&set);
            }
        }
        own
    }

    fn set(&self, pc: u32) -> &[u64] {
        &self.sets[pc as usize * self.words..][..self.words]
    }

    /// Whether a backward branch leads here.
    #[inline]
    pub(crate) fn is_loop_head(&self, pc: u32) -> bool {
        self.is_loop_head[pc as usize]
    }

    /// Whether a row matters before the instruction at `pc`.
    pub(crate) fn matters(&self, pc: u32, row: Reg) -> bool {
        has(self.set(pc), row)
    }
}

fn has(set: &[u64], row: Reg) -> bool {
    set[row.index() / 64] >> (row.index() % 64) & 1 != 0
}

/// Turns the rows that matter after an instruction into those that do before it.
fn step_back(function: &Function, pc: u32, set: &mut [u64]) {
    let instruction = &function.code[pc as usize];
    let (mut read, written) = (sources(&instruction.op), results(&instruction.op));
    match instruction.op {
        Op::Sleep { .. } => return,
        Op::Alu(_) if !written.iter().any(|&row| has(set, row)) => return,
        Op::Return => read.extend(function.results.iter().map(|&row| Src::from(row))),
        _ => {}
    }
    match instruction.guard {
        Some(guard) => read.push(guard.predicate.into()),
        None => written.iter().for_each(|row| set[row.index() / 64] &= !(1 << (row.index() % 64))),
    }
    for row in read.into_iter().filter_map(Src::reg) {
        set[row.index() / 64] |= 1 << (row.index() % 64);
    }
}
