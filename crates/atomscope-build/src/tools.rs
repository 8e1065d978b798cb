//! Finding NVIDIA's compiler tools, clang, and Python with packages from PyPI. Building kernels
//! needs none: they serve set-up, `atomscope doctor` and the tests.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::error::{Error, Result};
use crate::home::Home;
use crate::process::{capture, find_program, program_in, variable};

/// A CUDA 13 toolkit, or enough of one.
#[derive(Clone, Debug)]
pub struct Cuda {
    root: PathBuf,
}

impl Cuda {
    /// NVIDIA's own packages on PyPI. The disassemblers read what an older compiler writes.
    pub const PACKAGES: [&str; 8] = [
        "nvidia-cuda-nvcc==13.0.88",
        "nvidia-cuda-crt==13.0.88",
        "nvidia-nvvm==13.0.88",
        "nvidia-cuda-nvrtc==13.0.88",
        "nvidia-cuda-runtime==13.0.96",
        "nvidia-cuda-cccl==13.0.85",
        "nvidia-cuda-nvdisasm==13.2.51",
        "nvidia-cuda-cuobjdump==13.2.51",
    ];

    /// Where set-up installs [`Self::PACKAGES`].
    pub fn install_directory(home: &Home) -> PathBuf {
        home.path().join("cuda-13.0")
    }

    /// Finds the tools that set-up installed, or else a whole CUDA 13 toolkit.
    pub fn find() -> Option<Self> {
        let ours = Home::locate().ok().map(|h| Self::install_directory(&h).join("nvidia/cu13"));
        let named = ["CUDA_HOME", "CUDA_PATH"].into_iter().filter_map(variable).map(PathBuf::from);
        let on_path = find_program("nvcc").and_then(|nvcc| Some(nvcc.ancestors().nth(2)?.into()));
        let roots = ours.into_iter().chain(named).chain(on_path).chain(["/usr/local/cuda".into()]);
        roots.map(|root| Self { root }).find(Self::is_complete)
    }

    fn is_complete(&self) -> bool {
        ["nvcc", "nvdisasm", "cuobjdump"].iter().all(|name| self.program(name).is_file())
            && Self::release_of(&self.program("ptxas")).is_some_and(|r| r.starts_with("13."))
    }

    /// The CUDA release that a tool says it is from, such as `13.0`.
    pub fn release_of(program: &Path) -> Option<String> {
        let version = capture(Command::new(program).arg("--version")).ok()?;
        Some(version.split_once("release ")?.1.split(',').next()?.into())
    }

    /// The path of `nvcc`, `ptxas`, `nvdisasm` or `cuobjdump`.
    pub fn program(&self, name: &str) -> PathBuf {
        program_in(&self.root.join("bin"), name)
    }

    /// The directory with NVRTC's shared library.
    pub fn library_directory(&self) -> PathBuf {
        let lib64 = self.root.join("lib64");
        if lib64.is_dir() { lib64 } else { self.root.join("lib") }
    }
}

/// clang 22 with LLVM's tools and linker: the peer and the disassembler for AMD GPUs.
#[derive(Clone, Debug)]
pub struct Clang {
    root: PathBuf,
}

impl Clang {
    /// conda-forge's packages. The release is that of our oldest rustc's LLVM.
    pub const PACKAGES: [&str; 3] = ["clang-22", "llvm-tools-22", "lld=22"];

    /// Where set-up installs [`Self::PACKAGES`].
    pub fn install_directory(home: &Home) -> PathBuf {
        home.path().join("clang-22")
    }

    /// Finds what set-up installed.
    pub fn find() -> Option<Self> {
        let found = Self { root: Self::install_directory(&Home::locate().ok()?) };
        found.program("clang").is_file().then_some(found)
    }

    /// The path of `clang`, `ld.lld`, or a tool such as `llvm-objdump`, `llvm-as` or `llvm-mc`.
    pub fn program(&self, name: &str) -> PathBuf {
        let suffix = if name.contains("lld") { "" } else { "-22" };
        program_in(&self.root.join("bin"), &format!("{name}{suffix}"))
    }
}

/// AMD's HIP runtime, which the tests load as far as "no device".
#[derive(Clone, Copy, Debug)]
pub struct Hip;

