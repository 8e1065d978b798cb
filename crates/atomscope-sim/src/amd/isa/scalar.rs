//! Scalar arithmetic. Each function's third operand is the condition bit, SCC.

use Effect::*;

use super::{ADD, AND, MAX, MIN, MOVE, MUL, MUL_HIGH, NOT, OR, REVERSE, Row, SUB, XNOR, XOR};
use crate::amd::alu::Function::{self, Binary, Compare, Flagged, Ternary, Unary};
use crate::amd::alu::Type::{self, *};
use crate::amd::alu::integer::*;

/// What becomes of the condition bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::amd) enum Effect {
    Kept,
    NonZero,
    Carry,
    Overflow,
    FirstWon,
    /// It is the function's flag, and no register is written.
    Flag,
    /// As `NonZero`. The second operand and the result are EXEC, whose old value is written.
    SavesExec,
}

const fn op(
    opcode: u16,
    name: &'static str,
    result: Type,
    sources: &'static [Type],
    function: Function,
    extra: Effect,
) -> Row<Effect> {
    Row { opcode, name, result, sources, function, extra }
}

const SELECT: Function = Ternary(|a, b, scc| if scc == 1 { a } else { b });
const AND_NOT: Function = Binary(|a, b| a & !b);
const OR_NOT: Function = Binary(|a, b| a | !b);
const NAND: Function = Binary(|a, b| !(a & b));
const NOR: Function = Binary(|a, b| !(a | b));
const COUNT: Function = Unary(|a| a.count_ones().into());

fn extract<const BITS: u64, const SIGNED: bool>(value: u64, place: u64) -> u64 {
    field::<SIGNED>(value, place % BITS, place >> 16 & 0x7F)
}

fn absolute(value: u64) -> u64 {
    (value as i32).unsigned_abs().into()
}

fn is_bit<const BITS: u64, const WANTED: u64>([value, bit, _]: [u64; 3], _: bool) -> (u64, bool) {
    (0, right::<BITS>(value, bit) & 1 == WANTED)
}

