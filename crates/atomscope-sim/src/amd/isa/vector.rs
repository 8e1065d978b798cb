//! Vector arithmetic with one or two sources, which has a short encoding as well as a long one.

use std::f64::consts::TAU;

use Form::*;

use super::*;
use crate::amd::alu::Function::*;
use crate::amd::alu::Type::*;
use crate::amd::alu::float::{flushed, to_integer};
use crate::amd::alu::integer::*;

/// The operands that an instruction has besides its sources and its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::amd) enum Form {
    Plain,
    /// The last operand is the destination's old value.
    Accumulates,
    /// This source is the word that follows.
    Literal(usize),
    /// It reads a lane mask, writes one, or both.
    MaskIn,
    MaskOut,
    MaskInOut,
    /// It reads VCC, which it does not name.
    VccIn,
    /// The last operand is the lane's number.
    Lane,
    /// Its 16-bit result leaves the register's other half as it is, where the others clear it.
    Half,
}

pub(super) const fn op(
    opcode: u16,
    name: &'static str,
    result: Type,
    sources: &'static [Type],
    function: Function,
) -> Row<Form> {
    Row { opcode, name, result, sources, function, extra: Plain }
}

impl Row<Form> {
    pub(super) const fn with(self, extra: Form) -> Self {
        Self { extra, ..self }
    }
}

const FSUB: Function = Float2(|a, b| a - b);
const FSUBREV: Function = Float2(|a, b| b - a);
const ADD_CARRY: Function = Flagged(|[a, b, _], c| carried(a + b + u64::from(c)));
const SUB_BORROW: Function = Flagged(|[a, b, _], c| carried(a.wrapping_sub(b + u64::from(c))));
const SUBREV_BORROW: Function = Flagged(|[a, b, _], c| carried(b.wrapping_sub(a + u64::from(c))));
const CONVERT: Function = Float1(|a| a);
const TO_FLOAT: Function = Unary(float::from_integer);
const TO_I32: Function = Unary(to_integer::<-0x8000_0000, 0x7FFF_FFFF>);
const TO_U32: Function = Unary(to_integer::<0, 0xFFFF_FFFF>);
const SIGNIFICAND: Function = Float1(|a| float::split(a).0);
const EXPONENT: Function = Unary(|a| float::split(f64::from_bits(a)).1 as u64);
// Angles are in turns.
const SINE: Function = Float1(|a| (a.fract() * TAU).sin());
const COSINE: Function = Float1(|a| (a.fract() * TAU).cos());

fn byte_to_float<const BYTE: u32>(word: u64) -> u64 {
    float::from_integer(word >> (8 * BYTE) & 0xFF)
}

fn inverse_root(value: f64) -> f64 {
    value.sqrt().recip()
}

