//! Float arithmetic in every format and rounding mode.
//!
//! An `.approx` instruction gives the nearest value to the exact result, which is inside the error
//! that the ISA allows but need not be the hardware's.

use rustc_apfloat::Float;
use rustc_apfloat::ieee::{BFloat, Double, Half, Single};

pub(crate) use super::format::one;
use super::format::{canonical_nan, finish, is_nan, magnitude, narrow, operand, sign_bit, widen};
use super::{Mode, Rounding};
use crate::ptx::isa::Type;

// The variant of `min` and `max` is a set of these.
/// `.NaN`: a NaN operand wins.
pub(crate) const NAN_WINS: u8 = 1;
/// `.abs`: magnitudes are compared.
pub(crate) const MAGNITUDES: u8 = 2;
/// `.xorsign`: the result's sign is the exclusive or of the operands'.
pub(crate) const XOR_SIGN: u8 = 4;

#[derive(Clone, Copy)]
pub(super) enum Arithmetic {
    Add,
    Sub,
    Mul,
    Div,
    Fma,
}

macro_rules! native {
    ($float:ty, $op:expr, $operands:expr) => {{
        let [a, b, c] = $operands.map(|bits| <$float>::from_bits(bits as _));
        let result = match $op {
            Arithmetic::Add => a + b,
            Arithmetic::Sub => a - b,
            Arithmetic::Mul => a * b,
            Arithmetic::Div => a / b,
            Arithmetic::Fma => a.mul_add(b, c),
        };
        result.to_bits().into()
    }};
}

fn software<F: Float>(op: Arithmetic, rounding: Rounding, operands: [u64; 3]) -> u64 {
    let ([a, b, c], round) = (operands.map(|bits| F::from_bits(bits.into())), rounding.into());
    let result = match op {
        Arithmetic::Add => a.add_r(b, round),
        Arithmetic::Sub => a.sub_r(b, round),
        Arithmetic::Mul => a.mul_r(b, round),
        Arithmetic::Div => a.div_r(b, round),
        Arithmetic::Fma => a.mul_add_r(b, c, round),
    };
    result.value.to_bits() as u64
}

#[inline(always)]
fn in_format(ty: Type, op: Arithmetic, mode: Mode, [a, b, c]: [u64; 3]) -> u64 {
    let mode = Mode { ty, ..mode };
    let operands = [operand(mode, a), operand(mode, b), operand(mode, c)];
    let result = match (ty, mode.rounding) {
        (Type::F32, Rounding::Nearest) => native!(f32, op, operands),
        (Type::F64, Rounding::Nearest) => native!(f64, op, operands),
        (Type::F16, rounding) => software::<Half>(op, rounding, operands),
        (Type::Bf16, rounding) => software::<BFloat>(op, rounding, operands),
        (Type::F32, rounding) => software::<Single>(op, rounding, operands),
        (_, rounding) => software::<Double>(op, rounding, operands),
    };
    // Only double precision keeps a NaN's payload.
    if ty == Type::F64
        && is_nan(ty, result)
        && let Some(nan) = operands.into_iter().find(|&bits| is_nan(ty, bits))
    {
        return nan | 1 << 51;
    }
    finish(mode, result)
}

/// The common formats each get a copy of the code in which their constants are folded.
pub(super) fn arithmetic(op: Arithmetic, mode: Mode, operands: [u64; 3]) -> u64 {
    match mode.ty {
        Type::F32 => in_format(Type::F32, op, mode, operands),
        Type::F64 => in_format(Type::F64, op, mode, operands),
        ty => in_format(ty, op, mode, operands),
    }
}

