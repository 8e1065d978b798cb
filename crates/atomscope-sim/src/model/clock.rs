//! Vector clocks for millions of threads.
//!
//! A clock is a persistent Patricia trie. Copies share their nodes, so a copy is one pointer, and a
//! join visits only the parts in which two clocks differ. A leaf has the times of one block: of its
//! 32 teams as wholes, and then of single threads. Or it has the last operations of 32 streams.
//!
//! A barrier's counter has a clock that every block adds to, and they all hold copies of it from
//! different moments. Those differ nearly everywhere, so nodes say which [`Moment`] they are from,
//! and a join takes the later with no visit.

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use super::ThreadId;
use super::lanes::{LaneMask, TEAM, lanes};

/// The accesses that precede some point of an execution.
#[derive(Clone, Debug, Default)]
pub(crate) enum Clock {
    #[default]
    Empty,
    Leaf(Rc<Leaf>),
    Branch(Rc<Branch>),
}

#[derive(Clone, Debug)]
pub(crate) struct Leaf {
    key: u64,
    /// Those past the end are 0.
    times: Vec<u32>,
}

/// The keys below agree with `key` above `bit`, and `bit` picks the child.
#[derive(Clone, Debug)]
pub(crate) struct Branch {
    key: u64,
    bit: u64,
    children: [Clock; 2],
    /// When this was all that a growing clock had under these keys.
    moment: OnceCell<Moment>,
}

/// One step in the life of a clock that only grows.
#[derive(Clone, Debug)]
pub(super) struct Moment {
    /// The latest step. Its address tells one life from another.
    latest: Rc<Cell<u64>>,
    step: u64,
}

impl Moment {
    /// Marks the new nodes of a clock that has grown since `earlier`. Only one copy of a clock can
    /// carry on its life, and any other starts one of its own.
    pub(super) fn after(earlier: Option<Self>, clock: &Clock) -> Option<Self> {
        let Clock::Branch(_) = clock else { return earlier };
        let own = earlier.filter(|earlier| earlier.step == earlier.latest.get());
        let latest = own.map(|earlier| earlier.latest).unwrap_or_default();
        latest.set(latest.get() + 1);
        let moment = Self { step: latest.get(), latest };
        moment.mark(clock);
        Some(moment)
    }

    fn mark(&self, clock: &Clock) {
        if let Clock::Branch(branch) = clock
            && branch.moment.get().is_none()
        {
            branch.moment.get_or_init(|| self.clone());
            branch.children.iter().for_each(|child| self.mark(child));
        }
    }
}

impl Leaf {
    #[inline]
    fn time(&self, index: usize) -> u32 {
        self.times.get(index).copied().unwrap_or(0)
    }

    fn covers(&self, other: &Self) -> bool {
        // Whole chunks are compared with no branch, which vectorises.
        let covers = |(own, other): (&[u32], &[u32])| {
            own.iter().zip(other).fold(true, |all, (a, b)| all & (a >= b))
        };
        self.times.len() >= other.times.len()
            && self.times.chunks(TEAM).zip(other.times.chunks(TEAM)).all(covers)
    }

    fn joined(&self, other: &Self) -> Self {
        let (mut longer, shorter) = if self.times.len() < other.times.len() {
            (other.clone(), self)
        } else {
            (self.clone(), other)
        };
        longer.times.iter_mut().zip(&shorter.times).for_each(|(a, &b)| *a = b.max(*a));
        longer
    }
}

fn block_key(thread: ThreadId) -> u64 {
    thread.0 >> ThreadId::BLOCK
}

/// Where the times of a thread's team start in its block's leaf.
fn first_lane(thread: ThreadId) -> usize {
    (1 + thread.team()) * TEAM
}

/// Streams take the keys of operation 0, which has no threads.
fn stream_key(stream: u32) -> u64 {
    u64::from(stream) / TEAM as u64
}

impl Clock {
    /// Whether this covers what `thread` did at `time`.
    #[inline]
    pub(crate) fn knows(&self, thread: ThreadId, time: u32) -> bool {
        self.knows_any(thread, 1 << thread.lane(), time)
    }

    /// Whether this covers what any lane of `mask`, in the team of `thread`, did at `time`.
    #[inline]
    pub(super) fn knows_any(&self, thread: ThreadId, mask: LaneMask, time: u32) -> bool {
        self.leaf(block_key(thread)).is_some_and(|leaf| {
            leaf.time(thread.team()) >= time
                || lanes(mask).any(|lane| leaf.time(first_lane(thread) + lane) >= time)
        })
    }

