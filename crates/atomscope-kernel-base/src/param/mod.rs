//! The types that a kernel can take, and the form in which each is sent to it.

pub(crate) mod block;
pub(crate) mod peers;
pub(crate) mod signature;
pub(crate) mod wire;

use wire::{Wide, Wire};

/// A type that a kernel can take as a parameter.
///
/// It is implemented for numbers, `bool`, the order and scope markers, arrays of those, `&[T]`,
/// `&T`, [`Peers`](crate::Peers) and raw pointers. Derive it for a struct of them.
///
/// # Safety
///
/// Implement it only by deriving it. Its items are hidden, and may change in any release.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot take `{Self}`",
    note = "it takes numbers, `bool`, arrays, `&[T]`, `&T`, and structs that `#[derive(Param)]`",
    note = "with `atomscope-kernel-base`, `f16` and `bf16` need its feature `half`"
)]
pub unsafe trait Param: 'static {
    /// The first of up to two PTX parameters. A slice's pointer must be one by itself, or the
    /// compiler cannot tell that it is a global address.
    #[doc(hidden)]
    type Head: Wire;
    /// The second PTX parameter, or `()` for none.
    #[doc(hidden)]
    type Tail: Wire;
    /// `Self` with the launch's lifetime in place of `'static`.
    #[doc(hidden)]
    type InKernel<'k>;

    /// # Safety
    ///
    /// The parts come from `Arg::bind`, and the memory that they name is valid for `'k`.
    #[doc(hidden)]
    unsafe fn assemble<'k>(head: Self::Head, tail: Self::Tail) -> Self::InKernel<'k>
    where
        'k: 'k; // Makes the lifetime early-bound, so that callers can name it.
}

/// A [`Param`] that borrows nothing, so that the host passes the value itself.
///
/// `#[derive(Param)]` implements it for a struct that has no lifetime.
///
/// # Safety
///
/// As for [`Param`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed to a kernel by value",
    note = "numbers, `bool`, arrays, and structs of them that `#[derive(Param)]` can"
)]
pub unsafe trait Plain: for<'k> Param<Tail = (), InKernel<'k> = Self> + Sized {
    #[doc(hidden)]
    fn head(self) -> Self::Head;
}

macro_rules! scalars {
    ($($ty:ty),*) => {$(
        // SAFETY: the value is sent as it is.
        unsafe impl Param for $ty {
            type Head = Self;
            type Tail = ();
            type InKernel<'k> = Self;

            #[inline(always)]
            unsafe fn assemble<'k>(head: Self, (): ()) -> Self::InKernel<'k> where 'k: 'k {
                head
            }
        }

        // SAFETY: as above.
        unsafe impl Plain for $ty {
            fn head(self) -> Self {
                self
            }
        }
    )*};
}

scalars!((), u8, u16, u32, u64, usize, i8, i16, i32, i64, isize, f32, f64);

/// Types that are sent as another: `$ty as $head`, with the way there and the way back.
macro_rules! converted {
    ($($ty:ty as $head:ty: $to:expr, $from:expr;)*) => {$(
        // SAFETY: every `$head` converts to a valid value.
        unsafe impl Param for $ty {
            type Head = $head;
            type Tail = ();
            type InKernel<'k> = Self;

            #[inline(always)]
            unsafe fn assemble<'k>(head: $head, (): ()) -> Self::InKernel<'k> where 'k: 'k {
                $from(head)
            }
        }

        // SAFETY: as above.
        unsafe impl Plain for $ty {
            fn head(self) -> $head {
                $to(self)
            }
        }
    )*};
}

converted! {
    u128 as Wide<u128>: Wide, |Wide(value)| value;
    i128 as Wide<i128>: Wide, |Wide(value)| value;
    bool as u8: u8::from, |byte| byte != 0;
}

