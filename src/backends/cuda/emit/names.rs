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
}

impl Operation {
    /// Every operation.
    pub fn all() -> impl Iterator<Item = Self> + Clone {
        use Operation::*;
        let forms = |&op| [FetchOp(op), OpFetch(op), Op(op)];
        [Load, Store, Swap, CompareExchange, RaiseTo, LowerTo, Fence]
            .into_iter()
            .chain(super::Op::ALL.iter().flat_map(forms))
    }

    /// Its arithmetic, if it has any.
    pub fn op(self) -> Option<Op> {
        match self {
            Self::FetchOp(op) | Self::OpFetch(op) | Self::Op(op) => Some(op),
            Self::RaiseTo => Some(Op::Max),
            Self::LowerTo => Some(Op::Min),
            _ => None,
        }
    }

    /// Whether it has a result.
    pub fn returns(self) -> bool {
        !matches!(self, Self::Store | Self::Fence | Self::Op(_))
    }

    /// The type of the value that it takes on a `ty`: `U32` for a shift's count, and `None` if it
    /// takes none.
    pub fn operand(self, ty: Type) -> Option<Type> {
        match (self, self.op()) {
            (Self::Load | Self::Fence, _) | (_, Some(Op::Inc | Op::Dec)) => None,
            (_, Some(Op::Shl | Op::Shr)) => Some(Type::U32),
            _ => Some(ty),
        }
    }

    /// Whether it exists for `ty`.
    pub fn applies_to(self, ty: Type) -> bool {
        let is_float = matches!(ty, Type::F16 | Type::Bf16 | Type::F32 | Type::F64);
        self.op().is_none_or(|op| match op {
            Op::Add | Op::Sub => !matches!(ty, Type::Bool | Type::Ptr),
            Op::Mul | Op::Div | Op::Rem | Op::Min | Op::Max => ty.is_integer() || is_float,
            Op::Minimum | Op::Maximum => is_float,
            Op::And | Op::Or | Op::Xor | Op::Nand => ty.is_integer() || ty == Type::Bool,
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
fn parse<T: ToString>(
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
