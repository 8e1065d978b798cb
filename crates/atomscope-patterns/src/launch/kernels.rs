//! The kernels behind `launch`, and the one list of the types that they are compiled for.

use atomscope::op::{Add, Max, Min};
use atomscope_kernel::prelude::*;

use crate::exact::ExactTotal;
use crate::reduce::{self as inside, Fold, Scatter, Scratch, Total, to_index};

macro_rules! compiled {
    ($($op:ty: $($total:ty),*;)*) => {
        #[kernel(instances($($(<$total, $op>,)*)*))]
        pub(crate) fn reduce<A: Total, O: Fold<A> + Default>(
            t: Ctx,
            values: &[<A as Total>::Item],
            total: &<A as Total>::Global,
            #[shared(uninit)] scratch: &Scratch,
        ) {
            inside::reduce(t, O::default(), values, total, scratch, Device);
        }

        #[kernel(instances($($(<$total, $op>,)*)*))]
        pub(crate) fn segments<A: Total, O: Fold<A> + Default>(
            t: Ctx,
            values: &[<A as Total>::Item],
            offsets: &[usize],
            totals: &[<A as Total>::Global],
            #[shared(uninit)] scratch: &Scratch,
        ) {
            inside::reduce_segments(t, O::default(), values, offsets, totals, scratch, Device);
        }

        #[kernel(instances($($(<$total, $op>,)*)*))]
        pub(crate) fn scatter<A: Total, O: Fold<A> + Default>(
            t: Ctx,
            indices: &[u32],
            values: &[<A as Total>::Item],
            targets: &[<A as Total>::Global],
            failed: &[Atomic<u32, Global>],
            #[shared(uninit)] private: &[<A as Total>::Shared],
        ) {
            let mut scatter = Scatter::new(t, O::default(), targets, private, Device);
            for item in t.stride(indices.len().min(values.len())) {
                if scatter.push(to_index(indices[item]), values[item]).is_err() {
                    failed[0].store(1, Relaxed, Device);
                }
            }
            scatter.finish();
        }

        $($(
            #[cfg(not(atomscope_device))]
            super::compiled::compiled_fold!($op, $total);
        )*)*
    };
}

compiled! {
    Add: u8, u16, u32, i32, u64, i64, f32, f64, ExactTotal<f32>, ExactTotal<f64>;
    Min: u32, i32, u64, i64, f32, f64;
    Max: u32, i32, u64, i64, f32, f64;
}

macro_rules! compiled_histograms {
    ($($key:ty => $count:ty),*) => {
        #[kernel(instances($(<$key, $count>),*))]
        pub(crate) fn histogram<K: Integer, N: Integer>(
            t: Ctx,
            keys: &[K],
            counts: &[Atomic<N, Global>],
            failed: &[Atomic<u32, Global>],
            #[shared(uninit)] private: &[Atomic<u32, Shared>],
        ) {
            if inside::histogram(t, keys, to_index, counts, private, Device).is_err() {
                failed[0].store(1, Relaxed, Device);
            }
        }

        $(
            #[cfg(not(atomscope_device))]
            super::compiled::compiled_key!($key, $count);
        )*
    };
}

compiled_histograms!(u8 => u32, u16 => u32, u32 => u32, u8 => u64, u16 => u64, u32 => u64);
