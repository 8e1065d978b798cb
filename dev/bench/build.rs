//! Compiles the benchmark's kernels.

fn main() {
    atomscope_build::build();
}
