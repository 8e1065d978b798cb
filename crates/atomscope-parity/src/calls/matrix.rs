//! Which calls there are: every operation on every type in every space, and every order and scope
//! for each way of lowering.

use super::{
    List,
    labels::{self, Named, Orders},
    subjects::{Complex, Guarded, Opaque, Subject},
};
use atomscope::{
    op::{self, Supports},
    prelude::*,
};
use bytemuck::Pod;
use half::{bf16, f16};

/// Offers one call on a `$cell<T, Sp>`, at the scope `S`.
macro_rules! call {
    (
        $list:ident, ($cell:ident [$($bound:tt)*] [$($order_bound:tt)*]), $method:expr, $order:ty, $failure:ty,
        |$it:pat_param, $value:pat_param, $current:pat_param| $result:expr
    ) => {{
        #[cfg(atomscope_device)]
        const METHOD: u32 = labels::hash($method);

        unsafe extern "C" fn call<T, O, S, Sp>(step: &[u128; 3], cell: *mut u8, result: &mut u128)
        where
            T: Subject $($bound)*,
            O: Orders $($order_bound)*,
            S: Scope + Named,
            Sp: Space + Named,
        {
            mark!(labels::key(T::NUMBER, [METHOD, <$order>::HASH, <$failure>::HASH, S::HASH, Sp::HASH]));
            // SAFETY: a `Call` is given a valid cell in its space.
            let $it = unsafe { $cell::<T, Sp>::from_ptr(cell.cast()) };
            let ($value, $current) = (T::from_bits(step[1]), T::from_bits(step[2]));
            *result = $result;
        }

        offer!(
            $list,
            labels::Label {
                subject_number: T::NUMBER,
                subject: T::NAME,
                size: size_of::<T>(),
                method: $method,
                order: <$order>::NAME,
                failure: <$failure>::NAME,
                scope: S::NAME,
                space: Sp::NAME,
            },
            labels::key(T::NUMBER, [METHOD, <$order>::HASH, <$failure>::HASH, S::HASH, Sp::HASH]),
            call::<T, O, S, Sp>
        );
    }};
}

/// Declares groups of calls. Each is a function of the subject and the order, scope and space.
macro_rules! groups {
    ($($group:ident<$($bound:path),* $(; $order_bound:path)?> on $cell:ident $methods:tt)*) => {
        $(groups!(@one $group [$(+ $bound)*] [$(+ $order_bound)?] ($cell [$(+ $bound)*] [$(+ $order_bound)?]) $methods);)*
    };
    (@one $group:ident [$($bound:tt)*] [$($order_bound:tt)*] $cell:tt { $($method:ident $form:tt),* $(,)? }) => {
        #[inline(never)]
        fn $group<T, O, S, Sp>(list: &mut List)
        where
            T: Subject $($bound)*,
            O: Orders $($order_bound)*,
            S: Scope + Named,
            Sp: Space + Named,
        {
            $(method!(list, $cell, $method $form);)*
        }
    };
}

/// The calls for one method, by the shape of its signature.
macro_rules! method {
    ($v:ident, $cell:tt, $name:ident (three forms $($arg:ident)?)) => {
        paste::paste! {
            method!($v, $cell, [<fetch_ $name>] (returns $($arg)?));
            method!($v, $cell, [<$name _fetch>] (returns $($arg)?));
            method!($v, $cell, $name (silent $($arg)?));
        }
    };
    ($v:ident, $cell:tt, $name:ident ($result:ident $($arg:ident)?)) => {
        call!($v, $cell, stringify!($name), O, O::Load, |cell, _value, _| {
            $result(cell.$name($($arg(_value),)? O::default(), S::default()))
        })
    };
    ($v:ident, $cell:tt, $name:ident [compares failing $($failure:ty),*]) => {$(
        call!($v, $cell, stringify!($name), O, $failure, |cell, new, current| loop {
            let outcome = cell.$name(current, new, O::default(), <$failure>::default(), S::default());
            let (Ok(old) | Err(old)) = outcome;
            let is_wrong = outcome.is_ok() != (old.to_bits() == current.to_bits());
            let is_weak = const { matches!(stringify!($name).as_bytes(), b"compare_exchange_weak") };
            // A wrong verdict shows as a wrong value. That takes no branch, since on AMD LLVM 22
            // miscompiles the merging of three.
            if !(is_weak & is_wrong & outcome.is_err()) {
                break old.to_bits() ^ u128::from(is_wrong).wrapping_neg();
            }
        });
    )*};
    ($v:ident, $cell:tt, fence []) => {
        call!($v, $cell, "fence", O, O::Load, |_, _, _| silent(fence(O::default(), S::default())))
    };
    ($v:ident, $cell:tt, update_once []) => {
        call!($v, $cell, "update_once", O, O::Load, |cell, value, _| {
            returns(cell.update_once(O::default(), S::default(), |old| mix(old, value)))
        })
    };
    ($v:ident, $cell:tt, $name:ident [on pointer $arg:ident]) => {
        call!($v, $cell, stringify!($name), O, O::Load, |cell, value, _| {
            // SAFETY: the group is shown for this subject alone.
            let cell = unsafe { Atomic::<*mut u32, Sp>::from_ptr(cell.as_ptr().cast()) };
            returns(cell.$name($arg(value), O::default(), S::default()))
        })
    };
    ($v:ident, $cell:tt, update []) => {
        call!($v, $cell, "update", O, O::Load, |cell, value, _| {
            returns(cell.update(O::default(), O::Load::default(), S::default(), |old| mix(old, value)))
        })
    };
    ($v:ident, $cell:tt, try_update []) => {
        call!($v, $cell, "try_update", O, O::Load, |cell, value, _| {
            let next = |old| (value.to_bits() & 1 == 1).then(|| mix(old, value));
            match cell.try_update(O::default(), O::Load::default(), S::default(), next) {
                Ok(old) | Err(old) => old.to_bits(),
            }
        })
    };
}

