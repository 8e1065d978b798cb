//! Contexts, and each host thread's stack of them.

use super::{memory, module};
use crate::abi::{Code, Pointer, Result, Untyped};
use crate::driver::{Context, Handle, Session, new_handle, report};

/// Stack, printf buffer, heap, depth and count of nested launches, L2 fetch, persisting L2.
const DEFAULT_LIMITS: [usize; 7] = [1024, 1 << 20, 8 << 20, 2, 2048, 64, 0];

fn check_flags(flags: u32) -> Result {
    let scheduling = flags & 7;
    Code::INVALID_VALUE.unless(flags <= 0xFF && scheduling.count_ones() <= 1)
}

pub(super) fn check_cache_preference(preference: u32) -> Result {
    Code::INVALID_VALUE.unless(preference <= 3)
}

fn start(s: &mut Session, handle: Handle, device: u32, flags: u32) -> Result {
    s.contexts.objects.insert(handle, Context { device, flags, ..Context::default() });
    s.contexts.get_mut(handle)?.legacy_stream = s.new_stream(handle, true, 0)?;
    Ok(())
}

/// Waits for a context's work. A fault has been reported already, and is no reason to keep it.
fn wind_down(s: &mut Session, context: Handle) {
    let _ = s.finish_context(context);
}

/// Frees all that a context has, if it exists.
fn end(s: &mut Session, context: Handle) -> Result {
    if s.contexts.get(context).is_err() {
        return Ok(());
    }
    let owned = s.allocations.iter().filter(|(_, allocation)| allocation.context == context);
    for address in owned.map(|(&address, _)| address).collect::<Vec<_>>() {
        memory::release(s, address)?;
    }
    for handle in s.modules.handles(|module| module.context == context) {
        module::release(s, handle)?;
    }
    for capture in s.captures_in(context, false) {
        s.captures.remove(capture)?;
    }
    s.streams.remove_all(|stream| stream.context == context);
    s.events.remove_all(|event| event.context == context);
    s.contexts.objects.values_mut().for_each(|other| _ = other.peers.remove(&context));
    s.contexts.remove(context)?;
    s.update_peer_access()
}

/// A device's primary context, which is made if it does not exist.
pub(crate) fn primary(s: &mut Session, ordinal: u32) -> Result<Handle> {
    let device = s.device(ordinal)?;
    let (handle, flags) = (device.primary, device.primary_flags);
    if s.contexts.get(handle).is_err() {
        start(s, handle, ordinal, flags)?;
    }
    Ok(handle)
}

pub(crate) fn retain_primary(s: &mut Session, out: Pointer<Handle>, ordinal: u32) -> Result {
    out.write_new(|| {
        s.device(ordinal)?.primary_users += 1;
        primary(s, ordinal)
    })
}

pub(crate) fn release_primary(s: &mut Session, ordinal: u32) -> Result {
    let handle = s.device(ordinal)?.primary;
    if s.device(ordinal)?.primary_users == 1 {
        // Waiting lets other threads in, which may retain it, so the count drops only afterwards.
        wind_down(s, handle);
    }
    let device = s.device(ordinal)?;
    device.primary_users = device.primary_users.checked_sub(1).ok_or(Code::INVALID_CONTEXT)?;
    if device.primary_users == 0 { end(s, handle) } else { Ok(()) }
}

pub(crate) fn reset_primary(s: &mut Session, ordinal: u32) -> Result {
    let handle = s.device(ordinal)?.primary;
    wind_down(s, handle);
    end(s, handle)
}

pub(crate) fn set_primary_flags(s: &mut Session, ordinal: u32, flags: u32) -> Result {
    let device = s.device(ordinal)?;
    check_flags(flags)?;
    device.primary_flags = flags;
    let handle = device.primary;
    if let Ok(context) = s.contexts.get_mut(handle) {
        context.flags = flags;
    }
    Ok(())
}

pub(crate) fn primary_state(
    s: &mut Session,
    ordinal: u32,
    flags: Pointer<u32>,
    active: Pointer<u32>,
) -> Result {
    let device = s.device(ordinal)?;
    flags.write(device.primary_flags)?;
    let handle = device.primary;
    active.write(s.contexts.get(handle).is_ok().into())
}

pub(crate) fn create(s: &mut Session, out: Pointer<Handle>, flags: u32, device: u32) -> Result {
    s.device(device)?;
    check_flags(flags)?;
    out.write_new(|| {
        let handle = new_handle();
        start(s, handle, device, flags)?;
        s.stack().push(handle);
        Ok(handle)
    })
}

pub(crate) fn create_with_affinity(
    s: &mut Session,
    out: Pointer<Handle>,
    _: Untyped,
    count: i32,
    flags: u32,
    device: u32,
) -> Result {
    if count != 0 {
        return Err(report::unsupported("a context with execution affinity"));
    }
    create(s, out, flags, device)
}

