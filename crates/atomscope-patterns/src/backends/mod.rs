//! The instructions that Rust does not emit by itself. This is the one file that picks a vendor.

#[cfg_attr(target_arch = "nvptx64", path = "cuda.rs")]
#[cfg_attr(target_arch = "amdgpu", path = "amd.rs")]
#[cfg_attr(not(atomscope_device), path = "host.rs")]
mod vendor;

pub(crate) use vendor::*;
