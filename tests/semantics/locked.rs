use atomscope::{op, prelude::*};
use std::panic::catch_unwind;

#[test]
fn every_size_is_copied_whole() {
    fn check<const N: usize>()
    where
        [u8; N]: bytemuck::Pod,
    {
        let (a, b) = (std::array::from_fn(|i| i as u8), [255; N]);
        let cell = Locked::new(a);
        assert_eq!(cell.swap(b, Relaxed, Device), a);
        cell.store(a, Release, Block);
        assert_eq!(cell.try_update(SeqCst, SeqCst, System, |_| None), Err(a));
        assert_eq!(cell.compare_exchange_weak(a, b, AcqRel, Acquire, Device), Ok(a));
        assert_eq!(cell.into_inner(), b);
    }
    check::<0>();
    check::<3>();
    check::<12>();
    check::<24>();
    check::<1024>();
}

#[test]
fn a_closure_may_use_the_value_that_it_updates() {
    let cell = Locked::new([1u64; 3]);
    cell.update(Relaxed, Relaxed, Device, |old| old.map(|x| x + cell.load(Relaxed, Device)[0]));
    assert_eq!(cell.into_inner(), [2; 3]);
}

#[test]
fn a_panic_in_a_user_s_arithmetic_frees_the_lock() {
    #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
    #[repr(C)]
    struct Checked(u8);

    impl op::Supports<op::Add> for Checked {
        fn apply(old: Self, operand: Self) -> Self {
            Self(old.0.checked_add(operand.0).expect("overflow"))
        }
    }

    let cell = Locked::new(Checked(200));
    assert!(catch_unwind(|| cell.add(Checked(100), Relaxed, Device)).is_err());
    assert_eq!(cell.add_fetch(Checked(1), Relaxed, Device).0, 201);
}

#[test]
fn update_once_runs_its_closure_once_for_each_call() {
    let (cell, runs) = (Locked::new([0u64; 3]), Atomic::new(0u64));
    let count = |old: [u64; 3]| {
        assert_eq!(old, [runs.fetch_inc(Relaxed, System); 3]);
        old.map(|x| x + 1)
    };
    std::thread::scope(|threads| {
        for _ in 0..4 {
            threads.spawn(|| (0..5000).for_each(|_| _ = cell.update_once(Relaxed, System, count)));
        }
    });
    assert!(catch_unwind(|| cell.update_once(Relaxed, System, |_| panic!("no"))).is_err());
    assert_eq!((cell.load(Relaxed, System), runs.into_inner()), ([20_000; 3], 20_000));
}
