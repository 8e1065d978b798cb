//! Compiles a crate's library for GPUs from its `build.rs`, on stable Rust.
//!
//! ```no_run
//! // In build.rs's `main`:
//! atomscope_build::build();
//! ```
//!
//! The library is compiled a second time, for each [target](Kernels), with the same features,
//! as `no_std`, and with `--cfg atomscope_device`. `atomscope-kernel` embeds the result.
//!
//! That needs `core` for the device, from `rustup target add nvptx64-nvidia-cuda` or
//! `atomscope setup`. Without it the crate still builds, with a warning, and its kernels run on
//! the host alone. A build never downloads anything.
//!
//! | Environment variable | Effect |
//! |---|---|
//! | `ATOMSCOPE_REQUIRE_DEVICE=1` | A missing device toolchain is a build error. |
//! | `ATOMSCOPE_AMD=gfx942,...` | Adds these AMD architectures to every crate's targets. |
//! | `ATOMSCOPE_SYSROOT=DIR` | Takes `core` from this sysroot. `none` builds for the host alone. |
//! | `ATOMSCOPE_HOME=DIR` | Where `atomscope setup` installs. The default is `~/.cache/atomscope`. |
//! | `ATOMSCOPE_EXPORT_PTX=1` | Writes the PTX to the crate's `atomscope-ptx/`, for `cargo package`. |
//!
//! This crate owns the device toolchain: finding it, installing it and running it. Every kernel
//! crate builds it twice, so it depends on nothing.

mod compile;
mod error;
mod flags;
mod handler;
mod home;
mod outputs;
mod packaged;
mod process;
mod ptx;
mod remedy;
mod script;
mod setup;
mod target;
mod toolchain;
mod tools;

/// For atomscope's own command, tests and tasks. Not covered by semantic versioning.
#[doc(hidden)]
pub mod internal {
    pub use crate::compile::{Compiled, DeviceBuild, shared_target_dir};
    pub use crate::error::{Context, Error, Result};
    pub use crate::flags::{device_cargo, run_on_root};
    pub use crate::home::{Home, entries, read, write};
    pub use crate::packaged::DIRECTORY as PACKAGED_PTX_DIRECTORY;
    pub use crate::process::{capture, find_program, run, setting};
    pub use crate::setup::{
        Purpose, conda_create, install_amd_core, install_clang, install_core, install_device_core,
    };
    pub use crate::target::{Arch, DEVICE_TARGET, Gfx, Target};
    pub use crate::toolchain::{Compiler, Sysroot};
    pub use crate::tools::{Clang, Cuda, Hip, Python};
}

/// Compiles this crate's kernels for sm_70 and sm_90. Short for `Kernels::new().build()`.
pub fn build() {
    Kernels::new().build();
}

/// Says how to compile the kernels of the crate whose `build.rs` is running.
///
/// ```no_run
/// atomscope_build::Kernels::new().archs([70, 80, 100]).build();
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use = "nothing is compiled until `build` is called"]
pub struct Kernels {
    targets: Vec<String>,
    coarse_grained: bool,
    features: Vec<String>,
    at_once: bool,
}

impl Kernels {
    /// Starts with sm_70, which every supported GPU runs, and sm_90, which adds clusters and
    /// 16-byte atomics.
    pub fn new() -> Self {
        Self { targets: Vec::new(), coarse_grained: false, features: Vec::new(), at_once: false }
            .archs([70, 90])
    }

    /// Replaces the architectures. Each is a compute capability: `90` is sm_90. The oldest is 70.
    ///
    /// PTX also runs on every later GPU, and a launch takes the newest that the device can run.
    pub fn archs(self, archs: impl IntoIterator<Item = u32>) -> Self {
        self.targets(archs.into_iter().map(|capability| format!("sm_{capability}")))
    }

    /// Replaces the architectures with those of either vendor, by name.
    ///
    /// AMD's are `gfx90a`, `gfx942`, `gfx1030`, `gfx1100` and `gfx1201`. Each one's code runs on it
    /// alone, and needs its own `core`, from `atomscope setup gfx942`.
    ///
    /// ```no_run
    /// atomscope_build::Kernels::new().targets(["sm_90", "gfx942"]).build();
    /// ```
    pub fn targets(mut self, targets: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.targets = targets.into_iter().map(|name| name.as_ref().into()).collect();
        self
    }

    /// On AMD, lets atomics below `System` scope use the instructions that work only on the GPU's
    /// own coarse-grained memory, as clang does by default. Some are loops without this.
    ///
    /// # Safety
    ///
    /// No atomic in this crate's kernels that is below `System` scope is ever on fine-grained,
    /// managed or mapped host memory, or on another GPU's: there such an instruction may silently
    /// do nothing. An executor's own buffers qualify, unless it is one of several `Devices`.
    pub unsafe fn assume_coarse_grained(mut self) -> Self {
        self.coarse_grained = true;
        self
    }

    /// Turns on one of the crate's features for its own kernels alone. Not covered by semantic
    /// versioning.
    #[doc(hidden)]
    pub fn __with_feature(mut self, feature: &str) -> Self {
        self.features.push(feature.into());
        self
    }

    /// Compiles for NVIDIA's architectures at the same time. Not covered by semantic versioning.
    #[doc(hidden)]
    pub fn __at_once(mut self) -> Self {
        self.at_once = true;
        self
    }

    /// Compiles the kernels, and tells cargo when to do so again.
    ///
    /// If they do not compile, this prints rustc's errors and ends the build script with a
    /// failure status.
    pub fn build(self) {
        if let Err(error) =
            script::run(&self.targets, self.coarse_grained, &self.features, self.at_once)
        {
            eprintln!("{error}");
            std::process::exit(1);
        }
    }
}

impl Default for Kernels {
    fn default() -> Self {
        Self::new()
    }
}
