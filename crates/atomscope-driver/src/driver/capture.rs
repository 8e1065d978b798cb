//! Stream capture: which streams put their work in a graph, and what that forbids meanwhile.

use std::collections::BTreeMap;

use super::graph::Node;
use super::work::Work;
use super::{Driver, Handle, Session, report, thread_number};
use crate::abi::{Code, Result};

/// `CUstreamCaptureMode`.
pub(crate) const GLOBAL: u32 = 0;
pub(crate) const RELAXED: u32 = 2;

pub(crate) struct Capture {
    pub graph: Handle,
    /// The stream and the host thread that began it.
    pub origin: Handle,
    pub thread: u64,
    pub mode: u32,
    pub is_valid: bool,
    /// Each stream in it, with the nodes that the stream's next work follows.
    pub tips: BTreeMap<Handle, Vec<Handle>>,
    /// Plain edges, for a program that asks what those to the tips are like.
    pub edge_data: Vec<u64>,
}

impl Driver {
    /// The capture that a stream is in.
    pub(crate) fn capture_of(&self, stream: Handle) -> Option<Handle> {
        self.captures.handles(|capture| capture.tips.contains_key(&stream)).pop()
    }

    /// Fails, and spoils these captures, if there are any.
    pub(crate) fn spoil(&mut self, captures: &[Handle], code: Code, why: &str) -> Result {
        for &capture in captures {
            self.captures.get_mut(capture)?.is_valid = false;
        }
        match captures {
            [] => Ok(()),
            _ => Err(report::refuse(code, format_args!("a stream capture is spoilt: {why}"))),
        }
    }

    /// The captures that hold a stream of this context, or one of its blocking streams.
    pub(crate) fn captures_in(&self, context: Handle, only_blocking: bool) -> Vec<Handle> {
        let counts = |handle: &Handle| {
            (self.streams.get(*handle))
                .is_ok_and(|s| s.context == context && (s.is_blocking || !only_blocking))
        };
        self.captures.handles(|capture| capture.tips.keys().any(counts))
    }

    /// For a call that a graph would not repeat, such as an allocation.
    pub(crate) fn refuse_during_capture(&mut self) -> Result {
        let thread = thread_number();
        let mode = self.capture_modes.get(&thread).copied().unwrap_or(GLOBAL);
        let forbidding = self.captures.handles(|capture| match capture.thread == thread {
            true => mode != RELAXED && capture.mode != RELAXED,
            false => mode == GLOBAL && capture.mode == GLOBAL,
        });
        let why = "memory was allocated or freed during it; do that outside, or use relaxed mode";
        self.spoil(&forbidding, Code::STREAM_CAPTURE_UNSUPPORTED, why)
    }
}

impl Session {
    /// The capture that a handle's stream is in, unless that is spoilt, and the stream's own handle.
    pub(crate) fn capturing(&mut self, stream: Handle) -> Result<Option<(Handle, Handle)>> {
        let (stream, _) = self.stream(stream)?;
        let Some(capture) = self.capture_of(stream) else { return Ok(None) };
        Code::STREAM_CAPTURE_INVALIDATED.unless(self.captures.get(capture)?.is_valid)?;
        Ok(Some((capture, stream)))
    }

    /// Adds work to the graph that a stream is capturing, and returns whether it is.
    pub(crate) fn capture(&mut self, stream: Handle, work: &Work) -> Result<bool> {
        let Some((capture, stream)) = self.capturing(stream)? else { return Ok(false) };
        let driver = &mut **self;
        let capture = driver.captures.get_mut(capture)?;
        let (graph, tips) = (driver.graphs.get_mut(capture.graph)?, capture.tips.entry(stream));
        let tips = tips.or_default();
        let is_dependent = matches!(work, Work::Kernel { launch, .. } if launch.dependent);
        let edge = |tip: &Handle| {
            let follows_kernel = matches!(graph.nodes.get(tip)?.work, Work::Kernel { .. });
            Some((*tip, is_dependent && follows_kernel))
        };
        let after = tips.iter().filter_map(edge).collect();
        *tips = vec![graph.add(Node { work: work.clone(), child: None, after })];
        Ok(true)
    }
}
