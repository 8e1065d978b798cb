//! Stamps out the read-modify-write methods that `Atomic` and `Locked` both have.

/// Every named operation and the generic `apply`, each in its three forms. The type supplies:
///
/// - `check_op::<F, S>()`, which refuses at compile time what the target cannot do. Each public
///   method evaluates it itself, so that the error points at the user's call;
/// - `change::<F, O, S, RETURNS>(operand)`, which does the operation.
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
