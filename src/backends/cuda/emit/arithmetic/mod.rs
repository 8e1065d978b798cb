//! Each operation's arithmetic as PTX: `new` from `old` and `v`, which both stay as they are.
//!
//! This restates [`crate::op`] for a program that has no Rust compiler. Parity holds the two equal.

mod float;
mod integer;
mod wide;

use super::{
    Op, Type,
    text::{Text, put},
};
use crate::backends::cuda::lowering::vector_part;

pub(super) fn apply(text: &mut Text, op: Op, ty: Type) {
    let op = match op {
        Op::Inc => Op::Add,
        Op::Dec => Op::Sub,
        other => other,
    };
    match (ty, vector_part(ty)) {
        (Type::U128 | Type::I128, _) => wide::apply(text, op, ty),
        _ if ty.is_float() => float::apply(text, op, ty, "w", ""),
        (Type::F16x2 | Type::Bf16x2, _) => apply_to_part(text, op, ty, ""),
        (_, Some(part)) => {
            unpack(text, ty, "old");
            unpack(text, ty, "v");
            for index in &["0", "1", "2", "3"][..ty.size() / 4] {
                apply_to_part(text, op, part, index);
            }
            pack(text, ty, "new");
        }
        _ => integer::apply(text, op, ty),
    }
}

/// Works on the 32-bit registers whose names end in `index`: an `f32`, or a pair of halves.
pub(super) fn apply_to_part(text: &mut Text, op: Op, part: Type, index: &str) {
    let element = match part {
        Type::F16x2 => Type::F16,
        Type::Bf16x2 => Type::Bf16,
        _ => return float::apply(text, op, part, "r", index),
    };
    for name in ["old", "v"] {
        put!(text, "mov.b32 {{#h_{name}0, #h_{name}1}}, #r_{name}{index};");
    }
    for half in ["0", "1"] {
        float::apply(text, op, element, "h", half);
    }
    put!(text, "mov.b32 #r_new{index}, {{#h_new0, #h_new1}};");
}

pub(super) fn trap_on_zero(text: &mut Text, ty: Type) {
    text.put("setp.eq.bW #p_zero, #w_v, 0;");
    if ty.size() == 16 {
        text.put("setp.eq.and.b64 #p_zero, #d_v_hi, 0, #p_zero;");
    }
    text.put("@#p_zero trap;");
}

/// Splits the vector `name` into the 32-bit parts `name0`, `name1` and so on.
pub(super) fn unpack(text: &mut Text, ty: Type, name: &str) {
    put!(text, "mov.bW {{#r_{name}0, #r_{name}1}}, #w_{name};");
    if ty.size() == 16 {
        put!(text, "mov.b64 {{#r_{name}2, #r_{name}3}}, #d_{name}_hi;");
    }
}

/// The reverse of [`unpack`].
pub(super) fn pack(text: &mut Text, ty: Type, name: &str) {
    put!(text, "mov.bW #w_{name}, {{#r_{name}0, #r_{name}1}};");
    if ty.size() == 16 {
        put!(text, "mov.b64 #d_{name}_hi, {{#r_{name}2, #r_{name}3}};");
    }
}
