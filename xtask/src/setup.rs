//! Installing what the build and the tests need. Each function does nothing the second time.

use std::path::PathBuf;

use atomscope_build::internal::{
    Compiler, Cuda, Gfx, Hip, Home, Purpose, Python, Result, Sysroot, Target, capture,
    conda_create, find_program, install_amd_core, install_clang, install_core, install_device_core,
    run,
};
use atomscope_mpi_launch::Mpi;

use crate::workspace::{cargo, command};

pub(crate) const RUFF: &str = "ruff==0.17.8";
pub(crate) const MYPY: &str = "mypy==2.5.0";

/// A release that reads the rustdoc output of our `rust-version`.
const SEMVER_CHECKS: &str = "cargo-semver-checks@0.51.0";

/// Where the core crate must also compile: a weakly ordered host, and a 32-bit one with no OS.
pub(crate) const OTHER_TARGETS: [&str; 2] = ["aarch64-unknown-linux-gnu", "thumbv7em-none-eabihf"];

fn say(message: &str) {
    eprintln!("setup: {message}");
}

/// Everything that `cargo xtask test` needs. Downloads go on while `core` compiles.
pub(crate) fn all() -> Result<()> {
    std::thread::scope(|scope| {
        let tools = scope.spawn(|| cuda().and_then(|()| python_package(Python::CUDA_BINDINGS)));
        let clang = scope.spawn(|| install_clang(&say).and_then(|()| hip()));
        Mpi::ALL.into_iter().try_for_each(mpi)?;
        device()?;
        amd(&Gfx::SAMPLE)?;
        other_target(&Compiler::detect()?, OTHER_TARGETS[0])?;
        clang.join().expect("set-up does not panic")?;
        tools.join().expect("set-up does not panic").map(drop)
    })
}

/// Everything that `cargo xtask lint` needs.
pub(crate) fn for_lints() -> Result<()> {
    for (subcommand, component) in [("fmt", "rustfmt"), ("clippy", "clippy")] {
        if capture(cargo().args([subcommand, "--version"])).is_err() {
            run(command("rustup").args(["component", "add", component]))?;
        }
    }
    let compiler = Compiler::detect()?;
    // Each build of `core` keeps one processor busy.
    std::thread::scope(|scope| {
        let others = scope.spawn(|| {
            OTHER_TARGETS.iter().try_for_each(|target| other_target(&compiler, target).map(drop))
        });
        all()?;
        others.join().expect("set-up does not panic")
    })
}

/// Enough of `core` to check a `no_std` crate for `target`. A test reads the assembly of the
/// first of [`OTHER_TARGETS`].
pub(crate) fn other_target(compiler: &Compiler, target: &str) -> Result<Sysroot> {
    let purpose = if target == OTHER_TARGETS[0] { Purpose::Build } else { Purpose::Check };
    install_core(compiler, target, purpose, &say)
}

/// The path of cargo-semver-checks: the user's own, or else one built from crates.io.
pub(crate) fn semver_checks() -> Result<PathBuf> {
    if let Some(program) = find_program("cargo-semver-checks") {
        return Ok(program);
    }
    let home = Home::locate()?;
    let directory = home.path().join(SEMVER_CHECKS.replace('@', "-"));
    home.install(&directory, |staging| {
        say(&format!("building {SEMVER_CHECKS}, which takes some minutes"));
        let mut install = cargo();
        install.args(["install", "--quiet", "--locked", "--debug", SEMVER_CHECKS, "--root"]);
        // Its own manifest would optimise some 400 dependencies even so.
        let quick =
            ["--config=profile.dev.debug=false", "--config=profile.dev.package.'*'.opt-level=0"];
        run(install.arg(staging).args(quick))
    })?;
    Ok(directory.join("bin/cargo-semver-checks"))
}

/// `core` for the device.
pub(crate) fn device() -> Result<Sysroot> {
    install_device_core(&Compiler::detect()?, &say)
}

/// `core` for each of these targets. NVIDIA's share one.
pub(crate) fn targets(names: &[&str]) -> Result<()> {
    names.iter().try_for_each(|name| core_for(Target::new(name)?).map(drop))
}

pub(crate) fn amd(all: &[Gfx]) -> Result<()> {
    all.iter().try_for_each(|&gfx| core_for(Target::Amd(gfx)).map(drop))
}

pub(crate) fn core_for(target: Target) -> Result<Sysroot> {
    match target {
        Target::Nvidia(_) => device(),
        Target::Amd(gfx) => install_amd_core(&Compiler::detect()?, gfx, &say),
    }
}

fn hip() -> Result<()> {
    let home = Home::locate()?;
    home.install(&Hip::install_directory(&home), |staging| {
        say("installing AMD's HIP runtime from conda-forge");
        conda_create(&home, staging, &[Hip::PACKAGE])
    })
}

/// An MPI, and what the `mpi` crate needs to build against it.
pub(crate) fn mpi(mpi: Mpi) -> Result<()> {
    mpi.install(&say)
}

fn cuda() -> Result<()> {
    if Cuda::find().is_some() {
        return Ok(());
    }
    say("installing NVIDIA's compiler tools from PyPI");
    let home = Home::locate()?;
    Python::find()?.install(&home, &Cuda::install_directory(&home), &Cuda::PACKAGES)
}

/// Installs `name==version` from PyPI, and returns its directory.
pub(crate) fn python_package(requirement: &str) -> Result<PathBuf> {
    let (python, home) = (Python::find()?, Home::locate()?);
    let directory = python.install_directory(&home, requirement);
    if !directory.exists() {
        say(&format!("installing {requirement} from PyPI"));
        python.install(&home, &directory, &[requirement])?;
    }
    Ok(directory)
}