pub(in crate::amd) static VOP2: &[Row<Form>] = &[
    op(0, "v_cndmask_b32", U32, &[U32; 2], Flagged(|[a, b, _], m| (if m { b } else { a }, m)))
        .with(MaskIn),
    op(1, "v_add_f32", F32, &[F32; 2], FADD),
    op(2, "v_sub_f32", F32, &[F32; 2], FSUB),
    op(3, "v_subrev_f32", F32, &[F32; 2], FSUBREV),
    op(4, "v_fmac_f64", F64, &[F64; 2], Float3(f64::mul_add)).with(Accumulates),
    op(5, "v_mul_f32", F32, &[F32; 2], FMUL),
    op(6, "v_mul_i32_i24", I32, &[I24; 2], MUL),
    op(7, "v_mul_hi_i32_i24", I32, &[I24; 2], MUL_HIGH),
    op(8, "v_mul_u32_u24", U32, &[U24; 2], MUL),
    op(9, "v_mul_hi_u32_u24", U32, &[U24; 2], MUL_HIGH),
    op(10, "v_min_f32", F32, &[F32; 2], FMIN),
    op(11, "v_max_f32", F32, &[F32; 2], FMAX),
    op(12, "v_min_i32", I32, &[I32; 2], MIN),
    op(13, "v_max_i32", I32, &[I32; 2], MAX),
    op(14, "v_min_u32", U32, &[U32; 2], MIN),
    op(15, "v_max_u32", U32, &[U32; 2], MAX),
    op(16, "v_lshrrev_b32", U32, &[U32; 2], Binary(|by, a| right::<32>(a, by))),
    op(17, "v_ashrrev_i32", I32, &[U32, I32], Binary(|by, a| signed_right::<32>(a, by))),
    op(18, "v_lshlrev_b32", U32, &[U32; 2], Binary(|by, a| left::<32>(a, by))),
    op(19, "v_and_b32", U32, &[U32; 2], AND),
    op(20, "v_or_b32", U32, &[U32; 2], OR),
    op(21, "v_xor_b32", U32, &[U32; 2], XOR),
    op(23, "v_fmamk_f32", F32, &[F32; 3], FMA).with(Literal(1)),
    op(24, "v_fmaak_f32", F32, &[F32; 3], FMA).with(Literal(2)),
    op(25, "v_add_co_u32", U32, &[U32; 2], ADD_CARRY).with(MaskOut),
    op(26, "v_sub_co_u32", U32, &[U32; 2], SUB_BORROW).with(MaskOut),
    op(27, "v_subrev_co_u32", U32, &[U32; 2], SUBREV_BORROW).with(MaskOut),
    op(28, "v_addc_co_u32", U32, &[U32; 2], ADD_CARRY).with(MaskInOut),
    op(29, "v_subb_co_u32", U32, &[U32; 2], SUB_BORROW).with(MaskInOut),
    op(30, "v_subbrev_co_u32", U32, &[U32; 2], SUBREV_BORROW).with(MaskInOut),
    op(31, "v_add_f16", F16, &[F16; 2], FADD),
    op(32, "v_sub_f16", F16, &[F16; 2], FSUB),
    op(33, "v_subrev_f16", F16, &[F16; 2], FSUBREV),
    op(34, "v_mul_f16", F16, &[F16; 2], FMUL),
    op(38, "v_add_u16", U16, &[U16; 2], ADD),
    op(39, "v_sub_u16", U16, &[U16; 2], SUB),
    op(40, "v_subrev_u16", U16, &[U16; 2], SUBREV),
    op(41, "v_mul_lo_u16", U16, &[U16; 2], MUL),
    op(42, "v_lshlrev_b16", U16, &[U16; 2], SHL16),
    op(43, "v_lshrrev_b16", U16, &[U16; 2], SHR16),
    op(44, "v_ashrrev_i16", I16, &[U16, I16], SHR16),
    op(45, "v_max_f16", F16, &[F16; 2], FMAX),
    op(46, "v_min_f16", F16, &[F16; 2], FMIN),
    op(47, "v_max_u16", U16, &[U16; 2], MAX),
    op(48, "v_max_i16", I16, &[I16; 2], MAX),
    op(49, "v_min_u16", U16, &[U16; 2], MIN),
    op(50, "v_min_i16", I16, &[I16; 2], MIN),
    op(51, "v_ldexp_f16", F16, &[F16, I16], Binary(float::scale)),
    op(52, "v_add_u32", U32, &[U32; 2], ADD),
    op(53, "v_sub_u32", U32, &[U32; 2], SUB),
    op(54, "v_subrev_u32", U32, &[U32; 2], SUBREV),
    op(56, "v_dot2c_i32_i16", I32, &[U32; 2], Ternary(dot::<16, true>)).with(Accumulates),
    op(57, "v_dot4c_i32_i8", I32, &[U32; 2], Ternary(dot::<8, true>)).with(Accumulates),
    op(58, "v_dot8c_i32_i4", I32, &[U32; 2], Ternary(dot::<4, true>)).with(Accumulates),
    op(59, "v_fmac_f32", F32, &[F32; 2], FMA).with(Accumulates),
    op(61, "v_xnor_b32", U32, &[U32; 2], XNOR),
];

