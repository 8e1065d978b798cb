//! The macros that export the runtime's calls.
//!
//! An argument is a word, as the driver's are, unless it is given a type: C passes a struct by
//! rules that depend on its size. Nothing in Rust calls the functions, so each is marked as used.

macro_rules! word_or {
    () => {
        usize
    };
    ($ty:ty) => {
        $ty
    };
}

macro_rules! convert {
    ($argument:ident) => {
        // SAFETY: the program follows NVIDIA's reference for this call.
        unsafe { $crate::abi::Argument::from_word($argument) }
    };
    ($argument:ident: $ty:ty) => {
        $argument
    };
}

macro_rules! export_runtime {
    ($name:ident $($suffix:ident)?, ($($argument:ident $(: $ty:ty)?),*) -> $result:ty, $run:expr) => {
        const _: () = {
            #[unsafe(export_name = concat!(stringify!($name) $(, stringify!($suffix))?))]
            unsafe extern "C" fn exported($($argument: word_or!($($ty)?)),*) -> $result {
                $(let $argument = convert!($argument $(: $ty)?);)*
                $run
            }

            #[used]
            static KEPT: unsafe extern "C" fn($(word_or!($($ty)?)),*) -> $result = exported;
        };
    };
}

/// Runs a call whose failure becomes the thread's last error.
macro_rules! fallible {
    ($name:ident, $run:expr) => {
        $crate::runtime::errors::remember($crate::exports::symbol::guard(stringify!($name), || {
            $run
        }))
    };
}

/// Calls that return no error code.
macro_rules! infallible {
    ($($name:ident($($argument:ident),*) -> $result:ty => $function:expr;)*) => {
        $(export_runtime!($name, ($($argument),*) -> $result, $function($($argument),*));)*
    };
}

macro_rules! without_driver {
    ($($name:ident($($argument:ident $(: $ty:ty)?),*) => $function:expr;)*) => {$(
        export_runtime!($name, ($($argument $(: $ty)?),*) -> i32, fallible!($name, $function($($argument),*)));
    )*};
}

/// `$open` gives the session. `+ _ptsz` or `+ _ptds` is as in the driver's table.
macro_rules! with_driver {
    ($open:path: $($name:ident $arguments:tt $(+ $suffix:ident)? => $function:expr;)*) => {$(
        with_driver!(@ $open, $name, false, $arguments, $function);
        $(with_driver!(@ $open, $name $suffix, true, $arguments, $function);)?
    )*};
    (@ $open:path, $name:ident $($suffix:ident)?, $per_thread:literal, ($($argument:ident $(: $ty:ty)?),*), $function:expr) => {
        export_runtime!(
            $name $($suffix)?,
            ($($argument $(: $ty)?),*) -> i32,
            fallible!($name, $function(&mut $open($per_thread)? $(, $argument)*))
        );
    };
}
