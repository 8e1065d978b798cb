//! Reads a kernel's signature, and refuses what cannot be a kernel.

use quote::format_ident;
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Error, FnArg, Generics, Ident, ItemFn, Meta, Pat, PatType, Result, Type};

use crate::options::{Instance, Options};
use crate::types::{self, bare};

/// Functions that compiled code may call by name, which an entry would replace.
const RESERVED: &[&str] =
    &["bcmp", "free", "malloc", "memcmp", "memcpy", "memmove", "memset", "strlen", "vprintf"];

pub(crate) struct Kernel {
    /// The function as written, less its `#[shared]` attributes.
    pub(crate) function: ItemFn,
    /// The parameters after the `Ctx`.
    pub(crate) params: Vec<Parameter>,
    /// The type and const parameters, with the bounds that sending needs.
    pub(crate) generics: Generics,
    /// Each instantiation with its entry's name. A kernel that is not generic has one.
    pub(crate) entries: Vec<(Instance, String)>,
    pub(crate) block: Option<[syn::Expr; 3]>,
}

pub(crate) struct Parameter {
    pub(crate) name: Ident,
    pub(crate) kind: Kind,
}

pub(crate) enum Kind {
    /// Passed by the caller. The type's lifetimes are erased.
    Passed(Type),
    /// In shared memory: one `cell`, or a slice of them whose length the caller passes. With
    /// `cluster`, it is a `ClusterShared`.
    Shared { cell: Type, slice: bool, zeroed: bool, cluster: bool },
}

impl Kernel {
    pub(crate) fn new(mut options: Options, mut function: ItemFn) -> Result<Self> {
        check_qualifiers(&function)?;
        let is_unsafe = matches!(function.sig.safety, syn::Safety::Unsafe(_));
        let params: Vec<_> = (function.sig.inputs.iter_mut().skip(1).enumerate())
            .map(|(index, input)| parameter(index, input, is_unsafe))
            .collect::<Result<_>>()?;
        let passed = params.iter().filter_map(|param| match &param.kind {
            Kind::Passed(ty) => Some(ty),
            Kind::Shared { .. } => None,
        });
        let generics = types::sendable(&function.sig.generics, passed);
        let block = options.block.take();
        let entries = entries(options, &function.sig.ident, generics.params.len())?;
        Ok(Self { function, params, generics, entries, block })
    }
}

fn check_qualifiers(function: &ItemFn) -> Result<()> {
    let sig = &function.sig;
    if sig.constness.is_some() || sig.asyncness.is_some() || sig.abi.is_some() {
        return Err(Error::new_spanned(sig, "a kernel cannot be `const`, `async` or `extern`"));
    }
    if let syn::ReturnType::Type(_, ty) = &sig.output {
        return Err(Error::new_spanned(ty, "a kernel returns nothing: write results to a buffer"));
    }
    match sig.inputs.first() {
        Some(FnArg::Typed(first)) if is_ctx(&first.ty) => Ok(()),
        _ => Err(Error::new(sig.paren_token.span.join(), "a kernel's first parameter is `t: Ctx`")),
    }
}

fn is_ctx(ty: &Type) -> bool {
    matches!(bare(ty), Type::Path(ty) if ty.path.segments.last().is_some_and(|s| s.ident == "Ctx"))
}

fn parameter(index: usize, input: &mut FnArg, is_unsafe: bool) -> Result<Parameter> {
    let FnArg::Typed(input) = input else {
        return Err(Error::new_spanned(input, "a kernel is a free function"));
    };
    let name = match &*input.pat {
        Pat::Ident(pat) => pat.ident.clone(),
        _ => format_ident!("__arg{index}"),
    };
    let kind = match take_shared(input)? {
        Some(zeroed) => shared(&input.ty, zeroed)?,
        None => passed(&input.ty, is_unsafe)?,
    };
    Ok(Parameter { name, kind })
}

