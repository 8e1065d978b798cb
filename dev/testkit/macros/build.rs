//! Finds out which tools this machine has, for the attributes to ignore tests by.

use std::path::Path;

use atomscope_build::internal::{
    Clang, Compiler, Cuda, Error, Gfx, Hip, Home, Python, Result, setting,
};

/// Makes a missing tool a build error, so that no test is ignored for want of one.
const REQUIRE_TOOLS: &str = "ATOMSCOPE_REQUIRE_TOOLS";

/// What a loaded NVIDIA driver leaves on Linux, under WSL and on Windows.
const DRIVER_FILES: [&str; 3] =
    ["/dev/nvidiactl", "/usr/lib/wsl/lib/libcuda.so", r"C:\Windows\System32\nvcuda.dll"];

fn main() -> Result<()> {
    let compiler = Compiler::detect()?;
    compiler.watch_for_installs();
    println!("cargo::rerun-if-env-changed=ATOMSCOPE_SYSROOT");

    let has_bindings = Python::find().and_then(|python| {
        Ok(python.install_directory(&Home::locate()?, Python::CUDA_BINDINGS).exists())
    });
    let tools = [
        ("device", compiler.device_sysroot().is_ok()),
        ("amd", Gfx::SAMPLE.iter().all(|&gfx| compiler.amd_sysroot(gfx).is_ok())),
        ("aarch64", compiler.sysroot_for("aarch64-unknown-linux-gnu").is_some()),
        ("cuda_tools", Cuda::find().is_some()),
        ("clang", Clang::find().is_some()),
        ("hip", Hip::library().is_some()),
        ("python", has_bindings.unwrap_or(false)),
    ];
    let mut missing: Vec<_> = tools.iter().filter(|tool| !tool.1).map(|tool| tool.0).collect();
    if !missing.is_empty() {
        if setting(REQUIRE_TOOLS) {
            return Err(Error(format!("tests need {missing:?}: run `cargo xtask setup`")));
        }
        println!("cargo::rerun-if-env-changed={REQUIRE_TOOLS}");
    }
    if !DRIVER_FILES.iter().any(|file| Path::new(file).exists()) {
        missing.push("gpu");
    }
    println!("cargo::rustc-env=MISSING={}", missing.join(","));
    Ok(())
}
