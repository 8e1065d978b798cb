//! The hash map, against std's.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;

use atomscope_kernel::prelude::*;
use atomscope_kernel::{Instance, Module};
use atomscope_patterns::{Error, MapBuffer, SetBuffer};
use atomscope_patterns_tests::containers::*;
use atomscope_testkit::on_executors;
use bytemuck::Pod;
use fastrand::Rng;

use crate::weakened::swapped;
use crate::{any_grid, for_each_seed, for_each_size, many};

/// A map, and what it must hold. Each step checks every outcome, and then the contents.
pub(crate) struct Checked<'a, K, V> {
    exec: &'a Executor,
    map: MapBuffer<K, V>,
    model: BTreeMap<K, V>,
    pub(crate) edited: Option<&'a Module>,
}

impl<'a, K: Pod + Ord + Debug, V: Pod + Eq + Debug> Checked<'a, K, V>
where
    InsertKernel<K, V>: Instance,
    EraseKernel<K, V>: Instance,
    LookUpKernel<K, V>: Instance,
{
    pub(crate) fn new(exec: &'a Executor, capacity: usize) -> Result<Self, Error> {
        let map = MapBuffer::new(exec, capacity)?;
        Ok(Self { exec, map, model: BTreeMap::new(), edited: None })
    }

    pub(crate) fn insert(&mut self, grid: Grid, keys: &[K], values: &[V]) -> Result<(), Error> {
        let exec = self.exec;
        let (mut outcomes, mut seen) = (exec.zeros(keys.len())?, exec.zeros(keys.len())?);
        let inputs = (exec.upload(keys)?, exec.upload(values)?);
        let call = insert(self.map.inserting(), &inputs.0, &inputs.1, &mut outcomes, &mut seen);
        exec.launch(grid, swapped(call, self.edited))?;
        let (outcomes, seen) = (outcomes.download()?, seen.download()?);
        for i in (0..keys.len()).filter(|&i| outcomes[i] == ADDED) {
            assert_eq!(self.model.insert(keys[i], values[i]), None, "a key was added twice");
        }
        for (i, key) in keys.iter().enumerate() {
            if outcomes[i] == FULL {
                assert_eq!((self.model.len(), self.model.get(key)), (self.map.capacity(), None));
            } else {
                assert_eq!(self.model.get(key), Some(&seen[i]));
            }
        }
        self.check()
    }

    pub(crate) fn erase(&mut self, grid: Grid, keys: &[K]) -> Result<(), Error> {
        let (input, mut erased) = (self.exec.upload(keys)?, self.exec.zeros(keys.len())?);
        let call = erase(self.map.erasing(), &input, &mut erased);
        self.exec.launch(grid, swapped(call, self.edited))?;
        for (key, _) in keys.iter().zip(erased.download()?).filter(|&(_, erased)| erased == 1) {
            assert!(self.model.remove(key).is_some(), "{key:?} was not there to erase");
        }
        assert!(keys.iter().all(|key| !self.model.contains_key(key)));
        self.check()
    }

    fn look_up(&self, grid: Grid, keys: &[K]) -> Result<(), Error> {
        let (input, mut found) = (self.exec.upload(keys)?, self.exec.zeros(keys.len())?);
        self.exec.launch(grid, look_up(self.map.reading(), &input, &mut found))?;
        let expected = keys.iter().map(|key| self.model.get(key).copied().unwrap_or(V::zeroed()));
        assert_eq!(found.download()?, Vec::from_iter(expected));
        Ok(())
    }

    fn check(&self) -> Result<(), Error> {
        let mut pairs = self.map.download()?;
        pairs.sort_by_key(|&(key, _)| key);
        assert_eq!(pairs, Vec::from_iter(self.model.clone()));
        assert_eq!(self.map.count()?, pairs.len());
        assert!(pairs.len() <= self.map.capacity());
        Ok(())
    }

    /// Rounds of inserts and erasures among a few more keys than fit, and then a rehash.
    fn churn(
        mut self,
        rng: &mut Rng,
        key: impl Fn(u32) -> K,
        value: impl Fn(u32) -> V,
    ) -> Result<(), Error> {
        let range = self.map.capacity() as u32 * 3 / 2 + 2;
        let all = Vec::from_iter((0..range + 5).map(&key));
        for round in 0..4 {
            let keys = many(rng.usize(..150), || key(rng.u32(..range)));
            let values = many(keys.len(), || value(rng.u32(1..)));
            self.insert(any_grid(rng), &keys, &values)?;
            self.erase(any_grid(rng), &many(range as usize / 2, || key(rng.u32(..range))))?;
            if round == 2 {
                self.map.rehash(self.model.len() + rng.usize(..9))?;
                self.check()?;
            }
            self.look_up(any_grid(rng), &all)?;
        }
        Ok(())
    }
}

