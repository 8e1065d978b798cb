//! Adds up the values of each key, in a [`Map`].

#![forbid(unsafe_code)]

use atomscope_kernel::prelude::*;
use atomscope_patterns::{Map, op::Add};

atomscope_kernel::embed_ptx!();

/// A value is split at this, so that each part's sum has 31 bits to spare.
pub const UNIT: i64 = 1 << 32;

/// Adds each value to its key's entries: whole [`UNIT`]s, which few have, and the rest.
#[kernel]
pub fn add_by_key(
    t: Ctx,
    keys: &[u64],
    values: &[i64],
    units: Map<'_, u64, i64>,
    rests: Map<'_, u64, i64>,
) {
    for i in t.stride(keys.len()).unordered() {
        let (key, value) = (keys[i], values[i]);
        rests.insert_or_combine(key, value % UNIT, Add).expect("the host has made room");
        if value / UNIT != 0 {
            units.insert_or_combine(key, value / UNIT, Add).expect("the host has made room");
        }
    }
}
