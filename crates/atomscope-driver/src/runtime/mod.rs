//! The CUDA runtime API, as a layer over the driver's calls. Most of its calls are the driver's
//! under another name, with the same handles and error numbers; only what differs is here.

// The interface fixes how many arguments a call has.
#![allow(clippy::too_many_arguments)]

pub(crate) mod device;
pub(crate) mod errors;
pub(crate) mod graph;
pub(crate) mod launch;
pub(crate) mod memory;
pub(crate) mod properties;
pub(crate) mod registry;
pub(crate) mod version;
