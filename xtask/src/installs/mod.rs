//! `cargo xtask installs`: tries the product as a new user would, outside the checkout, from the
//! tarballs and from a git URL, with and without a device toolchain.

mod manual;
mod user;

use std::fs;
use std::path::{Path, PathBuf};

use atomscope_build::internal::{Context, Error, Result, capture, write};
use serde_json::Value;

use self::user::{Source, Toolchain, User};
use crate::package;
use crate::workspace::{Workspace, command, step};

/// The new crate is a copy of this example.
const EXAMPLE: &str = "example-histogram";
pub(crate) const INPUT: &str = "abracadabra";
pub(crate) const COUNTS: &str = "97 5\n98 2\n99 1\n100 1\n114 2\n";

/// A part of parity, since a quick unoptimised build of the simulator is slow.
const PARITY: &str = "parity --on sim --json --filter fetch_xor";

pub(crate) fn all(workspace: &Workspace) -> Result<()> {
    let tarballs = package::all(workspace)?;
    let user = User::new()?;
    write(&user.path("input"), INPUT)?;

    step("install from the tarballs", || {
        try_everything(workspace, &user, &unpack(workspace, &user, &tarballs)?)
    })?;
    step("install from a git URL", || try_everything(workspace, &user, &commit(&user)?))?;
    step("the manual's other lines", || manual::the_rest(&user))
}

fn try_everything(workspace: &Workspace, user: &User, source: &Source) -> Result<()> {
    user.take_crates_from(source)?;
    let program = new_crate(workspace, user, source)?;
    match source {
        Source::Packages(packages) => {
            user.install_by(&format!("cargo install --path {:?}", packages["atomscope-cli"]))?;
        }
        Source::Git(_) => manual::install_from_git(user)?,
    }

    let report = json(&user.atomscope(PARITY).succeeds()?)?;
    let count = |field: &str| report[field].as_array().map(Vec::len);
    // The emitter's column needs no toolchain. Only a package carries the compiled one too.
    let columns = if matches!(source, Source::Packages(_)) { 2 } else { 1 };
    let ran = report["cases"].as_u64() > Some(0) && count("columns") == Some(columns);
    ensure(ran && count("mismatches") == Some(0), &report)?;
    check_finds_a_race(user)?;
    if cfg!(target_os = "linux") {
        let doctor = user.atomscope("run -- cargo-home/bin/atomscope doctor").succeeds()?;
        ensure(doctor.contains("simulated GPU 0"), doctor)?;
        let line = format!("run -- {} --on gpu input", program.display());
        same(&user.atomscope(&line).succeeds()?, COUNTS)?;
    }
    Ok(())
}

/// Builds and runs a crate with a kernel, first with no toolchain. Returns its program's path,
/// named from the user's directory.
fn new_crate(workspace: &Workspace, user: &User, source: &Source) -> Result<PathBuf> {
    let example = workspace.packages.iter().find(|package| package.name == EXAMPLE);
    user.copy_crate(example.ok_or_else(|| Error(format!("there is no {EXAMPLE}")))?, source)?;

    let program = user.build_crate(Toolchain::Missing)?;
    same(&user.run(&program, "--on host input").succeeds()?, COUNTS)?;
    let refusal = user.run(&program, "--on sim input").fails()?;
    ensure(refusal.contains("`atomscope setup`"), refusal)?;

    let program = user.build_crate(Toolchain::Installed)?;
    same(&user.run(&program, "--on host input").succeeds()?, COUNTS)?;
    same(&user.run(&program, "--on sim input").succeeds()?, COUNTS)?;
    Ok(program)
}

/// Two blocks add to one counter: cleanly at device scope, and with a race at block scope.
fn check_finds_a_race(user: &User) -> Result<()> {
    let check = |scope| {
        let explain = format!("explain fetch_add u32 relaxed {scope} --kernel");
        write(&user.path("add.ptx"), &user.atomscope(&explain).succeeds()?)?;
        let arguments = "--arg u32[1] --arg u32=1 --arg u32[64]";
        Ok(user.atomscope(&format!("check add.ptx --grid 2 --block 32 {arguments} --json")))
    };
    let clean = json(&check("device")?.succeeds()?)?;
    ensure(clean["outcomes"][0]["buffers"][0][0] == 64, clean)?;
    let racy = check("block")?.fails()?;
    ensure(racy.contains("\"race\""), racy)
}

fn unpack(workspace: &Workspace, user: &User, tarballs: &[PathBuf]) -> Result<Source> {
    let directory = user.path("packages");
    fs::create_dir(&directory).cannot("make a directory for the packages")?;
    for tarball in tarballs {
        capture(command("tar").arg("-xzf").arg(tarball).current_dir(&directory))?;
    }
    let unpacked =
        workspace.published().map(|p| (p.name.clone(), directory.join(p.versioned_name())));
    Ok(Source::Packages(unpacked.collect()))
}

/// Makes a repository of the checkout as it stands, committed or not.
fn commit(user: &User) -> Result<Source> {
    let repository = user.repository();
    package::copy_checkout(&repository)?;
    for line in ["init", "add --all", "commit --no-gpg-sign --no-verify --message=Snapshot"] {
        git(&repository, line)?;
    }
    Ok(Source::Git(user.url()))
}

fn git(repository: &Path, line: &str) -> Result<String> {
    let mut git = command("git");
    git.args(["-c", "user.name=xtask", "-c", "user.email=xtask@invalid"]).args(line.split(' '));
    // A git hook that runs us sets these, and they would lead back to the real repository.
    git.env_remove("GIT_DIR").env_remove("GIT_INDEX_FILE").env_remove("GIT_WORK_TREE");
    capture(git.current_dir(repository))
}

fn json(text: &str) -> Result<Value> {
    serde_json::from_str(text).cannot(format_args!("read this as JSON:\n{text}\n"))
}

fn same(found: &str, expected: &str) -> Result<()> {
    ensure(found == expected, format_args!("{found}\nin place of:\n{expected}"))
}

fn ensure(holds: bool, evidence: impl std::fmt::Display) -> Result<()> {
    if holds { Ok(()) } else { Err(Error(format!("unexpected: {evidence}"))) }
}