#[cfg(feature = "half")]
converted! {
    half::f16 as u16: half::f16::to_bits, half::f16::from_bits;
    half::bf16 as u16: half::bf16::to_bits, half::bf16::from_bits;
}

macro_rules! markers {
    ($module:ident: $($marker:ident),*) => {
        converted! {
            $(atomscope::$module::$marker as (): |_| (), |()| atomscope::$module::$marker;)*
        }
    };
}

markers!(order: Relaxed, Acquire, Release, AcqRel, SeqCst);
markers!(scope: Thread, Block, Cluster, Device, System);

// SAFETY: each element is sent as it would be alone.
unsafe impl<P: Plain, const N: usize> Param for [P; N] {
    type Head = [P::Head; N];
    type Tail = ();
    type InKernel<'k> = Self;

    #[inline(always)]
    unsafe fn assemble<'k>(head: Self::Head, (): ()) -> Self::InKernel<'k>
    where
        'k: 'k,
    {
        // SAFETY: each element was made by `Plain::head`.
        core::array::from_fn(|index| unsafe { P::assemble(head[index], ()) })
    }
}

// SAFETY: as above.
unsafe impl<P: Plain, const N: usize> Plain for [P; N] {
    fn head(self) -> Self::Head {
        self.map(P::head)
    }
}

/// What every element of a buffer of `E` is aligned to: often more than `E` itself promises, and so
/// enough to load a `[f32; 4]` at once. No load is wider than 16 bytes.
///
/// Only a kernel that fixes its block counts on it. Any other takes whatever `E` allows.
pub(crate) const fn lent_align<E>() -> usize {
    let by_size = 1 << (size_of::<E>() | 16).trailing_zeros();
    if size_of::<E>() == 0 || align_of::<E>() > by_size { align_of::<E>() } else { by_size }
}

// SAFETY: it is `Arg` that decides which memory may be lent as which element type.
unsafe impl<E: 'static> Param for &'static [E] {
    type Head = *const E;
    type Tail = usize;
    type InKernel<'k> = &'k [E];

    #[inline(always)]
    unsafe fn assemble<'k>(head: *const E, len: usize) -> Self::InKernel<'k>
    where
        'k: 'k,
    {
        // SAFETY: the caller's promise.
        unsafe { &*core::ptr::slice_from_raw_parts(head, len) }
    }
}

// SAFETY: as for a slice.
unsafe impl<E: 'static> Param for &'static E {
    type Head = *const E;
    type Tail = ();
    type InKernel<'k> = &'k E;

    #[inline(always)]
    unsafe fn assemble<'k>(head: *const E, (): ()) -> Self::InKernel<'k>
    where
        'k: 'k,
    {
        // SAFETY: the caller's promise.
        unsafe { &*head }
    }
}

macro_rules! pointers {
    ($($pointer:ty),*) => {$(
        // SAFETY: a raw pointer promises nothing.
        unsafe impl<T: 'static> Param for $pointer {
            type Head = *const T;
            type Tail = ();
            type InKernel<'k> = Self;

            #[inline(always)]
            unsafe fn assemble<'k>(head: *const T, (): ()) -> Self::InKernel<'k> where 'k: 'k {
                head as Self
            }
        }

        // SAFETY: as above.
        unsafe impl<T: 'static> Plain for $pointer {
            fn head(self) -> *const T {
                self
            }
        }
    )*};
}

pointers!(*const T, *mut T);

/// One of the instantiations that a generic kernel lists.
///
/// For `#[kernel(instances(u32, f32))] fn sum<T>`, it is implemented by `SumKernel<u32>` and
/// `SumKernel<f32>`. Generic host code that calls `sum` asks for `SumKernel<T>: Instance`.
///
/// # Safety
///
/// Only `#[kernel]` implements it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not among the kernel's instances",
    note = "add these generic arguments to its `#[kernel(instances(...))]`"
)]
pub unsafe trait Instance {
    /// The name of this instantiation's PTX entry.
    const ENTRY: &'static str;
}
