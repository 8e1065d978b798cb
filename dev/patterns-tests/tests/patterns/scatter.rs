//! Scatters: in a kernel, ready-made, and on slices.

use atomscope_kernel::prelude::*;
use atomscope_kernel::{Checking, Instance, Module, Simulator};
use atomscope_patterns::op::{Add, Max, Min};
use atomscope_patterns::{Combine, Error, ExactTotal, Fold, Total, host, launch};
use atomscope_patterns_tests::combining::{ScatterKernel, scatter, scatter_to_either};
use atomscope_testkit::{cuda, needs, on_executors};
use fastrand::Rng;

use crate::reference::{Real, assert_sums_to, hard_values};
use crate::{any_grid, any_indices, for_each_size, many, on_pools};

/// The values that go to each of `bins` targets.
fn grouped<T: Copy>(indices: &[u32], values: &[T], bins: usize) -> Vec<Vec<T>> {
    let mut groups = vec![Vec::new(); bins];
    for (&index, &value) in indices.iter().zip(values) {
        groups.get_mut(index as usize).into_iter().for_each(|group| group.push(value));
    }
    groups
}

/// Scatters with and without private bins, with some indices out of range, and checks each target.
fn check_kernel<A: Total, O: Fold<A> + Default + 'static>(
    exec: &Executor,
    start: A,
    any_values: fn(&mut Rng, usize) -> Vec<A::Item>,
    check: impl Fn(A, Vec<A::Item>),
) where
    ScatterKernel<A, O>: Instance,
{
    for_each_size(exec, |rng, len| {
        let bins = rng.choice([0, 1, 3, 37]).unwrap();
        let (indices, values) = (any_indices(rng, len, bins as u32 + 1), any_values(rng, len));
        let groups = grouped(&indices, &values, bins);
        let (indices, values) = (exec.upload(&indices)?, exec.upload(&values)?);
        for private in [0, bins + 1] {
            let (mut targets, mut refused) = (exec.upload(&vec![start; bins])?, exec.zeros(1)?);
            let call = scatter::<A, O>(&indices, &values, &mut targets, &mut refused, private);
            exec.launch(any_grid(rng), call)?;
            targets.download()?.into_iter().zip(&groups).for_each(|(a, b)| check(a, b.clone()));
            assert_eq!(refused.download()?[0] as usize, len - groups.concat().len());
        }
        Ok(())
    });
}

#[on_executors]
fn small_integers_add(exec: &Executor) {
    check_kernel::<u8, Add>(
        exec,
        9,
        |rng, len| many(len, || rng.u8(..)),
        |total, group| {
            assert_eq!(total, group.into_iter().fold(9, u8::wrapping_add));
        },
    );
    check_kernel::<i16, Add>(
        exec,
        -9,
        |rng, len| many(len, || rng.i16(..)),
        |total, group| {
            assert_eq!(total, group.into_iter().fold(-9, i16::wrapping_add));
        },
    );
}

#[on_executors]
fn minima_and_maxima_scatter(exec: &Executor) {
    check_kernel::<f32, Max>(
        exec,
        -1.0,
        |rng, len| many(len, || f32::any(rng)),
        |total, group| {
            assert_eq!(total, group.into_iter().fold(-1.0, f32::max));
        },
    );
    check_kernel::<u64, Min>(
        exec,
        1 << 62,
        |rng, len| many(len, || rng.u64(..)),
        |total, group| {
            assert_eq!(total, group.into_iter().fold(1 << 62, u64::min));
        },
    );
}

#[on_executors]
fn exact_sums_are_targets(exec: &Executor) {
    check_kernel::<ExactTotal<f64>, Add>(exec, ExactTotal::new(), hard_values, assert_sums_to);
}

#[on_executors]
fn lanes_of_different_scatters_do_not_mix(exec: &Executor) {
    for_each_size(exec, |rng, len| {
        let (items, mut bins) = (many(len, || [rng.u32(..2), rng.u32(..3)]), exec.zeros(6)?);
        exec.launch(any_grid(rng), scatter_to_either(&exec.upload(&items)?, &mut bins))?;
        let count =
            |bin: u32| items.iter().filter(|&&item| item == [bin / 3, bin % 3]).count() as u32;
        assert_eq!(bins.download()?, Vec::from_iter((0..6).map(count)));
        Ok(())
    });
}

#[on_executors]
fn the_ready_made_scatter_is_right_at_any_size(exec: &Executor) {
    for_each_size(exec, |rng, len| {
        let bins = rng.choice([1, 4, 3000]).unwrap();
        let (indices, values) = (any_indices(rng, len, bins as u32), hard_values::<f32>(rng, len));
        let mut sums = exec.zeros::<ExactTotal<f32>>(bins)?;
        launch::scatter(Add, &exec.upload(&indices)?, &exec.upload(&values)?, &mut sums)?;
        for (sum, group) in sums.download()?.into_iter().zip(grouped(&indices, &values, bins)) {
            assert_eq!(sum.value().text(), ExactTotal::from_iter(group).value().text());
        }
        Ok(())
    });
}

