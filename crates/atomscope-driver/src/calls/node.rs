//! Adding nodes to a graph, and changing them.

use std::mem::discriminant;

use atomscope_sim::Launch;

use super::copy::Cuboid;
use super::{fill, graph, launch, shape};
use crate::abi::{Code, Pointer, Result, Untyped};
use crate::driver::graph::{Graph, Node};
use crate::driver::work::Work;
use crate::driver::{Handle, Session};

/// A C struct that describes a node's work. Any bits must be a valid one.
pub(crate) trait Description: Copy {
    fn work(self, s: &mut Session) -> Result<Work>;
}

/// The first version of `CUDA_KERNEL_NODE_PARAMS`, and `cudaKernelNodeParams`.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Kernel {
    pub function: Handle,
    grid: [u32; 3],
    block: [u32; 3],
    shared_bytes: u32,
    parameters: Pointer<Untyped>,
    extra: Pointer<Untyped>,
}

impl Kernel {
    pub(crate) fn shape(self) -> Launch {
        shape::shape(self.grid, self.block, self.shared_bytes)
    }

    /// A library's kernel is taken from `context`, or with 0 from the current one.
    fn work_in(self, s: &mut Session, context: Handle) -> Result<Work> {
        let context = match s.functions.get(self.function) {
            Ok(function) => s.modules.get(function.module)?.context,
            Err(_) if context == 0 => s.current()?,
            Err(_) => context,
        };
        launch::prepare(s, context, self.function, self.shape(), self.parameters, self.extra)
    }
}

impl Description for Kernel {
    fn work(self, s: &mut Session) -> Result<Work> {
        self.work_in(s, 0)
    }
}

/// The second version, which may name a library's kernel and a context in place of a function.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct LibraryKernel(Kernel, Handle, Handle);

impl Description for LibraryKernel {
    fn work(self, s: &mut Session) -> Result<Work> {
        match self {
            Self(first @ Kernel { function: 0, .. }, function, context) => {
                Kernel { function, ..first }.work_in(s, context)
            }
            Self(first, ..) => first.work(s),
        }
    }
}

impl Description for Cuboid {
    fn work(self, s: &mut Session) -> Result<Work> {
        self.copy().work(s)
    }
}

/// `CUDA_MEMSET_NODE_PARAMS`.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Fill {
    to: Untyped,
    pitch: usize,
    value: u32,
    element: u32,
    extent: [usize; 2],
}

impl Description for Fill {
    fn work(self, s: &mut Session) -> Result<Work> {
        Code::INVALID_VALUE.unless(matches!(self.element, 1 | 2 | 4))?;
        let pattern = &self.value.to_le_bytes()[..self.element as usize];
        let pitch = if self.extent[1] > 1 { self.pitch } else { 0 };
        fill::prepare(s, self.to, pitch, pattern, self.extent)
    }
}

/// `CUDA_HOST_NODE_PARAMS`.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Host(Option<extern "C" fn(usize)>, usize);

impl Description for Host {
    fn work(self, _: &mut Session) -> Result<Work> {
        Ok(Work::Host { function: self.0.ok_or(Code::INVALID_VALUE)?, data: self.1 })
    }
}

pub(crate) fn add_work(
    s: &mut Session,
    out: Pointer<Handle>,
    graph: Handle,
    after: Pointer<Handle>,
    count: usize,
    work: Work,
    child: Option<Graph>,
) -> Result {
    let graph = s.graphs.get_mut(graph)?;
    let mut node = Node { work, child, after: Default::default() };
    for index in 0..count {
        let from = after.at(index).read()?;
        let is_new = node.after.insert(from, false).is_none();
        Code::INVALID_VALUE.unless(is_new && graph.nodes.contains_key(&from))?;
    }
    out.write_new(|| Ok(graph.add(node)))
}

pub(crate) fn add<T: Description>(
    s: &mut Session,
    out: Pointer<Handle>,
    graph: Handle,
    after: Pointer<Handle>,
    count: usize,
    description: Pointer<T>,
) -> Result {
    let work = description.read()?.work(s)?;
    add_work(s, out, graph, after, count, work, None)
}

pub(crate) fn add_empty(
    s: &mut Session,
    out: Pointer<Handle>,
    graph: Handle,
    after: Pointer<Handle>,
    count: usize,
) -> Result {
    add_work(s, out, graph, after, count, Work::Nothing, None)
}

pub(crate) fn add_child(
    s: &mut Session,
    out: Pointer<Handle>,
    graph: Handle,
    after: Pointer<Handle>,
    count: usize,
    child: Handle,
) -> Result {
    let child = s.graphs.get(child)?.duplicate();
    add_work(s, out, graph, after, count, Work::Nothing, Some(child))
}

/// A launch keeps the attributes that it was captured with.
fn replace(old: &mut Work, mut new: Work) -> Result {
    Code::INVALID_VALUE.unless(discriminant(old) == discriminant(&new))?;
    if let (Work::Kernel { launch: old, .. }, Work::Kernel { launch, .. }) = (&*old, &mut new) {
        (launch.cooperative, launch.cluster) = (old.cooperative, launch.cluster.or(old.cluster));
    }
    *old = new;
    Ok(())
}

pub(crate) fn set<T: Description>(
    s: &mut Session,
    node: Handle,
    description: Pointer<T>,
) -> Result {
    let work = description.read()?.work(s)?;
    replace(&mut graph::find_node(s, node)?.work, work)
}

pub(crate) fn set_in_executable<T: Description>(
    s: &mut Session,
    executable: Handle,
    node: Handle,
    description: Pointer<T>,
) -> Result {
    let work = description.read()?.work(s)?;
    let step = s.executables.get_mut(executable)?.steps.iter_mut().find(|step| step.node == node);
    replace(&mut step.ok_or(Code::INVALID_VALUE)?.work, work)
}
