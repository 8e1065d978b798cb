//! The instructions that Rust does not emit by itself. This is the one file that picks a vendor.

#[cfg(target_arch = "nvptx64")]
mod cuda;

#[cfg(target_arch = "nvptx64")]
pub(crate) use cuda::{extreme, reduce_words};

#[cfg(not(target_arch = "nvptx64"))]
compile_error!("atomscope-patterns has no back end for this GPU: build for an NVIDIA target");
