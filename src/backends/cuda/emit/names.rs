//! The operations by name, what each takes, and the parsing of every name.

use super::{Error, Op, Order, Scope, Space, Type};
use alloc::{
    string::{String, ToString},
    vec::Vec,
};
use core::{fmt, str::FromStr};

/// One method of [`Atomic`](crate::Atomic), or a fence. It displays and parses as that name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Operation {
    /// `load`
    Load,
    /// `store`
    Store,
    /// `swap`
    Swap,
    /// `compare_exchange`. Its result is the value that it found: it wrote if that has the bits of
    /// `current`.
    CompareExchange,
    /// `raise_to`
    RaiseTo,
    /// `lower_to`
    LowerTo,
    /// `fence`, for which the type and the space do not matter.
    Fence,
    /// `fetch_add` and the like, which return the old value.
    FetchOp(Op),
    /// `add_fetch` and the like, which return the new value.
    OpFetch(Op),
    /// `add` and the like, which return nothing.
    Op(Op),
    /// `bit_set`, on an integer or a pointer.
    BitSet,
    /// `bit_clear`
    BitClear,
    /// `bit_toggle`
    BitToggle,
    /// `fetch_byte_add`, on a pointer. For `fetch_ptr_add`, multiply the operand first.
    FetchByteAdd,
    /// `fetch_byte_sub`
    FetchByteSub,
    /// `fetch_addr_and`
    FetchAddrAnd,
    /// `fetch_addr_or`
    FetchAddrOr,
    /// `fetch_addr_xor`
    FetchAddrXor,
}

impl Operation {
    /// Every operation.
    pub fn all() -> impl Iterator<Item = Self> + Clone {
        use Operation::*;
        let forms = |&op| [FetchOp(op), OpFetch(op), Op(op)];
        [Load, Store, Swap, CompareExchange, RaiseTo, LowerTo, Fence]
            .into_iter()
            .chain(super::Op::ALL.iter().flat_map(forms))
            .chain([BitSet, BitClear, BitToggle])
            .chain([FetchByteAdd, FetchByteSub, FetchAddrAnd, FetchAddrOr, FetchAddrXor])
    }

    /// Its arithmetic, if it has any.
    pub fn op(self) -> Option<Op> {
        match self {
            Self::FetchOp(op) | Self::OpFetch(op) | Self::Op(op) => Some(op),
            Self::RaiseTo => Some(Op::Max),
            Self::LowerTo => Some(Op::Min),
            Self::FetchByteAdd => Some(Op::Add),
            Self::FetchByteSub => Some(Op::Sub),
            Self::BitClear | Self::FetchAddrAnd => Some(Op::And),
            Self::BitSet | Self::FetchAddrOr => Some(Op::Or),
            Self::BitToggle | Self::FetchAddrXor => Some(Op::Xor),
            _ => None,
        }
    }

    /// Whether it has a result.
    pub fn returns(self) -> bool {
        !matches!(self, Self::Store | Self::Fence | Self::Op(_))
    }

    /// The type of its result on a `ty`: `Bool` for a bit, and `None` if it has none.
    pub fn result(self, ty: Type) -> Option<Type> {
        self.returns().then_some(if self.is_on_bit() { Type::Bool } else { ty })
    }

    /// The type of the value that it takes on a `ty`: `U32` for a shift's count or a bit's number,
    /// `Usize` for a change to an address, and `None` if it takes none.
    pub fn operand(self, ty: Type) -> Option<Type> {
        match (self, self.op()) {
            (Self::Load | Self::Fence, _) | (_, Some(Op::Inc | Op::Dec | Op::Neg | Op::Not)) => {
                None
            }
            _ if self.is_on_bit() => Some(Type::U32),
            _ if self.is_on_address() => Some(Type::Usize),
            (_, Some(Op::Shl | Op::Shr)) => Some(Type::U32),
            _ => Some(ty),
        }
    }

    /// Whether it exists for `ty`.
    pub fn applies_to(self, ty: Type) -> bool {
        let is_float = ty.is_float();
        self.op().is_none_or(|op| match op {
            _ if self.is_on_bit() => ty.is_integer() || ty == Type::Ptr,
            _ if self.is_on_address() => ty == Type::Ptr,
            Op::Add | Op::Sub => !matches!(ty, Type::Bool | Type::Ptr),
            Op::Mul | Op::Div | Op::Rem | Op::Neg | Op::Min | Op::Max => {
                ty.is_integer() || is_float
            }
            Op::Minimum | Op::Maximum => is_float,
            Op::And | Op::Or | Op::Xor | Op::Nand | Op::Not => ty.is_integer() || ty == Type::Bool,
            Op::Shl | Op::Shr | Op::Inc | Op::Dec => ty.is_integer(),
            Op::IncMod | Op::DecMod => ty.is_unsigned(),
        })
    }

