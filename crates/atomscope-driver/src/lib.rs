//! The CUDA driver's C interface over the simulator, as a shared library for Linux.
//!
//! This crate owns what a driver adds to a device: handles, contexts, default streams, error codes
//! and symbols. Kernels, memory and checking are `atomscope-sim`'s, the only crate here that it
//! may depend on. Its Rust interface is [`Harness`], which starts a program with the library.
//!
//! `abi` is the C boundary, `calls` has a function for each call, and `driver` their shared state.
//! Its tests are whole programs under `atomscope run`, in `atomscope-cli`.

#[cfg(target_os = "linux")]
mod abi;
#[cfg(target_os = "linux")]
mod calls;
#[cfg(target_os = "linux")]
mod driver;
mod harness;

pub use harness::{Harness, Settings, Summary};
