//! The registers that each instruction reads and writes.

use crate::ptx::isa::{Reg, Src};
use crate::ptx::program::{BarrierKind, Callee, Instruction, Op};

/// Takes a register, and whether it is written.
struct Visitor<'a, F>(&'a mut F);

impl<F: FnMut(&mut Reg, bool)> Visitor<'_, F> {
    fn read<'s>(&mut self, sources: impl IntoIterator<Item = &'s mut Src>) -> &mut Self {
        for src in sources {
            if let Some(mut reg) = src.reg() {
                (self.0)(&mut reg, false);
                *src = reg.into();
            }
        }
        self
    }

    fn write<'r>(&mut self, registers: impl IntoIterator<Item = &'r mut Reg>) -> &mut Self {
        registers.into_iter().for_each(|reg| (self.0)(reg, true));
        self
    }
}

impl Instruction {
    /// Calls `visit` with each register and whether it is written. Reads come first.
    pub(super) fn visit_registers(&mut self, visit: &mut impl FnMut(&mut Reg, bool)) {
        if let Some(guard) = &mut self.guard {
            visit(&mut guard.predicate, false);
        }
        let v = &mut Visitor(visit);
        match &mut self.op {
            Op::Alu(alu) => v.read(alu.sources_mut()).write([&mut alu.dst]),
            Op::Special { dst, .. } | Op::ActiveMask { dst } => v.write([dst]),
            Op::Load { access, dst } => v.read([&mut access.address.base]).write(dst),
            Op::Store { access, src } => v.read([&mut access.address.base]).read(src),
            Op::Atomic(atomic) => (v.read([&mut atomic.access.address.base]))
                .read(&mut atomic.operand)
                .read(&mut atomic.expected)
                .write(&mut atomic.dst),
            Op::ToGeneric { dst, address, .. }
            | Op::FromGeneric { dst, address, .. }
            | Op::IsSpace { dst, address, .. }
            | Op::BlockRank { dst, address, .. } => v.read([&mut address.base]).write([dst]),
            Op::MapAddress { dst, address, rank, .. } => {
                v.read([&mut address.base, rank]).write([dst])
            }
            Op::Barrier {
                kind: BarrierKind::Reduce { dst, predicate, .. }, id, threads, ..
            } => v.read([id, predicate]).read(threads).write([dst]),
            Op::Barrier { id, threads, .. } => v.read([id]).read(threads),
            Op::Shuffle { dst, in_range, value, lane, clamp, members, .. } => {
                v.read([value, lane, clamp]).read(members).write([dst]).write(in_range)
            }
            Op::Vote { dst, predicate, members, .. } => {
                v.read([predicate]).read(members).write([dst])
            }
            Op::Match { dst, all_equal, value, members, .. } => {
                v.read([value, members]).write([dst]).write(all_equal)
            }
            Op::Redux { dst, value, members, .. } => v.read([value, members]).write([dst]),
            Op::WarpSync { members: src }
            | Op::BranchTable { index: src, .. }
            | Op::Sleep { nanoseconds: src } => v.read([src]),
            Op::Call(call) => {
                if let Callee::Pointer(pointer) = &mut call.callee {
                    v.read([pointer]);
                }
                v.read(&mut call.arguments).write(&mut call.results)
            }
            Op::Fence { .. }
            | Op::ClusterArrive { .. }
            | Op::ClusterWait
            | Op::Copies(_)
            | Op::GridDependency { .. }
            | Op::Branch { .. }
            | Op::Return
            | Op::Exit => v,
            Op::Trap { bounds } => v.read(bounds.iter_mut()),
        };
    }
}
