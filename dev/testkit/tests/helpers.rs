//! The helpers run their tools, and pass on their refusals.

use atomscope_testkit::device::Scratch;
use atomscope_testkit::{cuda, needs, python};

#[needs(cuda_tools)]
#[test]
fn cuda_source_becomes_sass() {
    let source = "extern \"C\" __global__ void k(int *p) { p[1] = atomicMax(p, 5); }";
    let ptx = cuda::nvcc(source, 90, &[]);
    assert!(cuda::sass(&ptx, 90).contains("ATOMG.E.MAX.S32"));
    assert!(cuda::ptxas(&ptx.replace(".max.", ".mux."), 90).unwrap_err().contains("mux"));
}

#[needs(device)]
#[test]
fn a_scratch_crate_becomes_ptx() {
    let source = "#[unsafe(no_mangle)] extern \"ptx-kernel\" fn k(_: u32) {}";
    let ptx = Scratch::new("testkit-helpers", source).compile(80).unwrap();
    assert!(ptx.contains(".target sm_80") && ptx.contains(".entry k("), "{ptx}");
}

#[needs(python)]
#[test]
fn python_has_the_driver_bindings() {
    assert!(python().args(["-c", "import cuda.bindings.driver"]).status().unwrap().success());
}

#[needs(clang)]
#[test]
fn clang_compiles_for_amd() {
    use atomscope_testkit::clang;
    let source = r#"extern "C" __attribute__((global)) void count(int *p) {
        __scoped_atomic_fetch_add(p, 1, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
    }"#;
    assert!(clang::objdump(&clang::hip(source, "gfx942", &[])).contains("global_atomic_add"));
    assert!(clang::objdump(&clang::assemble("s_trap 2", "gfx1100")).contains("s_trap 2"));
}
