//! Who made an access, when, and how strongly.

use super::lanes::TEAM;

/// An index into the table of instructions that reports name.
pub(crate) type SiteId = u32;

/// A thread of any launch. From the top: device, operation, block, and index in the block.
///
/// The block is the index of its cluster and then four bits of rank in that. So two
/// threads share a scope exactly when they share a prefix. Operation 0 stands for the far past.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ThreadId(pub(super) u64);

impl ThreadId {
    pub(crate) const RANK_BITS: u32 = 4;
    pub(crate) const MAX_BLOCKS: u64 = 1 << (Self::OPERATION - Self::BLOCK);
    pub(crate) const MAX_OPERATIONS: usize = 1 << (Self::DEVICE - Self::OPERATION);
    const TEAM: u32 = TEAM.ilog2();
    pub(super) const BLOCK: u32 = 10;
    const OPERATION: u32 = 38;
    const DEVICE: u32 = 60;

    /// The first thread of a block.
    pub(crate) fn new(device: u32, operation: u32, block: u32) -> Self {
        let (device, operation) = (u64::from(device), u64::from(operation));
        Self(
            device << Self::DEVICE | operation << Self::OPERATION | u64::from(block) << Self::BLOCK,
        )
    }

    /// A later thread of the same block.
    #[inline]
    pub(crate) fn plus(self, threads: usize) -> Self {
        Self(self.0 + threads as u64)
    }

    pub(crate) fn device(self) -> u32 {
        (self.0 >> Self::DEVICE) as u32
    }

    #[inline]
    pub(crate) fn operation(self) -> u32 {
        (self.0 >> Self::OPERATION) as u32 % Self::MAX_OPERATIONS as u32
    }

    pub(crate) fn block(self) -> u32 {
        ((self.0 >> Self::BLOCK) % Self::MAX_BLOCKS) as u32
    }

    /// The linear index in the block.
    #[inline]
    pub(crate) fn index(self) -> u32 {
        self.0 as u32 % (1 << Self::BLOCK)
    }

    #[inline]
    pub(crate) fn team(self) -> usize {
        self.index() as usize / TEAM
    }

    #[inline]
    pub(crate) fn lane(self) -> usize {
        self.0 as usize % TEAM
    }

    #[inline]
    pub(crate) fn shares_team(self, other: Self) -> bool {
        (self.0 ^ other.0) >> Self::TEAM == 0
    }

    /// The first thread of the block, cluster, device or system that this one is in.
    #[inline]
    pub(crate) fn first_of(self, level: Level) -> Self {
        Self(self.0 & prefix(level as u32))
    }

    #[inline]
    pub(crate) fn shares(self, other: Self, level: Level) -> bool {
        self.first_of(level) == other.first_of(level)
    }
}

/// The bits in which threads that share a [`Level`] agree.
#[inline(always)]
fn prefix(level: u32) -> u64 {
    const CLUSTER: u32 = ThreadId::BLOCK + ThreadId::RANK_BITS;
    const PREFIXES: [u64; 8] =
        [!0, !0 << ThreadId::BLOCK, !0 << CLUSTER, !0 << ThreadId::DEVICE, 0, 0, 0, 0];
    PREFIXES[level as usize % 8]
}

/// The threads that an operation includes. A weak access includes only its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Level {
    Thread,
    Block,
    Cluster,
    Device,
    System,
}

impl Level {
    pub(crate) const ALL: [Self; 5] =
        [Self::Thread, Self::Block, Self::Cluster, Self::Device, Self::System];
}

/// A set of [`Level`]s.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct LevelSet(u8);

impl LevelSet {
    pub(crate) fn with(self, level: Level) -> Self {
        Self(self.0 | 1 << level as u8)
    }

    pub(crate) fn contains(self, level: Level) -> bool {
        self.0 >> level as u8 & 1 != 0
    }
}

/// The record of one access. The default is no access at all, and precedes everything.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Stamp {
    pub thread: ThreadId,
    /// The block's time, which ticks for each instruction that touches memory or synchronises.
    pub time: u32,
    /// From the top: site, flags, own bytes, level.
    bits: u32,
}

impl Stamp {
    pub(crate) const MAX_SITES: usize = 1 << (32 - Self::SITE);
    const LEVEL: u32 = 0b111;
    const OWN_SHIFT: u32 = 3;
    const OWN: u32 = 0b1111 << Self::OWN_SHIFT;
    const WRITE: u32 = 1 << 7;
    const UPDATE: u32 = 1 << 8;
    const NARROW: u32 = 1 << 9;
    const WORD: u32 = 1 << 10;
    const NON_COHERENT: u32 = 1 << 11;
    const OBSERVED: u32 = 1 << 12;
    const SITE: u32 = 13;

