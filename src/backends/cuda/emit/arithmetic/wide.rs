//! 128-bit integers, as two halves.

use super::{Op, Text, Type, put};

pub(super) fn apply(text: &mut Text, op: Op, ty: Type) {
    match op {
        Op::Add | Op::Sub => {
            put!(
                text,
                "{op}.cc.u64 #d_new, #d_old, #d_v; {op}c.u64 #d_new_hi, #d_old_hi, #d_v_hi;"
            );
        }
        Op::Mul => text.put(
            "mul.lo.u64 #d_new, #d_old, #d_v; mul.hi.u64 #d_new_hi, #d_old, #d_v;
             mad.lo.u64 #d_new_hi, #d_old, #d_v_hi, #d_new_hi;
             mad.lo.u64 #d_new_hi, #d_old_hi, #d_v, #d_new_hi;",
        ),
        Op::Neg => text.put("sub.cc.u64 #d_new, 0, #d_old; subc.u64 #d_new_hi, 0, #d_old_hi;"),
        Op::Div | Op::Rem => divide(text, op, ty),
        Op::Min | Op::Max => {
            less(text, ".T", "old", "v");
            if op == Op::Min { select(text, "old", "v") } else { select(text, "v", "old") }
        }
        Op::Nand => {
            apply(text, Op::And, ty);
            text.put("not.b64 #d_new, #d_new; not.b64 #d_new_hi, #d_new_hi;");
        }
        // A count of 64 or more, which a negative one is too, shifts every bit out.
        Op::Shl => text.put(
            "shl.b64 #d_new, #d_old, #r_count; shl.b64 #d_new_hi, #d_old_hi, #r_count;
             sub.u32 #r_rest, 64, #r_count; shr.u64 #d_crossing, #d_old, #r_rest;
             or.b64 #d_new_hi, #d_new_hi, #d_crossing;
             setp.gt.u32 #p_far, #r_count, 64; sub.u32 #r_rest, #r_count, 64;
             @#p_far shl.b64 #d_new_hi, #d_old, #r_rest;",
        ),
        Op::Shr => text.put(
            "shr.u64 #d_new, #d_old, #r_count; shr.T #d_new_hi, #d_old_hi, #r_count;
             sub.u32 #r_rest, 64, #r_count; shl.b64 #d_crossing, #d_old_hi, #r_rest;
             or.b64 #d_new, #d_new, #d_crossing;
             setp.gt.u32 #p_far, #r_count, 64; sub.u32 #r_rest, #r_count, 64;
             @#p_far shr.T #d_new, #d_old_hi, #r_rest;",
        ),
        Op::IncMod => {
            less(text, ".u64", "old", "v");
            text.put(
                "add.cc.u64 #d_new, #d_old, 1; addc.u64 #d_new_hi, #d_old_hi, 0;
                 selp.b64 #d_new, #d_new, 0, #p_less; selp.b64 #d_new_hi, #d_new_hi, 0, #p_less;",
            );
        }
        // Zero less one is above every limit.
        Op::DecMod => {
            text.put("sub.cc.u64 #d_new, #d_old, 1; subc.u64 #d_new_hi, #d_old_hi, 0;");
            less(text, ".u64", "new", "v");
            select(text, "new", "v");
        }
        _ => put!(text, "{op}.b64 #d_new, #d_old, #d_v; {op}.b64 #d_new_hi, #d_old_hi, #d_v_hi;"),
    }
}

/// Sets `#p_less` to `a < b`, with the high halves compared as `ty`.
fn less(text: &mut Text, ty: &str, a: &str, b: &str) {
    put!(
        text,
        "setp.lt.u64 #p_less, #d_{a}, #d_{b};
         setp.eq.and.b64 #p_less, #d_{a}_hi, #d_{b}_hi, #p_less;
         setp.lt.or{ty} #p_less, #d_{a}_hi, #d_{b}_hi, #p_less;"
    );
}

fn select(text: &mut Text, if_less: &str, otherwise: &str) {
    for half in ["", "_hi"] {
        put!(text, "selp.b64 #d_new{half}, #d_{if_less}{half}, #d_{otherwise}{half}, #p_less;");
    }
}

/// Copies `from` to `to`, negated if the 64-bit `sign` is all ones.
fn with_sign(text: &mut Text, to: &str, from: &str, sign: &str) {
    put!(
        text,
        "xor.b64 #d_{to}, #d_{from}, {sign}; xor.b64 #d_{to}_hi, #d_{from}_hi, {sign};
         sub.cc.u64 #d_{to}, #d_{to}, {sign}; subc.u64 #d_{to}_hi, #d_{to}_hi, {sign};"
    );
}

/// Long division of the magnitudes, a bit at a time: the dividend shifts out of `quotient` into
/// `rest` as the quotient shifts in.
fn divide(text: &mut Text, op: Op, ty: Type) {
    text.put(if ty.is_signed() {
        "shr.s64 #d_sign, #d_old_hi, 63; shr.s64 #d_v_sign, #d_v_hi, 63;"
    } else {
        "mov.b64 #d_sign, 0; mov.b64 #d_v_sign, 0;"
    });
    with_sign(text, "quotient", "old", "#d_sign");
    with_sign(text, "divisor", "v", "#d_v_sign");
    let (bit, skip) = (text.label("bit"), text.label("skip"));
    put!(
        text,
        "mov.b64 #d_rest, 0; mov.b64 #d_rest_hi, 0; mov.b32 #r_bits, 128; {bit}:
         add.cc.u64 #d_quotient, #d_quotient, #d_quotient;
         addc.cc.u64 #d_quotient_hi, #d_quotient_hi, #d_quotient_hi;
         addc.cc.u64 #d_rest, #d_rest, #d_rest; addc.u64 #d_rest_hi, #d_rest_hi, #d_rest_hi;"
    );
    less(text, ".u64", "rest", "divisor");
    put!(
        text,
        "@#p_less bra {skip}; or.b64 #d_quotient, #d_quotient, 1;
         sub.cc.u64 #d_rest, #d_rest, #d_divisor; subc.u64 #d_rest_hi, #d_rest_hi, #d_divisor_hi;
         {skip}: sub.u32 #r_bits, #r_bits, 1; setp.ne.u32 #p_more, #r_bits, 0; @#p_more bra {bit};"
    );
    if op == Op::Div {
        text.put("xor.b64 #d_sign, #d_sign, #d_v_sign;");
    }
    with_sign(text, "new", if op == Op::Div { "quotient" } else { "rest" }, "#d_sign");
}
