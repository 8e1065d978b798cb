//! Compiles the kernels of the `launch` module.

fn main() {
    // They use nothing newer, and this PTX runs on every later GPU.
    atomscope_build::Kernels::new().archs([70]).__with_feature("__ready-made").build();
}
