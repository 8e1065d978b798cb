use atomscope::prelude::*;

const THREADS: usize = 4;
const ROUNDS: usize = 20_000;

fn on_threads(round: impl Fn() + Sync) {
    std::thread::scope(|threads| {
        for _ in 0..THREADS {
            threads.spawn(|| (0..ROUNDS).for_each(|_| round()));
        }
    });
}

#[test]
fn no_update_is_lost_at_any_scope_but_thread() {
    let (integer, float, wide) =
        (Atomic::new(0usize), Atomic::new(0f64), Atomic::new(u128::from(u64::MAX)));
    let vector = Atomic::new([0f32; 4]);
    on_threads(|| {
        integer.inc(Relaxed, Block);
        float.add(1.0, Relaxed, Cluster);
        wide.update(Relaxed, Relaxed, Device, |old| old + 1);
        vector.add([1.0; 4], Relaxed, System);
    });
    let total = THREADS * ROUNDS;
    assert_eq!(integer.into_inner(), total);
    assert_eq!(float.into_inner(), total as f64);
    assert_eq!(wide.into_inner(), u128::from(u64::MAX) + total as u128);
    assert_eq!(vector.into_inner(), [total as f32; 4]);
}

#[test]
fn a_locked_value_never_tears() {
    let cell = Locked::new([0usize; 5]);
    on_threads(|| {
        let old = cell.update(Relaxed, Relaxed, Device, |old| old.map(|x| x + 1));
        assert_eq!(old, [old[0]; 5]);
    });
    assert_eq!(cell.into_inner(), [THREADS * ROUNDS; 5]);
}
