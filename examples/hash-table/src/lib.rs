//! An open-addressing hash table that counts how often each key is inserted.
//!
//! A thread claims an empty entry with one compare-and-swap of its key. Keys never move or go
//! away, so an entry that holds a key holds it for ever, and `Relaxed` is enough. Lookups are a
//! later launch, which sees all that the earlier ones wrote and needs no atomics.

#![forbid(unsafe_code)]
// The build supplies this for the crate itself, but not when another crate's kernels depend on it.
#![cfg_attr(atomscope_device, no_std)]

use atomscope_kernel::prelude::*;

atomscope_kernel::embed_ptx!();

/// An entry holds its key plus one, so a zeroed table is empty and every `u32` can be a key.
const EMPTY: u64 = 0;

fn tag(key: u32) -> u64 {
    u64::from(key) + 1
}

/// Mixes a key's bits, so that keys in a run do not fill a run of entries.
pub fn hash(key: u32) -> u32 {
    let mixed = (key ^ key >> 16).wrapping_mul(0x9e37_79b1);
    (mixed ^ mixed >> 15).wrapping_mul(0x9e37_79b1)
}

/// Every entry once, from the key's own: linear probing.
fn probes(key: u32, capacity: usize) -> impl Iterator<Item = usize> {
    let home = ((u128::from(hash(key)) * capacity as u128) >> 32) as usize;
    (home..capacity).chain(0..home)
}

/// The table while it is being filled. Both slices have its capacity as their length.
#[derive(Debug, Param)]
pub struct Table<'a> {
    /// What each entry holds.
    pub tags: &'a [Atomic<u64, Global>],
    /// How many times each entry's key was inserted.
    pub counts: &'a [Atomic<u32, Global>],
}

impl Table<'_> {
    /// The entry that holds `key`, after claiming one if need be. `None` if the table is full.
    fn entry(&self, key: u32) -> Option<usize> {
        probes(key, self.tags.len()).find(|&entry| {
            match self.tags[entry].compare_exchange(EMPTY, tag(key), Relaxed, Relaxed, Device) {
                Ok(_) => true,
                Err(held) => held == tag(key),
            }
        })
    }
}

/// Counts each of `keys` in the table, or in `rejected` if there is no room for it.
#[kernel]
pub fn insert(t: Ctx, table: Table<'_>, keys: &[u32], rejected: &Atomic<u32, Global>) {
    for i in t.stride(keys.len()) {
        let count = table.entry(keys[i]).map_or(rejected, |entry| &table.counts[entry]);
        count.inc(Relaxed, Device);
    }
}

/// Writes the count of each of `keys` to `found`: 0 for one that is not in the table.
#[kernel]
pub fn look_up(t: Ctx, tags: &[u64], counts: &[u32], keys: &[u32], found: &[Slot<u32>]) {
    for i in t.stride(keys.len()) {
        let mut run = probes(keys[i], tags.len()).take_while(|&entry| tags[entry] != EMPTY);
        let entry = run.find(|&entry| tags[entry] == tag(keys[i]));
        found[i].set(entry.map_or(0, |entry| counts[entry]));
    }
}

#[cfg(not(atomscope_device))]
pub use host::Counter;

#[cfg(not(atomscope_device))]
mod host {
    use atomscope_kernel::{Error, prelude::*};

    /// A table in an executor's memory.
    #[derive(Debug)]
    pub struct Counter {
        tags: Buffer<u64>,
        counts: Buffer<u32>,
    }

    impl Counter {
        /// An empty table with room for `capacity` different keys. It is fast until half full.
        pub fn new(exec: &Executor, capacity: usize) -> Result<Self, Error> {
            Ok(Self { tags: exec.zeros(capacity)?, counts: exec.zeros(capacity)? })
        }

        /// Counts `keys`, and returns how many of them there was no room for.
        pub fn insert(&mut self, keys: &[u32]) -> Result<u32, Error> {
            let exec = self.tags.executor().clone();
            let (keys, mut rejected) = (exec.upload(keys)?, exec.zeros(1)?);
            let table = crate::TableArgs { tags: &mut self.tags, counts: &mut self.counts };
            exec.launch(exec.strided_grid(keys.len()), crate::insert(table, &keys, &mut rejected))?;
            Ok(rejected.download()?[0])
        }

        /// The count of each of `keys`.
        pub fn look_up(&self, keys: &[u32]) -> Result<Vec<u32>, Error> {
            let exec = self.tags.executor();
            let (keys, mut found) = (exec.upload(keys)?, exec.zeros(keys.len())?);
            let call = crate::look_up(&self.tags, &self.counts, &keys, &mut found);
            exec.launch(exec.strided_grid(keys.len()), call)?;
            found.download()
        }
    }
}
