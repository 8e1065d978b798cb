//! Running cargo on a crate for the device.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Output;
use std::{panic, thread};

use crate::error::{Error, Result};
use crate::flags::{
    COARSE_GRAINED, WITHOUT_HALF, device_cargo, device_flags, lazy_libm, run_on_root,
};
use crate::home::{lock, read, write};
use crate::outputs::Outputs;
use crate::process::capture;
use crate::target::{Arch, Gfx, Target};
use crate::toolchain::Sysroot;
use crate::{handler, ptx, remedy};

/// Our crates with device code. Line info passes over them to their caller.
const OUR_PACKAGES: [&str; 3] = ["atomscope", "atomscope-kernel-base", "atomscope-patterns"];

/// How the names of the functions in `atomscope-amd` begin.
const SHIM: &[u8] = b"__atomscope_shim_";

/// A profile of our own, so that the user's profiles do not change the PTX.
const PROFILE: &str = "atomscope";
const PROFILE_SETTINGS: [&str; 10] = [
    "inherits='release'",
    "opt-level=3",
    // With one unit and fat LTO, rustc writes the whole program as one file, with no linker.
    "codegen-units=1",
    "lto='fat'",
    "panic='abort'",
    "strip=false",
    "incremental=false",
    "debug-assertions=false",
    "overflow-checks=false",
    // Macros and build scripts are then the same for every target, and are compiled once.
    "build-override.debug=false",
];

/// The device's target directory for a build script's `OUT_DIR`. It is the same for every crate
/// and profile of the outer build, so that dependencies are compiled once per architecture.
pub fn shared_target_dir(out_dir: &Path) -> PathBuf {
    let build = out_dir.ancestors().take(4).find(|directory| directory.ends_with("build"));
    build.and_then(|build| build.ancestors().nth(2)).unwrap_or(out_dir).join("atomscope-device")
}

/// A package whose library is to become device code.
#[derive(Clone, Debug)]
pub struct DeviceBuild {
    /// The package's name.
    pub package: String,
    /// Where its `Cargo.toml` is.
    pub directory: PathBuf,
    /// All the features to enable.
    pub features: Vec<String>,
    /// Cargo's target directory.
    pub target_dir: PathBuf,
}

/// The result of a [`DeviceBuild`].
#[derive(Clone, Debug, Default)]
pub struct Compiled {
    /// A self-contained module for each architecture.
    pub modules: Vec<(Arch, String)>,
    /// The files that they were made from, but for those of registry and git dependencies.
    pub(crate) sources: BTreeSet<PathBuf>,
    /// The environment variables that the crate's source reads.
    pub(crate) variables: BTreeSet<String>,
}

impl DeviceBuild {
    /// Compiles for each architecture, if anything changed since the last time.
    pub fn compile(&self, sysroot: &Sysroot, archs: &[Arch]) -> Result<Compiled> {
        let mut compiled = Compiled::default();
        for &arch in archs {
            let assembly =
                self.build(sysroot, arch.into(), &[], &mut compiled, Outputs::assembly)?;
            let is_users = |file: &str| !self.is_our_library(file);
            compiled.modules.push((arch, ptx::finish(&self.package, &assembly, is_users)?));
        }
        Ok(compiled)
    }

    /// [`Self::compile`], for all architectures at once. Cargo locks a target directory, so each but
    /// the first has its own, with another copy of the macros. Only a very large crate gains.
    pub(crate) fn compile_at_once(&self, sysroot: &Sysroot, archs: &[Arch]) -> Result<Compiled> {
        thread::scope(|scope| {
            let start = |(index, &arch): (usize, &Arch)| {
                let mut build = self.clone();
                build.target_dir.extend((index > 0).then(|| arch.to_string()));
                scope.spawn(move || build.compile(sysroot, &[arch]))
            };
            let mut all = Compiled::default();
            for running in archs.iter().enumerate().map(start).collect::<Vec<_>>() {
                let one = running.join().unwrap_or_else(|cause| panic::resume_unwind(cause))?;
                all.modules.extend(one.modules);
                all.sources.extend(one.sources);
                all.variables.extend(one.variables);
            }
            Ok(all)
        })
    }

    /// Compiles to a code object, and adds what that was made from to `compiled`. With
    /// `coarse_grained`, atomics below `System` scope may assume the GPU's own ordinary memory.
    pub fn compile_amd(
        &self,
        sysroot: &Sysroot,
        gfx: Gfx,
        coarse_grained: bool,
        compiled: &mut Compiled,
    ) -> Result<Vec<u8>> {
        let flags = coarse_grained.then_some(COARSE_GRAINED);
        let target = Target::Amd(gfx);
        let object = self.build(sysroot, target, flags.as_slice(), compiled, Outputs::product)?;
        // The linker drops each function of the shim that was inlined everywhere, name and all.
        if object.windows(SHIM.len()).any(|name| name == SHIM) {
            return Err(Error(format!(
                "error: `{}` still calls atomscope's bitcode on {gfx}, because this compiler's \
                 linker did not inline it\nhelp: use a release of Rust that the manual lists",
                self.package
            )));
        }
        Ok(object)
    }

