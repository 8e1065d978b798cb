//! What the checker remembers of one region of memory, and the accesses that it checks against
//! that.
//!
//! Most accesses follow the one write before them and carry no release: [`Shadow::try_read`] and
//! [`Shadow::try_write`] take those. The others first [choose](Shadow::choose) the write to read,
//! then acquire or release, and last call [`Shadow::read`] or [`Shadow::write`].

use std::ops::Range;

use super::history::Write;
use super::lanes::{LaneMask, lanes};
use super::page::{PAGE_BYTES, Page, Writes};
use super::sweeps::Sweeps;
use super::{Accessor, Heads, Loss, Stamp};

/// The records of a region with no more pages than this stay in the cache anyway.
const CACHED_PAGES: usize = 512;

#[derive(Debug, Default)]
pub(crate) struct Shadow {
    len: usize,
    /// Empty until the first access.
    pages: Vec<Option<Box<Page>>>,
    /// The reads of pages that are not there.
    sweeps: Sweeps,
    /// Copies and fills, which are kept whole so that a large one costs no room.
    transfers: Vec<(Range<usize>, Stamp)>,
    /// The latest of them on each stream, and the latest that was dropped.
    latest: Vec<Stamp>,
    dropped: Stamp,
}

/// The write that a read takes.
#[derive(Debug, Default)]
pub(crate) struct Source {
    /// How far below the write in memory it is.
    pub depth: usize,
    pub value: u128,
    pub stamp: Stamp,
    /// Its releases, if it is morally strong with the read.
    pub heads: Heads,
    pub synced_at: Option<u32>,
}

impl Shadow {
    pub(crate) fn new(len: usize) -> Self {
        Self { len, ..Self::default() }
    }

    pub(crate) fn clear(&mut self) {
        *self = Self::new(self.len);
    }

    #[inline]
    pub(crate) fn is_blank(&self) -> bool {
        self.pages.is_empty() && self.transfers.is_empty()
    }

    /// About how many bytes its records take.
    pub(crate) fn footprint(&self) -> usize {
        size_of_val(&self.pages[..])
            + self.sweeps.footprint()
            + self.pages.iter().flatten().map(|page| page.footprint()).sum::<usize>()
    }

    #[inline(always)]
    fn page(&mut self, offset: usize, access: &mut Accessor<'_>) -> &mut Page {
        if self.pages.is_empty() {
            self.make_table();
        }
        self.pages[offset / PAGE_BYTES].get_or_insert_with(|| {
            access.ledger.pages += 1;
            self.sweeps.make_page(offset / PAGE_BYTES, self.len.min(PAGE_BYTES))
        })
    }

    #[cold]
    fn make_table(&mut self) {
        self.pages = vec![None; self.len.div_ceil(PAGE_BYTES)];
    }

    /// Brings the records of scattered accesses into the processor's cache. In a loop this short
    /// the misses overlap, which they would not between one lane's check and the next.
    #[inline]
    pub(crate) fn fetch(&self, offsets: impl Iterator<Item = usize>) {
        if self.pages.len() > CACHED_PAGES {
            for offset in offsets {
                self.pages[offset / PAGE_BYTES].iter().for_each(|page| page.fetch(offset));
            }
        }
    }

    /// Records a team's read of consecutive elements, if their pages have seen no other kind of
    /// access. `span` is the first lane's.
    #[inline]
    pub(super) fn try_sweep(&mut self, access: &mut Accessor<'_>, span: (usize, usize)) -> bool {
        let Some(pages) = Sweeps::pages(span) else { return false };
        if self.pages.is_empty() {
            self.make_table();
        }
        self.pages[pages.clone()].iter().all(Option::is_none)
            && self.sweeps.try_add(access, (pages, self.pages.len()), span.1)
    }

    /// Records a read that takes the value in memory and has nothing to acquire from it.
    #[inline(always)]
    pub(crate) fn try_read(
        &mut self,
        access: &mut Accessor<'_>,
        offset: usize,
        size: usize,
    ) -> bool {
        let page = self.page(offset, access);
        let cells = page.cells(offset, size);
        for cell in cells.clone() {
            match page.writes(cell) {
                Writes::Last(last) if last.is_none() => {}
                Writes::Last(last) if access.defeats_cache_of(last) => return false,
                Writes::Last(last) if access.knows(last) => {}
                Writes::Last(last)
                    if access.ledger.is_brief() && access.stamp.is_in_scope_of_update(last) =>
                {
                    access.ledger.losses.add(Loss::Brief);
                    page.mark_observed(cell);
                }
                _ => return false,
            }
        }
        for cell in cells {
            page.add_read(cell, access);
        }
        true
    }

