//! Each way to get a device build wrong says what to do.

use std::fs;

use atomscope_testkit::needs;

use crate::project::{Project, library};

#[needs(device)]
#[test]
fn a_compile_error_is_shown_as_rustc_gave_it() {
    Project::new("mistyped", "1.5").cargo("check").fails_with(&[
        "error[E0308]: mismatched types",
        "--> src/lib.rs:7:21",
        "unsafe { *out = 1.5 }",
        "`mistyped` does not compile for the device (sm_70)",
    ]);
}

#[needs(device)]
#[test]
fn kernels_must_be_in_a_library() {
    let project = Project::new("no_library", "1");
    fs::remove_file(project.directory.join("src/lib.rs")).unwrap();
    project.cargo("check").fails_with(&["must be in a library target", "Move them to src/lib.rs"]);
}

#[needs(device)]
#[test]
fn a_dependency_that_needs_std_is_named_and_the_remedy_works() {
    let project = Project::new("needs_std", "111");
    project.manifest("[dependencies]\nhelper.path = \"helper\"").helper("");
    let table = "[target.'cfg(not(atomscope_device))'.dependencies]";
    project.cargo("check").fails_with(&["help: `helper` needs std", table]);
    project.manifest(&format!("{table}\nhelper.path = \"helper\""));
    project.cargo("run").prints(&[", 111;"]);
}

#[needs(device)]
#[test]
fn host_code_in_the_library_must_be_marked() {
    let project = Project::new("host_code", "1");
    for item in ["pub fn f() -> Vec<u8> { Vec::new() }", "pub use std::fs::read;"] {
        project.write("src/lib.rs", &(library("1") + item));
        project.cargo("check").fails_with(&["#[cfg(not(atomscope_device))]"]);
    }
}

#[needs(device)]
#[test]
fn a_call_to_a_missing_function_fails_the_build() {
    let project = Project::new("unlinked", "{ unsafe extern \"C\" { fn rand() -> u32; } rand() }");
    project.cargo("check").fails_with(&["calls `rand`, which no crate defines"]);
}

#[needs(device)]
#[test]
fn a_float_method_of_std_is_pointed_to_what_the_device_has() {
    for (call, remedy) in [
        ("(*out as f32).exp()", "`atomscope_kernel::libm::expf`"),
        ("f64::ln(*out as f64)", "`atomscope_kernel::libm::log`"),
        ("(&(*out as f32)).powf(2.0)", "`atomscope_kernel::libm::powf`"),
        ("(*out as f64).sqrt()", "`use atomscope_kernel::prelude::*` brings it in"),
    ] {
        Project::new("float_method", &format!("{call} as u32"))
            .cargo("check")
            .fails_with(&[remedy]);
    }
}

#[test]
fn an_old_architecture_is_refused_even_with_no_toolchain() {
    let project = Project::new("too_old", "1");
    project.write("build.rs", "fn main() { atomscope_build::Kernels::new().archs([61]).build() }");
    project.cargo("ATOMSCOPE_SYSROOT=none check").fails_with(&["sm_61 is too old", "need sm_70"]);
}
