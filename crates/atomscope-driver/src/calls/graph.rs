//! Graphs: their edges, questions about them, and running them.

use std::mem::discriminant;

use crate::abi::{Code, Pointer, Result};
use crate::driver::graph::{Graph, Node};
use crate::driver::work::Work;
use crate::driver::{Handle, Session};

/// `CUgraphEdgeData` of a dependent launch: its port in the first byte, and its type in the third.
const PROGRAMMATIC: u64 = 1 | 1 << 16;

pub(crate) fn create(s: &mut Session, out: Pointer<Handle>, flags: u32) -> Result {
    Code::INVALID_VALUE.unless(flags == 0)?;
    out.write_new(|| Ok(s.graphs.add(Graph::default())))
}

pub(crate) fn duplicate(s: &mut Session, out: Pointer<Handle>, graph: Handle) -> Result {
    let copy = s.graphs.get(graph)?.duplicate();
    out.write_new(|| Ok(s.graphs.add(copy)))
}

pub(crate) fn destroy(s: &mut Session, graph: Handle) -> Result {
    Code::ILLEGAL_STATE.unless(s.captures.handles(|capture| capture.graph == graph).is_empty())?;
    s.graphs.remove(graph).map(drop)
}

fn owner(s: &mut Session, node: Handle) -> Result<&mut Graph> {
    let mut graphs = s.graphs.objects.values_mut();
    graphs.find(|graph| graph.nodes.contains_key(&node)).ok_or(Code::INVALID_VALUE)
}

pub(super) fn find_node(s: &mut Session, node: Handle) -> Result<&mut Node> {
    owner(s, node)?.nodes.get_mut(&node).ok_or(Code::INVALID_VALUE)
}

pub(crate) fn destroy_node(s: &mut Session, node: Handle) -> Result {
    let nodes = &mut owner(s, node)?.nodes;
    nodes.remove(&node);
    nodes.values_mut().for_each(|other| _ = other.after.remove(&node));
    Ok(())
}

/// Adds edges, or else removes them. After a failure the graph is as it was.
pub(crate) fn change_edges<const ADD: bool>(
    s: &mut Session,
    graph: Handle,
    from: Pointer<Handle>,
    to: Pointer<Handle>,
    data: Pointer<u64>,
    count: usize,
) -> Result {
    let nodes = &mut s.graphs.get_mut(graph)?.nodes;
    let mut edges = Vec::new();
    for index in 0..count {
        let (from, to) = (from.at(index).read()?, to.at(index).read()?);
        let is_loose = !data.is_null() && data.at(index).read()? >> 16 == PROGRAMMATIC >> 16;
        let (start, end) = nodes.get(&from).zip(nodes.get(&to)).ok_or(Code::INVALID_VALUE)?;
        let are_kernels = [start, end].iter().all(|node| matches!(node.work, Work::Kernel { .. }));
        let is_new = !end.after.contains_key(&from);
        Code::INVALID_VALUE.unless(from != to && is_new == ADD && (are_kernels || !is_loose))?;
        edges.push((from, to, is_loose));
    }
    for (from, to, is_loose) in edges {
        let after = &mut nodes.get_mut(&to).ok_or(Code::INVALID_VALUE)?.after;
        _ = if ADD { after.insert(from, is_loose) } else { after.remove(&from) };
    }
    Ok(())
}

pub(crate) fn change_plain_edges<const ADD: bool>(
    s: &mut Session,
    graph: Handle,
    from: Pointer<Handle>,
    to: Pointer<Handle>,
    count: usize,
) -> Result {
    change_edges::<ADD>(s, graph, from, to, Pointer::NULL, count)
}

/// Fills arrays of `count` elements, each with its column. With no array it gives the length.
fn write_lists<const N: usize>(
    outs: [Pointer<u64>; N],
    count: Pointer<usize>,
    rows: Vec<[u64; N]>,
) -> Result {
    if outs[0].is_null() {
        return count.write(rows.len());
    }
    let room = count.read()?;
    for (column, out) in outs.into_iter().enumerate().filter(|(_, out)| !out.is_null()) {
        (0..room).try_for_each(|i| out.at(i).write(rows.get(i).map_or(0, |row| row[column])))?;
    }
    count.write(rows.len().min(room))
}

