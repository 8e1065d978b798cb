//! Installing `core` for another target: through rustup, or else from the library's source.
//!
//! This is the only code here that uses the network, and no build script calls it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::error::{Context, Error, Result};
use crate::home::{Home, write};
use crate::outputs::intermediates;
use crate::process::{capture, find_program, inner_cargo, variable};
use crate::target::{AMD_TARGET, DEVICE_TARGET, Gfx};
use crate::toolchain::{Compiler, Sysroot, target_directory};
use crate::tools::{Clang, Python};

/// Where the `rust-src` component keeps the library, under a sysroot or a conda prefix.
const LIBRARY: &str = "lib/rustlib/src/rust/library";

/// A conda client that pip can install, for a machine with no other.
const RATTLER: &str = "py-rattler==0.30.0";

/// `micromamba create`, in rattler's words. It leaves at once, because rattler's threads can
/// crash an interpreter that is shutting down.
const RATTLER_CREATE: &str = "\
import asyncio, os, sys, rattler
async def create(prefix, *specs):
    machine = rattler.VirtualPackage.detect()
    records = await rattler.solve(['conda-forge'], list(specs), virtual_packages=machine)
    await rattler.install(records, prefix, show_progress=False)
asyncio.run(create(*sys.argv[1:]))
os._exit(0)
";

/// What a `core` is wanted for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// Generating code.
    Build,
    /// `cargo check` alone, which is quicker to prepare.
    Check,
}

/// Makes sure that a build will find `core` for the device, and tells `say` of each slow step.
pub fn install_device_core(compiler: &Compiler, say: &dyn Fn(&str)) -> Result<Sysroot> {
    // With that setting, installing would change nothing.
    if variable("ATOMSCOPE_SYSROOT").is_none() {
        install_core(compiler, DEVICE_TARGET, Purpose::Build, say)?;
    }
    compiler.device_sysroot()
}

/// Builds `core` for an AMD architecture unless it is there, and tells `say` of each slow step.
pub fn install_amd_core(compiler: &Compiler, gfx: Gfx, say: &dyn Fn(&str)) -> Result<Sysroot> {
    let home = Home::locate()?;
    let sysroot = compiler.own_amd_sysroot(&home, gfx);
    home.install(&target_directory(&sysroot, AMD_TARGET), |staging| {
        let library = library_source(compiler, &home, say)?;
        say(&format!("building `core` for {gfx}, which takes under a minute"));
        // Bitcode alone, which is all that the linker reads.
        let flags = [&gfx.rustc_flags()[..], &["-Clinker-plugin-lto".into()]].concat();
        build_core(&library, AMD_TARGET, &flags, Purpose::Build, staging)
    })?;
    compiler.amd_sysroot(gfx)
}

/// Installs `core` for `target` unless it is there, and tells `say` of each slow step.
pub fn install_core(
    compiler: &Compiler,
    target: &str,
    purpose: Purpose,
    say: &dyn Fn(&str),
) -> Result<Sysroot> {
    if let Some(sysroot) = compiler.sysroot_for(target) {
        return Ok(sysroot);
    }
    if find_program("rustup").is_some() {
        say(&format!("running `rustup target add {target}`"));
        // What counts is whether this compiler now has it, and it may not be rustup's.
        let _ = capture(Command::new("rustup").args(["target", "add", target]));
        if let Some(sysroot) = compiler.sysroot_for(target) {
            return Ok(sysroot);
        }
        say("rustup could not add it");
    }
    let home = Home::locate()?;
    let library = library_source(compiler, &home, say)?;
    let sysroot = compiler.own_sysroot(&home);
    say(&format!("building `core` for {target}, which takes under a minute"));
    home.install(&target_directory(&sysroot, target), |staging| {
        build_core(&library, target, &[], purpose, staging)
    })?;
    Ok(Sysroot::Separate(sysroot))
}

