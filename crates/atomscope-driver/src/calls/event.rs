//! Events. One that has never been recorded counts as reached.

use atomscope_sim::{self as sim, Progress};

use crate::abi::{Code, Pointer, Result};
use crate::driver::{Event, Handle, Session, report};

pub(crate) fn create(s: &mut Session, out: Pointer<Handle>, flags: u32) -> Result {
    const DISABLE_TIMING: u32 = 2;
    const INTERPROCESS: u32 = 4;
    let (context, is_timed) = (s.current()?, flags & DISABLE_TIMING == 0);
    Code::INVALID_VALUE.unless(flags < 8 && !(flags & INTERPROCESS != 0 && is_timed))?;
    out.write_new(|| Ok(s.events.add(Event { context, is_timed, recorded: None, captured: None })))
}

pub(crate) fn destroy(s: &mut Session, event: Handle) -> Result {
    s.events.remove(event).map(drop)
}

/// The one flag of recording and waiting is for graphs.
fn check_flags(flags: u32) -> Result {
    match flags {
        0 => Ok(()),
        1 => Err(report::unsupported("an external event of a graph")),
        _ => Err(Code::INVALID_VALUE),
    }
}

pub(crate) fn record(s: &mut Session, event: Handle, stream: Handle, flags: u32) -> Result {
    check_flags(flags)?;
    let context = s.stream(stream)?.1.context;
    Code::INVALID_HANDLE.unless(s.events.get(event)?.context == context)?;
    if let Some((capture, stream)) = s.capturing(stream)? {
        let tips = s.captures.get(capture)?.tips[&stream].clone();
        s.events.get_mut(event)?.captured = Some((capture, tips));
        return Ok(());
    }
    let stream = s.queue(stream)?;
    let recorded = s.machine.record(stream.queue)?;
    let event = s.events.get_mut(event)?;
    (event.recorded, event.captured) = (Some(recorded), None);
    Ok(())
}

pub(crate) fn wait_in_stream(s: &mut Session, stream: Handle, event: Handle, flags: u32) -> Result {
    check_flags(flags)?;
    let own = s.capturing(stream)?.map(|(capture, _)| capture);
    let Event { recorded, captured, .. } = s.events.get(event)?.clone();
    match (captured, own, recorded) {
        (Some((capture, nodes)), ..) => join_capture(s, stream, own, capture, nodes),
        (None, Some(own), Some(_)) => {
            let why = "it waited for an event from outside it; wait for that before it begins";
            s.spoil(&[own], Code::STREAM_CAPTURE_ISOLATION, why)
        }
        (None, _, None) => Ok(()),
        (None, None, Some(event)) => {
            let stream = s.queue(stream)?;
            Ok(s.machine.wait(stream.queue, event)?)
        }
    }
}

/// A stream that waits for a captured event is captured too, from after these nodes.
fn join_capture(
    s: &mut Session,
    stream: Handle,
    own: Option<Handle>,
    capture: Handle,
    nodes: Vec<Handle>,
) -> Result {
    s.captures.get(capture).map_err(|_| Code::INVALID_VALUE)?;
    let (handle, stream) = s.stream(stream)?;
    if s.contexts.get(stream.context)?.legacy_stream == handle {
        let why = "the legacy stream waited for one of its events; use another stream";
        return s.spoil(&[capture], Code::STREAM_CAPTURE_IMPLICIT, why);
    }
    if let Some(own) = own.filter(|&own| own != capture) {
        let why =
            "it waited for an event of another capture; begin only one, and fork it by events";
        return s.spoil(&[own, capture], Code::STREAM_CAPTURE_MERGE, why);
    }
    let tips = s.captures.get_mut(capture)?.tips.entry(handle).or_default();
    tips.extend(nodes);
    tips.sort_unstable();
    tips.dedup();
    Ok(())
}

/// An event's context and its point in a stream, for the host to wait for.
fn awaited(s: &mut Session, event: Handle) -> Result<Option<(Handle, sim::Event)>> {
    let Event { context, recorded, captured, .. } = s.events.get(event)?.clone();
    if let Some((capture, _)) = captured {
        if s.captures.get(capture).is_ok() {
            s.spoil(&[capture], Code::CAPTURED_EVENT, "the host asked after one of its events")?;
        }
        return Err(Code::INVALID_VALUE);
    }
    Ok(recorded.map(|event| (context, event)))
}

pub(crate) fn synchronize(s: &mut Session, event: Handle) -> Result {
    awaited(s, event)?.map_or(Ok(()), |(context, event)| s.wait(context, event))
}

pub(crate) fn query(s: &mut Session, event: Handle) -> Result {
    let Some((context, event)) = awaited(s, event)? else { return Ok(()) };
    Code::NOT_READY.unless(s.poll(context, event)? == Progress::Done)
}

/// The time is the simulator's count of steps, and says nothing of a GPU's speed.
pub(crate) fn elapsed(
    s: &mut Session,
    milliseconds: Pointer<f32>,
    start: Handle,
    end: Handle,
) -> Result {
    let mut nanoseconds = |handle| {
        let event = s.events.get(handle)?;
        let recorded = event.recorded.filter(|_| event.is_timed).ok_or(Code::INVALID_HANDLE)?;
        query(s, handle)?;
        s.machine.event_time(recorded).ok_or(Code::NOT_READY)
    };
    let (start, end) = (nanoseconds(start)?, nanoseconds(end)?);
    milliseconds.write(end.wrapping_sub(start) as i64 as f32 / 1e6)
}
