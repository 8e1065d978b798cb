//! The benchmark's command refuses what would mislead.

use std::process::Command;

/// Asserts exit status 2 with no result, and returns the message.
fn refusal(args: &[&str]) -> String {
    let output = Command::new(env!("CARGO_BIN_EXE_atomscope-bench")).args(args).output().unwrap();
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(2), &b""[..]));
    String::from_utf8(output.stderr).unwrap()
}

#[test]
#[cfg_attr(not(debug_assertions), ignore = "this build is optimised")]
fn an_unoptimised_build_times_nothing() {
    assert!(refusal(&["host"]).contains("not optimised"));
    assert!(refusal(&["sim"]).contains("not optimised"));
}

#[test]
fn bad_usage_names_the_remedy() {
    assert!(refusal(&["bundle"]).contains("cargo xtask gpu-bundle"));
    assert!(refusal(&["--repeats", "0"]).contains("--repeats"));
    assert!(refusal(&["cpu"]).contains("code, host, sim, gpu"));
}
