//! Each reported input, on the host, the simulator and a GPU.

use atomscope::op::{self, Op, Supports};
use atomscope_cases::*;
use atomscope_kernel::{Instance, prelude::*};
use atomscope_testkit::{cuda, needs, on_executors};
use bytemuck::Pod;
use half::f16;

/// Does `F` on `cells[index]` in each of `threads`. Returns what the first returned, and the cells.
fn run<T, F: Op>(
    exec: &Executor,
    _: F,
    cells: &[T],
    index: usize,
    value: T,
    threads: u32,
) -> (T, Vec<T>)
where
    T: Value + Pod + Supports<F>,
    ApplyKernel<T, F>: Instance,
{
    let (mut cells, value) = (exec.upload(cells).unwrap(), exec.upload(&[value]).unwrap());
    let mut returned = exec.zeros(threads as usize).unwrap();
    let blocks = if threads > 1 { 4 } else { 1 };
    let call = apply::<T, F>(&mut cells, index, &value, &mut returned);
    exec.launch(Grid::new(blocks, threads / blocks), call).unwrap();
    (returned.download().unwrap()[0], cells.download().unwrap())
}

/// The opcodes of an entry's atomics, ordered accesses and fences.
fn strong_opcodes(entry: &str) -> Vec<&'static str> {
    let (_, text) = PTX.ptx(70).unwrap().split_once(&format!(".entry {entry}(")).unwrap();
    let words = text.split("\n}").next().unwrap().split([' ', '\t', '\n', ';']);
    let starts = ["atom.", "red.", "fence.", "ld.relaxed", "st.relaxed"];
    words.filter(|word| starts.iter().any(|start| word.starts_with(start))).collect()
}

#[on_executors]
fn a_release_add_publishes_the_data(exec: &Executor) {
    let test = || {
        let [mut data, mut flag, mut seen] = [(); 3].map(|()| exec.zeros(1).unwrap());
        exec.launch(Grid::new(2, 1).cooperative(), hand_over(&mut data, &mut flag, &mut seen))?;
        assert_eq!(seen.download()?, [42]);
        Ok(())
    };
    exec.for_each_seed(0..50, test).unwrap();
}

#[on_executors]
fn a_max_that_changes_nothing_still_releases(exec: &Executor) {
    fn check<T: Number>(exec: &Executor)
    where
        HandOverByMaxKernel<T>: Instance,
    {
        let test = || {
            let [mut data, mut turn, mut seen] = [(); 3].map(|()| exec.zeros(1).unwrap());
            let mut cell = exec.upload(&[T::one()])?;
            let call = hand_over_by_max::<T>(&mut data, &mut cell, &mut turn, &mut seen);
            exec.launch(Grid::new(2, 1).cooperative(), call)?;
            assert_eq!(seen.download()?, [42]);
            Ok(())
        };
        exec.for_each_seed(0..50, test).unwrap();
    }
    check::<u8>(exec);
    check::<u32>(exec);
    check::<f32>(exec);
}

#[needs(device)]
#[test]
fn each_scope_has_its_suffix() {
    let expected = [
        "ld.relaxed.gpu.global.b32",
        "st.relaxed.gpu.global.b32",
        "red.relaxed.sys.global.add.f32",
        "fence.acq_rel.cta",
    ];
    assert_eq!(strong_opcodes("scopes"), expected);
}

#[on_executors]
fn five_or_two(exec: &Executor) {
    assert_eq!(run(exec, op::Or, &[5u32], 0, 2, 1), (5, vec![7]));
}

#[needs(device, cuda_tools)]
#[test]
fn all_these_kernels_assemble() {
    for arch in [75, 100] {
        assert!(cuda::sass(PTX.ptx(arch).unwrap(), arch).contains("ATOMG.E.OR.STRONG.GPU"));
    }
}

#[on_executors]
fn an_atomic_on_the_stack_works(exec: &Executor) {
    let mut results = exec.zeros(40).unwrap();
    exec.launch(Grid::new(1, 40), on_the_stack(&mut results)).unwrap();
    assert_eq!(results.download().unwrap(), [[0, 1]; 40]);
}

#[on_executors]
fn floats_are_not_compared_as_integers(exec: &Executor) {
    assert_eq!(run(exec, op::Max, &[-1.0f32], 0, 511.0, 1), (-1.0, vec![511.0]));
    assert_eq!(run(exec, op::Max, &[-1.0f32], 0, -2.0, 1), (-1.0, vec![-1.0]));
}

#[on_executors]
fn max_returns_the_old_value_and_a_nan_loses(exec: &Executor) {
    assert_eq!(run(exec, op::Max, &[1.0f32], 0, 2.0, 1), (1.0, vec![2.0]));
    for nan in [f32::NAN, -f32::NAN] {
        let (old, cells) = run(exec, op::Max, &[nan], 0, 2.0, 1);
        assert_eq!((old.to_bits(), cells), (nan.to_bits(), vec![2.0]));
    }
}

