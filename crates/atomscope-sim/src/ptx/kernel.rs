//! A kernel ready to run, and what its code as a whole does.

use std::cell::OnceCell;

use super::analysis::{Liveness, roles};
use super::isa::{Order, Scope};
use super::module::Entry;
use super::program::{
    Builtin, Callee, FunctionId, Instruction, Linked, Op, Program, Special, VariableId,
};
use super::windows;
use crate::model::Semantics;

/// An entry, linked for one device.
#[derive(Debug)]
pub(crate) struct Kernel {
    pub entry: Entry,
    pub linked: Linked,
    /// The scopes at which it acquires.
    pub(super) acquired: Vec<Scope>,
    polls: OnceCell<bool>,
}

impl Kernel {
    pub(crate) fn new(entry: Entry, address_of: &dyn Fn(VariableId) -> u64) -> Self {
        let program = entry.module.program();
        let mut acquired = Vec::new();
        for id in program.reachable_from(entry.id) {
            for instruction in &program.functions[id].code {
                let (order, scope) = match &instruction.op {
                    Op::Load { access, .. } => (access.order, access.scope),
                    Op::Atomic(atomic) => (atomic.access.order, atomic.access.scope),
                    Op::Fence { order, scope } => (*order, *scope),
                    _ => continue,
                };
                if acquires(order) && !acquired.contains(&scope) {
                    acquired.push(scope);
                }
            }
        }
        Self {
            linked: program.link(entry.id, windows::FIRST_OFFSET, address_of),
            entry,
            acquired,
            polls: OnceCell::new(),
        }
    }

    #[inline]
    pub(crate) fn program(&self) -> &Program {
        self.entry.module.program()
    }

    /// Whether any of its instructions acquires.
    pub(crate) fn acquires(&self) -> bool {
        !self.acquired.is_empty()
    }

    /// Below sm_70, the threads of a warp cannot run independently.
    #[inline]
    pub(crate) fn is_lockstep(&self) -> bool {
        self.program().target < 70
    }

    pub(crate) fn liveness(&self, function: FunctionId) -> &Liveness {
        self.entry.module.analysis(function).liveness(&self.program().functions[function])
    }

    fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        let functions = self.program().reachable_from(self.entry.id).into_iter();
        functions.flat_map(|id| &self.program().functions[id].code)
    }

    fn operations(&self) -> impl Iterator<Item = &Op> {
        self.instructions().map(|instruction| &instruction.op)
    }

    pub(crate) fn copies_asynchronously(&self) -> bool {
        self.operations().any(|op| matches!(op, Op::Store { access, .. } if access.is_async))
    }

    /// Whether only barriers for a whole block or for named lanes order its threads, and nothing in it
    /// depends on their timing. With no race it then has one execution.
    pub(crate) fn has_only_barriers(&self) -> bool {
        self.instructions().all(|Instruction { op, guard, .. }| match op {
            Op::Load { access, .. } | Op::Store { access, .. } => {
                access.order == Order::Weak && !access.is_async
            }
            // An access can overtake the read that guards a barrier, if that is then left out.
            Op::Barrier { threads, .. } => threads.is_none() && guard.is_none(),
            Op::WarpSync { .. } | Op::ClusterArrive { .. } | Op::ClusterWait => guard.is_none(),
            Op::Shuffle { members, .. } | Op::Vote { members, .. } => members.is_some(),
            Op::Special { special, .. } => {
                !matches!(special, Special::Clock | Special::GlobalTimer | Special::SmId)
            }
            Op::Call(call) => {
                !matches!(call.callee, Callee::Builtin(Builtin::Malloc | Builtin::Free))
                    && guard.is_none()
            }
            Op::Atomic(_) | Op::Fence { .. } | Op::ActiveMask { .. } | Op::MapAddress { .. } => {
                false
            }
            _ => true,
        })
    }

    /// Whether it reads strongly in a loop, as a thread that waits for another does.
    pub(crate) fn polls(&self) -> bool {
        let program = self.program();
        let polls = |id: FunctionId| {
            let function = &program.functions[id];
            (0..).zip(&function.code).any(|(pc, instruction)| {
                let is_strong = match &instruction.op {
                    Op::Load { access, .. } => access.order != Order::Weak,
                    Op::Atomic(atomic) => !atomic.dst.is_empty(),
                    _ => false,
                };
                is_strong
                    && self.entry.module.analysis(id).is_in_loop(function, pc)
                    && roles::is_polled(function, pc)
            })
        };
        *self.polls.get_or_init(|| program.reachable_from(self.entry.id).into_iter().any(polls))
    }
}

pub(crate) fn acquires(order: Order) -> bool {
    matches!(order, Order::Acquire | Order::AcqRel | Order::SeqCst)
}

pub(crate) fn releases(order: Order) -> bool {
    matches!(order, Order::Release | Order::AcqRel | Order::SeqCst)
}

pub(crate) fn semantics(order: Order) -> Semantics {
    Semantics { acquires: acquires(order), releases: releases(order), discards: false }
}
