//! The command, run as a user would.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use atomscope_testkit::needs;

fn command(file: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_example-histogram"));
    command.arg(file);
    command
}

fn file(name: &str, bytes: &[u8]) -> PathBuf {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("histogram-{name}"));
    std::fs::write(&path, bytes).unwrap();
    path
}

fn text(bytes: &[u8]) -> &str {
    str::from_utf8(bytes).unwrap()
}

fn counts_on(place: &str) {
    let mixed = Vec::from_iter((0..20_001u32).map(|i| (i * i / 7) as u8));
    for (name, bytes) in [("empty", &[][..]), ("one", &[255]), ("mixed", &mixed)] {
        let file = file(&format!("{place}-{name}"), bytes);
        let output = command(&file).args(["--on", place]).output().unwrap();
        assert!(output.status.success(), "{}", text(&output.stderr));
        let mut counts = BTreeMap::new();
        bytes.iter().for_each(|byte| *counts.entry(byte).or_insert(0) += 1);
        let lines = counts.iter().map(|(value, count)| format!("{value} {count}\n"));
        assert_eq!(text(&output.stdout), String::from_iter(lines));
    }
}

#[test]
fn counts_on_host() {
    counts_on("host");
}

#[needs(device)]
#[test]
fn counts_on_sim() {
    counts_on("sim");
}

#[needs(device, gpu)]
#[test]
fn counts_on_gpu() {
    counts_on("gpu");
}

#[test]
fn a_large_file_is_counted_in_parts() {
    let file = file("large", &vec![7; (16 << 20) + 3]);
    let output = command(&file).args(["--on", "host"]).output().unwrap();
    assert_eq!(text(&output.stdout), "7 16777219\n");
}

#[needs(device)]
#[test]
fn the_environment_picks_the_place_and_times_the_kernel() {
    let mut command = command(&file("environment", b"aab"));
    let output = command.env("ATOMSCOPE_ON", "sim").env("ATOMSCOPE_DEBUG", "1").output().unwrap();
    assert_eq!(text(&output.stdout), "97 2\n98 1\n");
    assert!(text(&output.stderr).starts_with("kernel `histogram`: "));
    assert!(text(&output.stderr).contains("counted 3 bytes on simulated device"));
}

#[test]
fn bad_input_is_an_error_with_its_cause() {
    let fails = |output: Output, cause: &str| {
        assert_eq!((output.status.code(), text(&output.stdout)), (Some(2), ""));
        assert!(text(&output.stderr).contains(cause), "{}", text(&output.stderr));
    };
    let good = || command(Path::new("Cargo.toml"));
    fails(command(Path::new("absent")).output().unwrap(), "cannot read absent");
    fails(command(Path::new("src")).output().unwrap(), "cannot read src");
    fails(good().args(["--on", "tpu"]).output().unwrap(), "host, sim or gpu");
    fails(good().env("ATOMSCOPE_ON", "tpu").output().unwrap(), "ATOMSCOPE_ON=tpu");
    fails(good().args(["--on", "sim"]).env("ATOMSCOPE_SEED", "x").output().unwrap(), "SEED=x");
}
