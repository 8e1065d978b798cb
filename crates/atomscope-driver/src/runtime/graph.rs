//! The nodes of graphs as the runtime describes them, and the calls that CUDA 13 gave edge data.

use super::version::is_cuda_12;
use super::{launch, memory, registry};
use crate::abi::{Pointer, Result, Untyped};
use crate::calls::copy::Transfer;
use crate::calls::graph;
use crate::calls::node::{self, Description};
use crate::driver::work::Work;
use crate::driver::{Handle, Session};

/// `cudaKernelNodeParams`, whose function is an address on the host.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Kernel(node::Kernel);

impl Description for Kernel {
    fn work(mut self, s: &mut Session) -> Result<Work> {
        self.0.function = registry::kernel(s, self.0.function)?;
        launch::check_shape(self.0.shape())?;
        self.0.work(s)
    }
}

impl Description for memory::Cuboid {
    fn work(self, s: &mut Session) -> Result<Work> {
        self.transfer()?.work(s)
    }
}

fn add_transfer(
    s: &mut Session,
    (out, graph, after, count): (Pointer<Handle>, Handle, Pointer<Handle>, usize),
    transfer: Transfer,
) -> Result {
    let work = transfer.work(s)?;
    node::add_work(s, out, graph, after, count, work, None)
}

pub(crate) fn add_copy(
    s: &mut Session,
    out: Pointer<Handle>,
    graph: Handle,
    after: Pointer<Handle>,
    count: usize,
    to: Untyped,
    from: Untyped,
    size: usize,
    kind: u32,
) -> Result {
    add_transfer(s, (out, graph, after, count), memory::linear(to, from, size, kind)?)
}

/// To a variable, or else from one.
pub(crate) fn add_symbol_copy<const TO: bool>(
    s: &mut Session,
    out: Pointer<Handle>,
    graph: Handle,
    after: Pointer<Handle>,
    count: usize,
    to: Untyped,
    from: Untyped,
    size: usize,
    offset: u64,
    kind: u32,
) -> Result {
    let (symbol, other) = if TO { (to, from) } else { (from, to) };
    let transfer = memory::with_symbol::<TO>(s, symbol.address(), other, size, offset, kind)?;
    add_transfer(s, (out, graph, after, count), transfer)
}

/// In CUDA 12 the count comes in the place of the data.
pub(crate) fn change_edges<const ADD: bool>(
    s: &mut Session,
    graph: Handle,
    from: Pointer<Handle>,
    to: Pointer<Handle>,
    data: Pointer<u64>,
    count: usize,
) -> Result {
    match is_cuda_12() {
        true => graph::change_plain_edges::<ADD>(s, graph, from, to, data.address() as usize),
        false => graph::change_edges::<ADD>(s, graph, from, to, data, count),
    }
}

/// Likewise.
pub(crate) fn edges(
    s: &mut Session,
    graph: Handle,
    from: Pointer<Handle>,
    to: Pointer<Handle>,
    data: Pointer<u64>,
    count: Pointer<usize>,
) -> Result {
    match is_cuda_12() {
        true => graph::plain_edges(s, graph, from, to, data.cast()),
        false => graph::edges(s, graph, from, to, data, count),
    }
}
