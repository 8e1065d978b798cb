//! Copies. They wait just where NVIDIA's reference says that they do, since each wait orders work.

use std::mem::ManuallyDrop;
use std::ptr::NonNull;

use crate::abi::{Code, Pointer, Result, Untyped};
use crate::driver::work::{Extent, Side, Work};
use crate::driver::{Handle, Session, Stream, report};

/// Stands for the stream of a call that has none: the default one, with a wait if host memory is
/// involved.
pub(crate) const AT_ONCE: Handle = Handle::MAX;

/// `CUmemorytype`.
pub(crate) const HOST: u32 = 1;
pub(crate) const DEVICE: u32 = 2;
pub(crate) const ARRAY: u32 = 3;
pub(crate) const UNIFIED: u32 = 4;

impl Side {
    /// Checks that all of `extent` is memory of this type.
    pub(super) fn new(
        s: &Session,
        memory_type: u32,
        start: Untyped,
        [pitch, rows_in_slice]: [usize; 2],
        extent: Extent,
    ) -> Result<Self> {
        let [width, height, depth] = extent;
        let rows_fit = (height == 1 && depth == 1 || width <= pitch)
            && (depth == 1 || height <= rows_in_slice);
        Code::INVALID_VALUE.unless(rows_fit)?;
        let last_row = (depth - 1).saturating_mul(rows_in_slice).saturating_add(height - 1);
        let span = last_row.saturating_mul(pitch).saturating_add(width);

        let known = s.machine.allocation(start.address());
        let is_on_device = known.is_some_and(|range| range.device.is_some());
        let fits = match (memory_type, known) {
            (ARRAY, _) => return Err(report::unsupported("a copy to or from a CUDA array")),
            (HOST, _) if is_on_device => false,
            (HOST | DEVICE | UNIFIED, Some(range)) => {
                span as u64 <= range.address + range.len - start.address()
            }
            (HOST | UNIFIED, None) => start.check(span).is_ok(),
            _ => false,
        };
        Code::INVALID_VALUE.unless(fits)?;
        Ok(Self { start, is_pageable: known.is_none(), is_on_device, pitch, rows_in_slice })
    }
}

/// Gives a copy or a fill to a stream. With none, it waits if it reaches the host's memory.
pub(super) fn submit(s: &mut Session, given: Handle, work: &Work) -> Result {
    let handle = if given == AT_ONCE { 0 } else { given };
    if given != AT_ONCE && s.capture(handle, work)? {
        return Ok(());
    }
    let stream = s.queue(handle)?;
    let is_on_device = match *work {
        Work::Copy { to, from, extent } if to.is_pageable || from.is_pageable => {
            with_pageable(s, to, from, extent, stream).map(|()| false)?
        }
        Work::Copy { to, from, .. } => {
            s.enqueue(stream, work).map(|()| to.is_on_device && from.is_on_device)?
        }
        Work::Fill { to, .. } => s.enqueue(stream, work).map(|()| to.is_on_device)?,
        _ => true,
    };
    if given == AT_ONCE && !is_on_device { s.finish(stream) } else { Ok(()) }
}

/// The program may use pageable memory as soon as the call returns.
fn with_pageable(s: &mut Session, to: Side, from: Side, extent: Extent, stream: Stream) -> Result {
    let width = extent[0];
    if to.is_pageable && from.is_pageable {
        s.finish(stream)?;
    }
    for (to_row, from_row) in to.rows(extent).zip(from.rows(extent)) {
        match (to.is_pageable, from.is_pageable) {
            (true, true) => to_row.write_bytes(&from_row.read_bytes(width)?)?,
            (true, false) => download(s, to_row, from_row.address(), width, stream)?,
            (false, _) => {
                s.machine.fill(stream.queue, to_row.address(), from_row.bytes(width)?, 1)?
            }
        }
        s.queued(if from.is_pageable { width as u64 } else { 0 });
    }
    Ok(())
}

/// Goes through a mapped buffer, so that the read is checked against other streams.
fn download(s: &mut Session, to: Untyped, from: u64, size: usize, stream: Stream) -> Result {
    let mut buffer = ManuallyDrop::new(vec![0u8; size]);
    // SAFETY: the buffer is left alone until it is unmapped below, and a panic would leak it.
    let address = unsafe { s.machine.map_host(NonNull::from(&mut buffer[..]).cast(), size) }?;
    let copied = s.machine.copy(stream.queue, address, from, size as u64).map_err(Code::from);
    let copied = copied.and_then(|()| s.finish(stream));
    s.machine.free(address)?;
    let buffer = ManuallyDrop::into_inner(buffer);
    copied.and_then(|()| to.write_bytes(&buffer))
}

/// One end of a copy, as the program describes it.
#[derive(Clone, Copy)]
pub(crate) struct End {
    memory_type: u32,
    start: Untyped,
    /// The pitch, and the rows in a slice.
    layout: [usize; 2],
}

impl End {
    /// The part of pitched memory that starts at a corner, whose x is in bytes.
    pub(crate) fn new(
        memory_type: u32,
        base: Untyped,
        [x, y, z]: Extent,
        layout: [usize; 2],
    ) -> Self {
        let row = z.saturating_mul(layout[1]).saturating_add(y);
        Self { memory_type, start: base.at(row.saturating_mul(layout[0])).at(x), layout }
    }
}

