//! Which targets the crate builds for, and what it takes them to have.

use atomscope_testkit::device::{Scratch, target_dir, workspace, write_if_changed};
use atomscope_testkit::needs;
use std::collections::BTreeMap;
use std::process::Command;

fn rustc(arguments: &[&str]) -> (String, String) {
    let mut rustc = Command::new(std::env::var_os("RUSTC").unwrap_or("rustc".into()));
    rustc.env("RUSTC_BOOTSTRAP", "1").arg("-Zunstable-options").args(arguments);
    let output = rustc.output().unwrap();
    (String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap())
}

/// Whether one of the crate's files says `refusal` under these options. It is expanded alone and
/// with no `core`, which few targets have here.
fn says(file: &str, refusal: &str, options: &[&str]) -> bool {
    let path = target_dir().join("scratch").join(file.replace('/', "_"));
    let source = format!(
        "#![feature(no_core, rustc_attrs)] #![no_core]\n\
         #[rustc_builtin_macro] macro_rules! compile_error {{ ($($any:tt)*) => {{}} }}\n\
         compile_error!(\"expanded\");\n{}",
        // Without its heading, which may stand only at the start of a file.
        std::fs::read_to_string(workspace().join(file))
            .unwrap()
            .replace("//!", "//")
            .replace("#![", "#[")
    );
    write_if_changed(&path, &source);
    let fixed = ["--crate-type=lib", "--emit=metadata=-", "--edition=2024", path.to_str().unwrap()];
    let errors = rustc(&[&fixed, options].concat()).1;
    assert!(errors.contains("error: expanded"), "{errors}");
    errors.contains(&format!("error: {refusal}"))
}

#[test]
fn an_unknown_gpu_is_refused_and_every_other_architecture_is_not() {
    let is_refused =
        |options: &[&str]| says("src/backends/mod.rs", "atomscope has no back end", options);
    let specs = rustc(&["--print=all-target-specs-json"]).0;
    let specs: BTreeMap<String, serde_json::Value> = serde_json::from_str(&specs).unwrap();
    let by_arch: BTreeMap<_, _> =
        specs.iter().map(|(name, spec)| (spec["arch"].as_str().unwrap(), name)).collect();
    assert!(by_arch.len() > 20);
    for (arch, target) in by_arch {
        let cpu = match arch {
            "amdgpu" => "-Ctarget-cpu=gfx942",
            "avr" => "-Ctarget-cpu=atmega328p",
            _ => "-Awarnings",
        };
        assert!(!is_refused(&["--target", target, cpu]), "{arch} needs a place in the list");
    }

    // rustc knows SPIR-V only through a target of rust-gpu's own.
    let mut spec = specs["thumbv7em-none-eabi"].clone();
    spec.as_object_mut().unwrap().retain(|key, _| !["abi", "llvm-floatabi"].contains(&&**key));
    spec["arch"] = "spirv".into();
    let path = target_dir().join("scratch/spirv.json");
    write_if_changed(&path, &spec.to_string());
    assert!(is_refused(&["--target", path.to_str().unwrap()]));
}

#[test]
fn rust_cuda_s_architectures_are_accepted_from_compute_70() {
    let is_refused = |feature: &str| {
        let cfg = format!("--cfg=target_feature=\"{feature}\"");
        let options = [&cfg, "-Aexplicit_builtin_cfgs_in_flags"];
        says("src/backends/cuda/asm/target.rs", "atomscope needs sm_70", &options)
    };
    assert!(is_refused("compute_61") && !is_refused("compute_70"));
}

#[needs(device)]
#[test]
fn compute_90_has_the_instructions_of_sm_90() {
    let source = "use atomscope::prelude::*;\n\
        #[unsafe(no_mangle)] extern \"ptx-kernel\" fn k(cell: &Atomic<[f32; 2], Global>) {\n\
        cell.add([1.0; 2], Relaxed, Cluster);\n}";
    let flags = r#"['--cfg=target_feature="compute_90"', '-Aexplicit_builtin_cfgs_in_flags']"#;
    let profile =
        format!("[profile.atomscope]\ninherits = 'release'\npackage.atomscope.rustflags = {flags}");
    let scratch = Scratch::new("compute-90", source).uses("atomscope", &[]).dependency(&profile);
    // The profile counts only where the crate has a lock file of its own.
    scratch.compile(70).unwrap();
    let mut cargo = Command::new(env!("CARGO"));
    cargo.env("RUSTC_BOOTSTRAP", "1").arg("-Zprofile-rustflags");
    cargo.args(["generate-lockfile", "--offline", "--quiet"]);
    assert!(cargo.current_dir(target_dir().join("scratch/compute-90")).status().unwrap().success());
    let ptx = scratch.compile(70).unwrap();
    assert!(ptx.contains("red.relaxed.cluster.global.add.v2.f32"), "{ptx}");
}

#[needs(device)]
#[test]
fn the_emitter_s_feature_needs_no_allocator_on_the_device() {
    let source = "use atomscope::prelude::*;\n\
        #[unsafe(no_mangle)] extern \"ptx-kernel\" fn k(cell: &Atomic<u32, Global>) {\n\
        cell.inc(Relaxed, Device);\n}";
    let ptx = Scratch::new("with-emit", source).uses("atomscope", &["emit"]).compile(70).unwrap();
    assert!(ptx.contains("red.relaxed.gpu.global.add.u32"), "{ptx}");
}
