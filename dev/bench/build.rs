//! Compiles the benchmark's kernels.

fn main() {
    // The twins are counted for sm_80 and sm_90.
    atomscope_build::Kernels::new().archs([70, 80, 90]).build();
}
