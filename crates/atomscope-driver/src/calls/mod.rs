//! A function for each call, with NVIDIA's order of arguments and error codes.

// The interface fixes how many arguments a call has.
#![allow(clippy::too_many_arguments)]

pub(crate) mod attribute;
pub(crate) mod capture;
pub(crate) mod context;
pub(crate) mod copy;
pub(crate) mod device;
pub(crate) mod event;
pub(crate) mod fill;
pub(crate) mod function;
pub(crate) mod general;
pub(crate) mod graph;
pub(crate) mod launch;
pub(crate) mod library;
pub(crate) mod memory;
pub(crate) mod module;
pub(crate) mod node;
pub(crate) mod occupancy;
pub(crate) mod pointer;
pub(crate) mod pool;
pub(crate) mod shape;
pub(crate) mod source;
pub(crate) mod stream;
