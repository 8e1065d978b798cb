//! Moving every key to another table. One kernel serves all types, since it only copies bytes.

use atomscope_kernel::prelude::*;

use super::contents::Contents;
use super::layout::Shape;
use super::table::{Entries, Table};

/// # Safety
///
/// `new` was made for this shape.
#[kernel]
pub(super) unsafe fn rehash(t: Ctx, shape: Shape, old: Contents<'_>, new: Table<'_>) {
    // SAFETY: the caller's promise, and every thread takes the values to be `u32`s.
    let entries = unsafe { Entries::new(new, shape) };
    for from in t.stride(old.size.entries()) {
        let Some(key) = old.key(shape, from) else { continue };
        let value = &old.from::<u32>(from * shape.stride + shape.value_at)
            [..(shape.stride - shape.value_at) / 4];
        let copy = |to| {
            for (index, &word) in value.iter().enumerate() {
                entries.value_word(to, index).store(word, Relaxed, Thread);
            }
        };
        entries.insert(key, copy).expect("the host has compared the sizes");
    }
}
