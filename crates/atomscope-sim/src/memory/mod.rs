//! The address space: regions of bytes, each with the checker's records.

mod bytes;
pub(crate) mod windows;
mod written;

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;

pub(crate) use bytes::{Bytes, load, store};
pub(crate) use written::{Marking, Written};

use crate::model::Shadow;
use crate::{Allocation, Array, Error};

/// The least distance between two regions of global memory.
const GAP: u64 = 1 << 20;

/// What a region is for.
#[derive(Clone, Debug)]
pub(crate) enum Purpose {
    /// From the host, which may give it a name.
    Buffer(Option<String>),
    Host,
    Variable(String),
    Constant(String),
    /// From `malloc` in a kernel.
    Heap,
    Shared,
}

/// One allocation, or one block's shared memory.
#[derive(Debug)]
pub(crate) struct Region {
    /// The generic address of the first byte.
    pub base: u64,
    pub len: usize,
    pub device: Option<u32>,
    pub purpose: Purpose,
    pub bytes: Bytes,
    pub shadow: Shadow,
    /// `None` if all of it counts as written.
    pub written: Option<Written>,
}

impl Region {
    pub(crate) fn new(base: u64, bytes: Bytes, len: usize, purpose: Purpose) -> Self {
        Self { base, len, device: None, purpose, bytes, shadow: Shadow::new(len), written: None }
    }

    /// Notes a write by the host, a fill or a copy, which brings the marks of its source.
    pub(crate) fn overwrite(&mut self, bytes: Range<usize>, from: Option<Written>) {
        match &mut self.written {
            Some(written) if from.is_some() || bytes.len() < self.len => written.set(bytes, from),
            _ => self.written = None,
        }
    }

    pub(crate) fn allocation(&self) -> Allocation {
        Allocation { address: self.base, len: self.len as u64, device: self.device }
    }

    fn end(&self) -> u64 {
        self.base + self.len as u64
    }
}

impl fmt::Display for Region {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.purpose {
            Purpose::Buffer(Some(name)) => f.write_str(name),
            Purpose::Buffer(None) => write!(f, "the buffer at {:#x}", self.base),
            Purpose::Host => write!(f, "the host memory at {:#x}", self.base),
            Purpose::Variable(name) => write!(f, "the variable `{name}`"),
            Purpose::Constant(name) => write!(f, "the constant `{name}`"),
            Purpose::Heap => write!(f, "the memory from `malloc` at {:#x}", self.base),
            Purpose::Shared => f.write_str("shared memory"),
        }
    }
}

/// Global and constant memory, of all devices.
#[derive(Debug)]
pub(crate) struct Memory {
    /// By rising address. They are boxed so that a search and a removal touch little.
    regions: Vec<(u64, Box<Region>)>,
    /// The addresses not yet used. None is used twice, so a dangling pointer stays invalid.
    fresh_global: Range<u64>,
    fresh_constant: Range<u64>,
    fresh_variables: Range<u64>,
    /// The addresses of the regions that the checker has records of.
    checked: Vec<u64>,
    limit: u64,
    allocated: u64,
    /// By device: the named arrays in global memory, and those in dynamic shared memory.
    pub arrays: BTreeMap<u32, (Vec<Array>, Vec<Array>)>,
}

impl Memory {
    pub(crate) fn new(limit: u64) -> Self {
        let fresh_constant =
            windows::CONSTANT + windows::FIRST_OFFSET..windows::CONSTANT + windows::SIZE;
        Self {
            regions: Vec::new(),
            checked: Vec::new(),
            fresh_global: windows::GLOBAL.start..windows::VARIABLES,
            fresh_variables: windows::VARIABLES..windows::GLOBAL.end,
            fresh_constant,
            limit,
            allocated: 0,
            arrays: BTreeMap::new(),
        }
    }

    pub(crate) fn alloc(
        &mut self,
        device: u32,
        len: u64,
        align: u64,
        purpose: Purpose,
    ) -> Result<u64, Error> {
        let full =
            |cause: String| Error::OutOfMemory(format!("cannot allocate {len} bytes: {cause}"));
        if len > self.limit - self.allocated {
            let (used, limit) = (self.allocated, self.limit);
            return Err(full(format!(
                "{used} of the simulator's {limit} are in use; use less, or raise the memory limit"
            )));
        }
        // The gap after a region makes an access past its end miss the next.
        let (fresh, gap) = match purpose {
            Purpose::Constant(_) => (&mut self.fresh_constant, len.saturating_add(256)),
            Purpose::Variable(_) => (&mut self.fresh_variables, len.saturating_add(GAP)),
            _ => (&mut self.fresh_global, len.saturating_add(GAP)),
        };
        let base = fresh.start.checked_next_multiple_of(align.max(256));
        let end = base.and_then(|base| base.checked_add(len)?.checked_add(gap));
        let (Some(base), Some(end)) = (base, end.filter(|&end| end <= fresh.end)) else {
            return Err(full("the simulator has no addresses left; start a new machine".into()));
        };
        let bytes = usize::try_from(len).ok().and_then(Bytes::zeroed);
        let bytes = bytes.ok_or_else(|| full("the host has no room; use less".into()))?;
        fresh.start = end;
        self.allocated += len;
        self.insert(Region {
            device: Some(device),
            ..Region::new(base, bytes, len as usize, purpose)
        });
        Ok(base)
    }

    pub(crate) fn next_address(&self) -> u64 {
        self.fresh_global.start
    }

    /// Hands out the addresses from `first` again, but for those up to the last that is in use.
    pub(crate) fn reuse_addresses(&mut self, first: u64) {
        let last = self.at_or_before(self.fresh_global.start);
        let after = last.map_or(0, |region| region.end() + region.len as u64 + GAP);
        self.fresh_global.start = first.max(after);
    }

