//! Where each kind of memory lies among generic addresses.
//!
//! All are below 2⁴⁷, for code that packs a tag above a pointer, and in a range that hosts leave
//! unused, so that mapped host memory can keep its own address.

use std::ops::Range;

/// The size of each window but the global one.
pub(crate) const SIZE: u64 = 1 << 32;
pub(crate) const CONSTANT: u64 = 0x0C00_0000_0000;
pub(crate) const PARAMETERS: u64 = 0x0D00_0000_0000;
pub(crate) const LOCAL: u64 = 0x0E00_0000_0000;
pub(crate) const SHARED: u64 = 0x0F00_0000_0000;
pub(crate) const GLOBAL: Range<u64> = 0x1000_0000_0000..0x5000_0000_0000;
/// Where modules' variables start in that, so that loading one moves no buffer.
pub(crate) const VARIABLES: u64 = 0x4F00_0000_0000;

/// Where shared, local and constant memory start in their spaces, so that null is in none.
pub(crate) const FIRST_OFFSET: u64 = 1024;