fn returns(result: impl Subject) -> u128 {
    result.to_bits()
}

fn silent((): ()) -> u128 {
    0
}

fn value<T>(value: T) -> T {
    value
}

fn count(value: impl Subject) -> u32 {
    value.to_bits() as u32
}

fn address(value: impl Subject) -> usize {
    value.to_bits() as usize
}

/// An update that no instruction does.
fn mix<T: Subject>(old: T, value: T) -> T {
    T::from_bits(old.to_bits().wrapping_mul(3) ^ value.to_bits())
}

groups! {
    load<Value; LoadOrder> on Atomic { load (returns) }
    store<Value; StoreOrder> on Atomic { store (silent value) }
    exchanges<Value> on Atomic {
        swap (returns value),
        compare_exchange [compares failing O::Load],
        compare_exchange_weak [compares failing O::Load],
        update [],
        try_update [],
    }
    addition<Value, Supports<op::Add>> on Atomic { add (three forms value) }
    subtraction<Value, Supports<op::Sub>> on Atomic { sub (three forms value) }
    number<Number> on Atomic {
        mul (three forms value), div (three forms value), rem (three forms value),
        min (three forms value), max (three forms value),
        raise_to (returns value), lower_to (returns value), neg (three forms),
    }
    float<Float> on Atomic { minimum (three forms value), maximum (three forms value) }
    bitwise<Value, Supports<op::And>, Supports<op::Or>, Supports<op::Xor>, Supports<op::Nand>> on Atomic {
        and (three forms value), or (three forms value), xor (three forms value),
        nand (three forms value), not (three forms),
    }
    integer<Integer> on Atomic {
        shl (three forms count), shr (three forms count), inc (three forms), dec (three forms),
        bit_set (returns count), bit_clear (returns count), bit_toggle (returns count),
    }
    pointer<Value> on Atomic {
        fetch_ptr_add [on pointer address], fetch_ptr_sub [on pointer address],
        fetch_byte_add [on pointer address], fetch_byte_sub [on pointer address],
        fetch_addr_and [on pointer address], fetch_addr_or [on pointer address],
        fetch_addr_xor [on pointer address],
        bit_set [on pointer count], bit_clear [on pointer count], bit_toggle [on pointer count],
    }
    fences<Value; FenceOrder> on Atomic { fence [] }
    unsigned<Unsigned> on Atomic { inc_mod (three forms value), dec_mod (three forms value) }

    locked_load<Pod; LoadOrder> on Locked { load (returns) }
    locked_store<Pod; StoreOrder> on Locked { store (silent value) }
    locked_exchanges<Pod> on Locked {
        swap (returns value), compare_exchange [compares failing O::Load], update [], try_update [],
        update_once [],
    }
    locked_addition<Pod, Supports<op::Add>> on Locked { add (three forms value) }

    // One call for each way of lowering.
    ways_u32<Integer> on Atomic {
        fetch_add (returns value), add (silent value), fetch_mul (returns value), swap (returns value),
        raise_to (returns value), try_update [],
    }
    ways_u8<Integer> on Atomic { fetch_add (returns value), fetch_or (returns value) }
    ways_f32<Float> on Atomic { fetch_add (returns value), fetch_max (returns value) }
    ways_add<Value, Supports<op::Add>> on Atomic { fetch_add (returns value) }
    ways_compare<Value> on Atomic { compare_exchange [compares failing Relaxed, Acquire, SeqCst] }
    ways_locked<Pod, Supports<op::Add>> on Locked { fetch_add (returns value) }
}

