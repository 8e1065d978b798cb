//! The build script's side: what cargo tells it, and what it tells cargo.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::compile::{Compiled, DeviceBuild, shared_target_dir};
use crate::error::{Context, Error, Result};
use crate::home::write;
use crate::packaged;
use crate::process::setting;
use crate::target::{AMD, Arch, Gfx, Target};
use crate::toolchain::{Compiler, Sysroot};

const REQUIRE_DEVICE: &str = "ATOMSCOPE_REQUIRE_DEVICE";
const EXPORT_PTX: &str = "ATOMSCOPE_EXPORT_PTX";

/// Writes two Rust expressions in `OUT_DIR`, and names each file in a variable of the crate's.
///
/// - `ATOMSCOPE_PTX`, a `Result<&[(u32, &str)], &str>`: each compute capability with its PTX, from
///   the oldest, or else why there is none.
/// - `ATOMSCOPE_CODE_OBJECTS`, a `&[(&str, Result<&[u8], &str>)]`: each AMD architecture with its
///   code object, or why there is none.
pub(crate) fn run(
    targets: &[String],
    coarse_grained: bool,
    more: &[String],
    at_once: bool,
) -> Result<()> {
    println!("cargo::rustc-check-cfg=cfg(atomscope_device, atomscope_root)");
    println!("cargo::rustc-check-cfg=cfg(atomscope_gfx, values(any()))");
    let as_error = |error| Error(format!("error: {error}"));
    let targets = Target::list(targets).map_err(as_error)?;
    if matches!(&*from_cargo("CARGO_CFG_TARGET_ARCH")?, "nvptx64" | "amdgpu") {
        // This is the device build itself. With nothing to watch, cargo would watch every file.
        println!("cargo::rerun-if-env-changed=ATOMSCOPE_NEVER_SET");
        return Ok(());
    }
    println!("cargo::rerun-if-env-changed={AMD}");
    let (mut archs, mut amd) =
        (Vec::new(), BTreeSet::from_iter(Gfx::from_setting().map_err(as_error)?));
    for target in targets {
        match target {
            Target::Nvidia(arch) => archs.push(arch),
            Target::Amd(gfx) => amd.extend([gfx]),
        }
    }
    let out_dir = PathBuf::from(from_cargo("OUT_DIR")?);
    let features = env::var("CARGO_CFG_FEATURE").unwrap_or_default();
    let build = DeviceBuild {
        package: from_cargo("CARGO_PKG_NAME")?,
        directory: from_cargo("CARGO_MANIFEST_DIR")?.into(),
        features: features.split_terminator(',').map(String::from).chain(more.to_vec()).collect(),
        target_dir: shared_target_dir(&out_dir),
    };
    let embed = |variable: &str, expression: String| {
        let file = out_dir.join(variable.to_lowercase()).with_extension("rs");
        println!("cargo::rustc-env={variable}={}", file.display());
        write(&file, &expression)
    };
    embed("ATOMSCOPE_PTX", ptx(&build, &archs, at_once, &out_dir)?)?;
    let objects = amd.into_iter().map(|gfx| {
        Ok(format!("(\"{gfx}\", {}), ", code_object(&build, gfx, coarse_grained, &out_dir)?))
    });
    embed("ATOMSCOPE_CODE_OBJECTS", format!("&[{}]\n", objects.collect::<Result<String>>()?))
}

fn ptx(build: &DeviceBuild, archs: &[Arch], at_once: bool, out_dir: &Path) -> Result<String> {
    if archs.is_empty() {
        let why = "it was built for AMD alone. Add sm_70 to `targets` in build.rs";
        return Ok(format!("{RESULT}::Err({why:?})\n"));
    }
    let compiled = match packaged::import(build, archs) {
        Some(packaged) => packaged,
        None => {
            println!("cargo::rerun-if-env-changed={EXPORT_PTX}");
            let compiler = compiler()?;
            match compiler.device_sysroot() {
                Ok(sysroot) => compile(build, &sysroot, archs, at_once)?,
                Err(why) => {
                    let message = go_without(build, &compiler, "device code", &why)?;
                    println!("cargo::warning=kernels will run on the host alone, because {why}");
                    return Ok(format!("{RESULT}::Err({message:?})\n"));
                }
            }
        }
    };
    watch(&compiled);
    let mut list = String::new();
    for (arch, ptx) in compiled.modules {
        write(&out_dir.join(format!("{arch}.ptx")), &ptx)?;
        list += &format!("({}, ::core::include_str!(\"{arch}.ptx\")), ", arch.capability());
    }
    Ok(format!("{RESULT}::Ok(&[{list}])\n"))
}

const RESULT: &str = "::core::result::Result::<&'static [(u32, &'static str)], &'static str>";

fn code_object(build: &DeviceBuild, gfx: Gfx, coarse_grained: bool, out: &Path) -> Result<String> {
    let compiler = compiler()?;
    let sysroot = match compiler.amd_sysroot(gfx) {
        Ok(sysroot) => sysroot,
        Err(why) => {
            let message = go_without(build, &compiler, &format!("code for {gfx}"), &why)?;
            println!("cargo::warning=kernels will not run on {gfx}, because {why}");
            return Ok(format!("::core::result::Result::Err({message:?})"));
        }
    };
    let mut compiled = Compiled::default();
    let object = build.compile_amd(&sysroot, gfx, coarse_grained, &mut compiled)?;
    watch(&compiled);
    let file = out.join(format!("{gfx}.hsaco"));
    fs::write(&file, object).cannot(format_args!("write {}", file.display()))?;
    Ok(format!("::core::result::Result::Ok(::core::include_bytes!(\"{gfx}.hsaco\"))"))
}

fn compiler() -> Result<Compiler> {
    println!("cargo::rerun-if-env-changed=ATOMSCOPE_SYSROOT");
    Compiler::detect()
}

fn watch(compiled: &Compiled) {
    for name in &compiled.variables {
        println!("cargo::rerun-if-env-changed={name}");
    }
    for source in &compiled.sources {
        println!("cargo::rerun-if-changed={}", source.display());
    }
}

fn compile(
    build: &DeviceBuild,
    sysroot: &Sysroot,
    archs: &[Arch],
    at_once: bool,
) -> Result<Compiled> {
    let compile = if at_once { DeviceBuild::compile_at_once } else { DeviceBuild::compile };
    let mut compiled = compile(build, sysroot, archs)?;
    if setting(EXPORT_PTX) && !packaged::is_package(build) {
        packaged::export(build, &compiled)?;
        // So that every export runs, even if only its result was deleted.
        compiled.sources.insert(build.directory.join(packaged::DIRECTORY));
    }
    Ok(compiled)
}

/// Goes on with no toolchain, if that is allowed, and returns what a launch will say.
fn go_without(build: &DeviceBuild, compiler: &Compiler, what: &str, why: &Error) -> Result<String> {
    let message = format!("`{}` has no {what}, because {why}", build.package);
    if let Some(name) = [REQUIRE_DEVICE, EXPORT_PTX].into_iter().find(|name| setting(name)) {
        return Err(Error(format!("error: {message}\nnote: {name} makes this an error")));
    }
    // Watched only here, so that turning it on costs nothing where there is a toolchain.
    println!("cargo::rerun-if-env-changed={REQUIRE_DEVICE}");
    compiler.watch_for_installs();
    Ok(message)
}

fn from_cargo(name: &str) -> Result<String> {
    env::var(name).map_err(|cause| {
        Error(format!("error: {name}: {cause}. Call atomscope_build from a build.rs."))
    })
}
