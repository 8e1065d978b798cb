//! Compiles the test kernels to PTX.

fn main() {
    atomscope_build::Kernels::new().archs([70]).build();
}
