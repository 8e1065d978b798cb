//! What the tasks know about the workspace, and how they run their steps.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{env, fs};

use atomscope_build::internal::{Context, Error, Result, capture};
use atomscope_mpi_launch::Mpi;
use serde_json::Value;

/// What every task builds, so that none compiles again what another has compiled.
pub(crate) const EVERYTHING: [&str; 3] = ["--workspace", "--all-features", "--locked"];

/// The root of the checkout.
pub(crate) fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is in the workspace")
}

/// A program that starts in the root of the checkout.
pub(crate) fn command(program: impl AsRef<std::ffi::OsStr>) -> Command {
    let mut command = Command::new(program);
    // `cargo run` set these for xtask. A build script that watches one would run again.
    for (name, _) in env::vars_os() {
        let name = name.to_string_lossy();
        if name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_") {
            command.env_remove(&*name);
        }
    }
    command.current_dir(root());
    command
}

/// The cargo that runs us. No crate may quietly go without its device code.
pub(crate) fn cargo() -> Command {
    let mut cargo = command(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.env("ATOMSCOPE_REQUIRE_DEVICE", "1");
    // The workspace is built against MPICH. With no home or no C compiler, the build says so.
    cargo.envs(Mpi::Mpich.environment().unwrap_or_default());
    cargo
}

/// `cargo test` of everything, for which a missing tool is a failure.
///
/// Every kernel is built for gfx942 too, but not those of the crates that tests make.
pub(crate) fn cargo_test() -> Command {
    let mut cargo = cargo();
    cargo.arg("test").args(EVERYTHING).env("ATOMSCOPE_REQUIRE_TOOLS", "1");
    let others = env::var("ATOMSCOPE_AMD").ok().filter(|list| !list.is_empty());
    cargo.env("ATOMSCOPE_AMD", others.map_or("gfx942".into(), |list| format!("gfx942,{list}")));
    cargo.arg("--config=target.'cfg(unix)'.runner=['env', '-u', 'ATOMSCOPE_AMD']");
    cargo
}

/// Runs filtered tests, and fails if the filter chose none.
pub(crate) fn run_some_tests(tests: &mut Command) -> Result<()> {
    let output = tests.stderr(Stdio::inherit()).output().cannot("run the tests")?;
    let printed = String::from_utf8_lossy(&output.stdout);
    if !output.status.success() {
        return Err(Error(format!("{printed}\nthe tests failed ({})", output.status)));
    }
    let count =
        |line: &str| line.strip_prefix("test result: ok. ")?.split(' ').next()?.parse().ok();
    match printed.lines().filter_map::<u32, _>(count).sum::<u32>() {
        0 => Err(Error("the filter chose no test".into())),
        passed => {
            eprintln!("{passed} passed");
            Ok(())
        }
    }
}

/// Runs one named step and says how long it took.
pub(crate) fn step<T>(name: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
    eprintln!("==> {name}");
    let start = Instant::now();
    let result = work();
    let verdict = if result.is_ok() { "ok" } else { "FAILED" };
    eprintln!("<== {name}: {verdict} in {:.0} s", start.elapsed().as_secs_f64());
    result
}

/// Fails with every error among `results`, so that one run shows all that is wrong.
pub(crate) fn all_ok(results: impl IntoIterator<Item = Result<()>>) -> Result<()> {
    let errors: Vec<_> = results.into_iter().filter_map(|result| Some(result.err()?.0)).collect();
    if errors.is_empty() { Ok(()) } else { Err(Error(errors.join("\nerror: "))) }
}

/// The files that git tracks or would add, named from the root.
pub(crate) fn source_files() -> Result<Vec<PathBuf>> {
    let options = ["ls-files", "-z", "--cached", "--others", "--exclude-standard"];
    let list = capture(command("git").args(options))?;
    Ok(list
        .split_terminator('\0')
        .map(PathBuf::from)
        .filter(|f| root().join(f).is_file())
        .collect())
}

/// Copies a file, making its directory.
pub(crate) fn copy(from: &Path, to: &Path) -> Result<()> {
    let copied = fs::create_dir_all(to.parent().unwrap_or(to)).and_then(|()| fs::copy(from, to));
    copied.map(drop).cannot(format_args!("copy {} to {}", from.display(), to.display()))
}

/// Makes an empty directory, in place of any that was there.
pub(crate) fn empty_directory(path: &Path) -> Result<()> {
    if path.exists() {
        fs::remove_dir_all(path).cannot(format_args!("remove {}", path.display()))?;
    }
    fs::create_dir_all(path).cannot(format_args!("make {}", path.display()))
}

/// The workspace, as `cargo metadata` describes it.
pub(crate) struct Workspace {
    pub(crate) target_dir: PathBuf,
    pub(crate) packages: Vec<Package>,
}

/// A member of the workspace.
pub(crate) struct Package {
    pub(crate) name: String,
    /// Named from the root.
    pub(crate) directory: PathBuf,
    pub(crate) metadata: Value,
}

impl Workspace {
    pub(crate) fn load() -> Result<Self> {
        let json = capture(cargo().args(["metadata", "--no-deps", "--format-version=1"]))?;
        let metadata: Value = serde_json::from_str(&json).cannot("read cargo's metadata")?;
        let packages = items(&metadata["packages"]).map(|package| {
            let manifest = Path::new(text(&package["manifest_path"]));
            let directory = manifest.parent().and_then(|path| path.strip_prefix(root()).ok());
            Package {
                name: text(&package["name"]).into(),
                directory: directory.unwrap_or(manifest).into(),
                metadata: package.clone(),
            }
        });
        let target_dir = text(&metadata["target_directory"]).into();
        Ok(Self { target_dir, packages: packages.collect() })
    }

    pub(crate) fn published(&self) -> impl Iterator<Item = &Package> {
        self.packages.iter().filter(|package| package.metadata["publish"].is_null())
    }
}

impl Package {
    /// Whether its build script compiles its library for the device.
    pub(crate) fn has_kernels(&self) -> bool {
        let builds = |d: &Value| d["name"] == "atomscope-build" && d["kind"] == "build";
        self.has_library() && self.dependencies().any(builds)
    }

    pub(crate) fn dependencies(&self) -> impl Iterator<Item = &Value> {
        items(&self.metadata["dependencies"])
    }

    /// Whether it has a library other than one of macros.
    pub(crate) fn has_library(&self) -> bool {
        let mut kinds = items(&self.metadata["targets"]).flat_map(|target| items(&target["kind"]));
        kinds.any(|kind| kind == "lib" || kind == "rlib")
    }

    /// `name-version`, as its package is called.
    pub(crate) fn versioned_name(&self) -> String {
        format!("{}-{}", self.name, text(&self.metadata["version"]))
    }
}

fn items(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().into_iter().flatten()
}

fn text(string: &Value) -> &str {
    string.as_str().unwrap_or_default()
}