    /// Whether it can have `order`.
    pub fn takes(self, order: Order) -> bool {
        match self {
            Self::Load => !matches!(order, Order::Release | Order::AcqRel),
            Self::Store => !matches!(order, Order::Acquire | Order::AcqRel),
            Self::Fence => order != Order::Relaxed,
            _ => true,
        }
    }

    pub(super) fn is_on_bit(self) -> bool {
        matches!(self, Self::BitSet | Self::BitClear | Self::BitToggle)
    }

    fn is_on_address(self) -> bool {
        use Operation::*;
        matches!(self, FetchByteAdd | FetchByteSub | FetchAddrAnd | FetchAddrOr | FetchAddrXor)
    }

    /// The operation and the type that reach memory. As in Rust, some calls are an integer's, with
    /// an operand that is made for them.
    pub(crate) fn in_memory(self, ty: Type) -> (Self, Type) {
        let word = Type::word(ty.size());
        let xor = match self {
            Self::FetchOp(_) => Self::FetchOp(Op::Xor),
            Self::OpFetch(_) => Self::OpFetch(Op::Xor),
            _ => Self::Op(Op::Xor),
        };
        match self.op() {
            Some(op) if self.is_on_bit() || self.is_on_address() => (Self::FetchOp(op), word),
            Some(op) if op.flips(Some(ty)).is_some() => (xor, word),
            Some(Op::Not) => (xor, ty),
            _ => (self, ty),
        }
    }
}

impl fmt::Display for Operation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Load => f.pad("load"),
            Self::Store => f.pad("store"),
            Self::Swap => f.pad("swap"),
            Self::CompareExchange => f.pad("compare_exchange"),
            Self::RaiseTo => f.pad("raise_to"),
            Self::LowerTo => f.pad("lower_to"),
            Self::Fence => f.pad("fence"),
            Self::FetchOp(op) => f.pad(&alloc::format!("fetch_{op}")),
            Self::OpFetch(op) => f.pad(&alloc::format!("{op}_fetch")),
            Self::Op(op) => op.fmt(f),
            Self::BitSet => f.pad("bit_set"),
            Self::BitClear => f.pad("bit_clear"),
            Self::BitToggle => f.pad("bit_toggle"),
            Self::FetchByteAdd => f.pad("fetch_byte_add"),
            Self::FetchByteSub => f.pad("fetch_byte_sub"),
            Self::FetchAddrAnd => f.pad("fetch_addr_and"),
            Self::FetchAddrOr => f.pad("fetch_addr_or"),
            Self::FetchAddrXor => f.pad("fetch_addr_xor"),
        }
    }
}

impl FromStr for Operation {
    type Err = Error;

    /// Takes the free function's name too.
    fn from_str(name: &str) -> Result<Self, Error> {
        match name.strip_prefix("atomic_").unwrap_or(name) {
            // On a GPU it is the same.
            "compare_exchange_weak" => Ok(Self::CompareExchange),
            name => parse("operation", name, Self::all()),
        }
    }
}

pub(super) fn list(items: impl Iterator<Item = impl ToString>) -> String {
    items.map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// Case and underscores do not matter, so that Rust's `SeqCst` is `seq_cst`.
pub(super) fn parse<T: ToString>(
    what: &'static str,
    name: &str,
    all: impl Iterator<Item = T> + Clone,
) -> Result<T, Error> {
    let fold = |text: &str| text.replace(['_', '-'], "").to_ascii_lowercase();
    let wanted = fold(name);
    let found = all.clone().find(|item| fold(&item.to_string()) == wanted);
    found.ok_or_else(|| Error::Name { what, name: name.into(), valid: list(all) })
}

macro_rules! by_name {
    ($($kind:ident $what:literal),*) => {$(
        impl fmt::Display for $kind {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.name())
            }
        }

        impl FromStr for $kind {
            type Err = Error;

            fn from_str(name: &str) -> Result<Self, Error> {
                parse($what, name, Self::ALL.iter().copied())
            }
        }
    )*};
}

by_name!(Op "operation", Type "type", Order "order", Scope "scope", Space "space");
