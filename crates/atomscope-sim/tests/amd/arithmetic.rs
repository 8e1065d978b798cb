//! Each expression of `arithmetic.hip` gives on the interpreter what it gives on this machine.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::process::Command;
use std::sync::LazyLock;

use atomscope_sim::Config;
use atomscope_sim::amd::CodeObject;
use atomscope_testkit::{clang, full, needs};

use crate::decoding::assert_reads_as_objdump;
use crate::{Rig, compile, line};

const SOURCE: &str = include_str!("arithmetic.hip");
/// What makes C's arithmetic the same on both machines.
const OPTIONS: [&str; 6] = [
    "-fwrapv",
    "-Xclang=-ffloat16-excess-precision=none",
    "-ffp-contract=off",
    "-fno-strict-aliasing",
    "-fno-math-errno",
    "-w",
];

/// A float with that many bits of exponent and of fraction, often near an edge.
fn float(random: &mut fastrand::Rng, exponent_bits: u32, fraction_bits: u32) -> u64 {
    let (top, ones) = ((1 << exponent_bits) - 1, (1 << fraction_bits) - 1);
    let exponent = match random.u8(..8) {
        0 => random.u64(..3),
        1 => top - random.u64(..4),
        2..5 => (top / 2 + random.u64(..40)).saturating_sub(8).min(top),
        _ => random.u64(..=top),
    };
    let fraction = match random.u8(..8) {
        0 => 0,
        1 => ones - random.u64(..2),
        2 => random.u64(..=ones) >> random.u32(..fraction_bits),
        3 => random.u64(..) << random.u32(..fraction_bits) & ones,
        _ => random.u64(..=ones),
    };
    (random.u64(..2) << exponent_bits | exponent) << fraction_bits | fraction
}

/// Three operands for each thread, in turns of halves, singles, doubles and integers.
fn inputs(count: usize) -> Vec<u64> {
    let random = &mut fastrand::Rng::with_seed(942);
    let mut inputs = Vec::new();
    for index in 0..3 * count {
        let value = match index / 3 % 4 {
            _ if index % 3 > 0 && random.u8(..12) == 0 => inputs[index - 1],
            0 => (0..4).fold(0, |all, _| all << 16 | float(random, 5, 10)),
            1 => float(random, 8, 23) << 32 | float(random, 8, 23),
            2 => float(random, 11, 52),
            _ => {
                let near =
                    [0, 1 << (8 * random.u32(1..=8) - 1), random.u64(..) >> random.u32(..64)];
                let value = near[random.usize(..3)].wrapping_add_signed(random.i64(-2..3));
                if random.bool() { value } else { value.wrapping_neg() }
            }
        };
        inputs.push(value);
    }
    inputs
}

/// The inputs, and each case's name and results on this machine.
type Reference = (Vec<u64>, Vec<(String, Vec<u64>)>);

static REFERENCE: LazyLock<Reference> = LazyLock::new(|| {
    let count = if full() { 1 << 14 } else { 512 };
    let (inputs, directory) = (inputs(count), tempfile::tempdir().unwrap());
    let path = |name| directory.path().join(name);
    fs::write(path("cases.cpp"), SOURCE).unwrap();
    fs::write(path("inputs"), bytemuck::cast_slice(&inputs)).unwrap();
    let mut build = clang::tool("clang");
    build.args(OPTIONS).arg(format!("-DCOUNT={count}")).arg(path("cases.cpp"));
    build.args(["-fno-exceptions", "-fno-threadsafe-statics", "-rtlib=compiler-rt", "-lm", "-o"]);
    assert!(build.arg(path("cases")).status().unwrap().success());
    let output = Command::new(path("cases")).stdin(File::open(path("inputs")).unwrap()).output();
    let case = |line: &str| {
        let mut words = line.split(' ');
        let name = words.next().unwrap().to_owned();
        (name, words.skip(1).map(|word| u64::from_str_radix(word, 16).unwrap()).collect())
    };
    (inputs, String::from_utf8(output.unwrap().stdout).unwrap().lines().map(case).collect())
});

/// Returns the mnemonics that the kernels have.
fn compare(options: &[&str], threads: u32, count: usize) -> BTreeSet<String> {
    let file = compile(SOURCE, &[&OPTIONS, options].concat());
    assert_reads_as_objdump(&file);
    let (code, mut rig) = (CodeObject::parse(&file).unwrap(), Rig::new(&file, Config::default()));
    let (inputs, cases) = &*REFERENCE;
    let (count, mut wrong) = (count.min(inputs.len() / 3), Vec::new());
    for kernel in code.kernels() {
        let (name, expected) = cases.iter().find(|case| case.0 == kernel.name()).unwrap();
        let (mut given, mut results) = (inputs.clone(), vec![0u64; count]);
        let buffers =
            &mut [bytemuck::cast_slice_mut(&mut given), bytemuck::cast_slice_mut(&mut results)];
        let ran = rig.launch(name, line(count as u32 / threads, threads), buffers);
        ran.unwrap_or_else(|error| panic!("{error}"));
        if let Some(i) = (0..count).find(|&i| results[i] != expected[i]) {
            let operands = &inputs[3 * i..][..3];
            wrong.push(format!("{name}{operands:x?} = {:x}, not {:x}", results[i], expected[i]));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert!(code.kernels().len() > 400);
    let mnemonic = |(_, text): (_, String)| text.split(' ').next().unwrap().to_owned();
    code.instructions().unwrap().into_iter().map(mnemonic).collect()
}

#[needs(clang)]
#[test]
fn vector_code_computes_what_the_host_does() {
    let used = compare(&[], 64, usize::MAX);
    assert!(used.len() > 350, "only {} mnemonics", used.len());
}

#[needs(clang)]
#[test]
fn scalar_code_computes_what_the_host_does() {
    let used = compare(&["-DUNIFORM"], 1, if full() { 2048 } else { 96 });
    let scalar = used.iter().filter(|name| name.starts_with("s_")).count();
    assert!(scalar > 90, "only {scalar} scalar mnemonics");
}
