//! Beginning and ending a stream capture, and asking about one.

use crate::abi::{Code, Pointer, Result};
use crate::driver::capture::{Capture, GLOBAL, RELAXED};
use crate::driver::graph::Graph;
use crate::driver::{Handle, Session, report, thread_number};

pub(crate) fn begin(s: &mut Session, stream: Handle, mode: u32) -> Result {
    Code::INVALID_VALUE.unless(mode <= RELAXED)?;
    let (origin, stream) = s.stream(stream)?;
    if s.contexts.get(stream.context)?.legacy_stream == origin {
        let reason = "the legacy stream cannot be captured; create a stream for that";
        return Err(report::refuse(Code::STREAM_CAPTURE_UNSUPPORTED, reason));
    }
    Code::ILLEGAL_STATE.unless(s.capture_of(origin).is_none())?;
    let (graph, tips) = (s.graphs.add(Graph::default()), [(origin, Vec::new())].into());
    let (thread, edge_data) = (thread_number(), Vec::new());
    s.captures.add(Capture { graph, origin, thread, mode, is_valid: true, tips, edge_data });
    Ok(())
}

pub(crate) fn end(s: &mut Session, stream: Handle, out: Pointer<Handle>) -> Result {
    let (stream, _) = s.stream(stream)?;
    let handle = s.capture_of(stream).ok_or(Code::ILLEGAL_STATE)?;
    out.write_if_wanted(0)?;
    let capture = s.captures.get(handle)?;
    if capture.origin != stream {
        let why = "it was ended in another stream than began it";
        return s.spoil(&[handle], Code::STREAM_CAPTURE_UNMATCHED, why);
    }
    let is_own = capture.mode == RELAXED || capture.thread == thread_number();
    Code::STREAM_CAPTURE_WRONG_THREAD.unless(is_own)?;

    let capture = s.captures.remove(handle)?;
    let graph = s.graphs.remove(capture.graph)?;
    Code::STREAM_CAPTURE_INVALIDATED.unless(capture.is_valid)?;
    let joined = graph.reaching(&capture.tips[&stream]);
    if !capture.tips.values().flatten().all(|tip| joined.contains(tip)) {
        let reason = "a stream capture ended with work on another stream; make the first stream \
                      wait for an event after that work";
        return Err(report::refuse(Code::STREAM_CAPTURE_UNJOINED, reason));
    }
    s.graphs.objects.insert(capture.graph, graph);
    out.write_if_wanted(capture.graph)
}

pub(crate) fn exchange_mode(s: &mut Session, mode: Pointer<u32>) -> Result {
    let new = mode.read()?;
    Code::INVALID_VALUE.unless(new <= RELAXED)?;
    mode.write(s.capture_modes.insert(thread_number(), new).unwrap_or(GLOBAL))
}

pub(crate) fn status(s: &mut Session, stream: Handle, out: Pointer<u32>) -> Result {
    status_and_id(s, stream, out, Pointer::NULL)
}

pub(crate) fn status_and_id(
    s: &mut Session,
    stream: Handle,
    status: Pointer<u32>,
    id: Pointer<u64>,
) -> Result {
    details(s, stream, status, id, Pointer::NULL, Pointer::NULL, Pointer::NULL)
}

pub(crate) fn details(
    s: &mut Session,
    stream: Handle,
    status: Pointer<u32>,
    id: Pointer<u64>,
    graph: Pointer<Handle>,
    tips: Pointer<usize>,
    count: Pointer<usize>,
) -> Result {
    details_with_edges(s, stream, status, id, graph, tips, Pointer::NULL, count)
}

/// The arrays that it points to last until the next call on the stream.
pub(crate) fn details_with_edges(
    s: &mut Session,
    stream: Handle,
    status: Pointer<u32>,
    id: Pointer<u64>,
    graph: Pointer<Handle>,
    tips: Pointer<usize>,
    edges: Pointer<usize>,
    count: Pointer<usize>,
) -> Result {
    let (stream, found) = s.stream(stream)?;
    if s.contexts.get(found.context)?.legacy_stream == stream {
        Code::STREAM_CAPTURE_IMPLICIT.unless(s.captures_in(found.context, true).is_empty())?;
    }
    let Some(handle) = s.capture_of(stream) else { return status.write(0) };
    let capture = s.captures.get_mut(handle)?;
    let nodes = &capture.tips[&stream];
    capture.edge_data.resize(nodes.len().max(capture.edge_data.len()), 0);
    status.write(if capture.is_valid { 1 } else { 2 })?;
    id.write_if_wanted(handle)?;
    graph.write_if_wanted(capture.graph)?;
    tips.write_if_wanted(nodes.as_ptr().expose_provenance())?;
    edges.write_if_wanted(capture.edge_data.as_ptr().expose_provenance())?;
    count.write_if_wanted(nodes.len())
}
