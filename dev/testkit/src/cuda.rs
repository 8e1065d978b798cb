//! NVIDIA's compiler tools. Everything here needs `cuda_tools`.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use atomscope_build::internal::{Cuda, capture};

static CUDA: LazyLock<Cuda> =
    LazyLock::new(|| Cuda::find().expect("no CUDA tools: mark the test #[needs(cuda_tools)]"));

/// `nvcc`, `ptxas`, `nvdisasm` or `cuobjdump`.
pub fn tool(name: &str) -> Command {
    Command::new(CUDA.program(name))
}

/// The directory with NVRTC's shared library.
pub fn library_directory() -> PathBuf {
    CUDA.library_directory()
}

/// Compiles CUDA C++, which may include libcu++ and CUB, to PTX for sm_`arch` (75 or later).
pub fn nvcc(source: &str, arch: u32, options: &[&str]) -> String {
    let mut nvcc = tool("nvcc");
    nvcc.arg("-ptx").arg(format!("-arch=sm_{arch}")).args(options);
    let ptx = convert(nvcc, "kernel.cu", source).unwrap_or_else(|error| panic!("{error}"));
    String::from_utf8(ptx).unwrap()
}

/// Assembles PTX to a cubin for sm_`arch` (75 or later).
///
/// # Errors
/// What ptxas printed, if it rejects the module.
pub fn ptxas(ptx: &str, arch: u32) -> Result<Vec<u8>, String> {
    let mut ptxas = tool("ptxas");
    ptxas.arg(format!("-arch=sm_{arch}"));
    convert(ptxas, "module.ptx", ptx)
}

/// Disassembles a cubin's code.
///
/// # Errors
/// What nvdisasm printed, as it does for an illegal instruction.
pub fn nvdisasm(cubin: &[u8]) -> Result<String, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, cubin).unwrap();
    capture(tool("nvdisasm").arg("--print-code").arg(file.path())).map_err(|error| error.0)
}

/// Assembles and disassembles PTX for sm_`arch`.
pub fn sass(ptx: &str, arch: u32) -> String {
    ptxas(ptx, arch).and_then(|cubin| nvdisasm(&cubin)).unwrap_or_else(|error| panic!("{error}"))
}

/// Runs a tool that turns one file into another.
fn convert(mut tool: Command, name: &str, text: &str) -> Result<Vec<u8>, String> {
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join(name), text).unwrap();
    capture(tool.current_dir(&directory).args([name, "-o", "output"])).map_err(|error| error.0)?;
    Ok(fs::read(directory.path().join("output")).unwrap())
}
