//! Vector arithmetic that has only a long encoding, packed arithmetic included.

use super::vector::Form::{self, *};
use super::vector::op;
use super::*;
use crate::amd::alu::Format;
use crate::amd::alu::Function::*;
use crate::amd::alu::Type::*;
use crate::amd::alu::division::{fix_up, postscale, prescale};
use crate::amd::alu::integer::*;

const SINGLE: Format = Format::SINGLE;
const DOUBLE: Format = Format::DOUBLE;

const MIN3: Function = Ternary(|a, b, c| min(min(a, b), c));
const MAX3: Function = Ternary(|a, b, c| max(max(a, b), c));
const FMIN3: Function = Ternary(|a, b, c| float::min(float::min(a, b), c));
const FMAX3: Function = Ternary(|a, b, c| float::max(float::max(a, b), c));
const FIX_UP_HALF: Function = Ternary(|a, b, c| fix_up(Format::HALF, [a, b, c]));
const WIDE_MAD: Function = Flagged(|[a, b, c], _| (a * b).overflowing_add(c));
const SIGNED_WIDE_MAD: Function = Flagged(|[a, b, c], _| {
    let exact = i128::from(a as i64 * b as i64) + i128::from(c as i64);
    (exact as u64, exact < 0)
});

fn extract<const SIGNED: bool>(value: u64, from: u64, width: u64) -> u64 {
    field::<SIGNED>(value, from % 32, width % 32)
}

fn distance<const BITS: u32>(a: u64, b: u64, sum: u64) -> u64 {
    sum_elements([a, b, sum], BITS, false, u64::abs_diff)
}

/// The hardware shifts by at most 4, and otherwise not at all.
fn short_shift_add(a: u64, by: u64, c: u64) -> u64 {
    if by % 8 <= 4 { left::<8>(a, by) } else { a }.wrapping_add(c)
}

fn count_below<const FIRST: u32>(mask: u64, sum: u64, lane: u64) -> u64 {
    sum + lanes_below(mask, FIRST, lane)
}

fn pack(low: u64, high: u64) -> u64 {
    low & 0xFFFF | high << 16
}

