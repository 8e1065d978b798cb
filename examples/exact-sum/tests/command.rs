//! The command, run as a user would.

use std::path::Path;
use std::process::Command;

use atomscope_kernel::Executor;
use atomscope_testkit::on_executors;

/// What it prints for a file of these bytes: the sum, or else the error.
fn sum(place: &str, name: &str, bytes: &[u8]) -> Result<String, String> {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("exact-sum-{name}-{place}"));
    std::fs::write(&path, bytes).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_example-exact-sum"));
    let output = command.args(["--on", place]).arg(path).output().unwrap();
    match output.status.code() {
        Some(0) => Ok(String::from_utf8(output.stdout).unwrap()),
        Some(2) if output.stdout.is_empty() => Err(String::from_utf8(output.stderr).unwrap()),
        _ => panic!("{output:?}"),
    }
}

#[on_executors]
fn prints_only_the_sum(exec: &Executor) {
    // Under the simulated driver, a GPU says that it is the simulator.
    let place = if exec.stream().is_some() { "gpu".into() } else { exec.place().to_string() };
    let cases = [
        (vec![], "0.0"),
        (vec![-0.0], "-0.0"),
        (vec![1e-45, 1e-45, 1e30, -1e30], "3e-45"),
        ([vec![16_777_216.0], vec![1.0; 3001]].concat(), "16780216.0"),
        (vec![f32::MIN; 2], "-inf"),
        (vec![1.0, f32::NAN], "NaN"),
    ];
    for (values, expected) in cases {
        let bytes = Vec::from_iter(values.into_iter().flat_map(f32::to_le_bytes));
        assert_eq!(sum(&place, "case", &bytes), Ok(format!("{expected}\n")));
    }
}

#[test]
fn nothing_is_rounded_between_the_parts_of_a_large_file() {
    let [large, one, minus_large] = [1e30, 1.0, -1e30].map(f32::to_le_bytes);
    let bytes = [&large[..], &one, &vec![0; 16 << 20], &minus_large].concat();
    assert_eq!(sum("host", "large", &bytes).unwrap(), "1.0\n");
}

#[test]
fn bad_input_is_an_error_with_its_cause() {
    assert!(sum("host", "ragged", &[0; 6]).unwrap_err().contains("2 more than a multiple of 4"));
    assert!(sum("tpu", "good", &[0; 4]).unwrap_err().contains("host, sim or gpu"));
}
