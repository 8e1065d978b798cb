//! The compiler that a device build runs: wrapped, or made to act as later releases of Rust do.

use std::fs;
use std::process::Command;

use atomscope_testkit::needs;

use crate::project::Project;
#[cfg(unix)]
use crate::project::program;

const FLAG: &str = "-Cunsafe-allow-abi-mismatch=target-cpu";

/// A wrapper that keeps a log.
#[cfg(unix)]
const WRAPPER: &str = "#!/bin/sh\necho \"$*\" >> \"$0.log\"\nexec \"$@\"\n";

/// A rustc that keeps a log, and that treats the flag as `rule` says. The real one is given the
/// flag only if it takes it.
#[cfg(unix)]
fn mock_rustc(project: &Project, rule: &str) -> String {
    let script = format!(
        r#"#!/bin/sh
echo "$*" >> "$0.log"
allowed= mixed=
for word; do
    shift
    case $word in
        {FLAG}) allowed=1; continue ;;
        -Ctarget-cpu=sm_70) ;;
        -Ctarget-cpu=sm_*) mixed=1 ;;
    esac
    set -- "$@" "$word"
done
case $* in *--print*) ;; *) {rule} ;; esac
if echo '#![feature(no_core)] #![no_core]' | RUSTC_BOOTSTRAP=1 rustc - --crate-type=lib \
    --emit=metadata=- {FLAG} >/dev/null 2>&1; then set -- "$@" {FLAG}; fi
exec rustc "$@"
"#
    );
    executable(project, "rustc", &script)
}

#[cfg(unix)]
fn executable(project: &Project, name: &str, script: &str) -> String {
    use std::os::unix::fs::PermissionsExt;
    let path = project.write(name, script).directory.join(name);
    fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
    path.to_str().unwrap().into()
}

/// Builds for sm_90, and says whether any crate was compiled with the flag.
#[cfg(unix)]
fn is_given_the_flag(project: &Project, rustc: &str) -> bool {
    project.write("build.rs", "fn main() { atomscope_build::Kernels::new().archs([90]).build() }");
    project.cargo_with(&[("RUSTC", rustc)], ".", "run").prints(&[".target sm_90", ", 111;"]);
    let log = fs::read_to_string(format!("{rustc}.log")).unwrap();
    log.lines().any(|line| line.contains("src/lib.rs") && line.contains(FLAG))
}

#[cfg(unix)]
#[needs(device)]
#[test]
fn a_compiler_that_holds_crates_to_the_processor_of_core_is_told_not_to() {
    let project = Project::new("as_1_99", "111");
    let refusal = "error: mixing -Ctarget-cpu will cause an ABI mismatch";
    let rule = format!(r#"if [ "$mixed" ] && [ ! "$allowed" ]; then echo {refusal}; exit 1; fi"#);
    let rustc = mock_rustc(&project, &rule);
    assert!(is_given_the_flag(&project, &rustc));
    let unaided = Command::new(&rustc).arg("-Ctarget-cpu=sm_90").output().unwrap();
    assert!(unaided.stdout.starts_with(refusal.as_bytes()));
}

#[cfg(unix)]
#[needs(device)]
#[test]
fn a_compiler_that_rejects_that_flag_is_not_given_it() {
    let project = Project::new("as_1_95", "111");
    let rule = r#"if [ "$allowed" ]; then echo error: unknown target modifier >&2; exit 1; fi"#;
    assert!(!is_given_the_flag(&project, &mock_rustc(&project, rule)));
}

#[needs(device)]
#[test]
fn the_ptx_is_found_in_the_newer_layout_of_cargos_build_directory() {
    let project = Project::new("new_layout", "111");
    let target = project.directory.join("target");
    let directory = target.to_str().unwrap();
    let settings = [
        ("RUSTC_BOOTSTRAP", "1"),
        ("CARGO_UNSTABLE_BUILD_DIR_NEW_LAYOUT", "true"),
        ("CARGO_TARGET_DIR", directory),
        ("CARGO_BUILD_BUILD_DIR", directory),
    ];
    project.cargo_with(&settings, ".", "run").prints(&[", 111;"]);
    let profile = target.join("atomscope-device/nvptx64-nvidia-cuda/atomscope");
    assert!(profile.join("build/new_layout").is_dir() && !profile.join("deps").exists());
}

#[cfg(unix)]
#[needs(device)]
#[test]
fn a_wrapper_sees_the_hosts_build_alone() {
    for (index, key) in ["rustc-wrapper", "rustc-workspace-wrapper"].into_iter().enumerate() {
        for is_in_file in [false, true] {
            let name = format!("wrapped_{index}_{is_in_file}");
            let project = Project::new(&name, "111");
            let wrapper = executable(&project, "wrapper", WRAPPER);
            let variable = key.to_uppercase().replace('-', "_");
            let mut settings = vec![(&*variable, &*wrapper)];
            if is_in_file {
                project.write(".cargo/config.toml", &format!("build.{key} = {wrapper:?}"));
                settings.clear();
            }
            project.cargo_with(&settings, ".", "run").prints(&[", 111;"]);
            let log = fs::read_to_string(format!("{wrapper}.log")).unwrap();
            assert!(log.contains(&format!("--crate-name {name}")), "{log}");
            assert!(!log.contains("nvptx64"), "{log}");
        }
    }
}

/// Cargo tells only a member's build script of a workspace wrapper.
#[cfg(unix)]
#[needs(device)]
#[test]
fn a_workspace_wrapper_does_not_see_a_dependencys_device_build() {
    let project = Project::new("wrapped_dependency", "111");
    let wrapper = executable(&project, "wrapper", WRAPPER);
    project.write(".cargo/config.toml", &format!("build.rustc-workspace-wrapper = {wrapper:?}"));
    project.cargo("generate-lockfile").prints(&[]);
    let manifest = "[workspace]\n[package]\nname = \"wrapped_user\"\nedition = \"2024\"\n\
                    [dependencies]\nwrapped_dependency = { path = \"..\" }\n";
    project.write("user/Cargo.toml", manifest);
    project.write("user/src/main.rs", &program("wrapped_dependency"));
    project.cargo_in("user", "run").prints(&[", 111;"]);
    let log = fs::read_to_string(format!("{wrapper}.log")).unwrap();
    assert!(log.contains("--crate-name wrapped_user") && !log.contains("nvptx64"), "{log}");
}
