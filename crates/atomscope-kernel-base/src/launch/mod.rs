//! The host's side of a launch: executors, buffers, grids and errors.
//!
//! It knows the `Platform` trait and no platform. `platforms/` has those, and with them the
//! constructors of `Executor` and `Devices`.

pub(crate) mod arguments;
pub(crate) mod buffer;
pub(crate) mod call;
pub(crate) mod devices;
pub(crate) mod error;
pub(crate) mod executor;
pub(crate) mod grid;
pub(crate) mod info;
mod lending;
pub(crate) mod module;
pub(crate) mod platform;
pub(crate) mod raw;
pub(crate) mod settings;
mod spare;
pub(crate) mod target;
pub(crate) mod view;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// No lock here is held while a user's code runs, so poison says nothing about the data.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
