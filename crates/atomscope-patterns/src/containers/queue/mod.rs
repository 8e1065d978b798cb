//! A bounded queue with many producers and consumers.

#[cfg(not(atomscope_device))]
mod buffer;
mod ends;
mod ring;

#[cfg(not(atomscope_device))]
pub use buffer::QueueBuffer;
pub use ends::Queue;
