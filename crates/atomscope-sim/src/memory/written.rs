//! Which bytes of a region hold a value that something meant to put there.

use std::ops::Range;

use super::{load, store};
use crate::Place;

/// The mark of a byte that nothing has written.
const FRESH: u8 = 0;
/// Of one that an atomic has updated, though nothing had written it.
const UPDATED: u8 = 1;
const WRITTEN: u8 = 0x80;

/// What an access does to the marks of its bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Marking {
    Read,
    Write,
    WriteGarbage,
    Update,
}

#[derive(Debug)]
pub(crate) struct Written {
    marks: Vec<u8>,
    /// An atomic that has updated unwritten bytes.
    pub updater: Option<Place>,
}

impl Written {
    pub(crate) fn nowhere(len: usize) -> Self {
        Self { marks: vec![FRESH; len.next_multiple_of(4)], updater: None }
    }

    /// Returns whether all `N` bytes were unwritten.
    #[inline(always)]
    pub(crate) fn mark<const N: usize>(&mut self, offset: usize, marking: Marking) -> bool {
        let each = |mark: u8| u128::MAX / 0xFF * u128::from(mark);
        let was_unwritten = load::<N>(&self.marks, offset) & each(WRITTEN) == 0;
        match marking {
            Marking::Write => store::<N>(&mut self.marks, offset, each(WRITTEN)),
            Marking::WriteGarbage => store::<N>(&mut self.marks, offset, each(FRESH)),
            Marking::Update if was_unwritten => store::<N>(&mut self.marks, offset, each(UPDATED)),
            _ => {}
        }
        was_unwritten
    }

    /// The marks of the bytes from `offset` on.
    #[inline]
    pub(crate) fn marks_from(&self, offset: usize) -> &[u8] {
        &self.marks[offset..]
    }

    /// Whether some marks show all of an element as written, so that no access would change them.
    #[inline(always)]
    pub(crate) fn holds<const N: usize>(marks: &[u8], index: usize) -> bool {
        marks.as_chunks::<N>().0.get(index) == Some(&[WRITTEN; N])
    }

    /// The first of these bytes that was updated from garbage, and an atomic that did such.
    pub(crate) fn garbage_in(&self, bytes: Range<usize>) -> Option<(usize, &Place)> {
        let updater = self.updater.as_ref()?;
        bytes.into_iter().find(|&at| self.marks[at] == UPDATED).map(|at| (at, updater))
    }

    /// The marks of some bytes, for a copy of them.
    pub(crate) fn part(&self, bytes: Range<usize>) -> Self {
        Self { marks: self.marks[bytes].to_vec(), updater: self.updater.clone() }
    }

    /// Gives these bytes the marks of those that were copied to them, or else marks them written.
    pub(super) fn set(&mut self, bytes: Range<usize>, from: Option<Self>) {
        let Some(from) = from else { return self.marks[bytes].fill(WRITTEN) };
        self.marks[bytes].copy_from_slice(&from.marks);
        self.updater = self.updater.take().or(from.updater);
    }
}
