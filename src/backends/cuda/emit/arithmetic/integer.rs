//! Integers of up to 64 bits, and `bool`. A byte is worked on in 16 bits.

use super::{Op, Text, Type, put};

pub(super) fn apply(text: &mut Text, op: Op, ty: Type) {
    let (old, v) = match (ty, op) {
        (Type::I8, Op::Shr) => {
            text.put("cvt.s16.s8 #h_a, #h_old;");
            ("#h_a", "")
        }
        (Type::I8, Op::Div | Op::Rem | Op::Min | Op::Max) => {
            text.put("cvt.s16.s8 #h_a, #h_old; cvt.s16.s8 #h_b, #h_v;");
            ("#h_a", "#h_b")
        }
        (Type::Bool, _) => {
            text.put("min.u16 #h_a, #h_old, 1;");
            ("#h_a", "#h_v")
        }
        _ => ("#w_old", "#w_v"),
    };
    match op {
        Op::Mul => put!(text, "mul.lo.T #w_new, {old}, {v};"),
        Op::And | Op::Or | Op::Xor => put!(text, "{op}.bW #w_new, {old}, {v};"),
        Op::Nand => put!(text, "and.bW #w_new, {old}, {v}; not.bW #w_new, #w_new;"),
        Op::Neg => put!(text, "neg.sW #w_new, {old};"),
        Op::Shl => put!(text, "shl.bW #w_new, {old}, #r_count;"),
        Op::Shr => put!(text, "shr.T #w_new, {old}, #r_count;"),
        Op::IncMod => put!(
            text,
            "setp.ge.uW #p_wraps, {old}, {v}; add.uW #w_new, {old}, 1; selp.bW #w_new, 0, #w_new, #p_wraps;"
        ),
        // Zero less one is above every limit.
        Op::DecMod => put!(text, "sub.uW #w_new, {old}, 1; min.uW #w_new, #w_new, {v};"),
        _ => put!(text, "{op}.T #w_new, {old}, {v};"),
    }
    // PTX does not define the least integer divided by -1.
    if ty.is_signed() && matches!(op, Op::Div | Op::Rem) {
        let wrapped = if op == Op::Div {
            alloc::format!("neg.sW #w_new, {old}")
        } else {
            "mov.bW #w_new, 0".into()
        };
        put!(text, "setp.eq.sW #p_wraps, {v}, -1; @#p_wraps {wrapped};");
    }
    if ty.size() == 1 {
        put!(text, "and.b16 #h_new, #h_new, {};", if ty == Type::Bool { 1 } else { 255 });
    }
}
