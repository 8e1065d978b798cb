//! Barriers, and the instructions in which a warp's lanes exchange values.

use super::atomic::OPERATIONS;
use super::{Decoder, Result};
use crate::ptx::alu::{Mode, bits, predicate};
use crate::ptx::isa::{AtomicOp, ShuffleMode, Src, Type};
use crate::ptx::program::{BarrierKind, BarrierOp, Op, Special, VoteMode};
use crate::ptx::syntax::{Literal, Operand};

impl Decoder<'_> {
    /// `bar` is `barrier.aligned`.
    pub(super) fn barrier(&mut self, is_bar: bool) -> Result<()> {
        if is_bar && self.take("warp") {
            let (members, []) = (self.members()?, self.operands()?);
            return self.emit(Op::WarpSync { members });
        }
        let aligned = is_bar || self.take("aligned");
        if !is_bar && self.take("cluster") {
            return self.cluster_barrier();
        }
        self.take("cta");
        let kind = match self.pick(&[("sync", BarrierKind::Sync), ("arrive", BarrierKind::Arrive)])
        {
            Some(kind) => kind,
            None if self.take("red") => self.barrier_reduction()?,
            None => return Err(self.missing(["sync", "arrive", "red"])),
        };
        let (id, threads) = match (kind, self.current.operands) {
            (_, [id, threads]) => (id, Some(self.source(threads, Type::U32)?)),
            (BarrierKind::Arrive, _) => return Err(self.operand_count(2)),
            (_, [id]) => (id, None),
            _ => {
                return Err(
                    self.invalid("a barrier's number is needed, and at most a thread count")
                );
            }
        };
        if let Operand::Literal(Literal::Signed(..0 | 16..)) = id {
            return Err(self.invalid("a barrier's number must be from 0 to 15"));
        }
        let id = self.source(id, Type::U32)?;
        self.emit(Op::Barrier { kind, id, threads, aligned })
    }

    /// Takes the first and the last operand, which leaves those of a plain barrier.
    fn barrier_reduction(&mut self) -> Result<BarrierKind> {
        let (op, ty) = self.choose(&[
            ("popc", (BarrierOp::Count, Type::U32)),
            ("and", (BarrierOp::All, Type::Pred)),
            ("or", (BarrierOp::Any, Type::Pred)),
        ])?;
        self.take_type(&[ty])?;
        let [dst, rest @ .., predicate] = self.current.operands else {
            return Err(self.operand_count(3));
        };
        self.current.operands = rest;
        let (dst, predicate) = (self.destination(dst, ty)?, self.source(predicate, Type::Pred)?);
        Ok(BarrierKind::Reduce { op, dst, predicate })
    }

    pub(super) fn grid_dependency(&mut self) -> Result<()> {
        let [] = self.operands()?;
        let waits = self.choose(&[("wait", true), ("launch_dependents", false)])?;
        self.emit(Op::GridDependency { waits })
    }

    fn cluster_barrier(&mut self) -> Result<()> {
        self.require("a cluster", 90, 78)?;
        let [] = self.operands()?;
        if self.choose(&[("arrive", false), ("wait", true)])? {
            self.take("acquire");
            return self.emit(Op::ClusterWait);
        }
        let release = self.pick(&[("release", true), ("relaxed", false)]).unwrap_or(true);
        self.emit(Op::ClusterArrive { release })
    }

    /// Takes `.sync`, and the member mask from the end of the operands.
    fn members(&mut self) -> Result<Src> {
        self.expect("sync")?;
        let members = self.last_operand()?;
        self.source(members, Type::B32)
    }

    /// The forms without `.sync` were removed for sm_70 in PTX 6.4.
    fn optional_members(&mut self) -> Result<Option<Src>> {
        let allows_none = self.program.target < 70 || self.program.version < 64;
        if allows_none && !self.current.modifiers.contains(&"sync") {
            return Ok(None);
        }
        self.members().map(Some)
    }

    pub(super) fn shuffle(&mut self) -> Result<()> {
        let mode = self.choose(&[
            ("up", ShuffleMode::Up),
            ("down", ShuffleMode::Down),
            ("bfly", ShuffleMode::Butterfly),
            ("idx", ShuffleMode::Index),
        ])?;
        let (ty, members) = (self.take_type(&[Type::B32])?, self.optional_members()?);
        let [dst, value, lane, clamp] = self.operands()?;
        let (value, lane) = (self.source(value, ty)?, self.source(lane, ty)?);
        let (clamp, (dst, in_range)) =
            (self.source(clamp, ty)?, self.destination_and_predicate(dst, ty)?);
        self.emit(Op::Shuffle { mode, dst, in_range, value, lane, clamp, members })
    }

    pub(super) fn vote(&mut self) -> Result<()> {
        let mode = self.choose(&[
            ("all", VoteMode::All),
            ("any", VoteMode::Any),
            ("uni", VoteMode::Uniform),
            ("ballot", VoteMode::Ballot),
        ])?;
        let ty =
            self.take_type(&[if mode == VoteMode::Ballot { Type::B32 } else { Type::Pred }])?;
        let members = self.optional_members()?;
        let (dst, sources) = self.typed_operands(ty, &[Type::Pred])?;
        self.emit(Op::Vote { mode, dst, predicate: sources[0], members })
    }

    pub(super) fn match_lanes(&mut self) -> Result<()> {
        self.require("`match`", 70, 60)?;
        let all = self.choose(&[("any", false), ("all", true)])?;
        let (ty, members) = (self.take_type(&[Type::B32, Type::B64])?, self.members()?);
        let [dst, value] = self.operands()?;
        let (dst, all_equal) = match all {
            true => self.destination_and_predicate(dst, Type::B32)?,
            false => (self.destination(dst, Type::B32)?, None),
        };
        let value = self.source(value, ty)?;
        self.emit(Op::Match { all, ty, dst, all_equal, value, members })
    }

    pub(super) fn redux(&mut self) -> Result<()> {
        self.require("`redux`", 80, 70)?;
        let op = self.choose(&OPERATIONS[..6])?;
        let ty = self.take_type(match op {
            AtomicOp::Add => &[Type::U32, Type::S32],
            AtomicOp::Min | AtomicOp::Max => &[Type::U32, Type::S32, Type::F32],
            _ => &[Type::B32],
        })?;
        if ty == Type::F32 {
            self.require("`redux` on floats", 100, 86)?;
        }
        let members = self.members()?;
        let (dst, sources) = self.typed_operands(ty, &[ty])?;
        self.emit(Op::Redux { op, ty, dst, value: sources[0], members })
    }

    /// Elects the lowest member that is present.
    pub(super) fn elect(&mut self) -> Result<()> {
        self.require("`elect`", 90, 80)?;
        let (members, [dst]) = (Some(self.members()?), self.operands()?);
        let (leader, Some(is_leader)) = self.destination_and_predicate(dst, Type::B32)? else {
            return Err(self.invalid("the result must be `d|p`"));
        };
        let (present, predicate) = (self.new_registers(Type::B32, 1)?, self.number(u64::MAX));
        self.emit(Op::Vote { mode: VoteMode::Ballot, dst: present, predicate, members })?;
        let sources = [present.into(), self.number(0), self.number(1)];
        self.emit_alu(bits::fns, Type::B32, leader, &sources)?;
        let sources = [leader.into(), self.read(Special::LaneId)?];
        let mode = Mode { variant: predicate::EQUAL, ..Type::U32.into() };
        self.emit_alu(predicate::compare_integers(mode.ty), mode, is_leader, &sources)
    }

    pub(super) fn activemask(&mut self) -> Result<()> {
        let ty = self.take_type(&[Type::B32])?;
        let (dst, _) = self.typed_operands(ty, &[])?;
        self.emit(Op::ActiveMask { dst })
    }
}
