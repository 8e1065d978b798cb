//! Floats. The half types are worked on as `f32`, which never changes the final rounding.

use super::{Op, Text, Type, put};
use alloc::{format, string::String};

/// Works on the registers of `class` whose names end in `element`.
pub(super) fn apply(text: &mut Text, op: Op, ty: Type, class: &str, element: &str) {
    let [old, v, new] = ["old", "v", "new"].map(|name| format!("#{class}_{name}{element}"));
    let (a, b) = (widen(text, ty, &old, "#r_a"), widen(text, ty, &v, "#r_b"));
    let f = if ty == Type::F64 { "f64" } else { "f32" };
    let result = if ty.size() == 2 { "#r_result" } else { &new };
    match op {
        Op::Add | Op::Sub | Op::Mul | Op::Div => put!(text, "{op}.rn.{f} {result}, {a}, {b};"),
        Op::Rem => remainder(text, ty, result, &a, &b),
        // These return one of their inputs unchanged. Of two equal ones, -0 has the greater bits.
        _ => {
            let (beats, tie) =
                if matches!(op, Op::Min | Op::Minimum) { ("lt", "gt") } else { ("gt", "lt") };
            let (decides, other) =
                if matches!(op, Op::Min | Op::Max) { (&a, &b) } else { (&b, &a) };
            return put!(
                text,
                "setp.eq.{f} #p_take, {b}, {a}; setp.{tie}.and.uW #p_take, {v}, {old}, #p_take;
                 setp.{beats}.or.{f} #p_take, {b}, {a}, #p_take;
                 setp.nan.or.{f} #p_take, {decides}, {decides}, #p_take;
                 setp.num.and.{f} #p_take, {other}, {other}, #p_take;
                 selp.bW {new}, {v}, {old}, #p_take;"
            );
        }
    }
    match ty {
        Type::F16 => put!(text, "cvt.rn.f16.f32 {new}, #r_result;"),
        // To nearest even by hand, since `cvt` to bf16 needs sm_80.
        Type::Bf16 => put!(
            text,
            "bfe.u32 #r_rounded, #r_result, 16, 1; add.u32 #r_rounded, #r_rounded, 0x7fff;
             add.u32 #r_rounded, #r_rounded, #r_result; shr.u32 #r_rounded, #r_rounded, 16;
             setp.nan.f32 #p_nan, #r_result, #r_result; selp.b32 #r_rounded, 0x7fff, #r_rounded, #p_nan;
             cvt.u16.u32 {new}, #r_rounded;"
        ),
        _ => {}
    }
}

/// The register that holds `value` as an `f32` or `f64`: itself, or `wide`.
fn widen(text: &mut Text, ty: Type, value: &str, wide: &str) -> String {
    match ty {
        Type::F16 => put!(text, "cvt.f32.f16 {wide}, {value};"),
        Type::Bf16 => put!(text, "cvt.u32.u16 {wide}, {value}; shl.b32 {wide}, {wide}, 16;"),
        _ => return value.into(),
    }
    wide.into()
}

/// C's `fmod`, by subtracting the divisor times falling powers of two. Every step is exact.
fn remainder(text: &mut Text, ty: Type, result: &str, a: &str, b: &str) {
    let (f, c, zero, half, nan) = match ty {
        Type::F64 => ("f64", 'd', "0d0000000000000000", "0d3FE0000000000000", "0d7FF8000000000000"),
        _ => ("f32", 'r', "0f00000000", "0f3F000000", "0f7FFFFFFF"),
    };
    let [grow, shrink, end] = ["grow", "shrink", "end"].map(|name| text.label(name));
    put!(
        text,
        "abs.{f} #{c}_rest, {a}; abs.{f} #{c}_divisor, {b}; mov.{f} {result}, {nan};
         testp.finite.{f} #p_defined, {a}; setp.gt.and.{f} #p_defined, #{c}_divisor, {zero}, #p_defined;
         @!#p_defined bra {end}; mov.{f} #{c}_twice, #{c}_divisor;
         {grow}: mov.{f} #{c}_step, #{c}_twice; add.rn.{f} #{c}_twice, #{c}_step, #{c}_step;
         setp.le.{f} #p_fits, #{c}_twice, #{c}_rest; @#p_fits bra {grow};
         {shrink}: setp.le.{f} #p_fits, #{c}_step, #{c}_rest;
         @#p_fits sub.rn.{f} #{c}_rest, #{c}_rest, #{c}_step;
         setp.gt.{f} #p_more, #{c}_step, #{c}_divisor; mul.rn.{f} #{c}_step, #{c}_step, {half};
         @#p_more bra {shrink}; copysign.{f} {result}, {a}, #{c}_rest; {end}:"
    );
}
