//! One instruction's accesses, lane by lane: what each reads, acquires and releases.

use super::shadow::Source;
use super::{Accessor, Clock, Heads, Ledger, Level, Residents, Shadow, Stamp, TeamClocks, Vantage};

/// How many [`Link`]s a block remembers.
const LINKS: usize = 16;

/// What an access does besides reading or writing.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Semantics {
    pub acquires: bool,
    pub releases: bool,
    /// A `red`, with whose read no later acquire pairs.
    pub discards: bool,
}

/// A strong read that took another thread's write and did not synchronise with it. It is kept
/// only to explain a later race.
#[derive(Clone, Debug)]
pub(crate) struct Link {
    pub write: Stamp,
    pub read: Stamp,
    pub heads: Heads,
}

/// Checks the accesses of one instruction of one team to one region.
#[derive(Debug)]
pub(crate) struct Checker<'a> {
    pub semantics: Semantics,
    pub vantage: Vantage,
    /// The region's address, which tells locations apart.
    pub base: u64,
    pub shadow: &'a mut Shadow,
    pub ledger: &'a mut Ledger,
    pub clocks: &'a mut TeamClocks,
    pub residents: &'a Residents,
    pub links: &'a mut Vec<Link>,
}

/// Where an access is: its offset in the region, and its size.
type Span = (usize, usize);

impl Checker<'_> {
    #[inline(always)]
    fn access(&mut self, stamp: Stamp) -> (&mut Shadow, Accessor<'_>) {
        let clock: &Clock = self.clocks.clock(stamp.thread.lane());
        (self.shadow, Accessor { stamp, clock, vantage: self.vantage, ledger: self.ledger })
    }

    /// Narrow accesses to one word count as one location, as an atomic on the word may stand for
    /// any.
    fn location(&self, (offset, _): Span) -> u64 {
        (self.base + offset as u64) & !3
    }

    /// Whether [`Self::check_transfers`] could find anything, for any lane.
    pub(crate) fn has_open_transfers(&mut self, stamp: Stamp) -> bool {
        let clock = self.clocks.common();
        self.shadow.has_open_transfers(&Accessor {
            stamp,
            clock,
            vantage: self.vantage,
            ledger: self.ledger,
        })
    }

    pub(crate) fn check_transfers(&mut self, stamp: Stamp, (offset, size): Span) {
        let (shadow, mut access) = self.access(stamp);
        shadow.check_transfers(&mut access, offset..offset + size);
    }

    /// Returns what a load reads, given what is in memory.
    #[inline(always)]
    pub(crate) fn load(&mut self, stamp: Stamp, span: Span, current: u128) -> u128 {
        if self.try_read(stamp, span) { current } else { self.load_in_full(stamp, span, current) }
    }

    /// Records a read that needs no history, or returns `false`.
    #[inline(always)]
    pub(crate) fn try_read(&mut self, stamp: Stamp, span: Span) -> bool {
        let (shadow, access) = self.access(stamp);
        let is_recorded = shadow.try_read(&access, span.0, span.1);
        if is_recorded && self.semantics.acquires {
            // An earlier relaxed read of the location may have left something to acquire.
            self.take(stamp, span, &Source::default());
        }
        is_recorded
    }

    #[inline(never)]
    fn load_in_full(&mut self, stamp: Stamp, span: Span, current: u128) -> u128 {
        let source = self.choose(stamp, span, current, false);
        self.finish_read(stamp, span, &source);
        source.value
    }

    /// Returns whether memory should keep the `new` value of a store.
    #[inline(always)]
    pub(crate) fn store(&mut self, stamp: Stamp, span: Span, old: u128, new: u128) -> bool {
        self.try_write(stamp, span, old)
            || self.write(stamp, span, (old, new), Heads::default(), None)
    }

    /// Records a write that needs no history, or returns `false` having done nothing.
    #[inline(always)]
    pub(crate) fn try_write(&mut self, stamp: Stamp, span: Span, old: u128) -> bool {
        let is_plain = stamp.is_weak() || !self.semantics.releases && self.clocks.is_plain();
        let (shadow, mut access) = self.access(stamp);
        is_plain && shadow.try_write(&mut access, span.0, span.1, old)
    }

    /// Picks the write that a read takes. After it comes [`Self::finish_read`], or for an `update`
    /// that writes, [`Self::finish_update`].
    pub(crate) fn choose(
        &mut self,
        stamp: Stamp,
        span: Span,
        current: u128,
        update: bool,
    ) -> Source {
        let (shadow, mut access) = self.access(stamp);
        shadow.choose(&mut access, span, current, update)
    }

    pub(crate) fn finish_read(&mut self, stamp: Stamp, span: Span, source: &Source) {
        self.take(stamp, span, source);
        let (shadow, mut access) = self.access(stamp);
        shadow.read(&mut access, span, source);
    }

    pub(crate) fn finish_update(
        &mut self,
        stamp: Stamp,
        span: Span,
        source: Source,
        values: (u128, u128),
    ) {
        self.take(stamp, span, &source);
        self.write(stamp, span, values, source.heads, Some(source.depth));
    }

    /// Observes, and perhaps acquires, the releases of the write that was read.
    fn take(&mut self, stamp: Stamp, span: Span, source: &Source) {
        if stamp.is_weak() || self.semantics.discards {
            return;
        }
        let (lane, location) = (stamp.thread.lane(), self.location(span));
        self.clocks.observe(lane, location, &source.heads);
        if self.semantics.acquires {
            self.clocks.acquire(lane, Some(location), stamp.level(), stamp.time);
        }
        if !self.access(stamp).1.knows(source.stamp) {
            self.remember(Link { write: source.stamp, read: stamp, heads: source.heads.clone() });
        }
    }

    fn remember(&mut self, link: Link) {
        let similar = self.links.iter().rposition(|other| {
            other.write.site() == link.write.site()
                && other.read.site() == link.read.site()
                && other.write.thread.shares(link.write.thread, Level::Block)
        });
        if let Some(index) = similar.or((self.links.len() == LINKS).then_some(0)) {
            self.links.remove(index);
        }
        self.links.push(link);
    }

    #[inline(never)]
    fn write(
        &mut self,
        stamp: Stamp,
        span: Span,
        values: (u128, u128),
        mut heads: Heads,
        source: Option<usize>,
    ) -> bool {
        if !stamp.is_weak() {
            let (lane, location) = (stamp.thread.lane(), self.location(span));
            if self.semantics.releases {
                self.clocks.release(lane, Some(location), stamp.level(), stamp.time);
            }
            self.clocks.carry(lane, location, &mut heads, self.residents);
        }
        let (shadow, mut access) = self.access(stamp);
        shadow.write(&mut access, span, values, &heads, source)
    }
}