#[on_executors]
fn inserts_erasures_and_rehashes_agree_with_a_model(exec: &Executor) {
    for_each_seed(exec, 12, |rng, seed| {
        let capacity = [0, 1, 2, 7, 32, 70][seed % 6];
        // Either side of zero, where the bits of the marks are.
        Checked::new(exec, capacity)?.churn(rng, |key| key.wrapping_sub(1), |value| value)?;
        Checked::new(exec, capacity)?.churn(rng, |key| key as u8, |value| [value as u16, 1, 2])
    });
}

#[on_executors]
fn exactly_the_capacity_fits_however_often_it_is_emptied(exec: &Executor) {
    for_each_seed(exec, 3, |rng, seed| {
        let capacity = [8, 64, 200][seed];
        let mut map = Checked::new(exec, capacity)?;
        // Soon no entry is empty, and only the recorded reach ends a search.
        for _ in 0..8 {
            let keys = many(capacity + 1, || rng.u32(..));
            map.insert(any_grid(rng), &keys[1..], &keys[1..])?;
            assert_eq!(map.model.len(), capacity);
            map.insert(any_grid(rng), &keys, &keys)?;
            map.look_up(any_grid(rng), &keys)?;
            map.erase(any_grid(rng), &keys)?;
        }
        Ok(())
    });
}

pub(crate) fn run_sums(
    exec: &Executor,
    grid: Grid,
    (keys, values): (&[u64], &[i64]),
    edited: Option<&Module>,
) -> Result<MapBuffer<u64, i64>, Error> {
    let mut sums = BTreeMap::new();
    keys.iter().zip(values).for_each(|(&key, value)| *sums.entry(key).or_insert(0) += value);
    let mut map = MapBuffer::new(exec, sums.len())?;
    let (keys, values) = (exec.upload(keys)?, exec.upload(values)?);
    exec.launch(grid, swapped(sum_by_key(map.inserting(), &keys, &values), edited))?;
    let mut pairs = map.download()?;
    pairs.sort_unstable();
    assert_eq!(pairs, Vec::from_iter(sums));
    Ok(map)
}

#[on_executors]
fn values_combine_and_keys_make_a_set(exec: &Executor) {
    for_each_size(exec, |rng, len| {
        let (range, shift) = (rng.u64(1..200), rng.choice([0, 32, 56]).unwrap());
        let keys = many(len, || rng.u64(..range).wrapping_sub(2) << shift);
        let values = many(len, || rng.i64(-1 << 40..1 << 40));
        let map = run_sums(exec, any_grid(rng), (&keys, &values), None)?;
        let mut set = SetBuffer::new(exec, map.capacity())?;
        exec.launch(any_grid(rng), collect_keys(map.reading(), set.inserting()))?;
        set.rehash(2 * len)?;
        let found = BTreeSet::from_iter(set.download()?.into_iter().map(|(key, ())| key));
        assert_eq!((set.count()?, &found), (found.len(), &BTreeSet::from_iter(keys)));
        Ok(())
    });
}

#[on_executors]
fn a_bad_capacity_is_refused_and_nothing_is_lost(exec: &Executor) {
    let mut map = Checked::new(exec, 3).unwrap();
    map.insert(Grid::new(1, 3), &[1u32, 5, 9], &[2u32, 3, 4]).unwrap();
    let error = map.map.rehash(2).unwrap_err().to_string();
    assert!(error.contains("a capacity of 2 cannot hold the map's 3 keys"), "{error}");
    let error = map.map.rehash(usize::MAX).unwrap_err().to_string();
    assert!(error.contains("do not fit in memory"), "{error}");
    map.check().unwrap();
}
