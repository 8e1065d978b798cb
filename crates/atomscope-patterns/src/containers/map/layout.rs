//! Where a key belongs in a table, and how an entry is laid out.
//!
//! An entry is a mark and then the value. The mark is the key's bits, or one of three that say that
//! there is no key. The keys with those three bit patterns have an entry each after the table's
//! last, so no key is reserved. Collisions go to the next entry.

use atomscope_kernel::prelude::*;

/// No key has been here, so a search ends.
pub(super) const EMPTY: u64 = 0;
/// A key was erased: an insert may take the entry, but a search goes on.
pub(super) const ERASED: u64 = 1;
/// An insert has taken the entry, and is writing the value.
pub(super) const BUSY: u64 = 2;
/// The least mark that is a key, and so also the number of entries set aside.
pub(super) const KEY: u64 = 3;

/// The index in the header of the number of keys.
pub(super) const LEN: usize = 0;
/// The index in the header of the furthest that any key lies from its home. Erasing leaves no empty
/// entries behind, so in time only this ends a search.
pub(super) const REACH: usize = 1;
/// Distances up to this are not recorded, so that most searches never read the header.
pub(super) const NEAR: usize = 16;

/// The offsets within an entry, in bytes.
#[derive(Clone, Copy, Debug, Param)]
pub(super) struct Shape {
    /// The mark's size: 4 or 8.
    pub(super) mark: usize,
    pub(super) value_at: usize,
    pub(super) stride: usize,
}

impl Shape {
    #[inline(always)]
    pub(super) const fn of<K, V>() -> Self {
        const {
            assert!(size_of::<K>() <= 8, "a map's key has at most 8 bytes: use an index or a hash");
            let mark = if size_of::<K>() <= 4 { 4 } else { 8 };
            let align = if word_of::<V>() > mark { word_of::<V>() } else { mark };
            Self { mark, value_at: align, stride: (align + size_of::<V>()).next_multiple_of(align) }
        }
    }
}

/// The size of the integers in which a `V` is read and written. A value that is one of them is
/// always accessed whole.
pub(super) const fn word_of<V>() -> usize {
    match size_of::<V>() {
        0 => 1,
        size => 1 << (size | 8).trailing_zeros(),
    }
}

/// How large a table is.
#[derive(Clone, Copy, Debug, Param)]
pub struct Size {
    pub(super) capacity: usize,
    /// The entries that keys hash to. It is even and above the capacity, so one is always free.
    slots: usize,
}

impl Size {
    /// At most half of the entries are ever used, which keeps searches short.
    ///
    /// On a CPU each collision is a wrong guess at a branch, which also stops it from overlapping
    /// the fetches of lines that other cores have written. So a table there has up to eight entries
    /// for each key, as far as it then still fits a core's cache.
    #[cfg(not(atomscope_device))]
    pub(super) fn new(capacity: usize, shape: Shape, is_host: bool) -> Self {
        const CACHE_BYTES: usize = 256 << 10;
        let sparse = capacity.saturating_mul(8).min(CACHE_BYTES / shape.stride);
        let slots = capacity.max(1).saturating_mul(2).max(if is_host { sparse } else { 0 });
        Self { capacity, slots: slots & !1 }
    }

    #[inline(always)]
    pub(super) fn entries(self) -> usize {
        self.slots.saturating_add(KEY as usize)
    }

    /// The bits of the key that an entry with this mark holds, if any.
    #[inline(always)]
    pub(super) fn key_at(self, entry: usize, mark: u64) -> Option<u64> {
        (mark >= KEY).then(|| entry.checked_sub(self.slots).map_or(mark, |key| key as u64))
    }

    /// The first entry to look at for the key with these bits.
    #[inline(always)]
    pub(super) fn home(self, key: u64) -> Probe {
        // A GPU starts at the first of a pair, which for entries of 16 bytes is one transaction. A
        // CPU does better with fewer collisions, each of which is a branch that it cannot predict.
        let group = if cfg!(atomscope_device) { 2 } else { 1 };
        let home = ((u128::from(hash(key)) * (self.slots / group) as u128) >> 64) as usize;
        let entry = if key < KEY { self.slots + key as usize } else { group * home };
        Probe { mark: key.max(KEY), entry, distance: 0, slots: self.slots }
    }
}

/// Every bit of the key reaches the high bits, which pick the entry.
#[inline(always)]
fn hash(key: u64) -> u64 {
    /// 2^64 over the golden ratio.
    const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
    let mixed = (key ^ key >> 32).wrapping_mul(ODD);
    (mixed ^ mixed >> 32).wrapping_mul(ODD)
}

/// A place on one key's way through the table. Its entry is always below [`Size::entries`].
#[derive(Clone, Copy, Debug)]
pub(super) struct Probe {
    /// The mark of an entry that holds the key.
    pub(super) mark: u64,
    pub(super) entry: usize,
    pub(super) distance: usize,
    slots: usize,
}

impl Probe {
    /// An entry that is set aside is its own next.
    #[inline(always)]
    pub(super) fn advance(&mut self) {
        self.distance += 1;
        if self.entry < self.slots {
            self.entry = if self.entry + 1 == self.slots { 0 } else { self.entry + 1 };
        }
    }

    /// The key's entry. Or else a place from which an insert can go on: all before it have other
    /// keys.
    #[inline(always)]
    pub(super) fn search(
        mut self,
        mark_at: impl Fn(usize) -> u64,
        reach: impl Fn() -> usize,
    ) -> Result<usize, Self> {
        let mut free = None;
        loop {
            let mark = mark_at(self.entry);
            if mark == self.mark {
                return Ok(self.entry);
            }
            if mark < KEY {
                free = free.or(Some(self));
            }
            if mark == EMPTY || (self.distance >= NEAR && self.distance >= reach()) {
                return Err(free.unwrap_or(self));
            }
            self.advance();
        }
    }
}
