//! Compiles the calls to PTX. No instruction that they use is new in any other architecture.

fn main() {
    atomscope_build::Kernels::new().archs([70, 90]).__at_once().build();
}
