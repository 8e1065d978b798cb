//! Ready-made kernels over buffers. Each runs on the executor that owns its input, and picks its
//! own grid and method.
//!
//! ```
//! use atomscope_kernel::Executor;
//! use atomscope_patterns::{launch, op::{Add, Max}};
//!
//! let exec = Executor::host();
//! let (keys, values) = (exec.upload(&[2u32, 0, 2])?, exec.upload(&[1.5f32, 2.0, 4.0])?);
//!
//! let mut counts = exec.zeros::<u32>(3)?;
//! launch::histogram(&keys, &mut counts)?;
//! assert_eq!(counts.download()?, [1, 0, 2]);
//!
//! let mut sums = exec.zeros::<f32>(3)?;
//! launch::scatter(Add, &keys, &values, &mut sums)?;
//! assert_eq!(sums.download()?, [2.0, 0.0, 5.5]);
//!
//! let mut peaks = exec.zeros::<f32>(2)?;
//! launch::reduce_segments(Max, &values, &[0, 2, 3], &mut peaks)?;
//! assert_eq!(peaks.download()?, [2.0, 4.0]);
//! # Ok::<(), atomscope_patterns::Error>(())
//! ```
//!
//! [`Compiled`], [`Index`] and [`Key`] list the types. Their atomics have `Device` scope, so no
//! other device may use a target meanwhile. On the host executor they are the functions of
//! [`host`](crate::host).

#[cfg(not(atomscope_device))]
mod compiled;
#[cfg(not(atomscope_device))]
mod folds;
mod kernels;
#[cfg(not(atomscope_device))]
mod plan;
#[cfg(not(atomscope_device))]
mod ranked;
mod scan_kernels;
#[cfg(not(atomscope_device))]
mod scans;

#[cfg(not(atomscope_device))]
pub use {
    compiled::{Compiled, Index, Key},
    folds::{histogram, reduce, reduce_into, reduce_segments, scatter, scatter_at},
    ranked::{Ranked, Scans},
    scans::{arg_max, arg_min, exclusive_scan, inclusive_scan, select, select_in_place},
};
