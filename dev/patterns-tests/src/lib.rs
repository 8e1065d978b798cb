//! The kernels that the tests of `atomscope-patterns` run. It is not published.

atomscope_kernel::embed_ptx!();

pub mod barrier_twice;
pub mod collectives;
pub mod combining;
pub mod containers;
pub mod scanning;
pub mod waiting;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/patterns.md")]
struct Manual;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/containers.md")]
struct Containers;
