//! PTX's value types, state spaces, orders and scopes.

/// The type suffix of an instruction or a declaration.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Type {
    Pred,
    B8,
    B16,
    B32,
    B64,
    /// Takes two rows, the low half first.
    B128,
    U8,
    U16,
    U32,
    U64,
    S8,
    S16,
    S32,
    S64,
    F16,
    F16x2,
    Bf16,
    Bf16x2,
    F32,
    F64,
}

impl Type {
    const NAMES: [(&str, Self); 20] = [
        ("b32", Self::B32),
        ("b64", Self::B64),
        ("u32", Self::U32),
        ("u64", Self::U64),
        ("s32", Self::S32),
        ("s64", Self::S64),
        ("f32", Self::F32),
        ("f64", Self::F64),
        ("pred", Self::Pred),
        ("b8", Self::B8),
        ("b16", Self::B16),
        ("b128", Self::B128),
        ("u8", Self::U8),
        ("u16", Self::U16),
        ("s8", Self::S8),
        ("s16", Self::S16),
        ("f16", Self::F16),
        ("f16x2", Self::F16x2),
        ("bf16", Self::Bf16),
        ("bf16x2", Self::Bf16x2),
    ];

    /// The type with this suffix, given without its dot.
    pub(crate) fn from_name(name: &str) -> Option<Self> {
        Self::NAMES.iter().find(|(known, _)| *known == name).map(|&(_, ty)| ty)
    }

    /// The suffix, without its dot.
    pub(crate) fn name(self) -> &'static str {
        Self::NAMES.iter().find(|(_, ty)| *ty == self).map_or("", |(name, _)| name)
    }

    /// The size in bytes.
    #[inline]
    pub(crate) const fn size(self) -> usize {
        match self {
            Self::Pred | Self::B8 | Self::U8 | Self::S8 => 1,
            Self::B16 | Self::U16 | Self::S16 | Self::F16 | Self::Bf16 => 2,
            Self::B32 | Self::U32 | Self::S32 | Self::F32 | Self::F16x2 | Self::Bf16x2 => 4,
            Self::B64 | Self::U64 | Self::S64 | Self::F64 => 8,
            Self::B128 => 16,
        }
    }

    #[inline]
    pub(crate) const fn bits(self) -> u32 {
        8 * self.size() as u32
    }

    #[inline]
    pub(crate) const fn is_signed(self) -> bool {
        matches!(self, Self::S8 | Self::S16 | Self::S32 | Self::S64)
    }

    #[inline]
    pub(crate) const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F16x2 | Self::Bf16 | Self::Bf16x2 | Self::F32 | Self::F64)
    }

    /// The type of each half, if this is a pair.
    pub(crate) const fn packed_element(self) -> Option<Self> {
        match self {
            Self::F16x2 => Some(Self::F16),
            Self::Bf16x2 => Some(Self::Bf16),
            _ => None,
        }
    }

    /// The untyped type of at least this many bits.
    pub(crate) const fn untyped(bits: u32) -> Self {
        match bits {
            ..=8 => Self::B8,
            9..=16 => Self::B16,
            17..=32 => Self::B32,
            33..=64 => Self::B64,
            _ => Self::B128,
        }
    }

    /// Keeps the bits of a lane that belong to this type.
    #[inline]
    pub(crate) const fn truncate(self, bits: u64) -> u64 {
        bits & (u64::MAX >> 64u32.saturating_sub(self.bits()))
    }

    /// Widens a value of this type to a whole lane, by its sign if it has one. A load must.
    #[inline]
    pub(crate) const fn extend(self, bits: u64) -> u64 {
        // With no branch on the type, a loop over lanes vectorises.
        let sign = if self.is_signed() { 1 << (self.bits() - 1) } else { 0 };
        (self.truncate(bits) ^ sign).wrapping_sub(sign)
    }
}

/// A state space.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Space {
    Generic,
    Global,
    /// `.shared` and `.shared::cta`.
    Shared,
    /// `.shared::cluster`, in which an address of [`Space::Shared`] means this block's memory.
    SharedCluster,
    Local,
    Const,
    /// The kernel's parameters, which are read-only.
    Param,
}

/// The semantics of an access or a fence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Order {
    Weak,
    /// Relaxed at system scope.
    Volatile,
    Relaxed,
    Acquire,
    Release,
    AcqRel,
    /// `fence.sc` and `membar`. No access has it.
    SeqCst,
}

/// The threads that a strong operation includes, narrowest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Scope {
    Cta,
    Cluster,
    Gpu,
    Sys,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum AtomicOp {
    Add,
    Min,
    Max,
    Inc,
    Dec,
    And,
    Or,
    Xor,
    Exch,
    Cas,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ShuffleMode {
    Up,
    Down,
    Butterfly,
    Index,
}
