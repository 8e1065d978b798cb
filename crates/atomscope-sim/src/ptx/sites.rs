//! What reports say of a kernel's instructions and of a launch's threads.

use super::analysis::{only_seeds_a_swap, roles};
use super::grid::Shape;
use super::isa::{AtomicOp, Order, Scope};
use super::kernel::Kernel;
use super::program::{Function, Instruction, Op, Special};
use crate::model::ThreadId;
use crate::report::{Code, Spot, Threads};
use crate::{Place, SourceLine, Thread};

impl Kernel {
    fn function(&self, spot: Spot) -> &Function {
        &self.program().functions[spot.function]
    }

    fn at(&self, spot: Spot) -> &Instruction {
        &self.function(spot).code[spot.pc as usize]
    }
}

impl Code for Kernel {
    fn place(&self, spots: &[Spot]) -> Place {
        let instruction = self.at(spots[0]);
        let locations =
            spots.iter().flat_map(|&spot| self.program().inline_chain(self.at(spot).location));
        let sources = locations.filter(|location| location.line != 0).map(|location| SourceLine {
            file: location.file.to_string(),
            line: location.line,
            column: location.column,
        });
        let words = self.entry.module.line_text(instruction.line).split_whitespace().take(50);
        Place {
            action: action(&instruction.op),
            kernel: self.entry.name().into(),
            thread: None,
            ptx_line: instruction.line,
            instruction: words.collect::<Vec<_>>().join(" ").chars().take(200).collect(),
            sources: sources.collect(),
        }
    }

    fn scope_name(&self, spot: Spot) -> &'static str {
        match &self.at(spot).op {
            Op::Load { access, .. } | Op::Store { access, .. } => scope_name(access.scope),
            Op::Atomic(atomic) => scope_name(atomic.access.scope),
            _ => "",
        }
    }

    fn only_seeds_a_swap(&self, spot: Spot) -> bool {
        only_seeds_a_swap(self.program(), spot.function, spot.pc)
    }

    fn is_half_an_update(&self, spot: Spot) -> bool {
        roles::is_half_an_update(self.function(spot), spot.pc)
    }

    fn is_polled(&self, spot: Spot) -> bool {
        roles::is_polled(self.function(spot), spot.pc)
    }

    fn has_barrier_between(&self, first: Spot, second: Spot) -> bool {
        first.function == second.function
            && roles::has_barrier_between(self.function(first), first.pc, second.pc)
    }

    fn early_release(&self, spot: Spot) -> Option<Spot> {
        roles::early_release(self.function(spot), spot.pc).map(|pc| Spot { pc, ..spot })
    }
}

impl Threads for Shape {
    fn thread(&self, id: ThreadId) -> Thread {
        Self::thread(self, id)
    }

    fn is_dependent(&self) -> bool {
        self.launch.dependent
    }
}

fn scope_name(scope: Scope) -> &'static str {
    match scope {
        Scope::Cta => "Block",
        Scope::Cluster => "Cluster",
        Scope::Gpu => "Device",
        Scope::Sys => "System",
    }
}

fn action(op: &Op) -> String {
    let ordered = |what: &str, order: Order, scope: Scope| match order {
        Order::Weak => format!("plain {what}"),
        Order::Volatile => format!("volatile {what}"),
        _ => format!("{order:?} {what} at {} scope", scope_name(scope)),
    };
    let other = match op {
        Op::Load { access, .. } if access.non_coherent => "read-only load",
        Op::Load { access, .. } => return ordered("load", access.order, access.scope),
        Op::Store { access, .. } if access.is_async => "asynchronous copy",
        Op::Store { access, .. } => return ordered("store", access.order, access.scope),
        Op::Fence { order, scope } => return ordered("fence", *order, *scope),
        Op::Atomic(atomic) => {
            let what = match atomic.op {
                AtomicOp::Cas => "compare-and-swap".into(),
                AtomicOp::Exch => "swap".into(),
                op => format!("atomic {op:?}").to_lowercase(),
            };
            return ordered(&what, atomic.access.order, atomic.access.scope);
        }
        Op::Barrier { .. } => "barrier",
        Op::ClusterArrive { .. } | Op::ClusterWait => "cluster barrier",
        Op::Special { special: Special::Cooperation, .. } => "grid barrier",
        Op::WarpSync { .. } => "warp barrier",
        Op::Shuffle { .. } => "shuffle",
        Op::Vote { .. } => "vote",
        Op::Match { .. } => "match",
        Op::Redux { .. } => "warp reduction",
        Op::Branch { .. } | Op::BranchTable { .. } => "branch",
        Op::Call(_) => "call",
        Op::Return | Op::Exit => "return",
        Op::Trap { .. } => "trap",
        Op::Sleep { .. } => "sleep",
        _ => "instruction",
    };
    other.into()
}
