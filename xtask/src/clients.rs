//! `cargo xtask clients`: builds each release's own programs against today's libraries.
//!
//! cargo-semver-checks sees the host's API alone. These are compiled for the device too, and use the
//! macros, the `cfg` names and the build script. Their tests are compiled too, since a change of
//! signature can break a caller's type inference. They come from git, so nobody can update them.

use std::path::{Path, PathBuf};
use std::process::Command;

use atomscope_build::internal::{
    Context, Error, Home, Result, capture, conda_create, read, run, write,
};

use crate::installs::{COUNTS, INPUT};
use crate::workspace::{Workspace, all_ok, cargo, command, copy, empty_directory, root, step};
use crate::{semver, setup};

/// A release of Rust besides the one at hand that conda-forge has.
const OTHER_RUST: &str = "rust==1.96.0";

pub(crate) fn all(workspace: &Workspace) -> Result<()> {
    setup::device()?;
    all_ok(semver::releases()?.iter().map(|commit| {
        step(&format!("the programs of {commit}"), || {
            let directory = workspace.target_dir.join("clients");
            let source = directory.join(commit);
            extract(workspace, commit, &source)?;
            let mut build = quick(cargo(), &directory);
            run(build
                .args(["build", "--quiet", "--workspace", "--all-targets"])
                .current_dir(&source))?;
            count_bytes(&directory)
        })
    }))
}

/// Builds and runs an example with a second real compiler, and its own `core`.
pub(crate) fn other_compiler(workspace: &Workspace) -> Result<()> {
    let home = Home::locate()?;
    let prefix = home.path().join(OTHER_RUST.replace("==", "-"));
    home.install(&prefix, |staging| conda_create(&home, staging, &[OTHER_RUST]))?;
    let with_it = |program: &Path| {
        let mut command = command(program);
        command.env("RUSTC", prefix.join("bin/rustc")).env("CARGO", prefix.join("bin/cargo"));
        command.env("ATOMSCOPE_REQUIRE_DEVICE", "1");
        command
    };
    let this = std::env::current_exe().cannot("find xtask")?;
    run(with_it(&this).args(["setup", "sm_90"]))?;
    let directory = workspace.target_dir.join("other-compiler");
    let mut build = quick(with_it(&prefix.join("bin/cargo")), &directory);
    run(build.args(["build", "--quiet", "--locked", "--package", "example-histogram"]))?;
    count_bytes(&directory)
}

fn quick(mut cargo: Command, target_dir: &Path) -> Command {
    cargo.arg("--config=profile.dev.package.atomscope-sim.opt-level=0");
    cargo.env("CARGO_TARGET_DIR", target_dir).env("CARGO_PROFILE_DEV_DEBUG", "false");
    cargo
}

fn count_bytes(target_dir: &Path) -> Result<()> {
    let input = target_dir.join("input");
    write(&input, INPUT)?;
    ["host", "sim"].into_iter().try_for_each(|place| {
        let mut histogram = command(target_dir.join("debug/example-histogram"));
        match capture(histogram.args(["--on", place]).arg(&input))? {
            printed if printed == COUNTS => Ok(()),
            printed => Err(Error(format!("wrong counts on the {place}:\n{printed}"))),
        }
    })
}

/// Writes that commit's workspace, less its tasks and with today's published crates for its own.
fn extract(workspace: &Workspace, commit: &str, to: &Path) -> Result<()> {
    empty_directory(to)?;
    let archive = to.join("source.tar");
    run(command("git").args(["archive", commit, "--output"]).arg(&archive))?;
    run(command("tar").arg("-xf").arg(&archive).current_dir(to))?;
    copy(&root().join("Cargo.lock"), &to.join("Cargo.lock"))?;

    let listed = capture(command("git").args(["ls-tree", "-r", "--name-only", commit]))?;
    let manifests = listed.lines().filter(|file| file.ends_with("/Cargo.toml"));
    let redirect = |mut text: String| {
        for package in workspace.published() {
            let today = format!("path = {:?}", root().join(&package.directory));
            let within = Path::new("../..").join(&package.directory);
            let usual =
                if package.name == "atomscope" { ".".into() } else { package.directory.clone() };
            for path in [usual, within] {
                text = text.replace(&format!("path = {path:?}"), &today);
            }
        }
        // That release's test kit uses hidden items too.
        let kit = format!("path = {:?}", root().join("dev/testkit"));
        let places = ["crates", "..", "../../crates"];
        let old = places.map(|place| format!("path = \"{place}/atomscope-testkit\""));
        old.iter().fold(text, |text, old| text.replace(old, &kit))
    };
    let mut members = Vec::<PathBuf>::new();
    for file in manifests {
        let text = read(&to.join(file))?;
        // The benchmark uses hidden items, which were never offered.
        let is_client = text.contains("\npublish = false") && text.contains("\natomscope-kernel");
        if is_client && !file.contains("bench") {
            write(&to.join(file), &redirect(text))?;
            members.extend(Path::new(file).parent().map(Path::to_owned));
        }
    }
    let text = read(&to.join("Cargo.toml"))?;
    let shared = text.find("[workspace.package]").ok_or(Error("there is no workspace".into()))?;
    let head = format!("[workspace]\nresolver = \"3\"\nmembers = {members:?}\n");
    write(&to.join("Cargo.toml"), &(head + &redirect(text[shared..].into())))
}
