//! `#[derive(Param)]`: a struct is sent field by field, so its own layout never matters.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{Data, DeriveInput, Error, GenericParam, Generics, Member, Result, Type, parse_quote};

use crate::types;

struct Struct<'a> {
    item: &'a DeriveInput,
    fields: &'a syn::Fields,
    members: Vec<Member>,
    /// The fields' types, with lifetimes erased.
    types: Vec<Type>,
    /// The type and const parameters, with the bounds that the fields need.
    generics: Generics,
    borrows: bool,
}

pub(crate) fn derive(item: &DeriveInput) -> Result<TokenStream> {
    let Data::Struct(data) = &item.data else {
        let message =
            "only a struct can be a kernel parameter: pass an integer or a `bool` instead";
        return Err(Error::new(item.ident.span(), message));
    };
    let input = Struct::new(item, &data.fields);
    if input.borrows && !matches!(data.fields, syn::Fields::Named(_)) {
        return Err(Error::new(item.ident.span(), "a parameter that borrows needs named fields"));
    }
    let param = input.param();
    let argument = if input.borrows { input.twin() } else { input.plain() };
    Ok(quote!(#param #argument))
}

impl<'a> Struct<'a> {
    fn new(item: &'a DeriveInput, fields: &'a syn::Fields) -> Self {
        let types: Vec<_> = fields.iter().map(|field| types::erase_lifetimes(&field.ty)).collect();
        let borrows = item.generics.lifetimes().next().is_some();
        let generics = types::sendable(&item.generics, &types);
        Self { item, fields, members: fields.members().collect(), types, generics, borrows }
    }

    /// The struct's type with `lifetime` for each of its lifetimes.
    fn with_lifetime(&self, lifetime: &TokenStream) -> TokenStream {
        let name = &self.item.ident;
        let args = self.item.generics.params.iter().map(|param| match param {
            GenericParam::Lifetime(_) => lifetime.clone(),
            GenericParam::Type(syn::TypeParam { ident, .. })
            | GenericParam::Const(syn::ConstParam { ident, .. }) => quote!(#ident),
        });
        quote!(#name<#(#args),*>)
    }

    fn param(&self) -> TokenStream {
        let Self { members, types, .. } = self;
        let private = quote!(::atomscope_kernel::__private);
        let (generics, _, clause) = self.generics.split_for_impl();
        let (name, erased) = (&self.item.ident, self.with_lifetime(&quote!('static)));
        let in_kernel = self.with_lifetime(&quote!('__launch));
        let locals: Vec<_> = (0..types.len()).map(|i| format_ident!("__field{i}")).collect();
        let head = types.iter().rfold(quote!(()), |rest, ty| {
            quote!(#private::Pair<#private::Pair<#private::Head<#ty>, #private::Tail<#ty>>, #rest>)
        });
        let pattern = locals.iter().rfold(quote!(()), |rest, f| quote!(#private::Pair(#f, #rest)));
        quote! {
            unsafe impl #generics ::atomscope_kernel::Param for #erased #clause {
                type Head = #head;
                type Tail = ();
                type InKernel<'__launch> = #in_kernel;

                #[inline(always)]
                #[allow(unused_unsafe)]
                unsafe fn assemble<'__launch>(#pattern: Self::Head, (): ()) -> Self::InKernel<'__launch>
                where
                    '__launch: '__launch,
                {
                    unsafe {
                        #name {
                            #(#members: <#types as ::atomscope_kernel::Param>::assemble::<'__launch>(
                                #locals.0, #locals.1,
                            ),)*
                        }
                    }
                }
            }
        }
    }

    /// A struct that borrows nothing is its own argument.
    fn plain(&self) -> TokenStream {
        let private = quote!(::atomscope_kernel::__private);
        let (generics, _, clause) = self.generics.split_for_impl();
        let ty = self.with_lifetime(&quote!('static));
        let head = self.members.iter().rfold(quote!(()), |rest, member| {
            quote! {
                #private::Pair(#private::Pair(::atomscope_kernel::Plain::head(self.#member), ()), #rest)
            }
        });
        quote! {
            unsafe impl #generics ::atomscope_kernel::Plain for #ty #clause {
                fn head(self) -> Self::Head {
                    #head
                }
            }
        }
    }

    /// A struct that borrows gets a twin for the host, which has an argument in each field.
    fn twin(&self) -> TokenStream {
        let Self { members, types, .. } = self;
        let private = quote!(::atomscope_kernel::__private);
        let (vis, name) = (&self.item.vis, &self.item.ident);
        let twin = format_ident!("{name}Args");
        let erased = self.with_lifetime(&quote!('static));
        let args: Vec<_> = (0..types.len()).map(|i| format_ident!("Arg{i}")).collect();
        let field_vis = self.fields.iter().map(|field| &field.vis);
        let field_docs = members.iter().map(|m| format!("The argument for `{}`.", quote!(#m)));
        let doc = format!("What the host passes for a kernel parameter of type `{name}`.");

        let mut generics = self.generics.clone();
        generics.params.insert(0, parse_quote!('__call));
        for (arg, ty) in args.iter().zip(types) {
            generics.params.push(parse_quote!(#arg: ::atomscope_kernel::Arg<'__call, #ty>));
        }
        let (generics, _, clause) = generics.split_for_impl();
        let locals: Vec<_> = (0..types.len()).map(|i| format_ident!("__field{i}")).collect();
        let head = locals.iter().rfold(
            quote!(()),
            |rest, field| quote!(#private::Pair(#private::Pair(#field.0, #field.1), #rest)),
        );
        let name_of =
            |field: &syn::Field| field.ident.as_ref().map(|name| format!(".{}", name.unraw()));
        let suffixes = self.fields.iter().filter_map(name_of);
        let bind = quote! {
            unsafe impl #generics ::atomscope_kernel::Arg<'__call, #erased> for #twin<#(#args),*>
            #clause
            {
                fn bind(self, __args: &mut #private::Arguments<'__call>) -> #private::Sent<#erased> {
                    #(let #locals = __args.part::<#types>(#suffixes, self.#members);)*
                    (#head, ())
                }
            }
        };
        quote! {
            #[doc = #doc]
            #[derive(Clone, Copy, Debug)]
            #[allow(dead_code)]
            #vis struct #twin<#(#args),*> {
                #(#[doc = #field_docs] #field_vis #members: #args,)*
            }

            #private::builds! { host { #bind } device {} }
        }
    }
}
