//! A float sum has the same bits on any number of ranks.

use atomscope_mpi::prelude::*;
use atomscope_patterns::ExactTotal;

use crate::job::{Sample, on_ranks};

fn share<F: Copy>(team: &Team, values: &[F]) -> Vec<F> {
    values.iter().copied().skip(team.rank() as usize).step_by(team.size() as usize).collect()
}

#[test]
fn the_sum_is_the_true_one() {
    on_ranks(Sample { shared: 4, tcp: 3 }, |team| {
        // Whole numbers of very different sizes, whose true sum an `i128` holds.
        let mut rng = fastrand::Rng::with_seed(1);
        let whole = Vec::from_iter((0..2000).map(|_| i128::from(rng.i16(..)) << rng.u32(..60)));
        let whole = [&[1 << 100][..], &whole, &[-1 << 100]].concat();
        let truth: i128 = whole.iter().sum();
        let doubles = Vec::from_iter(whole.iter().map(|&value| value as f64));
        let singles = Vec::from_iter(whole.iter().map(|&value| value as f32));
        assert_ne!(doubles.iter().sum::<f64>(), truth as f64);
        assert_eq!(team.exact_sum(share(team, &doubles)).unwrap(), truth as f64);
        assert_eq!(team.exact_sum(share(team, &singles)).unwrap(), truth as f32);

        let sum = |values: &[f64]| team.exact_sum(share(team, values)).unwrap();
        assert_eq!(sum(&[f64::MAX, f64::MAX, 5e-324, -f64::MAX, -f64::MAX]), 5e-324);
        assert_eq!(sum(&[-0.0]).to_bits(), (-0.0f64).to_bits());
        assert_eq!(sum(&[]).to_bits(), 0);
        assert!(sum(&[f64::INFINITY, f64::NEG_INFINITY]).is_nan());

        // More than one message holds.
        let total = |bin: u16| ExactTotal::from_iter(share(team, &[1e30, f32::from(bin), -1e30]));
        let mut totals = Vec::from_iter((0..4100).map(total));
        team.merge_exact(&mut totals).unwrap();
        assert!(totals.iter().map(ExactTotal::value).eq((0..4100u16).map(f32::from)));
    });
}
