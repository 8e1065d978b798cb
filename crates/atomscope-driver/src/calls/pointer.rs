//! Questions about an address.

use atomscope_sim as sim;

use crate::abi::{Code, Pointer, Result, Untyped};
use crate::driver::{Allocation, Handle, Memory, Session, report};

/// The range that holds an address. A module's variable has no allocation of the driver's.
fn find(s: &Session, address: u64) -> Result<(sim::Allocation, Option<Allocation>)> {
    let range = s.machine.allocation(address).ok_or(Code::INVALID_VALUE)?;
    Ok((range, s.allocations.get(&range.address).copied()))
}

fn on_host(s: &Session, address: u64) -> Result<Allocation> {
    find(s, address)?
        .1
        .filter(|allocation| allocation.kind != Memory::Device)
        .ok_or(Code::INVALID_VALUE)
}

pub(crate) fn device_address(
    s: &mut Session,
    out: Pointer<u64>,
    address: u64,
    flags: u32,
) -> Result {
    Code::INVALID_VALUE.unless(flags == 0)?;
    on_host(s, address).and_then(|_| out.write(address))
}

pub(crate) fn pinned_flags(s: &mut Session, out: Pointer<u32>, address: u64) -> Result {
    out.write(on_host(s, address)?.flags)
}

pub(crate) fn range(
    s: &mut Session,
    start: Pointer<u64>,
    size: Pointer<u64>,
    address: u64,
) -> Result {
    s.current()?;
    let range = s.machine.allocation(address).ok_or(Code::NOT_FOUND)?;
    start.write_if_wanted(range.address)?;
    size.write_if_wanted(range.len)
}

/// What is known of an address. It is all zeros for one that the driver does not know.
#[derive(Default)]
pub(crate) struct Facts {
    context: Handle,
    pub memory_type: u32,
    pub on_device: u64,
    pub on_host: u64,
    id: u64,
    pub is_managed: bool,
    pub device: u32,
    start: u64,
    size: u64,
}

impl Facts {
    pub(crate) fn of(s: &Session, address: u64) -> Result<Self> {
        const HOST: u32 = 1;
        const DEVICE: u32 = 2;
        let (range, allocation) = find(s, address)?;
        let (context, kind, id) =
            allocation.map_or((0, Memory::Device, range.address), |a| (a.context, a.kind, a.id));
        Ok(Self {
            context,
            memory_type: if matches!(kind, Memory::Device | Memory::Managed) {
                DEVICE
            } else {
                HOST
            },
            on_device: address,
            on_host: if kind == Memory::Device { 0 } else { address },
            id,
            is_managed: kind == Memory::Managed,
            device: range.device.unwrap_or_else(|| s.contexts.get(context).map_or(0, |c| c.device)),
            start: range.address,
            size: range.len,
        })
    }

    fn write(&self, attribute: u32, out: Untyped) -> Result {
        match attribute {
            1 => out.cast().write(self.context),
            2 => out.cast().write(self.memory_type),
            3 => out.cast().write(self.on_device),
            4 => out.cast().write(self.on_host),
            7 => out.cast().write(self.id),
            8 => out.cast().write(u32::from(self.is_managed)),
            9 => out.cast().write(self.device),
            11 => out.cast().write(self.start),
            12 => out.cast().write(self.size),
            5..=21 => Err(report::unsupported(&format!("pointer attribute {attribute}"))),
            _ => Err(Code::INVALID_VALUE),
        }
    }
}

pub(crate) fn attribute(s: &mut Session, out: Untyped, attribute: u32, address: u64) -> Result {
    const HOST_POINTER: u32 = 4;
    let facts = Facts::of(s, address)?;
    Code::INVALID_VALUE.unless(attribute != HOST_POINTER || facts.on_host != 0)?;
    facts.write(attribute, out)
}

pub(crate) fn attributes(
    s: &mut Session,
    count: u32,
    attributes: Pointer<u32>,
    outs: Pointer<Untyped>,
    address: u64,
) -> Result {
    let facts = Facts::of(s, address).unwrap_or_default();
    (0..count as usize).try_for_each(|i| facts.write(attributes.at(i).read()?, outs.at(i).read()?))
}

/// Advice and prefetches. Managed memory is equally near to everyone, so it has nowhere to move.
pub(crate) fn placement_hint(s: &mut Session, address: u64, size: u64) -> Result {
    s.current()?;
    let facts = Facts::of(s, address)?;
    Code::INVALID_VALUE.unless(facts.is_managed && size <= facts.start + facts.size - address)
}

pub(crate) fn attach(s: &mut Session, stream: Handle, address: u64, size: u64) -> Result {
    s.stream(stream)?;
    placement_hint(s, address, size)
}
