//! The reads of a page that its cells have no room for.
//!
//! A summary of them all shows most later writes to be safe. The reads themselves are kept while
//! there is room, and a write that needs one that was dropped says so.

use super::lanes::{LaneMask, lanes};
use super::{Accessor, Level, Loss, Stamp};

/// A set of a page's bytes.
pub(super) type Bytes = u128;

#[derive(Clone, Debug)]
pub(super) struct Crowd {
    /// The bytes that any of them read, and those of the ones that were dropped.
    bytes: Bytes,
    dropped: Bytes,
    /// One of them, with the latest time of any.
    sample: Stamp,
    /// The narrowest scope that holds all their threads, and the narrowest that any of them has.
    spread: Level,
    level: Level,
    /// Whether they are all of one launch.
    is_uniform: bool,
    /// A read, and the lanes of its team that made the same one.
    kept: Vec<(Bytes, Stamp, LaneMask)>,
}

impl Crowd {
    pub(super) fn new(read: Stamp) -> Self {
        let (spread, level, kept) = (Level::Block, read.level(), Vec::new());
        Self { bytes: 0, dropped: 0, sample: read, spread, level, is_uniform: true, kept }
    }

    pub(super) fn footprint(&self) -> usize {
        size_of::<Self>() + self.kept.capacity() * size_of::<(Bytes, Stamp, LaneMask)>()
    }

    /// Takes a read of `bytes` by the lanes of `mask`. `access` is the one that is being checked.
    pub(super) fn add(
        &mut self,
        bytes: Bytes,
        read: Stamp,
        mask: LaneMask,
        access: &mut Accessor<'_>,
    ) {
        if access.is_settled(self.sample) && self.is_uniform {
            *self = Self::new(read);
        }
        self.bytes |= bytes;
        while !read.thread.shares(self.sample.thread, self.spread) {
            self.spread = Level::ALL[self.spread as usize + 1];
        }
        self.level = self.level.min(read.level());
        self.is_uniform &= read.thread.operation() == self.sample.thread.operation();
        if read.is_non_coherent() {
            self.sample = self.sample.non_coherent();
        }
        self.sample.time = self.sample.time.max(read.time);

        let ledger = &mut *access.ledger;
        let is_like = |other: Stamp| other.in_team() == read.in_team();
        let is_full = ledger.extra_reads == 0 || self.kept.len() >= ledger.limits.page_reads;
        match self.kept.last_mut() {
            Some((its, other, lanes)) if *its == bytes && is_like(*other) => *lanes |= mask,
            _ if is_full => self.dropped |= bytes,
            _ => {
                ledger.extra_reads -= 1;
                self.kept.push((bytes, read, mask));
            }
        }
    }

    /// Reports each of them that races with a write to `bytes`.
    #[inline]
    pub(super) fn check(&self, bytes: Bytes, access: &mut Accessor<'_>, offset: usize) {
        if self.bytes & bytes == 0 || self.is_safe_from(access) {
            return;
        }
        access.ledger.losses.add_if(self.dropped & bytes != 0, Loss::Readers);
        for &(_, read, mask) in self.kept.iter().filter(|(its, ..)| its & bytes != 0) {
            lanes(mask).for_each(|lane| access.check(read.in_team().in_lane(lane), offset));
        }
    }

    fn is_safe_from(&self, access: &Accessor<'_>) -> bool {
        let (own, sample) = (access.stamp, self.sample);
        let level = self.level.min(own.level());
        let is_strong = level >= self.spread && own.thread.shares(sample.thread, level);
        let is_synced = self.spread == Level::Block
            && own.thread.shares(sample.thread, Level::Block)
            && sample.time <= access.vantage.synced_at;
        !access.defeats_cache_of(sample)
            && (is_strong || self.is_uniform && (is_synced || access.is_settled(sample)))
    }
}
