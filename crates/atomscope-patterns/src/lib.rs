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
//! | find an extreme's place | [`ArgMin`], [`ArgMax`] | [`launch::arg_min`] | [`host::arg_min`] |
//! | scan | [`inclusive_scan`], [`block_scan`], [`warp_scan`] | [`launch::inclusive_scan`] | [`host::inclusive_scan`] |
//! | keep some, in order | [`select`], [`block_select`], [`warp_select`] | [`launch::select`] | [`host::select`] |
//! | sum floats exactly | an [`ExactSum`] as the target | an [`ExactTotal`] | an [`ExactTotal`] |
//! | look up by key | [`Map`], [`Set`] | [`MapBuffer`], [`SetBuffer`] | |
//! | hand over items | [`Queue`] | [`QueueBuffer`] | |
//! | collect | [`Append`], [`Bitset`] | | |
//! | wait | [`PeerBarrier`], [`GridBarrier`], [`Latch`], [`Semaphore`] | | |
//! | exclude | [`Mutex`] | | |
//! | trace | [`DebugLog`] | | [`Log`] reads it |
//!
//! Reductions, histograms and scatters combine into what the target already holds, with relaxed
//! atomics. Read the result after the launch, or after a barrier that covers all who contribute.
//!
//! This crate owns those algorithms. It uses only the public interfaces of `atomscope` and
//! `atomscope-kernel`, and rayon on the host.

#![cfg_attr(atomscope_device, no_std, feature(asm_experimental_arch), allow(unused_features))]
#![cfg_attr(target_arch = "amdgpu", feature(stdarch_amdgpu))]

mod backends;
mod bits;
mod containers;
#[cfg(not(atomscope_device))]
mod error;
mod exact;
#[cfg(not(atomscope_device))]
pub mod host;
pub mod launch;
mod log;
mod reduce;
mod scan;
mod sync;

atomscope_kernel::embed_ptx!();

#[doc(no_inline)]
pub use atomscope::op;
pub use containers::{
    Append, Bitset, Full, Map, MapEraser, MapReader, Queue, Set, SetEraser, SetReader,
};
pub use exact::{ExactFloat, ExactSum, ExactTotal};
pub use log::{DebugLog, LogValue};
pub use reduce::{
    ArgMax, ArgMin, Combine, Fold, Indexed, Operator, OutOfRange, Reduction, Scatter, Scratch,
    Target, Total, block_reduce, for_each, histogram, reduce, reduce_if, reduce_segments,
    warp_combine, warp_reduce,
};
pub use scan::{
    Input, Prefix, block_scan, block_select, exclusive_scan, inclusive_scan, scan_words, select,
    warp_scan, warp_select,
};
pub use sync::{GridBarrier, Latch, MissingRank, Mutex, MutexGuard, PeerBarrier, Semaphore};
#[cfg(not(atomscope_device))]
pub use {
    containers::{MapBuffer, QueueBuffer, SetBuffer},
    error::Error,
    log::{Log, LogEntry},
};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