    /// A read.
    pub(crate) fn new(thread: ThreadId, time: u32, site: SiteId, level: Level) -> Self {
        Self { thread, time, bits: site << Self::SITE | level as u32 }
    }

    #[inline]
    fn with(self, bits: u32) -> Self {
        Self { bits: self.bits | bits, ..self }
    }

    #[inline]
    pub(crate) fn in_lane(self, lane: usize) -> Self {
        Self { thread: self.thread.plus(lane), ..self }
    }

    /// The same access by the first lane of its team.
    #[inline]
    pub(super) fn in_team(self) -> Self {
        Self { thread: ThreadId(self.thread.0 - self.thread.lane() as u64), ..self }
    }

    #[inline]
    pub(crate) fn writing(self) -> Self {
        self.with(Self::WRITE)
    }

    /// A read-modify-write.
    #[inline]
    pub(crate) fn updating(self) -> Self {
        self.with(Self::WRITE | Self::UPDATE)
    }

    /// An `ld.global.nc`.
    pub(crate) fn non_coherent(self) -> Self {
        self.with(Self::NON_COHERENT)
    }

    /// A write whose readers are not tracked, so that it is taken to precede everything.
    pub(super) fn observed(self) -> Self {
        self.with(Self::OBSERVED)
    }

    /// An access of `size` bytes at `offset`. Only those narrower than a word need to say so.
    #[inline]
    pub(crate) fn spanning(self, offset: usize, size: usize) -> Self {
        if size >= 4 {
            return self;
        }
        self.with(Self::NARROW | ((1 << size) - 1) << (offset % 4) << Self::OWN_SHIFT)
    }

    /// A strong access to a word that may stand for a narrower one. Its own bytes are those in
    /// which `touched` has a bit set.
    #[inline]
    pub(crate) fn on_containing_word(self, touched: u32) -> Self {
        let own = (0..4).map(|byte| u32::from((touched >> (8 * byte)) as u8 != 0) << byte);
        self.with(Self::WORD | own.sum::<u32>() << Self::OWN_SHIFT)
    }

    #[inline]
    pub(crate) fn is_none(self) -> bool {
        self.time == 0
    }

    #[inline]
    pub(super) fn is_observed(self) -> bool {
        self.bits & Self::OBSERVED != 0
    }

    pub(crate) fn site(self) -> SiteId {
        self.bits >> Self::SITE
    }

    #[inline]
    pub(crate) fn level(self) -> Level {
        Level::ALL[(self.bits & Self::LEVEL).min(4) as usize]
    }

    #[inline]
    pub(crate) fn is_weak(self) -> bool {
        self.bits & Self::LEVEL == 0
    }

    #[inline]
    pub(crate) fn is_write(self) -> bool {
        self.bits & Self::WRITE != 0
    }

    #[inline]
    pub(crate) fn is_update(self) -> bool {
        self.bits & Self::UPDATE != 0
    }

    #[inline]
    pub(crate) fn is_non_coherent(self) -> bool {
        self.bits & Self::NON_COHERENT != 0
    }

    #[inline]
    pub(super) fn is_on_containing_word(self) -> bool {
        self.bits & Self::WORD != 0
    }

    /// Whether the two are morally strong, or only seem to overlap.
    #[inline]
    pub(crate) fn is_compatible_with(self, other: Self) -> bool {
        let level = (self.bits & Self::LEVEL).min(other.bits & Self::LEVEL);
        (self.thread.0 ^ other.thread.0) & prefix(level) == 0 || self.is_neighbour_of(other)
    }

    /// Whether one is a narrow access to bytes that the other, on their word, leaves alone.
    #[inline]
    pub(super) fn is_neighbour_of(self, other: Self) -> bool {
        let widths = Self::NARROW | Self::WORD;
        (self.bits | other.bits) & widths == widths && self.bits & other.bits & Self::OWN == 0
    }

    /// Whether `other` is a read-modify-write of the same scope, and each is in the other's.
    #[inline]
    pub(super) fn is_in_scope_of_update(self, other: Self) -> bool {
        other.is_update()
            && (self.bits ^ other.bits) & Self::LEVEL == 0
            && (self.thread.0 ^ other.thread.0) & prefix(self.bits & Self::LEVEL) == 0
    }

    /// Whether all that conflicts with `earlier` conflicts with this too, if `earlier` precedes it.
    #[inline]
    pub(super) fn is_as_strict_as(self, earlier: Self) -> bool {
        let scope =
            self.is_weak() || self.thread == earlier.thread && self.level() <= earlier.level();
        let bytes = !self.is_on_containing_word()
            || earlier.is_on_containing_word() && earlier.bits & !self.bits & Self::OWN == 0;
        scope && bytes && (self.is_non_coherent() || !earlier.is_non_coherent())
    }
}
