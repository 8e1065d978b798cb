//! Hands the bitcode to the linker of an AMD build.

fn main() {
    println!("cargo::rerun-if-changed=shim.bc");
    if std::env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|arch| arch == "amdgpu") {
        println!("cargo::rustc-link-search=native={}", env!("CARGO_MANIFEST_DIR"));
        println!("cargo::rustc-link-lib=static:+verbatim,-bundle=shim.bc");
    }
}
