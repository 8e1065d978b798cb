//! The command, run as a user would.

use std::collections::BTreeMap;
use std::process::{Command, Output};

use atomscope_kernel::Executor;
use atomscope_testkit::on_executors;

fn group(place: &str, name: &str, text: &str) -> Output {
    let file = format!("{}/group-by-{place}-{name}", env!("CARGO_TARGET_TMPDIR"));
    std::fs::write(&file, text).unwrap();
    let command = env!("CARGO_BIN_EXE_example-group-by");
    Command::new(command).args(["--on", place, &file]).output().unwrap()
}

fn check(place: &str, name: &str, pairs: &[(u64, i64)]) {
    let lines = pairs.iter().map(|(key, value)| format!("{key}\t{value}\r\n"));
    let output = group(place, name, &format!("# key value\n\n{}", String::from_iter(lines)));
    assert!(output.status.success(), "{}", output.stderr.escape_ascii());
    let mut sums = BTreeMap::new();
    pairs.iter().for_each(|&(key, value)| *sums.entry(key).or_insert(0) += i128::from(value));
    let lines = sums.iter().map(|(key, sum)| format!("{key} {sum}\n"));
    assert!(output.stdout == String::from_iter(lines).as_bytes(), "{name} has other sums");
}

#[on_executors]
fn sums_are_exact_for_every_key(exec: &Executor) {
    let (place, mut rng) = (&exec.place().to_string(), fastrand::Rng::with_seed(1));
    check(place, "empty", &[]);
    let (low, high) = (i64::MIN, i64::MAX);
    check(
        place,
        "ends",
        &[(0, high), (u64::MAX, low), (0, high), (u64::MAX, low), (1, 5), (1, -5)],
    );
    let pair = |_| (rng.u64(..300).wrapping_sub(9), rng.i64(..) >> rng.u32(..64));
    check(place, "mixed", &Vec::from_iter((0..3000).map(pair)));
}

#[test]
fn the_map_grows_with_a_long_file() {
    check("host", "long", &Vec::from_iter((0..280_000).map(|i| (i % 270_000, i as i64 - 9))));
}

#[test]
fn a_bad_line_is_named_and_nothing_is_printed() {
    let output = group("host", "bad", "1 2\n# note\n3 4.5\n");
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(2), &b""[..]));
    assert!(String::from_utf8_lossy(&output.stderr).contains("line 3: the value `4.5`"));
}
