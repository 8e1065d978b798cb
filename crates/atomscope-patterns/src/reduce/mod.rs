//! Combining many values into few, inside a kernel: by warp, by block, by segment or by index.

mod collective;
mod fold;
mod histogram;
#[cfg(atomscope_device)]
mod native;
mod operator;
mod reduction;
mod scatter;
mod stream;

pub use collective::{Scratch, block_reduce, warp_reduce};
pub use fold::{Fold, Target, Total};
pub use histogram::histogram;
pub use operator::{Combine, Operator};
pub use reduction::{Reduction, reduce, reduce_if, reduce_segments};
pub(crate) use scatter::to_index;
pub use scatter::{OutOfRange, Scatter};
pub use stream::for_each;
#[cfg(not(atomscope_device))]
pub(crate) use {fold::word_count, histogram::MAX_COPIES};