pub(in crate::amd) static SOP2: &[Row<Effect>] = &[
    op(0, "s_add_u32", U32, &[U32; 2], ADD, Carry),
    op(1, "s_sub_u32", U32, &[U32; 2], SUB, Carry),
    op(2, "s_add_i32", I32, &[I32; 2], ADD, Overflow),
    op(3, "s_sub_i32", I32, &[I32; 2], SUB, Overflow),
    op(4, "s_addc_u32", U32, &[U32; 2], Ternary(|a, b, scc| a + b + scc), Carry),
    op(5, "s_subb_u32", U32, &[U32; 2], Ternary(|a, b, scc| a.wrapping_sub(b + scc)), Carry),
    op(6, "s_min_i32", I32, &[I32; 2], MIN, FirstWon),
    op(7, "s_min_u32", U32, &[U32; 2], MIN, FirstWon),
    op(8, "s_max_i32", I32, &[I32; 2], MAX, FirstWon),
    op(9, "s_max_u32", U32, &[U32; 2], MAX, FirstWon),
    op(10, "s_cselect_b32", U32, &[U32; 2], SELECT, Kept),
    op(11, "s_cselect_b64", U64, &[U64; 2], SELECT, Kept),
    op(12, "s_and_b32", U32, &[U32; 2], AND, NonZero),
    op(13, "s_and_b64", U64, &[U64; 2], AND, NonZero),
    op(14, "s_or_b32", U32, &[U32; 2], OR, NonZero),
    op(15, "s_or_b64", U64, &[U64; 2], OR, NonZero),
    op(16, "s_xor_b32", U32, &[U32; 2], XOR, NonZero),
    op(17, "s_xor_b64", U64, &[U64; 2], XOR, NonZero),
    op(18, "s_andn2_b32", U32, &[U32; 2], AND_NOT, NonZero),
    op(19, "s_andn2_b64", U64, &[U64; 2], AND_NOT, NonZero),
    op(20, "s_orn2_b32", U32, &[U32; 2], OR_NOT, NonZero),
    op(21, "s_orn2_b64", U64, &[U64; 2], OR_NOT, NonZero),
    op(22, "s_nand_b32", U32, &[U32; 2], NAND, NonZero),
    op(23, "s_nand_b64", U64, &[U64; 2], NAND, NonZero),
    op(24, "s_nor_b32", U32, &[U32; 2], NOR, NonZero),
    op(25, "s_nor_b64", U64, &[U64; 2], NOR, NonZero),
    op(26, "s_xnor_b32", U32, &[U32; 2], XNOR, NonZero),
    op(27, "s_xnor_b64", U64, &[U64; 2], XNOR, NonZero),
    op(28, "s_lshl_b32", U32, &[U32; 2], Binary(left::<32>), NonZero),
    op(29, "s_lshl_b64", U64, &[U64, U32], Binary(left::<64>), NonZero),
    op(30, "s_lshr_b32", U32, &[U32; 2], Binary(right::<32>), NonZero),
    op(31, "s_lshr_b64", U64, &[U64, U32], Binary(right::<64>), NonZero),
    op(32, "s_ashr_i32", I32, &[I32, U32], Binary(signed_right::<32>), NonZero),
    op(33, "s_ashr_i64", I64, &[I64, U32], Binary(signed_right::<64>), NonZero),
    op(34, "s_bfm_b32", U32, &[U32; 2], Binary(ones::<32>), Kept),
    op(35, "s_bfm_b64", U64, &[U32; 2], Binary(ones::<64>), Kept),
    op(36, "s_mul_i32", I32, &[I32; 2], MUL, Kept),
    op(37, "s_bfe_u32", U32, &[U32; 2], Binary(extract::<32, false>), NonZero),
    op(38, "s_bfe_i32", I32, &[I32, U32], Binary(extract::<32, true>), NonZero),
    op(39, "s_bfe_u64", U64, &[U64, U32], Binary(extract::<64, false>), NonZero),
    op(40, "s_bfe_i64", I64, &[I64, U32], Binary(extract::<64, true>), NonZero),
    op(42, "s_absdiff_i32", I32, &[I32; 2], Binary(|a, b| absolute(a.wrapping_sub(b))), NonZero),
    op(44, "s_mul_hi_u32", U32, &[U32; 2], MUL_HIGH, Kept),
    op(45, "s_mul_hi_i32", I32, &[I32; 2], MUL_HIGH, Kept),
    op(46, "s_lshl1_add_u32", U32, &[U32; 2], Binary(|a, b| (a << 1) + b), Carry),
    op(47, "s_lshl2_add_u32", U32, &[U32; 2], Binary(|a, b| (a << 2) + b), Carry),
    op(48, "s_lshl3_add_u32", U32, &[U32; 2], Binary(|a, b| (a << 3) + b), Carry),
    op(49, "s_lshl4_add_u32", U32, &[U32; 2], Binary(|a, b| (a << 4) + b), Carry),
    op(50, "s_pack_ll_b32_b16", U32, &[U32; 2], Binary(|a, b| a & 0xFFFF | b << 16), Kept),
    op(51, "s_pack_lh_b32_b16", U32, &[U32; 2], Binary(|a, b| a & 0xFFFF | b & !0xFFFF), Kept),
    op(52, "s_pack_hh_b32_b16", U32, &[U32; 2], Binary(|a, b| a >> 16 | b >> 16 << 16), Kept),
];

