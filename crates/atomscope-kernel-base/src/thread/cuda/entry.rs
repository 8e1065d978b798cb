//! How a function becomes a PTX entry.

/// Defines the entry called `$name`. Comments in its PTX carry the hash of its parameters, its
/// crate, and the size of block from which `atomscope-build` writes the launch bounds: Rust has no
/// way to.
#[doc(hidden)]
#[macro_export]
macro_rules! __entry {
    (
        name: $name:literal,
        signature: $signature:expr,
        $(block: $block:expr,)?
        fn($($parameters:tt)*) $body:block
    ) => {
        #[unsafe(export_name = $name)]
        #[allow(improper_ctypes_definitions)]
        unsafe extern "ptx-kernel" fn __entry($($parameters)*) {
            unsafe {
                ::core::arch::asm!(
                    ::core::concat!("// atomscope signature ", $name, " {}"),
                    ::core::concat!("// atomscope module ", ::core::module_path!()),
                    const $signature,
                    options(nomem, nostack),
                );
                $(::core::arch::asm!(
                    "// atomscope block {}, {}, {}",
                    const $block.dim().x,
                    const $block.dim().y,
                    const $block.dim().z,
                    options(nomem, nostack),
                );)?
                $body
            }
        }
    };
}
