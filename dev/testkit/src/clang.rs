//! clang and LLVM's tools, for AMD GPUs. Everything here needs `clang`.

use std::fs;
use std::process::Command;
use std::sync::LazyLock;

use atomscope_build::internal::{Clang, capture};

static CLANG: LazyLock<Clang> =
    LazyLock::new(|| Clang::find().expect("no clang: mark the test #[needs(clang)]"));

/// `clang`, `ld.lld`, or one of LLVM's tools, such as `llvm-objdump`, `llvm-as` or `llvm-mc`.
pub fn tool(name: &str) -> Command {
    Command::new(CLANG.program(name))
}

/// Compiles HIP C++ at `-O3` to a code object for `arch`, such as `gfx942`.
///
/// There are no headers, so a kernel is `extern "C" __attribute__((global))` and calls builtins.
pub fn hip(source: &str, arch: &str, options: &[&str]) -> Vec<u8> {
    let mut clang = tool("clang");
    clang.args(["-x", "hip", "--offload-device-only", "--no-gpu-bundle-output", "-O3"]);
    clang.args(["-nogpulib", "-nogpuinc"]).arg(format!("--offload-arch={arch}")).args(options);
    convert(clang, "kernels.hip", source.as_bytes())
}

/// Assembles and links AMDGPU assembly to a code object for `arch`.
pub fn assemble(source: &str, arch: &str) -> Vec<u8> {
    let mut clang = tool("clang");
    clang.args(["--target=amdgcn-amd-amdhsa", "-nogpulib"]).arg(format!("-mcpu={arch}"));
    convert(clang, "kernels.s", source.as_bytes())
}

/// Disassembles a code object. Each instruction ends in a comment with its address and its words.
pub fn objdump(code_object: &[u8]) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, code_object).unwrap();
    let listing = capture(tool("llvm-objdump").arg("--disassemble").arg(file.path()));
    listing.unwrap_or_else(|error| panic!("{error}"))
}

/// Runs a tool that turns one file into another.
fn convert(mut tool: Command, name: &str, input: &[u8]) -> Vec<u8> {
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join(name), input).unwrap();
    let run = capture(tool.current_dir(&directory).args([name, "-o", "output"]));
    run.unwrap_or_else(|error| panic!("{error}"));
    fs::read(directory.path().join("output")).unwrap()
}
