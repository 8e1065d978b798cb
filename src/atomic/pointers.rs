//! Arithmetic and bit operations on an atomic pointer's address. They keep its provenance.

use super::Atomic;
use crate::{
    dispatch,
    op::{self, Op, Supports, bit_methods},
    order::Order,
    scope::Scope,
    space::Space,
    value::Raw,
};

macro_rules! on_address {
    ($pointer:ty: $($(#[$doc:meta])* $name:ident($operand:ident) $op:ident($bytes:expr);)*) => {$(
        $(#[$doc])*
        ///
        /// It returns the old pointer.
        #[inline(always)]
        pub fn $name<O: Order, S: Scope>(&self, $operand: usize, _order: O, _scope: S) -> $pointer {
            self.change_address::<op::$op, O, S>($bytes).cast::<T>()
        }
    )*};
}

macro_rules! pointers {
    ($($pointer:ty),*) => {$(
        impl<T, Sp: Space> Atomic<$pointer, Sp> {
            on_address! { $pointer:
                /// Moves the pointer forward by `count` values of `T`, wrapping.
                fetch_ptr_add(count) Add(count.wrapping_mul(size_of::<T>()));
                /// Moves the pointer back by `count` values of `T`, wrapping.
                fetch_ptr_sub(count) Sub(count.wrapping_mul(size_of::<T>()));
                /// Moves the pointer forward by `bytes`, wrapping.
                fetch_byte_add(bytes) Add(bytes);
                /// Moves the pointer back by `bytes`, wrapping.
                fetch_byte_sub(bytes) Sub(bytes);
                /// Makes the address `old & mask`, as `AtomicPtr::fetch_and` does.
                fetch_addr_and(mask) And(mask);
                /// Makes the address `old | mask`, as `AtomicPtr::fetch_or` does.
                fetch_addr_or(mask) Or(mask);
                /// Makes the address `old ^ mask`, as `AtomicPtr::fetch_xor` does.
                fetch_addr_xor(mask) Xor(mask);
            }

            bit_methods!(usize, <$pointer>::addr, fetch_addr_or fetch_addr_and fetch_addr_xor);

            #[inline(always)]
            fn change_address<F: Op, O: Order, S: Scope>(&self, operand: usize) -> *mut ()
            where
                Raw<*mut ()>: Supports<F>,
            {
                let operand = Raw(core::ptr::without_provenance_mut(operand));
                // SAFETY: an `Atomic` is a valid cell in its space.
                unsafe { dispatch::modify::<_, F, (O, S, Sp), true>(self.word(), operand) }.old
            }
        }
    )*};
}

pointers!(*mut T, *const T);
