//! Settings, and running other programs.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::error::{Context, Error, Result};

/// An environment variable, unless it is unset or empty.
pub(crate) fn variable(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}

/// Whether an on-or-off environment variable is on.
pub fn setting(name: &str) -> bool {
    variable(name).is_some_and(|value| value != "0" && value != "false")
}

/// The file that a program called `name` would be in `directory`.
pub(crate) fn program_in(directory: &Path, name: &str) -> PathBuf {
    directory.join(format!("{name}{}", env::consts::EXE_SUFFIX))
}

/// Looks for a program on `PATH`.
pub fn find_program(name: &str) -> Option<PathBuf> {
    env::split_paths(&variable("PATH")?).map(|dir| program_in(&dir, name)).find(|p| p.is_file())
}

/// `RUSTC`, or the `rustc` on `PATH`.
pub(crate) fn rustc() -> Command {
    Command::new(variable("RUSTC").unwrap_or_else(|| "rustc".into()))
}

/// Runs a program quietly and returns its standard output. A failure carries all that it printed.
pub fn capture(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = command.stdin(Stdio::null()).output().cannot(format_args!("run {program}"))?;
    let stdout = String::from_utf8_lossy(&output.stdout);
    if output.status.success() {
        return Ok(stdout.into_owned());
    }
    let printed = format!("{stdout}{}", String::from_utf8_lossy(&output.stderr));
    Err(Error(format!("{program} failed ({}):\n{}", output.status, printed.trim_end())))
}

/// Runs a program that prints to our own standard output and error.
pub fn run(command: &mut Command) -> Result<()> {
    let words = [command.get_program()].into_iter().chain(command.get_args());
    let line = words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ");
    let status = command.status().cannot(format_args!("run `{line}`"))?;
    if status.success() { Ok(()) } else { Err(Error(format!("`{line}` failed ({status})"))) }
}

/// What an outer cargo, or a tool that drives it, sets for its own build. An inner cargo would
/// obey these or hand them on to its build scripts.
const OUTER_VARIABLES: [&str; 14] = [
    "CARGO_BUILD_TARGET",
    "CARGO_CFG_",
    "CARGO_ENCODED_RUSTFLAGS",
    "CARGO_FEATURE_",
    "CARGO_INCREMENTAL",
    "CARGO_MAKEFLAGS",
    "CARGO_MANIFEST_",
    "CARGO_PKG_",
    "CARGO_PRIMARY_PACKAGE",
    "CLIPPY_ARGS",
    "DEP_",
    "OUT_DIR",
    "RUSTC_LINKER",
    "RUSTFLAGS",
];

/// A cargo that may use unstable features, and shares nothing with one that may be running us:
/// it would wait for ever on that one's build directory.
pub(crate) fn inner_cargo(target_dir: &Path, rustflags: &[String]) -> Command {
    let mut cargo = Command::new(variable("CARGO").unwrap_or_else(|| "cargo".into()));
    for (name, _) in env::vars_os() {
        if OUTER_VARIABLES.iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
            cargo.env_remove(name);
        }
    }
    cargo
        .env("CARGO_TARGET_DIR", target_dir)
        .env("CARGO_BUILD_BUILD_DIR", target_dir)
        .env("CARGO_ENCODED_RUSTFLAGS", rustflags.join("\x1f"))
        // Wrappers lint, add coverage counters or skip code generation. Empty turns them off.
        // It also costs cargo its cache of rustc's answers, but a file may name a wrapper that
        // a build script is not told of.
        .env("RUSTC_WRAPPER", "")
        .env("RUSTC_WORKSPACE_WRAPPER", "")
        .env("RUSTC_BOOTSTRAP", "1");
    cargo
}
