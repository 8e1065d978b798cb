//! Sizes and indices in three dimensions.

use core::fmt;

/// A size or an index in three dimensions. `x` varies fastest.
///
/// A size converts from `x`, `(x, y)` or `(x, y, z)`; what is left out is 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Dim3<T = u32> {
    /// The first dimension.
    pub x: T,
    /// The second.
    pub y: T,
    /// The third.
    pub z: T,
}

impl Dim3 {
    /// How many indices this size has: `x * y * z`, or `usize::MAX` if that is more.
    #[inline(always)]
    pub fn count(self) -> usize {
        (self.x as usize * self.y as usize).saturating_mul(self.z as usize)
    }

    /// The index at `position` within this size.
    #[cfg(not(atomscope_device))]
    #[inline]
    pub(crate) fn index_at(self, position: usize) -> Self {
        if self.y == 1 && self.z == 1 {
            return Self { x: position as u32, y: 0, z: 0 };
        }
        let (row, x) = (position / self.x as usize, position % self.x as usize);
        Self { x: x as u32, y: (row % self.y as usize) as u32, z: (row / self.y as usize) as u32 }
    }

    /// Where `index` comes within this size.
    #[inline(always)]
    pub(crate) fn position_of(self, index: Self) -> usize {
        // CUDA's limits keep `y * z` within 32 bits, for a grid and for a block.
        (index.z * self.y + index.y) as usize * self.x as usize + index.x as usize
    }

    #[inline(always)]
    pub(crate) fn zip<T>(self, other: Self, combine: impl Fn(u32, u32) -> T) -> Dim3<T> {
        Dim3 {
            x: combine(self.x, other.x),
            y: combine(self.y, other.y),
            z: combine(self.z, other.z),
        }
    }
}

impl From<u32> for Dim3 {
    fn from(x: u32) -> Self {
        Self { x, y: 1, z: 1 }
    }
}

impl From<(u32, u32)> for Dim3 {
    fn from((x, y): (u32, u32)) -> Self {
        Self { x, y, z: 1 }
    }
}

impl From<(u32, u32, u32)> for Dim3 {
    fn from((x, y, z): (u32, u32, u32)) -> Self {
        Self { x, y, z }
    }
}

impl<T> From<[T; 3]> for Dim3<T> {
    fn from([x, y, z]: [T; 3]) -> Self {
        Self { x, y, z }
    }
}

impl<T> From<Dim3<T>> for [T; 3] {
    fn from(Dim3 { x, y, z }: Dim3<T>) -> Self {
        [x, y, z]
    }
}

impl<T: fmt::Display> fmt::Display for Dim3<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({}, {}, {})", self.x, self.y, self.z)
    }
}
