//! Finds an opening stride loop that the host may run for a whole block at once.
//!
//! That is right if it makes no difference which thread runs an index, and all that comes before
//! the loop is the same for every thread and has no effect. Only the syntax can be seen, so
//! whatever is in doubt is left as it is, and runs thread by thread.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, FnArg, Ident, ItemFn, Macro, Pat, Stmt, Token, parse_quote_spanned};

/// The macros of std that are known to leave no loop but by a panic.
const HARMLESS: [&str; 15] = [
    "assert",
    "assert_eq",
    "assert_ne",
    "debug_assert",
    "debug_assert_eq",
    "debug_assert_ne",
    "dbg",
    "eprint",
    "eprintln",
    "matches",
    "panic",
    "print",
    "println",
    "todo",
    "unreachable",
];

/// The function, with `rounds(t, len, ends_kernel)` for the `t.stride(len)` of such a loop.
pub(crate) fn in_rounds(function: &ItemFn, private: &TokenStream) -> ItemFn {
    let mut rewritten = function.clone();
    if let Some((stride, ends_kernel)) = opening_stride(&mut rewritten)
        && let Expr::MethodCall(call) = &*stride
    {
        let (ctx, len) = (&call.receiver, &call.args);
        *stride = parse_quote_spanned!(call.span()=> #private::rounds(#ctx, #len, #ends_kernel));
    }
    rewritten
}

fn opening_stride(function: &mut ItemFn) -> Option<(&mut Expr, bool)> {
    let patterns = function.sig.inputs.iter().filter_map(|input| match input {
        FnArg::Typed(input) => Some(&*input.pat),
        FnArg::Receiver(_) => None,
    });
    let Pat::Ident(syn::PatIdent { ident: ctx, .. }) = patterns.clone().next()? else {
        return None;
    };
    // With no `mut` in scope, an index can leave nothing for the thread's next.
    if patterns.into_iter().any(|pattern| count(pattern, "mut") > 0) {
        return None;
    }
    let ctx = ctx.to_string();
    let mut statements = function.block.stmts.iter_mut();
    let Stmt::Expr(whole, _) = statements.find(|statement| !is_preamble(statement, &ctx))? else {
        return None;
    };
    if count(&*whole, &ctx) != 1 || may_leave_early(whole.clone()) {
        return None;
    }
    let mut source = match whole {
        Expr::ForLoop(each) => &mut *each.expr,
        Expr::MethodCall(call) if call.method == "for_each" && has_one_closure(call) => {
            &mut *call.receiver
        }
        _ => return None,
    };
    loop {
        if matches!(source, Expr::MethodCall(call) if is_stride(call, &ctx)) {
            return Some((source, statements.len() == 0));
        }
        let Expr::MethodCall(call) = source else { return None };
        if !is_among(&call.method, &["map", "filter", "filter_map"]) || !has_one_closure(call) {
            return None;
        }
        source = &mut call.receiver;
    }
}

fn is_stride(call: &syn::ExprMethodCall, ctx: &str) -> bool {
    let is_on_ctx = matches!(&*call.receiver, Expr::Path(it) if it.path.is_ident(ctx));
    is_on_ctx && call.method == "stride" && call.args.len() == 1 && is_pure(&call.args[0])
}

/// Any other expression could make a closure that has state of its own.
fn has_one_closure(call: &syn::ExprMethodCall) -> bool {
    call.args.len() == 1 && matches!(call.args[0], Expr::Closure(_))
}

fn is_among(name: &Ident, names: &[&str]) -> bool {
    names.iter().any(|each| name == each)
}

/// Whether the statement has no effect, and gives every thread the same.
fn is_preamble(statement: &Stmt, ctx: &str) -> bool {
    let is_harmless = match statement {
        Stmt::Item(item) => !matches!(item, syn::Item::Macro(_)),
        Stmt::Local(syn::Local { pat, init: Some(init), .. }) => {
            count(pat, "mut") == 0 && init.diverge.is_none() && is_pure(&init.expr)
        }
        Stmt::Macro(syn::StmtMacro { mac, .. }) => {
            let arguments = mac.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated);
            let is_assertion =
                mac.path.get_ident().is_some_and(|name| is_among(name, &HARMLESS[..6]));
            is_assertion && arguments.is_ok_and(|arguments| arguments.iter().all(is_pure))
        }
        _ => false,
    };
    is_harmless && count(statement, ctx) == 0
}

