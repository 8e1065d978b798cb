//! The architectures that kernels can be compiled for.

use std::fmt;

use crate::error::{Error, Result};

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

/// An architecture that rustc knows and that has scoped atomics.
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

    /// Checks a list, and sorts it from the oldest.
    pub(crate) fn list(capabilities: &[u32]) -> Result<Vec<Self>> {
        let mut archs = capabilities.iter().map(|&c| Self::new(c)).collect::<Result<Vec<_>>>()?;
        archs.sort();
        archs.dedup();
        if archs.is_empty() {
            return Err(Error("`archs` is empty: give it at least one, such as 70.".into()));
        }
        Ok(archs)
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

#[cfg(test)]
mod tests {
    use super::Arch;

    #[test]
    fn a_list_is_sorted_and_has_no_repeats() {
        let archs = Arch::list(&[100, 70, 100]).unwrap();
        assert_eq!(archs.iter().map(Arch::to_string).collect::<Vec<_>>(), ["sm_70", "sm_100"]);
    }

    #[test]
    fn a_bad_list_says_what_would_do() {
        let message = |list: &[u32]| Arch::list(list).unwrap_err().0;
        assert!(message(&[90, 61]).starts_with("sm_61 is too old: orders and scopes need sm_70"));
        assert!(message(&[91]).contains("not a known architecture. Give `archs` some of 70, 72"));
        assert!(message(&[]).contains("at least one"));
    }
}
