//! Loads, stores and atomics.

use Move::*;

use super::*;
use crate::amd::alu::Format;
use crate::amd::alu::Function::*;
use crate::amd::alu::Type::*;
use crate::amd::alu::integer::*;

/// A load or a store of that many bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::amd) enum Move {
    Load(u8),
    LoadSigned(u8),
    Store(u8),
    /// From the upper half of its register.
    StoreHigh(u8),
}

/// After `flat_`, `global_` or `scratch_`.
pub(in crate::amd) static FLAT_MOVES: &[(u32, &str, Move)] = &[
    (16, "load_ubyte", Load(1)),
    (17, "load_sbyte", LoadSigned(1)),
    (18, "load_ushort", Load(2)),
    (19, "load_sshort", LoadSigned(2)),
    (20, "load_dword", Load(4)),
    (21, "load_dwordx2", Load(8)),
    (22, "load_dwordx3", Load(12)),
    (23, "load_dwordx4", Load(16)),
    (24, "store_byte", Store(1)),
    (25, "store_byte_d16_hi", StoreHigh(1)),
    (26, "store_short", Store(2)),
    (27, "store_short_d16_hi", StoreHigh(2)),
    (28, "store_dword", Store(4)),
    (29, "store_dwordx2", Store(8)),
    (30, "store_dwordx3", Store(12)),
    (31, "store_dwordx4", Store(16)),
];

/// After `ds_`. One that moves two values has the unit of their offsets, in bytes.
pub(in crate::amd) static LDS_MOVES: &[(u32, &str, Move, Option<u32>)] = &[
    (13, "write_b32", Store(4), None),
    (14, "write2_b32", Store(4), Some(4)),
    (15, "write2st64_b32", Store(4), Some(256)),
    (30, "write_b8", Store(1), None),
    (31, "write_b16", Store(2), None),
    (54, "read_b32", Load(4), None),
    (55, "read2_b32", Load(4), Some(4)),
    (56, "read2st64_b32", Load(4), Some(256)),
    (57, "read_i8", LoadSigned(1), None),
    (58, "read_u8", Load(1), None),
    (59, "read_i16", LoadSigned(2), None),
    (60, "read_u16", Load(2), None),
    (77, "write_b64", Store(8), None),
    (78, "write2_b64", Store(8), Some(8)),
    (79, "write2st64_b64", Store(8), Some(512)),
    (84, "write_b8_d16_hi", StoreHigh(1), None),
    (85, "write_b16_d16_hi", StoreHigh(2), None),
    (118, "read_b64", Load(8), None),
    (119, "read2_b64", Load(8), Some(8)),
    (120, "read2st64_b64", Load(8), Some(512)),
    (222, "write_b96", Store(12), None),
    (223, "write_b128", Store(16), None),
    (254, "read_b96", Load(12), None),
    (255, "read_b128", Load(16), None),
];

/// The function takes the old value, then the operands.
const fn atomic(
    opcode: u16,
    name: &'static str,
    sources: &'static [Type],
    function: Function,
) -> Row<()> {
    Row { opcode, name, result: sources[0], sources, function, extra: () }
}

const SWAP: Function = Binary(|_, new| new);
const UMIN: Function = Binary(u64::min);
const UMAX: Function = Binary(u64::max);
const INC: Function = Binary(wrapping_increment);
const DEC: Function = Binary(wrapping_decrement);
const MASK_OR: Function = Ternary(|old, mask, bits| old & !mask | bits);
const COMPARE_STORE: Function = Ternary(|old, expected, new| compare_and_swap(old, new, expected));
const ADD_HALVES: Function = Binary(|a, b| float::add_pairs(Format::HALF, a, b));
const ADD_BRAINS: Function = Binary(|a, b| float::add_pairs(Format::BRAIN, a, b));

