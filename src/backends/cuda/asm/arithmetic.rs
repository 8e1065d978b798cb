//! A read-modify-write, by the [`Strategy`] for its operation and type.
//!
//! Each `unsafe fn` needs `cell` to be valid, aligned, in the access's space and off the stack.
//! None adds the fence that `SeqCst` needs.

use super::{address, derived, native, target::TARGET};
use crate::{
    access::{Access, ConstAccess},
    backends::{
        bools::instruction_operand,
        cuda::lowering::{self, Negation, Strategy},
        retry::{Change, always},
    },
    enums::{self, Space},
    op::{Add, Op, Supports},
    value::{Bits, Value},
};

/// The operand of the instruction, which for a subtraction is the negation.
#[inline(always)]
fn addend<T: Value, F: Op>(operand: T) -> u128 {
    let bits = operand.into_word().widen();
    let negation = const {
        match (F::KIND, T::KIND) {
            (enums::Op::Sub, Some(ty)) => Some(Negation::of(ty)),
            _ => None,
        }
    };
    match negation {
        None => bits,
        Some(Negation::Integer) => bits.wrapping_neg(),
        Some(Negation::Float(ty)) => native::negation(ty, bits),
        Some(Negation::Signs(signs)) => bits ^ signs,
    }
}

// rustc drops the arms of a `match` on a constant integer before it instantiates what they call.
const NATIVE: u8 = Strategy::Native as u8;
const MASKED_WORD: u8 = Strategy::MaskedWord as u8;
const MASKED_WORD_THEN_LOOP: u8 = Strategy::MaskedWordThenLoop as u8;
const FLOAT_BITS: u8 = Strategy::FloatBits as u8;

#[inline(always)]
pub(super) unsafe fn modify<T: Value + Supports<F>, F: Op, A: ConstAccess, const RETURNS: bool>(
    cell: *mut T::Word,
    operand: T,
) -> Change<T::Word> {
    // SAFETY: the caller vouches for `cell`.
    unsafe {
        if const { matches!(Strategy::of_arithmetic(F::KIND, T::KIND, TARGET), Strategy::Vector) } {
            vector_add::<T, A, RETURNS>(cell, addend::<T, F>(operand))
        } else {
            modify_whole::<T, F, A, RETURNS>(cell, operand)
        }
    }
}

/// Every strategy but that for vectors, which calls this.
#[inline(always)]
unsafe fn modify_whole<T: Value + Supports<F>, F: Op, A: ConstAccess, const RETURNS: bool>(
    cell: *mut T::Word,
    operand: T,
) -> Change<T::Word> {
    let from = |old| Change::by::<T, F>(old, operand);
    // SAFETY: the caller vouches for `cell`, and each strategy applies to `T`'s width.
    unsafe {
        match const { Strategy::of_arithmetic(F::KIND, T::KIND, TARGET) as u8 } {
            NATIVE => {
                let bits = addend::<T, F>(operand);
                let old = native::issue::<T, F, A, RETURNS>(cell, bits);
                return match native::sum::<T>(old, bits, address::is_global(cell, A::ACCESS)) {
                    Some(new) => Change { old: Bits::narrow(old), new: Bits::narrow(new) },
                    None => from(Bits::narrow(old)),
                };
            }
            FLOAT_BITS => return from(derived::float_bits::<_, F, A>(cell, operand.into_word())),
            MASKED_WORD => {
                let operand = instruction_operand::<T, F>(operand);
                return from(derived::masked::<_, F, A, RETURNS>(cell, operand));
            }
            MASKED_WORD_THEN_LOOP => {
                let old = derived::masked::<_, F, A, true>(cell, operand.into_word());
                if old.widen() <= 1 {
                    return from(old);
                }
            }
            _ => {}
        }
        always(derived::looped::<_, A, false>(cell, |seen| Some(from(seen).new)))
    }
}

/// `A`, on an address that has proved to be global.
struct InGlobal<A>(A);

impl<A: ConstAccess> ConstAccess for InGlobal<A> {
    const ACCESS: Access = A::ACCESS.in_space(Space::Global);
}

#[cfg(feature = "half")]
const fn part_of<T: Value>() -> Option<enums::Type> {
    match T::KIND {
        Some(ty) => lowering::vector_part(ty),
        None => None,
    }
}

#[inline(always)]
unsafe fn vector_add<T: Value, A: ConstAccess, const RETURNS: bool>(
    cell: *mut T::Word,
    operand: u128,
) -> Change<T::Word> {
    // SAFETY: the caller vouches for `cell`, which is made of these parts.
    unsafe {
        #[cfg(feature = "half")]
        if const { matches!(part_of::<T>(), Some(enums::Type::F16x2)) } {
            return add_parts::<T, [half::f16; 2], A, RETURNS>(cell, operand);
        } else if const { matches!(part_of::<T>(), Some(enums::Type::Bf16x2)) } {
            return add_parts::<T, [half::bf16; 2], A, RETURNS>(cell, operand);
        }
        add_parts::<T, f32, A, RETURNS>(cell, operand)
    }
}

/// Adds to a vector that is made of `P`s, atomically for each element.
#[inline(always)]
unsafe fn add_parts<T, P, A, const RETURNS: bool>(
    cell: *mut T::Word,
    operand: u128,
) -> Change<T::Word>
where
    T: Value,
    P: Value<Word = u32> + Supports<Add>,
    A: ConstAccess,
{
    let part = |bits: u128, i: usize| (bits >> (32 * i)) as u32;
    let (mut old, mut new) = (0, 0);
    if const { matches!(T::KIND, Some(ty) if lowering::form(enums::Op::Add, ty, TARGET).is_some()) }
        && address::is_global(cell, A::ACCESS)
    {
        // SAFETY: the caller vouches for `cell`, and it is in global memory.
        old = unsafe { native::issue::<T, Add, InGlobal<A>, RETURNS>(cell, operand) };
        for i in 0..size_of::<T>() / 4 {
            let sum = native::sum::<P>(part(old, i).into(), part(operand, i).into(), true);
            new |= sum.unwrap_or_default() << (32 * i);
        }
    } else {
        for i in 0..size_of::<T>() / 4 {
            let addend = P::from_word(part(operand, i));
            // SAFETY: the caller vouches for `cell`, and the part lies inside it.
            let change =
                unsafe { modify_whole::<P, Add, A, RETURNS>(cell.cast::<u32>().add(i), addend) };
            old |= u128::from(change.old) << (32 * i);
            new |= u128::from(change.new) << (32 * i);
        }
    }
    Change { old: Bits::narrow(old), new: Bits::narrow(new) }
}
