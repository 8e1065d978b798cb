//! A hash map and set: open addressing, with an exact capacity and no reserved key.

#[cfg(not(atomscope_device))]
mod buffer;
mod contents;
mod layout;
mod phases;
mod rehash;
mod table;

#[cfg(not(atomscope_device))]
pub use buffer::{MapBuffer, SetBuffer};
pub use phases::{Map, MapEraser, MapReader, Set, SetEraser, SetReader};
