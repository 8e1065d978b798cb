//! A list that only grows, at one atomic for each warp.

use atomscope_kernel::prelude::*;
use bytemuck::Pod;

use super::full::Full;

/// Appends to a slice, in no fixed order. The lanes that push together share one atomic add.
///
/// The count goes on past the capacity, so after an overflow it says how much room was needed.
/// Read the count and the items after the launch, or after a barrier that covers all who push.
///
/// ```standalone_crate
/// use atomscope_kernel::prelude::*;
/// use atomscope_patterns::Append;
/// # atomscope_kernel::embed_ptx!();
///
/// #[kernel]
/// fn multiples_of_7(t: Ctx, count: &Atomic<usize, Global>, found: &[Slot<usize>]) {
///     if t.global_id() % 7 == 0 {
///         Append::new(t, count, found, Device).push(t.global_id()).expect("there is room");
///     }
/// }
///
/// # fn main() -> Result<(), atomscope_kernel::Error> {
/// let exec = Executor::host();
/// let (mut count, mut found) = (exec.zeros(1)?, exec.zeros(10)?);
/// exec.launch(Grid::new(1, 20), multiples_of_7(&mut count, &mut found))?;
/// let mut found = found.download()?[..count.download()?[0]].to_vec();
/// found.sort();
/// assert_eq!(found, [0, 7, 14]);
/// # Ok(()) }
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Append<'k, T: Pod, Sp: Space, S: Scope> {
    t: Ctx<'k>,
    count: &'k Atomic<usize, Sp>,
    items: &'k [Slot<T, Sp>],
    scope: S,
}

impl<'k, T: Pod, Sp: Space, S: Scope> Append<'k, T, Sp, S> {
    /// This thread's handle on a list of `count` items. `scope` must cover all who push.
    #[inline(always)]
    pub fn new(
        t: Ctx<'k>,
        count: &'k Atomic<usize, Sp>,
        items: &'k [Slot<T, Sp>],
        scope: S,
    ) -> Self {
        Self { t, count, items, scope }
    }

    /// Appends `item`, and returns its index. Threads may diverge around it.
    ///
    /// # Errors
    ///
    /// If the slice has no room left.
    #[inline(always)]
    pub fn push(&self, item: T) -> Result<usize, Full> {
        let here = self.t.active_lanes();
        // Lanes that are here together may be pushing to different lists.
        let lanes = here.subset(here.match_any(self.count.as_ptr().addr()));
        let before = (lanes.mask() & !(u32::MAX << lanes.lane())).count_ones() as usize;
        let mut first = 0;
        if before == 0 {
            first = self.count.fetch_add(lanes.mask().count_ones() as usize, Relaxed, self.scope);
        }
        let index = lanes.shuffle(first, lanes.mask().trailing_zeros()).wrapping_add(before);
        self.items.get(index).ok_or(Full { capacity: self.items.len() })?.set(item);
        Ok(index)
    }
}
