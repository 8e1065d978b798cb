//! Writes a kernel's two halves: a function that makes a `Call` on the host, and PTX entries.
//!
//! Both go through one generated function, `__thread`, which turns the parameters as they were
//! sent into references that live only as long as the `Ctx`, and calls the body.

use std::hash::{DefaultHasher, Hash, Hasher};

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{GenericParam, Generics, Ident, Type, Visibility, parse_quote};

use crate::opening;
use crate::signature::{Kernel, Kind, Parameter};
use crate::types::bare;

pub(crate) fn kernel(kernel: &Kernel) -> TokenStream {
    let (marker, host, device) = (marker(kernel), host(kernel), device(kernel));
    let private = private();
    quote!(#marker #private::builds! { host { #host } device { #device } })
}

fn private() -> TokenStream {
    quote!(::atomscope_kernel::__private)
}

fn generic_names(generics: &Generics) -> Vec<&Ident> {
    let names = generics.params.iter().filter_map(|param| match param {
        GenericParam::Type(param) => Some(&param.ident),
        GenericParam::Const(param) => Some(&param.ident),
        GenericParam::Lifetime(_) => None,
    });
    names.collect()
}

/// The type as which a parameter is sent. Shared memory of a fixed size sends nothing.
fn sent_type(param: &Parameter) -> Option<Type> {
    match &param.kind {
        Kind::Passed(ty) => Some(ty.clone()),
        Kind::Shared { slice, .. } => slice.then(|| parse_quote!(usize)),
    }
}

/// Each parameter that is sent: its type, and the names of its head and tail.
fn sent(kernel: &Kernel) -> (Vec<Type>, Vec<Ident>, Vec<Ident>) {
    let params = kernel.params.iter().enumerate();
    params.filter_map(|(i, param)| Some((sent_type(param)?, head(i), tail(i)))).collect()
}

fn head(index: usize) -> Ident {
    format_ident!("__head{index}")
}

fn tail(index: usize) -> Ident {
    format_ident!("__tail{index}")
}

/// The shared parameters in the order of their memory. Those of a fixed size come first, so that
/// their addresses are constants.
fn shared(kernel: &Kernel) -> Vec<(usize, &Type, bool, bool)> {
    let params = kernel.params.iter().enumerate();
    let mut shared: Vec<_> = params
        .filter_map(|(i, param)| match &param.kind {
            Kind::Shared { cell, slice, zeroed, .. } => Some((i, cell, *slice, *zeroed)),
            Kind::Passed(_) => None,
        })
        .collect();
    shared.sort_by_key(|&(_, _, slice, _)| slice);
    shared
}

fn has_cluster_memory(kernel: &Kernel) -> bool {
    kernel.params.iter().any(|param| matches!(param.kind, Kind::Shared { cluster: true, .. }))
}

/// A constant hash of every parameter's layout, and of the shared memory's.
fn signature(kernel: &Kernel) -> TokenStream {
    let private = private();
    let parts = kernel.params.iter().map(|param| match &param.kind {
        Kind::Passed(ty) => quote!(#private::Pair<#private::Head<#ty>, #private::Tail<#ty>>),
        Kind::Shared { cell, cluster: true, .. } => quote!([*const #cell; 2]),
        Kind::Shared { cell, slice: true, .. } => quote!([*const #cell; 0]),
        Kind::Shared { cell, .. } => quote!([*const #cell; 1]),
    });
    let all = parts.rfold(quote!(()), |rest, part| quote!(#private::Pair<#part, #rest>));
    let parameters = quote!(<#all as #private::Wire>::SIGNATURE);
    block(kernel).map_or(parameters.clone(), |block| quote!(#block.sign(#parameters)))
}

/// The constant for `block = ...`. The numbers may be of any integer type.
fn block(kernel: &Kernel) -> Option<TokenStream> {
    let (private, [x, y, z]) = (private(), kernel.block.as_ref()?);
    let new = quote_spanned!(x.span()=> #private::FixedBlock::new);
    Some(quote!((const {
        #[allow(unused_parens, trivial_numeric_casts, clippy::unnecessary_cast)]
        let size = #new((#x) as usize, (#y) as usize, (#z) as usize);
        size
    })))
}

/// The user's function, and `__thread`.
fn body(kernel: &Kernel, mut function: syn::ItemFn) -> TokenStream {
    let private = private();
    function.attrs.clear();
    function.vis = Visibility::Inherited;
    let name = &function.sig.ident;
    let generics = &kernel.generics;
    let (names, bounds, clause) =
        (generic_names(generics), &generics.params, &generics.where_clause);
    let (types, heads, tails) = sent(kernel);

    let carved = shared(kernel).into_iter().map(|(i, cell, slice, zeroed)| {
        let (local, len) = (format_ident!("__shared{i}"), head(i));
        match slice {
            true => quote!(let #local = __memory.slice::<#cell>(#len, #zeroed);),
            false => quote!(let #local = __memory.one::<#cell>(#zeroed);),
        }
    });
    let args = kernel.params.iter().enumerate().map(|(i, param)| {
        let (head, tail, local) = (head(i), tail(i), format_ident!("__shared{i}"));
        match &param.kind {
            Kind::Passed(ty) => quote! {
                <#ty as ::atomscope_kernel::Param>::assemble::<'__launch>(#head, #tail)
            },
            Kind::Shared { cluster: true, .. } => {
                quote!(::atomscope_kernel::ClusterShared::new(__ctx, #local))
            }
            Kind::Shared { .. } => quote!(#local),
        }
    });
    let run = quote!(#name::<#(#names),*>(__ctx, #(#args),*));
    let run = match has_cluster_memory(kernel) {
        true => quote! {
            let __departures = __memory.slice::<#private::Departures>(1, true);
            #(#carved)*
            __memory.finish_in_cluster();
            #run;
            #private::depart(::atomscope_kernel::ClusterShared::new(__ctx, __departures))
        },
        false => quote!(#(#carved)* __memory.finish(); #run),
    };
    // In a dependency's device build, nothing else uses a constant that gives the block's size.
    let block = block(kernel).into_iter();
    quote! {
        #[inline(always)]
        #function

        #[inline(always)]
        #[allow(unused_mut, clippy::too_many_arguments)]
        unsafe fn __thread<'__launch, #bounds>(
            __ctx: ::atomscope_kernel::Ctx<'__launch>,
            #(#heads: #private::Head<#types>, #tails: #private::Tail<#types>,)*
        ) #clause {
            #(let _ = #block;)*
            unsafe {
                let mut __memory = #private::SharedMemory::new(__ctx);
                #run
            }
        }
    }
}

fn marker_name(kernel: &Kernel) -> Ident {
    let ident = &kernel.function.sig.ident;
    let words = ident.unraw().to_string();
    let capital = |word: &str| {
        let mut letters = word.chars();
        letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect::<String>()
    };
    let camel: String = words.split('_').map(capital).collect();
    format_ident!("{camel}Kernel", span = ident.span())
}

/// For a generic kernel, a type that implements `Instance` for the listed arguments alone.
fn marker(kernel: &Kernel) -> Option<TokenStream> {
    if kernel.generics.params.is_empty() {
        return None;
    }
    let (vis, name) = (&kernel.function.vis, marker_name(kernel));
    let params = kernel.generics.params.iter().map(|param| match param {
        GenericParam::Const(syn::ConstParam { ident, ty, .. }) => quote!(const #ident: #ty),
        GenericParam::Type(syn::TypeParam { ident, .. }) => quote!(#ident),
        GenericParam::Lifetime(param) => quote!(#param),
    });
    let types = kernel.generics.type_params().map(|param| &param.ident);
    let instances = kernel.entries.iter().map(|(instance, entry)| {
        let args = &instance.0;
        quote! {
            unsafe impl ::atomscope_kernel::Instance for #name<#(#args),*> {
                const ENTRY: &'static str = #entry;
            }
        }
    });
    let doc = format!(
        "Implements `Instance` for the generic arguments that the kernel `{}` was compiled for.",
        kernel.function.sig.ident
    );
    Some(quote! {
        #[doc = #doc]
        #[derive(Debug)]
        #[allow(dead_code)]
        #vis struct #name<#(#params),*>(::core::marker::PhantomData<(#(#types,)*)>);
        #(#instances)*
    })
}

fn host(kernel: &Kernel) -> TokenStream {
    let private = private();
    let syn::ItemFn { attrs, vis, sig, .. } = &kernel.function;
    let (name, safety) = (&sig.ident, &sig.safety);
    let inner = &kernel.generics;
    let (names, bounds, inner_clause) = (generic_names(inner), &inner.params, &inner.where_clause);

    let mut outer = inner.clone();
    let entry = if names.is_empty() {
        let entry = &kernel.entries[0].1;
        quote!(#entry)
    } else {
        let marker = marker_name(kernel);
        let predicates = &mut outer.make_where_clause().predicates;
        predicates.push(parse_quote!(#marker<#(#names),*>: ::atomscope_kernel::Instance));
        quote!(<#marker<#(#names),*> as ::atomscope_kernel::Instance>::ENTRY)
    };
    let outer_clause = &outer.where_clause;

    let inputs = kernel.params.iter().filter_map(|Parameter { name, kind }| match kind {
        Kind::Passed(ty) => {
            Some(quote_spanned!(ty.span()=> #name: impl ::atomscope_kernel::Arg<'call, #ty>))
        }
        Kind::Shared { slice, .. } => slice.then(|| quote!(#name: usize)),
    });
    let pushed = kernel.params.iter().filter_map(|param| {
        let (name, ty) = (&param.name, sent_type(param)?);
        let label = name.unraw().to_string();
        Some(quote!(__args.push::<#ty>(#label, #name);))
    });
    let reserved = shared(kernel).into_iter().map(|(i, cell, slice, _)| {
        let name = &kernel.params[i].name;
        let (len, element) = match bare(cell) {
            _ if slice => (quote!(#name), cell),
            Type::Array(array) => (quote!(1), &*array.elem),
            _ => (quote!(1), cell),
        };
        let label = name.unraw().to_string();
        quote!(__args.reserve_shared::<#cell, #element>(#label, #len);)
    });
    let departures = has_cluster_memory(kernel)
        .then(|| quote!(__args.reserve_shared::<#private::Departures, u32>("departures", 1);));
    let (types, heads, tails) = sent(kernel);
    let block = block(kernel).into_iter();
    let body = body(kernel, opening::in_rounds(&kernel.function, &private));
    let (unique, signature) = (unique_names(kernel), signature(kernel));
    quote! {
        #(#attrs)*
        #[allow(clippy::too_many_arguments, clippy::multiple_bound_locations)]
        #vis #safety fn #name<'call, #bounds>(#(#inputs),*) -> ::atomscope_kernel::Call<'call>
        #outer_clause
        {
            let mut __args = #private::Arguments::new();
            #(__args.fix_block #block;)*
            #departures
            #(#reserved)*
            #(#pushed)*
            {
                #body
                #unique

                unsafe fn __threads<#bounds>(__runner: #private::Runner<'_>) #inner_clause {
                    let mut __reader = __runner.arguments();
                    #(
                        let #heads = __reader.read::<#private::Head<#types>>();
                        let #tails = __reader.read::<#private::Tail<#types>>();
                    )*
                    #private::run_threads(__runner, |__ctx| unsafe {
                        __thread::<#(#names),*>(__ctx, #(#heads, #tails),*)
                    });
                }

                let __module = &crate::__add_embed_ptx_to_the_crate_root::PTX;
                unsafe { __args.finish(__module, #entry, #signature, __threads::<#(#names),*>) }
            }
        }
    }
}

/// Two kernels with one entry name would launch each other's PTX. These implementations conflict
/// if that happens, even where one kernel exists only on the host, as under `#[cfg(test)]`.
fn unique_names(kernel: &Kernel) -> TokenStream {
    let claims = kernel.entries.iter().map(|(_, entry)| {
        let mut hasher = DefaultHasher::new();
        entry.hash(&mut hasher);
        let hash = hasher.finish();
        quote! {
            #[allow(non_local_definitions)]
            impl crate::__add_embed_ptx_to_the_crate_root::KernelNamesMustDiffer<#hash> for () {}
        }
    });
    claims.collect()
}

fn device(kernel: &Kernel) -> TokenStream {
    let private = private();
    let syn::ItemFn { attrs, vis, sig, .. } = &kernel.function;
    let name = &sig.ident;
    let attrs = attrs.iter().filter(|attr| !attr.path().is_ident("expect"));
    let (types, heads, tails) = sent(kernel);
    let address = if block(kernel).is_some() { quote!(aligned_address) } else { quote!(address) };
    let (head_types, received): (Vec<_>, Vec<_>) = (types.iter().zip(&heads))
        .map(|(ty, head)| match bare(ty) {
            Type::Reference(_) => {
                (quote!(#private::Lent<'_, #private::Head<#ty>>), quote!(#private::#address(#head)))
            }
            _ => (quote!(#private::Head<#ty>), quote!(#head)),
        })
        .unzip();
    let bounds = block(kernel).map(|block| quote!(block: #block,));
    let enter = block(kernel).unwrap_or(quote!((#private::FixedBlock::NONE)));
    let entries = kernel.entries.iter().map(|(instance, entry)| {
        let (args, signature) = (&instance.0, signature(kernel));
        // The parameters' types mention the generic names, so give those their values here.
        let aliases = kernel.generics.params.iter().zip(args).map(|(param, arg)| match param {
            GenericParam::Const(syn::ConstParam { ident, ty, .. }) => {
                quote!(const #ident: #ty = #arg;)
            }
            GenericParam::Type(syn::TypeParam { ident, .. }) => quote!(type #ident = #arg;),
            GenericParam::Lifetime(_) => quote!(),
        });
        // A dependency's kernels stay out of this crate's PTX: it has its own.
        quote! {
            #[cfg(atomscope_root)]
            const _: () = {
                #(#aliases)*
                #private::entry! {
                    name: #entry,
                    signature: #signature,
                    #bounds
                    fn(#(#heads: #head_types, #tails: #private::Tail<#types>,)*) {
                        __thread::<#(#args),*>(#private::enter #enter, #(#received, #tails),*)
                    }
                }
            };
        }
    });
    let body = body(kernel, kernel.function.clone());
    // The function exists so that a `use` of the kernel's name compiles for the device too.
    quote! {
        #(#attrs)*
        #[allow(dead_code, unexpected_cfgs)]
        #[allow(clippy::too_many_arguments, clippy::multiple_bound_locations)]
        #vis fn #name() {
            #body
            #(#entries)*
        }
    }
}
