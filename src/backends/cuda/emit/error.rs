//! Why a request has no PTX.

use super::{Operation, Order, Type, names::list, request::ARCHITECTURES};
use alloc::string::String;
use core::fmt;

/// An impossible request, or a name that is not known.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's doc names its fields")]
pub enum Error {
    /// `arch` is older than sm_70, or does not exist.
    Architecture { arch: u32 },
    /// `ty` has 16 bytes, and `arch` is older than sm_90.
    TooWide { ty: Type, arch: u32 },
    /// `operation` does not apply to `ty`.
    Type { operation: Operation, ty: Type },
    /// `operation` cannot have `order`, such as a load with `Release`.
    Order { operation: Operation, order: Order },
    /// A compare-and-swap cannot fail with `order`.
    FailureOrder { order: Order },
    /// The [`Registers`](super::Registers) field `role` should name `count` registers, but is `given`.
    Register { role: &'static str, count: usize, given: String },
    /// A [`DebugLog`](super::DebugLog) cannot hold a value of `ty`.
    Log { ty: Type },
    /// `name` is not the name of any `what`; `valid` lists those that are.
    Name { what: &'static str, name: String, valid: String },
    /// `ty` has 16 bytes, which no AMD GPU accesses atomically.
    TooWideForAmd { ty: Type },
    /// The operand `role` of inline assembly should be `count` expressions, but is `given`.
    Operand { role: &'static str, count: usize, given: String },
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Architecture { arch } => {
                let cause = match arch {
                    ..70 => "has no orders or scopes, which came with sm_70",
                    _ => "is not a known architecture",
                };
                let known = list(ARCHITECTURES.iter().map(|(sm, _)| alloc::format!("sm_{sm}")));
                write!(f, "sm_{arch} {cause}: use one of {known}")
            }
            Self::TooWideForAmd { ty } => write!(
                f,
                "{ty} has 16 bytes, which AMD GPUs cannot access atomically: use a lock \
                 (`Locked<T>` in Rust)"
            ),
            Self::TooWide { ty, arch } => write!(
                f,
                "{ty} has 16 bytes, which sm_{arch} cannot access atomically: use sm_90 or newer, \
                 or a lock (`Locked<T>` in Rust)"
            ),
            Self::Type { operation, ty } => {
                let types = list(Type::ALL.iter().filter(|&&ty| operation.applies_to(ty)));
                write!(f, "{operation} does not apply to {ty}: it takes {types}")
            }
            Self::Order { operation, order } => {
                let orders = list(Order::ALL.iter().filter(|&&order| operation.takes(order)));
                write!(f, "a {operation} cannot have the order {order}: use one of {orders}")
            }
            Self::FailureOrder { order } => write!(
                f,
                "a compare-and-swap that fails writes nothing, so its failure order cannot be \
                 {order}: use one of relaxed, acquire, seq_cst"
            ),
            Self::Register { role, count, given } => write!(
                f,
                "`{role}` is \"{given}\", but must name {count} PTX register{}, none starting with \
                 `%as_`",
                if *count == 1 { "" } else { "s, with commas between" }
            ),
            Self::Operand { role, count, given } => write!(
                f,
                "`{role}` is \"{given}\", but must be {count} whole expression{}",
                if *count == 1 { "" } else { "s, with commas between" }
            ),
            Self::Log { ty } => write!(
                f,
                "a log entry cannot hold {ty}: convert it to f32, or log it in parts of up to 64 bits"
            ),
            Self::Name { what, name, valid } => {
                write!(f, "no {what} is named `{name}`: use one of {valid}")
            }
        }
    }
}

impl core::error::Error for Error {}
