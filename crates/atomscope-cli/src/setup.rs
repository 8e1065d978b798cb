//! `atomscope setup`: installs `core` for the device.

use atomscope_build::internal::{Compiler, Sysroot, install_device_core};

use crate::{Status, output};

#[derive(Debug, clap::Args)]
#[command(after_help = "\
It tries `rustup target add nvptx64-nvidia-cuda`. Where that fails, it builds `core` from
conda-forge's rust-src, into ~/.cache/atomscope (or ATOMSCOPE_HOME). It needs no root, and does
nothing the second time. Run it again after updating Rust.

Examples:
  atomscope setup
  RUSTUP_TOOLCHAIN=nightly atomscope setup")]
pub(crate) struct Args {}

pub(crate) fn run(_: &Args) -> anyhow::Result<Status> {
    let compiler = Compiler::detect()?;
    let sysroot = install_device_core(&compiler, &|step| errln!("setup: {step}"))?;
    let (ready, place) = (output::good("ready"), describe(&sysroot));
    outln!("{ready}: {} can build kernels, with {place}", compiler.description);
    Ok(Status::Clean)
}

pub(crate) fn describe(sysroot: &Sysroot) -> String {
    match sysroot {
        Sysroot::Builtin => "the compiler's own `core`".into(),
        Sysroot::Separate(path) => format!("the `core` in {}", path.display()),
    }
}