    /// Whether this covers the whole of an operation on `stream`.
    #[inline]
    pub(crate) fn knows_operation(&self, stream: u32, operation: u32) -> bool {
        let leaf = self.leaf(stream_key(stream));
        leaf.is_some_and(|leaf| leaf.time(stream as usize % TEAM) >= operation)
    }

    /// Adds what the lanes of `mask`, in the team of `thread`, did up to `time`.
    pub(super) fn add_lanes(&mut self, thread: ThreadId, mask: LaneMask, time: u32) {
        self.raise(block_key(thread), first_lane(thread), mask, time);
    }

    /// Adds what the teams of `mask`, in the block of `thread`, did up to `time`.
    pub(super) fn add_teams(&mut self, thread: ThreadId, mask: u32, time: u32) {
        self.raise(block_key(thread), 0, mask, time);
    }

    /// Adds a finished operation, and with it the earlier ones on its stream.
    pub(crate) fn add_operation(&mut self, stream: u32, operation: u32) {
        self.raise(stream_key(stream), 0, 1 << (stream as usize % TEAM), operation);
    }

    /// Adds all that `other` covers.
    #[inline]
    pub(crate) fn join(&mut self, other: &Self) {
        if !self.is(other) && !matches!(other, Self::Empty) {
            *self = joined(self, other);
        }
    }

    /// Whether the two are one node, which is enough for them to be equal.
    #[inline]
    pub(super) fn is(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Empty, Self::Empty) => true,
            (Self::Leaf(a), Self::Leaf(b)) => Rc::ptr_eq(a, b),
            (Self::Branch(a), Self::Branch(b)) => Rc::ptr_eq(a, b),
            _ => false,
        }
    }

    fn owners(&self) -> usize {
        match self {
            Self::Empty => 0,
            Self::Leaf(leaf) => Rc::strong_count(leaf),
            Self::Branch(branch) => Rc::strong_count(branch),
        }
    }

    #[inline]
    fn leaf(&self, key: u64) -> Option<&Leaf> {
        let mut node = self;
        loop {
            match node {
                Self::Empty => return None,
                Self::Leaf(leaf) => return (leaf.key == key).then_some(leaf),
                Self::Branch(branch) if branch.holds(key) => {
                    node = &branch.children[branch.side(key)]
                }
                Self::Branch(_) => return None,
            }
        }
    }

    /// Raises those of a leaf's 32 times from `first` that are in `mask`.
    fn raise(&mut self, key: u64, first: usize, mask: u32, time: u32) {
        let raise = |times: &mut Vec<u32>| {
            times.resize(times.len().max(first + TEAM), 0);
            lanes(mask).for_each(|i| times[first + i] = times[first + i].max(time));
        };
        match self {
            Self::Leaf(leaf) if leaf.key == key => raise(&mut Rc::make_mut(leaf).times),
            Self::Branch(branch) if branch.holds(key) => {
                let side = branch.side(key);
                Branch::child_mut(branch, side).raise(key, first, mask, time);
            }
            _ => {
                let mut leaf = Leaf { key, times: Vec::new() };
                raise(&mut leaf.times);
                *self = siblings(std::mem::take(self), Self::Leaf(Rc::new(leaf)));
            }
        }
    }

    /// A key below this node, and the bit at which the node splits: 0 for a leaf.
    fn position(&self) -> Option<(u64, u64)> {
        match self {
            Self::Empty => None,
            Self::Leaf(leaf) => Some((leaf.key, 0)),
            Self::Branch(branch) => Some((branch.key, branch.bit)),
        }
    }
}

impl Branch {
    fn node(key: u64, bit: u64, children: [Clock; 2]) -> Clock {
        Clock::Branch(Rc::new(Self { key, bit, children, moment: OnceCell::new() }))
    }

    fn child_mut(this: &mut Rc<Self>, side: usize) -> &mut Clock {
        let branch = Rc::make_mut(this);
        branch.moment.take();
        &mut branch.children[side]
    }

    /// Whether this is from no earlier a moment than `other`, if both are from one life.
    fn is_later_than(&self, other: &Self) -> Option<bool> {
        let (own, other) = (self.moment.get()?, other.moment.get()?);
        Rc::ptr_eq(&own.latest, &other.latest).then_some(own.step >= other.step)
    }

