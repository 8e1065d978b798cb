//! Allocation in stream order, from each device's one pool. The pool keeps nothing back, so a use
//! after a free is out of bounds.

use super::memory;
use crate::abi::{Code, Pointer, Result, Untyped};
use crate::driver::{Handle, Memory, Session, report};

const RELEASE_THRESHOLD: u32 = 4;

fn device_of(s: &Session, pool: Handle) -> Result<u32> {
    let device = s.devices.iter().position(|device| device.pool == pool);
    device.map(|device| device as u32).ok_or(Code::INVALID_VALUE)
}

fn refuse_capture(s: &mut Session, stream: Handle) -> Result {
    s.capturing(stream)?.map_or(Ok(()), |_| Err(report::unsupported("an allocation in a graph")))
}

pub(crate) fn of_device(s: &mut Session, out: Pointer<Handle>, device: u32) -> Result {
    out.write(s.device(device)?.pool)
}

pub(crate) fn alloc(s: &mut Session, out: Pointer<u64>, size: u64, stream: Handle) -> Result {
    let context = s.stream(stream)?.1.context;
    let pool = s.devices[s.contexts.get(context)?.device as usize].pool;
    alloc_from(s, out, size, pool, stream)
}

pub(crate) fn alloc_from(
    s: &mut Session,
    out: Pointer<u64>,
    size: u64,
    pool: Handle,
    stream: Handle,
) -> Result {
    let (device, context) = (device_of(s, pool)?, s.stream(stream)?.1.context);
    refuse_capture(s, stream)?;
    out.write_new(|| if size == 0 { Ok(0) } else { memory::on_device(s, context, device, size) })
}

pub(crate) fn free(s: &mut Session, address: u64, stream: Handle) -> Result {
    refuse_capture(s, stream)?;
    let stream = s.queue(stream)?;
    if address == 0 {
        return Ok(());
    }
    Code::INVALID_VALUE
        .unless(s.allocations.get(&address).is_some_and(|a| a.kind == Memory::Device))?;
    let event = s.machine.record(stream.queue)?;
    s.allocations.remove(&address);
    s.free_after(event, address);
    Ok(())
}

fn threshold(s: &mut Session, pool: Handle, attribute: u32) -> Result<&mut u64> {
    let device = device_of(s, pool)?;
    if attribute != RELEASE_THRESHOLD {
        return Err(report::unsupported(&format!("memory pool attribute {attribute}")));
    }
    Ok(&mut s.device(device)?.release_threshold)
}

pub(crate) fn attribute(s: &mut Session, pool: Handle, attribute: u32, out: Untyped) -> Result {
    out.cast().write(*threshold(s, pool, attribute)?)
}

pub(crate) fn set_attribute(
    s: &mut Session,
    pool: Handle,
    attribute: u32,
    value: Untyped,
) -> Result {
    let threshold = threshold(s, pool, attribute)?;
    value.cast().read().map(|value| *threshold = value)
}

pub(crate) fn trim(s: &mut Session, pool: Handle) -> Result {
    device_of(s, pool).map(drop)
}
