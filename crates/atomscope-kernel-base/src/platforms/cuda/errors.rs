//! Says what the driver's error codes mean for a kernel.

use std::collections::BTreeSet;

use cudarc::driver::DriverError;
use cudarc::driver::sys::CUresult::*;

use crate::{Error, ErrorKind};

pub(super) fn driver(cause: DriverError) -> Error {
    let (kind, meaning) = match cause.0 {
        CUDA_ERROR_LAUNCH_FAILED | CUDA_ERROR_ILLEGAL_INSTRUCTION | CUDA_ERROR_ASSERT => (
            ErrorKind::Panic,
            "the kernel panicked or trapped, which ends this process's use of the device. \
             Run it on the host or the simulator to see the thread and the line",
        ),
        CUDA_ERROR_OUT_OF_MEMORY => (ErrorKind::OutOfMemory, "the device is out of memory"),
        CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE | CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES => (
            ErrorKind::Limit,
            "the device cannot hold that many threads at once: use fewer or smaller blocks",
        ),
        CUDA_ERROR_UNSUPPORTED_PTX_VERSION => (
            ErrorKind::InvalidPtx,
            "the CUDA driver is too old for this PTX: update it. What atomscope-build makes needs \
             the driver of CUDA 12.4 (550) at least, whatever its architecture",
        ),
        CUDA_ERROR_INVALID_PTX | CUDA_ERROR_INVALID_IMAGE | CUDA_ERROR_NO_BINARY_FOR_GPU => {
            (ErrorKind::InvalidPtx, "the CUDA driver rejected the PTX: `ptxas` will say why")
        }
        _ => (ErrorKind::Driver, "the CUDA driver failed"),
    };
    Error::new(kind, format!("{meaning} ({:?})", cause.0))
}

/// As `driver`, but a kernel's failure names the kernels that may have been running.
pub(super) fn after_launches(cause: DriverError, kernels: &BTreeSet<String>) -> Error {
    let error = driver(cause);
    let is_fault = error.kind() == ErrorKind::Panic
        || matches!(
            cause.0,
            CUDA_ERROR_ILLEGAL_ADDRESS
                | CUDA_ERROR_MISALIGNED_ADDRESS
                | CUDA_ERROR_INVALID_ADDRESS_SPACE
                | CUDA_ERROR_HARDWARE_STACK_ERROR
                | CUDA_ERROR_LAUNCH_TIMEOUT
        );
    if is_fault { error.after_kernels(kernels) } else { error }
}