#[on_executors]
fn update_ends_on_a_nan(exec: &Executor) {
    let mut cell = exec.upload(&[f32::NAN]).unwrap();
    exec.launch(Grid::new(1, 1), update_to_one(&mut cell)).unwrap();
    assert_eq!(cell.download().unwrap(), [1.0]);
}

#[on_executors]
fn an_unsigned_minimum_is_unsigned(exec: &Executor) {
    assert_eq!(run(exec, op::Min, &[1u64 << 63], 0, 100, 1).1, [100]);
}

#[on_executors]
fn subtraction_increment_and_float_sums(exec: &Executor) {
    assert_eq!(run(exec, op::Sub, &[5.0f64], 0, 2.0, 1).1, [3.0]);
    assert_eq!(run(exec, op::Add, &[0.0f32], 0, 1.0, 256).1, [256.0]);
    let mut cell = exec.upload(&[7]).unwrap();
    exec.launch(Grid::new(1, 1), increment(&mut cell)).unwrap();
    assert_eq!(cell.download().unwrap(), [8]);
}

#[needs(device)]
#[test]
fn each_of_those_is_one_native_instruction() {
    assert_eq!(strong_opcodes("apply_f64_op_Sub"), ["atom.relaxed.gpu.global.add.f64"]);
    assert_eq!(strong_opcodes("apply_f32_op_Add"), ["atom.relaxed.gpu.global.add.f32"]);
    assert_eq!(strong_opcodes("increment"), ["red.relaxed.gpu.global.add.u32"]);
}

#[on_executors]
fn a_half_spares_its_neighbour(exec: &Executor) {
    let [one, half, sum] = [1.0, 0.5, 1.5].map(f16::from_f32);
    assert_eq!(run(exec, op::Add, &[one, one], 0, half, 1).1, [sum, one]);
    assert_eq!(run(exec, op::Add, &[one, one], 1, half, 1).1, [one, sum]);
}

#[on_executors]
fn the_last_byte_of_a_buffer(exec: &Executor) {
    for len in 1..=8 {
        let (old, cells) = run(exec, op::Min, &vec![9i8; len], len - 1, -3, 1);
        assert_eq!((old, cells), (9, [vec![9; len - 1], vec![-3]].concat()));
    }
}

#[on_executors]
fn a_thousand_threads_add_complex_numbers(exec: &Executor) {
    let (zero, one) = (Complex([0.0; 2]), Complex([1.0; 2]));
    assert_eq!(run(exec, op::Add, &[zero], 0, one, 1000).1, [Complex([1000.0; 2])]);
    let mut sum = exec.upload_locked(&[WideComplex([0.0; 2])]).unwrap();
    exec.launch(Grid::new(4, 250), add_locked(&mut sum)).unwrap();
    assert_eq!(sum.download_locked().unwrap(), [WideComplex([1000.0; 2])]);
}

#[on_executors]
fn whole_warps_contend_for_a_large_value(exec: &Executor) {
    let (mut counts, mut torn) = (exec.upload_locked(&[[0; 5]]).unwrap(), exec.zeros(1).unwrap());
    exec.launch(Grid::new(2, 32), count_locked(&mut counts, &mut torn)).unwrap();
    assert_eq!(
        (counts.download_locked().unwrap(), torn.download().unwrap()),
        (vec![[64; 5]], vec![0])
    );
}

#[on_executors]
fn only_a_device_s_global_memory_flushes_a_subnormal(exec: &Executor) {
    let least = f32::from_bits(1);
    let kept = u32::from(exec.place() == Place::Host);
    assert_eq!(run(exec, op::Add, &[0.0], 0, least, 1).1[0].to_bits(), kept);
    let mut sum = exec.zeros(1).unwrap();
    exec.launch(Grid::new(1, 1), add_in_shared(least, &mut sum)).unwrap();
    assert_eq!(sum.download().unwrap()[0].to_bits(), 1);
}

#[on_executors]
fn a_histogram_is_generic_over_its_counts(exec: &Executor) {
    fn check<T: Integer + From<u8>>(exec: &Executor)
    where
        CountInBinOneKernel<T>: Instance,
    {
        let mut bins = exec.zeros(2).unwrap();
        exec.launch(Grid::new(1, 32), count_in_bin_one::<T>(&mut bins)).unwrap();
        assert_eq!(bins.download().unwrap(), [0u8, 32].map(Into::<T>::into));
    }
    check::<u8>(exec);
    check::<i16>(exec);
    check::<u32>(exec);
    check::<u64>(exec);
}

#[on_executors]
fn update_once_runs_once_for_each_thread(exec: &Executor) {
    let mut counts = exec.upload_locked(&[[0; 5]]).unwrap();
    let mut runs = exec.zeros(1).unwrap();
    exec.launch(Grid::new(4, 64), count_locked_once(&mut counts, &mut runs)).unwrap();
    assert_eq!(counts.download_locked().unwrap(), [[256; 5]]);
    assert_eq!(runs.download().unwrap(), [256]);
}
