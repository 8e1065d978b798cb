//! The kernels that the tests of `atomscope-kernel` run. It is not published.
//!
//! A doctest is no part of its library, so its kernel is never taken for one of that name there.
//! This one's `&[u32]` would be written to:
//!
//! ```standalone_crate
//! use atomscope_kernel::{ErrorKind, prelude::*};
//! atomscope_kernel::embed_ptx!();
//!
//! #[kernel]
//! fn visit(_: Ctx, visits: &[u32]) {
//!     assert_eq!(visits, [7]);
//! }
//!
//! fn main() {
//!     let (host, sim) = (Executor::host(), Executor::sim().unwrap());
//!     host.launch(Grid::new(1, 1), visit(&host.upload(&[7]).unwrap())).unwrap();
//!     let visits = sim.upload(&[7]).unwrap();
//!     assert_eq!(sim.launch(Grid::new(1, 1), visit(&visits)).unwrap_err().kind(), ErrorKind::NoCode);
//!     assert_eq!(visits.download().unwrap(), [7]);
//! }
//! ```

atomscope_kernel::embed_ptx!();

pub mod cells;
pub mod clusters;
pub mod faults;
pub mod indices;
pub mod math;
pub mod params;
pub mod shared;
pub mod tuned;
pub mod waiting;
pub mod warps;
