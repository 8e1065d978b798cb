//! Programs on the runtime API, built by nvcc against NVIDIA's own headers and library.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use atomscope_testkit::programs::{self, CUB_ALGORITHMS, RUNNABLE};
use atomscope_testkit::{cuda, full, needs};

use crate::{atomscope, exits_with};

const FILES: [(&str, &str); 3] = [
    ("expect.h", include_str!("programs/expect.h")),
    ("calls.cu", include_str!("programs/calls.cu")),
    ("order.cu", include_str!("programs/order.cu")),
];

/// It checks no error, as many a first program does not.
const CARELESS: &str = "__global__ void set(int *word) { *word = 7; }
    int main() { int *word; cudaMalloc(&word, 4); set<<<1, 1>>>(word); cudaDeviceSynchronize(); }";

fn scenarios() -> PathBuf {
    programs::build(&FILES, &RUNNABLE)
}

/// Runs a program, and returns its output and its errors. The loader must have no complaint.
#[track_caller]
fn run(status: i32, options: &str, program: &Path, arguments: &str) -> (String, String) {
    let mut command = atomscope(&format!("run {options} --"));
    let printed = exits_with(status, command.arg(program).args(arguments.split_whitespace()));
    for word in ["not so:", ", not cuda", "version information", "panicked"] {
        assert!(!printed.1.contains(word), "{}", printed.1);
    }
    printed
}

#[track_caller]
fn assert_says(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "`{part}` is not in:\n{text}"));
}

#[needs(cuda_tools)]
#[test]
fn correct_programs_run_right_and_clean() {
    for scenario in [
        "launches",
        "symbols",
        "memory",
        "devices_and_threads",
        "default_stream",
        "captured",
        "built",
        "host_functions",
        "dependent_waits",
    ] {
        let (stdout, stderr) = run(0, "--devices 2", &scenarios(), scenario);
        assert_says(&stderr, &["no findings in"]);
        assert_eq!(stdout, if scenario == "launches" { "from the device\n" } else { "" });
    }
}

#[needs(cuda_tools)]
#[test]
fn cuda_12s_launch_hook_and_per_thread_streams() {
    let options = ["-Xcompiler=-D__NV_LEGACY_LAUNCH", "--default-stream=per-thread"];
    let program = programs::build(&FILES[..2], &[&RUNNABLE[..], &options].concat());
    for scenario in ["launches", "symbols", "memory"] {
        run(0, "--devices 2", &program, scenario);
    }
    assert_says(&run(1, "", &program, "default_stream").1, &["different streams", "expect.h:"]);
}

#[needs(cuda_tools)]
#[test]
fn cuda_12s_own_forms() {
    let source = include_str!("programs/cuda12.cpp");
    let directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join("cuda12");
    std::fs::create_dir_all(&directory).unwrap();
    // The program is linked with a library that has only CUDA 12's name and symbol version.
    let names = source.lines().filter_map(|line| line.strip_prefix("int cuda")?.split_once('('));
    let stubs = String::from_iter(names.map(|(name, _)| format!("void cuda{name}() {{}}\n")));
    let version = "libcudart.so.12 { global: *; };";
    for (name, text) in [("main.cpp", source), ("stubs.c", &stubs), ("version", version)] {
        std::fs::write(directory.join(name), text).unwrap();
    }
    for line in [
        "-shared -x c stubs.c -Wl,-soname,libcudart.so.12,--version-script=version -o stubs.so",
        "main.cpp stubs.so -o program",
    ] {
        exits_with(0, Command::new("g++").current_dir(&directory).args(line.split(' ')));
    }
    run(0, "", &directory.join("program"), "");
    run(0, "--driver 12.2", &directory.join("program"), "");
}

#[needs(cuda_tools)]
#[test]
fn what_is_not_ordered_is_a_race() {
    for (scenario, words) in [
        ("missing_edge", "a queued fill"),
        ("dependent_does_not_wait", "griddepcontrol.wait"),
        ("dependent_does_not_wait_in_graph", "griddepcontrol.wait"),
    ] {
        assert_says(&run(1, "", &scenarios(), scenario).1, &["race: ", words]);
    }
}

