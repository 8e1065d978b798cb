//! The three ways in which a kernel can take a hash map.

use atomscope_kernel::prelude::*;
use bytemuck::Pod;

use super::contents::Contents;
use super::layout::{LEN, Shape};
use super::table::{Entries, Table};
use crate::bits::{from_bits, to_bits};
use crate::containers::full::Full;
use crate::reduce::Operator;

/// What `PhantomData<(K, V)>` would be, if a kernel could take that.
type Types<K, V> = [*const (K, V); 0];

/// A hash map that a kernel inserts into. The host passes [`MapBuffer::inserting`].
///
/// A key is any `Pod` of up to 8 bytes, compared by its bits, and every one is allowed. A value is
/// any `Pod`. All the threads may call all the methods at once. A thread that finds a key also sees
/// what the thread that inserted it had written before.
///
/// ```standalone_crate
/// use atomscope_kernel::prelude::*;
/// use atomscope_patterns::{Map, MapBuffer, op::Min};
/// # atomscope_kernel::embed_ptx!();
///
/// #[kernel]
/// fn cheapest(t: Ctx, offers: &[[u32; 2]], prices: Map<'_, u32, u32>) {
///     for [part, price] in t.stride(offers.len()).map(|i| offers[i]) {
///         prices.insert_or_combine(part, price, Min).expect("there is room for every part");
///     }
/// }
///
/// # fn main() -> Result<(), atomscope_patterns::Error> {
/// let exec = Executor::host();
/// let offers = exec.upload(&[[0, 30], [u32::MAX, 5], [0, 20]])?;
/// let mut prices = MapBuffer::new(&exec, 2)?;
/// exec.launch(Grid::for_items(3), cheapest(&offers, prices.inserting()))?;
/// let mut prices = prices.download()?;
/// prices.sort();
/// assert_eq!(prices, [(0, 20), (u32::MAX, 5)]);
/// # Ok(()) }
/// ```
///
/// [`MapBuffer::inserting`]: crate::MapBuffer::inserting
#[doc(alias("HashMap", "static_map", "UnorderedMap"))]
#[derive(Clone, Copy, Debug, Param)]
pub struct Map<'a, K: Pod, V: Pod> {
    pub(super) table: Table<'a>,
    pub(super) _types: Types<K, V>,
}

/// A hash set that a kernel inserts into: a [`Map`] with no values.
#[doc(alias("HashSet", "static_set"))]
pub type Set<'a, K> = Map<'a, K, ()>;

impl<'a, K: Pod, V: Pod> Map<'a, K, V> {
    /// Adds `key` with `value`, and says whether it was absent. A key that is there keeps its value.
    ///
    /// # Errors
    ///
    /// If the key is absent, and the map has as many keys as its capacity.
    #[inline(always)]
    pub fn insert(&self, key: K, value: V) -> Result<bool, Full> {
        Ok(self.find_or_insert(key, value)?.is_none())
    }

    /// Adds `key` with `value`, or combines `value` into the one that it has, with a relaxed atomic.
    /// Says whether it was absent. The value has at most 8 bytes.
    ///
    /// # Errors
    ///
    /// If the key is absent, and the map has as many keys as its capacity.
    #[doc(alias("insert_or_apply", "upsert"))]
    #[inline(always)]
    pub fn insert_or_combine(&self, key: K, value: V, op: impl Operator<V>) -> Result<bool, Full>
    where
        V: Value,
    {
        const { assert!(size_of::<V>() <= 8, "a map combines values of at most 8 bytes") };
        let Some(entry) = self.find_or_insert(key, value)? else { return Ok(true) };
        op.combine_into(self.entries().value_word(entry, 0), value, Device);
        Ok(false)
    }

    /// The value of `key`. It never waits.
    #[doc(alias = "find")]
    #[inline(always)]
    pub fn get(&self, key: K) -> Option<V> {
        let entry = self.entries().find(bits(key), Acquire).ok()?;
        Some(self.entries().value(entry))
    }

    /// Whether `key` is there. It never waits.
    #[inline(always)]
    pub fn contains(&self, key: K) -> bool {
        self.entries().find(bits(key), Acquire).is_ok()
    }

    #[inline(always)]
    fn find_or_insert(&self, key: K, value: V) -> Result<Option<usize>, Full> {
        let entries = self.entries();
        entries.insert(
            bits(key),
            #[inline(always)]
            |entry| entries.set_value(entry, value),
        )
    }

    #[inline(always)]
    fn entries(&self) -> Entries<'a> {
        // SAFETY: only a `MapBuffer<K, V>` makes this parameter, from the table that it owns.
        unsafe { Entries::new(self.table, Shape::of::<K, V>()) }
    }
}

