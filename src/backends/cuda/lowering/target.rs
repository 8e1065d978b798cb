//! What each architecture and PTX version has.

use crate::enums::Scope;

/// An architecture and a PTX version: 90 and 84 are sm_90 and PTX 8.4.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Target {
    pub sm: u32,
    pub ptx: u32,
}

/// A scope as PTX has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Level {
    Cta,
    Cluster,
    Gpu,
    Sys,
}

impl Level {
    pub(crate) const fn name(self) -> &'static str {
        match self {
            Self::Cta => "cta",
            Self::Cluster => "cluster",
            Self::Gpu => "gpu",
            Self::Sys => "sys",
        }
    }
}

impl Target {
    /// `atom.cas.b16` and `nanosleep`.
    pub(crate) const CAS_16: Self = Self { sm: 70, ptx: 63 };
    /// `cvt` to `bf16`.
    pub(crate) const BF16_CONVERSION: Self = Self { sm: 80, ptx: 70 };
    /// `add`, `sub` and `mul` on `bf16`.
    pub(crate) const BF16_ARITHMETIC: Self = Self { sm: 90, ptx: 78 };
    /// The scope `.cluster`.
    pub(crate) const CLUSTERS: Self = Self { sm: 90, ptx: 78 };
    /// `exch` and `cas` on `.b128`, at every scope. Loads and stores of that width are older, but
    /// a type is offered whole or not at all.
    pub(crate) const WIDE: Self = Self { sm: 90, ptx: 84 };

    #[inline(always)]
    pub(crate) const fn has(self, needs: Self) -> bool {
        self.sm >= needs.sm && self.ptx >= needs.ptx
    }

    /// The narrowest level that covers `scope`.
    #[inline(always)]
    pub(crate) const fn level(self, scope: Scope) -> Level {
        match scope {
            Scope::Thread | Scope::Block => Level::Cta,
            Scope::Cluster if self.has(Self::CLUSTERS) => Level::Cluster,
            Scope::Cluster | Scope::Device => Level::Gpu,
            Scope::System => Level::Sys,
        }
    }
}
