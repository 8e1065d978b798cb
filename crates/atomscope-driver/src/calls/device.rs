//! Devices, and access between them.

use crate::abi::{Code, Pointer, Result, Untyped};
use crate::driver::{Handle, Session};

pub(crate) fn get(s: &mut Session, out: Pointer<u32>, ordinal: u32) -> Result {
    s.device(ordinal)?;
    out.write(ordinal)
}

pub(crate) fn count(s: &mut Session, out: Pointer<u32>) -> Result {
    out.write(s.devices.len() as u32)
}

fn write_about(s: &mut Session, device: u32, text: &str, out: Untyped, capacity: i32) -> Result {
    s.device(device)?;
    out.write_text(text, capacity.max(0) as usize).map(drop)
}

/// Tools tell a simulated run from a real one by the word "simulated".
pub(crate) fn name(s: &mut Session, out: Untyped, capacity: i32, device: u32) -> Result {
    write_about(s, device, &format!("atomscope simulated GPU (sm_{})", s.card.arch), out, capacity)
}

pub(crate) fn bus_id(s: &mut Session, out: Untyped, capacity: i32, device: u32) -> Result {
    write_about(s, device, &format!("0000:{:02X}:00.0", device.wrapping_add(1)), out, capacity)
}

pub(crate) fn uuid(s: &mut Session, out: Untyped, device: u32) -> Result {
    s.device(device)?;
    out.write_bytes(format!("simulated-gpu-{device:02}").as_bytes())
}

/// All devices draw on one limit.
pub(crate) fn total_memory(s: &mut Session, out: Pointer<u64>, device: u32) -> Result {
    s.device(device)?;
    out.write(s.machine.config().memory_limit)
}

pub(crate) fn compute_capability(
    s: &mut Session,
    major: Pointer<u32>,
    minor: Pointer<u32>,
    device: u32,
) -> Result {
    s.device(device)?;
    major.write(s.card.arch / 10)?;
    minor.write(s.card.arch % 10)
}

pub(crate) fn can_access_peer(
    s: &mut Session,
    out: Pointer<u32>,
    device: u32,
    peer: u32,
) -> Result {
    s.device(device.max(peer))?;
    out.write((device != peer).into())
}

pub(crate) fn peer_attribute(
    s: &mut Session,
    out: Pointer<u32>,
    attribute: u32,
    device: u32,
    peer: u32,
) -> Result {
    const ACCESS: u32 = 2;
    const NATIVE_ATOMICS: u32 = 3;
    s.device(device.max(peer))?;
    Code::INVALID_DEVICE.unless(device != peer)?;
    Code::INVALID_VALUE.unless((1..=5).contains(&attribute))?;
    out.write(
        (attribute == ACCESS || attribute == NATIVE_ATOMICS && s.settings.peer_atomics).into(),
    )
}

pub(crate) fn enable_peer(s: &mut Session, peer: Handle, flags: u32) -> Result {
    let peer_device = s.contexts.get(peer)?.device;
    let context = s.current_context()?;
    Code::INVALID_VALUE.unless(flags == 0)?;
    Code::PEER_ACCESS_UNSUPPORTED.unless(context.device != peer_device)?;
    Code::PEER_ACCESS_ALREADY_ENABLED.unless(context.peers.insert(peer))?;
    s.update_peer_access()
}

pub(crate) fn disable_peer(s: &mut Session, peer: Handle) -> Result {
    s.contexts.get(peer)?;
    Code::PEER_ACCESS_NOT_ENABLED.unless(s.current_context()?.peers.remove(&peer))?;
    s.update_peer_access()
}
