//! Shows that atomscope's host code and device code agree.
//!
//! ```
//! use atomscope_kernel::Place;
//! use atomscope_parity::Suite;
//!
//! let report = Suite::new().on(Place::Sim).filter("fetch_max f32 shared").run(|_, _| {})?;
//! assert!(report.cases > 0 && report.mismatches.is_empty());
//! # Ok::<(), atomscope_parity::Error>(())
//! ```
//!
//! This crate owns the list of calls, their inputs and the verdicts. The calls are compiled for the
//! device too and depend on `atomscope` alone; the rest may use `atomscope-kernel`.

mod calls;

#[cfg(not(atomscope_device))]
mod suite;
#[cfg(not(atomscope_device))]
pub use suite::{Column, Error, Mismatch, Report, Suite, Verdict};
// For `atomscope record` and `atomscope replay`; not part of the public API.
#[cfg(not(atomscope_device))]
#[doc(hidden)]
pub use suite::Record;
