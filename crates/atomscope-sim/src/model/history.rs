//! The recent writes to one cell, in coherence order.
//!
//! Coherence is a partial order: racing writes stay unordered. The list is one total order that
//! extends it, and its last write is the value in memory.

use super::lanes::LaneMask;
use super::{Accessor, Heads, Loss, Stamp, ThreadId};

/// How many writes a read can choose from: in a launch's first writes, and after them.
const DEPTHS: [usize; 2] = [31, 6];

/// A set of writes, with the oldest in the lowest bit.
pub(super) type WriteSet = u32;

#[derive(Clone, Debug, Default)]
pub(super) struct History {
    writes: Vec<Write>,
    /// A write too old to read, kept because its successors are morally strong with more than it
    /// is.
    elder: Option<Box<Write>>,
    /// Whether it has dropped a write, and the latest such that did not precede those that it kept.
    has_dropped: bool,
    stray: Stamp,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Write {
    pub stamp: Stamp,
    pub value: u64,
    pub heads: Heads,
    /// The time of the last barrier of its block before it, if that is known.
    pub synced_at: Option<u32>,
    /// The writes before this one in coherence.
    after: WriteSet,
    /// The writes that this one observes through a chain of read-modify-writes.
    chain: WriteSet,
    observers: Observers,
    was_read: bool,
}

/// The morally strong reads of a write, which precedes whatever they precede.
#[derive(Clone, Debug)]
enum Observers {
    /// For each team: one of its threads, the lanes that read, and when the first did.
    Few(Vec<(ThreadId, LaneMask, u32)>),
    /// Too many to remember, so the write is taken to precede everything.
    All,
}

impl Default for Observers {
    fn default() -> Self {
        Self::Few(Vec::new())
    }
}

impl Observers {
    fn add(&mut self, thread: ThreadId, mask: LaneMask, time: u32, most: usize) {
        let Self::Few(teams) = self else { return };
        match teams.iter().position(|(other, ..)| other.shares_team(thread)) {
            Some(index) => teams[index] = (thread, teams[index].1 | mask, teams[index].2.min(time)),
            None if teams.len() < most => teams.push((thread, mask, time)),
            None => *self = Self::All,
        }
    }

    fn add_access(&mut self, stamp: Stamp, most: usize) {
        self.add(stamp.thread, 1 << stamp.thread.lane(), stamp.time, most);
    }
}

impl Write {
    pub(super) fn new(stamp: Stamp, value: u64, heads: Heads) -> Self {
        Self { stamp, value, heads, ..Self::default() }
    }

    fn precedes(&self, access: &Accessor<'_>) -> bool {
        match &self.observers {
            Observers::All => true,
            Observers::Few(teams) => {
                access.knows(self.stamp)
                    || teams
                        .iter()
                        .any(|&(thread, mask, time)| access.knows_any(thread, mask, time))
            }
        }
    }
}

impl History {
    /// Starts again with a value from the far past, and the write that replaced it, if any.
    pub(super) fn restart(&mut self, old: u64, stamp: Stamp, current: u64) {
        self.clear();
        if stamp.is_none() {
            self.writes.push(Write::new(stamp, current, Heads::default()));
        } else {
            self.writes.push(Write::new(Stamp::default(), old, Heads::default()));
            self.writes.push(Write { after: 1, ..Write::new(stamp, current, Heads::default()) });
        }
    }

    pub(super) fn clear(&mut self) {
        self.writes.clear();
        (self.elder, self.has_dropped, self.stray) = Default::default();
    }

    pub(super) fn footprint(&self) -> usize {
        size_of::<Self>() + self.writes.capacity() * size_of::<Write>()
    }

    /// The history of the bytes from `shift` bits up, within `mask`.
    pub(super) fn part(&self, shift: usize, mask: u64) -> Self {
        let mut part = self.clone();
        for write in part.writes.iter_mut().chain(part.elder.as_deref_mut()) {
            write.value = write.value >> shift & mask;
        }
        part
    }

    /// The write that is `depth` below the one in memory.
    #[inline]
    pub(super) fn at(&self, depth: usize) -> &Write {
        &self.writes[self.index(depth)]
    }

