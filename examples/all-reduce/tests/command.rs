//! The command, run as a user would.

use std::process::{Command, Output};

use atomscope_testkit::needs;

fn run(arguments: &str) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_example-all-reduce"));
    command.args(arguments.split(' ')).output().unwrap()
}

fn reduces_on(place: &str) {
    for (ranks, len) in (2..=8).zip([1000, 0, 1, 301, 5, 64, 257]) {
        let output = run(&format!("--on {place} --ranks {ranks} --len {len}"));
        assert!(output.status.success(), "{output:?}");
        // Element 0 starts as the rank, and is reduced twice.
        let first =
            if len == 0 { "]".into() } else { format!("{}.0", ranks * (0..ranks).sum::<u32>()) };
        assert!(output.stdout.starts_with(format!("{ranks} ranks agree on [{first}").as_bytes()));
    }
}

#[test]
fn reduces_on_host() {
    reduces_on("host");
}

#[needs(device)]
#[test]
fn reduces_on_sim() {
    reduces_on("sim");
}

#[test]
fn blocks_that_cannot_be_resident_are_refused() {
    let output = run("--blocks 100000");
    assert!(!output.status.success());
    assert!(String::from_utf8(output.stderr).unwrap().contains("resident blocks"));
}
