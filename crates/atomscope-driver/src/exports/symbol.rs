//! An exported function, and the macros that make one.

use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::abi::Result;
use crate::driver::report;

pub(super) struct Symbol {
    pub name: &'static str,
    /// The first version of CUDA in which the base name means this function.
    pub since: u32,
    pub address: fn() -> usize,
}

/// Runs one call, and keeps a panic from reaching the caller.
pub(super) fn guard(name: &str, call: impl FnOnce() -> Result) -> i32 {
    let result = catch_unwind(AssertUnwindSafe(call)).unwrap_or_else(|_| Err(report::bug(name)));
    result.map_or_else(|code| code.0, |()| 0)
}

macro_rules! export {
    ($name:ident $($suffix:ident)?, $since:literal, ($($argument:ident),*), $run:expr) => {{
        const NAME: &str = concat!(stringify!($name) $(, stringify!($suffix))?);

        #[unsafe(export_name = concat!(stringify!($name) $(, stringify!($suffix))?))]
        unsafe extern "C" fn exported($($argument: usize),*) -> i32 {
            // SAFETY: the program follows NVIDIA's reference for this call.
            $(let $argument = unsafe { $crate::abi::Argument::from_word($argument) };)*
            $crate::exports::symbol::guard(NAME, || {
                $crate::driver::version::require_call(NAME, $since)?;
                $run
            })
        }

        Symbol { name: NAME, since: $since, address: || (exported as *const ()).expose_provenance() }
    }};
}

macro_rules! without_session {
    ($($name:ident($($argument:ident),*) $since:literal => $function:expr;)*) => {
        &[$(export!($name, $since, ($($argument),*), $function($($argument),*))),*]
    };
}

#[cfg(test)]
mod tests {
    use super::guard;
    use crate::abi::Code;

    #[test]
    fn a_panic_becomes_an_error_code() {
        assert_eq!(guard("cuPlanted", || panic!("planted")), Code::UNKNOWN.0);
    }
}
