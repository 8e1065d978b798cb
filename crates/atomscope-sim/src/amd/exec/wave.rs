//! The state of one wave.

use std::hash::{Hash, Hasher};

use crate::amd::alu::Type;
use crate::amd::dispatch::{Dispatch, unflatten};
use crate::amd::object::Preloaded;
use crate::amd::program::{EXEC, LANES, Operand, VCC};

/// What registers, stacks and shared memory hold at first, so that relying on zeroes shows.
pub(in crate::amd) const LEFTOVER: u8 = 0xA5;
const LEFTOVER_WORD: u32 = u32::from_le_bytes([LEFTOVER; 4]);

/// The lanes of a mask, from the lowest.
pub(in crate::amd) fn each_lane(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

#[derive(Debug)]
pub(in crate::amd) struct Wave {
    /// The index of the next instruction, and of the one before.
    pub next: usize,
    pub at: usize,
    /// The lanes that are threads.
    pub lanes: u64,
    /// With room for a wide or relative operand that starts at the last register.
    pub(super) scalars: [u32; 512],
    pub(super) scc: bool,
    /// It grows as instructions name higher registers.
    pub(super) vectors: Vec<[u32; LANES]>,
    /// Which vector operands are numbered from M0.
    pub(super) indexed: u8,
    /// Each lane's in turn.
    pub(super) stack: Vec<u8>,
    /// Warp operations that some of their lanes were not at.
    pub(super) absences: Vec<Absence>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Absence {
    pub at: usize,
    pub present: u64,
    pub absent: u64,
}

impl Wave {
    pub(in crate::amd) fn new(dispatch: &Dispatch, block: [u32; 3], index: u32) -> Self {
        let first = index * LANES as u32;
        let packed_id = |lane: usize| {
            let [x, y, z] = unflatten(u64::from(first) + lane as u64, dispatch.shape.block);
            x | y << 10 | z << 20
        };
        let mut wave = Self {
            next: dispatch.entry,
            at: dispatch.entry,
            lanes: u64::MAX >> (LANES as u32).saturating_sub(dispatch.threads() - first),
            scalars: [LEFTOVER_WORD; 512],
            scc: false,
            vectors: vec![std::array::from_fn(packed_id)],
            indexed: 0,
            stack: vec![LEFTOVER; LANES * dispatch.stack_bytes as usize],
            absences: Vec::new(),
        };
        let mut register = 0;
        for (what, count) in dispatch.descriptor.preloaded() {
            match what {
                Preloaded::Packet => wave.set(register, Type::U64, dispatch.packet),
                Preloaded::Arguments => wave.set(register, Type::U64, dispatch.arguments()),
                Preloaded::StackSize => wave.set(register, Type::U32, dispatch.stack_bytes.into()),
                _ => wave.scalars[register.into()..][..count].fill(0),
            }
            register += count as u8;
        }
        for (axis, register) in dispatch.descriptor.block_registers() {
            wave.scalars[register] = block[axis];
        }
        wave.set(EXEC, Type::U64, wave.lanes);
        wave
    }

    #[inline]
    pub(super) fn reserve(&mut self, registers: usize) {
        if self.vectors.len() < registers {
            self.vectors.resize(registers, [LEFTOVER_WORD; LANES]);
        }
    }

    #[inline]
    pub(super) fn pair(&self, first: u8) -> u64 {
        let first = usize::from(first);
        u64::from(self.scalars[first]) | u64::from(self.scalars[first + 1]) << 32
    }

    #[inline]
    pub(super) fn set(&mut self, first: u8, ty: Type, value: u64) {
        self.scalars[usize::from(first)] = value as u32;
        if ty.bits() == 64 {
            self.scalars[usize::from(first) + 1] = (value >> 32) as u32;
        }
    }

    /// The lanes that execute. A compiler may turn on some that are no thread, for its own ends.
    #[inline]
    pub(super) fn exec(&self) -> u64 {
        self.pair(EXEC)
    }

    /// The threads that execute.
    pub(in crate::amd) fn active(&self) -> u64 {
        self.exec() & self.lanes
    }

    /// The lane that a report names.
    pub(in crate::amd) fn first_active(&self) -> usize {
        self.exec().trailing_zeros() as usize % LANES
    }

    /// An operand that is the same for every lane, with whatever lies above its bits.
    #[inline]
    pub(super) fn uniform(&self, operand: Operand) -> u64 {
        match operand {
            Operand::Scalar(first) => self.pair(first),
            Operand::Constant(value) => value,
            Operand::Scc => self.scc.into(),
            Operand::VccIsZero => (self.pair(VCC) == 0).into(),
            Operand::ExecIsZero => (self.exec() == 0).into(),
            Operand::Vector(_) | Operand::Lane => unreachable!("the decoder refuses it here"),
        }
    }

    /// One lane's value in one or two vector registers.
    #[inline]
    pub(super) fn lane_value(&self, first: u16, ty: Type, lane: usize) -> u64 {
        let word = |register: u16| u64::from(self.vectors[usize::from(register)][lane]);
        word(first) | if ty.bits() == 64 { word(first + 1) << 32 } else { 0 }
    }

    /// A hash of all that decides what the wave does next, but for memory that others can reach.
    pub(in crate::amd) fn fingerprint(&self) -> u64 {
        let mut hasher = std::hash::DefaultHasher::new();
        (self.next, &self.scalars[..128], self.scc, self.indexed).hash(&mut hasher);
        (self.vectors.as_flattened(), &self.stack).hash(&mut hasher);
        hasher.finish()
    }
}
