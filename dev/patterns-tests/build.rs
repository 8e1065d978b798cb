//! Compiles the test kernels to PTX.

fn main() {
    atomscope_build::build();
}