    pub(crate) fn map(&mut self, base: u64, len: usize, bytes: Bytes) -> Result<(), Error> {
        let end = base.saturating_add(len.max(1) as u64);
        let taken = self.at_or_before(end - 1).is_some_and(|r| r.end() > base || r.base == base);
        if taken || base < windows::GLOBAL.end && end > windows::CONSTANT {
            return Err(Error::InvalidValue(format!(
                "the {len} bytes of host memory at {base:#x} overlap an allocation; map them once"
            )));
        }
        self.insert(Region::new(base, bytes, len, Purpose::Host));
        Ok(())
    }

    fn insert(&mut self, region: Region) {
        let index = self.regions.partition_point(|(base, _)| *base < region.base);
        self.regions.insert(index, (region.base, Box::new(region)));
    }

    /// The region that starts at `address`.
    pub(crate) fn starting_at(&mut self, address: u64) -> Result<&mut Region, Error> {
        self.nearest_mut(address).filter(|region| region.base == address).ok_or_else(|| {
            Error::InvalidValue(format!(
                "no allocation starts at {address:#x}; pass the address of one that is not yet \
                 freed"
            ))
        })
    }

    pub(crate) fn free(&mut self, address: u64) {
        if let Ok(index) = self.regions.binary_search_by_key(&address, |(base, _)| *base) {
            let (_, region) = self.regions.remove(index);
            self.allocated -= region.device.map_or(0, |_| region.len as u64);
        }
    }

    #[inline(always)]
    fn index_at_or_before(&self, address: u64) -> Option<usize> {
        let is_before = |(base, _): &(u64, _)| *base <= address;
        if self.regions.len() <= 4 {
            return self.regions.iter().rposition(is_before);
        }
        self.regions.partition_point(is_before).checked_sub(1)
    }

    pub(crate) fn at_or_before(&self, address: u64) -> Option<&Region> {
        self.find(address).map(|(_, region)| region)
    }

    /// The same, with a number that holds until a region is made or freed.
    #[inline(always)]
    pub(crate) fn find(&self, address: u64) -> Option<(usize, &Region)> {
        self.index_at_or_before(address).map(|index| (index, &*self.regions[index].1))
    }

    /// The region of that number, for an access that the checker may record.
    #[inline]
    pub(crate) fn numbered(&mut self, number: usize, is_checked: bool) -> &mut Region {
        let region = &mut *self.regions[number].1;
        if is_checked && region.shadow.is_blank() {
            self.checked.push(region.base);
        }
        region
    }

    /// The last region that starts at or before `address`.
    #[inline]
    pub(crate) fn nearest_mut(&mut self, address: u64) -> Option<&mut Region> {
        self.index_at_or_before(address).map(|index| &mut *self.regions[index].1)
    }

    /// The same, for an access that the checker will record.
    #[inline]
    pub(crate) fn checked_mut(&mut self, address: u64) -> Option<&mut Region> {
        self.index_at_or_before(address).map(|index| self.numbered(index, true))
    }

    /// About how many bytes the checker's records take.
    pub(crate) fn footprint(&self) -> u64 {
        let regions = self
            .checked
            .iter()
            .filter_map(|&base| self.at_or_before(base).filter(|r| r.base == base));
        regions.map(|region| region.shadow.footprint() as u64).sum()
    }

    /// The region that `address` is least far from.
    pub(crate) fn closest(&self, address: u64) -> Option<&Region> {
        let distance =
            |r: &&Region| r.base.saturating_sub(address).max(address.saturating_sub(r.end()));
        self.regions().min_by_key(distance)
    }

    /// The region that holds a whole range, and the range's offsets in it.
    pub(crate) fn range(&self, address: u64, len: u64) -> Result<(&Region, Range<usize>), Error> {
        let region = self.at_or_before(address);
        let inside = region.filter(|r| address.checked_add(len).is_some_and(|end| end <= r.end()));
        let Some(region) = inside else {
            let cause = match region.filter(|region| address < region.end()) {
                Some(region) => format!("pass the end of {region}, which has {}", region.len),
                None => "are in no allocation".into(),
            };
            return Err(Error::InvalidValue(format!(
                "the {len} bytes at {address:#x} {cause}; check the address and the length"
            )));
        };
        let start = (address - region.base) as usize;
        Ok((region, start..start + len as usize))
    }

    pub(crate) fn range_mut(
        &mut self,
        address: u64,
        len: u64,
    ) -> Result<(&mut Region, Range<usize>), Error> {
        let (region, range) = self.range(address, len)?;
        Ok((self.starting_at(region.base)?, range))
    }

    /// Names a byte of the region that starts at `base`.
    pub(crate) fn describe(&self, base: u64, offset: usize) -> String {
        let mut arrays = self.arrays.values().flat_map(|(global, _)| global);
        arrays.find_map(|array| array.describe(base + offset as u64)).unwrap_or_else(|| {
            let region = self.at_or_before(base).map(Region::to_string).unwrap_or_default();
            format!("byte {offset} of {region}")
        })
    }

    pub(crate) fn shared_arrays(&self, device: u32) -> &[Array] {
        self.arrays.get(&device).map_or(&[], |(_, shared)| shared)
    }

    pub(crate) fn regions(&self) -> impl Iterator<Item = &Region> {
        self.regions.iter().map(|(_, region)| &**region)
    }

    pub(crate) fn forget_accesses(&mut self) {
        while let Some(base) = self.checked.pop() {
            self.nearest_mut(base).into_iter().for_each(|region| region.shadow.clear());
        }
    }

    /// Lets all memory count as written.
    pub(crate) fn forget_unwritten(&mut self) {
        self.regions.iter_mut().for_each(|(_, region)| region.written = None);
    }
}
