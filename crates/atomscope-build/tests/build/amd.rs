//! Building for AMD.

use atomscope_testkit::device::{Gfx, Scratch};
use atomscope_testkit::needs;

use crate::project::Project;

/// A crate whose program prints the first bytes and the architecture byte of each code object.
fn project(name: &str, targets: &str, value: &str) -> Project {
    let project = Project::new(name, "");
    let build =
        format!("fn main() {{ atomscope_build::Kernels::new().targets({targets}).build() }}");
    let library = format!(
        r#"#[cfg(not(atomscope_device))]
        pub static ALL: &[(&str, Result<&[u8], &str>)] = include!(env!("ATOMSCOPE_CODE_OBJECTS"));
        #[cfg(target_arch = "amdgpu")]
        #[unsafe(no_mangle)]
        unsafe extern "gpu-kernel" fn kernel(out: *mut u32) {{ unsafe {{ *out = {value} }} }}
        #[cfg(atomscope_root)]
        #[panic_handler]
        fn panic(_: &core::panic::PanicInfo) -> ! {{ loop {{}} }}"#
    );
    let program = format!(
        r#"fn main() {{
            for (arch, object) in {name}::ALL {{
                println!("{{arch}}: {{:x?}}", object.map(|bytes| (&bytes[1..4], bytes[48])));
            }}
        }}"#
    );
    project.write("build.rs", &build).write("src/lib.rs", &library).write("src/main.rs", &program);
    project
}

const GFX942: &str = "gfx942: Ok(([45, 4c, 46], 4c))\n";
const GFX1100: &str = "gfx1100: Ok(([45, 4c, 46], 41))\n";

#[needs(device, amd)]
#[test]
fn each_target_gets_its_own_code_object_and_the_setting_adds_more() {
    let project = project("amd_targets", r#"["gfx942", "sm_70"]"#, "7");
    assert_eq!(project.cargo("run").prints(&[]).stdout, GFX942);
    project.cargo("ATOMSCOPE_AMD=gfx1100,gfx942 run").prints(&[GFX942, GFX1100]);
    project.cargo("ATOMSCOPE_AMD=gfx9 run").fails_with(&["ATOMSCOPE_AMD: `gfx9` is not a known"]);
}

#[test]
fn with_no_core_the_host_still_builds_unless_the_device_is_required() {
    let project = project("amd_no_core", r#"["gfx942"]"#, "7");
    let home = project.directory.join("home");
    let (settings, remedy) =
        ([("ATOMSCOPE_HOME", home.to_str().unwrap())], "`atomscope setup gfx942`");
    project.cargo_with(&settings, ".", "run").prints(&["gfx942: Err(", remedy]);
    project.cargo_with(&settings, ".", "ATOMSCOPE_REQUIRE_DEVICE=1 run").fails_with(&[remedy]);
}

#[needs(amd)]
#[test]
fn a_call_to_a_missing_function_fails_the_build() {
    let call = "{ unsafe extern \"C\" { fn rand() -> u32; } rand() }";
    let project = project("amd_unlinked", r#"["gfx942"]"#, call);
    project.cargo("check").fails_with(&["rand", "the device has no C library", "(gfx942)"]);
}

#[needs(amd)]
#[test]
fn a_call_to_the_bitcode_that_is_not_inlined_fails_the_build() {
    let compile = |name, body: &str| {
        let source = format!(
            "#[unsafe(no_mangle)] unsafe extern \"gpu-kernel\" fn kernel(out: *mut usize) {{ {body} }}"
        );
        let scratch = Scratch::new(name, &source).uses("atomscope-amd", &[]);
        scratch.compile_amd(Gfx::SAMPLE[0], false).unwrap_err()
    };
    let kept = compile(
        "amd-kept",
        "unsafe { *out = atomscope_amd::steady_counter as *const () as usize }",
    );
    assert!(kept.contains("still calls atomscope's bitcode on gfx942"), "{kept}");
    let unfolded = compile("amd-unfolded", "atomscope_amd::fence(unsafe { *out } as u32)");
    assert!(unfolded.contains("needs_a_constant_order_and_scope"), "{unfolded}");
}

#[needs(amd)]
#[test]
fn an_atomic_of_sixteen_bytes_is_refused_with_the_remedy() {
    let source = "use atomscope::prelude::*;
        #[unsafe(no_mangle)] extern \"gpu-kernel\" fn kernel(cell: &Atomic<u128>) {
            cell.store(1, Relaxed, Device);
        }";
    let scratch = Scratch::new("amd-wide", source).uses("atomscope", &[]);
    let printed = scratch.compile_amd(Gfx::SAMPLE[0], false).unwrap_err();
    assert!(printed.contains("no atomics of 16 bytes: use `atomscope::Locked<T>`"), "{printed}");
}

/// The same test on both sides of a barrier tempts the optimiser to copy it into each arm.
#[needs(amd, clang)]
#[test]
fn a_barrier_is_not_copied() {
    let source = "use atomscope_kernel::prelude::*;
        atomscope_kernel::embed_ptx!();
        #[kernel]
        pub fn kernel(t: Ctx, cell: &Atomic<u32, Global>) {
            let is_first = t.thread_id() == 0;
            if is_first { cell.store(1, Relaxed, Device) }
            t.barrier();
            if is_first { cell.store(2, Relaxed, Device) }
            t.barrier();
            if is_first { cell.store(3, Relaxed, Device) }
        }";
    let scratch = Scratch::new("amd-barriers", source).uses("atomscope-kernel", &[]);
    let object = scratch.compile_amd(Gfx::SAMPLE[0], false).unwrap();
    assert_eq!(atomscope_testkit::clang::objdump(&object).matches("\ts_barrier").count(), 2);
}

/// LLVM 22 drops the copy of the expected value from this loop, which then never ends.
#[needs(amd)]
#[test]
fn wrong_machine_code_fails_the_build_and_the_remedy_works() {
    let compile = |name, through: &str| {
        let source = format!(
            "use atomscope::prelude::*;
            extern \"C\" fn wrap(by: &f32, cell: &Atomic<f32, Global>, old: &mut u128) {{
                let by = *by;
                let next = |old| {through}(libm::fmodf(old, by));
                *old = cell.update(Relaxed, Relaxed, Device, next).to_bits().into();
            }}
            #[unsafe(no_mangle)] extern \"gpu-kernel\" fn kernel(out: &mut usize) {{
                *out = wrap as *const () as usize;
            }}"
        );
        let scratch = Scratch::new(name, &source).uses("atomscope", &[]);
        scratch.dependency(r#"libm = "0.2""#).compile_amd(Gfx::SAMPLE[0], false)
    };
    let printed = compile("amd-miscompiled", "core::convert::identity").unwrap_err();
    let phrases = ["LLVM made wrong code", "No live subrange", "wrap", "core::hint::black_box"];
    assert!(phrases.iter().all(|phrase| printed.contains(phrase)), "{printed}");
    assert_eq!(printed.lines().count(), 2, "{printed}");
    compile("amd-reshaped", "core::hint::black_box").unwrap();
}
