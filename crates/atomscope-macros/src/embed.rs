//! `embed_ptx!`: the one copy of a crate's PTX that all its kernels share.

use proc_macro2::TokenStream;
use quote::quote;

const NOT_A_LIBRARY: &str = "only a package's library is compiled for the device: move the kernel \
     and `embed_ptx!()` to src/lib.rs";
const NO_BUILD_SCRIPT: &str = "the crate has no build script that compiles its kernels: add \
     atomscope-build to [build-dependencies], and `fn main() { atomscope_build::build() }` as build.rs";

pub(crate) fn ptx() -> TokenStream {
    let is_set = |name| std::env::var_os(name).is_some();
    let none =
        |why| quote!(::core::result::Result::Err(#why), &[("", ::core::result::Result::Err(#why))]);
    // Every target of a package sees the library's PTX. A kernel in another target must not be
    // launched as a library kernel that happens to have its name.
    let images = if is_set("CARGO_BIN_NAME") || is_set("CARGO_TARGET_TMPDIR") {
        none(NOT_A_LIBRARY)
    } else if is_set("ATOMSCOPE_PTX") {
        quote!(
            ::core::include!(::core::env!("ATOMSCOPE_PTX")),
            ::core::include!(::core::env!("ATOMSCOPE_CODE_OBJECTS"))
        )
    } else {
        none(NO_BUILD_SCRIPT)
    };
    let host = quote! {
        /// The PTX of this crate's kernels.
        pub static PTX: ::atomscope_kernel::Module = ::atomscope_kernel::__private::embed(::core::module_path!(), #images);

        // Kernels refer to this module, so its name is the error that a crate without it gets.
        #[allow(dead_code, unused_imports)]
        mod __add_embed_ptx_to_the_crate_root {
            pub(crate) use super::PTX;
            pub(crate) trait KernelNamesMustDiffer<const HASH: u64> {}
        }
    };
    quote!(::atomscope_kernel::__private::builds! { host { #host } device {} })
}
