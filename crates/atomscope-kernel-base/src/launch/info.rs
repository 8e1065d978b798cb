//! Where a kernel runs, and what that device can do.

use std::fmt;
use std::str::FromStr;

use crate::{Dim3, Error, Target};

/// One of the three places to run. It parses from, and prints as, `host`, `sim` or `gpu`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Place {
    /// This machine's CPU, running the kernel as ordinary Rust.
    Host,
    /// The simulator, running the kernel's PTX or its AMD machine code.
    Sim,
    /// An NVIDIA or AMD GPU.
    Gpu,
}

impl FromStr for Place {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text {
            "host" => Ok(Self::Host),
            "sim" => Ok(Self::Sim),
            "gpu" => Ok(Self::Gpu),
            _ => {
                Err(Error::invalid(format!("`{text}` is not a place to run: use host, sim or gpu")))
            }
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Host => "host",
            Self::Sim => "sim",
            Self::Gpu => "gpu",
        })
    }
}

/// A device's name, limits and atomic capabilities. `Display` says where a result came from.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// Where kernels really run: `Sim` too for a CUDA driver that is the simulator in disguise.
    pub place: Place,
    /// The CUDA or HIP ordinal, the simulated device's number, or the host rank.
    pub index: usize,
    /// The device's own name for itself.
    pub name: String,
    /// The compute capability, such as 90 for sm_90. The host and AMD's GPUs have none.
    pub capability: Option<u32>,
    /// The number of multiprocessors, or of rayon's threads on the host.
    pub multiprocessors: usize,
    /// The most threads in a block.
    pub max_threads: usize,
    /// The largest block along each axis.
    pub max_block_dim: Dim3,
    /// The largest grid along each axis.
    pub max_grid_dim: Dim3,
    /// The most shared memory in a block, in bytes.
    pub max_shared_bytes: usize,
    /// The most blocks in a cluster; 0 if there are no cluster launches.
    pub max_cluster_blocks: usize,
    /// Whether it can do cooperative launches.
    pub cooperative: bool,
    /// Whether `System` scope is atomic against the CPU on mapped host memory.
    pub host_atomics: bool,
    /// Whether it and the CPU may use managed memory at once, which `System` scope needs there.
    pub concurrent_managed_access: bool,
    /// Why [`Executor::auto`](crate::Executor::auto) took the host on a machine that has a GPU.
    pub passed_over: Option<String>,
    pub(crate) gfx: Option<u32>,
}

impl DeviceInfo {
    /// The architecture. The host has none.
    pub fn target(&self) -> Option<Target> {
        self.capability.map(Target::Sm).or(self.gfx.map(Target::Gfx))
    }

    /// With the limits of an sm_90 GPU, so that the host takes what a GPU would.
    pub(crate) fn new(place: Place, name: String) -> Self {
        Self {
            place,
            index: 0,
            name,
            capability: None,
            multiprocessors: 1,
            max_threads: 1024,
            max_block_dim: (1024, 1024, 64).into(),
            max_grid_dim: (i32::MAX as u32, 65535, 65535).into(),
            max_shared_bytes: 227 << 10,
            max_cluster_blocks: 8,
            cooperative: true,
            host_atomics: false,
            concurrent_managed_access: false,
            passed_over: None,
            gfx: None,
        }
    }
}

impl fmt::Display for DeviceInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { index, name, multiprocessors, .. } = self;
        let target = self.target().unwrap_or(Target::Sm(0));
        match self.place {
            Place::Host => match &self.passed_over {
                Some(reason) => write!(f, "the host ({multiprocessors} threads; {reason})"),
                None => write!(f, "the host ({multiprocessors} threads)"),
            },
            Place::Sim if self.gfx.is_some() => {
                write!(f, "simulated device {index} ({target}; races are found on the PTX)")
            }
            Place::Sim => write!(f, "simulated device {index} ({target})"),
            Place::Gpu => write!(f, "GPU {index} ({name}, {target})"),
        }
    }
}