/// The sources are the destination's old value and a 16-bit constant.
pub(in crate::amd) static SOPK: &[Row<Effect>] = &[
    op(0, "s_movk_i32", I32, &[I32, I16], Binary(|_, k| k), Kept),
    op(
        1,
        "s_cmovk_i32",
        I32,
        &[I32, I16],
        Ternary(|old, k, scc| if scc == 1 { k } else { old }),
        Kept,
    ),
    op(2, "s_cmpk_eq_i32", U32, &[I32, I16], Compare(I32, 0b010), Flag),
    op(3, "s_cmpk_lg_i32", U32, &[I32, I16], Compare(I32, 0b101), Flag),
    op(4, "s_cmpk_gt_i32", U32, &[I32, I16], Compare(I32, 0b100), Flag),
    op(5, "s_cmpk_ge_i32", U32, &[I32, I16], Compare(I32, 0b110), Flag),
    op(6, "s_cmpk_lt_i32", U32, &[I32, I16], Compare(I32, 0b001), Flag),
    op(7, "s_cmpk_le_i32", U32, &[I32, I16], Compare(I32, 0b011), Flag),
    op(8, "s_cmpk_eq_u32", U32, &[U32, U16], Compare(U32, 0b010), Flag),
    op(9, "s_cmpk_lg_u32", U32, &[U32, U16], Compare(U32, 0b101), Flag),
    op(10, "s_cmpk_gt_u32", U32, &[U32, U16], Compare(U32, 0b100), Flag),
    op(11, "s_cmpk_ge_u32", U32, &[U32, U16], Compare(U32, 0b110), Flag),
    op(12, "s_cmpk_lt_u32", U32, &[U32, U16], Compare(U32, 0b001), Flag),
    op(13, "s_cmpk_le_u32", U32, &[U32, U16], Compare(U32, 0b011), Flag),
    op(14, "s_addk_i32", I32, &[I32, I16], ADD, Overflow),
    op(15, "s_mulk_i32", I32, &[I32, I16], MUL, Kept),
];

/// The second operand is the destination's old value.
pub(in crate::amd) static SOP1: &[Row<Effect>] = &[
    op(0, "s_mov_b32", U32, &[U32], MOVE, Kept),
    op(1, "s_mov_b64", U64, &[U64], MOVE, Kept),
    op(2, "s_cmov_b32", U32, &[U32], SELECT, Kept),
    op(3, "s_cmov_b64", U64, &[U64], SELECT, Kept),
    op(4, "s_not_b32", U32, &[U32], NOT, NonZero),
    op(5, "s_not_b64", U64, &[U64], NOT, NonZero),
    op(8, "s_brev_b32", U32, &[U32], REVERSE, Kept),
    op(9, "s_brev_b64", U64, &[U64], Unary(u64::reverse_bits), Kept),
    op(10, "s_bcnt0_i32_b32", U32, &[U32], Unary(|a| (a.count_zeros() - 32).into()), NonZero),
    op(11, "s_bcnt0_i32_b64", U32, &[U64], Unary(|a| a.count_zeros().into()), NonZero),
    op(12, "s_bcnt1_i32_b32", U32, &[U32], COUNT, NonZero),
    op(13, "s_bcnt1_i32_b64", U32, &[U64], COUNT, NonZero),
    op(14, "s_ff0_i32_b32", U32, &[I32], Unary(|a| lowest_one(!a)), Kept),
    op(15, "s_ff0_i32_b64", U32, &[U64], Unary(|a| lowest_one(!a)), Kept),
    op(16, "s_ff1_i32_b32", U32, &[U32], Unary(lowest_one), Kept),
    op(17, "s_ff1_i32_b64", U32, &[U64], Unary(lowest_one), Kept),
    op(18, "s_flbit_i32_b32", U32, &[U32], Unary(highest_one::<32>), Kept),
    op(19, "s_flbit_i32_b64", U32, &[U64], Unary(highest_one::<64>), Kept),
    op(20, "s_flbit_i32", U32, &[I32], Unary(sign_bits::<32>), Kept),
    op(21, "s_flbit_i32_i64", U32, &[I64], Unary(sign_bits::<64>), Kept),
    op(22, "s_sext_i32_i8", I32, &[U32], Unary(|a| a as i8 as u64), Kept),
    op(23, "s_sext_i32_i16", I32, &[U32], Unary(|a| a as i16 as u64), Kept),
    op(24, "s_bitset0_b32", U32, &[U32], Binary(|bit, old| old & !left::<32>(1, bit)), Kept),
    op(25, "s_bitset0_b64", U64, &[U32], Binary(|bit, old| old & !left::<64>(1, bit)), Kept),
    op(26, "s_bitset1_b32", U32, &[U32], Binary(|bit, old| old | left::<32>(1, bit)), Kept),
    op(27, "s_bitset1_b64", U64, &[U32], Binary(|bit, old| old | left::<64>(1, bit)), Kept),
    op(32, "s_and_saveexec_b64", U64, &[U64], AND, SavesExec),
    op(33, "s_or_saveexec_b64", U64, &[U64], OR, SavesExec),
    op(34, "s_xor_saveexec_b64", U64, &[U64], XOR, SavesExec),
    op(35, "s_andn2_saveexec_b64", U64, &[U64], AND_NOT, SavesExec),
    op(36, "s_orn2_saveexec_b64", U64, &[U64], OR_NOT, SavesExec),
    op(37, "s_nand_saveexec_b64", U64, &[U64], NAND, SavesExec),
    op(38, "s_nor_saveexec_b64", U64, &[U64], NOR, SavesExec),
    op(39, "s_xnor_saveexec_b64", U64, &[U64], XNOR, SavesExec),
    op(48, "s_abs_i32", I32, &[I32], Unary(absolute), NonZero),
    op(51, "s_andn1_saveexec_b64", U64, &[U64], Binary(|a, exec| !a & exec), SavesExec),
    op(52, "s_orn1_saveexec_b64", U64, &[U64], Binary(|a, exec| !a | exec), SavesExec),
];

