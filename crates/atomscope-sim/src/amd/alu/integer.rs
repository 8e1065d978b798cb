//! Integer functions. Those of up to 32 bits are exact, so a carry or an overflow can be seen.

/// The low `bits` of a value, with or without their sign.
#[inline(always)]
pub(in crate::amd) fn extend(value: u64, bits: u32, signed: bool) -> u64 {
    let spare = 64 - bits;
    if signed { ((value << spare) as i64 >> spare) as u64 } else { value << spare >> spare }
}

/// For signed integers, and unsigned ones narrower than 64 bits.
pub(in crate::amd) fn min(a: u64, b: u64) -> u64 {
    (a as i64).min(b as i64) as u64
}

pub(in crate::amd) fn max(a: u64, b: u64) -> u64 {
    (a as i64).max(b as i64) as u64
}

pub(in crate::amd) fn median(a: u64, b: u64, c: u64) -> u64 {
    max(min(a, b), min(max(a, b), c))
}

pub(in crate::amd) fn multiply_add(a: u64, b: u64, c: u64) -> u64 {
    a.wrapping_mul(b).wrapping_add(c)
}

pub(in crate::amd) fn multiply_high(a: u64, b: u64) -> u64 {
    a.wrapping_mul(b) >> 32
}

/// A 32-bit sum or difference, with its carry or borrow.
pub(in crate::amd) fn carried(exact: u64) -> (u64, bool) {
    (exact, exact >> 32 != 0)
}

pub(in crate::amd) fn left<const BITS: u64>(value: u64, by: u64) -> u64 {
    value << (by % BITS)
}

pub(in crate::amd) fn right<const BITS: u64>(value: u64, by: u64) -> u64 {
    value >> (by % BITS)
}

pub(in crate::amd) fn signed_right<const BITS: u64>(value: u64, by: u64) -> u64 {
    (value as i64 >> (by % BITS)) as u64
}

/// `width` ones, shifted left.
pub(in crate::amd) fn ones<const BITS: u64>(width: u64, by: u64) -> u64 {
    left::<BITS>(left::<BITS>(1, width) - 1, by)
}

/// `width` bits of a value that has been widened with or without its sign.
pub(in crate::amd) fn field<const SIGNED: bool>(value: u64, from: u64, width: u64) -> u64 {
    let shifted = if SIGNED { (value as i64 >> from) as u64 } else { value >> from };
    if width == 0 { 0 } else { extend(shifted, width.min(64) as u32, SIGNED) }
}

/// How many zeros are below the lowest one, or -1 if there is none.
pub(in crate::amd) fn lowest_one(value: u64) -> u64 {
    if value == 0 { u64::MAX } else { value.trailing_zeros().into() }
}

/// How many zeros are above the highest one, or -1 if there is none.
pub(in crate::amd) fn highest_one<const BITS: u32>(value: u64) -> u64 {
    if value == 0 { u64::MAX } else { (value.leading_zeros() + BITS - 64).into() }
}

/// How many copies of the sign lead, or -1 if there is nothing else.
pub(in crate::amd) fn sign_bits<const BITS: u32>(value: u64) -> u64 {
    highest_one::<BITS>(value ^ (value as i64 >> 63) as u64)
}

/// `v_perm_b32`: each byte of `selectors` picks a byte of the two words, a sign, or a constant.
pub(in crate::amd) fn permute(high: u64, low: u64, selectors: u64) -> u64 {
    let both = high << 32 | low;
    let pick = |selector: u8| match selector {
        ..8 => (both >> (8 * selector)) as u8,
        8..12 => 0xFF * (both >> (16 * (selector - 8) + 15) & 1) as u8,
        12 => 0,
        _ => 0xFF,
    };
    u32::from_le_bytes((selectors as u32).to_le_bytes().map(pick)).into()
}

/// The sum of `term` over the pairs of `bits`-wide elements of two words, and of `sum`.
pub(in crate::amd) fn sum_elements(
    [a, b, sum]: [u64; 3],
    bits: u32,
    signed: bool,
    term: fn(u64, u64) -> u64,
) -> u64 {
    let element = |word: u64, index: u32| extend(word >> (index * bits), bits, signed);
    (0..32 / bits).fold(sum, |sum, i| sum.wrapping_add(term(element(a, i), element(b, i))))
}

/// How many of a mask's 32 lanes, which start at `first`, are below `lane`.
pub(in crate::amd) fn lanes_below(mask: u64, first: u32, lane: u64) -> u64 {
    (mask << first & ((1 << lane) - 1)).count_ones().into()
}

pub(in crate::amd) fn wrapping_increment(old: u64, limit: u64) -> u64 {
    if old >= limit { 0 } else { old + 1 }
}

pub(in crate::amd) fn wrapping_decrement(old: u64, limit: u64) -> u64 {
    if old == 0 || old > limit { limit } else { old - 1 }
}

pub(in crate::amd) fn compare_and_swap(old: u64, new: u64, expected: u64) -> u64 {
    if old == expected { new } else { old }
}
