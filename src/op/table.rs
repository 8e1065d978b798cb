//! The named operations. Each row becomes `fetch_OP`, `OP_fetch` and `OP`: as methods of `Atomic`
//! and of `Locked`, and as free functions.

/// Calls `$each!` with every row: the name, the bound on `T`, the parameter, the arithmetic and its
/// operand, other libraries' names for the `fetch_` form, and what it does.
macro_rules! operations {
    ($each:ident) => {
        $each!(add [Supports<op::Add>] (value: T) Add(value) ["atomicAdd"]
            "Adds `value`. Integers wrap. On a GPU's global memory, `f32` subnormals flush to zero.");
        $each!(sub [Supports<op::Sub>] (value: T) Sub(value) ["atomicSub"]
            "Subtracts `value`. Integers wrap. On a GPU's global memory, `f32` subnormals flush to zero.");
        $each!(mul [Supports<op::Mul>] (value: T) Mul(value) []
            "Multiplies by `value`. Integers wrap.");
        $each!(div [Supports<op::Div>] (value: T) Div(value) []
            "Divides by `value`. Integers wrap; an integer zero panics before memory is touched.");
        $each!(rem [Supports<op::Rem>] (value: T) Rem(value) ["atomic_fetch_mod"]
            "Takes the remainder by `value`, as `wrapping_rem` or C's `fmod`. An integer zero panics before memory is touched.");
        $each!(min [Supports<op::Min>] (value: T) Min(value) ["atomicMin"]
            "Keeps the lesser of itself and `value`. A NaN loses, and -0 is less than +0. It always writes.");
        $each!(max [Supports<op::Max>] (value: T) Max(value) ["atomicMax"]
            "Keeps the greater of itself and `value`. A NaN loses, and -0 is less than +0. It always writes.");
        $each!(minimum [Supports<op::Minimum>] (value: T) Minimum(value) []
            "Keeps the lesser of itself and `value`. A NaN wins, and -0 is less than +0.");
        $each!(maximum [Supports<op::Maximum>] (value: T) Maximum(value) []
            "Keeps the greater of itself and `value`. A NaN wins, and -0 is less than +0.");
        $each!(and [Supports<op::And>] (value: T) And(value) ["atomicAnd"]
            "Stores `old & value`.");
        $each!(or [Supports<op::Or>] (value: T) Or(value) ["atomicOr"]
            "Stores `old | value`.");
        $each!(xor [Supports<op::Xor>] (value: T) Xor(value) ["atomicXor"]
            "Stores `old ^ value`.");
        $each!(nand [Supports<op::Nand>] (value: T) Nand(value) []
            "Stores `!(old & value)`.");
        $each!(shl [Integer] (count: u32) Shl($crate::value::shift_count(count)) ["atomic_fetch_lshift"]
            "Shifts left, as `wrapping_shl`.");
        $each!(shr [Integer] (count: u32) Shr($crate::value::shift_count(count)) ["atomic_fetch_rshift"]
            "Shifts right, as `wrapping_shr`.");
        $each!(inc [Integer] () Add(T::one()) ["atomic_increment"]
            "Adds one, wrapping.");
        $each!(dec [Integer] () Sub(T::one()) ["atomic_decrement"]
            "Subtracts one, wrapping.");
        $each!(neg [Supports<op::Neg>] () Neg(Self::all_ones()) []
            "Negates the value. Integers wrap, and a float has its sign flipped, even a NaN.");
        $each!(not [Supports<op::Xor>] () Xor(Self::all_ones()) []
            "Stores `!old`.");
        $each!(inc_mod [Supports<op::IncMod>] (limit: T) IncMod(limit) ["atomicInc"]
            "Stores `if old >= limit { 0 } else { old + 1 }`.");
        $each!(dec_mod [Supports<op::DecMod>] (limit: T) DecMod(limit) ["atomicDec"]
            "Stores `if old == 0 || old > limit { limit } else { old - 1 }`.");
    };
}
pub(crate) use operations;