pub(in crate::amd) static VOP3: &[Row<Form>] = &[
    op(450, "v_mad_i32_i24", I32, &[I24, I24, I32], MAD),
    op(451, "v_mad_u32_u24", U32, &[U24, U24, U32], MAD),
    op(456, "v_bfe_u32", U32, &[U32; 3], Ternary(extract::<false>)),
    op(457, "v_bfe_i32", I32, &[I32, U32, U32], Ternary(extract::<true>)),
    op(458, "v_bfi_b32", U32, &[U32; 3], Ternary(|mask, a, b| mask & a | !mask & b)),
    op(459, "v_fma_f32", F32, &[F32; 3], FMA),
    op(460, "v_fma_f64", F64, &[F64; 3], Float3(f64::mul_add)),
    op(462, "v_alignbit_b32", U32, &[U32; 3], Ternary(|a, b, by| right::<32>(a << 32 | b, by))),
    op(
        463,
        "v_alignbyte_b32",
        U32,
        &[U32; 3],
        Ternary(|a, b, by| right::<32>(a << 32 | b, 8 * by)),
    ),
    op(464, "v_min3_f32", F32, &[F32; 3], FMIN3),
    op(465, "v_min3_i32", I32, &[I32; 3], MIN3),
    op(466, "v_min3_u32", U32, &[U32; 3], MIN3),
    op(467, "v_max3_f32", F32, &[F32; 3], FMAX3),
    op(468, "v_max3_i32", I32, &[I32; 3], MAX3),
    op(469, "v_max3_u32", U32, &[U32; 3], MAX3),
    op(470, "v_med3_f32", F32, &[F32; 3], Ternary(float::median)),
    op(471, "v_med3_i32", I32, &[I32; 3], Ternary(median)),
    op(472, "v_med3_u32", U32, &[U32; 3], Ternary(median)),
    op(473, "v_sad_u8", U32, &[U32; 3], Ternary(distance::<8>)),
    op(475, "v_sad_u16", U32, &[U32; 3], Ternary(distance::<16>)),
    op(476, "v_sad_u32", U32, &[U32; 3], Ternary(distance::<32>)),
    op(478, "v_div_fixup_f32", F32, &[F32; 3], Ternary(|a, b, c| fix_up(SINGLE, [a, b, c]))),
    op(479, "v_div_fixup_f64", F64, &[F64; 3], Ternary(|a, b, c| fix_up(DOUBLE, [a, b, c]))),
    op(480, "v_div_scale_f32", F32, &[F32; 3], Flagged(|x, _| prescale(SINGLE, x))).with(MaskOut),
    op(481, "v_div_scale_f64", F64, &[F64; 3], Flagged(|x, _| prescale(DOUBLE, x))).with(MaskOut),
    op(482, "v_div_fmas_f32", F32, &[F32; 3], Flagged(|x, m| postscale(SINGLE, x, m))).with(VccIn),
    op(483, "v_div_fmas_f64", F64, &[F64; 3], Flagged(|x, m| postscale(DOUBLE, x, m))).with(VccIn),
    op(488, "v_mad_u64_u32", U64, &[U32, U32, U64], WIDE_MAD).with(MaskOut),
    op(489, "v_mad_i64_i32", I64, &[I32, I32, I64], SIGNED_WIDE_MAD).with(MaskOut),
    op(491, "v_mad_legacy_u16", U16, &[U16; 3], MAD),
    op(492, "v_mad_legacy_i16", I16, &[I16; 3], MAD),
    op(493, "v_perm_b32", U32, &[U32; 3], Ternary(permute)),
    op(494, "v_fma_legacy_f16", F16, &[F16; 3], FMA),
    op(495, "v_div_fixup_legacy_f16", F16, &[F16; 3], FIX_UP_HALF),
    op(497, "v_mad_u32_u16", U32, &[U16, U16, U32], MAD),
    op(498, "v_mad_i32_i16", I32, &[I16, I16, I32], MAD),
    op(499, "v_xad_u32", U32, &[U32; 3], Ternary(|a, b, c| (a ^ b) + c)),
    op(500, "v_min3_f16", F16, &[F16; 3], FMIN3).with(Half),
    op(501, "v_min3_i16", I16, &[I16; 3], MIN3).with(Half),
    op(502, "v_min3_u16", U16, &[U16; 3], MIN3).with(Half),
    op(503, "v_max3_f16", F16, &[F16; 3], FMAX3).with(Half),
    op(504, "v_max3_i16", I16, &[I16; 3], MAX3).with(Half),
    op(505, "v_max3_u16", U16, &[U16; 3], MAX3).with(Half),
    op(506, "v_med3_f16", F16, &[F16; 3], Ternary(float::median)).with(Half),
    op(507, "v_med3_i16", I16, &[I16; 3], Ternary(median)).with(Half),
    op(508, "v_med3_u16", U16, &[U16; 3], Ternary(median)).with(Half),
    op(509, "v_lshl_add_u32", U32, &[U32; 3], Ternary(|a, by, c| left::<32>(a, by) + c)),
    op(510, "v_add_lshl_u32", U32, &[U32; 3], Ternary(|a, b, by| left::<32>(a + b, by))),
    op(511, "v_add3_u32", U32, &[U32; 3], Ternary(|a, b, c| a + b + c)),
    op(512, "v_lshl_or_b32", U32, &[U32; 3], Ternary(|a, by, c| left::<32>(a, by) | c)),
    op(513, "v_and_or_b32", U32, &[U32; 3], Ternary(|a, b, c| a & b | c)),
    op(514, "v_or3_b32", U32, &[U32; 3], Ternary(|a, b, c| a | b | c)),
    op(516, "v_mad_u16", U16, &[U16; 3], MAD).with(Half),
    op(517, "v_mad_i16", I16, &[I16; 3], MAD).with(Half),
    op(518, "v_fma_f16", F16, &[F16; 3], FMA).with(Half),
    op(519, "v_div_fixup_f16", F16, &[F16; 3], FIX_UP_HALF).with(Half),
    op(520, "v_lshl_add_u64", U64, &[U64, U32, U64], Ternary(short_shift_add)),
    op(640, "v_add_f64", F64, &[F64; 2], FADD),
    op(641, "v_mul_f64", F64, &[F64; 2], FMUL),
    op(642, "v_min_f64", F64, &[F64; 2], FMIN),
    op(643, "v_max_f64", F64, &[F64; 2], FMAX),
    op(644, "v_ldexp_f64", F64, &[F64, I32], Binary(float::scale)),
    op(645, "v_mul_lo_u32", U32, &[U32; 2], MUL),
    op(646, "v_mul_hi_u32", U32, &[U32; 2], MUL_HIGH),
    op(647, "v_mul_hi_i32", I32, &[I32; 2], MUL_HIGH),
    op(648, "v_ldexp_f32", F32, &[F32, I32], Binary(float::scale)),
    op(651, "v_bcnt_u32_b32", U32, &[U32; 2], Binary(|a, b| u64::from(a.count_ones()) + b)),
    op(652, "v_mbcnt_lo_u32_b32", U32, &[U32; 2], Ternary(count_below::<0>)).with(Lane),
    op(653, "v_mbcnt_hi_u32_b32", U32, &[U32; 2], Ternary(count_below::<32>)).with(Lane),
    op(655, "v_lshlrev_b64", U64, &[U32, U64], Binary(|by, a| left::<64>(a, by))),
    op(656, "v_lshrrev_b64", U64, &[U32, U64], Binary(|by, a| right::<64>(a, by))),
    op(657, "v_ashrrev_i64", I64, &[U32, I64], Binary(|by, a| signed_right::<64>(a, by))),
    op(659, "v_bfm_b32", U32, &[U32; 2], Binary(ones::<32>)),
    op(662, "v_cvt_pkrtz_f16_f32", U32, &[F32; 2], Binary(float::pack_toward_zero)),
    op(663, "v_cvt_pk_u16_u32", U32, &[U32; 2], Binary(|a, b| pack(U16.clamp(a), U16.clamp(b)))),
    op(664, "v_cvt_pk_i16_i32", U32, &[I32; 2], Binary(|a, b| pack(I16.clamp(a), I16.clamp(b)))),
    op(668, "v_add_i32", I32, &[I32; 2], ADD),
    op(669, "v_sub_i32", I32, &[I32; 2], SUB),
    op(670, "v_add_i16", I16, &[I16; 2], ADD).with(Half),
    op(671, "v_sub_i16", I16, &[I16; 2], SUB).with(Half),
    op(672, "v_pack_b32_f16", U32, &[H16; 2], Binary(pack)),
];

