//! Streams.

use atomscope_sim::Progress;

use crate::abi::{Code, Pointer, Result};
use crate::driver::work::Work;
use crate::driver::{Handle, Session};

const NON_BLOCKING: u32 = 1;
/// Priorities run from 0 down to this. They are kept, but the schedule is the seed's.
const GREATEST_PRIORITY: i32 = -5;

pub(crate) fn priority_range(
    s: &mut Session,
    least: Pointer<i32>,
    greatest: Pointer<i32>,
) -> Result {
    s.current()?;
    least.write_if_wanted(0)?;
    greatest.write_if_wanted(GREATEST_PRIORITY)
}

pub(crate) fn create(s: &mut Session, out: Pointer<Handle>, flags: u32, priority: i32) -> Result {
    let context = s.current()?;
    Code::INVALID_VALUE.unless(flags <= NON_BLOCKING)?;
    out.write_new(|| {
        s.new_stream(context, flags != NON_BLOCKING, priority.clamp(GREATEST_PRIORITY, 0))
    })
}

/// What is queued on it still runs.
pub(crate) fn destroy(s: &mut Session, handle: Handle) -> Result {
    let stream = s.streams.remove(handle)?;
    // Nothing can end a capture once the stream that began it has gone.
    s.captures.remove_all(|capture| capture.origin == handle);
    let last = s.machine.record(stream.queue)?;
    s.contexts.get_mut(stream.context)?.orphans.push((last, stream.is_blocking));
    Ok(())
}

pub(crate) fn synchronize(s: &mut Session, stream: Handle) -> Result {
    s.queue(stream).and_then(|stream| s.finish(stream))
}

pub(crate) fn query(s: &mut Session, stream: Handle) -> Result {
    let stream = s.queue(stream)?;
    let event = s.machine.record(stream.queue)?;
    Code::NOT_READY.unless(s.poll(stream.context, event)? == Progress::Done)
}

pub(crate) fn flags(s: &mut Session, stream: Handle, out: Pointer<u32>) -> Result {
    out.write(if s.stream(stream)?.1.is_blocking { 0 } else { NON_BLOCKING })
}

pub(crate) fn priority(s: &mut Session, stream: Handle, out: Pointer<i32>) -> Result {
    out.write(s.stream(stream)?.1.priority)
}

pub(crate) fn id(s: &mut Session, stream: Handle, out: Pointer<u64>) -> Result {
    out.write(s.stream(stream)?.0)
}

pub(crate) fn device(s: &mut Session, stream: Handle, out: Pointer<u32>) -> Result {
    let context = s.stream(stream)?.1.context;
    out.write(s.contexts.get(context)?.device)
}

pub(crate) fn context(
    s: &mut Session,
    stream: Handle,
    out: Pointer<Handle>,
    green: Pointer<Handle>,
) -> Result {
    out.write(s.stream(stream)?.1.context)?;
    green.write_if_wanted(0)
}

pub(crate) fn call_host(
    s: &mut Session,
    stream: Handle,
    function: Option<extern "C" fn(usize)>,
    data: usize,
) -> Result {
    let function = function.ok_or(Code::INVALID_VALUE)?;
    s.submit(stream, &Work::Host { function, data })
}

/// As [`call_host`], but the function also runs after a fault, and is told of it.
pub(crate) fn call_back(
    s: &mut Session,
    stream: Handle,
    function: Option<extern "C" fn(Handle, i32, usize)>,
    data: usize,
    flags: u32,
) -> Result {
    let function = function.filter(|_| flags == 0).ok_or(Code::INVALID_VALUE)?;
    let queue = s.queue(stream)?;
    s.call_program(queue, move |status| function(stream, status.map_or_else(|c| c.0, |()| 0), data))
}
