//! Operands, and the table of every operation with every mode that has it.

use atomscope_mpi::Element;

pub(crate) trait Tested: Element {
    /// The values at which arithmetic goes wrong.
    fn edges() -> Vec<Self>;

    /// Never zero.
    fn random(rng: &mut fastrand::Rng) -> Self;

    fn bits(self) -> u64;

    fn with_bits(bits: u64) -> Self;

    /// The bits that `operation` must give. Which NaN arithmetic gives is not fixed.
    fn bits_after(self, operation: &str) -> u64 {
        let computes = ["add", "sub", "mul", "div", "rem"].contains(&operation);
        if computes && self.partial_cmp(&self).is_none() { u64::MAX } else { self.bits() }
    }
}

macro_rules! integers {
    ($($integer:ty),*) => {$(
        impl Tested for $integer {
            fn edges() -> Vec<Self> {
                let top: Self = 1 << (Self::BITS - 1);
                vec![0, 1, 7, Self::BITS as Self + 1, !top, top, top + 1, !6, !0]
            }

            fn random(rng: &mut fastrand::Rng) -> Self {
                (rng.u64(..) >> rng.u32(..60)) as Self | 1
            }

            fn bits(self) -> u64 {
                self as u64
            }

            fn with_bits(bits: u64) -> Self {
                bits as Self
            }
        }
    )*};
}

macro_rules! floats {
    ($($float:ident),*) => {$(
        impl Tested for $float {
            fn edges() -> Vec<Self> {
                let infinity = Self::INFINITY.to_bits();
                // The first NaN, which signals, and the last are where a key wraps around.
                let rare = [1, infinity + 1, !0 >> 1].map(Self::from_bits);
                let positive = [0.0, 0.1, Self::MAX, Self::INFINITY].into_iter().chain(rare);
                positive.flat_map(|value| [value, -value]).chain([3.0, Self::NAN]).collect()
            }

            fn random(rng: &mut fastrand::Rng) -> Self {
                (0.5 + rng.$float()) * if rng.bool() { 1.0 } else { -1.0 }
            }

            fn bits(self) -> u64 {
                self.to_bits().into()
            }

            fn with_bits(bits: u64) -> Self {
                Self::from_bits(bits as _)
            }
        }
    )*};
}

integers!(u32, i32, u64, i64, usize, isize);
floats!(f32, f64);

/// Does one operation with an operand, in one of its three forms, and gives what that returns.
pub(crate) struct Operation<T: Element, M: atomscope_mpi::Mode> {
    pub(crate) name: &'static str,
    pub(crate) remote: fn(atomscope_mpi::Remote<'_, T, M>, T, usize) -> Option<T>,
    pub(crate) host: fn(&atomscope::Atomic<T>, T, usize) -> Option<T>,
}

/// Calls `$check(team, operation)` for every type, operation and mode.
macro_rules! for_every_operation {
    ($check:ident, $team:ident) => {
        for_every_operation!(@types $check $team [u32, i32, u64, i64, f32, f64] {
            add(v) [op::Add, Mixed]; sub(v) [op::Add, Mixed]; mul(v) [op::Mul, Mixed];
            div(v) [Mixed]; rem(v) [Mixed]; min(v) [op::Min, Mixed]; max(v) [op::Max, Mixed];
        } {
            swap [Swap, Mixed]; raise_to [op::Max, Mixed]; lower_to [op::Min, Mixed];
        });
        for_every_operation!(@types $check $team [u32, i32, u64, i64] {
            and(v) [op::And, Mixed]; or(v) [op::Or, Mixed]; xor(v) [op::Xor, Mixed];
            nand(v) [Mixed]; shl(count) [Mixed]; shr(count) [Mixed];
            inc() [op::Add, Mixed]; dec() [op::Add, Mixed];
        } {});
        for_every_operation!(@types $check $team [u32, u64] {
            inc_mod(v) [Mixed]; dec_mod(v) [Mixed];
        } {});
        for_every_operation!(@types $check $team [f32, f64] {
            minimum(v) [Mixed]; maximum(v) [Mixed];
        } {});
        for_every_operation!(@types $check $team [usize, isize] { max(v) [op::Max]; } {});
    };
    (@types $check:ident $team:ident [$($type:ty),*] $forms:tt $single:tt) => {
        $(for_every_operation!(@rows $check $team $type, $forms $single);)*
    };
    (@rows $check:ident $team:ident $type:ty,
        { $($name:ident $argument:tt [$($mode:ty),*];)* }
        { $($single:ident [$($single_mode:ty),*];)* }
    ) => {
        $($(for_every_operation!(@forms $check $team $type, $mode, $name $argument);)*)*
        $($($check($team, &Operation::<$type, $single_mode> {
            name: stringify!($single),
            remote: |cell, v, _| Some(cell.$single(v, AcqRel).unwrap()),
            host: |cell, v, _| Some(cell.$single(v, AcqRel, System)),
        });)*)*
    };
    (@forms $check:ident $team:ident $type:ty, $mode:ty, $name:ident($($argument:ident)?)) => {
        paste::paste! {
            $check($team, &Operation::<$type, $mode> {
                name: stringify!($name),
                remote: |cell, _v, form| match form {
                    0 => Some(cell.[<fetch_ $name>]($(for_every_operation!($argument _v),)? Relaxed).unwrap()),
                    1 => Some(cell.[<$name _fetch>]($(for_every_operation!($argument _v),)? AcqRel).unwrap()),
                    _ => cell.$name($(for_every_operation!($argument _v),)? Release).map(|()| None).unwrap(),
                },
                host: |cell, _v, form| {
                    let old = cell.[<fetch_ $name>]($(for_every_operation!($argument _v),)? Relaxed, System);
                    [Some(old), Some(cell.load(Relaxed, System)), None][form]
                },
            })
        }
    };
    (v $operand:ident) => { $operand };
    (count $operand:ident) => { $operand.bits() as u32 };
}
pub(crate) use for_every_operation;
