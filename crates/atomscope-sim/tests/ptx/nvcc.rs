//! Kernels in CUDA C++, compiled by nvcc.

use std::sync::LazyLock;

use atomscope_sim::{Error, FindingKind, Module};
use atomscope_testkit::{cuda, needs};

use crate::{Run, parse};

const SOURCE: &str = include_str!("cuda/ordinary.cu");

static OPTIMISED: LazyLock<String> = LazyLock::new(|| compile(SOURCE, 80, "-lineinfo"));
/// Optimised, and for debugging, where every variable is on the stack and little is inlined.
static ORDINARY: LazyLock<[Module; 2]> =
    LazyLock::new(|| [parse(&OPTIMISED), parse(&compile(SOURCE, 80, "-G"))]);
static LIBRARIES: LazyLock<Module> =
    LazyLock::new(|| parse(&compile(include_str!("cuda/libraries.cu"), 90, "-lineinfo")));

fn compile(source: &str, arch: u32, debugging: &str) -> String {
    cuda::nvcc(source, arch, &[debugging, "--Werror=all-warnings"])
}

fn random<T>(count: usize, mut value: impl FnMut(&mut fastrand::Rng) -> T) -> Vec<T> {
    let mut rng = fastrand::Rng::with_seed(1);
    (0..count).map(|_| value(&mut rng)).collect()
}

fn small_numbers(count: usize) -> Vec<u32> {
    random(count, |rng| rng.u32(..1000))
}

/// Runs one block in both builds.
fn assert_output<T>(entry: &str, threads: u32, input: &[impl bytemuck::Pod], expected: &[T])
where
    T: bytemuck::Pod + PartialEq + std::fmt::Debug,
{
    for module in &*ORDINARY {
        let mut run = Run::new(module, entry, 1, threads);
        run.launch.shared_bytes = 128;
        assert_eq!(run.output::<T>(input, expected.len()), expected);
    }
}

#[needs(cuda_tools)]
#[test]
fn integer_arithmetic() {
    let input = random(64, |rng| [rng.u64(..) >> rng.u32(..64), rng.u64(..)]);
    let results = |&[a, b]: &[u64; 2]| {
        let b = b | 1;
        let (x, y) = (a as u32, b as u32);
        let wide =
            (u128::from(a) << 64 | u128::from(b)).wrapping_mul(b.into()).wrapping_add(a.into());
        let ([x0, x1, ..], [_, y1, _, y3]) = (x.to_le_bytes(), y.to_le_bytes());
        [
            a / b,
            (a as i64 % (b >> 1 | 1) as i64) as u64,
            ((u128::from(a) * u128::from(b)) >> 64) as u64,
            (wide >> 64) as u64,
            (i64::from(x as i32) * i64::from(y as i32)) as u64 >> 32,
            a.count_ones().into(),
            x.leading_zeros().into(),
            u64::from(a.trailing_zeros() + 1) % 65,
            x.reverse_bits().into(),
            u32::from_le_bytes([x0, y1, x1, y3]).into(),
            (y << 7 | x >> 25).into(),
            (x >> 5 & 0x3FF).into(),
            (i64::from(x as i8) * i64::from(y as i16)) as u64,
            ((x as i32).min(y as i32) as u32).into(),
            (x % 10).into(),
            x.abs_diff(y).wrapping_add(3).into(),
        ]
    };
    assert_output("integers", 64, &input, &input.iter().map(results).collect::<Vec<_>>());
}

#[needs(cuda_tools)]
#[test]
fn float_arithmetic_and_the_maths_library() {
    let mut input = random(32, |rng| [(); 2].map(|()| (rng.f64() - 0.5) * 1000.0));
    // So large that `sin` reduces it with long arithmetic on the stack.
    input[0][0] = 1e15;
    for module in &*ORDINARY {
        let output = Run::new(module, "floats", 1, 32).output::<[f64; 16]>(&input, 32);
        for (&[a, b], found) in input.iter().zip(output) {
            let (x, y) = (a as f32, b as f32);
            let doubles = [
                a / b,
                a.mul_add(b, a),
                a.abs().sqrt(),
                a.floor(),
                b.round_ties_even(),
                a % b,
                a.trunc(),
            ];
            let singles = [x / y, x.min(y), x.copysign(y), x.round(), x.clamp(0.0, 1.0)];
            assert_eq!(found[..7], doubles);
            assert_eq!(found[7..12], singles.map(f64::from));
            let size = f64::from(x.abs());
            let close = [
                (a.sin(), 1e-14),
                ((b / 100.0).exp(), 1e-14),
                (size.ln(), 1e-6),
                (size.powf(1.5), 1e-6),
            ];
            for (found, (exact, tolerance)) in found[12..].iter().zip(close) {
                assert!((found / exact - 1.0).abs() < tolerance, "{found} is not {exact}");
            }
        }
    }
}