#[needs(cuda_tools)]
#[test]
fn errors_follow_the_runtimes_rules() {
    let (_, stderr) = run(1, "", &scenarios(), "errors");
    assert_says(&stderr, &["(1 out-of-bounds) in 2 launches", "not supported: cudaFreeArray"]);
    let (_, stderr) = run(0, "", &scenarios(), "spoilt_captures");
    assert_says(&stderr, &["the legacy stream was used", "nothing was checked"]);
    let mut old = atomscope("run --driver 12.9 --");
    let (_, stderr) = exits_with(3, old.arg(scenarios()).arg("memory"));
    assert_says(&stderr, &["cudaErrorInsufficientDriver"]);
}

#[needs(cuda_tools)]
#[test]
fn the_properties_are_those_of_the_card() {
    for line in [
        "sm_75 49152 65536 65536 1024 16\n",
        "sm_80 49152 166912 167936 2048 32\n",
        "sm_89 49152 101376 102400 1536 24\n",
        "sm_90 49152 232448 233472 2048 32\n",
    ] {
        let options = format!("--devices 2 --arch {}", &line[..5]);
        assert_eq!(run(0, &options, &scenarios(), "properties").0, line);
    }
}

#[needs(cuda_tools)]
#[test]
fn the_symbols_and_the_errors_names_are_nvidias() {
    let mut real = Command::new(scenarios());
    real.arg("error_names").env("LD_LIBRARY_PATH", cuda::library_directory());
    let (ours, theirs) = (run(0, "", &scenarios(), "error_names").0, exits_with(0, &mut real).0);
    let differing: Vec<_> = ours.lines().zip(theirs.lines()).filter(|(a, b)| a != b).collect();
    assert_eq!((differing, ours.len()), (vec![], theirs.len()));

    let symbols = |library: &Path| {
        let (list, _) = exits_with(0, Command::new("nm").arg("-D").arg(library));
        let names = list.lines().filter_map(|line| line.split_once(" T ")?.1.split('@').next());
        names.map(str::to_owned).collect::<BTreeSet<_>>()
    };
    let theirs = symbols(&cuda::library_directory().join("libcudart.so.13"));
    let ours = symbols(env!("CARGO_BIN_EXE_atomscope-libcuda").as_ref());
    assert!(theirs.len() > 300);
    assert_eq!(Vec::from_iter(theirs.difference(&ours)), Vec::<&String>::new());
}

#[needs(cuda_tools)]
#[test]
fn a_program_that_cannot_be_run_is_told_how_to_build() {
    let careless = |options: &[&str]| programs::build(&[("main.cu", CARELESS)], options);
    let rpath =
        format!("-Xlinker=--disable-new-dtags,-rpath,{}", cuda::library_directory().display());
    let with_rpath = careless(&["-cudart=shared", &rpath]);
    for (program, options, remedy) in [
        (&careless(&[]), "", "-cudart shared"),
        (&with_rpath, "", "no RPATH"),
        (
            &careless(&["-cudart=shared", "-gencode=arch=compute_90,code=sm_90"]),
            "",
            "-arch=compute_90",
        ),
        (&careless(&RUNNABLE), "--arch sm_80", "--arch sm_90"),
    ] {
        let (_, stderr) = run(2, options, program, "");
        assert_says(&stderr, &["nothing was checked", remedy]);
        assert!(!stderr.contains("no findings"), "{stderr}");
    }
    let mut preloaded = atomscope("run -- env LD_PRELOAD=libcuda.so.1");
    assert_says(&exits_with(0, preloaded.arg(with_rpath)).1, &["no findings in 1 launch"]);
}

#[needs(cuda_tools)]
#[test]
fn cubs_algorithms_run_right_and_clean() {
    // Enough for several tiles, whose blocks then hand over to each other.
    let sizes: &[u32] = if full() { &[1, 1000, 30_000, 300_000] } else { &[30_000] };
    for (algorithm, items) in CUB_ALGORITHMS.iter().flat_map(|a| sizes.iter().map(move |n| (a, n)))
    {
        let (_, stderr) = run(0, "", &programs::cub(), &format!("{algorithm} {items}"));
        assert_says(&stderr, &["no findings in"]);
    }
}
