//! The architectures that kernels can be compiled for.

use std::collections::BTreeSet;
use std::fmt;

use crate::error::{Error, Result};
use crate::process::variable;

/// Rust's name for NVIDIA GPUs.
pub const DEVICE_TARGET: &str = "nvptx64-nvidia-cuda";

/// Rust's name for AMD GPUs.
pub(crate) const AMD_TARGET: &str = "amdgcn-amd-amdhsa";

/// The setting that adds AMD architectures to every crate's targets.
pub(crate) const AMD: &str = "ATOMSCOPE_AMD";

/// Each compute capability, with the PTX version to write for it: the oldest that knows the
/// architecture, but at least 8.4, which 16-byte atomics need at system scope.
const KNOWN: [(u32, u32); 14] = [
    (70, 84),
    (72, 84),
    (75, 84),
    (80, 84),
    (86, 84),
    (87, 84),
    (89, 84),
    (90, 84),
    (100, 86),
    (101, 86),
    (103, 88),
    (110, 90),
    (120, 87),
    (121, 88),
];

/// An NVIDIA architecture that rustc knows and that has scoped atomics.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Arch {
    capability: u32,
    ptx_version: u32,
}

impl Arch {
    /// Checks a compute capability. LLVM would only warn of an unknown one, and compile for sm_30.
    pub fn new(capability: u32) -> Result<Self> {
        if let Some(&(_, ptx_version)) = KNOWN.iter().find(|known| known.0 == capability) {
            return Ok(Self { capability, ptx_version });
        }
        let cause = if capability < KNOWN[0].0 {
            "is too old: orders and scopes need sm_70 or later"
        } else {
            "is not a known architecture"
        };
        let known = KNOWN.map(|known| known.0.to_string()).join(", ");
        Err(Error(format!("sm_{capability} {cause}. Give `archs` some of {known}.")))
    }

    pub(crate) fn capability(self) -> u32 {
        self.capability
    }

    pub(crate) fn rustc_flags(self) -> [String; 2] {
        [format!("-Ctarget-cpu={self}"), format!("-Ctarget-feature=+ptx{}", self.ptx_version)]
    }
}

impl fmt::Display for Arch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "sm_{}", self.capability)
    }
}

/// An AMD architecture. Its code runs on no other, and needs a `core` of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Gfx(&'static str);

impl Gfx {
    /// Those whose machine code the tests compare with clang's.
    pub const ALL: [Self; 5] =
        [Self("gfx90a"), Self("gfx942"), Self("gfx1030"), Self("gfx1100"), Self("gfx1201")];

    /// Those that every test run covers: one with waves of 64 lanes, and one with 32.
    pub const SAMPLE: [Self; 2] = [Self("gfx942"), Self("gfx1100")];

    /// Checks a name such as `gfx942`.
    pub fn new(name: &str) -> Result<Self> {
        Self::ALL.into_iter().find(|known| known.0 == name).ok_or_else(|| {
            let known = Self::ALL.map(|known| known.0).join(", ");
            Error(format!("`{name}` is not a known AMD architecture. Name some of {known}."))
        })
    }

    /// Those that `ATOMSCOPE_AMD` adds to every build.
    pub fn from_setting() -> Result<Vec<Self>> {
        let list = variable(AMD).unwrap_or_default().to_string_lossy().into_owned();
        let names = list.split([',', ' ']).filter(|name| !name.is_empty());
        names.map(|name| Self::new(name).map_err(|why| Error(format!("{AMD}: {why}")))).collect()
    }

    /// What `core` and every crate above it must agree on. A panic is a trap where it happens, as
    /// in the PTX: a call would give each kernel a stack.
    pub(crate) fn rustc_flags(self) -> [String; 3] {
        let cpu = format!("-Ctarget-cpu={self}");
        [cpu, "-Zunstable-options".into(), "-Cpanic=immediate-abort".into()]
    }
}

impl fmt::Display for Gfx {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }
}

/// An architecture of either vendor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Target {
    /// Kernels become PTX.
    Nvidia(Arch),
    /// Kernels become a code object.
    Amd(Gfx),
}

impl Target {
    /// Checks a name such as `sm_90` or `gfx942`.
    pub fn new(name: &str) -> Result<Self> {
        match name.strip_prefix("sm_").and_then(|digits| digits.parse().ok()) {
            Some(capability) => Arch::new(capability).map(Self::Nvidia),
            None if name.starts_with("gfx") => Gfx::new(name).map(Self::Amd),
            None => Err(Error(format!("`{name}` is not a target: write one as sm_90 or gfx942."))),
        }
    }

    /// Checks a list, and sorts it by vendor and then from the oldest.
    pub(crate) fn list(names: &[String]) -> Result<Vec<Self>> {
        let targets = names.iter().map(|name| Self::new(name)).collect::<Result<BTreeSet<_>>>()?;
        if targets.is_empty() {
            return Err(Error("there is no target: give at least one, such as sm_70.".into()));
        }
        Ok(targets.into_iter().collect())
    }

    /// Rust's name for the vendor's GPUs.
    pub fn triple(self) -> &'static str {
        match self {
            Self::Nvidia(_) => DEVICE_TARGET,
            Self::Amd(_) => AMD_TARGET,
        }
    }
}

impl From<Arch> for Target {
    fn from(arch: Arch) -> Self {
        Self::Nvidia(arch)
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Nvidia(arch) => arch.fmt(f),
            Self::Amd(gfx) => gfx.fmt(f),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn list(names: &str) -> Result<Vec<Target>> {
        Target::list(&names.split_whitespace().map(String::from).collect::<Vec<_>>())
    }

    #[test]
    fn a_list_is_sorted_and_has_no_repeats() {
        let targets = list("gfx942 sm_100 sm_70 sm_100").unwrap();
        let names: Vec<_> = targets.iter().map(Target::to_string).collect();
        assert_eq!(names, ["sm_70", "sm_100", "gfx942"]);
    }

    #[test]
    fn a_bad_list_says_what_would_do() {
        let message = |names| list(names).unwrap_err().0;
        assert!(
            message("sm_90 sm_61").starts_with("sm_61 is too old: orders and scopes need sm_70")
        );
        assert!(message("sm_91").contains("not a known architecture. Give `archs` some of 70, 72"));
        assert!(message("gfx803").contains("Name some of gfx90a, gfx942"));
        assert!(message("90").contains("write one as sm_90 or gfx942"));
        assert!(message("").contains("at least one"));
    }
}