/// `min` or `max`, with -0 below +0.
pub(super) fn extremum(mode: Mode, wants_greater: bool, a: u64, b: u64) -> u64 {
    let (ty, has) = (mode.ty, |flag: u8| mode.variant & flag != 0);
    let sign = if has(XOR_SIGN) { (a ^ b) & sign_bit(ty) } else { 0 };
    let [a, b] = [a, b].map(|x| operand(mode, if has(MAGNITUDES) { magnitude(ty, x) } else { x }));
    let rank = |x: u64| if x & sign_bit(ty) == 0 { x as i64 } else { !(magnitude(ty, x) as i64) };
    sign | match (is_nan(ty, a), is_nan(ty, b)) {
        (false, false) if (rank(a) > rank(b)) == wants_greater => a,
        (false, false) => b,
        (false, true) if !has(NAN_WINS) => a,
        (true, false) if !has(NAN_WINS) => b,
        _ => return canonical_nan(ty),
    }
}

fn square_root(mode: Mode, a: u64) -> u64 {
    let x = widen(mode.ty, operand(mode, a));
    // Rounding a square root twice is harmless from a format over twice as wide.
    let nearest = narrow(mode.ty, Rounding::Nearest, x.sqrt());
    if mode.rounding == Rounding::Nearest || !x.is_finite() || x <= 0.0 {
        return finish(mode, nearest);
    }
    // Scaled, so that the sign of the residue cannot be lost to underflow.
    let scale = if x < 1.0 { 2f64.powi(200) } else { 1.0 };
    let root = widen(mode.ty, nearest) * scale;
    let excess = root.mul_add(root, -(x * scale * scale));
    match mode.rounding {
        Rounding::Up => nearest + u64::from(excess < 0.0),
        _ => nearest - u64::from(excess > 0.0),
    }
}

fn approximate(mode: Mode, a: u64, function: fn(f64) -> f64) -> u64 {
    let exact = function(widen(mode.ty, operand(mode, a)));
    finish(mode, narrow(mode.ty, Rounding::Nearest, exact))
}

lanewise! {
    fn add(m, a, b) { arithmetic(Arithmetic::Add, m, [a, b, 0]) }
    fn sub(m, a, b) { arithmetic(Arithmetic::Sub, m, [a, b, 0]) }
    fn mul(m, a, b) { arithmetic(Arithmetic::Mul, m, [a, b, 0]) }
    fn div(m, a, b) { arithmetic(Arithmetic::Div, m, [a, b, 0]) }
    fn fma(m, a, b, c) { arithmetic(Arithmetic::Fma, m, [a, b, c]) }
    fn rcp(m, a) { arithmetic(Arithmetic::Div, m, [one(m.ty), a, 0]) }
    fn sqrt(m, a) { square_root(m, a) }
    fn min(m, a, b) { extremum(m, false, a, b) }
    fn max(m, a, b) { extremum(m, true, a, b) }
    fn neg(m, a) { operand(m, a) ^ sign_bit(m.ty) }
    fn abs(m, a) { magnitude(m.ty, operand(m, a)) }
    fn copysign(m, sign, a) { sign & sign_bit(m.ty) | magnitude(m.ty, a) }

    /// It multiplies by a reciprocal, which is zero for a divisor above 2^126.
    fn div_approx(m, a, b) {
        let divisor = widen(m.ty, b).abs();
        if divisor > 2f64.powi(126) {
            arithmetic(Arithmetic::Mul, m, [a, b & sign_bit(m.ty), 0])
        } else {
            arithmetic(Arithmetic::Div, m, [a, b, 0])
        }
    }
    fn rsqrt(m, a) { approximate(m, a, |x| x.sqrt().recip()) }
    /// `rcp.approx.ftz.f64`, which reads and writes only the upper word.
    fn rcp_upper(m, a) { approximate(m, a >> 32 << 32, f64::recip) >> 32 << 32 }
    /// `rsqrt.approx.ftz.f64`, likewise.
    fn rsqrt_upper(m, a) { approximate(m, a >> 32 << 32, |x| x.sqrt().recip()) >> 32 << 32 }
    fn sin(m, a) { approximate(m, a, f64::sin) }
    fn cos(m, a) { approximate(m, a, f64::cos) }
    fn lg2(m, a) { approximate(m, a, f64::log2) }
    fn ex2(m, a) { approximate(m, a, f64::exp2) }
    fn tanh(m, a) { approximate(m, a, f64::tanh) }
}