#[needs(cuda_tools)]
#[test]
fn half_arithmetic() {
    let expected = [5.25f32, 10.5, 2.25, 9.0, 10.5, 1.0, 0.5, 5.0];
    assert_output("halves", 1, &[1.5f32, 3.0], &expected);
}

#[needs(cuda_tools)]
#[test]
fn structs_recursion_pointers_and_virtual_calls() {
    const FIBONACCI: [i32; 10] = [0, 1, 1, 2, 3, 5, 8, 13, 21, 34];
    let input = random(32, |rng| rng.i32(0..10));
    let results = input.iter().enumerate().map(|(t, &n)| {
        let called = [2 * n, -n, FIBONACCI[n as usize]][t % 3];
        [10 * (t % 5) as i32 + 500, called, [n * n, n * n / 2][t % 2]]
    });
    assert_output("calls", 32, &input, &results.collect::<Vec<_>>());
}

#[needs(cuda_tools)]
#[test]
fn every_state_space() {
    let input = random(32, |rng| [(); 4].map(|()| rng.i32(0..1000)));
    let results = (0..32).map(|t| {
        let constant = [[1, -2, 0], [4, 5, -6]][t % 2][t % 3];
        input[t][0] * (input[t][3] % 8) + input[31 - t][1] - input[t ^ 1][2] + constant + 1000
    });
    assert_output("spaces", 32, &input, &results.collect::<Vec<_>>());
}

#[needs(cuda_tools)]
#[test]
fn shuffles_votes_and_reductions() {
    let x = small_numbers(32);
    let lanes = |holds: &dyn Fn(u32) -> bool| {
        (0..32).filter(|&t| holds(x[t])).map(|t| 1u32 << t).sum::<u32>()
    };
    let results = (0..32usize).map(|t| {
        [
            x[t / 8 * 8 + 3],
            x[t.checked_sub(2).unwrap_or(t)],
            x[if t % 16 < 11 { t + 5 } else { t }],
            x[t ^ 9],
            lanes(&|other| other % 2 == 1),
            lanes(&|other| other % 3 == x[t] % 3),
            x.iter().sum(),
            lanes(&|other| other % 4 == 0).count_ones(),
        ]
    });
    assert_output("warps", 32, &x, &results.collect::<Vec<_>>());
}

#[needs(cuda_tools)]
#[test]
fn named_barriers_sleep_and_clocks() {
    let input = small_numbers(32);
    assert_output(
        "named_barrier",
        64,
        &input,
        &input.iter().rev().map(|x| x + 1).collect::<Vec<_>>(),
    );
}

#[needs(cuda_tools)]
#[test]
fn printf_formats_as_c_does() {
    for module in &*ORDINARY {
        let outcome = Run::new(module, "prints", 1, 1).outcome::<i32>(&[42], 1);
        let expected = "-42|   42|ff  |0X1000000000A|+2.67|1.234568e+04|0.0001|z|abc|%\n\
                        -003.142|   7|-56|010|1E-10|1e+06|0x1.8p+0|end\n";
        assert_eq!((&*outcome.printed, outcome.output), (expected, vec![9]));
    }
}

#[needs(cuda_tools)]
#[test]
fn a_failed_assert_shows_its_condition_and_line() {
    assert_output("asserts", 2, &[5, 6], &[1, 1]);
    let line = 1 + SOURCE.lines().position(|line| line.contains("assert(in[")).unwrap() as u32;
    for module in &*ORDINARY {
        let result = Run::new(module, "asserts", 1, 2).outcome::<i32>(&[6, 7], 2).result;
        let Err(Error::Fault(finding)) = result else { panic!("{result:?}") };
        assert_eq!(finding.kind, FindingKind::Trap);
        assert!(finding.message.contains("in[threadIdx.x] != 7"), "{finding}");
        assert!(finding.places[0].sources.iter().any(|source| source.line == line), "{finding}");
    }
}

