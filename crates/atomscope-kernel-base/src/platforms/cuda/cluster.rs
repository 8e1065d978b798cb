//! The launch of clusters, which cudarc binds only if it was built beside CUDA 11.8 or later.
//!
//! What matters is the driver at run time, so the call is declared here and looked up there.

use std::ffi::c_void;
use std::ptr;
use std::sync::LazyLock;

use cudarc::driver::DriverError;
use cudarc::driver::sys::{self, CUfunction, CUresult, CUstream};

use crate::{Dim3, Grid};

/// `CUlaunchConfig`.
#[repr(C)]
struct Config {
    blocks: [u32; 3],
    threads: [u32; 3],
    shared_bytes: u32,
    stream: CUstream,
    attributes: *const Attribute,
    attribute_count: u32,
}

/// `CUlaunchAttribute`, whose value is a union of 64 bytes.
#[repr(C, align(8))]
struct Attribute {
    id: u32,
    padding: u32,
    value: [u32; 16],
}

const COOPERATIVE: u32 = 2;
const CLUSTER_DIMENSION: u32 = 4;

impl Attribute {
    fn new(id: u32, words: &[u32]) -> Self {
        let mut value = [0; 16];
        value[..words.len()].copy_from_slice(words);
        Self { id, padding: 0, value }
    }
}

type LaunchKernelEx =
    unsafe extern "C" fn(*const Config, CUfunction, *mut *mut c_void, *mut *mut c_void) -> CUresult;

/// # Safety
///
/// The parameters are the function's, and the stream's context is current.
pub(super) unsafe fn launch(
    function: CUfunction,
    grid: &Grid,
    cluster: Dim3,
    shared_bytes: u32,
    stream: CUstream,
    parameters: &mut [*mut c_void],
) -> Result<(), DriverError> {
    static LAUNCH: LazyLock<Option<LaunchKernelEx>> = LazyLock::new(|| {
        // SAFETY: the driver is loaded for good, and this is the symbol's type.
        unsafe { sys::culib().get(b"cuLaunchKernelEx\0") }.ok().map(|symbol| *symbol)
    });
    // Any driver for a GPU that has clusters has it.
    let launch = LAUNCH.ok_or(DriverError(CUresult::CUDA_ERROR_NOT_SUPPORTED))?;
    let attributes = [
        Attribute::new(CLUSTER_DIMENSION, &<[u32; 3]>::from(cluster)),
        Attribute::new(COOPERATIVE, &[1]),
    ];
    let config = Config {
        blocks: grid.blocks().into(),
        threads: grid.threads().into(),
        shared_bytes,
        stream,
        attributes: attributes.as_ptr(),
        attribute_count: 1 + u32::from(grid.is_cooperative()),
    };
    // SAFETY: the caller's promise. The driver copies all of it before it returns.
    unsafe { launch(&config, function, parameters.as_mut_ptr(), ptr::null_mut()) }.result()
}
