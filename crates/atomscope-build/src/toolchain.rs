//! Finding the compiler, and its `core` for another target.

use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::home::{Home, entries};
use crate::process::{capture, rustc, variable};
use crate::target::{AMD_TARGET, DEVICE_TARGET, Gfx};

/// The rustc that cargo runs.
#[derive(Clone, Debug)]
pub struct Compiler {
    /// Such as `1.95.0`.
    pub release: String,
    /// The first line of `rustc -V`.
    pub description: String,
    commit: String,
    pub(crate) sysroot: PathBuf,
}

/// Where a target's `core` is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Sysroot {
    /// With the compiler, as `rustup target add` leaves it.
    Builtin,
    /// In a sysroot of its own.
    Separate(PathBuf),
}

impl Sysroot {
    /// What rustc needs to be told in order to find it.
    pub fn rustc_flag(&self) -> Option<String> {
        match self {
            Self::Builtin => None,
            Self::Separate(path) => Some(format!("--sysroot={}", path.display())),
        }
    }
}

impl Compiler {
    /// Asks `RUSTC`, or the `rustc` on `PATH`.
    pub fn detect() -> Result<Self> {
        let version = capture(rustc().arg("-vV")).map_err(|cause| {
            Error(format!("{cause}. Install Rust with rustup, or run `rustup default stable`"))
        })?;
        let sysroot = capture(rustc().args(["--print", "sysroot"]))?;
        let field = |name| version.lines().find_map(|l| l.strip_prefix(name)).unwrap_or("unknown");
        Ok(Self {
            release: field("release: ").into(),
            description: version.lines().next().unwrap_or_default().into(),
            commit: field("commit-hash: ").chars().take(9).collect(),
            sysroot: sysroot.trim().into(),
        })
    }

    /// Finds `core` for the device. The error says how to get it.
    pub fn device_sysroot(&self) -> Result<Sysroot> {
        let why = match variable("ATOMSCOPE_SYSROOT") {
            Some(path) if path == "none" => "ATOMSCOPE_SYSROOT is `none`. Unset it".into(),
            Some(path) if has_core(path.as_ref(), DEVICE_TARGET) => {
                return Ok(Sysroot::Separate(path.into()));
            }
            Some(path) => format!(
                "ATOMSCOPE_SYSROOT is {}, which has no lib/rustlib/{DEVICE_TARGET}. Unset it",
                path.display()
            ),
            None => match self.sysroot_for(DEVICE_TARGET) {
                Some(sysroot) => return Ok(sysroot),
                None => format!("rustc {} has no `core` for the device", self.release),
            },
        };
        Err(Error(format!(
            "{why}: run `rustup target add {DEVICE_TARGET}` or `atomscope setup`, then build again"
        )))
    }

    /// Finds `core` for an AMD architecture. The error says how to get it.
    ///
    /// Only set-up's will do: one for another architecture would link, with wrong instructions.
    pub fn amd_sysroot(&self, gfx: Gfx) -> Result<Sysroot> {
        if variable("ATOMSCOPE_SYSROOT").is_some_and(|path| path == "none") {
            return Err(Error("ATOMSCOPE_SYSROOT is `none`. Unset it, then build again".into()));
        }
        let ours = self.own_amd_sysroot(&Home::locate()?, gfx);
        has_core(&ours, AMD_TARGET).then_some(Sysroot::Separate(ours)).ok_or_else(|| {
            let why = format!("rustc {} has no `core` for {gfx}", self.release);
            Error(format!("{why}: run `atomscope setup {gfx}`, then build again"))
        })
    }

    pub(crate) fn own_amd_sysroot(&self, home: &Home, gfx: Gfx) -> PathBuf {
        self.own_sysroot(home).join(gfx.to_string())
    }

    /// Finds `core` for `target`: rustup's, or else the one that set-up built.
    pub fn sysroot_for(&self, target: &str) -> Option<Sysroot> {
        if has_core(&self.sysroot, target) {
            return Some(Sysroot::Builtin);
        }
        let ours = self.own_sysroot(&Home::locate().ok()?);
        has_core(&ours, target).then_some(Sysroot::Separate(ours))
    }

    /// Where set-up puts what it builds. Only the very same compiler can read it.
    pub(crate) fn own_sysroot(&self, home: &Home) -> PathBuf {
        home.path().join(format!("sysroot-{}-{}", self.release, self.commit))
    }

    /// Has cargo run the calling build script again when a toolchain is installed.
    pub fn watch_for_installs(&self) {
        let components = Some(self.sysroot.join("lib/rustlib/components")).filter(|p| p.exists());
        for file in components.into_iter().chain(Home::locate().map(|home| home.stamp())) {
            println!("cargo::rerun-if-changed={}", file.display());
        }
        println!("cargo::rerun-if-env-changed=ATOMSCOPE_HOME");
    }
}

pub(crate) fn target_directory(sysroot: &Path, target: &str) -> PathBuf {
    sysroot.join("lib/rustlib").join(target)
}

fn has_core(sysroot: &Path, target: &str) -> bool {
    entries(&target_directory(sysroot, target).join("lib"))
        .any(|path| path.file_name().is_some_and(|n| n.to_string_lossy().starts_with("libcore-")))
}