    /// Records a write with no release that simply replaces the last. `old` is what it replaced.
    #[inline(always)]
    pub(crate) fn try_write(
        &mut self,
        access: &mut Accessor<'_>,
        offset: usize,
        size: usize,
        old: u128,
    ) -> bool {
        let page = self.page(offset, access);
        let cells = page.cells(offset, size);
        let (stamp, is_brief) = (access.stamp, access.ledger.is_brief());
        let by_peers = is_brief && cells.len() == 1 && stamp.is_update();
        for cell in cells.clone() {
            match page.writes(cell) {
                Writes::Last(last) if by_peers && stamp.is_in_scope_of_update(last) => {}
                Writes::Last(last)
                    if access.is_settled(last) || is_brief && access.supersedes(last) => {}
                _ => return false,
            }
        }
        for (nth, cell) in cells.enumerate() {
            page.check_reads(cell, access, offset);
            page.set_last(cell, stamp, page.part(old, nth));
        }
        true
    }

    #[inline(always)]
    pub(super) fn try_update(&mut self, stamp: Stamp, span: (usize, usize), old: u64) -> bool {
        let page = self.pages.get_mut(span.0 / PAGE_BYTES).and_then(Option::as_mut);
        page.is_some_and(|page| page.try_update(stamp, span, old))
    }

    /// Picks the write that a read takes. `current` is the value in memory.
    pub(crate) fn choose(
        &mut self,
        access: &mut Accessor<'_>,
        (offset, size): (usize, usize),
        current: u128,
        update: bool,
    ) -> Source {
        let page = self.page(offset, access);
        let cells = page.cells(offset, size);
        for (nth, cell) in cells.clone().enumerate() {
            page.history_mut(cell, page.part(current, nth));
        }
        let histories = cells.filter_map(|cell| match page.writes(cell) {
            Writes::Many(history) => Some(history),
            Writes::Last(_) => None,
        });

        let mut source = Source { value: current, ..Source::default() };
        if let Some(first) = histories.clone().next()
            && access.may_deviate()
        {
            // A read must not tear, so all its cells must be able to go back to one write.
            let is_whole = histories.clone().skip(1).all(|history| history.has_same_writes(first));
            let could_be_stale = || histories.clone().any(|h| h.stale_choices(access, update) != 0);
            let is_torn = !is_whole && could_be_stale();
            access.ledger.losses.add_if(is_torn, Loss::Torn);
            let choices = if is_whole {
                histories.clone().fold(!0, |all, h| all & h.stale_choices(access, update))
            } else {
                0
            };
            let count = choices.count_ones().max(1) as usize;
            if let Some(index) = lanes(choices).nth(access.ledger.rng.usize(..count)) {
                source = Source { depth: first.index(0) - index, ..Source::default() };
            }
        }
        for (nth, history) in histories.enumerate() {
            let write = history.at(source.depth);
            if source.depth > 0 {
                source.value |= u128::from(write.value) << (8 * nth * page.cell_bytes());
            }
            if source.stamp.is_none() || !write.heads.is_empty() {
                (source.stamp, source.synced_at) = (write.stamp, write.synced_at);
            }
            if !access.stamp.is_weak() && access.stamp.is_compatible_with(write.stamp) {
                source.heads.merge(&write.heads);
            }
        }
        source
    }

    /// Checks and records a read of the write that was chosen. Returns whether every write there is
    /// morally strong with the same read by any lane of the team.
    pub(crate) fn read(
        &mut self,
        access: &mut Accessor<'_>,
        (offset, size): (usize, usize),
        source: &Source,
    ) -> bool {
        let mut is_safe = true;
        let is_lost = access.ledger.is_brief() && !access.knows(source.stamp);
        access.ledger.losses.add_if(is_lost, Loss::Brief);
        let page = self.page(offset, access);
        for cell in page.cells(offset, size) {
            // Choosing made the history, so the value is not needed.
            let history = page.history_mut(cell, 0);
            history.check(access, offset, None);
            is_safe &= history.is_strong_for_team(access.stamp);
            history.note_read(access, source.depth);
            page.add_read(cell, access);
        }
        is_safe
    }

    /// Records that more lanes made the read of the latest write that `access` did.
    pub(crate) fn add_readers(
        &mut self,
        access: &mut Accessor<'_>,
        (offset, size): (usize, usize),
        mask: LaneMask,
    ) {
        let page = self.page(offset, access);
        for cell in page.cells(offset, size) {
            page.history_mut(cell, 0).note_readers(access, mask);
            page.add_to_crowd(cell, access.stamp, mask, access);
        }
    }

