//! Reading a hash table that nothing writes, with plain loads.

use atomscope_kernel::prelude::*;
use bytemuck::Pod;

use super::layout::{REACH, Shape, Size, word_of};

/// A table's memory, borrowed for reading.
#[derive(Clone, Copy, Debug, Param)]
pub struct Contents<'a> {
    pub(super) header: &'a [usize; 2],
    pub(super) words: &'a [u64],
    pub(super) size: Size,
}

impl<'a> Contents<'a> {
    #[inline(always)]
    pub(super) fn find(self, shape: Shape, key: u64) -> Option<usize> {
        self.size.home(key).search(|entry| self.mark(shape, entry), || self.header[REACH]).ok()
    }

    /// The bits of the key in an entry, if it has one.
    #[inline(always)]
    pub(super) fn key(self, shape: Shape, entry: usize) -> Option<u64> {
        self.size.key_at(entry, self.mark(shape, entry))
    }

    #[inline(always)]
    fn mark(self, shape: Shape, entry: usize) -> u64 {
        match shape.mark {
            4 => self.from::<u32>(entry * shape.stride)[0].into(),
            _ => self.from::<u64>(entry * shape.stride)[0],
        }
    }

    #[inline(always)]
    pub(super) fn value<V: Pod>(self, shape: Shape, entry: usize) -> V {
        let at = entry * shape.stride + shape.value_at;
        // By words, so that the compiler knows how wide a load may be.
        let bytes: &[u8] = match word_of::<V>() {
            1 => self.from(at),
            2 => bytemuck::cast_slice::<u16, _>(self.from(at)),
            4 => bytemuck::cast_slice::<u32, _>(self.from(at)),
            _ => bytemuck::cast_slice::<u64, _>(self.from(at)),
        };
        bytemuck::pod_read_unaligned(&bytes[..size_of::<V>()])
    }

    /// The table from this byte on.
    #[inline(always)]
    pub(super) fn from<W: Pod>(self, byte: usize) -> &'a [W] {
        &bytemuck::cast_slice(self.words)[byte / size_of::<W>()..]
    }
}
