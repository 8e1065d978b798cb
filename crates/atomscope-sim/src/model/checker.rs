//! One instruction's accesses, lane by lane: what each reads, acquires and releases.

use super::shadow::Source;
use super::{
    Accessor, Clock, Heads, LaneMask, Ledger, Level, Residents, Shadow, Stamp, TeamClocks, Vantage,
};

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

/// A strong read that took another thread's write. It is kept only to explain a later race.
#[derive(Clone, Debug)]
pub(crate) struct Link {
    pub write: Stamp,
    pub read: Stamp,
    pub heads: Heads,
    pub before: Before,
    /// Whether the read follows the write, as it does if the two synchronise.
    pub is_ordered: bool,
}

/// What is known to precede a write in its own block.
#[derive(Clone, Debug)]
pub(crate) enum Before {
    /// The time of the last barrier, if that was kept. The threads of a block share their time.
    Barrier(Option<u32>),
    /// All of it, in a graph, where each thread has a time of its own.
    Clock(Clock),
}

impl Link {
    /// Whether the write follows an access of its own block, if that is known.
    pub(crate) fn follows(&self, earlier: Stamp) -> Option<bool> {
        match &self.before {
            _ if earlier.thread == self.write.thread => Some(earlier.time < self.write.time),
            Before::Barrier(time) => time.map(|time| earlier.time <= time),
            Before::Clock(clock) => Some(clock.knows(earlier.thread, earlier.time)),
        }
    }

    /// Whether the write is of the same block as an access, and may have been made after it.
    pub(crate) fn may_follow(&self, earlier: Stamp) -> bool {
        let is_untimed =
            matches!(self.before, Before::Clock(_)) && earlier.thread != self.write.thread;
        self.write.thread.shares(earlier.thread, Level::Block)
            && (is_untimed || earlier.time < self.write.time)
    }
}

/// A strong read of the latest write, which nothing can race with. Other lanes can make the same
/// one with no checks of their own, as those that wait on one flag do.
#[derive(Debug)]
pub(crate) struct SharedRead {
    stamp: Stamp,
    span: Span,
    source: Source,
    followers: LaneMask,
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
    /// Starts as `None`.
    pub shared: Option<SharedRead>,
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
        if self.follow(stamp, span) || self.try_read(stamp, span) {
            current
        } else {
            self.load_in_full(stamp, span, current)
        }
    }

    /// Records, or else returns `false`, a read by each lane of a team of what is in memory. `stamp`
    /// and `span` are the first lane's, and each other lane reads the next element.
    #[inline]
    pub(crate) fn try_sweep(&mut self, stamp: Stamp, span: Span) -> bool {
        let (clock, vantage) = (self.clocks.common(), self.vantage);
        let access = &mut Accessor { stamp, clock, vantage, ledger: self.ledger };
        stamp.is_weak() && self.shadow.try_sweep(access, span)
    }

    /// Records a read as the one before it was, or returns `false`.
    #[inline(always)]
    pub(crate) fn follow(&mut self, stamp: Stamp, span: Span) -> bool {
        let Some(shared) = &mut self.shared else { return false };
        if shared.span != span || shared.stamp.in_team() != stamp.in_team() {
            self.finish();
            return false;
        }
        shared.followers |= 1 << stamp.thread.lane();
        let (location, acquires) = ((self.base + span.0 as u64) & !3, self.semantics.acquires);
        self.clocks.observe(stamp, location, &shared.source.heads, acquires, self.ledger);
        true
    }

    /// Records the reads that followed another. It must come before a write, and last.
    #[inline]
    pub(crate) fn finish(&mut self) {
        if let Some(SharedRead { stamp, span, followers, .. }) = self.shared.take()
            && followers != 0
        {
            let (shadow, mut access) = self.access(stamp);
            shadow.add_readers(&mut access, span, followers);
        }
    }

    /// Records a read that needs no history, or returns `false`.
    #[inline(always)]
    pub(crate) fn try_read(&mut self, stamp: Stamp, span: Span) -> bool {
        let (shadow, mut access) = self.access(stamp);
        let is_recorded = shadow.try_read(&mut access, span.0, span.1);
        if is_recorded && self.semantics.acquires {
            // An earlier relaxed read of the location may have left something to acquire.
            self.take(stamp, span, &Source::default());
        }
        is_recorded
    }

    #[inline(never)]
    fn load_in_full(&mut self, stamp: Stamp, span: Span, current: u128) -> u128 {
        let source = self.choose(stamp, span, current, false);
        let value = source.value;
        self.finish_read(stamp, span, source);
        value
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

    /// As [`Self::try_write`], for an update that follows a peer's in a page that nothing has read.
    /// It is what counting comes to, and needs no clock.
    #[inline(always)]
    pub(crate) fn try_update(&mut self, stamp: Stamp, span: Span, old: u64) -> bool {
        (self.ledger.is_brief() && !self.semantics.releases && self.clocks.is_plain())
            && self.shadow.try_update(stamp, span, old)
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

    pub(crate) fn finish_read(&mut self, stamp: Stamp, span: Span, source: Source) {
        self.take(stamp, span, &source);
        let (shadow, mut access) = self.access(stamp);
        let is_safe = shadow.read(&mut access, span, &source);
        if is_safe && source.depth == 0 && !stamp.is_weak() && !self.vantage.volatile {
            self.shared = Some(SharedRead { stamp, span, source, followers: 0 });
        }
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
        self.clocks.observe(
            stamp,
            self.location(span),
            &source.heads,
            self.semantics.acquires,
            self.ledger,
        );
        let is_ordered = self.access(stamp).1.knows(source.stamp);
        let is_from_afar = !source.stamp.thread.shares(stamp.thread, Level::Block);
        if !is_ordered || is_from_afar && !source.heads.is_empty() {
            let (heads, before) = (source.heads.clone(), Before::Barrier(source.synced_at));
            self.remember(Link { write: source.stamp, read: stamp, heads, before, is_ordered });
        }
    }

    fn remember(&mut self, link: Link) {
        let similar = self.links.iter().rposition(|other| {
            other.write.site() == link.write.site()
                && other.read.site() == link.read.site()
                && other.is_ordered == link.is_ordered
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
                self.clocks.release(lane, Some(location), stamp.level(), stamp.time, self.ledger);
            }
            self.clocks.carry(lane, location, &mut heads, self.residents);
        }
        let (shadow, mut access) = self.access(stamp);
        shadow.write(&mut access, span, values, &heads, source)
    }
}
