//! `#[derive(Writable)]`: a struct adds nothing to its fields, so it is writable where they all are.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, Meta, Result, Token, Type, parse_quote, parse_quote_spanned};

pub(crate) fn derive(item: &DeriveInput) -> Result<TokenStream> {
    let Data::Struct(data) = &item.data else {
        let message = "only a struct can be `Writable`: make it one of atomics and slots";
        return Err(Error::new(item.ident.span(), message));
    };
    check_layout(item)?;
    let (name, value) = (&item.ident, value(item)?);
    let types: Vec<_> = data.fields.iter().map(|field| &field.ty).collect();
    let writable = quote!(::atomscope_kernel::Writable<__Space>);

    let mut generics = item.generics.clone();
    generics.params.push(parse_quote!(__Space: ::atomscope_kernel::atomscope::space::Space));
    let predicates = &mut generics.make_where_clause().predicates;
    predicates.push(parse_quote!(Self: 'static));
    for ty in &types {
        predicates.push(parse_quote_spanned!(ty.span()=> #ty: #writable));
    }
    let ((generics, _, clause), (_, args, _)) =
        (generics.split_for_impl(), item.generics.split_for_impl());

    // Lending a buffer checks the size of every type. This only says so in a better place.
    let size = value.as_ref().filter(|_| item.generics.params.is_empty()).map(|value| {
        quote_spanned! {value.span()=>
            const _: () = ::core::assert!(
                ::core::mem::size_of::<#name>() == ::core::mem::size_of::<#value>(),
                "the struct and its `value` differ in size: count its padding too",
            );
        }
    });
    // No buffer can hold the struct itself, which is not `Pod`.
    let value = value.unwrap_or_else(|| parse_quote!(Self));
    Ok(quote! {
        #size
        unsafe impl #generics #writable for #name #args #clause {
            type Value = #value;

            fn needs_native_atomics() -> bool {
                false #(|| <#types as #writable>::needs_native_atomics())*
            }
        }
    })
}

fn check_layout(item: &DeriveInput) -> Result<()> {
    let mut is_fixed = false;
    for attr in item.attrs.iter().filter(|attr| attr.path().is_ident("repr")) {
        for hint in attr.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated)? {
            if hint.path().is_ident("packed") {
                return Err(Error::new_spanned(hint, "atomics must be aligned: remove `packed`"));
            }
            is_fixed |= hint.path().is_ident("C") || hint.path().is_ident("transparent");
        }
    }
    let message = "add `#[repr(C)]`, so that the host and the device lay the struct out alike";
    is_fixed.then_some(()).ok_or_else(|| Error::new(item.ident.span(), message))
}

/// The `T` of `#[writable(value = T)]`.
fn value(item: &DeriveInput) -> Result<Option<Type>> {
    let mut value = None;
    for attr in item.attrs.iter().filter(|attr| attr.path().is_ident("writable")) {
        attr.parse_nested_meta(|meta| {
            if !meta.path.is_ident("value") {
                return Err(meta.error("expected `value = Type`"));
            }
            value = Some(meta.value()?.parse()?);
            Ok(())
        })?;
    }
    Ok(value)
}
