//! The kernels that the tests of `atomscope-patterns` run. It is not published.

atomscope_kernel::embed_ptx!();

pub mod combining;
pub mod waiting;
