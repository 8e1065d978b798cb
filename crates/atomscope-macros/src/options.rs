//! What may be written inside `#[kernel(...)]`.

use quote::ToTokens;
use syn::parse::{Parse, ParseStream, Parser};
use syn::{AngleBracketedGenericArguments, Expr, GenericArgument, LitStr, Token};

#[derive(Default)]
pub(crate) struct Options {
    pub(crate) name: Option<LitStr>,
    pub(crate) instances: Vec<Instance>,
    /// The size along each axis.
    pub(crate) block: Option<[Expr; 3]>,
}

impl Options {
    pub(crate) fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let mut options = Self::default();
        let parser = syn::meta::parser(|meta| {
            if meta.path.is_ident("name") {
                options.name = Some(meta.value()?.parse()?);
            } else if meta.path.is_ident("instances") {
                let list;
                syn::parenthesized!(list in meta.input);
                options.instances.extend(list.parse_terminated(Instance::parse, Token![,])?);
            } else if meta.path.is_ident("block") {
                options.block = Some(axes(meta.value()?.parse()?)?);
            } else {
                let expected = "expected `block = ...`, `instances(...)` or `name = \"...\"`";
                return Err(meta.error(expected));
            }
            Ok(())
        });
        parser.parse2(input.parse()?)?;
        Ok(options)
    }
}

/// `x`, `(x, y)` or `(x, y, z)`. What is left out is 1.
fn axes(size: Expr) -> syn::Result<[Expr; 3]> {
    let given = match &size {
        Expr::Tuple(tuple) => tuple.elems.iter().collect(),
        alone => vec![alone],
    };
    if !(1..=3).contains(&given.len()) {
        return Err(syn::Error::new_spanned(size, "a `block` is `x`, `(x, y)` or `(x, y, z)`"));
    }
    let one = syn::parse_quote!(1);
    Ok(std::array::from_fn(|axis| given.get(axis).copied().unwrap_or(&one).clone()))
}

/// One set of generic arguments: `u32`, or `<u32, Block, 4>`.
#[derive(Default)]
pub(crate) struct Instance(pub(crate) Vec<GenericArgument>);

impl Parse for Instance {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        Ok(Self(if input.peek(Token![<]) {
            input.parse::<AngleBracketedGenericArguments>()?.args.into_iter().collect()
        } else {
            vec![input.parse()?]
        }))
    }
}

impl Instance {
    /// The PTX entry's name: `base`, then each word of the arguments after an underscore.
    pub(crate) fn entry(&self, base: &str) -> String {
        let text: Vec<_> = self.0.iter().map(|arg| arg.to_token_stream().to_string()).collect();
        let words = text.iter().flat_map(|arg| arg.split(|c: char| !c.is_ascii_alphanumeric()));
        words.filter(|word| !word.is_empty()).fold(base.to_owned(), |name, word| name + "_" + word)
    }
}
