//! The build script's side: what cargo tells it, and what it tells cargo.

use std::env;
use std::path::{Path, PathBuf};

use crate::arch::Arch;
use crate::compile::{Compiled, DeviceBuild, shared_target_dir};
use crate::error::{Error, Result};
use crate::home::write;
use crate::packaged;
use crate::process::setting;
use crate::toolchain::{Compiler, Sysroot};

const REQUIRE_DEVICE: &str = "ATOMSCOPE_REQUIRE_DEVICE";
const EXPORT_PTX: &str = "ATOMSCOPE_EXPORT_PTX";

/// Writes `$OUT_DIR/atomscope_ptx.rs` and names it in the crate's `ATOMSCOPE_PTX`.
///
/// The file is an expression of type `Result<&[(u32, &str)], &str>`: each compute capability
/// with its PTX, from the oldest, or else why there is none.
pub(crate) fn run(capabilities: &[u32]) -> Result<()> {
    println!("cargo::rustc-check-cfg=cfg(atomscope_device, atomscope_root)");
    let archs = Arch::list(capabilities).map_err(|error| Error(format!("error: {error}")))?;
    if from_cargo("CARGO_CFG_TARGET_ARCH")? == "nvptx64" {
        // This is the device build itself. With nothing to watch, cargo would watch every file.
        println!("cargo::rerun-if-env-changed=ATOMSCOPE_NEVER_SET");
        return Ok(());
    }
    let out_dir = PathBuf::from(from_cargo("OUT_DIR")?);
    let features = env::var("CARGO_CFG_FEATURE").unwrap_or_default();
    let build = DeviceBuild {
        package: from_cargo("CARGO_PKG_NAME")?,
        directory: from_cargo("CARGO_MANIFEST_DIR")?.into(),
        features: features.split_terminator(',').map(String::from).collect(),
        target_dir: shared_target_dir(&out_dir),
    };
    let file = out_dir.join("atomscope_ptx.rs");
    println!("cargo::rustc-env=ATOMSCOPE_PTX={}", file.display());
    write(&file, &expression(&build, &archs, &out_dir)?)
}

fn expression(build: &DeviceBuild, archs: &[Arch], out_dir: &Path) -> Result<String> {
    let compiled = match packaged::import(build, archs) {
        Some(packaged) => packaged,
        None => {
            println!("cargo::rerun-if-env-changed=ATOMSCOPE_SYSROOT");
            println!("cargo::rerun-if-env-changed={EXPORT_PTX}");
            let compiler = Compiler::detect()?;
            match compiler.device_sysroot() {
                Ok(sysroot) => compile(build, &sysroot, archs)?,
                Err(why) => return host_only(build, &compiler, &why),
            }
        }
    };
    for name in compiled.variables {
        println!("cargo::rerun-if-env-changed={name}");
    }
    for source in compiled.sources {
        println!("cargo::rerun-if-changed={}", source.display());
    }
    let mut list = String::new();
    for (arch, ptx) in compiled.modules {
        write(&out_dir.join(format!("{arch}.ptx")), &ptx)?;
        list += &format!("({}, ::core::include_str!(\"{arch}.ptx\")), ", arch.capability());
    }
    Ok(format!("{RESULT}::Ok(&[{list}])\n"))
}

const RESULT: &str = "::core::result::Result::<&'static [(u32, &'static str)], &'static str>";

fn compile(build: &DeviceBuild, sysroot: &Sysroot, archs: &[Arch]) -> Result<Compiled> {
    let mut compiled = build.compile(sysroot, archs)?;
    if setting(EXPORT_PTX) && !packaged::is_package(build) {
        packaged::export(build, &compiled)?;
        // So that every export runs, even if only its result was deleted.
        compiled.sources.insert(build.directory.join(packaged::DIRECTORY));
    }
    Ok(compiled)
}

fn host_only(build: &DeviceBuild, compiler: &Compiler, why: &Error) -> Result<String> {
    let message = format!("`{}` has no device code, because {why}", build.package);
    if let Some(name) = [REQUIRE_DEVICE, EXPORT_PTX].into_iter().find(|name| setting(name)) {
        return Err(Error(format!("error: {message}\nnote: {name} makes this an error")));
    }
    // Watched only here, so that turning it on costs nothing where there is a toolchain.
    println!("cargo::rerun-if-env-changed={REQUIRE_DEVICE}");
    compiler.watch_for_installs();
    println!("cargo::warning=kernels will run on the host alone, because {why}");
    Ok(format!("{RESULT}::Err({message:?})\n"))
}

fn from_cargo(name: &str) -> Result<String> {
    env::var(name).map_err(|cause| {
        Error(format!("error: {name}: {cause}. Call atomscope_build from a build.rs."))
    })
}
