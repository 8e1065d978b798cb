//! What people build from atomics, written once for the host, the simulator and a GPU.
//!
//! ```
//! use atomscope_kernel::Executor;
//! use atomscope_patterns::{ExactTotal, launch, op::{Add, Max}};
//!
//! let exec = Executor::host(); // or `sim()`, `gpu(0)` or `auto()`
//! let values = exec.upload(&[1e30f32, 1.0, -1e30])?;
//! assert_eq!(launch::reduce(Max, &values, 0.0)?, 1e30);
//! assert_eq!(launch::reduce(Add, &values, ExactTotal::new())?.value(), 1.0);
//! # Ok::<(), atomscope_patterns::Error>(())
//! ```
//!
//! | To | In your kernel | On buffers | On slices |
//! |---|---|---|---|
//! | reduce | [`reduce`], [`reduce_if`], [`Reduction`] | [`launch::reduce`] | [`host::reduce`] |
//! | reduce by segment | [`reduce_segments`] | [`launch::reduce_segments`] | |
//! | count | [`histogram`] | [`launch::histogram`] | [`host::histogram`] |
//! | combine by index | [`Scatter`] | [`launch::scatter`] | [`host::scatter`] |
//! | sum floats exactly | an [`ExactSum`] as the target | an [`ExactTotal`] | an [`ExactTotal`] |
//! | wait | [`PeerBarrier`], [`GridBarrier`] | | |
//! | exclude | [`Mutex`] | | |
//! | trace | [`DebugLog`] | | [`Log`] reads it |
//!
//! Reductions, histograms and scatters combine into what the target already holds, with relaxed
//! atomics. Read the result after the launch, or after a barrier that covers all who contribute.
//!
//! This crate owns those algorithms. It uses only the public interfaces of `atomscope` and
//! `atomscope-kernel`, and rayon on the host.

#![cfg_attr(atomscope_device, no_std, feature(asm_experimental_arch), allow(unused_features))]

#[cfg(atomscope_device)]
mod backends;
mod bits;
#[cfg(not(atomscope_device))]
mod error;
mod exact;
#[cfg(not(atomscope_device))]
pub mod host;
pub mod launch;
mod log;
mod reduce;
mod sync;

atomscope_kernel::embed_ptx!();

#[doc(no_inline)]
pub use atomscope::op;
pub use exact::{ExactFloat, ExactSum, ExactTotal};
pub use log::{DebugLog, LogValue};
pub use reduce::{
    Combine, Fold, Operator, OutOfRange, Reduction, Scatter, Scratch, Target, Total, block_reduce,
    for_each, histogram, reduce, reduce_if, reduce_segments, warp_combine, warp_reduce,
};
pub use sync::{GridBarrier, MissingRank, Mutex, MutexGuard, PeerBarrier};
#[cfg(not(atomscope_device))]
pub use {
    error::Error,
    log::{Log, LogEntry},
};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
