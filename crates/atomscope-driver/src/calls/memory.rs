//! Device, managed, pinned and registered memory. The last three are the host's own memory, which
//! kernels reach at the same address.

use std::alloc::{Layout, alloc_zeroed, dealloc};
use std::ptr::NonNull;

use atomscope_sim::Error;

use crate::abi::{Code, Pointer, Result, Untyped};
use crate::driver::{Allocation, Handle, Memory, Session, new_handle};

const ALIGNMENT: usize = 256;

pub(crate) fn usage(s: &mut Session, free: Pointer<u64>, total: Pointer<u64>) -> Result {
    s.current()?;
    let limit = s.machine.config().memory_limit;
    let used: u64 =
        (0..s.devices.len() as u32).map(|device| s.machine.allocated_bytes(device)).sum();
    free.write_if_wanted(limit.saturating_sub(used))?;
    total.write_if_wanted(limit)
}

fn track(
    s: &mut Session,
    address: u64,
    context: Handle,
    kind: Memory,
    flags: u32,
    owned: Option<Layout>,
) -> u64 {
    s.allocations.insert(address, Allocation { context, kind, flags, id: new_handle(), owned });
    address
}

pub(super) fn on_device(s: &mut Session, context: Handle, device: u32, size: u64) -> Result<u64> {
    let address = match s.machine.alloc_unwritten(device, size) {
        // Queued frees may make room.
        Err(Error::OutOfMemory(_)) => {
            s.run_what_can_run();
            s.machine.alloc_unwritten(device, size)
        }
        result => result,
    }?;
    Ok(track(s, address, context, Memory::Device, 0, None))
}

pub(crate) fn alloc(s: &mut Session, out: Pointer<u64>, size: u64) -> Result {
    let (context, device) = (s.current()?, s.current_context()?.device);
    Code::INVALID_VALUE.unless(size > 0)?;
    s.refuse_during_capture()?;
    out.write_new(|| on_device(s, context, device, size))
}

pub(crate) fn alloc_pitched(
    s: &mut Session,
    out: Pointer<u64>,
    pitch: Pointer<u64>,
    width: u64,
    height: u64,
    element: u32,
) -> Result {
    Code::INVALID_VALUE.unless(matches!(element, 4 | 8 | 16))?;
    let row = width.checked_next_multiple_of(512).ok_or(Code::OUT_OF_MEMORY)?;
    pitch.write(row)?;
    alloc(s, out, row.checked_mul(height).ok_or(Code::OUT_OF_MEMORY)?)
}

fn on_host(s: &mut Session, size: usize, kind: Memory, flags: u32) -> Result<u64> {
    let context = s.current()?;
    s.refuse_during_capture()?;
    map_new(s, context, size, kind, flags)
}

/// Managed memory that belongs to no context, and so lasts as long as the process.
pub(crate) fn for_variable(s: &mut Session, size: usize) -> Result<u64> {
    map_new(s, 0, size.max(1), Memory::Managed, 1)
}

fn map_new(s: &mut Session, context: Handle, size: usize, kind: Memory, flags: u32) -> Result<u64> {
    Code::INVALID_VALUE.unless(size > 0)?;
    Code::OUT_OF_MEMORY.unless(size as u64 <= s.machine.config().memory_limit)?;
    s.run_in_background()?;
    // The padding keeps an access just past the end from landing in another allocation.
    let layout =
        Layout::from_size_align(size + ALIGNMENT, ALIGNMENT).map_err(|_| Code::OUT_OF_MEMORY)?;
    // SAFETY: the size is not zero.
    let start = NonNull::new(unsafe { alloc_zeroed(layout) }).ok_or(Code::OUT_OF_MEMORY)?;
    // SAFETY: `release` unmaps the bytes before it frees them, and no reference to them is made.
    let address = unsafe { s.machine.map_host(start, size) }?;
    start.expose_provenance();
    Ok(track(s, address, context, kind, flags, Some(layout)))
}

pub(crate) fn alloc_managed(s: &mut Session, out: Pointer<u64>, size: usize, flags: u32) -> Result {
    Code::INVALID_VALUE.unless(matches!(flags, 1 | 2))?;
    out.write_new(|| on_host(s, size, Memory::Managed, flags))
}

pub(crate) fn alloc_pinned(s: &mut Session, out: Pointer<u64>, size: usize, flags: u32) -> Result {
    Code::INVALID_VALUE.unless(flags < 8)?;
    out.write_new(|| if size == 0 { Ok(0) } else { on_host(s, size, Memory::Pinned, flags) })
}

pub(crate) fn register(s: &mut Session, start: Untyped, size: usize, flags: u32) -> Result {
    let context = s.current()?;
    Code::INVALID_VALUE.unless(size > 0 && flags < 16)?;
    let start = start.check(size)?;
    s.run_in_background()?;
    // SAFETY: the program must keep registered memory until it has unregistered it.
    let address = unsafe { s.machine.map_host(start, size) };
    let address = address.map_err(|_| Code::HOST_MEMORY_ALREADY_REGISTERED)?;
    track(s, address, context, Memory::Registered, flags, None);
    Ok(())
}

/// Frees an allocation now.
pub(super) fn release(s: &mut Session, address: u64) -> Result {
    let allocation = s.allocations.remove(&address).ok_or(Code::INVALID_VALUE)?;
    s.machine.free(address)?;
    if let Some(layout) = allocation.owned {
        // SAFETY: `map_new` allocated it with this layout, and the machine has let it go.
        unsafe { dealloc(std::ptr::with_exposed_provenance_mut(address as usize), layout) };
    }
    Ok(())
}

/// As on a GPU, freeing waits for the context's work.
fn free_one_of(s: &mut Session, address: u64, kinds: &[Memory], not_found: Code) -> Result {
    s.current()?;
    if address == 0 && !kinds.contains(&Memory::Registered) {
        return Ok(());
    }
    let allocation = s.allocations.get(&address).filter(|found| kinds.contains(&found.kind));
    let context = allocation.ok_or(not_found)?.context;
    s.refuse_during_capture()?;
    s.finish_context(context)?;
    release(s, address)
}

pub(crate) fn free(s: &mut Session, address: u64) -> Result {
    free_one_of(s, address, &[Memory::Device, Memory::Managed], Code::INVALID_VALUE)
}

pub(crate) fn free_pinned(s: &mut Session, address: u64) -> Result {
    free_one_of(s, address, &[Memory::Pinned], Code::INVALID_VALUE)
}

pub(crate) fn unregister(s: &mut Session, address: u64) -> Result {
    free_one_of(s, address, &[Memory::Registered], Code::HOST_MEMORY_NOT_REGISTERED)
}
