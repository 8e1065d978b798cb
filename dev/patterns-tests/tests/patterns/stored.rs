//! Bytes that users may have saved with release 0.1.0. They must keep their meaning.

use atomscope_patterns::{ExactFloat, ExactTotal, Log};

/// A total of `len` words, all zero but these.
fn total<F: ExactFloat>(len: usize, set: &[(usize, u32)]) -> ExactTotal<F> {
    let mut bytes = vec![0; 4 * len];
    for &(index, word) in set {
        bytes[4 * index..][..4].copy_from_slice(&word.to_le_bytes());
    }
    bytemuck::pod_read_unaligned(&bytes)
}

#[track_caller]
fn check<F: ExactFloat + Into<f64>>(stored: ExactTotal<F>, values: &[F], sum: f64) {
    assert_eq!(stored.value().into().to_bits(), sum.to_bits());
    let fresh = ExactTotal::from_iter(values.iter().copied());
    assert_eq!(bytemuck::bytes_of(&fresh), bytemuck::bytes_of(&stored));
}

#[test]
fn an_exact_total_opens_and_is_written_alike() {
    let singles = [1.5, -0.25, f32::from_bits(1), 2f32.powi(100), -(2f32.powi(100))];
    let words = [(0, 1), (4, 0x30_0000), (7, 0x200_0000), (15, 0x8_0000), (18, 0x200_0000)];
    check(total(23, &words), &singles, 1.25);
    let words = [(0, 1), (33, 0x6_0000), (101, 0x1_0000)];
    check(total(137, &words), &[1.5, -0.25, f64::from_bits(1)], 1.25);
}

#[test]
fn an_exact_total_s_flags_keep_their_bits() {
    let flagged = |flags| total::<f32>(23, &[(22, flags)]);
    assert!(flagged(1).value().is_nan() && !flagged(1).is_saturated());
    check(flagged(2), &[f32::INFINITY], f64::INFINITY);
    check(flagged(4), &[f32::NEG_INFINITY], f64::NEG_INFINITY);
    check(flagged(8), &[-0.0], -0.0);
    check(flagged(24), &[-0.0, 0.0], 0.0);
    assert!(flagged(32).is_saturated());
    check(total(137, &[(136, 2)]), &[f64::INFINITY], f64::INFINITY);
}

#[test]
fn a_debug_log_opens() {
    let entries = [
        [0x0001_0007_0000_0003, 0],
        [0x0002_ffff_ffff_ffff, u64::MAX],
        [0x0003_0001_0000_0000, 0xffff_ffff_ffff_fff9],
        [0x0004_0002_0000_0001, 0x3f00_0000],
        [0x0005_0003_0000_0002, 0xc004_0000_0000_0000],
    ];
    let text = "thread 3: tag 7\n\
                thread 4294967295: tag 65535 = 18446744073709551615\n\
                thread 0: tag 1 = -7\n\
                thread 1: tag 2 = 0.5\n\
                thread 2: tag 3 = -2.5\n\
                2 entries dropped\n";
    assert_eq!(Log::read(&[&[7], entries.as_flattened()].concat()).to_string(), text);
}
