//! The host's side of a launch: executors, buffers, grids and errors.

pub(crate) mod arguments;
pub(crate) mod buffer;
pub(crate) mod call;
pub(crate) mod devices;
pub(crate) mod error;
pub(crate) mod executor;
pub(crate) mod grid;
pub(crate) mod info;
pub(crate) mod module;
pub(crate) mod platform;
pub(crate) mod settings;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// No lock here is held while a user's code runs, so poison says nothing about the data.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
