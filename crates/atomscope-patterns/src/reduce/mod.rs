//! Combining many values into few, inside a kernel: by warp, by block, by segment or by index.

mod bins;
mod collective;
mod fold;
mod groups;
mod histogram;
mod indexed;
#[cfg(atomscope_device)]
mod native;
mod operator;
#[cfg(not(atomscope_device))]
mod pool;
mod reduction;
mod scatter;
mod stream;

pub(crate) use bins::Bins;
pub use collective::{Scratch, block_reduce, warp_combine, warp_reduce};
pub use fold::{Fold, Target, Total};
pub(crate) use groups::scatter_groups;
pub use histogram::histogram;
pub(crate) use histogram::{count_privately, has_room};
pub use indexed::{ArgMax, ArgMin, Indexed};
pub use operator::{Combine, Operator};
pub use reduction::{Reduction, reduce, reduce_if, reduce_segments};
pub(crate) use scatter::to_index;
pub use scatter::{OutOfRange, Scatter};
pub use stream::for_each;
#[cfg(not(atomscope_device))]
pub(crate) use {
    histogram::MAX_COPIES,
    pool::{MOST_ITEMS, Pool},
};
