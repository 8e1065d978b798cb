//! Weak loads and stores, for a cell that is private to the thread.
//!
//! They are `asm!` all the same: if the scope was too narrow and another thread does take part,
//! Rust sees no data race. Each needs `cell` to be valid, aligned and in the access's space.

use super::{address::within, qualify::*};
use crate::{access::ConstAccess, enums::Space, value::Bits};

#[inline(always)]
pub(crate) unsafe fn read<W: Bits, A: ConstAccess>(cell: *mut W) -> W {
    let access = A::ACCESS;
    let at = within(cell, access.space);
    macro_rules! ld {
        ($text:literal, $class:ident $register:ty: $($part:ident $shift:literal),*) => {{
            $(let $part: $register;)*
            // SAFETY: the caller vouches for `cell`, which has this width.
            unsafe { spaced!(access, "ld", $text, ($(out($class) $part,)* in(reg64) at,)) };
            $(u128::from($part) << $shift)|*
        }};
    }
    W::narrow(match const { size_of::<W>() } {
        1 => ld!(".u8 {}, [{}];", reg16 u16: old 0),
        2 => ld!(".b16 {}, [{}];", reg16 u16: old 0),
        4 => ld!(".b32 {}, [{}];", reg32 u32: old 0),
        8 => ld!(".b64 {}, [{}];", reg64 u64: old 0),
        _ => ld!(".v2.b64 {{{}, {}}}, [{}];", reg64 u64: low 0, high 64),
    })
}

#[inline(always)]
pub(crate) unsafe fn write<W: Bits, A: ConstAccess>(cell: *mut W, new: W) {
    let access = A::ACCESS;
    let (at, new) = (within(cell, access.space), new.widen());
    macro_rules! st {
        ($text:literal, $class:ident $register:ty: $($shift:literal),*) => {
            // SAFETY: the caller vouches for `cell`, which has this width.
            unsafe {
                spaced!(access, "st", $text, (in(reg64) at, $(in($class) (new >> $shift) as $register,)*))
            }
        };
    }
    match const { size_of::<W>() } {
        1 => st!(".u8 [{}], {};", reg16 u16: 0),
        2 => st!(".b16 [{}], {};", reg16 u16: 0),
        4 => st!(".b32 [{}], {};", reg32 u32: 0),
        8 => st!(".b64 [{}], {};", reg64 u64: 0),
        _ => st!(".v2.b64 [{}], {{{}, {}}};", reg64 u64: 0, 64),
    }
}
