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

pub(super) fn apply(text: &mut Text, op: Op, ty: Type) {
    let op = match op {
        Op::Inc => Op::Add,
        Op::Dec => Op::Sub,
        other => other,
    };
    let (element, class) = match ty {
        Type::U128 | Type::I128 => return wide::apply(text, op, ty),
        Type::F16 | Type::Bf16 | Type::F32 | Type::F64 => {
            return float::apply(text, op, ty, "w", "");
        }
        Type::F16x2 => (Type::F16, "h"),
        Type::Bf16x2 => (Type::Bf16, "h"),
        Type::F32x2 | Type::F32x4 => (Type::F32, "r"),
        _ => return integer::apply(text, op, ty),
    };
    unpack(text, ty, "old");
    unpack(text, ty, "v");
    for index in &["0", "1", "2", "3"][..ty.size() / element.size()] {
        float::apply(text, op, element, class, index);
    }
    pack(text, ty, "new");
}

pub(super) fn trap_on_zero(text: &mut Text, ty: Type) {
    text.put("setp.eq.bW #p_zero, #w_v, 0;");
    if ty.size() == 16 {
        text.put("setp.eq.and.b64 #p_zero, #d_v_hi, 0, #p_zero;");
    }
    text.put("@#p_zero trap;");
}

/// Splits the vector `name` into the elements `name0`, `name1` and so on.
pub(super) fn unpack(text: &mut Text, ty: Type, name: &str) {
    let class = if ty.size() == 4 { 'h' } else { 'r' };
    put!(text, "mov.bW {{#{class}_{name}0, #{class}_{name}1}}, #w_{name};");
    if ty.size() == 16 {
        put!(text, "mov.b64 {{#r_{name}2, #r_{name}3}}, #d_{name}_hi;");
    }
}

/// The reverse of [`unpack`].
pub(super) fn pack(text: &mut Text, ty: Type, name: &str) {
    let class = if ty.size() == 4 { 'h' } else { 'r' };
    put!(text, "mov.bW #w_{name}, {{#{class}_{name}0, #{class}_{name}1}};");
    if ty.size() == 16 {
        put!(text, "mov.b64 #d_{name}_hi, {{#r_{name}2, #r_{name}3}};");
    }
}