    fn build<T>(
        &self,
        sysroot: &Sysroot,
        target: Target,
        flags: &[&str],
        compiled: &mut Compiled,
        take: fn(&Outputs) -> Result<T>,
    ) -> Result<T> {
        // Cargo's own lock ends before we have read its output.
        let _lock = lock(&self.target_dir.join("atomscope.lock"))?;
        let profile_dir = self.target_dir.join(target.triple()).join(PROFILE);
        Outputs::forget(&profile_dir)?;
        let without_half = self.cannot_name_halves(sysroot, target).then_some(WITHOUT_HALF);
        let flags = &[flags, without_half.as_slice()].concat();
        let mut output = self.run_cargo(sysroot, target, flags, &[])?;
        if handler::is_missing(&output) {
            let all = device_flags(sysroot, target, flags);
            let linked = handler::provide(&self.target_dir, target, &all)?;
            output = self.run_cargo(sysroot, target, flags, &linked)?;
        }
        if !output.status.success() {
            let printed = String::from_utf8_lossy(&output.stderr);
            return Err(remedy::explain_failure(&self.package, target, &printed));
        }
        let outputs = Outputs::find(&profile_dir, Product::of(target).extension)?;
        compiled.sources.extend(self.with_manifests(outputs.sources()?));
        compiled.variables.extend(outputs.variables()?);
        take(&outputs)
    }

    /// Whether the kernel crate alone depends on `half`, which it does only to take `f16` as a
    /// parameter. `half` and its dependencies are over half of a small crate's device build.
    fn cannot_name_halves(&self, sysroot: &Sysroot, target: Target) -> bool {
        let mut tree = device_cargo(&self.target_dir, sysroot, target, &[]);
        tree.args([
            "tree",
            "--offline",
            "--locked",
            "--edges=normal",
            "--prefix=none",
            "--depth=1",
        ]);
        tree.args(["--invert=half", "--package", &self.package, "--target", target.triple()]);
        tree.arg("--no-default-features").arg(format!("--features={}", self.features.join(",")));
        capture(tree.current_dir(&self.directory)).is_ok_and(|printed| {
            printed
                .lines()
                .filter_map(|line| line.split(' ').next())
                .eq(["half", "atomscope-kernel-base"])
        })
    }

    /// Builds in the package's own workspace, which has the user's lock file and patches.
    ///
    /// That cannot work offline when the package is someone's dependency: its workspace has
    /// members and versions that were never downloaded. Then a stand-in workspace serves.
    fn run_cargo(
        &self,
        sysroot: &Sysroot,
        target: Target,
        flags: &[&str],
        root_flags: &[String],
    ) -> Result<Output> {
        let product = Product::of(target);
        // An empty prefix changes relative paths, which cargo gives to workspace members alone.
        // In a stand-in workspace the package is no member, and needs its own mark. The last
        // prefix that matches wins, and RUSTFLAGS would come last.
        let mark_members = format!(
            "--config=profile.{PROFILE}.rustflags=\
             ['--remap-path-scope=debuginfo','--remap-path-prefix=={}']",
            ptx::MARK
        );
        let src = self.directory.join("src");
        let mark =
            format!("--remap-path-prefix={}={}/{}/src", src.display(), ptx::MARK, self.package);
        // Cargo reads its configuration, such as a vendored source, from where it starts.
        let cargo = |start: &Path, options: &[&str]| {
            let mut cargo = device_cargo(&self.target_dir, sysroot, target, flags);
            cargo.args([
                "rustc",
                "--lib",
                "--crate-type",
                product.crate_type,
                "--target",
                target.triple(),
            ]);
            cargo.args(["--offline", "--quiet", "--message-format=json-render-diagnostics"]);
            cargo.args(["--color=never", "--package", &self.package, "--profile", PROFILE]);
            let settings = PROFILE_SETTINGS.map(String::from).into_iter().chain(lazy_libm());
            cargo.args(settings.map(|setting| format!("--config=profile.{PROFILE}.{setting}")));
            cargo.arg(format!("--config=profile.{PROFILE}.debug='{}'", product.debug));
            cargo.args(["-Zprofile-rustflags", &mark_members]);
            cargo.args(options).current_dir(start).arg("--");
            cargo.args(product.flags).arg(&mark).args(root_flags);
            cargo
        };
        let features = format!("--features={}", self.features.join(","));
        let in_place = ["--locked", "--no-default-features", &features];
        let mut output = run_on_root(target, || cargo(&self.directory, &in_place))?;
        // The outer build's lock file has the versions that were downloaded, if we can find it.
        // With none, cargo chooses among the downloaded ones.
        let near = |start| (start, nearest(start, "Cargo.lock"));
        let (outer, own) = (self.target_dir.as_path(), self.directory.as_path());
        for (start, lock_file) in [near(outer), near(own), (outer, None), (own, None)] {
            if began_to_compile(&output) || remedy::lacks_library(&output.stderr) {
                break;
            }
            let manifest = self.write_stand_in(lock_file.as_deref())?;
            let stand_in = format!("--manifest-path={}", manifest.display());
            output = run_on_root(target, || cargo(start, &[&stand_in]))?;
        }
        Ok(output)
    }