    #[inline]
    fn holds(&self, key: u64) -> bool {
        (self.key ^ key) >> 1 < self.bit
    }

    #[inline]
    fn side(&self, key: u64) -> usize {
        usize::from(key & self.bit != 0)
    }

    /// Whether all of `node` belongs under one child.
    fn encloses(&self, node: &Clock) -> Option<usize> {
        let (key, bit) = node.position()?;
        (bit < self.bit && self.holds(key)).then(|| self.side(key))
    }

    fn has(&self, children: &[Clock; 2]) -> bool {
        self.children[0].is(&children[0]) && self.children[1].is(&children[1])
    }
}

/// Joins two nodes that have no prefix in common.
fn siblings(a: Clock, b: Clock) -> Clock {
    match (a.position(), b.position()) {
        (Some((key, _)), Some((other, _))) => {
            let bit = 1 << (key ^ other).ilog2();
            let children = if key & bit == 0 { [a, b] } else { [b, a] };
            Branch::node(key, bit, children)
        }
        (Some(_), None) => a,
        (None, _) => b,
    }
}

/// Reuses a node of `a` or `b` wherever it can.
fn joined(a: &Clock, b: &Clock) -> Clock {
    use Clock::{Branch as B, Leaf as L};
    // Of two equal nodes a join keeps the more widely shared, or else the one that it is given.
    // That soon replaces the other in all clocks, and joins stop descending there.
    let (a, b) = if a.owners() > b.owners() { (a, b) } else { (b, a) };
    match (a, b) {
        _ if a.is(b) => a.clone(),
        (L(x), L(y)) if x.key == y.key => match (x, y) {
            _ if x.covers(y) => a.clone(),
            _ if y.covers(x) => b.clone(),
            _ => L(Rc::new(x.joined(y))),
        },
        (B(x), B(y)) if x.bit == y.bit && x.holds(y.key) => {
            if let Some(is_later) = x.is_later_than(y) {
                return if is_later { a } else { b }.clone();
            }
            let child = |side: usize| joined(&x.children[side], &y.children[side]);
            match [child(0), child(1)] {
                children if x.has(&children) => a.clone(),
                children if y.has(&children) => b.clone(),
                children => Branch::node(x.key, x.bit, children),
            }
        }
        (B(x), _) if let Some(side) = x.encloses(b) => joined_under(x, side, b),
        (_, B(y)) if let Some(side) = y.encloses(a) => joined_under(y, side, a),
        _ => siblings(a.clone(), b.clone()),
    }
}

fn joined_under(branch: &Rc<Branch>, side: usize, other: &Clock) -> Clock {
    let child = joined(&branch.children[side], other);
    let mut branch = branch.clone();
    if !child.is(&branch.children[side]) {
        *Branch::child_mut(&mut branch, side) = child;
    }
    Clock::Branch(branch)
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;

    #[test]
    fn agrees_with_a_map_of_maxima() {
        let mut rng = fastrand::Rng::with_seed(1);
        let threads: Vec<_> = (0..60)
            .map(|_| ThreadId::new(rng.u32(..2), rng.u32(1..3), rng.u32(..5)).plus(rng.usize(..99)))
            .collect();
        let mut clocks = vec![(Clock::default(), HashMap::<ThreadId, u32>::new(), None); 6];
        for _ in 0..6000 {
            let other = clocks[rng.usize(..6)].clone();
            let (clock, map, moment) = &mut clocks[rng.usize(..6)];
            let added = match rng.u8(..20) {
                0 => {
                    (*clock, *map, *moment) = Default::default();
                    HashMap::new()
                }
                6 | 7 => {
                    (*clock, *map, *moment) = other;
                    HashMap::new()
                }
                1..6 => {
                    clock.join(&other.0);
                    other.1
                }
                _ => {
                    let (thread, time) = (threads[rng.usize(..60)], rng.u32(1..100));
                    clock.add_lanes(thread, 1 << thread.lane(), time);
                    HashMap::from([(thread, time)])
                }
            };
            if rng.bool() {
                *moment = Moment::after(moment.take(), clock);
            }
            for (thread, time) in added {
                let known = map.entry(thread).or_default();
                *known = time.max(*known);
            }
            for &thread in &threads {
                let time = map.get(&thread).copied().unwrap_or(0);
                assert!(time == 0 || clock.knows(thread, time));
                assert!(!clock.knows(thread, time + 1));
            }
        }
    }
}
