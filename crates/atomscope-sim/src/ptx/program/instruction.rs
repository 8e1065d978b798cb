//! The instructions that the machine executes.
//!
//! A destination may share its row with a source of the same instruction, so read a lane's
//! sources before writing its results.

use smallvec::SmallVec;

use super::{FunctionId, LocationId};
use crate::ptx::alu::Alu;
use crate::ptx::isa::{
    AtomicOp, LaneMask, Order, Reg, Registers, Scope, ShuffleMode, Space, Src, Type,
};

/// The rows of a value: one for each element of a vector, or two for a `b128`.
pub(crate) type Rows<T> = SmallVec<[T; 4]>;

#[derive(Debug)]
pub(crate) struct Instruction {
    pub op: Op,
    pub guard: Option<Guard>,
    /// The line of the PTX, counted from 1.
    pub line: u32,
    pub location: Option<LocationId>,
}

/// `@p` or `@!p`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Guard {
    pub predicate: Reg,
    pub negated: bool,
}

impl Guard {
    /// The lanes that pass.
    #[inline]
    pub(crate) fn lanes(self, registers: &Registers<'_>) -> LaneMask {
        let mask = registers.predicate(self.predicate.into());
        if self.negated { !mask } else { mask }
    }
}

/// What an instruction does. A `members` of `None` is a form without `.sync`: the active lanes.
#[derive(Debug)]
#[rustfmt::skip]
pub(crate) enum Op {
    /// Anything that is a pure function of the thread's own registers.
    Alu(Alu),
    /// Reads a special register.
    Special { dst: Reg, special: Special },

    /// Each element is widened with [`Type::extend`].
    Load { access: Access, dst: Rows<Reg> },
    Store { access: Access, src: Rows<Src> },
    /// `atom` and `red`.
    Atomic(Box<Atomic>),
    Fence { order: Order, scope: Scope },
    Copies(Copies),
    /// `cvta.space`.
    ToGeneric { space: Space, dst: Reg, address: Address },
    /// `cvta.to.space`.
    FromGeneric { space: Space, dst: Reg, address: Address },
    /// `isspacep`, which writes a predicate.
    IsSpace { space: Space, dst: Reg, address: Address },
    /// `mapa`, in [`Space::Generic`] or [`Space::SharedCluster`].
    MapAddress { dst: Reg, address: Address, rank: Src },
    /// `getctarank`, in [`Space::Generic`] or [`Space::SharedCluster`].
    BlockRank { dst: Reg, address: Address },

    /// `bar` and `barrier`. With no `threads`, the whole block takes part.
    Barrier { kind: BarrierKind, id: Src, threads: Option<Src>, aligned: bool },
    /// `barrier.cluster.arrive`, which releases unless it is `.relaxed`.
    ClusterArrive { release: bool },
    /// `barrier.cluster.wait`, which acquires.
    ClusterWait,
    /// `griddepcontrol.wait`, or else `griddepcontrol.launch_dependents`.
    GridDependency { waits: bool },
    /// `bar.warp.sync`.
    WarpSync { members: Src },
    /// `shfl`: see [`crate::ptx::alu::shuffle_source`]. `in_range` is a predicate.
    Shuffle {
        mode: ShuffleMode, dst: Reg, in_range: Option<Reg>,
        value: Src, lane: Src, clamp: Src, members: Option<Src>,
    },
    /// `vote`. `dst` is a predicate, except for a ballot.
    Vote { mode: VoteMode, dst: Reg, predicate: Src, members: Option<Src> },
    /// `match.any`, or `match.all` with its optional predicate.
    Match { all: bool, ty: Type, dst: Reg, all_equal: Option<Reg>, value: Src, members: Src },
    /// `redux.sync`: fold the members' values with [`crate::ptx::alu::read_modify_write`].
    Redux { op: AtomicOp, ty: Type, dst: Reg, value: Src, members: Src },
    ActiveMask { dst: Reg },

    /// `target` is an index into the function's code.
    Branch { target: u32 },
    /// `brx.idx`.
    BranchTable { index: Src, targets: Box<[u32]> },
    Call(Box<Call>),
    /// In a kernel, the same as [`Op::Exit`].
    Return,
    Exit,
    /// `trap` and `brkpt`. After one of Rust's bounds checks, `bounds` has the index, the end if it
    /// was a range, and the length.
    Trap { bounds: Box<[Src]> },
    /// `nanosleep`.
    Sleep { nanoseconds: Src },
}

