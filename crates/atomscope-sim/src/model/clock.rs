//! Vector clocks for millions of threads.
//!
//! A clock is a persistent Patricia trie. Copies share their nodes, so a copy is one pointer, and a
//! join visits only the parts in which two clocks differ. A leaf has 32 times: those of a warp's
//! lanes, of a block's whole warps, or the last finished operations of 32 streams.

use std::rc::Rc;

use super::ThreadId;
use crate::program::{LaneMask, WARP_SIZE, lanes};

pub(super) type Times = [u32; WARP_SIZE];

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
    times: Times,
}

/// The keys below agree with `key` above `bit`, and `bit` picks the child.
#[derive(Clone, Debug)]
pub(crate) struct Branch {
    key: u64,
    bit: u64,
    children: [Clock; 2],
}

fn warp_key(thread: ThreadId) -> u64 {
    thread.0 >> ThreadId::WARP << 1
}

fn block_key(thread: ThreadId) -> u64 {
    thread.0 >> ThreadId::BLOCK << (ThreadId::BLOCK - ThreadId::WARP + 1) | 1
}

/// Streams take the keys of operation 0, which has no threads.
fn stream_key(stream: u32) -> u64 {
    u64::from(stream) / WARP_SIZE as u64
}

impl Clock {
    /// Whether this covers what `thread` did at `time`.
    #[inline]
    pub(crate) fn knows(&self, thread: ThreadId, time: u32) -> bool {
        self.knows_any(thread, 1 << thread.lane(), time)
    }

    /// Whether this covers what any lane of `mask`, in the warp of `thread`, did at `time`.
    #[inline]
    pub(super) fn knows_any(&self, thread: ThreadId, mask: LaneMask, time: u32) -> bool {
        self.leaf(warp_key(thread)).is_some_and(|times| lanes(mask).any(|lane| times[lane] >= time))
            || self.leaf(block_key(thread)).is_some_and(|times| times[thread.warp()] >= time)
    }

    /// Whether this covers the whole of an operation on `stream`.
    #[inline]
    pub(crate) fn knows_operation(&self, stream: u32, operation: u32) -> bool {
        let times = self.leaf(stream_key(stream));
        times.is_some_and(|times| times[stream as usize % WARP_SIZE] >= operation)
    }

    /// Adds what the lanes of `mask`, in the warp of `thread`, did up to `time`.
    pub(super) fn add_lanes(&mut self, thread: ThreadId, mask: LaneMask, time: u32) {
        self.raise(warp_key(thread), mask, time);
    }

    /// Adds what the warps of `mask`, in the block of `thread`, did up to `time`.
    pub(super) fn add_warps(&mut self, thread: ThreadId, mask: u32, time: u32) {
        self.raise(block_key(thread), mask, time);
    }

    /// Adds a finished operation, and with it the earlier ones on its stream.
    pub(crate) fn add_operation(&mut self, stream: u32, operation: u32) {
        self.raise(stream_key(stream), 1 << (stream as usize % WARP_SIZE), operation);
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

    #[inline]
    fn leaf(&self, key: u64) -> Option<&Times> {
        let mut node = self;
        loop {
            match node {
                Self::Empty => return None,
                Self::Leaf(leaf) => return (leaf.key == key).then_some(&leaf.times),
                Self::Branch(branch) if branch.holds(key) => {
                    node = &branch.children[branch.side(key)]
                }
                Self::Branch(_) => return None,
            }
        }
    }

    fn raise(&mut self, key: u64, mask: u32, time: u32) {
        let raise = |times: &mut Times| lanes(mask).for_each(|i| times[i] = times[i].max(time));
        match self {
            Self::Leaf(leaf) if leaf.key == key => raise(&mut Rc::make_mut(leaf).times),
            Self::Branch(branch) if branch.holds(key) => {
                let side = branch.side(key);
                Rc::make_mut(branch).children[side].raise(key, mask, time);
            }
            _ => {
                let mut leaf = Leaf { key, times: [0; WARP_SIZE] };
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
            Clock::Branch(Rc::new(Branch { key, bit, children }))
        }
        (Some(_), None) => a,
        (None, _) => b,
    }
}

/// Reuses a node of `b`, or else of `a`, wherever it can. So clocks that meet come to share nodes.
fn joined(a: &Clock, b: &Clock) -> Clock {
    use Clock::{Branch as B, Leaf as L};
    let under = |whole: &Clock, branch: &Branch, side: usize, child: Clock| {
        if child.is(&branch.children[side]) {
            return whole.clone();
        }
        let mut branch = branch.clone();
        branch.children[side] = child;
        B(Rc::new(branch))
    };
    match (a, b) {
        _ if a.is(b) => b.clone(),
        (L(x), L(y)) if x.key == y.key => match std::array::from_fn(|i| x.times[i].max(y.times[i]))
        {
            times if times == y.times => b.clone(),
            times if times == x.times => a.clone(),
            times => L(Rc::new(Leaf { key: x.key, times })),
        },
        (B(x), B(y)) if x.bit == y.bit && x.holds(y.key) => {
            match [0, 1].map(|side| joined(&x.children[side], &y.children[side])) {
                children if y.has(&children) => b.clone(),
                children if x.has(&children) => a.clone(),
                children => B(Rc::new(Branch { key: x.key, bit: x.bit, children })),
            }
        }
        (B(x), _) if let Some(side) = x.encloses(b) => {
            under(a, x, side, joined(&x.children[side], b))
        }
        (_, B(y)) if let Some(side) = y.encloses(a) => {
            under(b, y, side, joined(a, &y.children[side]))
        }
        _ => siblings(a.clone(), b.clone()),
    }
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
        let mut clocks = vec![(Clock::default(), HashMap::<ThreadId, u32>::new()); 6];
        for _ in 0..1500 {
            let other = clocks[rng.usize(..6)].clone();
            let (clock, map) = &mut clocks[rng.usize(..6)];
            let added = match rng.u8(..20) {
                0 => {
                    (*clock, *map) = Default::default();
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
