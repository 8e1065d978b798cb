//! One level of a breadth-first search.

#![forbid(unsafe_code)]

use atomscope_kernel::prelude::*;
use atomscope_patterns::{Append, Bitset};

atomscope_kernel::embed_ptx!();

/// The edges from vertex `v` go to `targets[starts[v]..starts[v + 1]]`.
#[derive(Debug, Param)]
pub struct Graph<'a> {
    /// One for each vertex, and the end.
    pub starts: &'a [usize],
    /// One for each edge.
    pub targets: &'a [u32],
}

/// Appends to `reached` each vertex that has an edge from `reached[first..end]`, and is not `seen`.
#[kernel]
pub fn expand(
    t: Ctx,
    graph: Graph<'_>,
    first: usize,
    end: usize,
    seen: &[Atomic<u32, Global>],
    count: &Atomic<usize, Global>,
    reached: &[Slot<u32>],
) {
    let (seen, next) = (Bitset::new(seen, Device), Append::new(t, count, reached, Device));
    for i in t.stride(end - first).unordered() {
        let vertex = reached[first + i].get() as usize;
        for &target in &graph.targets[graph.starts[vertex]..graph.starts[vertex + 1]] {
            if seen.insert(target as usize) {
                next.push(target).expect("each vertex comes once");
            }
        }
    }
}
