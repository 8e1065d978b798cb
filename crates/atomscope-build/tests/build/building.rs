//! What is built, and when.

use atomscope_testkit::needs;

use crate::project::{Project, assert_has, program};

#[needs(device)]
#[test]
fn each_architecture_gets_its_own_module() {
    let project = Project::new("archs", "if cfg!(target_feature = \"sm_90\") { 222 } else { 111 }");
    project.write(
        "build.rs",
        "fn main() { atomscope_build::Kernels::new().archs([100, 70]).build() }",
    );
    let stdout = project.cargo("run").prints(&[]).stdout;
    let (old, new) = stdout.split_once("for 100:").unwrap();
    assert_has(old, &["for 70:", ".version 8.4\n.target sm_70\n", ".entry kernel(", ", 111;"]);
    assert_has(new, &[".version 8.6\n.target sm_100\n", ", 222;"]);
}

#[needs(device)]
#[test]
fn the_device_build_has_the_same_features() {
    let value = "cfg!(feature = \"one-a\") as u32 + cfg!(feature = \"two\") as u32 * 2 + 700";
    let project = Project::new("features", value);
    project.manifest("[features]\ndefault = [\"one-a\"]\none-a = []\ntwo = []");
    project.cargo("run").prints(&[", 701;"]);
    project.cargo("run --no-default-features --features two").prints(&[", 702;"]);
}

#[needs(device)]
#[test]
fn only_a_device_source_causes_a_rebuild() {
    let project = Project::new("rebuilds", "helper::VALUE");
    project.manifest("[dependencies]\nhelper.path = \"helper\"");
    project.helper("#![no_std] pub const VALUE: u32 = 111;");
    let script_ran = |value| {
        let stderr = project.cargo("run --verbose").prints(&[value]).stderr;
        stderr.contains("build-script-build`")
    };
    assert!(script_ran(", 111;"));
    assert!(!script_ran(", 111;"));
    project.write("src/main.rs", &format!("// Edited.\n{}", program("rebuilds")));
    assert!(!script_ran(", 111;"));
    project.helper("#![no_std] pub const VALUE: u32 = 222;");
    assert!(script_ran(", 222;"));
}

#[needs(device)]
#[test]
fn a_variable_that_the_source_reads_causes_a_rebuild() {
    let project = Project::new("variable", "env!(\"WORD\").len() as u32 + 700");
    project.cargo("WORD=a run").prints(&[", 701;"]);
    project.cargo("WORD=abc run").prints(&[", 703;"]);
}

/// Cargo compiles nothing the third time, and the newest PTX on disk is the wrong one.
#[needs(device)]
#[test]
fn going_back_to_an_earlier_dependency_brings_back_its_ptx() {
    let project = Project::new("going_back", "helper::VALUE");
    project
        .helper("#![no_std] pub const VALUE: u32 = if cfg!(feature = \"x\") { 222 } else { 111 };");
    for (features, value) in [("", ", 111;"), ("'x'", ", 222;"), ("", ", 111;")] {
        project
            .manifest(&format!("[dependencies.helper]\npath = 'helper'\nfeatures = [{features}]"));
        project.cargo("run").prints(&[value]);
    }
}

#[needs(device)]
#[test]
fn a_crate_may_write_the_attributes_that_it_would_be_given() {
    let project = Project::new("attributes", "111");
    let head = "#![deny(warnings)]\n#![cfg_attr(atomscope_device, no_std, feature(abi_ptx))]\n";
    project.write("src/lib.rs", &format!("{head}{}", crate::project::library("111")));
    project.cargo("run").prints(&[", 111;"]);
}

/// As in a git dependency, whose workspace needs crates that its user never downloaded.
#[needs(device)]
#[test]
fn a_dependency_builds_although_its_own_workspace_cannot_be_resolved() {
    let project = Project::new("foreign", "111");
    project.manifest("[dev-dependencies]\natomscope-never-downloaded = \"1\"");
    let user = "[workspace]\n[package]\nname = \"foreign_user\"\nedition = \"2024\"\n\
                [dependencies]\nforeign.path = \"../foreign\"";
    project.write("../foreign_user/Cargo.toml", user);
    project.write("../foreign_user/src/main.rs", &program("foreign"));
    project.cargo_in("../foreign_user", "run").prints(&[", 111;", "\"foreign/src/lib.rs\""]);
    assert!(!project.directory.join("Cargo.lock").exists());
}

#[test]
fn with_no_toolchain_the_host_still_builds_unless_the_device_is_required() {
    let project = Project::new("host_only", "111");
    let remedy = "run `rustup target add nvptx64-nvidia-cuda` or `atomscope setup`";
    let first = project.cargo("ATOMSCOPE_SYSROOT=none run").prints(&["none: `host_only`", remedy]);
    assert_has(&first.stderr, &["warning: host_only@1.0.0: kernels will run on the host", remedy]);
    let second = project.cargo("ATOMSCOPE_SYSROOT=none run").prints(&[]);
    assert!(!second.stderr.contains("Compiling"), "{}", second.stderr);
    let required = project.cargo("ATOMSCOPE_SYSROOT=none ATOMSCOPE_REQUIRE_DEVICE=1 check");
    required.fails_with(&[remedy, "ATOMSCOPE_REQUIRE_DEVICE makes this an error"]);
}