pub(in crate::amd) static VOP1: &[Row<Form>] = &[
    op(1, "v_mov_b32", U32, &[U32], MOVE),
    op(3, "v_cvt_i32_f64", I32, &[F64], TO_I32),
    op(4, "v_cvt_f64_i32", F64, &[I32], TO_FLOAT),
    op(5, "v_cvt_f32_i32", F32, &[I32], TO_FLOAT),
    op(6, "v_cvt_f32_u32", F32, &[U32], TO_FLOAT),
    op(7, "v_cvt_u32_f32", U32, &[F32], TO_U32),
    op(8, "v_cvt_i32_f32", I32, &[F32], TO_I32),
    op(10, "v_cvt_f16_f32", F16, &[F32], CONVERT),
    op(11, "v_cvt_f32_f16", F32, &[F16], CONVERT),
    op(
        12,
        "v_cvt_rpi_i32_f32",
        I32,
        &[F32],
        Unary(|a| (f64::from_bits(a) + 0.5).floor() as i32 as u64),
    ),
    op(13, "v_cvt_flr_i32_f32", I32, &[F32], Unary(|a| f64::from_bits(a).floor() as i32 as u64)),
    op(15, "v_cvt_f32_f64", F32, &[F64], CONVERT),
    op(16, "v_cvt_f64_f32", F64, &[F32], CONVERT),
    op(17, "v_cvt_f32_ubyte0", F32, &[U32], Unary(byte_to_float::<0>)),
    op(18, "v_cvt_f32_ubyte1", F32, &[U32], Unary(byte_to_float::<1>)),
    op(19, "v_cvt_f32_ubyte2", F32, &[U32], Unary(byte_to_float::<2>)),
    op(20, "v_cvt_f32_ubyte3", F32, &[U32], Unary(byte_to_float::<3>)),
    op(21, "v_cvt_u32_f64", U32, &[F64], TO_U32),
    op(22, "v_cvt_f64_u32", F64, &[U32], TO_FLOAT),
    op(23, "v_trunc_f64", F64, &[F64], Float1(f64::trunc)),
    op(24, "v_ceil_f64", F64, &[F64], Float1(f64::ceil)),
    op(25, "v_rndne_f64", F64, &[F64], Float1(f64::round_ties_even)),
    op(26, "v_floor_f64", F64, &[F64], Float1(f64::floor)),
    op(27, "v_fract_f32", F32, &[F32], Float1(float::fraction::<24>)),
    op(28, "v_trunc_f32", F32, &[F32], Float1(f64::trunc)),
    op(29, "v_ceil_f32", F32, &[F32], Float1(f64::ceil)),
    op(30, "v_rndne_f32", F32, &[F32], Float1(f64::round_ties_even)),
    op(31, "v_floor_f32", F32, &[F32], Float1(f64::floor)),
    op(32, "v_exp_f32", F32, &[F32], Float1(|a| flushed(a, f64::exp2))),
    op(33, "v_log_f32", F32, &[F32], Float1(|a| flushed(a, f64::log2))),
    op(34, "v_rcp_f32", F32, &[F32], Float1(|a| flushed(a, f64::recip))),
    op(35, "v_rcp_iflag_f32", F32, &[F32], Float1(|a| flushed(a, f64::recip))),
    op(36, "v_rsq_f32", F32, &[F32], Float1(|a| flushed(a, inverse_root))),
    op(37, "v_rcp_f64", F64, &[F64], Float1(f64::recip)),
    op(38, "v_rsq_f64", F64, &[F64], Float1(inverse_root)),
    op(39, "v_sqrt_f32", F32, &[F32], Float1(|a| flushed(a, f64::sqrt))),
    op(40, "v_sqrt_f64", F64, &[F64], Float1(f64::sqrt)),
    op(41, "v_sin_f32", F32, &[F32], SINE),
    op(42, "v_cos_f32", F32, &[F32], COSINE),
    op(43, "v_not_b32", U32, &[U32], NOT),
    op(44, "v_bfrev_b32", U32, &[U32], REVERSE),
    op(45, "v_ffbh_u32", U32, &[U32], Unary(highest_one::<32>)),
    op(46, "v_ffbl_b32", U32, &[U32], Unary(lowest_one)),
    op(47, "v_ffbh_i32", U32, &[I32], Unary(sign_bits::<32>)),
    op(48, "v_frexp_exp_i32_f64", I32, &[F64], EXPONENT),
    op(49, "v_frexp_mant_f64", F64, &[F64], SIGNIFICAND),
    op(50, "v_fract_f64", F64, &[F64], Float1(float::fraction::<53>)),
    op(51, "v_frexp_exp_i32_f32", I32, &[F32], EXPONENT),
    op(52, "v_frexp_mant_f32", F32, &[F32], SIGNIFICAND),
    op(56, "v_mov_b64", U64, &[U64], MOVE),
    op(57, "v_cvt_f16_u16", F16, &[U16], TO_FLOAT),
    op(58, "v_cvt_f16_i16", F16, &[I16], TO_FLOAT),
    op(59, "v_cvt_u16_f16", U16, &[F16], Unary(to_integer::<0, 0xFFFF>)),
    op(60, "v_cvt_i16_f16", I16, &[F16], Unary(to_integer::<-0x8000, 0x7FFF>)),
    op(61, "v_rcp_f16", F16, &[F16], Float1(f64::recip)),
    op(62, "v_sqrt_f16", F16, &[F16], Float1(f64::sqrt)),
    op(63, "v_rsq_f16", F16, &[F16], Float1(inverse_root)),
    op(64, "v_log_f16", F16, &[F16], Float1(f64::log2)),
    op(65, "v_exp_f16", F16, &[F16], Float1(f64::exp2)),
    op(66, "v_frexp_mant_f16", F16, &[F16], SIGNIFICAND),
    op(67, "v_frexp_exp_i16_f16", I16, &[F16], EXPONENT),
    op(68, "v_floor_f16", F16, &[F16], Float1(f64::floor)),
    op(69, "v_ceil_f16", F16, &[F16], Float1(f64::ceil)),
    op(70, "v_trunc_f16", F16, &[F16], Float1(f64::trunc)),
    op(71, "v_rndne_f16", F16, &[F16], Float1(f64::round_ties_even)),
    op(72, "v_fract_f16", F16, &[F16], Float1(float::fraction::<11>)),
    op(73, "v_sin_f16", F16, &[F16], SINE),
    op(74, "v_cos_f16", F16, &[F16], COSINE),
];
