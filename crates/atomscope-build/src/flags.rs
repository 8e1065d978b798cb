//! What rustc is told when it compiles for a device.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::sync::LazyLock;

use crate::error::{Context, Result};
use crate::process::{inner_cargo, rustc};
use crate::target::{DEVICE_TARGET, Target};
use crate::toolchain::Sysroot;

/// Flags for the crate whose code is wanted, but not for its dependencies.
const ROOT_FLAGS: [&str; 5] = [
    "--cfg=atomscope_root",
    "-Zcrate-attr=no_std",
    // The crate may have these attributes already, or not need them.
    "-Aunused_attributes",
    "-Aunused_features",
    "--check-cfg=cfg(atomscope_root,atomscope_device)",
];

/// Flags for every crate.
const FLAGS: [&str; 3] = [
    "--cfg=atomscope_device",
    // These passes would copy barriers into both arms of a branch.
    "-Zmir-enable-passes=-JumpThreading",
    "-Cllvm-args=-simplifycfg-max-small-block-size=0",
];

/// The linker does the optimising, so that it can inline the bitcode of `atomscope-amd`. Two
/// kernels with one body must stay two, since an alias has no descriptor.
const AMD_FLAGS: [&str; 2] = ["-Clinker-plugin-lto", "-Zmerge-functions=disabled"];

/// Tells the core crate that [`crate::Kernels::assume_coarse_grained`] was promised.
pub(crate) const COARSE_GRAINED: &str = "--cfg=atomscope_coarse_grained";

/// Tells `atomscope-kernel` that no crate of this build can name `half`'s types.
pub(crate) const WITHOUT_HALF: &str = "--cfg=atomscope_without_half";

/// From Rust 1.99 a crate must name the same processor as `core`, unless it says this. PTX has one
/// calling convention, and each version includes the earlier ones, so one `core` serves them all.
const ANY_CPU: &str = "-Cunsafe-allow-abi-mismatch=target-cpu";

static TAKES_ANY_CPU: LazyLock<bool> = LazyLock::new(|| takes(ANY_CPU));

/// Leaves each function to be compiled by the crate that calls it, if any does.
const MOSTLY_UNUSED: &str = "-Zhint-mostly-unused";

static TAKES_MOSTLY_UNUSED: LazyLock<bool> = LazyLock::new(|| takes(MOSTLY_UNUSED));

/// Whether rustc accepts a flag, which a nightly's version does not tell.
fn takes(flag: &str) -> bool {
    let mut probe = rustc();
    probe.args(["-", "--crate-type=lib", "--emit=metadata=-", "--target", DEVICE_TARGET, flag]);
    probe.env("RUSTC_BOOTSTRAP", "1").stdin(Stdio::piped());
    let status = probe.stdout(Stdio::null()).stderr(Stdio::null()).spawn().and_then(|mut child| {
        let source = b"#![feature(no_core)] #![no_core]";
        child.stdin.take().map(|mut stdin| stdin.write_all(source));
        child.wait()
    });
    status.is_ok_and(|status| status.success())
}

/// A profile's setting that spares the first build most of `libm`.
pub(crate) fn lazy_libm() -> Option<String> {
    TAKES_MOSTLY_UNUSED.then(|| format!("package.libm.rustflags=['{MOSTLY_UNUSED}']"))
}

/// A cargo whose environment is set to compile for `target`, with `more` flags for every crate. It
/// still needs `--target`.
pub fn device_cargo(
    target_dir: &Path,
    sysroot: &Sysroot,
    target: Target,
    more: &[&str],
) -> Command {
    inner_cargo(target_dir, &device_flags(sysroot, target, more))
}

/// What rustc is told for every crate.
pub(crate) fn device_flags(sysroot: &Sysroot, target: Target, more: &[&str]) -> Vec<String> {
    let mut flags: Vec<_> = FLAGS.iter().chain(more).map(|&flag| flag.into()).collect();
    match target {
        Target::Nvidia(arch) => {
            flags.extend(arch.rustc_flags());
            flags.extend(TAKES_ANY_CPU.then(|| ANY_CPU.into()));
        }
        Target::Amd(gfx) => {
            flags.extend(gfx.rustc_flags());
            flags.push(format!("--cfg=atomscope_gfx=\"{gfx}\""));
            flags.extend(AMD_FLAGS.map(String::from));
        }
    }
    flags.extend(sysroot.rustc_flag());
    flags
}

/// Runs a cargo command that ends in rustc's arguments, adding those for a crate with kernels.
///
/// Enabling a feature twice is an error, and only rustc can tell which the crate enables itself.
pub fn run_on_root(target: Target, cargo: impl Fn() -> Command) -> Result<Output> {
    let mut features = match target {
        Target::Nvidia(_) => vec!["abi_ptx", "asm_experimental_arch", "stdarch_nvptx"],
        Target::Amd(_) => vec!["abi_gpu_kernel", "stdarch_amdgpu"],
    };
    loop {
        let attributes = features.iter().map(|feature| format!("-Zcrate-attr=feature({feature})"));
        let output = cargo().args(ROOT_FLAGS).args(attributes).output().cannot("run cargo")?;
        let printed = String::from_utf8_lossy(&output.stderr);
        let before = features.len();
        features.retain(|name| !printed.contains(&format!("`{name}` has already been enabled")));
        if output.status.success() || features.len() == before {
            return Ok(output);
        }
    }
}
