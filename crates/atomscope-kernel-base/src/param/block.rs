//! The size of block that `#[kernel(block = ..)]` fixes.

use super::signature::mix;
use crate::Dim3;

/// A kernel's fixed size of block, if it has one. It is one word, so that a `Ctx` stays in a
/// register where it is passed to a function that was not inlined.
#[derive(Clone, Copy, Debug, Default)]
pub struct FixedBlock(u32);

/// The bits for each of `x` and `y`, which go up to 1,024.
const BITS: u32 = 11;

impl FixedBlock {
    /// For a kernel that takes blocks of any size.
    pub const NONE: Self = Self(0);

    /// Call it in a `const` block, so that a size that no device takes fails to compile.
    pub const fn new(x: usize, y: usize, z: usize) -> Self {
        let threads = x.saturating_mul(y).saturating_mul(z);
        assert!(
            threads >= 1 && threads <= 1024 && z <= 64,
            "a kernel's `block` has from 1 to 1024 threads, and at most 64 along z"
        );
        Self((x | y << BITS | z << (2 * BITS)) as u32)
    }

    /// The size, or zeroes if none is fixed.
    #[inline(always)]
    pub const fn dim(self) -> Dim3 {
        let low = (1 << BITS) - 1;
        Dim3 { x: self.0 & low, y: self.0 >> BITS & low, z: self.0 >> (2 * BITS) }
    }

    #[inline(always)]
    pub(crate) fn get(self) -> Option<Dim3> {
        (self.0 != 0).then_some(self.dim())
    }

    /// Adds the size to the hash of a kernel's parameters, since `cfg` may change it too.
    pub const fn sign(self, parameters: u64) -> u64 {
        if self.0 == 0 { parameters } else { mix(parameters, self.0 as u64) }
    }
}
