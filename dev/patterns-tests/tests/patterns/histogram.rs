//! Histograms: in a kernel, ready-made, and on slices.

use atomscope_kernel::prelude::*;
use atomscope_patterns::{Error, host, launch};
use atomscope_patterns_tests::combining::count_twice;
use atomscope_testkit::{needs, on_executors};

use crate::{any_grid, any_indices, for_each_size, on_pools};

fn counted(keys: &[u32], bins: usize) -> Vec<u64> {
    let mut counts = vec![0; bins];
    keys.iter().filter(|&&key| (key as usize) < bins).for_each(|&key| counts[key as usize] += 1);
    counts
}

#[on_executors]
fn any_number_of_private_cells_counts_right(exec: &Executor) {
    for bins in [0, 5, 256] {
        for_each_size(exec, |rng, len| {
            let (keys, skip) = (any_indices(rng, len, (bins as u32 + 1).min(256)), rng.usize(..17));
            let bytes = std::iter::repeat_n(0, skip).chain(keys.iter().map(|&key| key as u8));
            let bytes = exec.upload(&Vec::from_iter(bytes))?;
            let (mut counts, mut stray) = (exec.upload(&vec![u16::MAX; bins])?, exec.zeros(1)?);
            let private = rng.choice([0, 4, bins, 3 * bins + 1, 200]).unwrap();
            exec.launch(
                any_grid(rng),
                count_twice(&bytes, skip, &mut counts, &mut stray, private),
            )?;

            let expected = counted(&keys, bins).into_iter().map(|n| (2 * n as u16).wrapping_sub(1));
            assert_eq!(counts.download()?, Vec::from_iter(expected));
            assert_eq!(stray.download()?, [if keys.contains(&(bins as u32)) { bins } else { 0 }]);
            Ok(())
        });
    }
}

#[on_executors]
fn the_ready_made_histograms_count_right(exec: &Executor) {
    fn check<K: launch::Key<N>, N: Integer>(exec: &Executor, keys: &[u32], bins: usize) {
        let narrowed: Vec<K> = keys.iter().map(|&key| K::from(key).unwrap()).collect();
        let mut counts = exec.upload(&vec![N::one(); bins]).unwrap();
        launch::histogram(&exec.upload(&narrowed).unwrap(), &mut counts).unwrap();
        let counts =
            counts.download().unwrap().into_iter().map(|count| count.to_u64().unwrap() - 1);
        assert_eq!(Vec::from_iter(counts), counted(keys, bins));
    }
    for_each_size(exec, |rng, len| {
        let bins = rng.choice([3, 256, 20_000]).unwrap();
        let (bytes, keys) = (any_indices(rng, len, bins.min(256)), any_indices(rng, len, bins));
        let checks = [
            [check::<u8, u32>, check::<u16, u64>, check::<u32, u32>],
            [check::<u8, u64>, check::<u16, u32>, check::<u32, u64>],
        ];
        for (check, keys) in rng.choice(checks).unwrap().into_iter().zip([&bytes, &keys, &keys]) {
            check(exec, keys, bins as usize);
        }
        Ok(())
    });
    // Enough bytes for several blocks, each with all its copies of the bins.
    check::<u8, u32>(exec, &Vec::from_iter((0..60_001u32).map(|item| item * item % 251)), 256);
}

#[needs(device)]
#[test]
fn few_bins_are_private_and_many_are_not() {
    let shared_atomics = |bins| {
        let exec = Executor::sim().unwrap();
        let keys = exec.upload(&Vec::from_iter((0..4000u16).map(|key| key % 100))).unwrap();
        launch::histogram(&keys, &mut exec.zeros::<u32>(bins).unwrap()).unwrap();
        exec.counters().unwrap().shared_atomics
    };
    assert_eq!([100, 4000].map(shared_atomics), [4000, 0]);
}

#[on_executors]
fn a_bad_key_is_named_and_the_rest_are_counted(exec: &Executor) {
    for len in [3, 2000] {
        let mut keys = vec![1u8; len];
        keys[2] = 255;
        let mut counts = exec.zeros::<u32>(255).unwrap();
        let error = launch::histogram(&exec.upload(&keys).unwrap(), &mut counts).unwrap_err();
        assert!(matches!(error, Error::OutOfRange { position: 2, index: 255, len: 255, .. }));
        assert_eq!(counts.download().unwrap().iter().sum::<u32>() as usize, len - 1);
    }
}

#[test]
fn slices_count_through_copies_and_through_owners() {
    on_pools(|rng| {
        for (len, bins) in [(0, 0), (1, 1), (70_001, 256), (70_001, 17_000), (270_001, 270_001)] {
            let keys = any_indices(rng, len, bins.max(1) as u32);
            let mut counts = vec![0u64; bins];
            host::histogram(&keys, &mut counts).unwrap();
            assert_eq!(counts, counted(&keys, bins));

            let mut wrapped = vec![0u8; bins];
            host::histogram_by(&keys, |key| key / 2, &mut wrapped).unwrap();
            let halves = counted(&Vec::from_iter(keys.iter().map(|key| key / 2)), bins);
            assert!(halves.into_iter().map(|count| count as u8).eq(wrapped));
        }
    });
}

#[test]
fn a_negative_key_is_out_of_range() {
    let mut counts = [0u32; 256];
    let error = host::histogram(&[0i8, -1], &mut counts).unwrap_err();
    assert_eq!(error.to_string(), "item 1 has the index -1, which is out of range for 256 bins");
    assert_eq!(counts.iter().sum::<u32>(), 1);
}
