//! The route by which a user publishes a crate with its PTX.

use std::process::Command;

use atomscope_testkit::needs;

use crate::project::{Project, library};

#[needs(device)]
#[test]
fn a_package_carries_its_ptx_until_its_source_or_features_differ() {
    let project = Project::new("carried", "111");
    project.manifest("include = [\"/src\", \"/build.rs\", \"/atomscope-ptx\"]\n[features]\nx = []");
    project.cargo("ATOMSCOPE_EXPORT_PTX=1 check").prints(&[]);
    project.cargo("package --allow-dirty --no-verify --exclude-lockfile").prints(&[]);
    // A checkout's export is never trusted.
    project.cargo("ATOMSCOPE_SYSROOT=none run").prints(&["none: "]);

    let mut untar = Command::new("tar");
    untar.args(["-xmzf", "../target/package/carried-1.0.0.crate"]).current_dir(&project.directory);
    assert!(untar.status().unwrap().success());
    let manifest = project.directory.join("carried-1.0.0/Cargo.toml");
    let standalone = std::fs::read_to_string(manifest).unwrap()
        + &format!(
            "[workspace]\n[patch.crates-io]\natomscope-build.path = {:?}\n",
            env!("CARGO_MANIFEST_DIR")
        );
    project.write("carried-1.0.0/Cargo.toml", &standalone);

    let unpacked = |line| project.cargo_in("carried-1.0.0", line);
    unpacked("ATOMSCOPE_SYSROOT=none run").prints(&[", 111;"]);
    unpacked("ATOMSCOPE_SYSROOT=none run --features x").prints(&["none: "]);
    project.write("carried-1.0.0/src/lib.rs", &library("222"));
    unpacked("run").prints(&[", 222;"]);
}
