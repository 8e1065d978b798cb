//! The table against std's, in every place.

use std::collections::HashMap;

use atomscope_kernel::Executor;
use atomscope_testkit::on_executors;
use example_hash_table::Counter;

#[on_executors]
fn counts_agree_with_std(exec: &Executor) {
    let mut random = fastrand::Rng::with_seed(3);
    let test = || {
        // Few keys in a crowded table, so that threads contend for entries and probes wrap.
        let keys = Vec::from_iter((0..1500).map(|_| random.u32(..90).wrapping_sub(45)));
        let mut table = Counter::new(exec, 90).unwrap();
        assert_eq!(table.insert(&keys[..1000]).unwrap() + table.insert(&keys[1000..]).unwrap(), 0);

        let mut expected = HashMap::new();
        keys.iter().for_each(|&key| *expected.entry(key).or_insert(0) += 1);
        let asked = Vec::from_iter((0..120u32).map(|key| key.wrapping_sub(60)));
        let counts = asked.iter().map(|key| expected.get(key).copied().unwrap_or(0));
        assert_eq!(table.look_up(&asked).unwrap(), Vec::from_iter(counts));
        Ok(())
    };
    exec.for_each_seed(0..8, test).unwrap();
}

#[on_executors]
fn a_full_table_rejects_what_it_cannot_hold(exec: &Executor) {
    let keys = Vec::from_iter(0..100);
    for capacity in [0, 1, 40] {
        let mut table = Counter::new(exec, capacity).unwrap();
        assert_eq!(table.insert(&[]).unwrap(), 0);
        assert_eq!(table.insert(&keys).unwrap(), 100 - capacity as u32);
        assert_eq!(table.look_up(&keys).unwrap().iter().sum::<u32>(), capacity as u32);
    }
}
