//! Events. One that has never been recorded counts as reached.

use atomscope_sim::Progress;

use crate::abi::{Code, Pointer, Result};
use crate::driver::{Event, Handle, Session, report};

pub(crate) fn create(s: &mut Session, out: Pointer<Handle>, flags: u32) -> Result {
    const DISABLE_TIMING: u32 = 2;
    const INTERPROCESS: u32 = 4;
    let (context, is_timed) = (s.current()?, flags & DISABLE_TIMING == 0);
    Code::INVALID_VALUE.unless(flags < 8 && !(flags & INTERPROCESS != 0 && is_timed))?;
    out.write_new(|| Ok(s.events.add(Event { context, is_timed, recorded: None })))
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
    let stream = s.queue(stream)?;
    Code::INVALID_HANDLE.unless(s.events.get(event)?.context == stream.context)?;
    s.events.get_mut(event)?.recorded = Some(s.machine.record(stream.queue)?);
    Ok(())
}

pub(crate) fn wait_in_stream(s: &mut Session, stream: Handle, event: Handle, flags: u32) -> Result {
    check_flags(flags)?;
    let (stream, event) = (s.queue(stream)?, s.events.get(event)?.recorded);
    event.map_or(Ok(()), |event| Ok(s.machine.wait(stream.queue, event)?))
}

pub(crate) fn synchronize(s: &mut Session, event: Handle) -> Result {
    let Event { context, recorded, .. } = *s.events.get(event)?;
    recorded.map_or(Ok(()), |event| s.wait(context, event))
}

pub(crate) fn query(s: &mut Session, event: Handle) -> Result {
    let Event { context, recorded, .. } = *s.events.get(event)?;
    recorded
        .map_or(Ok(()), |event| Code::NOT_READY.unless(s.poll(context, event)? == Progress::Done))
}

/// The time is the simulator's count of steps, and says nothing of a GPU's speed.
pub(crate) fn elapsed(
    s: &mut Session,
    milliseconds: Pointer<f32>,
    start: Handle,
    end: Handle,
) -> Result {
    let mut nanoseconds = |handle| {
        let event = *s.events.get(handle)?;
        let recorded = event.recorded.filter(|_| event.is_timed).ok_or(Code::INVALID_HANDLE)?;
        query(s, handle)?;
        s.machine.event_time(recorded).ok_or(Code::NOT_READY)
    };
    let (start, end) = (nanoseconds(start)?, nanoseconds(end)?);
    milliseconds.write(end.wrapping_sub(start) as i64 as f32 / 1e6)
}