pub(in crate::amd) static SOPC: &[Row<Effect>] = &[
    op(0, "s_cmp_eq_i32", U32, &[I32; 2], Compare(I32, 0b010), Flag),
    op(1, "s_cmp_lg_i32", U32, &[I32; 2], Compare(I32, 0b101), Flag),
    op(2, "s_cmp_gt_i32", U32, &[I32; 2], Compare(I32, 0b100), Flag),
    op(3, "s_cmp_ge_i32", U32, &[I32; 2], Compare(I32, 0b110), Flag),
    op(4, "s_cmp_lt_i32", U32, &[I32; 2], Compare(I32, 0b001), Flag),
    op(5, "s_cmp_le_i32", U32, &[I32; 2], Compare(I32, 0b011), Flag),
    op(6, "s_cmp_eq_u32", U32, &[U32; 2], Compare(U32, 0b010), Flag),
    op(7, "s_cmp_lg_u32", U32, &[U32; 2], Compare(U32, 0b101), Flag),
    op(8, "s_cmp_gt_u32", U32, &[U32; 2], Compare(U32, 0b100), Flag),
    op(9, "s_cmp_ge_u32", U32, &[U32; 2], Compare(U32, 0b110), Flag),
    op(10, "s_cmp_lt_u32", U32, &[U32; 2], Compare(U32, 0b001), Flag),
    op(11, "s_cmp_le_u32", U32, &[U32; 2], Compare(U32, 0b011), Flag),
    op(12, "s_bitcmp0_b32", U32, &[U32; 2], Flagged(is_bit::<32, 0>), Flag),
    op(13, "s_bitcmp1_b32", U32, &[U32; 2], Flagged(is_bit::<32, 1>), Flag),
    op(14, "s_bitcmp0_b64", U32, &[U64, U32], Flagged(is_bit::<64, 0>), Flag),
    op(15, "s_bitcmp1_b64", U32, &[U64, U32], Flagged(is_bit::<64, 1>), Flag),
    op(18, "s_cmp_eq_u64", U32, &[U64; 2], Compare(U64, 0b010), Flag),
    op(19, "s_cmp_lg_u64", U32, &[U64; 2], Compare(U64, 0b101), Flag),
];