    #[inline]
    pub(super) fn index(&self, depth: usize) -> usize {
        self.writes.len() - 1 - depth
    }

    pub(super) fn has_same_writes(&self, other: &Self) -> bool {
        self.writes.iter().map(|w| w.stamp).eq(other.writes.iter().map(|w| w.stamp))
    }

    /// The writes that precede an access in causality.
    fn preceding(&self, access: &Accessor<'_>) -> WriteSet {
        self.writes.iter().enumerate().rev().fold(0, |set, (index, write)| {
            let precedes = set >> index & 1 != 0 || write.precedes(access);
            if precedes { set | 1 << index | write.chain } else { set }
        })
    }

    #[inline]
    fn select(&self, test: impl Fn(&Write) -> bool) -> WriteSet {
        self.writes.iter().rev().fold(0, |set, write| set << 1 | WriteSet::from(test(write)))
    }

    fn members(&self, set: WriteSet) -> impl Iterator<Item = &Write> {
        self.writes.iter().enumerate().filter(move |(i, _)| set >> i & 1 != 0).map(|(_, w)| w)
    }

    /// The writes that come before any of `set` in coherence.
    fn before(&self, set: WriteSet) -> WriteSet {
        self.members(set).fold(0, |before, write| before | write.after)
    }

    fn all(&self) -> WriteSet {
        WriteSet::MAX >> (WriteSet::BITS as usize - self.writes.len())
    }

    #[inline]
    fn compatible(&self, stamp: Stamp) -> WriteSet {
        self.select(|write| write.stamp.is_none() || stamp.is_compatible_with(write.stamp))
    }

    /// The writes other than the one in memory that a read may take. No morally strong write may
    /// fall between the read and the write of an `update`.
    pub(super) fn stale_choices(&self, access: &Accessor<'_>, update: bool) -> WriteSet {
        let older = self.all() >> 1;
        let atomic = if update { self.before(self.compatible(access.stamp)) } else { 0 };
        if older & !atomic == 0 {
            return 0;
        }
        older & !atomic & !self.before(self.preceding(access))
    }

    /// Reports each write that races with an access. `value` is what that writes, if it does.
    pub(super) fn check(&self, access: &mut Accessor<'_>, offset: usize, value: Option<u64>) {
        let stamp = access.stamp;
        if stamp.is_non_coherent() {
            self.writes.iter().for_each(|write| access.check(write.stamp, offset));
        }
        let may_race = |write: Stamp| !stamp.is_compatible_with(write) && !access.knows(write);
        let is_strayed = !self.stray.is_none() && may_race(self.stray);
        let suspects = self.all() & !self.compatible(stamp);
        let is_assumed =
            |write: &Write| matches!(write.observers, Observers::All) && may_race(write.stamp);
        let is_assumed = suspects != 0 && self.members(suspects).any(is_assumed);
        let oldest = &self.writes[0];
        let is_cut = self.has_dropped
            && value.is_none()
            && !oldest.precedes(access)
            && self.preceding(access) == 0;
        access.ledger.losses.add_if(is_strayed || is_cut, Loss::Depth);
        access.ledger.losses.add_if(is_assumed, Loss::Observers);
        let elder = self.elder.as_deref().filter(|elder| !stamp.is_compatible_with(elder.stamp));
        if suspects == 0 && elder.is_none() {
            return;
        }
        let preceding = self.preceding(access);
        // The chain from the elder is forgotten, so any later write may have observed it.
        let elder = elder.filter(|elder| preceding == 0 && !elder.precedes(access));
        for write in self.members(suspects & !preceding).chain(elder) {
            let same = value == Some(write.value) && stamp.is_weak() && write.stamp.is_weak();
            access.report(write.stamp, offset, same);
        }
    }

    /// Notes that an access read the write at `depth`.
    pub(super) fn note_read(&mut self, access: &Accessor<'_>, depth: usize) {
        let index = self.index(depth);
        let write = &mut self.writes[index];
        write.was_read = true;
        if access.stamp.is_compatible_with(write.stamp) && !access.knows(write.stamp) {
            write.observers.add_access(access.stamp, access.ledger.limits.observers);
        }
    }

