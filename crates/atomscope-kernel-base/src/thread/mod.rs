//! What runs inside a kernel.
//!
//! These files are the one face that a kernel sees. They are written over `backend::Thread`, which
//! is `host/` or `cuda/`, as `lib.rs` picks. Nothing here knows how a kernel is launched.

pub(crate) mod cluster;
pub(crate) mod ctx;
pub(crate) mod entry;
pub(crate) mod math;
#[cfg(atomscope_device)]
mod print;
pub(crate) mod shared;
pub(crate) mod slot;
pub(crate) mod source;
pub(crate) mod stride;
pub(crate) mod vectors;
pub(crate) mod wait;
pub(crate) mod warp;
