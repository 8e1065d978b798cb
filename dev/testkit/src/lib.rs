//! Attributes and helpers for atomscope's own tests. It is not published.
//!
//! A test that needs a tool says so with [`macro@needs`], and shows as ignored, never as passed,
//! where the tool is missing. The helpers panic with the tool's own output when they fail.
//!
//! Any crate here may have it as a dev-dependency, so it depends on `atomscope-build` alone.

pub mod clang;
pub mod cuda;
pub mod device;
pub mod programs;
pub mod refused;

use std::process::Command;

use atomscope_build::internal::{Home, Python};
pub use atomscope_testkit_macros::{needs, on_executors};

/// Python, able to import NVIDIA's `cuda.bindings`. Needs `python`.
pub fn python() -> Command {
    let python = Python::find().unwrap();
    python.command(&python.install_directory(&Home::locate().unwrap(), Python::CUDA_BINDINGS))
}

/// Whether to run a whole matrix, as `cargo xtask test --full` asks, and not only its fixed sample.
pub fn full() -> bool {
    atomscope_build::internal::setting("ATOMSCOPE_FULL")
}
