//! Stand-ins for std's printing macros on the device, so that a kernel that prints on the host
//! still compiles there. The prelude gives them std's names.

/// Checks the format and its arguments, and neither evaluates nor prints them.
#[doc(hidden)]
#[macro_export]
macro_rules! __print {
    () => {
        ()
    };
    ($($format:tt)+) => {
        if false {
            let _ = ::core::format_args!($($format)+);
        }
    };
}

/// Returns its arguments, as `dbg!` does.
#[doc(hidden)]
#[macro_export]
macro_rules! __dbg {
    ($value:expr $(,)?) => {
        $value
    };
    ($($value:expr),* $(,)?) => {
        ($($value,)*)
    };
}
