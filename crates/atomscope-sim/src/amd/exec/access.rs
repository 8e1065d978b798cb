//! Loads, stores and atomics. Each takes effect at once, for every wave.

use super::complaint::Complaint;
use super::wave::each_lane;
use super::{Outcome, Turn};
use crate::FindingKind;
use crate::amd::alu::integer::extend;
use crate::amd::isa::memory::Move;
use crate::amd::memory::{BadAccess, Use};
use crate::amd::program::{Access, Action, LANES, SHARED_WINDOW, STACK_WINDOW, Space};

/// Up to four registers of one lane.
type Data = [u8; 16];

impl Action {
    fn size_and_use(self) -> (usize, Use) {
        match self {
            Self::Move(Move::Load(size) | Move::LoadSigned(size)) => (size.into(), Use::Load),
            Self::Move(Move::Store(size) | Move::StoreHigh(size)) => (size.into(), Use::Store),
            Self::Atomic { ty, .. } => (ty.bits() as usize / 8, Use::Atomic),
        }
    }
}

fn low_half(data: Data) -> u64 {
    u128::from_le_bytes(data) as u64
}

impl Turn<'_> {
    pub(super) fn scalar_load(
        &mut self,
        to: u8,
        words: u8,
        base: u8,
        offset: i32,
        added: Option<u8>,
    ) -> Outcome {
        let added = added.map_or(0, |register| self.wave.scalars[usize::from(register)]);
        let address =
            self.wave.pair(base).wrapping_add_signed(i64::from(offset) + i64::from(added));
        let size = 4 * usize::from(words);
        match self.world.memory.reach(address & !3, size as u64, Use::Load) {
            Ok(bytes) => {
                let registers = self.wave.scalars[to.into()..].iter_mut().zip(bytes.as_chunks().0);
                registers.for_each(|(register, word)| *register = u32::from_le_bytes(*word));
                Ok(())
            }
            Err(bad) => Err(self.refuse(bad, size, Use::Load, self.wave.first_active())),
        }
    }

    pub(super) fn access(&mut self, access: &Access) -> Outcome {
        let (size, how) = access.action.size_and_use();
        let base = access.scalar.map_or(0, |(first, ty)| ty.widen(self.wave.pair(first)));
        // The hardware promises no order among the lanes of an atomic.
        let start = if how == Use::Atomic { self.world.random.u32(..LANES as u32) } else { 0 };
        for turn in each_lane(self.wave.exec().rotate_right(start)) {
            let lane = (turn + start as usize) % LANES;
            let own = access.vector.map_or(0, |(first, ty)| self.wave.lane_value(first, ty, lane));
            for (part, offset) in std::iter::once(access.offset).chain(access.second).enumerate() {
                let address = base.wrapping_add(own).wrapping_add_signed(offset.into());
                let done = self.lane_access(access, lane, part, address);
                done.map_err(|bad| self.refuse(bad, size, how, lane))?;
            }
        }
        Ok(())
    }

    #[inline]
    fn lane_access(
        &mut self,
        access: &Access,
        lane: usize,
        part: usize,
        address: u64,
    ) -> Result<(), BadAccess> {
        let (size, how) = access.action.size_and_use();
        let space = match (access.space, address >> 32 << 32) {
            (Space::Flat, SHARED_WINDOW) => Space::Shared,
            (Space::Flat, STACK_WINDOW) => Space::Stack,
            (space, _) => space,
        };
        let given = match access.action {
            Action::Move(Move::Store(_)) => [self.data(access.data[part], size, lane), [0; 16]],
            Action::Move(Move::StoreHigh(_)) => {
                let word = self.wave.vectors[usize::from(access.data[0])][lane];
                [u128::from(word >> 16).to_le_bytes(), [0; 16]]
            }
            Action::Atomic { operands, .. } => {
                let second = access.data[usize::from(operands) - 1];
                [self.data(access.data[0], size, lane), self.data(second, size, lane)]
            }
            Action::Move(_) => [[0; 16]; 2],
        };
        let bytes = self.locate(space, address, size, how, lane)?;
        let mut old = [0; 16];
        old[..size].copy_from_slice(bytes);
        let new = match access.action {
            Action::Move(Move::Load(_)) => None,
            Action::Move(Move::LoadSigned(_)) => {
                old = u128::from(extend(low_half(old), 8 * size as u32, true)).to_le_bytes();
                None
            }
            Action::Move(_) => Some(given[0]),
            Action::Atomic { function, ty, .. } => {
                let operands = [old, given[0], given[1]].map(|data| ty.widen(low_half(data)));
                Some(u128::from(ty.narrow(function.call(operands, false).0)).to_le_bytes())
            }
        };
        if let Some(new) = new.filter(|new| new[..size] != *bytes) {
            bytes.copy_from_slice(&new[..size]);
            // A stack is part of its wave's own state.
            self.world.counters.changes += u64::from(space != Space::Stack);
        }
        if how == Use::Atomic {
            self.world.counters.atomics += 1;
            self.world.counters.shared_atomics += u64::from(space == Space::Shared);
        }
        if let Some(to) = access.to {
            let count = size.div_ceil(4);
            let registers = &mut self.wave.vectors[usize::from(to) + part * count..][..count];
            for (register, word) in registers.iter_mut().zip(old.as_chunks().0) {
                register[lane] = u32::from_le_bytes(*word);
            }
        }
        Ok(())
    }

    #[inline]
    fn data(&self, first: u16, size: usize, lane: usize) -> Data {
        let mut data = [0; 16];
        let registers = &self.wave.vectors[first.into()..][..size.div_ceil(4)];
        for (word, register) in data.as_chunks_mut().0.iter_mut().zip(registers) {
            *word = register[lane].to_le_bytes();
        }
        data
    }

    #[inline]
    fn locate(
        &mut self,
        space: Space,
        address: u64,
        size: usize,
        how: Use,
        lane: usize,
    ) -> Result<&mut [u8], BadAccess> {
        if how == Use::Atomic && !address.is_multiple_of(size as u64) {
            let what = format!("at {address:#x}, which is not a multiple of {size}");
            return Err(BadAccess { kind: FindingKind::Misaligned, what });
        }
        let (bytes, len, name) = match space {
            Space::Flat | Space::Global => {
                return self.world.memory.reach(address, size as u64, how);
            }
            Space::Shared => (&mut *self.shared, self.dispatch.shared_bytes, "shared memory"),
            Space::Stack if how == Use::Atomic => {
                let what = "on a thread's own stack, where the hardware has none".into();
                return Err(BadAccess { kind: FindingKind::StackAtomic, what });
            }
            Space::Stack => {
                let len = self.dispatch.stack_bytes;
                (&mut self.wave.stack[lane * len as usize..], len, "the thread's stack")
            }
        };
        let offset = address as u32;
        let fits = how.fits(offset.into(), size as u64, len.into());
        let bytes = bytes.get_mut(offset as usize..offset as usize + size).filter(|_| fits);
        bytes.ok_or_else(|| {
            BadAccess::outside(format!("at byte {} of {name}, which has {len}", offset as i32))
        })
    }

    #[cold]
    fn refuse(&self, bad: BadAccess, size: usize, how: Use, lane: usize) -> Box<Complaint> {
        let action = ["load", "store", "atomic"][how as usize];
        let message = format!("{size}-byte {action} {}", bad.what);
        Complaint::new(bad.kind, message).at(action, self.wave.at, lane)
    }
}
