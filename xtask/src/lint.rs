//! `cargo xtask lint`: every check that runs no test.

use std::path::Path;

use atomscope_build::internal::{
    Compiler, Error, Python, Result, Target, device_cargo, run, run_on_root,
};

use crate::workspace::{EVERYTHING, Workspace, all_ok, cargo, command, root, source_files, step};
use crate::{package, setup};

/// NVIDIA's oldest architecture, its first with clusters and 16-byte atomics, and one of AMD's.
const TARGETS: [&str; 3] = ["sm_70", "sm_90", "gfx942"];

type Check = fn(&Workspace) -> Result<()>;

const CHECKS: [(&str, Check); 7] = [
    ("rustfmt", |_| run(cargo().args(["fmt", "--all", "--check"]))),
    ("clippy", |_| {
        let options = ["--all-targets", "--keep-going", "--", "-Dwarnings"];
        run(cargo().arg("clippy").args(EVERYTHING).args(options))
    }),
    ("device", |workspace| {
        all_ok(TARGETS.map(|name| device_clippy(workspace, Target::new(name)?)))
    }),
    ("targets", |_| all_ok(setup::OTHER_TARGETS.map(check_core_crate))),
    ("rustdoc", |_| rustdoc()),
    ("metadata", |workspace| all_ok(workspace.published().map(package::check_metadata))),
    ("python", |_| python()),
];

/// Runs the named checks, or all of them if none is named.
pub(crate) fn some(workspace: &Workspace, names: &[&str]) -> Result<()> {
    let known = CHECKS.map(|check| check.0);
    if let Some(name) = names.iter().find(|name| !known.contains(name)) {
        return Err(Error(format!("`{name}` is not one of {}", known.join(", "))));
    }
    step("set-up", setup::for_lints)?;
    let chosen = CHECKS.iter().filter(|check| names.is_empty() || names.contains(&check.0));
    all_ok(chosen.map(|(name, check)| step(name, || check(workspace))))
}

/// Lints each crate with kernels, and with it the device code of the crates that it uses.
///
/// This is `cargo clippy` spelt out: that would give the root's flags to its dependencies too.
fn device_clippy(workspace: &Workspace, target: Target) -> Result<()> {
    let sysroot = setup::core_for(target)?;
    // Its own directory, because cargo rebuilds some macros whenever RUSTC_BOOTSTRAP changes.
    let target_dir = workspace.target_dir.join("atomscope-device");
    let driver = Path::new(cargo().get_program()).with_file_name("clippy-driver");
    let packages = workspace.packages.iter().filter(|package| package.has_kernels());
    all_ok(packages.map(|package| {
        let output = run_on_root(target, || {
            let mut clippy = device_cargo(&target_dir, &sysroot, target, &[]);
            clippy.env("RUSTC_WORKSPACE_WRAPPER", &driver).env("CLIPPY_ARGS", "-Dwarnings");
            clippy.args(["rustc", "--quiet", "--locked", "--profile=check", "--all-features"]);
            clippy.args(["--lib", "--target", target.triple(), "--package", &package.name, "--"]);
            // The root is given `no_std` even if it has it.
            clippy.arg("-Aclippy::duplicated_attributes").current_dir(root());
            clippy
        })?;
        if output.status.success() {
            return Ok(());
        }
        eprint!("{}", String::from_utf8_lossy(&output.stderr));
        Err(Error(format!("clippy rejects {} for {target}", package.name)))
    }))
}

fn check_core_crate(target: &str) -> Result<()> {
    let sysroot = setup::other_target(&Compiler::detect()?, target)?;
    let flags: Vec<_> = sysroot.rustc_flag().into_iter().chain(["-Dwarnings".into()]).collect();
    let mut check = cargo();
    check.args(["check", "--locked", "--package", "atomscope", "--target", target]);
    run(check.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f")))
}

/// Builds the docs with docs.rs's `cfg` and the features that each crate's manifest asks it for.
fn rustdoc() -> Result<()> {
    let mut doc = cargo();
    doc.arg("doc").args(EVERYTHING).args(["--no-deps", "--lib", "--keep-going"]);
    run(doc.env("RUSTDOCFLAGS", "--cfg docsrs -Dwarnings"))
}

/// ruff on every Python file, and mypy on those that are not tests.
fn python() -> Result<()> {
    let mut files = source_files()?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "py"));
    if files.is_empty() {
        return Ok(());
    }
    let ruff = setup::python_package(setup::RUFF)?.join("bin/ruff");
    let modes: [&[_]; 2] = [&["check"], &["format", "--diff"]];
    all_ok(modes.map(|mode| run(command(&ruff).args(mode).arg("--no-cache").args(&files))))?;

    files.retain(|file| !file.iter().any(|folder| folder == "tests"));
    if files.is_empty() {
        return Ok(());
    }
    let mut mypy = Python::find()?.command(&setup::python_package(setup::MYPY)?);
    mypy.args(["-m", "mypy", "--strict", "--cache-dir=target/mypy"]);
    run(mypy.args(&files).current_dir(root()))
}
