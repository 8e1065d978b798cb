//! Global memory. Each allocation has a range of addresses to itself, which is never used again.

use crate::{Error, FindingKind};

const SLOT_BITS: u32 = 40;
/// Where an allocation starts in its range: just below a carry into the address's upper word.
const START: u64 = 0xFFFF_F000;
/// A scalar load may read this far past the last byte that it wants.
const PADDING: usize = 64;

#[derive(Debug)]
struct Allocation {
    /// With padding.
    bytes: Vec<u8>,
    len: u64,
    writable_from: u64,
    name: String,
}

/// What is wrong with an access.
pub(super) struct BadAccess {
    pub kind: FindingKind,
    pub what: String,
}

impl BadAccess {
    pub(super) fn outside(what: String) -> Self {
        Self { kind: FindingKind::OutOfBounds, what }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Use {
    Load,
    Store,
    Atomic,
}

impl Use {
    /// Whether `size` bytes at `offset` are within `len`, or only as far past it as a compiler
    /// goes: it rounds a narrow load or atomic up to its word, and an aligned load to a power of two.
    #[inline]
    pub(super) fn fits(self, offset: u64, size: u64, len: u64) -> bool {
        let left = len.saturating_sub(offset);
        let is_rounded = || match self {
            Self::Store => false,
            Self::Load if size > 4 => 2 * left > size,
            _ => size == 4 && left > 0,
        };
        size <= left || offset.is_multiple_of(size) && is_rounded()
    }
}

#[derive(Debug)]
pub(super) struct Memory {
    slots: Vec<Option<Box<Allocation>>>,
    available: u64,
}

fn split(address: u64) -> (usize, u64) {
    ((address >> SLOT_BITS) as usize, (address % (1 << SLOT_BITS)).wrapping_sub(START))
}

impl Memory {
    pub(super) fn new(limit: u64) -> Self {
        // The first range holds the null pointer.
        Self { slots: vec![None], available: limit.min(1 << (SLOT_BITS - 1)) }
    }

    /// Makes `len` zeroes, of which a kernel may write those from `writable_from` on.
    pub(super) fn allocate(
        &mut self,
        len: u64,
        writable_from: u64,
        name: &str,
    ) -> Result<u64, Error> {
        // The last ranges hold the windows of shared memory and the stack.
        let has_address = self.slots.len() < 0xFFFF << (48 - SLOT_BITS);
        if len > self.available || !has_address {
            return Err(Error::OutOfMemory(format!(
                "cannot allocate {len} bytes of simulated memory, with {} left; free some, or \
                 raise the limit",
                self.available
            )));
        }
        self.available -= len;
        let bytes = vec![0; len as usize + PADDING];
        self.slots.push(Some(Box::new(Allocation {
            bytes,
            len,
            writable_from,
            name: name.into(),
        })));
        Ok((self.slots.len() as u64 - 1) << SLOT_BITS | START)
    }

    fn starting_at(&mut self, address: u64) -> Result<&mut Option<Box<Allocation>>, Error> {
        let (slot, offset) = split(address);
        let found = self.slots.get_mut(slot).filter(|found| found.is_some() && offset == 0);
        found.ok_or_else(|| Error::InvalidValue(format!("no allocation starts at {address:#x}")))
    }

    pub(super) fn free(&mut self, address: u64) -> Result<(), Error> {
        self.available += self.starting_at(address)?.take().map_or(0, |freed| freed.len);
        Ok(())
    }

    pub(super) fn set_name(&mut self, address: u64, name: &str) -> Result<(), Error> {
        self.starting_at(address)?.iter_mut().for_each(|found| found.name = name.into());
        Ok(())
    }

    /// Bytes for the host, which may write anywhere.
    pub(super) fn range(&mut self, address: u64, len: usize) -> Result<&mut [u8], Error> {
        let (slot, offset) = split(address);
        let found = self.slots.get_mut(slot).and_then(Option::as_mut);
        let found = found.filter(|found| offset.saturating_add(len as u64) <= found.len);
        let bytes = found.map(|found| &mut found.bytes[offset as usize..][..len]);
        bytes.ok_or_else(|| {
            Error::InvalidValue(format!(
                "the {len} bytes at {address:#x} are not in one allocation"
            ))
        })
    }

    /// Bytes for a kernel.
    #[inline]
    pub(super) fn reach(
        &mut self,
        address: u64,
        size: u64,
        how: Use,
    ) -> Result<&mut [u8], BadAccess> {
        let (slot, offset) = split(address);
        let was_allocated = (1..self.slots.len()).contains(&slot);
        let Some(Some(found)) = self.slots.get_mut(slot) else {
            let what = if was_allocated { "which has been freed" } else { "in no allocation" };
            return Err(BadAccess::outside(format!("at {address:#x}, {what}")));
        };
        let Allocation { bytes, len, writable_from, name } = &mut **found;
        if !how.fits(offset, size, *len) {
            let byte = offset as i64;
            return Err(BadAccess::outside(format!("at byte {byte} of {name}, which has {len}")));
        }
        if how != Use::Load && offset < *writable_from {
            return Err(BadAccess::outside(format!(
                "at byte {offset} of {name}, which is read-only"
            )));
        }
        Ok(&mut bytes[offset as usize..][..size as usize])
    }
}
