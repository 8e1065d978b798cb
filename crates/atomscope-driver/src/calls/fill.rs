//! Memsets, of elements of `SIZE` bytes.

use super::copy::{self, AT_ONCE, DEVICE};
use crate::abi::{Code, Result, Untyped};
use crate::driver::work::{Side, Work};
use crate::driver::{Handle, Session};

pub(super) fn prepare(
    s: &Session,
    to: Untyped,
    pitch: usize,
    pattern: &[u8],
    [width, height]: [usize; 2],
) -> Result<Work> {
    if width == 0 || height == 0 {
        return Ok(Work::Nothing);
    }
    Code::INVALID_VALUE.unless((to.address() as usize | pitch).is_multiple_of(pattern.len()))?;
    let extent = [width.saturating_mul(pattern.len()), height, 1];
    let to = Side::new(s, DEVICE, to, [pitch, 0], extent)?;
    Ok(Work::Fill { to, extent, pattern: pattern.into() })
}

pub(crate) fn rows<const SIZE: usize>(
    s: &mut Session,
    to: Untyped,
    pitch: usize,
    value: u32,
    width: usize,
    height: usize,
    given: Handle,
) -> Result {
    copy::check_stream(s, given)?;
    let work = prepare(s, to, pitch, &value.to_le_bytes()[..SIZE], [width, height])?;
    copy::submit(s, given, &work)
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
