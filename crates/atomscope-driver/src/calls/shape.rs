//! The shape of a launch, as a program describes it.

use atomscope_sim::Launch;

use crate::abi::{Code, Pointer, Result};
use crate::driver::{Handle, report};

/// `CUlaunchConfig`.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Config {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub shared_bytes: u32,
    pub stream: Handle,
    pub attributes: Pointer<Attribute>,
    pub attribute_count: u32,
}

/// `CUlaunchAttribute`, whose value is a union.
#[derive(Clone, Copy)]
#[repr(C, align(8))]
pub(crate) struct Attribute {
    id: u32,
    padding: u32,
    value: [u32; 16],
}

impl Config {
    pub(crate) fn shape(self) -> Result<Launch> {
        let mut launch = shape(self.grid, self.block, self.shared_bytes);
        for index in 0..self.attribute_count as usize {
            let Attribute { id, value: [x, y, z, ..], .. } = self.attributes.at(index).read()?;
            match id {
                2 => launch.cooperative = x != 0,
                4 => launch.cluster = Some([x, y, z]),
                6 => launch.dependent = x != 0,
                // These tune caches and scheduling.
                0 | 1 | 5 | 8..=11 | 14 | 16 => {}
                7 | 12 | 13 => return Err(report::unsupported(&format!("launch attribute {id}"))),
                _ => return Err(Code::INVALID_VALUE),
            }
        }
        Ok(launch)
    }
}

pub(crate) fn shape(grid: [u32; 3], block: [u32; 3], shared_bytes: u32) -> Launch {
    let mut launch = Launch::new(grid, block);
    launch.shared_bytes = shared_bytes;
    launch
}

pub(crate) fn volume(dimensions: [u32; 3]) -> u32 {
    dimensions.into_iter().fold(1, u32::saturating_mul)
}
