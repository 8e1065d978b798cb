//! Allocations, copies, fills and symbols, where the runtime's form is not the driver's.

use super::errors::{INVALID_DIRECTION, INVALID_PITCH};
use super::{device, registry};
use crate::abi::{Code, Pointer, Result, Untyped};
use crate::calls::copy::{self, ARRAY, DEVICE, End, HOST, Transfer, UNIFIED};
use crate::calls::pointer::Facts;
use crate::calls::{fill, memory};
use crate::driver::{Handle, Session};

/// `cudaExtent`, with its width in bytes.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Extent([usize; 3]);

/// `cudaPitchedPtr`.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Pitched {
    start: Untyped,
    pitch: usize,
    width: usize,
    height: usize,
}

/// The driver refuses a size of 0, for which the runtime gives a null pointer.
pub(crate) fn alloc(s: &mut Session, out: Pointer<u64>, size: u64) -> Result {
    if size == 0 { out.write(0) } else { memory::alloc(s, out, size) }
}

pub(crate) fn alloc_managed(s: &mut Session, out: Pointer<u64>, size: usize, flags: u32) -> Result {
    if size == 0 { out.write(0) } else { memory::alloc_managed(s, out, size, flags) }
}

pub(crate) fn alloc_pitched(
    s: &mut Session,
    out: Pointer<u64>,
    pitch: Pointer<u64>,
    width: u64,
    height: u64,
) -> Result {
    if width == 0 || height == 0 {
        return pitch.write(0).and(out.write(0));
    }
    memory::alloc_pitched(s, out, pitch, width, height, 4)
}

pub(crate) fn alloc_cuboid(s: &mut Session, out: Pointer<u64>, extent: Extent) -> Result {
    let [width, height, depth] = extent.0.map(|side| side as u64);
    out.at(2).write(width)?;
    out.at(3).write(height)?;
    alloc_pitched(s, out, out.at(1), width, height.saturating_mul(depth))
}

/// `cudaPointerAttributes`, less the spare words of CUDA 13.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Attributes {
    kind: u32,
    device: i32,
    on_device: u64,
    on_host: u64,
}

pub(crate) fn attributes(s: &mut Session, out: Pointer<Attributes>, address: u64) -> Result {
    const MANAGED: u32 = 3;
    const NO_DEVICE: i32 = -2;
    out.write(match Facts::of(s, address) {
        Ok(Facts { memory_type, on_device, on_host, is_managed, device, .. }) => {
            let kind = if is_managed { MANAGED } else { memory_type };
            Attributes { kind, device: device as i32, on_device, on_host }
        }
        Err(_) => Attributes { kind: 0, device: NO_DEVICE, on_device: 0, on_host: address },
    })
}

/// The types of memory that a `cudaMemcpyKind` copies to and from.
fn types(kind: u32) -> Result<[u32; 2]> {
    let types =
        [[HOST, HOST], [DEVICE, HOST], [HOST, DEVICE], [DEVICE, DEVICE], [UNIFIED, UNIFIED]];
    types.get(kind as usize).copied().ok_or(INVALID_DIRECTION)
}

pub(super) fn linear(to: Untyped, from: Untyped, size: usize, kind: u32) -> Result<Transfer> {
    let [to_type, from_type] = types(kind)?;
    Ok(Transfer::linear([(to_type, to), (from_type, from)], size))
}

pub(crate) fn copy(
    s: &mut Session,
    to: Untyped,
    from: Untyped,
    size: usize,
    kind: u32,
    stream: Handle,
) -> Result {
    linear(to, from, size, kind)?.start(s, stream)
}

pub(crate) fn copy_peer(
    s: &mut Session,
    to: Untyped,
    to_device: u32,
    from: Untyped,
    from_device: u32,
    size: usize,
    stream: Handle,
) -> Result {
    let (to_context, from_context) =
        (device::primary(s, to_device)?, device::primary(s, from_device)?);
    copy::peer(s, to, to_context, from, from_context, size, stream)
}