pub(crate) fn nodes<const ONLY_ROOTS: bool>(
    s: &mut Session,
    graph: Handle,
    out: Pointer<Handle>,
    count: Pointer<usize>,
) -> Result {
    let nodes = s.graphs.get(graph)?.nodes.iter();
    let wanted = nodes.filter(|(_, node)| !ONLY_ROOTS || node.after.is_empty());
    write_lists([out], count, wanted.map(|(&handle, _)| [handle]).collect())
}

pub(crate) fn edges(
    s: &mut Session,
    graph: Handle,
    from: Pointer<Handle>,
    to: Pointer<Handle>,
    data: Pointer<u64>,
    count: Pointer<usize>,
) -> Result {
    let mut rows = Vec::new();
    for (&to, Node { after, .. }) in &s.graphs.get(graph)?.nodes {
        rows.extend(after.iter().map(|(&from, &loose)| [from, to, PROGRAMMATIC * loose as u64]));
    }
    let loses = !from.is_null() && data.is_null() && rows.iter().any(|row| row[2] != 0);
    Code::LOSSY_QUERY.unless(!loses)?;
    write_lists([from, to, data], count, rows)
}

pub(crate) fn plain_edges(
    s: &mut Session,
    graph: Handle,
    from: Pointer<Handle>,
    to: Pointer<Handle>,
    count: Pointer<usize>,
) -> Result {
    edges(s, graph, from, to, Pointer::NULL, count)
}

pub(crate) fn node_type(s: &mut Session, node: Handle, out: Pointer<u32>) -> Result {
    let node = find_node(s, node)?;
    out.write(match node.work {
        Work::Kernel { .. } => 0,
        Work::Copy { .. } => 1,
        Work::Fill { .. } => 2,
        Work::Host { .. } => 3,
        Work::Nothing if node.child.is_some() => 4,
        Work::Nothing => 5,
    })
}

/// Its flags are for allocations, priorities and launches from a device, so they change nothing.
pub(crate) fn instantiate(s: &mut Session, out: Pointer<Handle>, graph: Handle) -> Result {
    let context = s.current()?;
    out.write_new(|| s.instantiate(graph, context))
}

/// `CUDA_GRAPH_INSTANTIATE_PARAMS` has its result in its fourth word.
pub(crate) fn instantiate_with(
    s: &mut Session,
    out: Pointer<Handle>,
    graph: Handle,
    parameters: Pointer<u64>,
) -> Result {
    let result = instantiate(s, out, graph);
    parameters.at(2).write(0)?;
    parameters.at(3).cast().write(u32::from(result.is_err())).and(result)
}

pub(crate) fn destroy_executable(s: &mut Session, executable: Handle) -> Result {
    s.executables.remove(executable).map(drop)
}

pub(crate) fn upload(s: &mut Session, executable: Handle, stream: Handle) -> Result {
    s.executables.get(executable)?;
    s.stream(stream).map(drop)
}

pub(crate) fn launch(s: &mut Session, executable: Handle, stream: Handle) -> Result {
    s.executables.get(executable)?;
    s.queue(stream).and_then(|stream| s.launch_graph(executable, stream))
}

/// Takes the work of a graph that has the same shape.
pub(crate) fn update(
    s: &mut Session,
    executable: Handle,
    graph: Handle,
    node: Pointer<Handle>,
    result: Pointer<u32>,
) -> Result {
    const OTHER_EDGES: u32 = 2;
    const OTHER_TYPE: u32 = 3;
    let new = s.graphs.get(graph)?.steps()?;
    let old = &mut s.executables.get_mut(executable)?.steps;
    let differs = old.iter().zip(&new).find_map(|(old, new)| {
        let is_other_type = discriminant(&old.work) != discriminant(&new.work);
        let how = (old.after != new.after).then_some(OTHER_EDGES);
        Some((new.node, how.or(is_other_type.then_some(OTHER_TYPE))?))
    });
    let (at, how) =
        if old.len() == new.len() { differs.unwrap_or((0, 0)) } else { (0, OTHER_EDGES) };
    node.write_if_wanted(at)?;
    result.write(how)?;
    Code::GRAPH_EXEC_UPDATE_FAILURE.unless(how == 0)?;
    old.iter_mut().zip(new).for_each(|(old, new)| old.work = new.work);
    Ok(())
}

/// `CUgraphExecUpdateResultInfo` is the result and two nodes.
pub(crate) fn update_with_details(
    s: &mut Session,
    executable: Handle,
    graph: Handle,
    details: Pointer<u64>,
) -> Result {
    details.at(2).write(0)?;
    update(s, executable, graph, details.at(1), details.cast())
}