    /// Checks and records a write of `new` over `old`, and returns whether memory should hold it.
    /// A read-modify-write gives the depth of the `source` that it chose.
    pub(crate) fn write(
        &mut self,
        access: &mut Accessor<'_>,
        (offset, size): (usize, usize),
        (old, new): (u128, u128),
        heads: &Heads,
        source: Option<usize>,
    ) -> bool {
        let page = self.page(offset, access);
        let cells = page.cells(offset, size);
        let is_brief = access.ledger.is_brief();
        access.ledger.writes += 1;
        let is_whole = cells.len() == 1;
        let mut is_last = true;
        for (nth, cell) in cells.enumerate() {
            page.check_reads(cell, access, offset);
            let (old, new) = (page.part(old, nth), page.part(new, nth));
            let history = page.history_mut(cell, old);
            history.check(access, offset, Some(new));
            let mut write = Write::new(access.stamp, new, heads.clone());
            write.synced_at = Some(access.vantage.synced_at);
            if is_brief && history.is_superseded(access, &write, is_whole && source.is_some()) {
                // A read of the old value would have to acquire its releases, which are now gone.
                let stale = if history.at(0).heads.is_empty() { old } else { new };
                page.set_last(cell, access.stamp, stale);
            } else {
                is_last &= history.push(access, write, source, is_whole && source.is_none());
            }
        }
        is_last
    }

    /// Whether any copy or fill may race with an access.
    #[inline]
    pub(crate) fn has_open_transfers(&self, access: &Accessor<'_>) -> bool {
        self.latest.iter().any(|&stamp| !access.is_settled(stamp))
    }

    /// Reports each copy or fill that races with an access to `bytes`.
    pub(crate) fn check_transfers(&self, access: &mut Accessor<'_>, bytes: Range<usize>) {
        let is_lost = !access.knows(self.dropped);
        access.ledger.losses.add_if(is_lost, Loss::Transfers);
        for (other, stamp) in &self.transfers {
            let overlap = bytes.start.max(other.start)..bytes.end.min(other.end);
            if !overlap.is_empty() && (stamp.is_write() || access.stamp.is_write()) {
                access.check(*stamp, overlap.start);
            }
        }
    }

    /// Checks and records one side of a copy, or a fill.
    pub(crate) fn transfer(&mut self, access: &mut Accessor<'_>, bytes: Range<usize>) {
        if self.has_open_transfers(access) {
            self.check_transfers(access, bytes.clone());
        }
        let writes = access.stamp.is_write();
        for index in bytes.start / PAGE_BYTES..bytes.end.div_ceil(PAGE_BYTES).min(self.pages.len())
        {
            if writes && self.sweeps.is_open(index, access) {
                self.page(index * PAGE_BYTES, access);
            }
        }
        self.for_each_cell(bytes.clone(), |page, cell, offset| {
            match page.writes(cell) {
                Writes::Last(write) => access.check(write, offset),
                Writes::Many(history) => history.check(access, offset, None),
            }
            if writes {
                page.check_reads(cell, access, offset);
                page.forget_writes(cell);
            }
        });
        // Only the last few are looked through for those that this one replaces.
        let recent = self.transfers.len().saturating_sub(64);
        let is_replaced = |(other, stamp): &mut (Range<usize>, Stamp)| {
            let is_covered = bytes.start <= other.start && other.end <= bytes.end;
            is_covered && (writes || !stamp.is_write()) && access.knows(*stamp)
        };
        self.transfers.extract_if(recent.., is_replaced).for_each(drop);
        if self.transfers.len() >= 2 * access.ledger.limits.transfers {
            let mut older = self.transfers.drain(..access.ledger.limits.transfers);
            self.dropped = older.next_back().map(|(_, stamp)| stamp).unwrap_or_default();
        }
        self.latest.retain(|&other| access.is_beside(other));
        self.latest.push(access.stamp);
        self.transfers.push((bytes, access.stamp));
    }

    /// Forgets the old values of bytes that the host has written.
    pub(crate) fn overwrite(&mut self, bytes: Range<usize>) {
        self.for_each_cell(bytes, |page, cell, _| page.forget_writes(cell));
    }

    /// Visits the cells of `bytes` in the pages that have records, with each cell's offset.
    fn for_each_cell(
        &mut self,
        bytes: Range<usize>,
        mut visit: impl FnMut(&mut Page, usize, usize),
    ) {
        let pages = self.pages.iter_mut().enumerate().take(bytes.end.div_ceil(PAGE_BYTES));
        for (index, page) in pages.skip(bytes.start / PAGE_BYTES) {
            let Some(page) = page else { continue };
            let start = index * PAGE_BYTES;
            let within = bytes.start.saturating_sub(start)..PAGE_BYTES.min(bytes.end - start);
            for cell in page.cells_of_range(within) {
                let offset = start + cell * page.cell_bytes();
                visit(page, cell, offset);
            }
        }
    }
}
