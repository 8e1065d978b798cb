//! Parameters' types, and the generics over them.

use syn::visit_mut::{self, VisitMut};
use syn::{GenericParam, Generics, Lifetime, Type, TypeReference, parse_quote};

/// Looks through the invisible group that `macro_rules!` puts round a `$ty`.
pub(crate) fn bare(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => bare(&group.elem),
        Type::Paren(paren) => bare(&paren.elem),
        _ => ty,
    }
}

/// The type with every lifetime, written or elided, made `'static`. That form is only a name for
/// the traits to match on: a kernel receives `Param::InKernel`, which has the launch's lifetime.
pub(crate) fn erase_lifetimes(ty: &Type) -> Type {
    let mut ty = ty.clone();
    Erase.visit_type_mut(&mut ty);
    ty
}

struct Erase;

impl VisitMut for Erase {
    fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
        *lifetime = Lifetime::new("'static", lifetime.span());
    }

    fn visit_type_reference_mut(&mut self, reference: &mut TypeReference) {
        reference.lifetime = Some(Lifetime::new("'static", reference.and_token.span));
        visit_mut::visit_type_reference_mut(self, reference);
    }
}

/// The type and const parameters of `generics`, with the bounds that sending `types` needs.
pub(crate) fn sendable<'a>(
    generics: &Generics,
    types: impl IntoIterator<Item = &'a Type>,
) -> Generics {
    let params = generics.params.iter().filter(|p| !matches!(p, GenericParam::Lifetime(_)));
    let mut sendable = Generics { params: params.cloned().collect(), ..generics.clone() };
    let held: Vec<_> = types.into_iter().map(element).collect();
    for name in generics.type_params().map(|param| &param.ident) {
        let predicates = &mut sendable.make_where_clause().predicates;
        predicates.push(parse_quote!(#name: 'static));
        if held.iter().any(|ty| matches!(ty, Type::Path(ty) if ty.path.is_ident(name))) {
            predicates.push(parse_quote!(#name: ::atomscope_kernel::Plain));
        }
    }
    sendable
}

/// What an array holds, or else the type itself.
fn element(ty: &Type) -> &Type {
    match bare(ty) {
        Type::Array(array) => element(&array.elem),
        other => other,
    }
}
