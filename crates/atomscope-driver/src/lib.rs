//! The C interfaces of CUDA's driver and runtime over the simulator, as one shared library for Linux.
//!
//! This crate owns what those add to a device: handles, contexts, default streams, graphs, error
//! codes and symbols. Kernels, memory and checking are `atomscope-sim`'s, the only crate here that
//! it may depend on. Its Rust interface is [`Harness`], which starts a program with the library,
//! and [`read_ptx`], which finds the PTX in what nvcc builds.
//!
//! `exports` has the symbols, `runtime` what the runtime does its own way, `calls` a function for
//! each of the driver's calls, `driver` their shared state, and `abi` the types of C. Each uses only
//! those after it. Its tests are whole programs under `atomscope run`, in `atomscope-cli`.

#[cfg(target_os = "linux")]
mod abi;
#[cfg(target_os = "linux")]
mod calls;
#[cfg(target_os = "linux")]
mod driver;
#[cfg(target_os = "linux")]
mod exports;
mod harness;
mod image;
#[cfg(target_os = "linux")]
mod runtime;

pub use harness::{Harness, Settings, Summary};
pub use image::read_ptx;
