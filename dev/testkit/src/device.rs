//! Compiling scratch Rust crates for the device. Everything here needs `device`.

use std::fs;
use std::path::{Path, PathBuf};

pub use atomscope_build::internal::Gfx;
use atomscope_build::internal::{Arch, Compiled, Compiler, DeviceBuild, setting};

/// A library crate that is written under the target directory and compiled for a GPU.
///
/// It is `no_std` and may use `extern "ptx-kernel"` and `asm!`, or `extern "gpu-kernel"`, without saying so. Compiling the
/// same source again costs next to nothing.
#[derive(Clone, Debug)]
pub struct Scratch {
    name: String,
    source: String,
    dependencies: Vec<String>,
}

impl Scratch {
    /// A crate with this `lib.rs`. Tests that may run at once need different names.
    pub fn new(name: &str, source: &str) -> Self {
        Self { name: name.into(), source: source.into(), dependencies: Vec::new() }
    }

    /// Depends on one of this workspace's crates, with these features and its default ones.
    #[must_use]
    pub fn uses(self, package: &str, features: &[&str]) -> Self {
        let path = match package {
            "atomscope" => workspace().to_owned(),
            _ => workspace().join("crates").join(package),
        };
        self.dependency(&format!("{package} = {{ path = {path:?}, features = {features:?} }}"))
    }

    /// Adds a line to `[dependencies]`. The crate must be one that the workspace uses too.
    #[must_use]
    pub fn dependency(mut self, line: &str) -> Self {
        self.dependencies.push(line.into());
        self
    }

    /// Compiles for sm_`arch`, as `atomscope-build` would.
    ///
    /// # Errors
    /// What rustc printed.
    pub fn compile(&self, arch: u32) -> Result<String, String> {
        let (build, sysroot) =
            (self.write(), Compiler::detect().unwrap().device_sysroot().unwrap());
        let compiled = Arch::new(arch).and_then(|arch| build.compile(&sysroot, &[arch]));
        compiled.map(|mut compiled| compiled.modules.remove(0).1).map_err(|error| error.0)
    }

    /// Compiles to a code object, with or without the promise of coarse-grained memory. Needs `amd`.
    ///
    /// # Errors
    /// What rustc printed.
    pub fn compile_amd(&self, gfx: Gfx, coarse_grained: bool) -> Result<Vec<u8>, String> {
        let sysroot = Compiler::detect().unwrap().amd_sysroot(gfx).unwrap();
        let mut build = self.write();
        // The promise rebuilds every dependency, so those builds need not wait for the others' lock.
        if coarse_grained {
            build.target_dir.set_file_name("atomscope-device-coarse");
        }
        let made = build.compile_amd(&sysroot, gfx, coarse_grained, &mut Compiled::default());
        made.map_err(|error| error.0)
    }

    fn write(&self) -> DeviceBuild {
        let target_dir = target_dir().join("atomscope-device");
        let directory = target_dir.with_file_name("scratch").join(&self.name);
        let manifest = format!(
            "[package]\nname = {:?}\nedition = \"2024\"\n[dependencies]\n{}\n[workspace]\n",
            self.name,
            self.dependencies.join("\n")
        );
        write_if_changed(&directory.join("Cargo.toml"), &manifest);
        let has_handler = self.dependencies.iter().any(|line| line.contains("atomscope-kernel"));
        let handler = if has_handler { "extern crate atomscope_kernel;" } else { PANIC_HANDLER };
        write_if_changed(&directory.join("src/lib.rs"), &format!("{}\n{handler}\n", self.source));
        DeviceBuild { package: self.name.clone(), directory, features: vec![], target_dir }
    }
}

/// The AMD architectures to test: a fixed sample, or all of them in a full run.
pub fn amd_archs() -> &'static [Gfx] {
    if setting("ATOMSCOPE_FULL") { &Gfx::ALL } else { &Gfx::SAMPLE }
}

const PANIC_HANDLER: &str = r#"
#[panic_handler]
fn trap_on_panic(_: &core::panic::PanicInfo) -> ! {
    #[cfg(target_arch = "nvptx64")]
    unsafe { core::arch::asm!("trap;", options(noreturn)) }
    #[cfg(target_arch = "amdgpu")]
    loop {}
}"#;

/// The root of this workspace.
pub fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap()
}

/// The target directory that the running test was built in.
pub fn target_dir() -> PathBuf {
    let test = std::env::current_exe().unwrap();
    let marked = |directory: &&Path| directory.join("CACHEDIR.TAG").exists();
    test.ancestors().take(4).find(marked).map_or_else(|| workspace().join("target"), Path::to_owned)
}

/// Writes a file and its directory, but leaves an equal file alone, so that cargo sees no change.
pub fn write_if_changed(path: &Path, text: &str) {
    if fs::read_to_string(path).ok().as_deref() != Some(text) {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
}
