//! `cargo xtask semver`: holds the public API to that of the last release.

use std::path::PathBuf;

use atomscope_build::internal::{Error, Result, capture, read, run, write};
use atomscope_mpi_launch::Mpi;

use crate::workspace::{Package, Workspace, command, root, step};
use crate::{package, setup};

/// Names the released commits from the oldest, one on each line that is not a comment.
const RELEASED: &str = ".ci/released";

/// The first re-exports the whole of the second.
const KERNEL: [&str; 2] = ["atomscope-kernel", "atomscope-kernel-base"];

pub(crate) fn releases() -> Result<Vec<String>> {
    let file = read(&root().join(RELEASED))?;
    let named =
        file.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    let commits = named.map(known).collect::<Result<Vec<_>>>()?;
    if commits.is_empty() {
        return Err(Error(format!("{RELEASED} names no commit: add the last release's hash")));
    }
    Ok(commits)
}

fn known(commit: &str) -> Result<String> {
    if git_succeeds(&["cat-file", "-e", &format!("{commit}^{{commit}}")]) {
        return Ok(commit.into());
    }
    let remedy = "in a shallow clone, run `git fetch --unshallow`";
    Err(Error(format!("`{commit}` is not a commit of this repository: {remedy}")))
}

pub(crate) fn check(workspace: &Workspace, commit: Option<&str>) -> Result<()> {
    let commit = &commit.map_or_else(|| Ok(releases()?.pop().unwrap_or_default()), known)?;
    let libraries = workspace.published().filter(|package| package.has_library());
    let changed: Vec<_> = libraries.filter(|package| changed_since(package, commit)).collect();
    if changed.is_empty() {
        eprintln!("semver: no library of {commit} has changed");
        return Ok(());
    }
    let tool = step("set-up", || setup::mpi(Mpi::Mpich).and_then(|()| setup::semver_checks()))?;
    let is_split = has(commit, &format!("crates/{}/Cargo.toml", KERNEL[1]));
    let tree = if is_split { root().into() } else { with_one_kernel_crate(workspace)? };
    step("cargo-semver-checks", || {
        let mut check = command(tool);
        check.current_dir(tree).env("CARGO_TARGET_DIR", &workspace.target_dir);
        check.envs(Mpi::Mpich.environment()?);
        check.args(["semver-checks", "--all-features", "--baseline-rev", commit]);
        check.args(changed.iter().flat_map(|package| ["--package", &package.name]));
        // PTX is no part of an API, and would be compiled for both versions.
        run(check.env("ATOMSCOPE_SYSROOT", "none").env_remove("ATOMSCOPE_REQUIRE_DEVICE"))
    })
}

/// A copy of the checkout in which the kernel crate has its base's source. The tool does not follow
/// a re-export from another crate, so beside a release that had no base it would miss every item.
fn with_one_kernel_crate(workspace: &Workspace) -> Result<PathBuf> {
    let tree = workspace.target_dir.join("semver-tree");
    package::copy_checkout(&tree)?;
    let [kernel, base] = KERNEL.map(|name| tree.join("crates").join(name));
    run(command("cp").arg("-R").arg(base.join("src")).arg(&kernel))?;
    let manifest = read(&base.join("Cargo.toml"))?.replacen(KERNEL[1], KERNEL[0], 1);
    write(&kernel.join("Cargo.toml"), &manifest).map(|()| tree)
}

/// Whether the package was in that commit, and its manifest or source is no longer the same.
fn changed_since(package: &Package, commit: &str) -> bool {
    let path = |name| package.directory.join(name).to_string_lossy().replace('\\', "/");
    let (manifest, source) = (path("Cargo.toml"), path("src"));
    has(commit, &manifest) && !git_succeeds(&["diff", "--quiet", commit, "--", &manifest, &source])
}

fn has(commit: &str, file: &str) -> bool {
    git_succeeds(&["cat-file", "-e", &format!("{commit}:{file}")])
}

fn git_succeeds(args: &[&str]) -> bool {
    capture(command("git").args(args)).is_ok()
}
