//! Buffers as arguments.

use std::ptr;

use atomscope::Atomic;
use atomscope::space::Global;
use bytemuck::Pod;

use super::arguments::{Arg, Arguments, Sent, lends};
use super::buffer::Buffer;
use super::view::{Cells, View, ViewMut};
use crate::param::wire::Pair;
use crate::{MAX_PEERS, Peers, Writable};

lends!(<T: Pod> &'a Buffer<T> as T, |buffer, to| to.lend(buffer.whole().region()));
lends!(<T: Pod> View<'a, T> as T, |view, to| to.lend(view.region()));
lends!(<T: Sized, W: Writable<Global, Value = T>> &'a mut Buffer<T> as W,
    |buffer, to| to.lend(buffer.cells::<W>().region));
lends!(<T: Sized, W: Writable<Global, Value = T>> ViewMut<'a, T> as W,
    |view, to| to.lend(view.cells::<W>().region));
lends!(<T: Sized, W: Writable<Global, Value = T>> &'a mut ViewMut<'_, T> as W,
    |view, to| to.lend(view.reborrow().cells::<W>().region));
// `bool` is not `Pod`, so has no buffer. The atomic takes any byte but zero as true.
lends!(<> &'a mut Buffer<u8> as Atomic<bool, Global>,
    |buffer, to| to.lend(buffer.whole_mut().region()));
lends!(<> ViewMut<'a, u8> as Atomic<bool, Global>, |view, to| to.lend(view.region()));
lends!(<> &'a mut ViewMut<'_, u8> as Atomic<bool, Global>,
    |view, to| to.lend(view.reborrow().region()));
lends!(<W: Writable<Global>> Cells<'a, W> as W, |cells, to| to.lend(cells.region));

// SAFETY: only `unsafe` code can use a raw pointer.
unsafe impl<'a, T: 'static> Arg<'a, *const T> for &'a Buffer<T> {
    fn bind(self, arguments: &mut Arguments<'a>) -> Sent<*const T> {
        let (address, _) = arguments.lend(self.whole().region());
        (arguments.pointer(address), ())
    }
}

// SAFETY: as above.
unsafe impl<'a, T: 'static> Arg<'a, *mut T> for &'a mut Buffer<T> {
    fn bind(self, arguments: &mut Arguments<'a>) -> Sent<*mut T> {
        Arg::<*const T>::bind(&*self, arguments)
    }
}

// SAFETY: each entry is lent as it would be alone, and the launch is refused if they do not fit.
unsafe impl<'a, W, List> Arg<'a, Peers<'static, W>> for &List
where
    W: Writable<Global>,
    List: AsRef<[Cells<'a, W>]> + ?Sized,
{
    fn bind(self, arguments: &mut Arguments<'a>) -> Sent<Peers<'static, W>> {
        let peers = self.as_ref();
        if peers.len() > MAX_PEERS {
            arguments.refuse(&format!("has {} peers, but the limit is {MAX_PEERS}", peers.len()));
        }
        let mut table = [Pair(ptr::null(), 0); MAX_PEERS];
        for (rank, (entry, &cells)) in table.iter_mut().zip(peers).enumerate() {
            let (first, len) = arguments.part::<&[W]>(format_args!("[{rank}]"), cells);
            *entry = Pair(first, len);
        }
        (Pair(peers.len(), table), ())
    }
}
