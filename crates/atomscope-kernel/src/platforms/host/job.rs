//! One kernel's launch on one rank.

use crate::backend::block::{Block, Program, Shape};
use crate::launch::platform::Launch;
use crate::{Dim3, Grid};

pub(super) struct Job<'a> {
    pub(super) kernel: &'a str,
    pub(super) rank: usize,
    pub(super) grid: Grid,
    program: Program<'a>,
}

impl<'a> Job<'a> {
    pub(super) fn new(Launch { device, grid, call }: &'a Launch<'_>) -> Self {
        let program = Program {
            code: call.host_code().expect("`prepare` has refused a call without it"),
            arguments: call.arguments.reader(),
            shared_bytes: call.shared_bytes(),
        };
        Self { kernel: call.entry(), rank: *device, grid: *grid, program }
    }

    pub(super) fn block(&self, index: Dim3) -> Block<'_> {
        let Self { grid, program, .. } = self;
        let shape = Shape {
            blocks: grid.blocks(),
            cluster: grid.cluster_or_block(),
            threads: grid.threads(),
        };
        // SAFETY: the program comes from one `Call`.
        unsafe { Block::new(program, shape, index) }
    }
}
