//! One kernel's launch on one rank.

use std::rc::Rc;

use crate::Grid;
use crate::backend::block::{Block, Program, Shape};
use crate::backend::cluster::Cluster;
use crate::launch::platform::Launch;

pub(super) struct Job<'a> {
    pub(super) kernel: &'a str,
    pub(super) rank: usize,
    pub(super) grid: Grid,
    program: Program<'a>,
    shared_bytes: usize,
}

impl<'a> Job<'a> {
    pub(super) fn new(Launch { device, grid, call }: &'a Launch<'_>) -> Self {
        let program = Program {
            code: call.host_code().expect("`prepare` has refused a call without it"),
            arguments: call.arguments.reader(),
        };
        Self {
            kernel: call.entry(),
            rank: *device,
            grid: *grid,
            program,
            shared_bytes: call.shared_bytes(),
        }
    }

    /// The blocks of the cluster that comes at `position` in the grid.
    pub(super) fn cluster(&self, position: usize) -> impl Iterator<Item = Block<'_>> {
        let (grid, size) = (self.grid, self.grid.cluster_or_block());
        let shape = Shape { blocks: grid.blocks(), cluster: size, threads: grid.threads() };
        let first = grid.clusters().index_at(position).zip(size, |index, size| index * size);
        let cluster = Rc::new(Cluster::new(size.count(), self.shared_bytes));
        (0..size.count()).map(move |rank| {
            let index = first.zip(size.index_at(rank), |first, offset| first + offset);
            // SAFETY: it all comes from one `Call`, and each rank is given once.
            unsafe { Block::new(&self.program, shape, index, Rc::clone(&cluster), rank) }
        })
    }
}