#[needs(cuda_tools)]
#[test]
fn the_warp_synchronous_sum_works_below_sm_70() {
    // This nvcc has no such target, so the kernel is cut out and given that header.
    let kernel = &OPTIMISED[OPTIMISED.find(".visible .entry warp_synchronous_sum").unwrap()..];
    let kernel = &kernel[..kernel.find("\n}\n").unwrap() + 3];
    let module = parse(&format!(".version 6.0\n.target sm_60\n.address_size 64\n{kernel}"));
    let input = small_numbers(64);
    let output = Run::new(&module, "warp_synchronous_sum", 1, 64).output::<u32>(&input, 1);
    assert_eq!(output, [input.iter().sum()]);
}

#[needs(cuda_tools)]
#[test]
fn libcudacxx_atomics() {
    let x = small_numbers(128);
    let out = Run::new(&LIBRARIES, "atomics", 2, 64).output::<u32>(&x, 8);
    let largest = *x.iter().max().unwrap();
    let counts = [0, 1, 2, 3].map(|byte| x.iter().filter(|&x| x % 4 == byte).count() as u8);
    let xor = x.iter().fold(0, |a, b| a ^ b);
    assert_eq!(
        out[..5],
        [x.iter().sum(), largest, xor, (largest as f32).to_bits(), u32::from_le_bytes(counts)]
    );
    assert_eq!(bytemuck::pod_read_unaligned::<f64>(bytemuck::cast_slice(&out[6..])), 64.0);
}

#[needs(cuda_tools)]
#[test]
fn too_narrow_a_scope_is_found_at_the_users_line() {
    Run::new(&LIBRARIES, "hand_over_on_device", 2, 1).output::<i32>(&[42], 3);
    let findings =
        Run::new(&LIBRARIES, "hand_over_in_block", 2, 1).outcome::<i32>(&[42], 3).findings;
    assert_eq!(findings[0].kind, FindingKind::Race);
    for place in &findings[0].places {
        assert!(place.source().unwrap().file.ends_with("kernel.cu"), "{}", findings[0]);
    }
}

#[needs(cuda_tools)]
#[test]
fn libcudacxx_barrier_and_asynchronous_copy() {
    let mut input = small_numbers(128);
    let output = Run::new(&LIBRARIES, "block_barrier", 1, 128).output::<u32>(&input, 128);
    input.rotate_left(3);
    assert_eq!(output, input);
}

#[needs(cuda_tools)]
#[test]
fn cub_block_algorithms() {
    let input = small_numbers(512);
    let run = |entry, outputs| Run::new(&LIBRARIES, entry, 1, 128).output::<u32>(&input, outputs);
    let sum = |count: usize| input[..count].iter().sum::<u32>();
    assert_eq!(run("block_reduce", 2), [sum(100), sum(128)]);
    assert_eq!(run("block_scan", 512), (0..512).map(sum).collect::<Vec<_>>());
    let mut sorted = input.clone();
    sorted.sort_unstable();
    assert_eq!(run("block_sort", 512), sorted);
    let bins = (0..128).map(|bin| input.iter().filter(|&x| x % 128 == bin).count() as u32);
    assert_eq!(run("block_histogram", 128), bins.collect::<Vec<_>>());
}

#[needs(cuda_tools)]
#[test]
fn cooperative_groups() {
    let input = small_numbers(256);
    let mut run = Run::new(&LIBRARIES, "grid_sum", 4, 64);
    run.launch.cooperative = true;
    assert_eq!(run.output::<u32>(&input, 17)[0], input.iter().sum());
    let swapped = Run::new(&LIBRARIES, "cluster_swap", 4, 1).output::<u32>(&[1, 2, 3, 4], 4);
    assert_eq!(swapped, [2, 1, 4, 3]);
}

#[needs(cuda_tools)]
#[test]
fn tiles_of_several_warps() {
    let input = small_numbers(128);
    let mut run = Run::new(&LIBRARIES, "two_warp_tiles", 1, 128);
    // NVIDIA's code passes an acquire on to other lanes by a shuffle, which is a race in the model.
    run.config.races = false;
    let sums = run.outcome::<u32>(&input, 2).output;
    assert_eq!(sums, [input[..64].iter().sum::<u32>(), input[64..].iter().sum()]);
}
