//! Calls that need no device.

use crate::abi::{Code, Pointer, Result};
use crate::driver::version;

pub(crate) const NAME: usize = 0;
pub(crate) const DESCRIPTION: usize = 1;

pub(crate) fn error_text<const WHICH: usize>(number: i32, out: Pointer<usize>) -> Result {
    let texts = Code::texts(number);
    out.write(texts.map_or(0, |texts| texts[WHICH].as_ptr().expose_provenance()))?;
    Code::INVALID_VALUE.unless(texts.is_some())
}

pub(crate) fn driver_version(out: Pointer<u32>) -> Result {
    out.write(version::claimed())
}