#[on_executors]
fn a_bad_index_is_named_and_the_rest_go_in(exec: &Executor) {
    let (values, mut sums) = (exec.upload(&[1, 2, 4, 8]).unwrap(), exec.zeros::<i32>(2).unwrap());
    let indices = exec.upload(&[1, 2, u32::MAX, 0]).unwrap();
    let error = launch::scatter(Add, &indices, &values, &mut sums).unwrap_err();
    assert_eq!(error.to_string(), "item 1 has the index 2, which is out of range for 2 bins");
    assert_eq!(sums.download().unwrap(), [8, 1]);

    let error =
        launch::scatter(Add, &exec.zeros::<u32>(3).unwrap(), &values, &mut sums).unwrap_err();
    assert_eq!(error.to_string(), "3 indices for 4 values: give one for each");
}

#[test]
fn slices_scatter_through_copies_and_through_owners() {
    on_pools(|rng| {
        for (len, bins) in [(0, 3), (1, 1), (50_001, 7), (50_001, 1500), (50_001, 30_000)] {
            let (mut indices, values) =
                (any_indices(rng, len, bins as u32), many(len, || rng.f32()));
            let (mut sums, mut peaks) = (vec![ExactTotal::from(1.0); bins], vec![0.5f32; bins]);
            host::scatter(Add, &indices, &values, &mut sums).unwrap();
            let groups = grouped(&indices, &values, bins);
            for (sum, group) in sums.iter().zip(groups) {
                assert_eq!(sum.value(), group.iter().fold(1.0, |a, &b| a + f64::from(b)) as f32);
            }

            let Some(last) = indices.last_mut() else { continue };
            *last = bins as u32;
            let error = host::scatter(Max, &indices, &values, &mut peaks).unwrap_err();
            assert!(matches!(error, Error::OutOfRange { position, .. } if position == len - 1));
            let groups = grouped(&indices, &values, bins).into_iter();
            assert!(groups.map(|group| group.into_iter().fold(0.5, f32::max)).eq(peaks));
        }
    });
}

#[test]
fn targets_need_not_be_aligned_for_atomics() {
    let both = Combine::new([0, 0], |a: [u32; 2], b: [u32; 2]| [a[0] + b[0], a[1] + b[1]]);
    let indices = Vec::from_iter(0..40_000);
    on_pools(|_| {
        for skip in [0, 1] {
            let mut words = vec![1u32; 80_001];
            let targets = words[skip..].as_chunks_mut().0;
            host::scatter(both, &indices, &vec![[2, 3]; 40_000], targets).unwrap();
            assert!(targets.iter().all(|&target| target == [3, 4]));
        }
    });
}

const LIBCUXX: &str = r#"
#include <cuda/atomic>
template <class T> __device__ void add(T* cell) {
    cuda::atomic_ref<T, cuda::thread_scope_device>(*cell).fetch_add(1, cuda::memory_order_relaxed);
}
extern "C" __global__ void add8(unsigned char* cell) { add(cell); }
extern "C" __global__ void add16(short* cell) { add(cell); }
"#;

#[needs(device, cuda_tools)]
#[test]
fn contended_small_adds_take_under_a_quarter_of_libcuxx_s_atomics() {
    fn check<T: Integer + Total<Item = T>>(theirs: &Module, entry: &str)
    where
        Add: Fold<T>,
        ScatterKernel<T, Add>: Instance,
    {
        // One value for each thread, so that no thread can combine its own.
        let (grid, len) = (Grid::new(2, 60), 120);
        let exec = Simulator::new().checking(Checking::NoRaces).executor().unwrap();
        let atomics = || exec.counters().unwrap().atomics;
        let mut cell = exec.zeros::<T>(4).unwrap();
        // SAFETY: the entry takes one pointer, and writes within its first word.
        exec.launch(grid, unsafe { theirs.call(entry).output(&mut cell).finish() }).unwrap();
        let peer = atomics();

        let (indices, ones) =
            (exec.zeros(len).unwrap(), exec.upload(&vec![T::one(); len]).unwrap());
        for private in [0, 4] {
            let (mut ours, mut refused) = (exec.zeros(4).unwrap(), exec.zeros(1).unwrap());
            let before = atomics();
            let call = scatter::<T, Add>(&indices, &ones, &mut ours, &mut refused, private);
            exec.launch(grid, call).unwrap();
            let used = atomics() - before;
            println!("{entry}, {private} private bins: {used} atomics, and libcu++ {peer}");
            assert!(used > 0 && 4 * used <= peer.min(len as u64));
            assert_eq!(ours.download().unwrap(), cell.download().unwrap());
        }
    }
    let theirs = Module::from_ptx(cuda::nvcc(LIBCUXX, 90, &[]));
    check::<u8>(&theirs, "add8");
    check::<i16>(&theirs, "add16");
}
