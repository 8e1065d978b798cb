//! Finds AMD's GPUs, and asks what they can do.

use super::api::{Api, Properties, Status};
use crate::{DeviceInfo, Error, ErrorKind, Place, Target};

/// Every GPU that AMD's HIP runtime has.
///
/// # Errors
///
/// [`ErrorKind::Unavailable`] if ROCm is not installed, or cannot start.
pub fn amd_gpus() -> Result<Vec<DeviceInfo>, Error> {
    let api = Api::get()?;
    (0..count(api)?).map(|ordinal| describe(api, ordinal)).collect()
}

pub(super) fn count(api: &Api) -> Result<usize, Error> {
    let mut count = 0;
    // SAFETY: it starts the runtime, and writes one integer.
    match unsafe { (api.hipGetDeviceCount)(&raw mut count) }.ok() {
        Ok(()) => Ok(count as usize),
        Err(Status::NO_DEVICE) => Ok(0),
        Err(status) => {
            let message = format!("HIP cannot start ({})", api.name(status));
            Err(Error::new(ErrorKind::Unavailable, message))
        }
    }
}

pub(super) fn describe(api: &Api, ordinal: usize) -> Result<DeviceInfo, Error> {
    let mut all = Properties([0; _]);
    // SAFETY: it fills a structure of this size.
    let asked = unsafe { (api.hipGetDevicePropertiesR0600)(&raw mut all, ordinal as i32) };
    asked.ok().map_err(|status| api.error(status))?;
    // As in `gfx942:sramecc+:xnack-`.
    let (name, arch) = (all.text(Properties::NAME), all.text(Properties::ARCH));
    let Some(Ok(Target::Gfx(gfx))) = arch.split(':').next().map(str::parse) else {
        let message = format!("HIP's GPU {ordinal} ({name}) has the unknown architecture `{arch}`");
        return Err(Error::new(ErrorKind::Unavailable, message));
    };
    let dim = |offset| [0, 4, 8].map(|axis| all.number(offset + axis)).into();
    // A stand-in for the library must never pass for hardware.
    let place = if name.to_lowercase().contains("simulated") { Place::Sim } else { Place::Gpu };
    Ok(DeviceInfo {
        index: ordinal,
        gfx: Some(gfx),
        multiprocessors: all.number(Properties::MULTIPROCESSORS) as usize,
        max_threads: all.number(Properties::MAX_THREADS) as usize,
        max_block_dim: dim(Properties::MAX_BLOCK),
        max_grid_dim: dim(Properties::MAX_GRID),
        max_shared_bytes: all.number(Properties::SHARED_BYTES) as usize,
        max_cluster_blocks: 0,
        cooperative: all.number(Properties::COOPERATIVE) != 0,
        host_atomics: all.number(Properties::HOST_ATOMICS) != 0,
        concurrent_managed_access: all.number(Properties::CONCURRENT_MANAGED_ACCESS) != 0,
        ..DeviceInfo::new(place, name)
    })
}
