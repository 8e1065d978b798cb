//! A new user: a temporary directory with its own cargo home, in which nothing is downloaded yet.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, process};

use atomscope_build::internal::{Context, Error, Result, capture, write};
use serde_json::Value;

use crate::workspace::{Package, cargo, command, copy, empty_directory, root, source_files};

/// Where the user gets our crates.
pub(super) enum Source {
    /// Each name with its unpacked tarball, which stands in for the one on crates.io.
    Packages(BTreeMap<String, PathBuf>),
    /// A repository's URL.
    Git(String),
}

/// Whether the user has `core` for the device.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Toolchain {
    Installed,
    Missing,
}

/// Every build is unoptimised and shares one target directory, so that little is compiled twice.
const QUICK_BUILDS: [&str; 3] = [
    "--config=profile.dev.debug=false",
    "--config=profile.dev.incremental=false",
    "--config=profile.dev.package.atomscope-sim.opt-level=0",
];

pub(super) struct User {
    directory: PathBuf,
}

impl User {
    pub(super) fn new() -> Result<Self> {
        let directory = env::temp_dir().join(format!("atomscope-installs-{}", process::id()));
        empty_directory(&directory)?;
        Ok(Self { directory })
    }

    pub(super) fn path(&self, name: &str) -> PathBuf {
        self.directory.join(name)
    }

    /// Where the manual expects a checkout.
    pub(super) fn repository(&self) -> PathBuf {
        self.path("atomscope")
    }

    pub(super) fn url(&self) -> String {
        format!("file://{}", self.repository().display())
    }

    /// Writes cargo's configuration: the real user's, which may name a mirror, and any patches.
    pub(super) fn take_crates_from(&self, source: &Source) -> Result<()> {
        let home = env::var_os("CARGO_HOME").map(PathBuf::from);
        let real = home.and_then(|home| fs::read_to_string(home.join("config.toml")).ok());
        let mut config = real.unwrap_or_default();
        if let Source::Packages(packages) = source {
            for (name, path) in packages {
                config += &format!("\n[patch.crates-io.{name}]\npath = {path:?}\n");
            }
        }
        write(&self.path("cargo-home/config.toml"), &config)
    }

    fn cargo(&self, toolchain: Toolchain) -> Command {
        let mut cargo = self.inside(cargo(), toolchain);
        cargo.args(QUICK_BUILDS);
        cargo
    }

    /// The program, as this user would start it.
    fn inside(&self, mut program: Command, toolchain: Toolchain) -> Command {
        program.env("CARGO_HOME", self.path("cargo-home")).env_remove("CARGO_BUILD_BUILD_DIR");
        program.env("CARGO_TARGET_DIR", self.path("target")).current_dir(&self.directory);
        if toolchain == Toolchain::Missing {
            program.env("ATOMSCOPE_SYSROOT", "none").env_remove("ATOMSCOPE_REQUIRE_DEVICE");
        }
        program
    }

    /// Copies a package's sources, with a manifest that takes our crates from `source`.
    pub(super) fn copy_crate(&self, package: &Package, source: &Source) -> Result<()> {
        let directory = self.path("crate");
        empty_directory(&directory)?;
        for file in source_files()? {
            if let Ok(relative) = file.strip_prefix(&package.directory) {
                copy(&root().join(&file), &directory.join(relative))?;
            }
        }
        let mut manifest = format!("[package]\nname = {:?}\nedition = \"2024\"\n", package.name);
        // It has kernels of its own, which its build script must get from somewhere.
        let patterns = serde_json::json!({
            "name": "atomscope-patterns", "req": "*", "path": "", "features": [],
            "uses_default_features": true,
        });
        let mut dependencies: Vec<_> = package.dependencies().collect();
        dependencies.retain(|d| d["kind"] != "dev" && d["name"] != patterns["name"]);
        manifest.extend(dependencies.into_iter().chain([&patterns]).map(|d| table(d, source)));
        write(&directory.join("Cargo.toml"), &manifest)
    }

    /// Builds the copied crate, and returns its program's path from the user's directory.
    pub(super) fn build_crate(&self, toolchain: Toolchain) -> Result<PathBuf> {
        capture(self.cargo(toolchain).arg("build").current_dir(self.path("crate")))?;
        Ok(Path::new("target/debug").join(super::EXAMPLE))
    }

    /// Installs the command by these lines of shell, with no device toolchain.
    pub(super) fn install_by(&self, lines: &str) -> Result<()> {
        empty_directory(&self.path("cargo-home/bin"))?;
        self.run_shell(Toolchain::Missing, lines)
    }

    pub(super) fn shell(&self, lines: &str) -> Result<()> {
        self.run_shell(Toolchain::Installed, lines)
    }

    /// In this shell `cargo install` is quick and quiet, and `URL` is the repository's.
    fn run_shell(&self, toolchain: Toolchain, lines: &str) -> Result<()> {
        let quick = QUICK_BUILDS.join(" ");
        let script = format!(
            r#"cargo() {{
                if [ "$1" = install ]; then set -- "$@" --quiet --debug --force; fi
                "${{CARGO:-$(which cargo)}}" {quick} "$@"
            }}
            {lines}"#
        );
        let mut sh = self.inside(command("sh"), toolchain);
        capture(sh.args(["-euc", &script]).env("URL", self.url())).map(drop)
    }

    /// The installed command, with these words.
    pub(super) fn atomscope(&self, line: &str) -> Invocation {
        self.run(Path::new("cargo-home/bin/atomscope"), line)
    }

    pub(super) fn run(&self, program: &Path, line: &str) -> Invocation {
        let mut command = command(self.directory.join(program));
        command.args(line.split(' ')).current_dir(&self.directory);
        Invocation(command)
    }
}

impl Drop for User {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.directory);
    }
}

/// A manifest's table for a dependency as `cargo metadata` gives it.
fn table(dependency: &Value, source: &Source) -> String {
    let field = |name: &str| dependency[name].as_str();
    let platform = field("target").map(|cfg| format!("target.'{cfg}'.")).unwrap_or_default();
    let kind = field("kind").map(|kind| format!("{kind}-")).unwrap_or_default();
    let origin = match source {
        Source::Git(url) if field("path").is_some() => format!("git = {url:?}"),
        _ => format!("version = {}", dependency["req"]),
    };
    format!(
        "[{platform}{kind}dependencies.{}]\n{origin}\ndefault-features = {}\nfeatures = {}\n",
        dependency["name"], dependency["uses_default_features"], dependency["features"]
    )
}

/// A program that is about to run.
pub(super) struct Invocation(Command);

impl Invocation {
    /// Returns its standard output.
    pub(super) fn succeeds(mut self) -> Result<String> {
        capture(&mut self.0)
    }

    /// Returns all that it printed.
    pub(super) fn fails(mut self) -> Result<String> {
        let output = self.0.output().cannot(format_args!("run {:?}", self.0))?;
        let printed =
            String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        match output.status.code() {
            Some(1 | 2) => Ok(printed),
            _ => Err(Error(format!(
                "{:?} should fail, but had {}:\n{printed}",
                self.0, output.status
            ))),
        }
    }
}
