//! Building beside any `nvcc`, which cudarc's build script asks for its version.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use atomscope_testkit::device::{target_dir, workspace, write_if_changed};

/// Checks `atomscope-kernel` with a mock `nvcc` of that release first on `PATH`. Returns whether it
/// compiled, and what cargo printed.
fn check_beside(release: &str, variables: &[(&str, &str)]) -> (bool, String) {
    let directory = target_dir().join("toolkits");
    let toolkit = directory.join(release);
    let nvcc = toolkit.join("nvcc");
    let version = format!("nvcc\n\n\nCuda compilation tools, release {release}, V{release}.119");
    write_if_changed(&nvcc, &format!("#!/bin/sh\necho '{version}'\n"));
    fs::set_permissions(&nvcc, fs::Permissions::from_mode(0o755)).unwrap();

    let path = format!("{}:{}", toolkit.display(), std::env::var("PATH").unwrap());
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["check", "--offline", "--locked", "--package", "atomscope-kernel"]);
    cargo.arg("--message-format=json-render-diagnostics").current_dir(workspace());
    // The script runs again when CUDA_ROOT changes, but not when PATH does.
    cargo.env("PATH", path).env("CUDA_ROOT", toolkit).env_remove("CUDARC_CUDA_VERSION");
    cargo.env("CARGO_TARGET_DIR", &directory).env("CARGO_BUILD_BUILD_DIR", &directory);
    let output = cargo.envs(variables.iter().copied()).output().unwrap();
    let printed = [output.stdout, output.stderr].concat();
    (output.status.success(), String::from_utf8(printed).unwrap())
}

#[test]
fn an_old_nvcc_builds_and_an_unknown_one_takes_the_documented_remedy() {
    let (compiled, printed) = check_beside("11.5", &[]);
    assert!(compiled && printed.contains("cuda-11050"), "{printed}");

    // If cudarc learns to do without, the manual and `doctor` can drop the remedy.
    let (compiled, printed) = check_beside("11.2", &[]);
    assert!(!compiled && printed.contains("Unsupported cuda toolkit version"), "{printed}");
    let (compiled, printed) = check_beside("11.2", &[("CUDARC_CUDA_VERSION", "12040")]);
    assert!(compiled && printed.contains("cuda-12040"), "{printed}");
}
