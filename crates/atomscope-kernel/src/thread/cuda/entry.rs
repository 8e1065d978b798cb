//! How a function becomes a PTX entry.

/// Defines the entry called `$name`, whose PTX carries the hash of its parameters in a comment.
#[doc(hidden)]
#[macro_export]
macro_rules! __entry {
    (name: $name:literal, signature: $signature:expr, fn($($parameters:tt)*) $body:block) => {
        #[unsafe(export_name = $name)]
        #[allow(improper_ctypes_definitions)]
        unsafe extern "ptx-kernel" fn __entry($($parameters)*) {
            unsafe {
                ::core::arch::asm!(
                    ::core::concat!("// atomscope signature ", $name, " {}"),
                    const $signature,
                    options(nomem, nostack),
                );
                $body
            }
        }
    };
}
