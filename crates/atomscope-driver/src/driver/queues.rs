//! Which stream a handle means, and the order that the legacy stream imposes.

use atomscope_sim as sim;

use super::{Driver, Handle, Session, Stream, thread_number};
use crate::abi::{Code, Result};

const LEGACY: Handle = 1;
const PER_THREAD: Handle = 2;

impl Driver {
    pub(crate) fn new_stream(
        &mut self,
        context: Handle,
        is_blocking: bool,
        priority: i32,
    ) -> Result<Handle> {
        let queue = self.machine.create_stream(self.contexts.get(context)?.device)?;
        Ok(self.streams.add(Stream { context, queue, is_blocking, priority }))
    }

    /// Marks what is queued on a context's streams, or on its blocking ones.
    pub(crate) fn mark_streams(
        &mut self,
        context: Handle,
        only_blocking: bool,
    ) -> Result<Vec<sim::Event>> {
        let orphans = &mut self.contexts.get_mut(context)?.orphans;
        let is_wanted = |is_blocking: bool| is_blocking || !only_blocking;
        let mut events: Vec<_> = orphans.iter().filter(|o| is_wanted(o.1)).map(|o| o.0).collect();
        for stream in self.streams.objects.values() {
            if stream.context == context && is_wanted(stream.is_blocking) {
                events.push(self.machine.record(stream.queue)?);
            }
        }
        Ok(events)
    }
}

impl Session {
    /// The stream that a handle means to this thread, and its own handle.
    pub(crate) fn stream(&mut self, handle: Handle) -> Result<(Handle, Stream)> {
        let handle = match handle {
            0 if self.per_thread => self.thread_stream()?,
            PER_THREAD => self.thread_stream()?,
            0 | LEGACY => self.current_context()?.legacy_stream,
            _ => handle,
        };
        let stream = *self.streams.get(handle)?;
        self.usable(stream.context).map(|_| (handle, stream))
    }

    fn thread_stream(&mut self) -> Result<Handle> {
        if let Some(&stream) = self.current_context()?.thread_streams.get(&thread_number()) {
            return Ok(stream);
        }
        let stream = self.current().and_then(|context| self.new_stream(context, true, 0))?;
        self.current_context()?.thread_streams.insert(thread_number(), stream);
        Ok(stream)
    }

    /// A stream that is ready for more work: the legacy stream has been made to wait for the
    /// context's blocking streams, or a blocking stream for the legacy one. One that is being
    /// captured is refused.
    pub(crate) fn queue(&mut self, handle: Handle) -> Result<Stream> {
        self.limit_backlog();
        let (handle, stream) = self.stream(handle)?;
        let legacy = self.contexts.get(stream.context)?.legacy_stream;
        let own = Vec::from_iter(self.capture_of(handle));
        let why = "its stream was waited for, or given what a graph cannot hold; end it first";
        self.spoil(&own, Code::STREAM_CAPTURE_UNSUPPORTED, why)?;
        let earlier = if handle == legacy {
            let blocking = self.captures_in(stream.context, true);
            let why = "the legacy stream was used during it; capture a non-blocking stream";
            self.spoil(&blocking, Code::STREAM_CAPTURE_IMPLICIT, why)?;
            let mut events = self.mark_streams(stream.context, true)?;
            // A wait for its own work would order a dependent launch.
            let own = self.machine.record(stream.queue)?;
            events.retain(|&event| event != own);
            self.contexts.get_mut(stream.context)?.orphans.retain(|&(_, is_blocking)| !is_blocking);
            events
        } else if stream.is_blocking {
            let legacy = self.streams.get(legacy)?.queue;
            vec![self.machine.record(legacy)?]
        } else {
            Vec::new()
        };
        for event in earlier {
            self.machine.wait(stream.queue, event)?;
        }
        Ok(stream)
    }

    /// Waits for what is queued on a stream so far.
    pub(crate) fn finish(&mut self, stream: Stream) -> Result {
        let event = self.machine.record(stream.queue)?;
        self.wait(stream.context, event)
    }

    /// Waits for what is queued in a context so far.
    pub(crate) fn finish_context(&mut self, context: Handle) -> Result {
        let orphans = self.usable(context)?.orphans.clone();
        for event in self.mark_streams(context, false)? {
            self.wait(context, event)?;
        }
        self.contexts.get_mut(context)?.orphans.retain(|orphan| !orphans.contains(orphan));
        Ok(())
    }
}
