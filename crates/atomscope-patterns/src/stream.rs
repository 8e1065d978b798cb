//! The grid-stride loop over a slice, with the widest loads that a GPU has.

use atomscope_kernel::{Ctx, Stride};
use bytemuck::Pod;

/// Calls `visit` with this thread's share of `items`. Over the grid, each item is visited once.
///
/// On a GPU it loads 16 bytes at a time and keeps two loads in flight, which a loop over
/// [`Ctx::stride`] does not, so use it where memory bandwidth is the limit. The slice may start
/// anywhere. Threads get different numbers of items, so keep barriers out of `visit`.
/// [`Reduction`](crate::Reduction) has an example.
#[inline(always)]
pub fn for_each<T: Pod>(t: Ctx<'_>, items: &[T], visit: impl FnMut(T)) {
    for_each_in(t, |len| t.stride(len), items, visit);
}

/// [`for_each`] among the threads that `share` deals indices to.
#[inline(always)]
pub(crate) fn for_each_in<T: Pod>(
    t: Ctx<'_>,
    share: impl Fn(usize) -> Stride,
    items: &[T],
    mut visit: impl FnMut(T),
) {
    if t.is_host() || !size_of::<u128>().is_multiple_of(size_of::<T>()) {
        for index in share(items.len()) {
            visit(items[index]);
        }
        return;
    }
    let (head, body, tail) = bytemuck::pod_align_to::<T, u128>(items);
    let mut indices = share(body.len());
    while let Some(index) = indices.next() {
        let (first, second) = (body[index], indices.next().map(|index| body[index]));
        for &item in bytemuck::cast_slice(&[first]) {
            visit(item);
        }
        let Some(second) = second else { break };
        for &item in bytemuck::cast_slice(&[second]) {
            visit(item);
        }
    }
    let edges = head.len() + tail.len();
    for index in share(edges) {
        let skipped = if index < head.len() { 0 } else { items.len() - edges };
        visit(items[index + skipped]);
    }
}