/// Whether it only computes with the parameters, their lengths and constants.
fn is_pure(expr: &Expr) -> bool {
    match expr {
        Expr::Lit(_) | Expr::Path(_) => true,
        Expr::Binary(it) => is_pure(&it.left) && is_pure(&it.right),
        Expr::Cast(it) => is_pure(&it.expr),
        Expr::Field(it) => is_pure(&it.base),
        Expr::Group(it) => is_pure(&it.expr),
        Expr::Index(it) => is_pure(&it.expr) && is_pure(&it.index),
        Expr::Paren(it) => is_pure(&it.expr),
        Expr::Range(it) => it.start.iter().chain(&it.end).all(|bound| is_pure(bound)),
        Expr::Reference(it) => it.mutability.is_none() && is_pure(&it.expr),
        Expr::Tuple(it) => it.elems.iter().all(is_pure),
        Expr::Unary(it) => is_pure(&it.expr),
        Expr::MethodCall(it) => {
            // An atomic's `min` and `max` take three.
            let names: &[_] = match it.args.len() {
                0 => &["len", "is_empty"],
                1 => &["min", "max", "div_ceil", "next_multiple_of", "saturating_sub"],
                _ => &[],
            };
            is_among(&it.method, names) && is_pure(&it.receiver) && it.args.iter().all(is_pure)
        }
        _ => false,
    }
}

/// How often `word` stands in the tokens.
fn count(tokens: &impl ToTokens, word: &str) -> usize {
    let each = |token| match token {
        TokenTree::Ident(ident) => usize::from(ident.to_string().trim_start_matches("r#") == word),
        TokenTree::Group(group) => count(&group.stream(), word),
        _ => 0,
    };
    quote!(#tokens).into_iter().map(each).sum()
}

/// Whether one index could end the loop, which would drop the other threads' indices too.
fn may_leave_early(mut whole: Expr) -> bool {
    let mut exits = Exits { depth: 0, found: false };
    exits.visit_expr_mut(&mut whole);
    exits.found
}

struct Exits {
    /// How many loops are round the expression, the stride loop among them.
    depth: usize,
    found: bool,
}

impl VisitMut for Exits {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        self.found |= match expr {
            Expr::Break(exit) => self.depth <= 1 || exit.label.is_some(),
            Expr::Return(_) | Expr::Try(_) | Expr::Verbatim(_) => true,
            _ => false,
        };
        // A `break` in the head of a `for` belongs to the loop round it.
        if let Expr::ForLoop(each) = expr {
            self.visit_expr_mut(&mut each.expr);
        }
        let is_loop = matches!(expr, Expr::ForLoop(_) | Expr::Loop(_) | Expr::While(_));
        self.depth += usize::from(is_loop);
        visit_mut::visit_expr_mut(self, expr);
        self.depth -= usize::from(is_loop);
    }

    fn visit_macro_mut(&mut self, call: &mut Macro) {
        let is_known = call.path.get_ident().is_some_and(|name| is_among(name, &HARMLESS));
        self.found |= !is_known || count(&call.tokens, "break") + count(&call.tokens, "return") > 0;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_taken(parameters: &str, body: &str) -> bool {
        let function = syn::parse_str(&format!("fn k(t: Ctx, {parameters}) {{ {body} }}")).unwrap();
        count(&in_rounds(&function, &quote!(private)), "rounds") == 1
    }

    #[test]
    fn a_loop_that_no_thread_can_tell_from_anothers_is_taken() {
        for body in [
            "for i in t.stride(a.len()) { b[a[i]].inc(Relaxed, Device); }",
            "t.stride(n).map(|i| a[i]).filter(|&x| x > 0).for_each(|x| b.add(x)); t.barrier();",
            "let n = a.len().min(b.len()); assert!(n > 0); for i in t.stride(n / 2) { f(i) }",
            "for i in t.stride(n) { let mut j = i; loop { if f(&mut j) { break; } } }",
            "for i in t.stride(n) { if a[i] == 0 { continue; } assert_eq!(a[i], 1); }",
        ] {
            assert!(is_taken("", body), "{body}");
        }
    }

    #[test]
    fn any_other_is_left() {
        for body in [
            "for i in t.stride(n) { b[i / 32].set(t.warp().ballot(a[i])); }",
            "for i in t.stride(n) { f(t, i); }",
            "let w = t.warp(); for i in t.stride(n) { w.sync(); }",
            "let u = t; for i in t.stride(n) { u.barrier(); }",
            "let mut sum = 0; for i in t.stride(n) { sum += a[i]; }",
            "let sum = Cell::new(0); for i in t.stride(n) { sum.set(i); }",
            "let mine = b.fetch_add(1, Relaxed, Device); for i in t.stride(n) { a[i].set(mine); }",
            "b.max(1, Relaxed, Device); for i in t.stride(n) {}",
            "for i in t.stride(b.fetch_add(1, Relaxed, Device)) {}",
            "for i in t.stride(n) { if a[i] { break; } }",
            "for i in t.stride(n) { if a[i] { return; } }",
            "'all: for i in t.stride(n) { loop { break 'all; } }",
            "for i in t.stride(n) { for j in { break; } {} }",
            "for i in t.stride(n) { leave_if!(a[i]); }",
            "for (round, i) in t.stride(n).enumerate() { a[i].set(round); }",
            "for i in t.stride(n).take(2) {}",
            "t.stride(n).for_each({ let mut k = 0; move |i| k += i });",
        ] {
            assert!(!is_taken("", body), "{body}");
        }
        assert!(!is_taken("mut k: usize", "for i in t.stride(n) { k += i; }"));
    }
}