pub(crate) fn copy_rectangle(
    s: &mut Session,
    to: Untyped,
    to_pitch: usize,
    from: Untyped,
    from_pitch: usize,
    width: usize,
    height: usize,
    kind: u32,
    stream: Handle,
) -> Result {
    let [to_type, from_type] = types(kind)?;
    INVALID_PITCH.unless(width <= to_pitch.min(from_pitch) || height == 0)?;
    let ends = [(to_type, to, to_pitch), (from_type, from, from_pitch)]
        .map(|(memory_type, start, pitch)| End::new(memory_type, start, [0; 3], [pitch, 0]));
    Transfer { ends, extent: [width, height, 1] }.start(s, stream)
}

/// `cudaMemcpy3DParms`.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Cuboid {
    from: CuboidEnd,
    to: CuboidEnd,
    extent: Extent,
    kind: u32,
}

#[derive(Clone, Copy)]
#[repr(C)]
struct CuboidEnd {
    array: usize,
    corner: [usize; 3],
    memory: Pitched,
}

impl Cuboid {
    pub(crate) fn transfer(self) -> Result<Transfer> {
        let [to_type, from_type] = types(self.kind)?;
        let ends = [(to_type, self.to), (from_type, self.from)].map(|(memory_type, end)| {
            let Pitched { start, pitch, height, .. } = end.memory;
            End::new(
                if end.array == 0 { memory_type } else { ARRAY },
                start,
                end.corner,
                [pitch, height],
            )
        });
        Ok(Transfer { ends, extent: self.extent.0 })
    }
}

pub(crate) fn copy_cuboid(s: &mut Session, shape: Pointer<Cuboid>, stream: Handle) -> Result {
    shape.read()?.transfer()?.start(s, stream)
}

pub(crate) fn fill_cuboid(
    s: &mut Session,
    Pitched { start, pitch, height: rows, .. }: Pitched,
    value: u32,
    Extent([width, height, depth]): Extent,
    stream: Handle,
) -> Result {
    Code::INVALID_VALUE.unless(depth <= 1 || height <= rows)?;
    (0..if width == 0 || height == 0 { 0 } else { depth }).try_for_each(|slice| {
        let to = start.at(slice.saturating_mul(rows).saturating_mul(pitch));
        fill::rows::<1>(s, to, pitch, value, width, height, stream)
    })
}

/// A copy to a variable, or else from one. `other` is its other end.
pub(super) fn with_symbol<const TO: bool>(
    s: &mut Session,
    symbol: u64,
    other: Untyped,
    size: usize,
    offset: u64,
    kind: u32,
) -> Result<Transfer> {
    let variable = registry::variable(s, symbol)?;
    INVALID_DIRECTION.unless(types(kind)?[usize::from(!TO)] != HOST)?;
    Code::INVALID_VALUE.unless(offset.saturating_add(size as u64) <= variable.len)?;
    let own = Untyped::on_device(variable.address + offset);
    if TO { linear(own, other, size, kind) } else { linear(other, own, size, kind) }
}

pub(crate) fn copy_to_symbol(
    s: &mut Session,
    symbol: u64,
    from: Untyped,
    size: usize,
    offset: u64,
    kind: u32,
    stream: Handle,
) -> Result {
    with_symbol::<true>(s, symbol, from, size, offset, kind)?.start(s, stream)
}

pub(crate) fn copy_from_symbol(
    s: &mut Session,
    to: Untyped,
    symbol: u64,
    size: usize,
    offset: u64,
    kind: u32,
    stream: Handle,
) -> Result {
    with_symbol::<false>(s, symbol, to, size, offset, kind)?.start(s, stream)
}

pub(crate) fn symbol_address(s: &mut Session, out: Pointer<u64>, symbol: u64) -> Result {
    out.write(registry::variable(s, symbol)?.address)
}

pub(crate) fn symbol_size(s: &mut Session, out: Pointer<u64>, symbol: u64) -> Result {
    out.write(registry::variable(s, symbol)?.len)
}
