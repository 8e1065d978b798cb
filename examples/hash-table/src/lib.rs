//! Counts how often each key is inserted, in a [`Map`].
//!
//! Lookups are a later launch, which only reads the map and so needs no atomics.

#![forbid(unsafe_code)]
// The build supplies this for the crate itself, but not when another crate's kernels depend on it.
#![cfg_attr(atomscope_device, no_std)]

use atomscope_kernel::prelude::*;
use atomscope_patterns::{Map, MapReader, op::Add};

atomscope_kernel::embed_ptx!();

/// Spreads small numbers over all the keys, each to its own.
pub fn hash(number: u32) -> u32 {
    (number ^ number >> 16).wrapping_mul(0x9e37_79b1)
}

/// Counts each of `keys` in the map, or in `rejected` if there is no room for it.
#[kernel]
pub fn insert(t: Ctx, counts: Map<'_, u32, u32>, keys: &[u32], rejected: &Atomic<u32, Global>) {
    for i in t.stride(keys.len()).unordered() {
        if counts.insert_or_combine(keys[i], 1, Add).is_err() {
            rejected.inc(Relaxed, Device);
        }
    }
}

/// Writes the count of each of `keys` to `found`: 0 for one that is not in the map.
#[kernel]
pub fn look_up(t: Ctx, counts: MapReader<'_, u32, u32>, keys: &[u32], found: &[Slot<u32>]) {
    for i in t.stride(keys.len()).unordered() {
        found[i].set(counts.get(keys[i]).unwrap_or(0));
    }
}

#[cfg(not(atomscope_device))]
pub use host::Counter;

#[cfg(not(atomscope_device))]
mod host {
    use atomscope_kernel::Executor;
    use atomscope_patterns::{Error, MapBuffer};

    /// A table in an executor's memory.
    #[derive(Debug)]
    pub struct Counter {
        exec: Executor,
        counts: MapBuffer<u32, u32>,
    }

    impl Counter {
        /// An empty table with room for `capacity` different keys.
        pub fn new(exec: &Executor, capacity: usize) -> Result<Self, Error> {
            Ok(Self { exec: exec.clone(), counts: MapBuffer::new(exec, capacity)? })
        }

        /// Counts `keys`, and returns how many of them there was no room for.
        pub fn insert(&mut self, keys: &[u32]) -> Result<u32, Error> {
            let Self { exec, counts } = self;
            let (keys, mut rejected) = (exec.upload(keys)?, exec.zeros(1)?);
            let call = crate::insert(counts.inserting(), &keys, &mut rejected);
            exec.launch(exec.strided_grid(keys.len()), call)?;
            Ok(rejected.download()?[0])
        }

        /// The count of each of `keys`.
        pub fn look_up(&self, keys: &[u32]) -> Result<Vec<u32>, Error> {
            let Self { exec, counts } = self;
            let (keys, mut found) = (exec.upload(keys)?, exec.zeros(keys.len())?);
            let call = crate::look_up(counts.reading(), &keys, &mut found);
            exec.launch(exec.strided_grid(keys.len()), call)?;
            Ok(found.download()?)
        }
    }
}
