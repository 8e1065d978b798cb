//! Calls that need no device.

use crate::abi::{Code, Pointer, Result};
use crate::driver::{report, version};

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

/// The private interface. NVRTC asks for parts of it, and does without them.
pub(crate) fn export_table(_: Pointer<usize>, id: Pointer<[u8; 16]>) -> Result {
    /// The part that NVIDIA's runtime cannot start without.
    const RUNTIME: u128 = 0x6bd5fb6c_5bf4_e74a_8987_d93912fd9df9;
    if u128::from_be_bytes(id.read()?) == RUNTIME {
        report::unchecked(
            "it uses NVIDIA's own CUDA runtime, which nvcc links statically by default; build it \
             with `-cudart shared` (in CMake `CUDA_RUNTIME_LIBRARY Shared`) and with no RPATH to \
             the toolkit. cuBLAS and its kin have a runtime inside, and cannot be run",
        );
    }
    Err(report::unsupported("cuGetExportTable"))
}
