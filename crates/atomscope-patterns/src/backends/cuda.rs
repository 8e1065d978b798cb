//! NVIDIA's instructions.

use core::arch::asm;

use atomscope::op::{Add, And, Max, Min, Op, Or, Xor};
use atomscope_kernel::Slot;
use bytemuck::Pod;

use crate::bits::{cast, is};

/// Combines a word from each lane of `mask`, if one instruction does that.
#[inline(always)]
pub(crate) fn reduce_words<F: Op>(mask: u32, word: u32, signed: bool) -> Option<u32> {
    macro_rules! redux {
        ($form:literal) => {{
            let total;
            // SAFETY: it touches no memory, and a `Warp`'s mask has this lane.
            unsafe {
                // With a mask that is not a constant, the lanes that share it must first be found.
                if mask == u32::MAX {
                    asm!(concat!("redux.sync.", $form, " {}, {}, -1;"),
                        out(reg32) total, in(reg32) word, options(nostack));
                } else {
                    asm!(concat!("redux.sync.", $form, " {}, {}, {};"),
                        out(reg32) total, in(reg32) word, in(reg32) mask, options(nostack));
                }
            }
            Some(total)
        }};
    }
    match signed {
        _ if cfg!(not(target_feature = "sm_80")) => None,
        _ if is::<F, Add>() => redux!("add.u32"),
        _ if is::<F, And>() => redux!("and.b32"),
        _ if is::<F, Or>() => redux!("or.b32"),
        _ if is::<F, Xor>() => redux!("xor.b32"),
        true if is::<F, Min>() => redux!("min.s32"),
        true if is::<F, Max>() => redux!("max.s32"),
        false if is::<F, Min>() => redux!("min.u32"),
        false if is::<F, Max>() => redux!("max.u32"),
        _ => None,
    }
}

/// The sum of this lane's word and those of the lower ones, in a whole warp. A shuffle says whether
/// its source exists, which spares each step a comparison and a choice.
#[inline(always)]
pub(crate) fn running_sums(mut word: u32) -> Option<u32> {
    macro_rules! steps {
        ($($delta:literal)*) => {$(
            // SAFETY: it touches no memory.
            unsafe {
                asm!("{{ .reg .pred p; .reg .b32 below;",
                    concat!("shfl.sync.up.b32 below|p, {0}, ", $delta, ", 0, -1;"),
                    "@p add.u32 {0}, below, {0}; }}", inout(reg32) word, options(nostack));
            }
        )*};
    }
    steps!(1 2 4 8 16);
    Some(word)
}

/// The lesser or the greater of two `f32`s or `f64`s. One NaN loses, and -0 is less than +0.
#[inline(always)]
pub(crate) fn extreme<T: Pod>(a: T, b: T, greater: bool) -> Option<T> {
    macro_rules! native {
        ($form:literal, $float:ty, $class:ident) => {{
            let kept: $float;
            // SAFETY: it only computes a register.
            unsafe {
                asm!(concat!($form, " {}, {}, {};"), out($class) kept, in($class) cast::<T, $float>(a),
                    in($class) cast::<T, $float>(b), options(pure, nomem, nostack));
            }
            Some(cast(kept))
        }};
    }
    match greater {
        false if is::<T, f32>() => native!("min.f32", f32, reg32),
        true if is::<T, f32>() => native!("max.f32", f32, reg32),
        false if is::<T, f64>() => native!("min.f64", f64, reg64),
        true if is::<T, f64>() => native!("max.f64", f64, reg64),
        _ => None,
    }
}

/// `flag`, of which the compiler can assume nothing.
#[inline(always)]
pub(crate) fn opaque(flag: bool) -> bool {
    let copy: u32;
    // SAFETY: it copies a register. It is not `nomem`, so earlier stores stay before it.
    unsafe {
        asm!("mov.b32 {}, {};", out(reg32) copy, in(reg32) u32::from(flag), options(nostack));
    }
    copy != 0
}

/// `index`, of whose bits the compiler knows none. Where it does, it adds an offset with an `or`,
/// which no address can hold, and so keeps a register pair for each.
#[inline(always)]
pub(crate) fn unknown(index: usize) -> usize {
    let copy;
    // SAFETY: it copies a register.
    unsafe {
        asm!("mov.b64 {}, {};", out(reg64) copy, in(reg64) index, options(pure, nomem, nostack))
    };
    copy
}

/// Writes a slot from its four words. `Slot::set` would first pack them into two.
#[inline(always)]
pub(crate) fn store_words(slot: &Slot<u128>, [a, b, c, d]: [u32; 4]) {
    let generic = core::ptr::from_ref(slot).expose_provenance();
    // SAFETY: it is the plain store that `Slot::set` makes, to a slot in global memory.
    unsafe {
        let address: usize;
        asm!("cvta.to.global.u64 {}, {};", out(reg64) address, in(reg64) generic,
            options(pure, nomem, nostack));
        asm!("st.global.v4.b32 [{}], {{{}, {}, {}, {}}};", in(reg64) address,
            in(reg32) a, in(reg32) b, in(reg32) c, in(reg32) d, options(nostack));
    }
}
