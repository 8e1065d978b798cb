//! The one way in which a container refuses an item.

use core::fmt;

/// A container has no room for an item, which was left out.
///
/// `Debug` prints the same text as `Display`, so `unwrap` in a kernel reads well.
#[derive(Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Full {
    /// How many items the container holds.
    pub capacity: usize,
}

impl fmt::Display for Full {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the container is full at {} items: give it a larger capacity", self.capacity)
    }
}

impl fmt::Debug for Full {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl core::error::Error for Full {}