/// Removes `#[shared]` or `#[shared(uninit)]`, and says whether the memory is to be zeroed.
fn take_shared(input: &mut PatType) -> Result<Option<bool>> {
    if let Some(cfg) = input.attrs.iter().find(|attr| attr.path().is_ident("cfg")) {
        let message = "a kernel has the same parameters on the host and the device: no `#[cfg]`";
        return Err(Error::new_spanned(cfg, message));
    }
    let Some(at) = input.attrs.iter().position(|attr| attr.path().is_ident("shared")) else {
        return Ok(None);
    };
    match input.attrs.remove(at).meta {
        Meta::Path(_) => Ok(Some(true)),
        Meta::List(list) if list.tokens.to_string() == "uninit" => Ok(Some(false)),
        other => Err(Error::new_spanned(other, "expected `#[shared]` or `#[shared(uninit)]`")),
    }
}

/// The `W` of `ClusterShared<'_, W>`.
fn cluster_cell(ty: &Type) -> Option<&Type> {
    let Type::Path(ty) = bare(ty) else { return None };
    let last = ty.path.segments.last().filter(|last| last.ident == "ClusterShared")?;
    let syn::PathArguments::AngleBracketed(arguments) = &last.arguments else { return None };
    match arguments.args.last()? {
        syn::GenericArgument::Type(cell) => Some(cell),
        _ => None,
    }
}

fn shared(ty: &Type, zeroed: bool) -> Result<Kind> {
    if let Some(cell) = cluster_cell(ty) {
        return Ok(Kind::Shared { cell: cell.clone(), slice: true, zeroed, cluster: true });
    }
    match bare(ty) {
        Type::Reference(reference) if reference.mutability.is_none() => {
            Ok(match bare(&reference.elem) {
                Type::Slice(of) => {
                    Kind::Shared { cell: (*of.elem).clone(), slice: true, zeroed, cluster: false }
                }
                cell => Kind::Shared { cell: cell.clone(), slice: false, zeroed, cluster: false },
            })
        }
        _ => Err(Error::new_spanned(
            ty,
            "a `#[shared]` parameter is a `&` reference, such as `&[Atomic<u32, Shared>; 256]`, \
             or `&[Atomic<u32, Shared>]` to give the length at launch",
        )),
    }
}

fn passed(ty: &Type, is_unsafe: bool) -> Result<Kind> {
    let message = match bare(ty) {
        Type::Ptr(_) if !is_unsafe => "only an `unsafe fn` kernel takes a raw pointer",
        Type::Reference(reference) if reference.mutability.is_some() => {
            "every thread gets this parameter, so it cannot be `&mut`: \
             write through `&[Slot<T>]` or `&[Atomic<T, Global>]`"
        }
        _ if cluster_cell(ty).is_some() => "put `#[shared]` before a `ClusterShared` parameter",
        Type::ImplTrait(_) => "name the type parameter, and list it in `instances(...)`",
        _ => return Ok(Kind::Passed(types::erase_lifetimes(ty))),
    };
    Err(Error::new_spanned(ty, message))
}

fn entries(options: Options, ident: &Ident, generics: usize) -> Result<Vec<(Instance, String)>> {
    let Options { name, mut instances, .. } = options;
    let (base, span) = match name {
        Some(name) => (name.value(), name.span()),
        None => (ident.unraw().to_string(), ident.span()),
    };
    let well_formed = base.starts_with(|c: char| c.is_ascii_alphabetic())
        && base.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if !well_formed || RESERVED.contains(&base.as_str()) {
        let message = format!(
            "`{base}` cannot name a PTX entry: give another with `#[kernel(name = \"...\")]`"
        );
        return Err(Error::new(span, message));
    }
    if instances.is_empty() {
        if generics > 0 {
            let message = "a generic kernel lists what to compile it for: \
                 `#[kernel(instances(u32, f32))]`, or `instances(<u32, 4>, <f32, 8>)`";
            return Err(Error::new(ident.span(), message));
        }
        instances.push(Instance::default());
    }
    let named = |instance: Instance| {
        if instance.0.len() != generics {
            let span = instance.0.first().map_or(span, Spanned::span);
            let message = format!("each instance needs {generics} generic argument(s)");
            return Err(Error::new(span, message));
        }
        let entry = instance.entry(&base);
        Ok((instance, entry))
    };
    instances.into_iter().map(named).collect()
}
