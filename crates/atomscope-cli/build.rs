//! `cargo install` installs only binaries, so the simulated driver is a second binary that is
//! linked as a shared library.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let is = |key: &str, value: &str| std::env::var(key).is_ok_and(|found| found == value);
    if !is("CARGO_CFG_TARGET_OS", "linux") {
        return;
    }
    for argument in [
        "-shared",
        "-Wl,--no-pie",
        "-Wl,-soname,libcuda.so.1",
        "-Wl,--undefined=cuInit",
        "-Wl,--export-dynamic-symbol=cu*",
        // Its thread and its exit handler must outlive a `dlclose`.
        "-Wl,-z,nodelete",
    ] {
        println!("cargo::rustc-link-arg-bin=atomscope-libcuda={argument}");
    }
    if is("CARGO_CFG_TARGET_ARCH", "x86_64") {
        println!("cargo::rustc-link-arg-bin=atomscope-libcuda=-Wl,--entry=atomscope_not_a_program");
    }
}
