use atomscope::prelude::*;
use proptest::prelude::*;
use std::{num::Wrapping, panic::catch_unwind};

fn same<T: PartialEq>(a: T, b: T) -> bool {
    a == b
}

macro_rules! integers {
    ($($integer:ident $(: $unsigned:ident)?),*) => {$(
        mod $integer {
            use super::*;

            pub(super) fn check(old: $integer, v: $integer) {
                let (a, b, count) = (Wrapping(old), Wrapping(v), v as u32);
                assert_forms!(same, add(v), old, (a + b).0);
                assert_forms!(same, sub(v), old, (a - b).0);
                assert_forms!(same, mul(v), old, (a * b).0);
                if v != 0 {
                    assert_forms!(same, div(v), old, (a / b).0);
                    assert_forms!(same, rem(v), old, (a % b).0);
                }
                assert_forms!(same, min(v), old, if v < old { v } else { old });
                assert_forms!(same, max(v), old, if v > old { v } else { old });
                assert_forms!(same, and(v), old, old & v);
                assert_forms!(same, or(v), old, old | v);
                assert_forms!(same, xor(v), old, old ^ v);
                assert_forms!(same, nand(v), old, !old | !v);
                assert_forms!(same, shl(count), old, old << (count % $integer::BITS));
                assert_forms!(same, shr(count), old, old >> (count % $integer::BITS));
                assert_forms!(same, inc(), old, (a + Wrapping(1)).0);
                assert_forms!(same, dec(), old, (a - Wrapping(1)).0);
                $($unsigned!(old, v);)?

                let (low, high) = (Atomic::new(old), Atomic::new(old));
                assert_eq!((low.lower_to(v, AcqRel, Device), high.raise_to(v, AcqRel, Device)), (old, old));
                assert_eq!((low.into_inner(), high.into_inner()), (old.min(v), old.max(v)));
            }

            fn values() -> impl Strategy<Value = $integer> {
                let edges = vec![0, 1, !0, $integer::MIN, $integer::MAX];
                prop_oneof![any::<$integer>(), prop::sample::select(edges)]
            }

            proptest! {
                #![proptest_config(crate::seeded())]

                #[test]
                fn agrees_with_plain_arithmetic(old in values(), v in values()) {
                    check(old, v);
                }
            }

            #[test]
            fn a_divisor_of_zero_panics_and_changes_nothing() {
                let (cell, locked) = (Atomic::<$integer>::new(7), Locked::<$integer>::new(7));
                assert!(catch_unwind(|| cell.fetch_div(0, Relaxed, Device)).is_err());
                assert!(catch_unwind(|| cell.rem(0, Relaxed, Thread)).is_err());
                assert!(catch_unwind(|| locked.div_fetch(0, Relaxed, Device)).is_err());
                assert_eq!((cell.into_inner(), locked.load(Relaxed, Device)), (7, 7));
            }
        }
    )*};
}

macro_rules! unsigned {
    ($old:ident, $v:ident) => {
        assert_forms!(same, inc_mod($v), $old, if $old < $v { $old + 1 } else { 0 });
        assert_forms!(
            same,
            dec_mod($v),
            $old,
            if (1..=$v).contains(&$old) { $old - 1 } else { $v }
        );
    };
}

integers!(u8: unsigned, u16: unsigned, u32: unsigned, u64: unsigned, u128: unsigned, usize: unsigned);
integers!(i8, i16, i32, i64, i128, isize);

#[test]
fn bytes_agree_on_every_input() {
    for (old, v) in (0..=255u8).flat_map(|old| (0..=255u8).map(move |v| (old, v))) {
        u8::check(old, v);
        i8::check(old.cast_signed(), v.cast_signed());
    }
}

#[test]
fn any_byte_but_zero_is_true() {
    for (byte, v) in (0..=255u8).flat_map(|byte| [(byte, false), (byte, true)]) {
        let old = byte != 0;
        let check = |call: &dyn Fn(&Atomic<bool>) -> bool, new| {
            let mut byte = byte;
            // SAFETY: the byte is ours, and an `Atomic<bool>` takes any.
            assert_eq!(call(unsafe { Atomic::from_ptr((&raw mut byte).cast()) }), old);
            assert_eq!(byte != 0, new);
        };
        check(&|cell| cell.load(Relaxed, Device), old);
        check(&|cell| cell.fetch_and(v, Relaxed, Device), old && v);
        check(&|cell| cell.fetch_or(v, Relaxed, Device), old || v);
        check(&|cell| cell.fetch_xor(v, Relaxed, Device), old != v);
        check(&|cell| cell.fetch_nand(v, Relaxed, Device), !(old && v));
        check(&|cell| cell.compare_exchange(old, v, Relaxed, Relaxed, Device).unwrap(), v);
        check(&|cell| cell.compare_exchange(!old, v, Relaxed, Relaxed, Device).unwrap_err(), old);
        check(&|cell| cell.update(Relaxed, Relaxed, Device, |old| !old), !old);

        let cell = Atomic::new(false);
        // SAFETY: as above.
        unsafe { cell.as_ptr().cast::<core::primitive::u8>().write(byte) };
        assert_eq!(cell.into_inner() as core::primitive::u8, byte.min(1));
    }
}
