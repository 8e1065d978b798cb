//! The current device. A thread uses whatever context is current, and with none the primary context
//! of device 0, which is made when it is first needed and again after a reset.

use super::{errors, version};
use crate::abi::{Code, Pointer, Result};
use crate::calls::{context, device};
use crate::driver::{self, Handle, Session};

/// The driver, for a call that needs no context.
pub(crate) fn open(per_thread: bool) -> Result<Session> {
    let driver = driver::version::claimed();
    let is_new_enough = driver >= 13_000 || driver >= 12_000 && version::is_cuda_12();
    errors::INSUFFICIENT_DRIVER.unless(is_new_enough)?;
    driver::initialize(0)?;
    Session::open(per_thread)
}

/// The driver, with a context current.
pub(crate) fn enter(per_thread: bool) -> Result<Session> {
    let mut s = open(per_thread)?;
    let top = s.stack().last().copied();
    if top.is_none_or(|top| s.contexts.get(top).is_err()) {
        let ordinal = current(&mut s)?;
        select(&mut s, ordinal)?;
    }
    Ok(s)
}

/// The runtime counts once among a primary context's users.
pub(super) fn primary(s: &mut Session, ordinal: u32) -> Result<Handle> {
    let device = s.device(ordinal)?;
    device.primary_users += u32::from(!std::mem::replace(&mut device.is_used_by_runtime, true));
    context::primary(s, ordinal)
}

fn current(s: &mut Session) -> Result<u32> {
    let Some(&top) = s.stack().last() else { return Ok(0) };
    match s.devices.iter().position(|device| device.primary == top) {
        Some(ordinal) => Ok(ordinal as u32),
        None => s.contexts.get(top).map(|c| c.device).map_err(|_| Code::CONTEXT_IS_DESTROYED),
    }
}

pub(crate) fn get(s: &mut Session, out: Pointer<u32>) -> Result {
    out.write(current(s)?)
}

pub(crate) fn select(s: &mut Session, ordinal: u32) -> Result {
    primary(s, ordinal).and_then(|handle| context::set_current(s, handle))
}

pub(crate) fn initialize(s: &mut Session, ordinal: u32, flags: u32, has_flags: u32) -> Result {
    Code::INVALID_VALUE.unless(has_flags <= 1)?;
    if has_flags == 1 {
        context::set_primary_flags(s, ordinal, flags)?;
    }
    primary(s, ordinal).map(drop)
}

pub(crate) fn reset(s: &mut Session) -> Result {
    current(s).and_then(|ordinal| context::reset_primary(s, ordinal))
}

pub(crate) fn set_flags(s: &mut Session, flags: u32) -> Result {
    current(s).and_then(|ordinal| context::set_primary_flags(s, ordinal, flags))
}

pub(crate) fn flags(s: &mut Session, out: Pointer<u32>) -> Result {
    const MAP_HOST: u32 = 8;
    out.write(s.current_context()?.flags | MAP_HOST)
}

pub(crate) fn enable_peer(s: &mut Session, peer: u32, flags: u32) -> Result {
    Code::INVALID_DEVICE.unless(peer != current(s)?)?;
    primary(s, peer).and_then(|peer| device::enable_peer(s, peer, flags))
}

pub(crate) fn disable_peer(s: &mut Session, peer: u32) -> Result {
    primary(s, peer).and_then(|peer| device::disable_peer(s, peer))
}
