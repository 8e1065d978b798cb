//! Stamps out the read-modify-write methods that `Atomic` and `Locked` both have.

/// Every named operation and the generic `apply`, each in its three forms. The type supplies:
///
/// - `check_op::<F, S>()`, which refuses at compile time what the target cannot do. Each public
///   method evaluates it itself, so that the error points at the user's call;
/// - `change::<F, O, S, RETURNS>(operand)`, which does the operation;
/// - `all_ones()`, the value that has every bit set.
macro_rules! arithmetic_methods {
    () => {
        $crate::op::operations!(arithmetic_methods);
        arithmetic_methods!(@forms apply [F: Op,] [Supports<F>] (_op: F, operand: T,) F, operand,
            "Does the operation `F`, for code that is generic over the [operation](crate::op).");
    };
    ($name:ident [$bound:path] ($($arg:ident: $type:ty)?) $op:ident($operand:expr) $aliases:tt $doc:literal) => {
        arithmetic_methods!(@forms $name [] [$bound] ($($arg: $type,)?) op::$op, $operand, $doc);
    };
    (@forms $name:ident $generics:tt $bound:tt $args:tt $op:ty, $operand:expr, $doc:literal) => {
        paste::paste! {
            arithmetic_methods!(@one [<fetch_ $name>] $generics $bound $args $op, $operand,
                concat!($doc, " Returns the old value."), true => old);
            arithmetic_methods!(@one [<$name _fetch>] $generics $bound $args $op, $operand,
                concat!($doc, " Returns the new value."), true => new);
        }
        arithmetic_methods!(@one $name $generics $bound $args $op, $operand, $doc, false);
    };
    (@one $name:ident [$($generics:tt)*] [$bound:path] ($($args:tt)*) $op:ty, $operand:expr, $doc:expr,
        $returns:literal $(=> $field:ident)?) => {
        #[doc = $doc]
        #[inline(always)]
        #[track_caller]
        pub fn $name<$($generics)* O: Order, S: Scope>(&self, $($args)* _order: O, _scope: S)
            $(-> arithmetic_methods!(@result $field))?
        where
            T: $bound,
        {
            const { Self::check_op::<$op, S>() };
            let operand = $operand;
            <T as Supports<$op>>::check(operand);
            let _change = self.change::<$op, O, S, $returns>(operand);
            $(_change.$field)?
        }
    };
    (@result $field:ident) => { T };
}
pub(crate) use arithmetic_methods;

/// `bit_set`, `bit_clear` and `bit_toggle`, from the methods that take a mask of the type `$mask`.
/// `$bits` makes one of those from the value.
macro_rules! bit_methods {
    ($mask:ty, $bits:expr, $or:ident $and:ident $xor:ident) => {
        bit_methods!(@one bit_set "Sets" $mask, $bits, $or);
        bit_methods!(@one bit_clear "Clears" $mask, $bits, $and !);
        bit_methods!(@one bit_toggle "Flips" $mask, $bits, $xor);
    };
    (@one $name:ident $verb:literal $mask:ty, $bits:expr, $fetch:ident $($not:tt)?) => {
        #[doc = concat!($verb, " one bit, and returns whether it was set. `bit` counts from the")]
        #[doc = "lowest, and wraps at the value's width."]
        #[inline(always)]
        pub fn $name<O: Order, S: Scope>(&self, bit: u32, order: O, scope: S) -> bool {
            const { Self::check_op::<op::Or, S>() };
            let bit = bit as usize % (8 * size_of::<$mask>());
            // In two steps: LLVM 22 gets `!(1u128 << bit)` wrong in PTX, by making a rotation of it.
            let mask = <$mask as num_traits::One>::one() << (bit % 64) << (bit / 64 * 64);
            $bits(self.$fetch($($not)? mask, order, scope)) & mask == mask
        }
    };
}
pub(crate) use bit_methods;
