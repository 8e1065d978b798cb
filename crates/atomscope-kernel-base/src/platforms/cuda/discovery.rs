//! Finds the driver and its GPUs, and asks what they can do.

use std::sync::LazyLock;

use cudarc::driver::sys::CUdevice_attribute::*;
use cudarc::driver::sys::{self, CUdevice_P2PAttribute, CUresult};
use cudarc::driver::{CudaContext, DriverError, result};

use super::errors;
use crate::launch::module::OLDEST_CAPABILITY;
use crate::{DeviceInfo, Error, ErrorKind, Place};

/// Every GPU that the CUDA driver has. It makes no context, so it is cheap and uses no memory.
///
/// # Errors
///
/// [`ErrorKind::Unavailable`] if there is no driver, or it cannot start.
pub fn gpus() -> Result<Vec<DeviceInfo>, Error> {
    (0..count()?).map(describe).collect()
}

/// The CUDA version, as the driver gives it, that first read the PTX 8.4 of `atomscope-build`.
const OLDEST_DRIVER: i32 = 12_040;

/// The first GPU that can run a `#[kernel]`. Otherwise why none can, unless there is none at all.
pub(crate) fn first_usable() -> Result<usize, Option<String>> {
    if count().unwrap_or(0) == 0 {
        return Err(None);
    }
    let gpus = gpus().map_err(|error| error.to_string())?;
    let Some(gpu) = gpus.iter().find(|gpu| gpu.capability >= Some(OLDEST_CAPABILITY)) else {
        return Err(Some(format!("{} is older than sm_{OLDEST_CAPABILITY}", gpus[0])));
    };
    let mut version = 0;
    // SAFETY: the driver writes one integer.
    let asked = unsafe { sys::cuDriverGetVersion(&raw mut version) }.result();
    asked.map_err(|cause| errors::driver(cause).to_string())?;
    if version < OLDEST_DRIVER {
        let (major, minor) = (version / 1000, version % 1000 / 10);
        return Err(Some(format!(
            "the driver is that of CUDA {major}.{minor}, and {gpu} needs that of 12.4 (550) or later"
        )));
    }
    Ok(gpu.index)
}

pub(crate) fn count() -> Result<usize, Error> {
    // SAFETY: it opens the driver's library, which is made to be opened. cudarc would panic on any
    // other call if there is none.
    static PRESENT: LazyLock<bool> = LazyLock::new(|| unsafe { sys::is_culib_present() });
    let unavailable = |cause: &str| {
        let message = format!("{cause}. Without a GPU, run on the host or the simulator");
        Error::new(ErrorKind::Unavailable, message)
    };
    if !*PRESENT {
        return Err(unavailable(
            "the CUDA driver's library was not found: install NVIDIA's driver",
        ));
    }
    match result::init().and_then(|()| result::device::get_count()) {
        Ok(count) => Ok(count as usize),
        Err(DriverError(CUresult::CUDA_ERROR_NO_DEVICE)) => Ok(0),
        Err(DriverError(code)) => {
            Err(unavailable(&format!("the CUDA driver cannot start ({code:?})")))
        }
    }
}

pub(super) fn describe(ordinal: usize) -> Result<DeviceInfo, Error> {
    query(ordinal).map_err(errors::driver)
}

fn query(ordinal: usize) -> Result<DeviceInfo, DriverError> {
    let device = result::device::get(ordinal as i32)?;
    // SAFETY: the driver has just given us the device.
    let get = |attribute| unsafe { result::device::get_attribute(device, attribute) };
    let get = |attribute| get(attribute).map(i32::unsigned_abs);
    let dim = |x, y, z| Ok((get(x)?, get(y)?, get(z)?).into());
    let name = result::device::get_name(device)?;
    let capability = get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)? * 10
        + get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
    Ok(DeviceInfo {
        // `atomscope run` stands in for the driver, and must never pass for hardware.
        place: if name.to_lowercase().contains("simulated") { Place::Sim } else { Place::Gpu },
        index: ordinal,
        name,
        capability: Some(capability),
        multiprocessors: get(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)? as usize,
        max_threads: get(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK)? as usize,
        max_block_dim: dim(
            CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X,
            CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y,
            CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z,
        )?,
        max_grid_dim: dim(
            CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X,
            CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y,
            CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z,
        )?,
        max_shared_bytes: get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?
            .max(get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK)?)
            as usize,
        // Eight is the size that every GPU with clusters takes.
        max_cluster_blocks: if capability >= 90 { 8 } else { 0 },
        cooperative: get(CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH)? != 0,
        host_atomics: get(CU_DEVICE_ATTRIBUTE_HOST_NATIVE_ATOMIC_SUPPORTED)? != 0,
        concurrent_managed_access: get(CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS)? != 0,
        passed_over: None,
        gfx: None,
    })
}

pub(super) fn enable_peer_access(context: &CudaContext, peer: &CudaContext) -> Result<(), Error> {
    context.bind_to_thread().map_err(errors::driver)?;
    // SAFETY: both contexts are live.
    match unsafe { sys::cuCtxEnablePeerAccess(peer.cu_ctx(), 0) } {
        CUresult::CUDA_SUCCESS | CUresult::CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED => Ok(()),
        code => {
            let (from, to) = (context.ordinal(), peer.ordinal());
            let message = format!(
                "GPU {from} cannot reach the memory of GPU {to} ({code:?}): pick others with \
                 CUDA_VISIBLE_DEVICES, or give each its own `Executor::gpu`"
            );
            Err(Error::new(ErrorKind::Unavailable, message))
        }
    }
}

pub(super) fn has_peer_atomics(context: &CudaContext, peer: &CudaContext) -> bool {
    let attribute = CUdevice_P2PAttribute::CU_DEVICE_P2P_ATTRIBUTE_NATIVE_ATOMIC_SUPPORTED;
    let (from, to, mut native) = (context.cu_device(), peer.cu_device(), 0);
    // SAFETY: the devices exist, and the driver writes one integer.
    let code = unsafe { sys::cuDeviceGetP2PAttribute(&raw mut native, attribute, from, to) };
    code == CUresult::CUDA_SUCCESS && native != 0
}