    /// Writes a workspace whose one member depends on the package and on nothing else, and returns
    /// its manifest.
    fn write_stand_in(&self, lock_file: Option<&Path>) -> Result<PathBuf> {
        let directory = self.target_dir.join("stand-in").join(&self.package);
        let manifest = format!(
            "[package]\nname = \"atomscope-stand-in\"\nedition = \"2024\"\n[lib]\npath = \"lib.rs\"\n\
             [dependencies.{}]\npath = {:?}\ndefault-features = false\nfeatures = {:?}\n[workspace]\n",
            self.package, self.directory, self.features
        );
        write(&directory.join("Cargo.toml"), &manifest)?;
        write(&directory.join("lib.rs"), "")?;
        let versions = lock_file.map_or_else(|| Ok("version = 4\n".into()), read)?;
        write(&directory.join("Cargo.lock"), &versions)?;
        Ok(directory.join("Cargo.toml"))
    }

    /// Whether a file, named from the workspace's root, is in a dependency that is one of ours.
    fn is_our_library(&self, file: &str) -> bool {
        let root = nearest(&self.directory, "Cargo.lock");
        let file = root.map(|root| root.with_file_name(file)).filter(|file| file.exists());
        let manifest = file.and_then(|file| read(&nearest(&file, "Cargo.toml")?).ok());
        let has_name = |name| manifest.iter().any(|m| m.contains(&format!("\nname = \"{name}\"")));
        OUR_PACKAGES.into_iter().any(|name| name != self.package && has_name(name))
    }

    /// Adds the files that cargo read to those that rustc did, and drops generated ones.
    fn with_manifests(&self, mut sources: BTreeSet<PathBuf>) -> BTreeSet<PathBuf> {
        sources.retain(|source| !source.starts_with(&self.target_dir));
        let manifests: Vec<_> = sources.iter().filter_map(|s| nearest(s, "Cargo.toml")).collect();
        sources.extend(manifests);
        if let Some(lock_file) = nearest(&self.directory, "Cargo.lock") {
            sources.extend([lock_file.with_file_name("Cargo.toml"), lock_file]);
        }
        sources.retain(|source| source.exists());
        sources
    }
}

/// What rustc is asked to make of the crate.
struct Product {
    crate_type: &'static str,
    extension: &'static str,
    debug: &'static str,
    flags: &'static [&'static str],
}

impl Product {
    fn of(target: Target) -> Self {
        match target {
            Target::Nvidia(_) => Self {
                crate_type: "staticlib",
                extension: "a",
                debug: "line-directives-only",
                flags: &["-Zverbose-asm", "--emit=asm"],
            },
            Target::Amd(_) => Self {
                crate_type: "cdylib",
                extension: "elf",
                debug: "none",
                flags: &[
                    // rustc's list of exports names what LTO has yet to make, and lacks the
                    // descriptors that a kernel is launched by.
                    "-Clink-arg=--undefined-version",
                    "-Clink-arg=--no-gc-sections",
                    "-Clink-arg=--no-undefined",
                    // The optimiser runs in the linker, and must not copy barriers there either.
                    "-Clink-arg=--mllvm=-simplifycfg-max-small-block-size=0",
                    // LLVM 22 can lose a register's value. Checking after every pass, and not
                    // only around the allocator, would triple the time to generate code.
                    "-Clink-arg=--mllvm=-verify-regalloc",
                ],
            },
        }
    }
}

fn began_to_compile(output: &Output) -> bool {
    String::from_utf8_lossy(&output.stdout).contains(r#""reason":"build-finished""#)
}

/// The file called `name` in `start` or the closest directory above it.
fn nearest(start: &Path, name: &str) -> Option<PathBuf> {
    start.ancestors().map(|directory| directory.join(name)).find(|file| file.is_file())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_profile_shares_one_device_directory() {
        for out_dir in ["/t/debug/build/a-1/out", "/t/release/build/b/2/out"] {
            assert_eq!(shared_target_dir(out_dir.as_ref()), Path::new("/t/atomscope-device"));
        }
        let elsewhere = Path::new("/build/x/y/z/out");
        assert_eq!(shared_target_dir(elsewhere), elsewhere.join("atomscope-device"));
    }
}