/// What a thread does about its `cp.async`s.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Copies {
    /// Makes a group of those that are in none.
    Commit,
    /// Waits for all groups but the latest few.
    WaitForGroups {
        but: u16,
    },
    WaitForAll,
}

/// A register or constant plus an offset.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Address {
    pub base: Src,
    pub offset: i64,
    /// All ones in the width of the base register.
    pub mask: u64,
}

impl Address {
    /// The address, given one lane of the base's row.
    #[inline(always)]
    pub(crate) fn resolve(self, base: u64) -> u64 {
        base.wrapping_add_signed(self.offset) & self.mask
    }
}

/// What loads, stores and atomics have in common.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Access {
    pub address: Address,
    pub space: Space,
    pub order: Order,
    /// [`Scope::Sys`] if volatile; of no meaning if weak.
    pub scope: Scope,
    /// The type of one element.
    pub ty: Type,
    /// 1, 2, 4 or 8.
    pub elements: u8,
    /// `ld.global.nc` and `ldu`.
    pub non_coherent: bool,
    /// The store of a `cp.async`.
    pub is_async: bool,
}

impl Access {
    /// A plain access to one value.
    pub(crate) fn weak(address: Address, space: Space, ty: Type) -> Self {
        let (order, scope) = (Order::Weak, Scope::Sys);
        Self { address, space, order, scope, ty, elements: 1, non_coherent: false, is_async: false }
    }

    /// The size of all elements, to which the address must be aligned.
    #[inline]
    pub(crate) fn size(&self) -> usize {
        self.ty.size() * usize::from(self.elements)
    }
}

#[derive(Debug)]
pub(crate) struct Atomic {
    pub access: Access,
    pub op: AtomicOp,
    /// Empty for `red`.
    pub dst: Rows<Reg>,
    /// For a compare-and-swap, the new value.
    pub operand: Rows<Src>,
    /// Empty unless it is a compare-and-swap.
    pub expected: Rows<Src>,
}

#[derive(Clone, Copy, Debug)]
#[rustfmt::skip]
pub(crate) enum BarrierKind {
    Sync,
    Arrive,
    /// `barrier.red`. `dst` is a predicate, except for a count.
    Reduce { op: BarrierOp, dst: Reg, predicate: Src },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BarrierOp {
    Count,
    All,
    Any,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum VoteMode {
    All,
    Any,
    Uniform,
    Ballot,
}

/// A call copies `arguments` to the callee's `parameters`, and its `results` back on return.
/// The counts match, except that a call through a pointer must be checked when it runs.
#[derive(Debug)]
pub(crate) struct Call {
    pub callee: Callee,
    pub arguments: Vec<Src>,
    pub results: Vec<Reg>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Callee {
    Function(FunctionId),
    /// See [`super::Program::function_at`].
    Pointer(Src),
    Builtin(Builtin),
}

/// A function that the driver supplies. Pointers are generic addresses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Builtin {
    /// `vprintf(format, arguments) -> i32`: see [`crate::ptx::alu::printf`].
    Printf,
    /// `__assertfail(message, file, line: u32, function, char_size)`.
    AssertFail,
    /// `malloc(size) -> pointer`.
    Malloc,
    /// `free(pointer)`.
    Free,
}

/// A special register. An axis is 0, 1 or 2 for x, y or z.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Special {
    Tid(u8),
    Ntid(u8),
    Ctaid(u8),
    Nctaid(u8),
    ClusterId(u8),
    NclusterId(u8),
    ClusterCtaid(u8),
    ClusterNctaid(u8),
    ClusterCtarank,
    ClusterNctarank,
    /// 0 or 1 in each lane, not a predicate.
    IsExplicitCluster,
    LaneId,
    WarpId,
    NwarpId,
    SmId,
    NsmId,
    GridId,
    /// `%clock64`. The narrower clocks are cut from it.
    Clock,
    /// `%globaltimer`, in nanoseconds.
    GlobalTimer,
    DynamicSharedSize,
    TotalSharedSize,
    /// `%envreg0` to `%envreg31`. In a cooperative launch, 1 and 2 hold the high and the low half
    /// of the address of a zeroed workspace of 64 bytes, which cooperative groups synchronise on.
    Environment(u8),
    /// Where the frame's local variables start, in [`Space::Local`].
    LocalBase,
    /// 0. To read it is to need all blocks resident, as a grid barrier does.
    Cooperation,
}