/// Each does this to both elements of a pair.
pub(in crate::amd) static PACKED: &[Row<Form>] = &[
    op(0, "v_pk_mad_i16", I16, &[I16; 3], MAD),
    op(1, "v_pk_mul_lo_u16", U16, &[U16; 2], MUL),
    op(2, "v_pk_add_i16", I16, &[I16; 2], ADD),
    op(3, "v_pk_sub_i16", I16, &[I16; 2], SUB),
    op(4, "v_pk_lshlrev_b16", U16, &[U16; 2], SHL16),
    op(5, "v_pk_lshrrev_b16", U16, &[U16; 2], SHR16),
    op(6, "v_pk_ashrrev_i16", I16, &[U16, I16], SHR16),
    op(7, "v_pk_max_i16", I16, &[I16; 2], MAX),
    op(8, "v_pk_min_i16", I16, &[I16; 2], MIN),
    op(9, "v_pk_mad_u16", U16, &[U16; 3], MAD),
    op(10, "v_pk_add_u16", U16, &[U16; 2], ADD),
    op(11, "v_pk_sub_u16", U16, &[U16; 2], SUB),
    op(12, "v_pk_max_u16", U16, &[U16; 2], MAX),
    op(13, "v_pk_min_u16", U16, &[U16; 2], MIN),
    op(14, "v_pk_fma_f16", F16, &[F16; 3], FMA),
    op(15, "v_pk_add_f16", F16, &[F16; 2], FADD),
    op(16, "v_pk_mul_f16", F16, &[F16; 2], FMUL),
    op(17, "v_pk_min_f16", F16, &[F16; 2], FMIN),
    op(18, "v_pk_max_f16", F16, &[F16; 2], FMAX),
    op(48, "v_pk_fma_f32", F32, &[F32; 3], FMA),
    op(49, "v_pk_mul_f32", F32, &[F32; 2], FMUL),
    op(50, "v_pk_add_f32", F32, &[F32; 2], FADD),
    op(51, "v_pk_mov_b32", U32, &[U32; 2], MOVE),
];

/// Any source may be a half instead.
pub(in crate::amd) static MIXED: &[Row<Form>] = &[
    op(32, "v_fma_mix_f32", F32, &[F32; 3], FMA),
    op(33, "v_fma_mixlo_f16", F16, &[F32; 3], Float3(float::single_fma)),
    op(34, "v_fma_mixhi_f16", F16, &[F32; 3], Float3(float::single_fma)),
];

pub(in crate::amd) static DOTS: &[Row<Form>] = &[
    op(38, "v_dot2_i32_i16", I32, &[U32, U32, I32], Ternary(dot::<16, true>)),
    op(39, "v_dot2_u32_u16", U32, &[U32; 3], Ternary(dot::<16, false>)),
    op(40, "v_dot4_i32_i8", I32, &[U32, U32, I32], Ternary(dot::<8, true>)),
    op(41, "v_dot4_u32_u8", U32, &[U32; 3], Ternary(dot::<8, false>)),
    op(42, "v_dot8_i32_i4", I32, &[U32, U32, I32], Ternary(dot::<4, true>)),
    op(43, "v_dot8_u32_u4", U32, &[U32; 3], Ternary(dot::<4, false>)),
];
