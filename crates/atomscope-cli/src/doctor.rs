//! `atomscope doctor`: what this machine has, and the command for whatever it lacks.

use std::fmt::Display;

use atomscope_build::internal::{Compiler, Cuda, Gfx, find_program};
use atomscope_kernel::{DeviceInfo, Executor, Place};

use crate::{Status, output, setup};

#[derive(Debug, clap::Args)]
#[command(after_help = "\
Only the compiler and the device toolchain are needed, with AMD's for what ATOMSCOPE_AMD names:
without them the exit status is 1, as it is beside an nvcc that would stop cudarc's build.
Kernels run on the host and the simulator with no ptxas, driver, ROCm or GPU.

Examples:
  atomscope doctor
  atomscope run --devices 2 -- atomscope doctor")]
pub(crate) struct Args {}

const RUST_VERSION: &str = env!("CARGO_PKG_RUST_VERSION");

pub(crate) fn run(_: &Args) -> anyhow::Result<Status> {
    let can_build = toolchain() & nvcc();
    ptxas();
    gpus();
    let can_build_for_amd = amd_toolchain()?;
    amd_gpus();
    Ok(if can_build && can_build_for_amd { Status::Clean } else { Status::Findings })
}

fn found(what: &str, detail: impl Display) {
    outln!("{} {what:<17} {detail}", output::good("ok     "));
}

fn missing(what: &str, detail: impl Display) {
    outln!("{} {what:<17} {detail}", output::bad("missing"));
}

/// For what kernels can be built and checked without.
fn absent(what: &str, detail: impl Display) {
    outln!("absent  {what:<17} {detail}");
}

fn more(detail: impl Display) {
    outln!("{:25} {detail}", "");
}

/// Reports the compiler and its device `core`, and returns whether they can build kernels.
fn toolchain() -> bool {
    let compiler = match Compiler::detect() {
        Ok(compiler) => compiler,
        Err(why) => {
            missing("compiler", why);
            missing("device toolchain", "once there is a compiler, run `atomscope setup`");
            return false;
        }
    };
    let is_recent = version(&compiler.release) >= version(RUST_VERSION);
    if is_recent {
        found("compiler", &compiler.description);
    } else {
        let old = &compiler.release;
        missing("compiler", format!("{old} is older than {RUST_VERSION}: run `rustup update`"));
    }
    let sysroot = compiler.device_sysroot();
    match &sysroot {
        Ok(sysroot) => found("device toolchain", setup::describe(sysroot)),
        Err(why) => missing("device toolchain", why),
    }
    is_recent && sysroot.is_ok()
}

/// The numbers of a version such as `1.97.0-nightly`.
fn version(text: &str) -> Vec<u32> {
    text.split(['.', '-']).map_while(|part| part.parse().ok()).collect()
}

/// The releases of `nvcc` that cudarc's build script knows. It stops at any other.
const KNOWN_TO_CUDARC: [&str; 19] = [
    "11.4", "11.5", "11.6", "11.7", "11.8", "12.0", "12.1", "12.2", "12.3", "12.4", "12.5", "12.6",
    "12.8", "12.9", "13.0", "13.1", "13.2", "13.3", "13.4",
];

/// Reports an `nvcc` that would stop a kernel crate's build, and returns whether there is none.
fn nvcc() -> bool {
    const VARIABLE: &str = "CUDARC_CUDA_VERSION";
    let release = find_program("nvcc").and_then(|program| Cuda::release_of(&program));
    let unknown = release.filter(|release| !KNOWN_TO_CUDARC.contains(&release.as_str()));
    let Some(release) = unknown.filter(|_| std::env::var_os(VARIABLE).is_none()) else {
        return true;
    };
    missing(
        "cudarc's version",
        format!("cudarc does not know the nvcc on PATH, of CUDA {release}"),
    );
    more(format!("set {VARIABLE}=12040 to build; it works with any driver"));
    false
}

fn ptxas() {
    let program = find_program("ptxas").or_else(|| Some(Cuda::find()?.program("ptxas")));
    match program.and_then(|program| Some((Cuda::release_of(&program)?, program))) {
        Some((release, program)) => {
            found("ptxas", format!("CUDA {release}, {}", program.display()))
        }
        None => {
            absent("ptxas", "needed only to look at machine code; it comes with the CUDA toolkit");
            more("to get it alone, run `conda install -c conda-forge cuda-nvcc-tools`");
        }
    }
}

