//! Pages that have only been read, by the lanes of one team with an element each.
//!
//! That is how a kernel reads most of its input. One record then stands for those of all the cells,
//! until another access needs them.

use std::ops::Range;

use super::page::{PAGE_BYTES, Page};
use super::{Accessor, Stamp, TEAM};

/// The read of a page's first element, and the size of each.
#[derive(Clone, Copy, Debug, Default)]
struct Sweep {
    first: Stamp,
    size: usize,
}

/// How many pages have their room made together.
const RUN: usize = 256;

#[derive(Debug, Default)]
pub(super) struct Sweeps(Vec<Option<Box<[Sweep]>>>);

impl Sweeps {
    /// The pages that a team covers from `offset`, if it covers each whole.
    #[inline]
    pub(super) fn pages((offset, size): (usize, usize)) -> Option<Range<usize>> {
        let (first, count) = (offset / PAGE_BYTES, size * TEAM / PAGE_BYTES);
        (offset.is_multiple_of(PAGE_BYTES) && count > 0).then_some(first..first + count)
    }

    pub(super) fn footprint(&self) -> usize {
        size_of_val(&self.0[..])
            + self.0.iter().flatten().map(|run| size_of_val(&**run)).sum::<usize>()
    }

    #[inline]
    fn get(&self, page: usize) -> Option<Sweep> {
        let run = self.0.get(page / RUN)?.as_ref()?;
        Some(run[page % RUN]).filter(|sweep| !sweep.first.is_none())
    }

    /// Whether a page has reads that could race with an access.
    pub(super) fn is_open(&self, page: usize, access: &Accessor<'_>) -> bool {
        self.get(page).is_some_and(|sweep| !access.is_settled(sweep.first))
    }

    /// Keeps a team's read of these pages, of `all`, unless one has reads that it cannot replace.
    #[inline]
    pub(super) fn try_add(
        &mut self,
        access: &mut Accessor<'_>,
        (pages, all): (Range<usize>, usize),
        size: usize,
    ) -> bool {
        let stamp = access.stamp;
        let sweeps = pages.zip((0..).map(|nth| stamp.in_lane(nth * PAGE_BYTES / size)));
        let replaces = |(page, first): (usize, Stamp)| {
            self.get(page).is_none_or(|old| {
                let is_repeat = (old.first.thread, old.size) == (first.thread, size);
                access.is_settled(old.first) || is_repeat && first.is_as_strict_as(old.first)
            })
        };
        if !sweeps.clone().all(replaces) {
            return false;
        }
        self.0.resize_with(all.div_ceil(RUN), || None);
        for (page, first) in sweeps {
            let run = self.0[page / RUN].get_or_insert_with(|| {
                access.ledger.pages += (RUN / TEAM) as u64;
                vec![Sweep::default(); RUN.min(all)].into()
            });
            run[page % RUN] = Sweep { first, size };
        }
        true
    }

    /// Makes the records of a page's cells, with the reads that were kept for it here.
    #[cold]
    pub(super) fn make_page(&self, index: usize, bytes: usize) -> Box<Page> {
        let mut page = Page::new(bytes);
        if let Some(Sweep { first, size }) = self.get(index) {
            page.set_reads(size, |element| first.in_lane(element));
        }
        page
    }
}
