//! In the machine code, a release comes before every atomic instruction and an acquire after it.
//!
//! ptxas makes loops and fallbacks of many instructions, so counting its barriers shows too little.

use crate::{
    assembled::{Entry, Kind, section},
    emitter, from_rust,
};
use atomscope::emit::{Op, Operation, Order, Request, Scope, Space, Type};
use atomscope_testkit::{cuda, full, needs};
use std::collections::HashMap;

/// An entry's instructions, each with those that can come next.
pub(crate) struct Flow<'a>(Vec<(&'a str, Vec<usize>)>);

impl<'a> Flow<'a> {
    pub(crate) fn of(sass: &'a str) -> Self {
        let (mut labels, mut lines) = (HashMap::new(), Vec::new());
        for line in sass.lines().map(str::trim) {
            if let Some(label) = line.strip_suffix(':') {
                labels.insert(label, lines.len());
            } else if let Some((_, instruction)) = line.split_once("*/") {
                lines.push(instruction.trim());
            }
        }
        let step = |(i, line): (usize, &&'a str)| {
            // Under a guard nothing is sure to run, so it stays part of the text.
            let is_sure = !line.starts_with('@');
            let opcode = line.split_whitespace().nth(usize::from(!is_sure)).unwrap();
            assert!(!["CALL", "BRX", "RET"].iter().any(|it| opcode.starts_with(it)), "{line}");
            let is_branch = opcode.starts_with("BRA");
            let target = line.split_once("`(").filter(|_| is_branch);
            let target = target.map(|(_, rest)| labels[rest.split(')').next().unwrap()]);
            let ends = is_sure && (opcode == "EXIT" || line.starts_with("BRA `"));
            (*line, target.into_iter().chain((!ends).then_some(i + 1)).collect())
        };
        Self(lines.iter().enumerate().map(step).collect())
    }

    /// The code always ends in a branch to itself, which does not count.
    pub(crate) fn has_loop(&self) -> bool {
        self.0.iter().enumerate().any(|(at, (_, next))| next.iter().any(|&next| next < at))
    }

    /// Whether some path from `start` reaches an `end` without running a `barrier`.
    fn escapes(&self, start: usize, barrier: &str, end: impl Fn(&str) -> bool) -> bool {
        let (mut seen, mut open) = (vec![false; self.0.len()], vec![start]);
        while let Some(at) = open.pop() {
            let (line, next) = &self.0[at];
            if end(line) {
                return true;
            }
            if !line.starts_with(barrier) && !std::mem::replace(&mut seen[at], true) {
                open.extend(next);
            }
        }
        false
    }

    /// Whether every atomic instruction has a release before it, and an acquire after it.
    fn orders(&self) -> (bool, bool) {
        let is_atomic = |line: &str| line.split(' ').take(2).any(|word| word.starts_with("ATOM"));
        let atomics: Vec<_> = (0..self.0.len()).filter(|&i| is_atomic(self.0[i].0)).collect();
        assert!(!atomics.is_empty());
        let is_late = |&at: &usize| self.escapes(at, "CCTL.IVALL", |line| line.contains("EXIT"));
        (!self.escapes(0, "MEMBAR", is_atomic), !atomics.iter().any(is_late))
    }
}

/// Each call that returns something and is one instruction, and some that are built from those.
fn calls() -> Vec<(String, Entry, Operation, Type)> {
    let entry = |order, space| Entry { order, scope: Scope::Cluster, space, kind: Kind::Modify };
    let mut calls = emitter::calls(entry(Order::Relaxed, Space::Global), 90);
    calls.retain(|&(operation, _)| operation.returns());
    calls.extend([Type::F32, Type::F64].map(|ty| (Operation::FetchOp(Op::Max), ty)));
    let orders: &[_] =
        if full() { Order::ALL } else { &[Order::Relaxed, Order::Acquire, Order::AcqRel] };
    let mut all = Vec::new();
    for (&order, space) in orders.iter().flat_map(|o| [(o, Space::Generic), (o, Space::Shared)]) {
        // The relaxed ones show that the test can fail, for which a few will do.
        let count = if order == Order::Relaxed { 4 } else { calls.len() };
        for &(operation, ty) in &calls[..count] {
            all.push((
                format!("{operation}_{ty}_{order}_{space}"),
                entry(order, space),
                operation,
                ty,
            ));
        }
    }
    all
}

/// Each thread has a cell of its own. On one cell, ptxas has one lane add for its whole warp.
fn check(ptx: &str) {
    let mut wrong = Vec::new();
    for &arch in if full() { &[90, 100, 120][..] } else { &[90] } {
        let sass = cuda::sass(ptx, arch);
        for (name, Entry { order, .. }, ..) in calls() {
            let flow = Flow::of(section(&sass, &format!("\n.text.{name}:"), "\n//-"));
            let (releases, acquires) = flow.orders();
            let is_right = match order {
                Order::Relaxed => !releases && !acquires,
                Order::Acquire => acquires,
                Order::Release => releases,
                _ => releases && acquires,
            };
            if !is_right {
                wrong
                    .push(format!("{name} on sm_{arch}: releases {releases}, acquires {acquires}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[needs(cuda_tools)]
#[test]
fn the_emitter_s_orders_stand_around_every_path() {
    let entry = |(name, entry, operation, ty): (_, Entry, _, _)| {
        let request = Request::new(operation, ty, entry.order, entry.scope).failure(Order::Relaxed);
        (name, vec![(request.space(entry.space).arch(90), operation, ty)])
    };
    let ptx = emitter::module_of(90, calls().into_iter().map(entry));
    let own_cell = "{ .reg .b32 %t; mov.u32 %t, %tid.x; mad.wide.u32 %cell, %t, 16, %cell; }";
    check(&ptx.replace("[io];", &format!("[io]; {own_cell}")));
}

/// A generic address has a path for another block's shared memory.
#[needs(device, cuda_tools)]
#[test]
fn the_macros_orders_stand_around_every_path() {
    let entry = |(name, entry, operation, ty)| {
        let own_cell = "let cell = cell.add(16 * core::arch::nvptx::_thread_idx_x() as usize);";
        (name, format!("{own_cell} {}", from_rust::statement(entry, operation, ty)))
    };
    check(&from_rust::module_of("positions", 90, calls().into_iter().map(entry)));
}
