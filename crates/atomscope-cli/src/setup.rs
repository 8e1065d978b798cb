//! `atomscope setup`: installs `core` for the device.

use atomscope_build::internal::{
    Compiler, Gfx, Sysroot, Target, install_amd_core, install_device_core,
};

use crate::{Status, output};

#[derive(Debug, clap::Args)]
#[command(after_help = "\
For NVIDIA it tries `rustup target add nvptx64-nvidia-cuda`. Where that fails, and for AMD, it builds
`core` from conda-forge's rust-src, into ~/.cache/atomscope (or ATOMSCOPE_HOME). It needs no root,
and does nothing the second time. Run it again after updating Rust.

Examples:
  atomscope setup
  atomscope setup gfx942 gfx1100
  RUSTUP_TOOLCHAIN=nightly atomscope setup")]
pub(crate) struct Args {
    /// What to build kernels for, such as sm_90 or gfx942 [default: NVIDIA, and ATOMSCOPE_AMD's]
    #[arg(value_parser = Target::new)]
    targets: Vec<Target>,
}

pub(crate) fn run(args: &Args) -> anyhow::Result<Status> {
    let (compiler, say) = (Compiler::detect()?, |step: &str| errln!("setup: {step}"));
    let ready = |what: &str, sysroot: Sysroot| {
        let (ready, place) = (output::good("ready"), describe(&sysroot));
        outln!("{ready}: {} can build {what}, with {place}", compiler.description);
    };
    let mut amd = if args.targets.is_empty() { Gfx::from_setting()? } else { Vec::new() };
    let mut nvidia = args.targets.is_empty();
    for &target in &args.targets {
        match target {
            Target::Nvidia(_) => nvidia = true,
            Target::Amd(gfx) => amd.push(gfx),
        }
    }
    if nvidia {
        ready("kernels", install_device_core(&compiler, &say)?);
    }
    for gfx in amd {
        ready(&format!("kernels for {gfx}"), install_amd_core(&compiler, gfx, &say)?);
    }
    Ok(Status::Clean)
}

pub(crate) fn describe(sysroot: &Sysroot) -> String {
    match sysroot {
        Sysroot::Builtin => "the compiler's own `core`".into(),
        Sysroot::Separate(path) => format!("the `core` in {}", path.display()),
    }
}
