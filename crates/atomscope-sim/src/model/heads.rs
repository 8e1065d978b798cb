//! What a write hands to those who acquire it.

use std::rc::Rc;

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::clock::Moment;
use super::lanes::LaneMask;
use super::{Clock, Level, ThreadId};

/// The first thread of each running block. Heads for any other block can be dropped.
pub(crate) type Residents = FxHashSet<ThreadId>;

/// One release: all that some lanes had done or acquired by `time`.
#[derive(Clone, Debug)]
pub(super) struct Head {
    pub thread: ThreadId,
    pub lanes: LaneMask,
    pub time: u32,
    pub clock: Clock,
    /// When `clock` last grew. Whoever knows the thread at that time knows all of it.
    pub grown_at: u32,
}

impl Head {
    pub(super) fn add_to(&self, clock: &mut Clock) {
        if !clock.knows(self.thread, self.grown_at) {
            clock.join(&self.clock);
        }
        clock.add_lanes(self.thread, self.lanes, self.time);
    }
}

/// The releases that a write carries, merged by the block, cluster or device that they are for.
///
/// A release and an acquire pair if both threads are in one instance of the narrower of their
/// scopes. So a release is filed under its own scope and under narrower ones, and an acquire takes
/// those of its own scope and of narrower ones.
#[derive(Clone, Debug, Default)]
pub(crate) struct Heads(Option<Rc<SmallVec<[Merged; 1]>>>);

#[derive(Clone, Debug)]
struct Merged {
    level: Level,
    first_thread: ThreadId,
    clock: Clock,
    /// Set once it has more than one release.
    moment: Option<Moment>,
}

impl Heads {
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    fn all(&self) -> &[Merged] {
        self.0.as_deref().map_or(&[], |all| all)
    }

    /// The releases whose scope includes `thread`, with the least scope that acquires each.
    pub(crate) fn reaching(&self, thread: ThreadId) -> impl Iterator<Item = (Level, &Clock)> {
        let reaches = move |merged: &&Merged| thread.first_of(merged.level) == merged.first_thread;
        self.all().iter().filter(reaches).map(|merged| (merged.level, &merged.clock))
    }

    /// The widest scope at which these release what `thread` did at `time`.
    pub(crate) fn widest_release_of(&self, thread: ThreadId, time: u32) -> Option<Level> {
        self.all().iter().filter(|m| m.clock.knows(thread, time)).map(|m| m.level).max()
    }

    pub(super) fn add(&mut self, level: Level, head: &Head, residents: &Residents) {
        let first_thread = head.thread.first_of(level);
        let index = self.find(level, first_thread);
        if index.is_some_and(|index| self.all()[index].clock.knows(head.thread, head.time)) {
            return;
        }
        let all = Rc::make_mut(self.0.get_or_insert_default());
        if let Some(index) = index {
            let Merged { clock, moment, .. } = &mut all[index];
            head.add_to(clock);
            *moment = Moment::after(moment.take(), clock);
        } else {
            let mut clock = Clock::default();
            head.add_to(&mut clock);
            all.retain(|m| m.level >= Level::Device || residents.contains(&m.first_thread));
            all.push(Merged { level, first_thread, clock, moment: None });
        }
    }

    pub(super) fn merge(&mut self, other: &Self) {
        match (&self.0, &other.0) {
            (None, _) => self.clone_from(other),
            (Some(own), Some(theirs)) if !Rc::ptr_eq(own, theirs) => {
                for merged in theirs.iter() {
                    let index = self.find(merged.level, merged.first_thread);
                    let all = Rc::make_mut(self.0.get_or_insert_default());
                    match index {
                        Some(index) => all[index].clock.join(&merged.clock),
                        None => all.push(merged.clone()),
                    }
                }
            }
            _ => {}
        }
    }

    fn find(&self, level: Level, first_thread: ThreadId) -> Option<usize> {
        self.all().iter().position(|m| m.level == level && m.first_thread == first_thread)
    }
}
