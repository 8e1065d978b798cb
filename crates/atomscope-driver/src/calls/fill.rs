//! Memsets, of elements of `SIZE` bytes.

use super::copy::{self, AT_ONCE, DEVICE, Side};
use crate::abi::{Code, Result, Untyped};
use crate::driver::{Handle, Session};

pub(crate) fn rows<const SIZE: usize>(
    s: &mut Session,
    to: Untyped,
    pitch: usize,
    value: u32,
    width: usize,
    height: usize,
    given: Handle,
) -> Result {
    let stream = copy::queue(s, given)?;
    if width == 0 || height == 0 {
        return Ok(());
    }
    Code::INVALID_VALUE.unless((to.address() as usize | pitch).is_multiple_of(SIZE))?;
    let extent = [width.saturating_mul(SIZE), height, 1];
    let side = Side::new(s, DEVICE, to, [pitch, 0], extent)?;
    for row in side.rows(extent) {
        s.machine.fill(stream.queue, row.address(), &value.to_le_bytes()[..SIZE], width as u64)?;
        s.queued(0);
    }
    copy::conclude(s, given, stream, &[side])
}

pub(crate) fn rows_at_once<const SIZE: usize>(
    s: &mut Session,
    to: Untyped,
    pitch: usize,
    value: u32,
    width: usize,
    height: usize,
) -> Result {
    rows::<SIZE>(s, to, pitch, value, width, height, AT_ONCE)
}

pub(crate) fn row<const SIZE: usize>(
    s: &mut Session,
    to: Untyped,
    value: u32,
    count: usize,
    stream: Handle,
) -> Result {
    rows::<SIZE>(s, to, 0, value, count, 1, stream)
}

pub(crate) fn row_at_once<const SIZE: usize>(
    s: &mut Session,
    to: Untyped,
    value: u32,
    count: usize,
) -> Result {
    row::<SIZE>(s, to, value, count, AT_ONCE)
}
