//! The procedural macros of `atomscope-kernel`, which re-exports and documents them.
//!
//! This crate owns syntax only. What a parameter means, and everything that makes a launch sound,
//! is decided by traits in `atomscope-kernel`. It depends on no other atomscope crate.

mod embed;
mod expand;
mod opening;
mod options;
mod param;
mod signature;
mod types;
mod writable;

use proc_macro::TokenStream;

/// Implemented in `atomscope-macros`; use it through `atomscope-kernel`.
#[proc_macro_attribute]
pub fn kernel(options: TokenStream, function: TokenStream) -> TokenStream {
    let options = syn::parse_macro_input!(options with options::Options::parse);
    let function = syn::parse_macro_input!(function);
    finish(signature::Kernel::new(options, function).map(|kernel| expand::kernel(&kernel)))
}

/// Implemented in `atomscope-macros`; use it through `atomscope-kernel`.
#[proc_macro_derive(Param)]
pub fn derive_param(item: TokenStream) -> TokenStream {
    finish(param::derive(&syn::parse_macro_input!(item)))
}

/// Implemented in `atomscope-macros`; use it through `atomscope-kernel`.
#[proc_macro_derive(Writable, attributes(writable))]
pub fn derive_writable(item: TokenStream) -> TokenStream {
    finish(writable::derive(&syn::parse_macro_input!(item)))
}

/// Implemented in `atomscope-macros`; use it through `atomscope-kernel`.
#[proc_macro]
pub fn embed_ptx(input: TokenStream) -> TokenStream {
    syn::parse_macro_input!(input as syn::parse::Nothing);
    embed::ptx().into()
}

fn finish(result: syn::Result<proc_macro2::TokenStream>) -> TokenStream {
    result.unwrap_or_else(syn::Error::into_compile_error).into()
}
