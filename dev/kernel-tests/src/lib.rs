//! The kernels that the tests of `atomscope-kernel` run. It is not published.

atomscope_kernel::embed_ptx!();

pub mod faults;
pub mod indices;
pub mod math;
pub mod params;
pub mod shared;
pub mod tuned;
pub mod waiting;
pub mod warps;
