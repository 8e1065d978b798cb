//! A float sum's small values are not lost against a large total, wherever the scatter runs.

use std::fmt::Debug;

use atomscope_kernel::Instance;
use atomscope_kernel::prelude::*;
use atomscope_patterns::op::Add;
use atomscope_patterns::{Total, host, launch};
use atomscope_patterns_tests::combining::{ScatterKernel, scatter};
use atomscope_testkit::on_executors;
use half::{bf16, f16};
use num_complex::Complex;

use crate::on_pools;

const LARGE: f32 = (1 << 24) as f32;

/// Adds `each` ones to the first and to the last of `bins` targets, in turn, by every route.
fn check<T: Total<Item = T> + PartialEq + Debug>(
    exec: &Executor,
    (each, bins): (usize, usize),
    [start, one, sum]: [T; 3],
) where
    Add: launch::Compiled<T>,
    ScatterKernel<T, Add>: Instance,
{
    let indices = exec.upload(&[0, bins as u32 - 1].repeat(each)).unwrap();
    let ones = exec.upload(&vec![one; 2 * each]).unwrap();
    let assert_sums = |route: &str, run: &dyn Fn(&mut Buffer<T>)| {
        let mut targets = exec.upload(&vec![start; bins]).unwrap();
        run(&mut targets);
        let sums = targets.download().unwrap();
        assert_eq!([sums[0], sums[bins - 1]], [sum; 2], "{route}, {bins} bins");
    };
    assert_sums("ready-made", &|targets| launch::scatter(Add, &indices, &ones, targets).unwrap());
    // With one item for each thread, whole warps pool them in `finish`.
    for (grid, private) in [(Grid::for_items(2 * each), 0), (Grid::new(1, 64), 4)] {
        if private == 0 || bins == 2 {
            assert_sums("a kernel", &|targets| {
                let mut refused = exec.zeros(1).unwrap();
                let call = scatter::<T, Add>(&indices, &ones, targets, &mut refused, private);
                exec.launch(grid, call).unwrap();
            });
        }
    }
}

#[on_executors]
fn ones_reach_a_large_total(exec: &Executor) {
    for bins in [2, 20_000] {
        check(exec, (2000, bins), [LARGE, 1.0, LARGE + 2000.0]);
        check(exec, (1024, bins), [0.0, 1.0, 1024.0].map(bf16::from_f32));
        let complex = [(LARGE, 0.0), (1.0, -1.0), (LARGE + 2000.0, -2000.0)];
        check(exec, (2000, bins), complex.map(|(re, im)| Complex::new(re, im)));
    }
}

#[on_executors]
fn halves_are_summed_in_f32(exec: &Executor) {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut indices = [0u32, 1].repeat(1024);
    rng.shuffle(&mut indices);
    let (indices, mut sums) = (exec.upload(&indices).unwrap(), exec.zeros::<bf16>(2).unwrap());
    launch::scatter(Add, &indices, &exec.upload(&[bf16::ONE; 2048]).unwrap(), &mut sums).unwrap();
    assert_eq!(sums.download().unwrap(), [bf16::from_f32(1024.0); 2]);

    // One warp's sum is more than an `f16` holds.
    let values = [[f16::MAX; 512], [f16::MIN; 512], [f16::ONE; 512]].concat();
    let total = launch::reduce(Add, &exec.upload(&values[..1024]).unwrap(), f16::ONE).unwrap();
    assert_eq!(total, f16::ONE);
    let total = launch::reduce(Add, &exec.upload(&values[1024..]).unwrap(), f16::ONE).unwrap();
    assert_eq!(total.to_f32(), 513.0);
}

#[test]
fn slices_keep_them_too() {
    on_pools(|_| {
        // Few bins take a table of them all, and many take a pool, on one worker or by owners.
        for (len, bins) in [(2000, 1), (2000, 5000), (100_000, 1), (100_000, 1 << 21)] {
            let mut sums = vec![LARGE; bins];
            host::scatter(Add, &vec![bins - 1; len], &vec![1f32; len], &mut sums).unwrap();
            assert_eq!(sums[bins - 1], LARGE + len as f32, "{len} onto {bins}");
        }
        // More different indices than a pool holds at once.
        let (indices, mut sums) = (Vec::from_iter((0..9000).map(|i| i % 4500)), vec![0.5f32; 9999]);
        host::scatter(Add, &indices, &[1.0; 9000], &mut sums).unwrap();
        assert_eq!(sums, [vec![2.5; 4500], vec![0.5; 5499]].concat());
    });
}
