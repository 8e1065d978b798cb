//! What the warps of a block, and of a cluster, share.

use crate::memory::Region;
use crate::model::graph::Point;
use crate::model::{Clock, Gathering, LaneMask, Link};

#[derive(Debug)]
pub(super) struct Block {
    pub shared: Region,
    pub live_warps: usize,
    /// The barriers that some warp has arrived at.
    pub barriers: Vec<Barrier>,
    /// Counts the instructions that touch memory or synchronise.
    pub time: u32,
    /// The time of the last barrier that the whole block took part in.
    pub synced_at: u32,
    pub links: Vec<Link>,
    /// In a graph, the last arrivals at each barrier that waits for a count of threads.
    pub counted: Vec<(u32, Vec<Point>)>,
}

impl Block {
    #[inline]
    pub(super) fn tick(&mut self) -> u32 {
        self.time += 1;
        self.time
    }
}

/// A barrier that some warps have arrived at.
#[derive(Debug, Default)]
pub(super) struct Barrier {
    pub id: u32,
    /// `None` for all that have not exited.
    pub threads: Option<u32>,
    pub reduces: bool,
    /// The warps that have arrived, and those of them that wait, by their index in the block.
    pub arrived: u32,
    pub waiting: u32,
    pub voters: u32,
    pub ayes: u32,
    pub published: Gathering,
    /// The same for a graph.
    pub arrivals: Vec<Point>,
}

#[derive(Debug)]
pub(super) struct ClusterBarrier {
    /// How many threads have neither arrived nor exited.
    pub missing: u32,
    pub is_in_use: bool,
    pub published: Clock,
    /// What was published the last time that all arrived.
    pub completed: Clock,
    /// The same two for a graph.
    pub arrivals: Vec<Point>,
    pub meeting: Option<usize>,
}

impl ClusterBarrier {
    pub(super) fn new(threads: u32) -> Self {
        Self {
            missing: threads,
            is_in_use: false,
            published: Clock::Empty,
            completed: Clock::Empty,
            arrivals: Vec::new(),
            meeting: None,
        }
    }

    /// Stops waiting for these lanes.
    pub(super) fn excuse(&mut self, mask: LaneMask) {
        self.missing -= mask.count_ones();
    }
}