impl Hip {
    /// conda-forge's package.
    pub const PACKAGE: &str = "hip-runtime-amd==6.3.3";

    /// Where set-up installs it.
    pub fn install_directory(home: &Home) -> PathBuf {
        home.path().join(Self::PACKAGE.replace("==", "-"))
    }

    /// The shared library, if set-up has installed it.
    pub fn library() -> Option<PathBuf> {
        let directory = Self::install_directory(&Home::locate().ok()?);
        Some(directory.join("lib/libamdhip64.so.6")).filter(|library| library.is_file())
    }
}

/// The machine's Python 3.
#[derive(Clone, Debug)]
pub struct Python {
    interpreter: PathBuf,
    /// Such as `cpython-311`. Packages with native code work in no other.
    tag: String,
}

impl Python {
    /// NVIDIA's Python client of the driver, which the tests run on the simulator.
    pub const CUDA_BINDINGS: &str = "cuda-bindings==13.0.3";

    /// Looks on `PATH`.
    pub fn find() -> Result<Self> {
        let ask = |name| {
            let code = "import sys; print(sys.implementation.cache_tag, sys.executable)";
            let answer = capture(Command::new(name).args(["-c", code])).ok()?;
            let (tag, interpreter) = answer.trim().split_once(' ')?;
            Some(Self { interpreter: interpreter.into(), tag: tag.into() })
        };
        let found = ["python3", "python"].into_iter().find_map(ask);
        found.ok_or_else(|| Error("there is no python3 on PATH: install Python 3 with pip".into()))
    }

    /// Where set-up installs `requirement`, which is `name==version`.
    pub fn install_directory(&self, home: &Home, requirement: &str) -> PathBuf {
        home.path().join(format!("{}-{}", requirement.replace("==", "-"), self.tag))
    }

    /// The interpreter, able to import what was installed in `directory`.
    pub fn command(&self, directory: &Path) -> Command {
        let mut python = Command::new(&self.interpreter);
        python.env("PYTHONPATH", directory);
        python
    }

    /// Installs packages from PyPI into `directory`, unless it exists. Python itself is unchanged.
    pub fn install(&self, home: &Home, directory: &Path, requirements: &[&str]) -> Result<()> {
        home.install(directory, |staging| {
            let mut pip = self.pip(home)?;
            pip.args(["install", "--quiet", "--no-compile", "--only-binary=:all:", "--target"]);
            capture(pip.arg(staging).args(requirements).env("PIP_USER", "0")).map(drop)
        })
    }

    /// Installs a package of programs and C libraries, with `bin` and `lib` in `directory`.
    pub fn install_prefix(&self, home: &Home, directory: &Path, requirement: &str) -> Result<()> {
        home.install(directory, |staging| {
            // `--target` would leave out `lib`.
            let mut pip = self.pip(home)?;
            pip.args(["install", "--quiet", "--only-binary=:all:", "--ignore-installed"]);
            pip.arg("--prefix").arg(staging).arg(requirement).env("PIP_USER", "0");
            // Debian's Python would put it all under `local`.
            capture(pip.env("DEB_PYTHON_INSTALL_LAYOUT", "deb")).map(drop)
        })
    }

    /// The interpreter's own pip, or else that of a virtual environment made for the purpose.
    fn pip(&self, home: &Home) -> Result<Command> {
        let module = |python: &Path, name| {
            let mut command = Command::new(python);
            command.args(["-m", name]);
            command
        };
        if capture(module(&self.interpreter, "pip").arg("--version")).is_ok() {
            return Ok(module(&self.interpreter, "pip"));
        }
        let venv = self.install_directory(home, "venv");
        let made = home.install(&venv, |staging| {
            capture(module(&self.interpreter, "venv").arg(staging)).map(drop)
        });
        if made.is_err() {
            let remedy = "on Debian or Ubuntu, run `sudo apt install python3-pip`";
            return Err(Error(format!("Python has neither pip nor venv: {remedy}")));
        }
        let scripts = venv.join(if cfg!(windows) { "Scripts" } else { "bin" });
        Ok(module(&program_in(&scripts, "python"), "pip"))
    }
}
