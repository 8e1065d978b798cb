//! The rows that an instruction reads and writes, its guard apart.

use smallvec::{SmallVec, smallvec};

use crate::ptx::isa::{Reg, Src};
use crate::ptx::program::{BarrierKind, Callee, Op};

pub(crate) fn sources(op: &Op) -> SmallVec<[Src; 6]> {
    let with = |first: Src, rest: &[Src]| rest.iter().copied().chain([first]).collect();
    match op {
        Op::Alu(alu) => alu.sources().into(),
        Op::Load { access, .. } => smallvec![access.address.base],
        Op::Store { access, src } => with(access.address.base, src),
        Op::Atomic(atomic) => {
            with(atomic.access.address.base, &[&*atomic.operand, &*atomic.expected].concat())
        }
        Op::ToGeneric { address, .. }
        | Op::FromGeneric { address, .. }
        | Op::IsSpace { address, .. }
        | Op::BlockRank { address, .. } => smallvec![address.base],
        Op::MapAddress { address, rank, .. } => smallvec![address.base, *rank],
        Op::Barrier { kind: BarrierKind::Reduce { predicate, .. }, id, threads, .. } => {
            [*predicate, *id].into_iter().chain(*threads).collect()
        }
        Op::Barrier { id, threads, .. } => with(*id, threads.as_slice()),
        Op::Shuffle { value, lane, clamp, members, .. } => {
            [*value, *lane, *clamp].into_iter().chain(*members).collect()
        }
        Op::Vote { predicate, members, .. } => with(*predicate, members.as_slice()),
        Op::Match { value, members, .. } | Op::Redux { value, members, .. } => {
            smallvec![*value, *members]
        }
        Op::WarpSync { members: only }
        | Op::BranchTable { index: only, .. }
        | Op::Sleep { nanoseconds: only } => smallvec![*only],
        Op::Call(call) => match call.callee {
            Callee::Pointer(pointer) => with(pointer, &call.arguments),
            Callee::Function(_) | Callee::Builtin(_) => call.arguments[..].into(),
        },
        Op::Special { .. }
        | Op::Fence { .. }
        | Op::ClusterArrive { .. }
        | Op::ClusterWait
        | Op::Copies(_)
        | Op::GridDependency { .. }
        | Op::ActiveMask { .. }
        | Op::Branch { .. }
        | Op::Return
        | Op::Exit => SmallVec::new(),
        Op::Trap { bounds } => bounds[..].into(),
    }
}

pub(crate) fn results(op: &Op) -> SmallVec<[Reg; 4]> {
    match op {
        Op::Alu(alu) => smallvec![alu.dst],
        Op::Load { dst, .. } => dst.clone(),
        Op::Atomic(atomic) => atomic.dst.clone(),
        Op::Call(call) => call.results[..].into(),
        Op::Shuffle { dst, in_range: also, .. } | Op::Match { dst, all_equal: also, .. } => {
            std::iter::once(*dst).chain(*also).collect()
        }
        Op::Special { dst, .. }
        | Op::ToGeneric { dst, .. }
        | Op::FromGeneric { dst, .. }
        | Op::IsSpace { dst, .. }
        | Op::MapAddress { dst, .. }
        | Op::BlockRank { dst, .. }
        | Op::Barrier { kind: BarrierKind::Reduce { dst, .. }, .. }
        | Op::Vote { dst, .. }
        | Op::Redux { dst, .. }
        | Op::ActiveMask { dst } => smallvec![*dst],
        Op::Store { .. }
        | Op::Fence { .. }
        | Op::Barrier { .. }
        | Op::ClusterArrive { .. }
        | Op::ClusterWait
        | Op::Copies(_)
        | Op::GridDependency { .. }
        | Op::WarpSync { .. }
        | Op::Branch { .. }
        | Op::BranchTable { .. }
        | Op::Return
        | Op::Exit
        | Op::Trap { .. }
        | Op::Sleep { .. } => SmallVec::new(),
    }
}