/// The standard library's source: the compiler's own, or conda-forge's of the same release.
fn library_source(compiler: &Compiler, home: &Home, say: &dyn Fn(&str)) -> Result<PathBuf> {
    let prefix = home.path().join(format!("rust-src-{}", compiler.release));
    let known = [compiler.sysroot.join(LIBRARY), prefix.join(LIBRARY)];
    if let Some(library) = known.into_iter().find(|library| library.join("core").is_dir()) {
        return Ok(library);
    }
    let spec = format!("rust-src=={}", compiler.release);
    say(&format!("fetching {spec} from conda-forge"));
    home.install(&prefix, |staging| conda_create(home, staging, &[&spec])).map_err(|cause| {
        Error(format!(
            "cannot fetch {spec} from conda-forge: {cause}\n\
             With a connection, run this again. Or install your compiler's `rust-src` first \
             (`rustup component add rust-src`, or your system's package of that name)."
        ))
    })?;
    Ok(prefix.join(LIBRARY))
}

/// Installs clang unless it is there, and tells `say` if it must.
pub fn install_clang(say: &dyn Fn(&str)) -> Result<()> {
    let home = Home::locate()?;
    home.install(&Clang::install_directory(&home), |staging| {
        say("installing clang 22 and LLVM's tools from conda-forge");
        conda_create(&home, staging, &Clang::PACKAGES)
    })
}

/// Installs packages from conda-forge into `prefix`, which must not exist.
pub fn conda_create(home: &Home, prefix: &Path, specs: &[&str]) -> Result<()> {
    let mut create = match ["micromamba", "mamba", "conda"].into_iter().find_map(find_program) {
        Some(client) => {
            let mut create = Command::new(client);
            create.args(["create", "--yes", "--quiet", "--override-channels"]);
            create.args(["--channel", "conda-forge", "--prefix"]);
            create
        }
        None => {
            let python = Python::find()?;
            let rattler = python.install_directory(home, RATTLER);
            python.install(home, &rattler, &[RATTLER])?;
            let mut create = python.command(&rattler);
            create.args(["-c", RATTLER_CREATE]);
            create
        }
    };
    capture(create.arg(prefix).args(specs)).map(drop)
}

/// Builds `core`, `alloc` and `compiler_builtins`, as rustup ships them, into `destination/lib`.
///
/// They are built as path dependencies: `-Zbuild-std` would need the source inside the
/// compiler's own directory, and would download the dependencies of all of `std`.
fn build_core(
    library: &Path,
    target: &str,
    flags: &[String],
    purpose: Purpose,
    destination: &Path,
) -> Result<()> {
    let project = destination.join("project");
    // No C library supplies `memcmp` there.
    let features: &[_] = if target == AMD_TARGET { &["compiler-builtins-mem"] } else { &[] };
    let manifest = format!(
        "[package]\nname = \"sysroot\"\nedition = \"2024\"\n[lib]\npath = \"lib.rs\"\n\
         [dependencies]\nalloc = {{ path = {:?}, features = {features:?} }}\n\
         [profile.release]\ndebug = \"limited\"\npanic = \"abort\"\n[workspace]\n",
        library.join("alloc")
    );
    write(&project.join("Cargo.toml"), &manifest)?;
    write(&project.join("lib.rs"), "")?;

    let (verb, extension) = match purpose {
        Purpose::Build => ("build", "rlib"),
        Purpose::Check => ("check", "rmeta"),
    };
    let usual = ["-Zforce-unstable-if-unmarked", "-Cembed-bitcode=yes", "--cap-lints=warn"];
    let flags = [&usual.map(String::from), flags].concat();
    let mut cargo = inner_cargo(&project.join("target"), &flags);
    cargo.args([verb, "--release", "--offline", "--package", "alloc", "--target", target]);
    capture(cargo.arg("--manifest-path").arg(project.join("Cargo.toml")))?;

    let lib = destination.join("lib");
    fs::create_dir(&lib).cannot(format_args!("make {}", lib.display()))?;
    let built = intermediates(&project.join("target").join(target).join("release"));
    // An rlib may leave its metadata in a file beside it.
    for file in built.filter(|f| f.extension().is_some_and(|e| e == extension || e == "rmeta")) {
        let name = file.file_name().unwrap_or_default();
        fs::rename(&file, lib.join(name)).cannot(format_args!("move {}", file.display()))?;
    }
    fs::remove_dir_all(&project).cannot(format_args!("remove {}", project.display()))
}
