//! Operations that read or write predicates, which are lane masks.

use std::cmp::Ordering;

use super::{Alu, Operation, format};
use crate::ptx::isa::{LaneMask, Registers, Type, WARP_SIZE, lanes};

// A comparison's variant is the set of relations that make it true.
pub(crate) const LESS: u8 = 1;
pub(crate) const EQUAL: u8 = 2;
pub(crate) const GREATER: u8 = 4;
pub(crate) const UNORDERED: u8 = 8;

// The variant of `testp` is the set of classes that make it true.
pub(crate) const NORMAL: u8 = 1;
pub(crate) const SUBNORMAL: u8 = 2;
pub(crate) const INFINITE: u8 = 4;
pub(crate) const NAN: u8 = 8;

/// The lanes, at least among the active ones, in which `holds`.
#[inline(always)]
fn lanes_where(active: LaneMask, holds: impl Fn(usize) -> bool) -> LaneMask {
    let add = |mask, lane| mask | LaneMask::from(holds(lane)) << lane;
    if active == LaneMask::MAX { (0..WARP_SIZE).fold(0, add) } else { lanes(active).fold(0, add) }
}

#[inline(always)]
fn compare_keys<K: Ord>(
    alu: &Alu,
    registers: &mut Registers<'_>,
    active: LaneMask,
    key: impl Fn(u64) -> K,
) {
    // Each set of relations is one test, or the negation of one.
    let (relations, is_negated) = (alu.mode.variant, !alu.mode.variant.is_power_of_two());
    let relation = if is_negated { !relations & (LESS | EQUAL | GREATER) } else { relations };
    let (a, b) = (registers.row(alu.src[0]), registers.row(alu.src[1]));
    let (a, b) = if relation == GREATER { (b, a) } else { (a, b) };
    let mask = if relation == EQUAL {
        lanes_where(active, |lane| key(a[lane]) == key(b[lane]))
    } else {
        lanes_where(active, |lane| key(a[lane]) < key(b[lane]))
    };
    registers.write_predicate(alu.dst, active, if is_negated { !mask } else { mask });
}

/// The comparison of integers of this type.
pub(crate) fn compare_integers(ty: Type) -> Operation {
    match (ty.bits(), ty.is_signed()) {
        (64, false) => |alu, registers, active| compare_keys(alu, registers, active, |x| x),
        (64, true) => |alu, registers, active| compare_keys(alu, registers, active, |x| x as i64),
        _ => |alu, registers, active| {
            // Flipping the sign bit gives signed values the order of unsigned ones.
            let ty = alu.mode.ty;
            let (used, sign) =
                (ty.truncate(!0) as u32, u32::from(ty.is_signed()) << (ty.bits() - 1));
            compare_keys(alu, registers, active, |x| x as u32 & used ^ sign);
        },
    }
}

pub(crate) fn compare_floats(alu: &Alu, registers: &mut Registers<'_>, active: LaneMask) {
    let (a, b, mode) = (registers.row(alu.src[0]), registers.row(alu.src[1]), alu.mode);
    let value = |bits| format::widen(mode.ty, format::operand(mode, bits));
    let mask = lanes_where(active, |lane| {
        let relation = match value(a[lane]).partial_cmp(&value(b[lane])) {
            Some(Ordering::Less) => LESS,
            Some(Ordering::Equal) => EQUAL,
            Some(Ordering::Greater) => GREATER,
            None => UNORDERED,
        };
        mode.variant & relation != 0
    });
    registers.write_predicate(alu.dst, active, mask);
}

/// `testp`, for which zero is a normal number.
pub(crate) fn test_class(alu: &Alu, registers: &mut Registers<'_>, active: LaneMask) {
    use std::num::FpCategory;
    let (a, mode) = (registers.row(alu.src[0]), alu.mode);
    let mask = lanes_where(active, |lane| {
        let category = match mode.ty {
            Type::F32 => f32::from_bits(a[lane] as u32).classify(),
            _ => f64::from_bits(a[lane]).classify(),
        };
        let class = match category {
            FpCategory::Normal | FpCategory::Zero => NORMAL,
            FpCategory::Subnormal => SUBNORMAL,
            FpCategory::Infinite => INFINITE,
            FpCategory::Nan => NAN,
        };
        mode.variant & class != 0
    });
    registers.write_predicate(alu.dst, active, mask);
}

pub(super) fn select(alu: &Alu, registers: &mut Registers<'_>, active: LaneMask) {
    let condition = registers.predicate(alu.src[2]);
    let (a, b) = (registers.row(alu.src[0]), registers.row(alu.src[1]));
    let out =
        std::array::from_fn(|lane| if condition & 1 << lane != 0 { a[lane] } else { b[lane] });
    registers.write(alu.dst, active, &out);
}

macro_rules! maskwise {
    ($(fn $name:ident($($source:ident),+) $body:block)*) => {$(
        pub(crate) fn $name(alu: &Alu, registers: &mut Registers<'_>, active: LaneMask) {
            let [$($source),+] = std::array::from_fn(|i| registers.predicate(alu.src[i]));
            registers.write_predicate(alu.dst, active, $body);
        }
    )*};
}

maskwise! {
    fn mov(a) { a }
    fn not(a) { !a }
    fn and(a, b) { a & b }
    fn or(a, b) { a | b }
    fn xor(a, b) { a ^ b }
}
