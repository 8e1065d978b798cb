//! What `atomscope-kernel` adds to its base: halves as parameters, and bytemuck's derives.

use std::process::Command;

use atomscope_testkit::device::{Scratch, workspace};
use atomscope_testkit::needs;

const HALVES: &str = "#[kernel] pub fn scale(_: Ctx, _by: half::f16, _values: &[half::bf16]) {}";

const DERIVED: &str = r#"use atomscope_kernel::bytemuck::{Pod, Zeroable};
    #[derive(Clone, Copy, Pod, Zeroable)]
    #[bytemuck(crate = "atomscope_kernel::bytemuck")]
    #[repr(C)]
    pub struct Point(f32, f32);"#;

/// A crate that names `package` as `atomscope-kernel`, and asks `half` for no feature.
fn user(name: &str, package: &str, options: &str, items: &str) -> Scratch {
    let path = workspace().join("crates").join(package);
    let kernel =
        format!("atomscope-kernel = {{ package = {package:?}, path = {path:?}, {options} }}");
    let source =
        format!("use atomscope_kernel::prelude::*; atomscope_kernel::embed_ptx!(); {items}");
    let half = r#"half = { version = "2", default-features = false }"#;
    Scratch::new(name, &source).dependency(&kernel).dependency(half)
}

#[track_caller]
fn assert_has_the_kernel(user: &Scratch) {
    let ptx = user.compile(70).unwrap_or_else(|printed| panic!("{printed}"));
    assert!(ptx.contains(".entry scale("), "{ptx}");
}

#[needs(device)]
#[test]
fn a_crate_that_turns_the_default_features_off_has_both() {
    let items = format!("{HALVES} {DERIVED}");
    assert_has_the_kernel(&user("extras", "atomscope-kernel", "default-features = false", &items));
}

#[needs(device)]
#[test]
fn the_base_names_its_feature_for_halves() {
    let with = |name, options| user(name, "atomscope-kernel-base", options, HALVES);
    let printed = with("base", "features = []").compile(70).unwrap_err();
    assert!(printed.contains("need its feature `half`"), "{printed}");
    assert_has_the_kernel(&with("base-half", r#"features = ["half"]"#));
}

#[needs(device)]
#[test]
fn the_helpers_take_the_base_s_types() {
    let items = "#[kernel] pub fn scale(t: Ctx, out: &Slot<u32>) {
        out.set(atomscope_patterns::warp_reduce(t.warp(), atomscope_patterns::op::Add, 1));
    }";
    let user = user("base-helpers", "atomscope-kernel-base", "features = []", items);
    assert_has_the_kernel(&user.uses("atomscope-patterns", &[]));
}

#[test]
fn the_base_depends_on_neither() {
    let slow_dependencies = |package| {
        let mut tree = Command::new(env!("CARGO"));
        tree.args(["tree", "--offline", "--locked", "--edges=no-dev", "--prefix=none"]);
        let output = tree.args(["--package", package]).current_dir(workspace()).output().unwrap();
        assert!(output.status.success(), "{}", output.stderr.escape_ascii());
        let listed = String::from_utf8(output.stdout).unwrap();
        ["\nhalf ", "\nbytemuck_derive "].map(|name| listed.contains(name))
    };
    assert_eq!(slow_dependencies("atomscope-kernel"), [true; 2]);
    assert_eq!(slow_dependencies("atomscope-kernel-base"), [false; 2]);
}
