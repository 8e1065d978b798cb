//! `cargo install` installs only binaries, so the simulated driver is a second binary that is
//! linked as a shared library.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(shared_driver)");
    let is = |key: &str, value: &str| {
        std::env::var(key).is_ok_and(|values| values.split(',').any(|found| found == value))
    };
    // With a static C library there are no shared ones, and the other commands must still build.
    if !is("CARGO_CFG_TARGET_OS", "linux") || is("CARGO_CFG_TARGET_FEATURE", "crt-static") {
        return;
    }
    println!("cargo::rustc-cfg=shared_driver");
    // A program that was linked with NVIDIA's runtime asks for one of these symbol versions.
    let versions = std::path::Path::new(&std::env::var_os("OUT_DIR").unwrap()).join("versions");
    std::fs::write(&versions, "libcudart.so.12 {};\nlibcudart.so.13 {};\n").unwrap();
    for argument in [
        "-shared",
        "-Wl,--no-pie",
        "-Wl,-soname,libcuda.so.1",
        "-Wl,--undefined=cuInit",
        "-Wl,--export-dynamic-symbol=cu*",
        "-Wl,--export-dynamic-symbol=__cuda*",
        &format!("-Wl,--version-script={}", versions.display()),
        // Its thread and its exit handler must outlive a `dlclose`.
        "-Wl,-z,nodelete",
    ] {
        println!("cargo::rustc-link-arg-bin=atomscope-libcuda={argument}");
    }
    if is("CARGO_CFG_TARGET_ARCH", "x86_64") {
        println!("cargo::rustc-link-arg-bin=atomscope-libcuda=-Wl,--entry=atomscope_not_a_program");
    }
}
