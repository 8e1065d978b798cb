//! The arithmetic of integers and `bool`.

use super::arithmetic;

macro_rules! bitwise {
    ($($value:ty),*) => {$(
        arithmetic! { $value, |old, v|
            And => old & v;
            Or => old | v;
            Xor => old ^ v;
            Nand => !(old & v);
        }
    )*};
}

macro_rules! integers {
    ($($integer:ty),*) => {$(
        bitwise!($integer);
        arithmetic! { $integer, |old, v|
            Add => old.wrapping_add(v);
            Sub => old.wrapping_sub(v);
            Mul => old.wrapping_mul(v);
            Div => old.wrapping_div(v), unless v == 0 => "atomic division by zero";
            Rem => old.wrapping_rem(v), unless v == 0 => "atomic remainder with a divisor of zero";
            Min => old.min(v);
            Max => old.max(v);
            Neg => { let _ = v; old.wrapping_neg() };
            Shl => old.wrapping_shl(v as u32);
            Shr => old.wrapping_shr(v as u32);
        }
    )*};
}

macro_rules! unsigned {
    ($($integer:ty),*) => {$(
        integers!($integer);
        arithmetic! { $integer, |old, v|
            IncMod => if old >= v { 0 } else { old + 1 };
            DecMod => if old == 0 || old > v { v } else { old - 1 };
        }
    )*};
}

bitwise!(bool);
integers!(i8, i16, i32, i64, i128, isize);
unsigned!(u8, u16, u32, u64, u128, usize);