/// A copy, as the program describes it.
#[derive(Clone, Copy)]
pub(crate) struct Transfer {
    /// Where to, and where from.
    pub ends: [End; 2],
    pub extent: Extent,
}

impl Transfer {
    pub(crate) fn linear(ends: [(u32, Untyped); 2], size: usize) -> Self {
        let ends = ends.map(|(memory_type, start)| End::new(memory_type, start, [0; 3], [0; 2]));
        Self { ends, extent: [size, 1, 1] }
    }

    pub(crate) fn work(self, s: &Session) -> Result<Work> {
        let Self { ends, extent } = self;
        if extent.contains(&0) {
            return Ok(Work::Nothing);
        }
        let [to, from] =
            ends.map(|end| Side::new(s, end.memory_type, end.start, end.layout, extent));
        Ok(Work::Copy { to: to?, from: from?, extent })
    }

    pub(crate) fn start(self, s: &mut Session, stream: Handle) -> Result {
        check_stream(s, stream)?;
        self.work(s).and_then(|work| submit(s, stream, &work))
    }
}

/// A fault or a bad stream is named before a bad address.
pub(super) fn check_stream(s: &mut Session, stream: Handle) -> Result {
    s.stream(if stream == AT_ONCE { 0 } else { stream }).map(drop)
}

fn linear(s: &mut Session, ends: [(u32, Untyped); 2], size: usize, stream: Handle) -> Result {
    Transfer::linear(ends, size).start(s, stream)
}

pub(crate) fn any(
    s: &mut Session,
    to: Untyped,
    from: Untyped,
    size: usize,
    stream: Handle,
) -> Result {
    linear(s, [(UNIFIED, to), (UNIFIED, from)], size, stream)
}

pub(crate) fn to_device(
    s: &mut Session,
    to: Untyped,
    from: Untyped,
    size: usize,
    stream: Handle,
) -> Result {
    linear(s, [(DEVICE, to), (HOST, from)], size, stream)
}

pub(crate) fn to_host(
    s: &mut Session,
    to: Untyped,
    from: Untyped,
    size: usize,
    stream: Handle,
) -> Result {
    linear(s, [(HOST, to), (DEVICE, from)], size, stream)
}

pub(crate) fn on_device(
    s: &mut Session,
    to: Untyped,
    from: Untyped,
    size: usize,
    stream: Handle,
) -> Result {
    linear(s, [(DEVICE, to), (DEVICE, from)], size, stream)
}

pub(crate) fn peer(
    s: &mut Session,
    to: Untyped,
    to_context: Handle,
    from: Untyped,
    from_context: Handle,
    size: usize,
    stream: Handle,
) -> Result {
    s.usable(to_context).and(s.usable(from_context))?;
    if stream != AT_ONCE {
        return on_device(s, to, from, size, stream);
    }
    // With no stream it is ordered against the earlier and the later work of both contexts.
    s.finish_context(to_context).and_then(|()| s.finish_context(from_context))?;
    on_device(s, to, from, size, 0)?;
    s.queue(0).and_then(|stream| s.finish(stream))
}

/// The fields that say where an end of a pitched copy is.
#[derive(Clone, Copy)]
#[repr(C)]
struct Place {
    memory_type: u32,
    host: Untyped,
    device: Untyped,
    array: usize,
}

impl Place {
    fn end(self, corner: Extent, layout: [usize; 2]) -> End {
        let base = if self.memory_type == HOST { self.host } else { self.device };
        End::new(self.memory_type, base, corner, layout)
    }
}

/// `CUDA_MEMCPY2D`.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Rectangle {
    from: RectangleEnd,
    to: RectangleEnd,
    extent: [usize; 2],
}

#[derive(Clone, Copy)]
#[repr(C)]
struct RectangleEnd {
    corner: [usize; 2],
    place: Place,
    pitch: usize,
}

pub(crate) fn rectangle(s: &mut Session, shape: Pointer<Rectangle>, stream: Handle) -> Result {
    let Rectangle { from, to, extent: [width, height] } = shape.read()?;
    let ends = [to, from]
        .map(|RectangleEnd { corner: [x, y], place, pitch }| place.end([x, y, 0], [pitch, 0]));
    Transfer { ends, extent: [width, height, 1] }.start(s, stream)
}

/// `CUDA_MEMCPY3D`.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Cuboid {
    from: CuboidEnd,
    to: CuboidEnd,
    extent: Extent,
}

#[derive(Clone, Copy)]
#[repr(C)]
struct CuboidEnd {
    corner: [usize; 3],
    level_of_detail: usize,
    place: Place,
    reserved: usize,
    layout: [usize; 2],
}

impl Cuboid {
    pub(super) fn copy(self) -> Transfer {
        let ends = [self.to, self.from].map(|end| end.place.end(end.corner, end.layout));
        Transfer { ends, extent: self.extent }
    }
}

pub(crate) fn cuboid(s: &mut Session, shape: Pointer<Cuboid>, stream: Handle) -> Result {
    shape.read()?.copy().start(s, stream)
}