/// A hash map that a kernel erases from. The host passes [`MapBuffer::erasing`].
///
/// It cannot insert: an entry that was freed behind an insert could get the same key again.
///
/// ```standalone_crate
/// use atomscope_kernel::prelude::*;
/// use atomscope_patterns::{Set, SetBuffer, SetEraser};
/// # atomscope_kernel::embed_ptx!();
///
/// #[kernel]
/// fn add_ids(t: Ctx, set: Set<'_, usize>) {
///     set.insert(t.global_id(), ()).expect("there is room");
/// }
///
/// #[kernel]
/// fn erase_even(t: Ctx, set: SetEraser<'_, usize>) {
///     set.erase(2 * t.global_id());
/// }
///
/// # fn main() -> Result<(), atomscope_patterns::Error> {
/// let exec = Executor::host();
/// let mut set = SetBuffer::new(&exec, 10)?;
/// exec.launch(Grid::new(1, 10), add_ids(set.inserting()))?;
/// exec.launch(Grid::new(1, 10), erase_even(set.erasing()))?;
/// assert_eq!(set.count()?, 5);
/// # Ok(()) }
/// ```
///
/// [`MapBuffer::erasing`]: crate::MapBuffer::erasing
#[derive(Clone, Copy, Debug, Param)]
pub struct MapEraser<'a, K: Pod, V: Pod> {
    pub(super) table: Table<'a>,
    pub(super) _types: Types<K, V>,
}

/// A hash set that a kernel erases from.
pub type SetEraser<'a, K> = MapEraser<'a, K, ()>;

impl<'a, K: Pod, V: Pod> MapEraser<'a, K, V> {
    /// Takes `key` out, and returns its value. Of the threads that erase one key, one gets it.
    #[doc(alias = "remove")]
    #[inline(always)]
    pub fn erase(&self, key: K) -> Option<V> {
        self.entries().erase(bits(key)).map(|entry| self.entries().value(entry))
    }

    /// The value of `key`.
    #[inline(always)]
    pub fn get(&self, key: K) -> Option<V> {
        let entry = self.entries().find(bits(key), Relaxed).ok()?;
        Some(self.entries().value(entry))
    }

    #[inline(always)]
    fn entries(&self) -> Entries<'a> {
        // SAFETY: as for `Map`.
        unsafe { Entries::new(self.table, Shape::of::<K, V>()) }
    }
}

/// A hash map that a kernel only reads, with plain loads that a GPU may cache. The host passes
/// [`MapBuffer::reading`].
///
/// ```standalone_crate
/// use atomscope_kernel::prelude::*;
/// use atomscope_patterns::{Map, MapBuffer, MapReader};
/// # atomscope_kernel::embed_ptx!();
///
/// #[kernel]
/// fn squares(t: Ctx, map: Map<'_, usize, usize>) {
///     map.insert(t.global_id(), t.global_id().pow(2)).expect("there is room");
/// }
///
/// #[kernel]
/// fn invert(t: Ctx, map: MapReader<'_, usize, usize>, inverse: Map<'_, usize, usize>) {
///     for (key, value) in map.share(t) {
///         inverse.insert(value, key).expect("there is room");
///     }
/// }
///
/// # fn main() -> Result<(), atomscope_patterns::Error> {
/// let exec = Executor::host();
/// let (mut map, mut roots) = (MapBuffer::new(&exec, 9)?, MapBuffer::new(&exec, 9)?);
/// exec.launch(Grid::new(1, 9), squares(map.inserting()))?;
/// exec.launch(Grid::new(1, 4), invert(map.reading(), roots.inserting()))?;
/// assert!(roots.download()?.contains(&(49, 7)));
/// # Ok(()) }
/// ```
///
/// [`MapBuffer::reading`]: crate::MapBuffer::reading
#[derive(Clone, Copy, Debug, Param)]
pub struct MapReader<'a, K: Pod, V: Pod> {
    pub(super) contents: Contents<'a>,
    pub(super) _types: Types<K, V>,
}

/// A hash set that a kernel only reads.
pub type SetReader<'a, K> = MapReader<'a, K, ()>;

impl<K: Pod, V: Pod> MapReader<'_, K, V> {
    /// The value of `key`.
    #[doc(alias = "find")]
    #[inline(always)]
    pub fn get(&self, key: K) -> Option<V> {
        let shape = Shape::of::<K, V>();
        self.contents.find(shape, bits(key)).map(|entry| self.contents.value(shape, entry))
    }

    /// Whether `key` is there.
    #[inline(always)]
    pub fn contains(&self, key: K) -> bool {
        self.contents.find(Shape::of::<K, V>(), bits(key)).is_some()
    }

    /// The number of keys.
    #[inline(always)]
    pub fn count(&self) -> usize {
        self.contents.header[LEN]
    }

    /// This thread's share of the keys and their values. Over the grid, each comes once.
    #[doc(alias("retrieve_all", "iter"))]
    #[inline(always)]
    pub fn share(&self, t: Ctx<'_>) -> impl Iterator<Item = (K, V)> {
        t.stride(self.contents.size.entries()).filter_map(|entry| self.pair(entry))
    }

    #[inline(always)]
    pub(super) fn pair(&self, entry: usize) -> Option<(K, V)> {
        let shape = Shape::of::<K, V>();
        let key = self.contents.key(shape, entry)?;
        Some((from_bits(key.into()), self.contents.value(shape, entry)))
    }
}

#[inline(always)]
fn bits<K: Pod>(key: K) -> u64 {
    to_bits(key) as u64
}
