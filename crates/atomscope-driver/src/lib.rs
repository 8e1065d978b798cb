//! The CUDA driver's C interface over the simulator, as a shared library for Linux.
//!
//! This crate owns what a driver adds to a device: handles, contexts, default streams, error codes
//! and symbols. Kernels, memory and checking are `atomscope-sim`'s, the only crate here that it
//! may depend on. Its Rust interface is [`Harness`], which starts a program with the library.
//!
//! `exports` has the symbols, `calls` a function for each, `driver` their shared state, and `abi`
//! the types of C. Each uses only those after it.
//! Its tests are whole programs under `atomscope run`, in `atomscope-cli`.

#[cfg(target_os = "linux")]
mod abi;
#[cfg(target_os = "linux")]
mod calls;
#[cfg(target_os = "linux")]
mod driver;
#[cfg(target_os = "linux")]
mod exports;
mod harness;

pub use harness::{Harness, Settings, Summary};