    pub(super) fn note_readers(&mut self, access: &Accessor<'_>, mask: LaneMask) {
        let (Stamp { thread, time, .. }, top) = (access.stamp, self.index(0));
        if !self.writes[top].stamp.is_none() {
            self.writes[top].observers.add(thread, mask, time, access.ledger.limits.observers);
        }
    }

    pub(super) fn is_strong_for_team(&self, read: Stamp) -> bool {
        let is_strong = |write: &Write| {
            write.stamp.is_none() || !write.stamp.is_weak() && read.is_compatible_with(write.stamp)
        };
        self.writes.iter().chain(self.elder.as_deref()).all(is_strong)
    }

    /// Whether `new` can stand for the whole history, with no race going unseen for long.
    pub(super) fn is_superseded(&self, access: &Accessor<'_>, new: &Write, by_peers: bool) -> bool {
        let superseded = |write: &Write| {
            access.supersedes(write.stamp)
                || by_peers && new.stamp.is_in_scope_of_update(write.stamp)
        };
        new.heads.is_empty() && self.writes.iter().chain(self.elder.as_deref()).all(superseded)
    }

    /// Adds a write, and returns whether it is now the value in memory. A read-modify-write gives
    /// the `source` that it read. Another write may go under one that it is not ordered with.
    pub(super) fn push(
        &mut self,
        access: &mut Accessor<'_>,
        mut new: Write,
        source: Option<usize>,
        may_go_under: bool,
    ) -> bool {
        let top = self.index(0);
        let compatible = self.compatible(new.stamp);
        let ordered_anyway = compatible == self.all() && !may_go_under;
        let preceding = if ordered_anyway { 0 } else { self.preceding(access) };
        let mut follows = compatible | preceding;
        if let Some(index) = source.map(|depth| self.index(depth)) {
            follows |= 1 << index;
            if compatible >> index & 1 != 0 {
                new.chain = 1 << index | self.writes[index].chain;
            }
        }

        let last = &self.writes[top];
        let below = follows & !(1 << top);
        let is_compatible = compatible >> top & 1 != 0;
        // A racing write that was read stays put, or a hand-over by plain accesses would hang.
        let goes_under = may_go_under
            && preceding >> top & 1 == 0
            && !last.stamp.is_update()
            && (is_compatible || !last.was_read)
            && below & !last.after == 0
            && access.may_deviate();
        if goes_under {
            new.after = below | self.before(below);
            self.writes[top].after |= WriteSet::from(is_compatible) << top;
            self.writes.insert(top, new);
        } else {
            new.after = follows | self.before(follows);
            self.writes.push(new);
        }
        let is_late = access.ledger.writes >= access.ledger.limits.generous_writes;
        while self.writes.len() > DEPTHS[usize::from(is_late)] {
            self.forget_oldest(access);
        }
        !goes_under
    }

    fn forget_oldest(&mut self, access: &Accessor<'_>) {
        let oldest = self.writes.remove(0);
        for write in &mut self.writes {
            write.after >>= 1;
            write.chain >>= 1;
        }
        let (next, most) = (self.writes[0].stamp, access.ledger.limits.observers);
        self.has_dropped |= !access.is_settled(next);
        if !next.is_update() && !oldest.precedes(access) {
            self.stray = oldest.stamp;
        }
        let is_stricter = oldest.stamp.level() < next.level() || oldest.stamp.is_neighbour_of(next);
        if is_stricter && !access.is_settled(oldest.stamp) {
            self.elder = Some(Box::new(Write { heads: Heads::default(), ..oldest }));
        } else if let Some(elder) = &mut self.elder {
            elder.observers.add_access(oldest.stamp, most);
            match oldest.observers {
                Observers::Few(teams) => {
                    for (thread, mask, time) in teams {
                        elder.observers.add(thread, mask, time, most);
                    }
                }
                Observers::All => elder.observers = Observers::All,
            }
            if matches!(elder.observers, Observers::All) {
                self.stray = elder.stamp;
                self.elder = None;
            }
        }
    }
}
