//! Operations, types, orders, scopes and spaces as plain values.
//!
//! Each marker type names one of these in a constant. The back ends read them at compile time and
//! the emitter at run time, so that one table serves both.

#![allow(dead_code, unreachable_pub, reason = "only the emitter makes these public")]

macro_rules! named_enum {
    ($(#[$doc:meta])* $name:ident { $($variant:ident = $text:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $name {
            $(#[doc = concat!("`", $text, "`")] $variant,)*
        }

        impl $name {
            /// Every value.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The name that is displayed and parsed.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)*
                }
            }
        }
    };
}

named_enum! {
    /// The arithmetic of a read-modify-write.
    Op {
        Add = "add", Sub = "sub", Mul = "mul", Div = "div", Rem = "rem",
        Min = "min", Max = "max", Minimum = "minimum", Maximum = "maximum",
        And = "and", Or = "or", Xor = "xor", Nand = "nand", Shl = "shl", Shr = "shr",
        Inc = "inc", Dec = "dec", IncMod = "inc_mod", DecMod = "dec_mod",
        Neg = "neg", Not = "not",
    }
}

named_enum! {
    /// The type of an atomic value.
    Type {
        U8 = "u8", I8 = "i8", U16 = "u16", I16 = "i16", U32 = "u32", I32 = "i32",
        U64 = "u64", I64 = "i64", U128 = "u128", I128 = "i128", Usize = "usize", Isize = "isize",
        Bool = "bool", Ptr = "ptr", F16 = "f16", Bf16 = "bf16", F32 = "f32", F64 = "f64",
        F16x2 = "f16x2", Bf16x2 = "bf16x2", F32x2 = "f32x2", F32x4 = "f32x4",
        F16x4 = "f16x4", F16x8 = "f16x8", Bf16x4 = "bf16x4", Bf16x8 = "bf16x8",
    }
}

named_enum! {
    /// A memory order, as in [`crate::order`].
    Order {
        Relaxed = "relaxed", Acquire = "acquire", Release = "release", AcqRel = "acq_rel",
        SeqCst = "seq_cst",
    }
}

named_enum! {
    /// A scope, as in [`crate::scope`].
    Scope {
        Thread = "thread", Block = "block", Cluster = "cluster", Device = "device",
        System = "system",
    }
}

named_enum! {
    /// An address space, as in [`crate::space`].
    Space { Generic = "generic", Global = "global", Shared = "shared", }
}

impl Type {
    /// The size on the device, in bytes.
    pub const fn size(self) -> usize {
        use Type::*;
        match self {
            U8 | I8 | Bool => 1,
            U16 | I16 | F16 | Bf16 => 2,
            U32 | I32 | F32 | F16x2 | Bf16x2 => 4,
            U64 | I64 | Usize | Isize | Ptr | F64 | F32x2 | F16x4 | Bf16x4 => 8,
            U128 | I128 | F32x4 | F16x8 | Bf16x8 => 16,
        }
    }

    pub(crate) const fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64 | Self::I128 | Self::Isize)
    }

    pub(crate) const fn is_unsigned(self) -> bool {
        matches!(self, Self::U8 | Self::U16 | Self::U32 | Self::U64 | Self::U128 | Self::Usize)
    }

    pub(crate) const fn is_integer(self) -> bool {
        self.is_signed() || self.is_unsigned()
    }

    pub(crate) const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::Bf16 | Self::F32 | Self::F64)
    }

    /// The unsigned integer of this many bytes.
    pub(crate) const fn word(size: usize) -> Self {
        match size {
            1 => Self::U8,
            2 => Self::U16,
            4 => Self::U32,
            8 => Self::U64,
            _ => Self::U128,
        }
    }
}

impl Op {
    /// The bit that it flips in a `ty`, if that is all it does. An integer `xor` then serves.
    pub(crate) const fn flips(self, ty: Option<Type>) -> Option<u128> {
        match (self, ty) {
            (Self::Neg, Some(ty)) if ty.is_float() => Some(1 << (8 * ty.size() - 1)),
            _ => None,
        }
    }
}

impl Order {
    #[inline(always)]
    pub(crate) const fn acquires(self) -> bool {
        matches!(self, Self::Acquire | Self::AcqRel | Self::SeqCst)
    }

    #[inline(always)]
    pub(crate) const fn releases(self) -> bool {
        matches!(self, Self::Release | Self::AcqRel | Self::SeqCst)
    }

    /// The weakest order that is at least both.
    pub(crate) const fn join(self, other: Self) -> Self {
        if matches!(self, Self::SeqCst) || matches!(other, Self::SeqCst) {
            return Self::SeqCst;
        }
        match (self.acquires() || other.acquires(), self.releases() || other.releases()) {
            (false, false) => Self::Relaxed,
            (true, false) => Self::Acquire,
            (false, true) => Self::Release,
            (true, true) => Self::AcqRel,
        }
    }

    /// What remains of the order when an operation only reads.
    pub(crate) const fn for_load(self) -> Self {
        match self {
            Self::Release => Self::Relaxed,
            Self::AcqRel => Self::Acquire,
            other => other,
        }
    }
}