/// After `flat_atomic_` or `global_atomic_`.
pub(in crate::amd) static FLAT_ATOMICS: &[Row<()>] = &[
    atomic(64, "swap", &[U32], SWAP),
    atomic(65, "cmpswap", &[U32; 2], Ternary(compare_and_swap)),
    atomic(66, "add", &[U32], ADD),
    atomic(67, "sub", &[U32], SUB),
    atomic(68, "smin", &[I32], MIN),
    atomic(69, "umin", &[U32], UMIN),
    atomic(70, "smax", &[I32], MAX),
    atomic(71, "umax", &[U32], UMAX),
    atomic(72, "and", &[U32], AND),
    atomic(73, "or", &[U32], OR),
    atomic(74, "xor", &[U32], XOR),
    atomic(75, "inc", &[U32], INC),
    atomic(76, "dec", &[U32], DEC),
    atomic(77, "add_f32", &[F32], FADD),
    atomic(78, "pk_add_f16", &[U32], ADD_HALVES),
    atomic(79, "add_f64", &[F64], FADD),
    atomic(80, "min_f64", &[F64], FMIN),
    atomic(81, "max_f64", &[F64], FMAX),
    atomic(82, "pk_add_bf16", &[U32], ADD_BRAINS),
    atomic(96, "swap_x2", &[U64], SWAP),
    atomic(97, "cmpswap_x2", &[U64; 2], Ternary(compare_and_swap)),
    atomic(98, "add_x2", &[U64], ADD),
    atomic(99, "sub_x2", &[U64], SUB),
    atomic(100, "smin_x2", &[I64], MIN),
    atomic(101, "umin_x2", &[U64], UMIN),
    atomic(102, "smax_x2", &[I64], MAX),
    atomic(103, "umax_x2", &[U64], UMAX),
    atomic(104, "and_x2", &[U64], AND),
    atomic(105, "or_x2", &[U64], OR),
    atomic(106, "xor_x2", &[U64], XOR),
    atomic(107, "inc_x2", &[U64], INC),
    atomic(108, "dec_x2", &[U64], DEC),
];

/// After `ds_`, with the opcode of the form that returns nothing. An exchange has no such form: a
/// store has that opcode.
pub(in crate::amd) static LDS_ATOMICS: &[Row<()>] = &[
    atomic(0, "add_u32", &[U32], ADD),
    atomic(1, "sub_u32", &[U32], SUB),
    atomic(2, "rsub_u32", &[U32], SUBREV),
    atomic(3, "inc_u32", &[U32], INC),
    atomic(4, "dec_u32", &[U32], DEC),
    atomic(5, "min_i32", &[I32], MIN),
    atomic(6, "max_i32", &[I32], MAX),
    atomic(7, "min_u32", &[U32], UMIN),
    atomic(8, "max_u32", &[U32], UMAX),
    atomic(9, "and_b32", &[U32], AND),
    atomic(10, "or_b32", &[U32], OR),
    atomic(11, "xor_b32", &[U32], XOR),
    atomic(12, "mskor_b32", &[U32; 2], MASK_OR),
    atomic(13, "wrxchg_b32", &[U32], SWAP),
    atomic(16, "cmpst_b32", &[U32; 2], COMPARE_STORE),
    atomic(18, "min_f32", &[F32], FMIN),
    atomic(19, "max_f32", &[F32], FMAX),
    atomic(21, "add_f32", &[F32], FADD),
    atomic(23, "pk_add_f16", &[U32], ADD_HALVES),
    atomic(24, "pk_add_bf16", &[U32], ADD_BRAINS),
    atomic(64, "add_u64", &[U64], ADD),
    atomic(65, "sub_u64", &[U64], SUB),
    atomic(66, "rsub_u64", &[U64], SUBREV),
    atomic(67, "inc_u64", &[U64], INC),
    atomic(68, "dec_u64", &[U64], DEC),
    atomic(69, "min_i64", &[I64], MIN),
    atomic(70, "max_i64", &[I64], MAX),
    atomic(71, "min_u64", &[U64], UMIN),
    atomic(72, "max_u64", &[U64], UMAX),
    atomic(73, "and_b64", &[U64], AND),
    atomic(74, "or_b64", &[U64], OR),
    atomic(75, "xor_b64", &[U64], XOR),
    atomic(76, "mskor_b64", &[U64; 2], MASK_OR),
    atomic(77, "wrxchg_b64", &[U64], SWAP),
    atomic(80, "cmpst_b64", &[U64; 2], COMPARE_STORE),
    atomic(82, "min_f64", &[F64], FMIN),
    atomic(83, "max_f64", &[F64], FMAX),
    atomic(92, "add_f64", &[F64], FADD),
];

/// The opcode in [`LDS_ATOMICS`] of an atomic that returns the old value.
pub(in crate::amd) fn without_return(opcode: u32) -> Option<u32> {
    match opcode {
        32..=53 | 96..=115 | 124 => Some(opcode - 32),
        183 | 184 => Some(opcode - 160),
        _ => None,
    }
}
