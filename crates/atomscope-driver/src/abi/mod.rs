//! The types that arguments arrive as, and the codes that go back.
//!
//! Every argument of the driver's interface is an integer, a pointer or a struct of eight bytes, so
//! on 64-bit Linux each takes one register or stack slot. A symbol therefore takes words, and
//! [`Argument`] turns each into the type that the function behind it asks for. Pointers become the
//! checked types of [`pointer`], so those functions are safe code.

mod argument;
mod code;
mod pointer;

pub(crate) use argument::Argument;
pub(crate) use code::{Code, Result};
pub(crate) use pointer::{Pointer, Text, Untyped};
