use atomscope::prelude::*;
use proptest::prelude::*;

macro_rules! integers {
    ($($integer:ident)*) => {paste::paste! {$(
        proptest! {
            #![proptest_config(crate::seeded())]

            #[test]
            fn [<$integer _agrees>](random: $integer, bit in 0..300u32) {
                for old in [0, $integer::MIN, $integer::MAX, random] {
                    assert_forms!(|a, b| a == b, neg(), old, old.wrapping_neg());
                    assert_forms!(|a, b| a == b, not(), old, !old);

                    let mask = $integer::wrapping_shl(1, bit);
                    let (cells, locked) = ([old; 3].map(Atomic::new), Locked::new(old));
                    let found = [
                        cells[0].bit_set(bit, Relaxed, Device),
                        cells[1].bit_clear(bit, AcqRel, Thread),
                        // SAFETY: the cell is aligned, and only this thread uses it.
                        unsafe { atomic_bit_toggle(cells[2].as_ptr(), bit, SeqCst, System) },
                        locked.bit_toggle(bit, Relaxed, Device),
                    ];
                    assert_eq!(found, [old & mask != 0; 4]);
                    assert_eq!(cells.map(Atomic::into_inner), [old | mask, old & !mask, old ^ mask]);
                    assert_eq!(locked.into_inner(), old ^ mask);
                }
            }
        }
    )*}};
}

integers!(u8 i16 u32 i64 usize i128);

#[test]
fn not_makes_any_true_byte_false() {
    for (mut byte, expected) in [(0u8, 1), (1, 0), (2, 0), (255, 0)] {
        // SAFETY: only this thread uses the byte.
        let new = unsafe { atomic_not_fetch((&raw mut byte).cast::<bool>(), Relaxed, Device) };
        assert_eq!((byte, u8::from(new)), (expected, expected));
    }
}

#[test]
fn neg_flips_only_a_float_s_sign() {
    for old in [0.0, -1.5, f64::INFINITY, f64::from_bits(0x7ff0_0000_0000_0001)] {
        let new = f64::from_bits(old.to_bits() ^ 1 << 63);
        assert_forms!(|a: f64, b: f64| a.to_bits() == b.to_bits(), neg(), old, new);
    }
    assert_forms!(|a, b| a == b, neg(), half::bf16::ONE, half::bf16::NEG_ONE);
}