/// Shows a group in each space at one order and scope; or in global memory at every scope, and
/// every order or those listed.
macro_rules! show {
    ($list:ident, $subject:ty, $group:ident) => {
        $group::<$subject, Relaxed, Device, Global>($list);
        $group::<$subject, Relaxed, Block, Shared>($list);
        $group::<$subject, SeqCst, System, Generic>($list);
    };
    ($list:ident, $subject:ty, $group:ident []) => {
        show!($list, $subject, $group [Relaxed Acquire Release AcqRel SeqCst]);
    };
    ($list:ident, $subject:ty, $group:ident [$($order:ident)*]) => {$(
        $group::<$subject, $order, Thread, Global>($list);
        $group::<$subject, $order, Block, Global>($list);
        $group::<$subject, $order, Cluster, Global>($list);
        $group::<$subject, $order, Device, Global>($list);
        $group::<$subject, $order, System, Global>($list);
    )*};
}

/// Each row is subjects and their groups. `if wide` leaves it out below sm_90, and `if vectors` on AMD.
macro_rules! matrix {
    ($list:ident $($subjects:tt $(if $wide:ident)? => $groups:tt)*) => {
        $(matrix!(@row $($wide)? $subjects $list $groups);)*
    };
    (@row wide $($row:tt)*) => {
        if_wide!({ matrix!(@row $($row)*); });
    };
    (@row vectors $($row:tt)*) => {
        if_vectors!({ matrix!(@row $($row)*); });
    };
    (@row [$($subject:ty),*] $list:ident $groups:tt) => {
        $(matrix!(@one $list $subject, $groups);)*
    };
    (@one $list:ident $subject:ty, { $($group:ident $([$($order:ident)*])?),* }) => {
        $(show!($list, $subject, $group $([$($order)*])?);)*
    };
}

pub(super) fn list(list: &mut List) {
    matrix! { list
        [u8, u16, u32, u64, usize] => {
            load, store, exchanges, addition, subtraction, number, bitwise, integer, unsigned
        }
        [i8, i16, i32, i64, isize] => {
            load, store, exchanges, addition, subtraction, number, bitwise, integer
        }
        [u128] if wide => {
            load, store, exchanges, addition, subtraction, number, bitwise, integer, unsigned
        }
        [i128] if wide => { load, store, exchanges, addition, subtraction, number, bitwise, integer }
        [bool] => { load, store, exchanges, bitwise }
        [*mut u32] => { load, store, exchanges, pointer }
        [f16, bf16, f32, f64] => { load, store, exchanges, addition, subtraction, number, float }
        [[f16; 2], [bf16; 2], [f32; 2], [f16; 4], [bf16; 4]] => {
            load, store, exchanges, addition, subtraction
        }
        [[f32; 4], [f16; 8], [bf16; 8]] if wide => { load, store, exchanges }
        [[f32; 4], [f16; 8], [bf16; 8]] if vectors => { addition, subtraction }
        [Opaque<u8>, Opaque<[u8; 2]>, Opaque<[u8; 4]>] => { load, store, exchanges }
        [Complex<f32>] => { load, store, exchanges, addition }
        [Complex<f64>] if wide => { load, store, exchanges, addition }
        [Guarded<[u8; 3]>, Guarded<[u32; 3]>] => { locked_load, locked_store, locked_exchanges }
        [Guarded<u128>] => { locked_load, locked_store, locked_exchanges, locked_addition }

        [u32] => {
            ways_u32 [], ways_compare [], load [Relaxed Acquire SeqCst],
            store [Relaxed Release SeqCst], fences [Acquire Release AcqRel SeqCst]
        }
        [u8] => { ways_u8 [], ways_compare [], load [Relaxed Acquire SeqCst] }
        [f32] => { ways_f32 [], load [Relaxed Acquire SeqCst] }
        [[f32; 2]] => { ways_add [] }
        [u128] if wide => { ways_add [], load [Relaxed Acquire SeqCst] }
        [Guarded<u128>] => { ways_locked [], locked_load [Relaxed Acquire SeqCst] }
    }
}