fn gpus() {
    let devices = match atomscope_kernel::gpus() {
        Ok(devices) => devices,
        Err(why) => {
            absent("driver", why);
            more("with an NVIDIA GPU, install driver 550 or later");
            more("(on Ubuntu, run `sudo ubuntu-drivers install`)");
            return;
        }
    };
    let is_simulated = devices.iter().any(|device| device.place == Place::Sim);
    let driver = if is_simulated { "atomscope's simulator" } else { "NVIDIA's" };
    found("driver", driver);
    if devices.is_empty() {
        absent("GPU", "the driver reports none: see `nvidia-smi` and CUDA_VISIBLE_DEVICES");
    }
    devices.iter().for_each(gpu);
    if let Some(reason) = Executor::auto().ok().and_then(|auto| auto.info().passed_over.clone()) {
        absent("usable GPU", reason);
    }
}

fn gpu(device: &DeviceInfo) {
    let kind = if device.place == Place::Sim { "simulated GPU" } else { "GPU" };
    let what = format!("{kind} {}", device.index);
    let arch = device.capability.unwrap_or_default();
    if arch < 70 {
        absent(&what, format!("{} is sm_{arch}, and scoped atomics need sm_70", device.name));
        return;
    }
    found(&what, format!("{}, sm_{arch}, {} multiprocessors", device.name, device.multiprocessors));
    capabilities(device);
}

/// Reports which AMD architectures have a `core`, and returns whether all that are asked for do.
fn amd_toolchain() -> anyhow::Result<bool> {
    let compiler = Compiler::detect().ok();
    let has = |gfx: &Gfx| compiler.as_ref().is_some_and(|it| it.amd_sysroot(*gfx).is_ok());
    let list = |all: &[Gfx]| all.iter().map(Gfx::to_string).collect::<Vec<_>>().join(" ");
    let installed: Vec<_> = Gfx::ALL.into_iter().filter(has).collect();
    let lacking: Vec<_> = Gfx::from_setting()?.into_iter().filter(|gfx| !has(gfx)).collect();
    match (&list(&lacking)[..], &list(&installed)[..]) {
        ("", "") => absent("AMD toolchain", "to build for AMD, run `atomscope setup gfx942`"),
        ("", installed) => found("AMD toolchain", installed),
        (lacking, _) => missing("AMD toolchain", format!("run `atomscope setup {lacking}`")),
    }
    Ok(lacking.is_empty())
}

fn amd_gpus() {
    let devices = match atomscope_kernel::amd_gpus() {
        Ok(devices) => devices,
        Err(why) => return absent("HIP", why),
    };
    let is_simulated = devices.iter().any(|device| device.place == Place::Sim);
    found("HIP", if is_simulated { "a stand-in over atomscope's simulator" } else { "AMD's" });
    if devices.is_empty() {
        absent("AMD GPU", "HIP reports none: see `rocminfo` and HIP_VISIBLE_DEVICES");
    }
    for device in &devices {
        let (what, name) = (format!("AMD GPU {}", device.index), &device.name);
        let arch = device.target().map(|target| target.to_string()).unwrap_or_default();
        if !Gfx::ALL.iter().any(|gfx| gfx.to_string() == arch) {
            absent(&what, format!("{name} is {arch}, which kernels cannot be built for"));
            continue;
        }
        found(&what, format!("{name}, {arch}, {} compute units", device.multiprocessors));
        more(format!("build with ATOMSCOPE_AMD={arch}, and run with ATOMSCOPE_ON=gpu"));
        capabilities(device);
    }
}

fn capabilities(device: &DeviceInfo) {
    let arch = device.capability.unwrap_or_default();
    let capabilities = [
        ("all orders, on values of up to 8 bytes", true),
        ("16-byte atomics", arch >= 90),
        ("native bf16 and vector adds", arch >= 90),
        ("Cluster scope narrower than Device", arch >= 90),
        ("System scope against the CPU, on mapped memory", device.host_atomics),
        ("System scope against the CPU, on managed memory", device.concurrent_managed_access),
        ("grid-wide barriers (cooperative launch)", device.cooperative),
    ];
    // AMD's have some of those adds and not others: `atomscope explain` says which.
    let applies = |(what, _): &(&str, _)| device.capability.is_some() || !what.contains("bf16");
    for (capability, has) in capabilities.into_iter().filter(applies) {
        more(format!("{} {capability}", if has { "yes" } else { "no " }));
    }
}
