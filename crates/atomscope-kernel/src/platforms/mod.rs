//! The places to run, each a `Platform`, and the choice among them.

pub(crate) mod cuda;
mod host;
pub(crate) mod sim;

use cuda::Gpus;
use host::Host;

use crate::launch::settings;
use crate::{Devices, Error, ErrorKind, Executor, Place, Simulator};

impl Executor {
    /// The host, on rayon's current thread pool.
    pub fn host() -> Self {
        Self::first_of(Host::new(1))
    }

    /// The simulator, with checking on. [`Simulator`] has the settings.
    ///
    /// # Errors
    ///
    /// If `ATOMSCOPE_SEED` or `ATOMSCOPE_TARGET` cannot be used.
    pub fn sim() -> Result<Self, Error> {
        Simulator::new().executor()
    }

    /// The GPU with this CUDA ordinal, on a stream of its own.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Unavailable`] if there is no driver or no such GPU.
    pub fn gpu(ordinal: usize) -> Result<Self, Error> {
        Gpus::open(ordinal..=ordinal).map(Self::first_of)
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

    /// The place that `ATOMSCOPE_ON` names; without it, a GPU if there is one, else the host.
    ///
    /// # Errors
    ///
    /// If the variable is not `host`, `sim` or `gpu`, or a GPU that is wanted cannot be used.
    pub fn auto() -> Result<Self, Error> {
        match settings::place()? {
            Some(place) => Self::new(place),
            None => match Self::gpu(0) {
                Err(error) if error.kind() == ErrorKind::Unavailable => Ok(Self::host()),
                gpu => gpu,
            },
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
            Place::Host => Ok(Self::of(&Executor::first_of(Host::new(count)))),
            Place::Sim => Simulator::new().devices(count),
            Place::Gpu => Ok(Self::of(&Executor::first_of(Gpus::open(0..=count - 1)?))),
        }
    }
}
