//! The unsigned words in which every value is moved.

/// The bits of an atomic value: `u8`, `u16`, `u32`, `u64` or `u128`.
#[diagnostic::on_unimplemented(
    message = "an atomic value cannot be held in `{Self}`",
    note = "use the one of `u8`, `u16`, `u32`, `u64` and `u128` that has the value's size",
    note = "a value of any other size goes in an `atomscope::Locked`"
)]
pub trait Word: Bits {}

/// Seals [`Word`].
pub trait Bits: Copy + Eq + 'static {
    /// A type whose alignment is the word's size, which `u64` and `u128` lack on some hosts.
    type Aligned;

    /// Whether it is a pointer, and so has provenance on the host.
    const IS_POINTER_WORD: bool = false;

    /// Extends with zeros.
    fn widen(self) -> u128;

    /// Truncates.
    fn narrow(bits: u128) -> Self;

    /// Truncates, and keeps the provenance that `self` has.
    #[inline(always)]
    fn with_raw_bits(self, bits: u128) -> Self {
        Self::narrow(bits)
    }
}

macro_rules! words {
    ($($word:ident: $size:literal),*) => {paste::paste! {$(
        #[derive(Debug)]
        #[repr(align($size))]
        pub struct [<Aligned $size>];

        #[diagnostic::do_not_recommend]
        impl Word for $word {}

        impl Bits for $word {
            type Aligned = [<Aligned $size>];

            #[inline(always)]
            fn widen(self) -> u128 {
                self.into()
            }

            #[inline(always)]
            fn narrow(bits: u128) -> Self {
                bits as Self
            }
        }
    )*}};
}

words!(u8: 1, u16: 2, u32: 4, u64: 8, u128: 16);

/// Pointers move as pointers, so that they keep their provenance on the host.
impl Bits for *mut () {
    type Aligned = Self;
    const IS_POINTER_WORD: bool = true;

    #[inline(always)]
    fn widen(self) -> u128 {
        self.expose_provenance() as u128
    }

    #[inline(always)]
    fn narrow(bits: u128) -> Self {
        core::ptr::with_exposed_provenance_mut(bits as usize)
    }

    #[inline(always)]
    fn with_raw_bits(self, bits: u128) -> Self {
        self.with_addr(bits as usize)
    }
}

cfg_if::cfg_if! {
    if #[cfg(target_pointer_width = "64")] {
        pub(super) type PointerSized = u64;
    } else if #[cfg(target_pointer_width = "32")] {
        pub(super) type PointerSized = u32;
    } else {
        pub(super) type PointerSized = u16;
    }
}
