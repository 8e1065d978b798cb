//! `cargo xtask package`: the tarballs to publish.
//!
//! They are made from a copy of the checkout, in which each crate is given the licences and its
//! PTX. So neither is repeated in git.

use std::fs;
use std::path::{Path, PathBuf};

use atomscope_build::internal::{
    Context, Error, PACKAGED_PTX_DIRECTORY, Result, capture, entries, run,
};
use atomscope_mpi_launch::Mpi;

use crate::setup;
use crate::workspace::{
    Package, Workspace, all_ok, cargo, command, copy, empty_directory, root, source_files, step,
};

const LICENCES: [&str; 2] = ["LICENSE-APACHE", "LICENSE-MIT"];

/// The most that crates.io takes.
const MAX_BYTES: u64 = 10 << 20;

/// Builds the tarballs and returns their paths.
pub(crate) fn all(workspace: &Workspace) -> Result<Vec<PathBuf>> {
    setup::device()?;
    setup::mpi(Mpi::Mpich)?;
    all_ok(workspace.published().map(check_metadata))?;
    let staging = workspace.target_dir.join("publish");
    copy_checkout(&staging)?;
    step("export the PTX", || export_ptx(workspace, &staging))?;
    step("package", || {
        let mut package = cargo();
        package.args(["package", "--quiet", "--no-verify", "--allow-dirty", "--target-dir"]);
        package.arg(&workspace.target_dir).current_dir(&staging);
        for published in workspace.published() {
            package.args(["--package", &published.name]);
            for name in LICENCES {
                copy(&root().join(name), &staging.join(&published.directory).join(name))?;
            }
        }
        run(&mut package)?;
        workspace.published().map(|package| check_tarball(workspace, package)).collect()
    })
}

/// Copies the files that git tracks or would add.
pub(crate) fn copy_checkout(to: &Path) -> Result<()> {
    empty_directory(to)?;
    source_files()?.iter().try_for_each(|file| copy(&root().join(file), &to.join(file)))
}

/// Exports in the checkout, where the device code is already compiled, and moves the result.
fn export_ptx(workspace: &Workspace, staging: &Path) -> Result<()> {
    let mut check = cargo();
    check.args(["check", "--locked"]);
    check.args(workspace.published().flat_map(|package| ["--package", &package.name]));
    run(check.env("ATOMSCOPE_EXPORT_PTX", "1"))?;
    for package in workspace.published().filter(|package| package.has_kernels()) {
        let exported = package.directory.join(PACKAGED_PTX_DIRECTORY);
        let from = root().join(&exported);
        for file in entries(&from).flat_map(|features| entries(&features)) {
            copy(&file, &staging.join(file.strip_prefix(root()).unwrap_or(&file)))?;
        }
        fs::remove_dir_all(&from).cannot(format_args!("remove {}", from.display()))?;
    }
    Ok(())
}

/// Checks that a published crate has what crates.io and docs.rs show.
pub(crate) fn check_metadata(package: &Package) -> Result<()> {
    let metadata = &package.metadata;
    let fields = ["description", "license", "readme", "rust_version", "keywords", "categories"];
    let is_blank = |field: &&str| {
        metadata[field].is_null() || metadata[field].as_array().is_some_and(Vec::is_empty)
    };
    let mut missing: Vec<_> = fields.into_iter().filter(is_blank).collect();
    let has_features = metadata["features"].as_object().is_some_and(|all| !all.is_empty());
    if has_features && metadata["metadata"]["docs"]["rs"]["all-features"] != true {
        missing.push("package.metadata.docs.rs.all-features");
    }
    if missing.is_empty() {
        return Ok(());
    }
    Err(Error(format!("{} is published, but has no {}", package.name, missing.join(", "))))
}

fn check_tarball(workspace: &Workspace, package: &Package) -> Result<PathBuf> {
    let name = package.versioned_name();
    let tarball = workspace.target_dir.join(format!("package/{name}.crate"));
    let listing = capture(command("tar").arg("-tzf").arg(&tarball))?;
    let ptx = package.has_kernels().then_some(PACKAGED_PTX_DIRECTORY);
    let mut wanted = LICENCES.into_iter().chain(["README.md"]).chain(ptx);
    if let Some(file) = wanted.find(|file| !listing.contains(&format!("{name}/{file}"))) {
        return Err(Error(format!("{name} lacks {file}: add it to `include` in its Cargo.toml")));
    }
    let bytes = fs::metadata(&tarball).cannot("read the tarball")?.len();
    if bytes > MAX_BYTES {
        return Err(Error(format!("{name} is {bytes} bytes; crates.io takes {MAX_BYTES}")));
    }
    println!("{} ({} KiB)", tarball.display(), bytes.div_ceil(1024));
    Ok(tarball)
}
