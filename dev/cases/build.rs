//! Compiles the kernels to PTX.

fn main() {
    atomscope_build::build();
}
