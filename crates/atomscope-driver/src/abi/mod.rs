//! The C boundary: the exported symbols, and the types that arguments arrive as.
//!
//! Every argument of the driver's interface is an integer, a pointer or a struct of eight bytes, so
//! on 64-bit Linux each takes one register or stack slot. A symbol therefore takes words, and
//! [`Argument`] turns each into the type that the function behind it asks for. Pointers become the
//! checked types of [`pointer`], so those functions are safe code.

mod code;
mod lookup;
mod pointer;
mod table;
mod unsupported;

use std::panic::{AssertUnwindSafe, catch_unwind};

pub(crate) use code::{Code, Result};
pub(crate) use pointer::{Pointer, Text, Untyped};

use crate::driver::report;

/// The version of CUDA whose interface this is: 13.0.
pub(crate) const VERSION: i32 = 13_000;

/// A type that a C caller passes in one word.
pub(crate) trait Argument {
    /// # Safety
    ///
    /// The word must be what NVIDIA's reference asks of this argument, for the whole call.
    unsafe fn from_word(word: usize) -> Self;
}

macro_rules! integer_arguments {
    ($($ty:ty),*) => {$(
        impl Argument for $ty {
            unsafe fn from_word(word: usize) -> Self {
                word as Self
            }
        }
    )*};
}
integer_arguments!(u8, u16, u32, i32, u64, usize);

/// A function of the program's, or `None` for a null pointer.
macro_rules! callback_arguments {
    ($(($($parameter:ty),*) -> $result:ty),*) => {$(
        impl Argument for Option<extern "C" fn($($parameter),*) -> $result> {
            unsafe fn from_word(word: usize) -> Self {
                // SAFETY: the caller passes null or a function of this type.
                unsafe { std::mem::transmute(std::ptr::with_exposed_provenance::<()>(word)) }
            }
        }
    )*};
}
callback_arguments!((usize) -> (), (u64, i32, usize) -> (), (i32) -> usize);

/// An exported function.
struct Symbol {
    name: &'static str,
    /// The first version of CUDA in which the base name means this function.
    since: i32,
    address: fn() -> usize,
}

/// Runs one call, and keeps a panic from reaching the caller.
fn guard(name: &str, call: impl FnOnce() -> Result) -> i32 {
    let result = catch_unwind(AssertUnwindSafe(call)).unwrap_or_else(|_| Err(report::bug(name)));
    result.map_or_else(|code| code.0, |()| 0)
}

#[cfg(test)]
mod tests {
    use super::{Code, guard};

    #[test]
    fn a_panic_becomes_an_error_code() {
        assert_eq!(guard("cuPlanted", || panic!("planted")), Code::UNKNOWN.0);
    }
}
