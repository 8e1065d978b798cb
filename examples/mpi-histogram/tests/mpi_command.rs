//! The command, run under `mpiexec` as a user would.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Output;

use atomscope_mpi_launch::{Mpi, Transport};
use atomscope_testkit::{full, needs};

fn run(transport: Transport, ranks: usize, options: &str, file: &Path) -> Output {
    let mpi = Mpi::from_version(&mpi::environment::library_version().unwrap());
    let program = Path::new(env!("CARGO_BIN_EXE_example-mpi-histogram"));
    let mut job = mpi.mpiexec(transport, ranks, program).unwrap();
    job.args((transport == Transport::Tcp).then_some("--own-memory"));
    job.args(options.split(' ')).arg(file).env("MPIEXEC_TIMEOUT", "300").output().unwrap()
}

fn file(name: &str, bytes: &[u8]) -> PathBuf {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("mpi histogram {name}"));
    std::fs::write(&path, bytes).unwrap();
    path
}

fn text(bytes: &[u8]) -> &str {
    str::from_utf8(bytes).unwrap()
}

fn counts(transport: Transport, ranks: usize, options: &str, file: &Path) {
    let output = run(transport, ranks, options, file);
    assert!(output.status.success(), "{}", text(&output.stderr));
    let mut counts = BTreeMap::new();
    std::fs::read(file).unwrap().into_iter().for_each(|byte| *counts.entry(byte).or_insert(0) += 1);
    let lines = counts.iter().map(|(value, count)| format!("{value} {count}\n"));
    assert_eq!(text(&output.stdout), String::from_iter(lines), "{ranks} ranks, {transport}");
}

fn mixed(len: u32) -> Vec<u8> {
    (0..len).map(|i| (i * i / 7) as u8).collect()
}

#[test]
fn counts_on_host() {
    let file = file("host", &mixed(20_001));
    let all = Transport::ALL.into_iter().flat_map(|transport| (1..=4).map(move |n| (transport, n)));
    let sample = vec![(Transport::Shared, 4), (Transport::Tcp, 3)];
    for (transport, ranks) in if full() { all.collect() } else { sample } {
        counts(transport, ranks, "--on host --chunk 1000", &file);
    }
}

#[needs(device)]
#[test]
fn counts_on_sim() {
    counts(Transport::Tcp, 2, "--on sim --chunk 700", &file("sim", &mixed(3000)));
}

#[test]
fn odd_lengths() {
    counts(Transport::Shared, 3, "--on host", &file("empty", &[]));
    counts(Transport::Shared, 2, "--on host --chunk 100", &file("whole chunks", &mixed(300)));
    // Its size is given as zero.
    counts(Transport::Shared, 2, "--on host --chunk 16", Path::new("/proc/version"));
}

#[test]
fn bad_input_is_one_error_with_its_cause() {
    for (options, file, cause) in [
        ("--on host", "absent", "cannot read absent"),
        ("--on host", "src", "cannot read src: only a regular file"),
        ("--chunk 0", "Cargo.toml", "invalid value '0'"),
    ] {
        let output = run(Transport::Shared, 2, options, Path::new(file));
        assert_eq!((output.status.code(), text(&output.stdout)), (Some(2), ""));
        assert_eq!(text(&output.stderr).matches(cause).count(), 1, "{}", text(&output.stderr));
    }
}
