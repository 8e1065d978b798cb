use atomscope::prelude::*;
use std::fmt::Debug;

fn exercise<T: Value + PartialEq + Debug>(a: T, b: T, scope: impl Scope) {
    let cell = Atomic::new(a);
    let at = cell.as_ptr();
    // SAFETY: the cell is aligned, and only this thread uses it.
    unsafe {
        assert_eq!(atomic_swap(at, b, AcqRel, scope), a);
        assert_eq!(atomic_compare_exchange(at, a, a, Release, Acquire, scope), Err(b));
        assert_eq!(atomic_compare_exchange(at, b, a, Relaxed, SeqCst, scope), Ok(b));
        while let Err(found) = atomic_compare_exchange_weak(at, a, b, SeqCst, Relaxed, scope) {
            assert_eq!(found, a);
        }
        assert_eq!(atomic_try_update(at, Release, Acquire, scope, |_| None), Err(b));
        assert_eq!(atomic_update(at, Release, Acquire, scope, |_| a), b);
        assert_eq!(atomic_load(at, Acquire, scope), a);
        atomic_store(at, b, Release, scope);
    }
    assert_eq!(cell.into_inner(), b);
}

#[test]
fn every_kind_of_value_moves() {
    fn both<T: Value + PartialEq + Debug>(a: T, b: T) {
        exercise(a, b, Thread);
        exercise(a, b, System);
    }
    let mut pair = [1, 2];
    both(false, true);
    both(1u8, 255);
    both(-1i16, 2);
    both(1.5f32, -0.25);
    both(u128::MAX, u128::MAX >> 1);
    both([1u8, 2, 3, 4], [1, 2, 3, 5]);
    both(&raw mut pair[0], &raw mut pair[1]);
    both(&raw const pair[0], std::ptr::null());
}

#[test]
fn compare_and_swap_compares_bits() {
    let cell = Atomic::new(f32::NAN);
    assert!(cell.compare_exchange(f32::NAN, -0.0, Relaxed, Relaxed, Device).is_ok());
    assert!(cell.compare_exchange(0.0, 1.0, Relaxed, Relaxed, Device).is_err());
    let locked = Locked::new(f64::NAN);
    assert!(locked.compare_exchange(f64::NAN, -0.0, Relaxed, Relaxed, Device).is_ok());
    assert!(locked.compare_exchange(0.0, 1.0, Relaxed, Relaxed, Device).is_err());
}

#[test]
fn update_loses_no_write_that_its_closure_makes() {
    fn check<Sp: Space>() {
        let mut value = 1;
        // SAFETY: only this thread uses the value.
        let cell = unsafe { Atomic::<u32, Sp>::from_ptr(&raw mut value) };
        let old = cell.update(Relaxed, Relaxed, Block, |seen| {
            cell.max(5, Relaxed, Block);
            seen * 10
        });
        assert_eq!((old, value), (5, 50));
    }
    check::<Generic>();
    check::<Shared>();
}