/// `CUctxCreateParams`.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Parameters {
    affinities: Untyped,
    affinity_count: i32,
    graphics: Untyped,
}

pub(crate) fn create_with_parameters(
    s: &mut Session,
    out: Pointer<Handle>,
    parameters: Pointer<Parameters>,
    flags: u32,
    device: u32,
) -> Result {
    if parameters.is_null() {
        return create(s, out, flags, device);
    }
    let Parameters { affinities, affinity_count, graphics } = parameters.read()?;
    if !graphics.is_null() {
        return Err(report::unsupported("a context shared with graphics"));
    }
    create_with_affinity(s, out, affinities, affinity_count, flags, device)
}

fn is_primary(s: &Session, context: Handle) -> bool {
    s.devices.iter().any(|device| device.primary == context)
}

pub(crate) fn destroy(s: &mut Session, context: Handle) -> Result {
    Code::INVALID_VALUE.unless(context != 0)?;
    Code::INVALID_CONTEXT.unless(s.contexts.get(context).is_ok() && !is_primary(s, context))?;
    s.stack().pop_if(|top| *top == context);
    wind_down(s, context);
    end(s, context)
}

pub(crate) fn push(s: &mut Session, context: Handle) -> Result {
    Code::INVALID_VALUE.unless(context != 0)?;
    Code::INVALID_CONTEXT.unless(s.contexts.get(context).is_ok() || is_primary(s, context))?;
    s.stack().push(context);
    Ok(())
}

pub(crate) fn pop(s: &mut Session, out: Pointer<Handle>) -> Result {
    out.write_if_wanted(s.stack().pop().ok_or(Code::INVALID_CONTEXT)?)
}

pub(crate) fn set_current(s: &mut Session, context: Handle) -> Result {
    let replaced = s.stack().pop();
    if context == 0 {
        return Ok(());
    }
    push(s, context).inspect_err(|_| s.stack().extend(replaced))
}

pub(crate) fn current(s: &mut Session, out: Pointer<Handle>) -> Result {
    out.write(s.stack().last().copied().unwrap_or(0))
}

fn given_or_current(s: &mut Session, context: Handle) -> Result<Handle> {
    if context == 0 { s.current() } else { s.usable(context).map(|_| context) }
}

pub(crate) fn device(s: &mut Session, out: Pointer<u32>, context: Handle) -> Result {
    let context = given_or_current(s, context)?;
    out.write(s.contexts.get(context)?.device)
}

pub(crate) fn synchronize(s: &mut Session, context: Handle) -> Result {
    let context = given_or_current(s, context)?;
    let captures = s.captures_in(context, false);
    let why = "its context was waited for; end it first";
    s.spoil(&captures, Code::STREAM_CAPTURE_UNSUPPORTED, why)?;
    s.finish_context(context)
}

pub(crate) fn id(s: &mut Session, context: Handle, out: Pointer<u64>) -> Result {
    // A primary context keeps its handle through a reset, but gets a new legacy stream.
    let context = given_or_current(s, context)?;
    out.write(s.contexts.get(context)?.legacy_stream)
}

pub(crate) fn api_version(s: &mut Session, context: Handle, out: Pointer<u32>) -> Result {
    given_or_current(s, context).and_then(|_| out.write(3020))
}

pub(crate) fn flags(s: &mut Session, out: Pointer<u32>) -> Result {
    out.write(s.current_context()?.flags)
}

pub(crate) fn set_flags(s: &mut Session, flags: u32) -> Result {
    let context = s.current_context()?;
    check_flags(flags).map(|()| context.flags = flags)
}

fn default_limit(limit: u32) -> Result<usize> {
    DEFAULT_LIMITS.get(limit as usize).copied().ok_or(Code::UNSUPPORTED_LIMIT)
}

pub(crate) fn limit(s: &mut Session, out: Pointer<usize>, limit: u32) -> Result {
    let set = s.current_context()?.limits.get(&limit).copied();
    out.write(set.unwrap_or(default_limit(limit)?))
}

pub(crate) fn set_limit(s: &mut Session, limit: u32, value: usize) -> Result {
    let context = s.current_context()?;
    default_limit(limit).map(|_| context.limits.insert(limit, value))?;
    if limit == 0 {
        s.machine.set_stack_bytes(value as u64);
    }
    Ok(())
}

pub(crate) fn cache_preference(s: &mut Session, out: Pointer<u32>) -> Result {
    out.write(s.current_context()?.cache_preference)
}

pub(crate) fn set_cache_preference(s: &mut Session, preference: u32) -> Result {
    let context = s.current_context()?;
    check_cache_preference(preference).map(|()| context.cache_preference = preference)
}
