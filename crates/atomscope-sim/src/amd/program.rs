//! Decoded instructions.

use super::alu::{Function, Type};
use super::isa::memory::Move;
use super::isa::scalar::Effect;

/// The lanes of a wave.
pub(super) const LANES: usize = 64;

// The scalar registers that have names. VCC and EXEC are pairs.
pub(super) const VCC: u8 = 106;
pub(super) const M0: u8 = 124;
pub(super) const EXEC: u8 = 126;

/// The accumulation registers are numbered after the vector ones.
pub(super) const ACCUMULATORS: u16 = 256;

// Where a flat address reaches the block's shared memory and the lane's stack.
pub(super) const SHARED_WINDOW: u64 = 0xFFFF_0001 << 32;
pub(super) const STACK_WINDOW: u64 = 0xFFFF_0002 << 32;

#[derive(Debug)]
pub(super) struct Program {
    pub instructions: Vec<Instruction>,
}

impl Program {
    /// The index of the instruction that starts at an offset in the image.
    pub(super) fn index_at(&self, offset: u64) -> Option<usize> {
        self.instructions.binary_search_by_key(&offset, |found| found.offset.into()).ok()
    }
}

#[derive(Debug)]
pub(super) struct Instruction {
    pub op: Op,
    /// Where it is in the image.
    pub offset: u32,
    /// How many vector registers a wave must have for it.
    pub registers: u16,
}

#[derive(Debug)]
pub(super) enum Op {
    /// A wait, a hint or the upkeep of a cache.
    Nothing,
    Control(Control),
    Scalar(Scalar),
    ScalarLoad {
        to: u8,
        words: u8,
        base: u8,
        offset: i32,
        added: Option<u8>,
    },
    Clock {
        to: u8,
    },
    /// A scalar move whose source or destination is numbered from M0.
    MoveRelative {
        to: u8,
        from: Operand,
        words: u8,
        is_source_relative: bool,
    },
    /// Starts numbering these vector operands from an index, or with none stops. 1, 2 and 4 are
    /// the sources and 8 the destination.
    IndexRegisters {
        index: Operand,
        operands: u8,
    },
    Vector(Box<Vector>),
    /// Both are computed before either is written.
    Pair(Box<[Vector; 2]>),
    /// From the first active lane, if none is given.
    ReadLane {
        to: u8,
        from: u16,
        lane: Option<Operand>,
    },
    WriteLane {
        to: u16,
        from: Operand,
        lane: Operand,
    },
    Permute {
        to: u16,
        from: u16,
        route: Route,
    },
    /// A sleep of no length. Our kernels mark a vote with it, which is otherwise an ordinary
    /// comparison, when all 32 lanes of a warp must be there.
    WarpMark,
    Access(Access),
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Control {
    /// The target is an offset in the image until the program is linked, and then an index.
    Branch {
        when: Option<(Operand, bool)>,
        target: u32,
    },
    /// Saves the next instruction's address, jumps to that in a register pair, or both.
    Link {
        save: Option<u8>,
        jump: Option<u8>,
    },
    Barrier,
    Sleep,
    Trap,
    End,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Operand {
    Scalar(u8),
    Vector(u16),
    Constant(u64),
    Scc,
    VccIsZero,
    ExecIsZero,
    Lane,
}

#[derive(Debug)]
pub(super) struct Scalar {
    pub function: Function,
    pub sources: [(Operand, Type); 2],
    pub to: (u8, Type),
    pub effect: Effect,
}

/// Some of a register's bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Field {
    pub shift: u8,
    pub bits: u8,
    /// Whether its sign fills the bits above it.
    pub signed: bool,
}

impl Field {
    pub(super) fn half(is_high: bool) -> Self {
        Self { shift: 16 * u8::from(is_high), bits: 16, signed: false }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Source {
    pub operand: Operand,
    pub ty: Type,
    pub field: Option<Field>,
    pub absolute: bool,
    pub negated: bool,
}

impl Source {
    pub(super) fn plain(operand: Operand, ty: Type) -> Self {
        Self { operand, ty, field: None, absolute: false, negated: false }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Destination {
    pub register: u16,
    pub ty: Type,
    pub field: Option<Field>,
    /// Whether the bits outside the field stay as they are.
    pub keeps_rest: bool,
    pub clamps: bool,
}

impl Destination {
    pub(super) fn plain(register: u16, ty: Type) -> Self {
        Self { register, ty, field: None, keeps_rest: false, clamps: false }
    }
}

#[derive(Debug)]
pub(super) struct Vector {
    pub function: Function,
    pub sources: [Option<Source>; 3],
    pub to: Option<Destination>,
    pub mask_in: Option<Operand>,
    pub mask_out: Option<u8>,
    pub sets_exec: bool,
    pub shift: Option<Box<LaneShift>>,
}

impl Vector {
    pub(super) fn new(function: Function, to: Option<Destination>) -> Self {
        let (mask_in, mask_out) = (None, None);
        Self { function, sources: [None; 3], to, mask_in, mask_out, sets_exec: false, shift: None }
    }
}

/// DPP: the first source comes from another lane.
#[derive(Debug)]
pub(super) struct LaneShift {
    pub from: [Option<u8>; LANES],
    /// The lanes that may be written.
    pub enabled: u64,
    /// Whether a lane with no active source reads zero. Otherwise it is not written.
    pub reads_zero: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Route {
    /// Each lane names its source, by a byte address in this register plus an offset.
    Pull(u16, u32),
    /// Each lane names its destination in the same way.
    Push(u16, u32),
    Swizzle(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Space {
    Flat,
    Global,
    Stack,
    Shared,
}

/// A load, store or atomic by each active lane. Its address is the sum of its parts.
#[derive(Clone, Copy, Debug)]
pub(super) struct Access {
    pub space: Space,
    pub scalar: Option<(u8, Type)>,
    pub vector: Option<(u16, Type)>,
    pub offset: i32,
    /// The offset of a second value, which has the next registers or the second data register.
    pub second: Option<i32>,
    pub action: Action,
    pub data: [u16; 2],
    pub to: Option<u16>,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Action {
    Move(Move),
    Atomic { function: Function, ty: Type, operands: u8 },
}
