//! Describes an instruction and the thread that executed it.

use super::{Operation, Reporter, Site, Spot};
use crate::model::{SiteId, Stamp, ThreadId};
use crate::program::{Access, AtomicOp, Instruction, Op, Order, Scope};
use crate::{Place, SourceLine};

impl Site {
    fn instruction(&self, spot: Spot) -> &Instruction {
        &self.kernel.program().functions[spot.function].code[spot.pc as usize]
    }
}

impl Reporter {
    pub(crate) fn place(&self, site: SiteId, thread: ThreadId) -> Place {
        let site = &self.sites[site as usize];
        let (program, instruction) = (site.kernel.program(), site.instruction(site.spots[0]));
        let locations = site
            .spots
            .iter()
            .flat_map(|&spot| program.inline_chain(site.instruction(spot).location));
        let sources = locations.filter(|location| location.line != 0).map(|location| SourceLine {
            file: location.file.to_string(),
            line: location.line,
            column: location.column,
        });
        let words =
            site.kernel.entry.module.line_text(instruction.line).split_whitespace().take(50);
        Place {
            action: action(&instruction.op),
            kernel: site.kernel.entry.name().into(),
            thread: match self.operation(thread) {
                Operation::Launch(grid) => Some(grid.shape.thread(thread)),
                Operation::Transfer(_) => None,
            },
            ptx_line: instruction.line,
            instruction: words.collect::<Vec<_>>().join(" ").chars().take(200).collect(),
            sources: sources.collect(),
        }
    }

    pub(super) fn place_of(&self, stamp: Stamp) -> Place {
        let Operation::Transfer(what) = self.operation(stamp.thread) else {
            return self.place(stamp.site(), stamp.thread);
        };
        let action =
            format!("{} by a queued {what}", if stamp.is_write() { "write" } else { "read" });
        let (kernel, instruction, sources) = Default::default();
        Place { action, kernel, thread: None, ptx_line: 0, instruction, sources }
    }

    /// The instruction that made a record, unless a copy or a fill did.
    pub(super) fn site_of(&self, stamp: Stamp) -> Option<&Site> {
        matches!(self.operation(stamp.thread), Operation::Launch(_))
            .then(|| &self.sites[stamp.site() as usize])
    }

    /// The access that made a record, and its PTX line.
    pub(super) fn access_of(&self, stamp: Stamp) -> Option<(&Access, u32)> {
        let site = self.site_of(stamp)?;
        let instruction = site.instruction(site.spots[0]);
        match &instruction.op {
            Op::Load { access, .. } | Op::Store { access, .. } => Some((access, instruction.line)),
            Op::Atomic(atomic) => Some((&atomic.access, instruction.line)),
            _ => None,
        }
    }
}

pub(super) fn scope_name(scope: Scope) -> &'static str {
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
        Op::WarpSync { .. } => "warp barrier",
        Op::Shuffle { .. } => "shuffle",
        Op::Vote { .. } => "vote",
        Op::Match { .. } => "match",
        Op::Redux { .. } => "warp reduction",
        Op::Branch { .. } | Op::BranchTable { .. } => "branch",
        Op::Call(_) => "call",
        Op::Return | Op::Exit => "return",
        Op::Trap => "trap",
        Op::Sleep { .. } => "sleep",
        _ => "instruction",
    };
    other.into()
}
