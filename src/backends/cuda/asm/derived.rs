//! The operations that no one instruction does, built from those that exist.
//!
//! Each `unsafe fn` needs `cell` to be valid, aligned, in the access's space and off the stack.
//! None adds the fence that `SeqCst` needs.

use super::{moves, native};
use crate::{
    access::{Access, ConstAccess},
    backends::{
        cuda::lowering::{identity, is_on_word},
        float_bits::FloatBits,
        retry::{Change, retry},
    },
    enums,
    op::{self, Op},
    value::{Bits, Unsigned, Value},
};

/// `A`, on the word that contains a cell of 1 or 2 bytes.
struct OnWord<A>(A);

impl<A: ConstAccess> ConstAccess for OnWord<A> {
    const ACCESS: Access = A::ACCESS.on_word();
}

/// `A`, for the load that starts a loop.
struct First<A, const DECLINES: bool>(A);

impl<A: ConstAccess, const DECLINES: bool> ConstAccess for First<A, DECLINES> {
    const ACCESS: Access = A::ACCESS.first_load(DECLINES);
}

/// A cell of 1 or 2 bytes, as a field of its aligned 4-byte word.
///
/// The word may reach past the end of a buffer, but never into another page, and only `asm!`
/// touches it. The other bytes are written back as they were found, atomically.
#[derive(Clone, Copy)]
struct Field {
    word: *mut u32,
    shift: u32,
    mask: u32,
}

impl Field {
    #[inline(always)]
    fn of<W>(cell: *mut W) -> Self {
        let offset = cell.addr() & 3;
        let shift = 8 * offset as u32;
        let ones = if size_of::<W>() == 1 { 0xff } else { 0xffff };
        Self { word: cell.wrapping_byte_sub(offset).cast(), shift, mask: ones << shift }
    }

    #[inline(always)]
    fn get<W: Bits>(self, word: u32) -> W {
        W::narrow((word >> self.shift).into())
    }

    #[inline(always)]
    fn set<W: Bits>(self, word: u32, field: W) -> u32 {
        word & !self.mask | (field.widen() as u32) << self.shift
    }
}

/// One `atom.cas`.
#[inline(always)]
pub(super) unsafe fn exchange<W: Bits, A: ConstAccess>(
    cell: *mut W,
    current: W,
    new: W,
) -> Result<W, W> {
    // SAFETY: the caller vouches for `cell`.
    let old = W::narrow(unsafe { moves::cas::<W, A>(cell, current.widen(), new.widen()) });
    if old == current { Ok(old) } else { Err(old) }
}

/// The loop. `next` may return `None` only with `DECLINES`.
#[inline(always)]
pub(super) unsafe fn looped<W: Bits, A: ConstAccess, const DECLINES: bool>(
    cell: *mut W,
    mut next: impl FnMut(W) -> Option<W>,
) -> Result<Change<W>, W> {
    // SAFETY: the caller vouches for `cell`, and `Field` for the rest of its word.
    unsafe {
        if const { !is_on_word(size_of::<W>()) } {
            let seen = W::narrow(moves::ld::<W, First<A, DECLINES>>(cell));
            return retry(seen, next, |seen, new| exchange::<W, A>(cell, seen, new));
        }
        let field = Field::of(cell);
        retry(
            moves::ld::<u32, First<OnWord<A>, DECLINES>>(field.word) as u32,
            |word| Some(field.set(word, next(field.get(word))?)),
            |seen, new| exchange::<u32, OnWord<A>>(field.word, seen, new),
        )
        .map(|word| Change { old: field.get(word.old), new: field.get(word.new) })
        .map_err(|word| field.get(word))
    }
}

/// `and`, `or` or `xor` of 1 or 2 bytes: the neighbours get the operation's identity.
#[inline(always)]
pub(super) unsafe fn masked<W: Bits, F: Op, A: ConstAccess, const RETURNS: bool>(
    cell: *mut W,
    operand: W,
) -> W {
    let field = Field::of(cell);
    let operand = field.set(identity(F::KIND), operand).into();
    // SAFETY: the caller vouches for `cell`, and `Field` for the rest of its word.
    field.get(unsafe { native::issue::<u32, F, OnWord<A>, RETURNS>(field.word, operand) } as u32)
}

/// A float's `min` or `max`, as [`FloatBits`] explains.
#[inline(always)]
pub(super) unsafe fn float_bits<W: Bits, F: Op, A: ConstAccess>(cell: *mut W, operand: W) -> W {
    // SAFETY: the caller vouches for `cell`, which has the arm's width.
    W::narrow(unsafe {
        if const { size_of::<W>() == 4 } {
            by_integers::<i32, u32, F, A>(cell.cast(), operand.widen() as u32).into()
        } else {
            by_integers::<i64, u64, F, A>(cell.cast(), operand.widen() as u64).into()
        }
    })
}

/// `S` and `U` are the signed and the unsigned integer of the float's width.
#[inline(always)]
unsafe fn by_integers<S, U, F: Op, A: ConstAccess>(cell: *mut U, operand: U) -> U
where
    S: Value<Word = U>,
    U: Unsigned<Word = U> + Bits,
{
    let plan = const { FloatBits::of(F::KIND, size_of::<U>()) };
    plan.run(
        operand,
        // SAFETY: the caller vouches for `cell`, and all these forms have its width.
        #[inline(always)]
        |operand| U::narrow(unsafe { native::issue::<S, F, A, true>(cell, operand.widen()) }),
        // SAFETY: as above.
        #[inline(always)]
        |operand| unsafe {
            U::narrow(if matches!(plan.negative.0, enums::Op::Min) {
                native::issue::<U, op::Min, A, true>(cell, operand.widen())
            } else {
                native::issue::<U, op::Max, A, true>(cell, operand.widen())
            })
        },
        // SAFETY: as above.
        #[inline(always)]
        |old, new| unsafe { exchange::<U, A>(cell, old, new) },
    )
}
