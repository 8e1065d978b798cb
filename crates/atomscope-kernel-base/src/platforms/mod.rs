//! The places to run, each a `Platform`, and the choice among them.

mod amd;
pub(crate) mod cuda;
pub(crate) mod hip;
mod host;
pub(crate) mod sim;

use std::ops::RangeInclusive;

use cuda::Gpus;
use hip::AmdGpus;
use host::Host;

use crate::launch::settings;
use crate::{Devices, Error, ErrorKind, Executor, Place, Simulator};

impl Executor {
    /// The host, on rayon's current thread pool.
    pub fn host() -> Self {
        Self::first_of(Host::new(1, None))
    }

    /// The simulator, with checking on. [`Simulator`] has the settings.
    ///
    /// # Errors
    ///
    /// If `ATOMSCOPE_SEED` or `ATOMSCOPE_TARGET` cannot be used.
    pub fn sim() -> Result<Self, Error> {
        Simulator::new().executor()
    }

    /// The GPU with this ordinal, on a stream of its own: NVIDIA's if the CUDA driver has any,
    /// and otherwise AMD's.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Unavailable`] if there is no driver or no such GPU.
    pub fn gpu(ordinal: usize) -> Result<Self, Error> {
        Self::gpus(ordinal..=ordinal)
    }

    /// The AMD GPU with this HIP ordinal, whatever else the machine has.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Unavailable`] if ROCm is not installed, or there is no such GPU.
    pub fn amd_gpu(ordinal: usize) -> Result<Self, Error> {
        AmdGpus::open(ordinal..=ordinal).map(Self::first_of)
    }

    fn gpus(ordinals: RangeInclusive<usize>) -> Result<Self, Error> {
        let nvidia = match Gpus::open(ordinals.clone()) {
            Err(error) if cuda::count().unwrap_or(0) == 0 => error,
            opened => return opened.map(Self::first_of),
        };
        AmdGpus::open(ordinals).map(Self::first_of).map_err(|amd| match hip::amd_gpus() {
            Ok(gpus) if !gpus.is_empty() => amd,
            _ => Error::new(ErrorKind::Unavailable, format!("{nvidia}. As for AMD, {amd}")),
        })
    }

    /// The first device in that place.
    ///
    /// # Errors
    ///
    /// As for [`sim`](Self::sim) and [`gpu`](Self::gpu).
    pub fn new(place: Place) -> Result<Self, Error> {
        match place {
            Place::Host => Ok(Self::host()),
            Place::Sim => Self::sim(),
            Place::Gpu => Self::gpu(0),
        }
    }

    /// The place that `ATOMSCOPE_ON` names; without it, the first NVIDIA GPU that can run a
    /// kernel, else the host. An AMD GPU is taken only for `ATOMSCOPE_ON=gpu`, since a program has
    /// no code for one unless it was built with some.
    ///
    /// A kernel needs sm_70, and the driver of CUDA 12.4. If a GPU is passed over for want of
    /// those, the host's executor prints with the reason.
    ///
    /// # Errors
    ///
    /// If the variable is not `host`, `sim` or `gpu`, or a GPU that is wanted cannot be used.
    pub fn auto() -> Result<Self, Error> {
        if let Some(place) = settings::place()? {
            return Self::new(place);
        }
        match cuda::first_usable() {
            Ok(ordinal) => Self::gpu(ordinal),
            Err(passed_over) => Ok(Self::first_of(Host::new(1, passed_over))),
        }
    }
}

impl Devices {
    /// The first `count` devices in that place.
    ///
    /// # Errors
    ///
    /// Unless `count` is from 1 to [`MAX_PEERS`](crate::MAX_PEERS); or if there are fewer GPUs, or two of them
    /// cannot reach each other's memory.
    pub fn new(place: Place, count: usize) -> Result<Self, Error> {
        Self::check_count(count)?;
        match place {
            Place::Host => Ok(Self::of(&Executor::first_of(Host::new(count, None)))),
            Place::Sim => Simulator::new().devices(count),
            Place::Gpu => Ok(Self::of(&Executor::gpus(0..=count - 1)?)),
        }
    }
}
