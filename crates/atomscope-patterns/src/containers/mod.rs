//! Collections of fixed capacity that all the threads of a launch use at once.

mod append;
mod bitset;
mod full;
mod map;
mod queue;

pub use append::Append;
pub use bitset::Bitset;
pub use full::Full;
pub use map::{Map, MapEraser, MapReader, Set, SetEraser, SetReader};
pub use queue::Queue;
#[cfg(not(atomscope_device))]
pub use {
    map::{MapBuffer, SetBuffer},
    queue::QueueBuffer,
};
