//! The loops of a function, and an order of its instructions that follows control flow.
//!
//! The text's order will not do, since compilers move unlikely blocks behind the code that they
//! jump back to. In this one both arms of a branch come before their join, and a loop's whole body
//! before its exits.

use smallvec::SmallVec;

use crate::ptx::program::{Function, Op};

/// Loops nested deeper than this keep the order of a depth-first search, which bounds the work.
const MAX_NESTING: u32 = 24;

#[derive(Debug)]
pub(super) struct Flow {
    pub ranks: Vec<u32>,
    /// The instructions of each outermost loop.
    pub loops: Vec<Vec<u32>>,
    pub loop_of: Vec<Option<u32>>,
}

/// Where control can go from an instruction. The next instruction comes last.
pub(super) fn successors(function: &Function, pc: u32) -> impl Iterator<Item = u32> {
    let instruction = &function.code[pc as usize];
    let (targets, falls_through) = match &instruction.op {
        Op::Branch { target } => (std::slice::from_ref(target), false),
        Op::BranchTable { targets, .. } => (&**targets, false),
        Op::Return | Op::Exit | Op::Trap { .. } => (&[][..], false),
        _ => (&[][..], true),
    };
    targets.iter().copied().chain((falls_through || instruction.guard.is_some()).then_some(pc + 1))
}

impl Flow {
    pub(super) fn of(function: &Function) -> Self {
        let len = function.code.len();
        let order = reverse_postorder(function);
        let mut sorter = Sorter {
            predecessors: vec![SmallVec::new(); len],
            position: vec![0; len],
            pending_at: vec![0; len],
            next_rank: 0,
            flow: Self { ranks: vec![0; len], loops: Vec::new(), loop_of: vec![None; len] },
        };
        for (position, &pc) in (0..).zip(&order) {
            sorter.position[pc as usize] = position;
            successors(function, pc).for_each(|next| sorter.predecessors[next as usize].push(pc));
        }
        sorter.rank(&order, 1);
        sorter.flow
    }
}

fn reverse_postorder(function: &Function) -> Vec<u32> {
    let mut seen = vec![false; function.code.len()];
    let mut order = Vec::new();
    let mut stack = vec![(0, successors(function, 0))];
    seen[0] = true;
    while let Some((pc, rest)) = stack.last_mut() {
        match rest.find(|&next| !std::mem::replace(&mut seen[next as usize], true)) {
            Some(next) => stack.push((next, successors(function, next))),
            None => {
                order.push(*pc);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
}

struct Sorter {
    predecessors: Vec<SmallVec<[u32; 2]>>,
    /// Each instruction's place in reverse postorder.
    position: Vec<u32>,
    /// The depth at which an instruction waits to be ranked, or 0.
    pending_at: Vec<u32>,
    next_rank: u32,
    flow: Flow,
}

impl Sorter {
    /// Ranks instructions that are given in reverse postorder, one strongly connected component
    /// after another. Inside each, the head comes first and the rest are ranked likewise.
    fn rank(&mut self, instructions: &[u32], depth: u32) {
        instructions.iter().for_each(|&pc| self.pending_at[pc as usize] = depth);
        for &head in instructions {
            if std::mem::take(&mut self.pending_at[head as usize]) != depth {
                continue;
            }
            self.flow.ranks[head as usize] = self.next_rank;
            self.next_rank += 1;
            if depth > MAX_NESTING {
                continue;
            }
            let mut body = self.take_pending_ancestors(head, depth);
            body.sort_unstable_by_key(|&pc| self.position[pc as usize]);
            self.rank(&body, depth + 1);
            if depth == 1 && (!body.is_empty() || self.predecessors[head as usize].contains(&head))
            {
                body.push(head);
                let index = Some(self.flow.loops.len() as u32);
                body.iter().for_each(|&pc| self.flow.loop_of[pc as usize] = index);
                self.flow.loops.push(body);
            }
        }
    }

    fn take_pending_ancestors(&mut self, head: u32, depth: u32) -> Vec<u32> {
        let mut found = Vec::new();
        let (mut next, mut visited) = (Some(head), 0);
        while let Some(pc) = next {
            for &earlier in &self.predecessors[pc as usize] {
                if self.pending_at[earlier as usize] == depth {
                    self.pending_at[earlier as usize] = 0;
                    found.push(earlier);
                }
            }
            next = found.get(visited).copied();
            visited += 1;
        }
        found
    }
}
