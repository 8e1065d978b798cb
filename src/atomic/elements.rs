//! One add to several neighbouring atomics.

use super::Atomic;
use crate::{
    backends,
    op::{Add, Supports},
    order::Order,
    scope::Scope,
    space::Space,
    value::{Float, Value},
};

impl<T: Float, Sp: Space> Atomic<T, Sp> {
    /// Adds each of `values` to its cell: 2 or 4 `f32`s, or 2, 4 or 8 halves.
    ///
    /// It means an [`add`](Self::add) on each cell in turn, and other threads may use the cells one
    /// by one meanwhile. On an NVIDIA GPU, cells that are aligned to their total size take the
    /// instructions of a vector: on sm_90 in global memory, only one.
    ///
    /// ```
    /// use atomscope::prelude::*;
    ///
    /// let row = [0.0f32; 8].map(Atomic::new);
    /// let (fours, _) = row.as_chunks::<4>();
    /// Atomic::add_elements(&fours[1], [1.0, 2.0, 3.0, 4.0], Relaxed, Device);
    /// assert_eq!(row[6].load(Relaxed, Device), 3.0);
    /// ```
    #[inline(always)]
    pub fn add_elements<const N: usize, O: Order, S: Scope>(
        cells: &[Self; N],
        values: [T; N],
        order: O,
        scope: S,
    ) where
        [T; N]: Value + Supports<Add>,
    {
        if const { backends::VECTORS_MIX_WITH_ELEMENTS }
            && let Some(vector) = Self::as_vector(cells)
        {
            // Not `add`, which would refuse a width even where this branch is never taken.
            vector.change::<Add, O, S, false>(values);
            return;
        }
        // By index: with iterators the values go through the stack on a GPU.
        for i in 0..N {
            cells[i].add(values[i], order, scope);
        }
    }

    /// As [`add_elements`](Self::add_elements), and returns the old values.
    #[inline(always)]
    pub fn fetch_add_elements<const N: usize, O: Order, S: Scope>(
        cells: &[Self; N],
        mut values: [T; N],
        order: O,
        scope: S,
    ) -> [T; N]
    where
        [T; N]: Value + Supports<Add>,
    {
        if const { backends::VECTORS_MIX_WITH_ELEMENTS }
            && let Some(vector) = Self::as_vector(cells)
        {
            return vector.change::<Add, O, S, true>(values).old;
        }
        for i in 0..N {
            values[i] = cells[i].fetch_add(values[i], order, scope);
        }
        values
    }

    /// The cells as one, if they are aligned for that. Only add to it, and only where the back end
    /// says that this may race with its elements.
    #[inline(always)]
    fn as_vector<const N: usize>(cells: &[Self; N]) -> Option<&Atomic<[T; N], Sp>>
    where
        [T; N]: Value,
    {
        let vector = cells.as_ptr().cast::<Atomic<[T; N], Sp>>();
        // SAFETY: it has the size and the space of the cells, which are all `UnsafeCell`s.
        vector.is_aligned().then(|| unsafe { &*vector })
    }
}
