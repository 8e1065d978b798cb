//! cudarc's own slices as kernel arguments.

use std::any::Any;
use std::marker::PhantomData;
use std::sync::Arc;

use atomscope::space::Global;
use bytemuck::Pod;
use cudarc::driver::{CudaSlice, CudaStream, CudaView, CudaViewMut, DevicePtr, DevicePtrMut};

use crate::launch::arguments::{Arguments, Foreign, Lender, Sent, check_size, lends};
use crate::{Arg, Writable};

/// A borrowed cudarc slice.
trait Slice {
    fn stream(&self) -> &Arc<CudaStream>;

    /// Has `stream` wait for the slice's earlier uses, and its later ones wait for `stream`, as
    /// cudarc does for its own launches. Returns the address.
    fn address_on(&mut self, stream: &CudaStream) -> usize;
}

impl<S, T> Foreign for Borrowed<S, T>
where
    Self: Slice,
{
    /// cudarc orders the streams of one `CudaContext` value only, even if another value stands for
    /// the same context in the driver.
    fn refusal(&self, queue: Option<&dyn Any>) -> Option<&'static str> {
        match queue.and_then(<dyn Any>::downcast_ref::<Arc<CudaStream>>) {
            Some(stream) if Arc::ptr_eq(self.stream().context(), stream.context()) => None,
            _ => Some(
                "is a slice of another cudarc context: make the executor with \
                 `Executor::from_stream`, from a stream of that context",
            ),
        }
    }

    fn use_on(&mut self, queue: &dyn Any) {
        self.address_on(queue.downcast_ref::<Arc<CudaStream>>().expect("it was not refused"));
    }
}

struct Borrowed<S, T>(S, PhantomData<fn() -> T>);

impl<S: DevicePtr<T>, T> Slice for Borrowed<&S, T> {
    fn stream(&self) -> &Arc<CudaStream> {
        self.0.stream()
    }

    fn address_on(&mut self, stream: &CudaStream) -> usize {
        self.0.device_ptr(stream).0 as usize
    }
}

impl<S: DevicePtrMut<T>, T> Slice for Borrowed<&mut S, T> {
    fn stream(&self) -> &Arc<CudaStream> {
        self.0.stream()
    }

    fn address_on(&mut self, stream: &CudaStream) -> usize {
        self.0.device_ptr_mut(stream).0 as usize
    }
}

fn lend<'a, S: 'a, T: 'a>(len: usize, slice: S, arguments: &mut Arguments<'a>) -> (usize, usize)
where
    Borrowed<S, T>: Slice,
{
    let mut slice = Borrowed(slice, PhantomData);
    let address = slice.address_on(&Arc::clone(slice.stream()));
    arguments.borrow_from(Lender::Foreign(Box::new(slice)));
    // cudarc's empty slice is null, which a Rust slice may not be.
    (if len == 0 { crate::launch::platform::ALIGN } else { address }, len)
}

lends!(<T: Pod> &'a CudaSlice<T> as T, |slice, to| lend::<_, T>(slice.len(), slice, to));
lends!(<T: Pod> &'a CudaView<'_, T> as T, |view, to| lend::<_, T>(view.len(), view, to));
lends!(<T: Pod, W: Writable<Global, Value = T>> &'a mut CudaSlice<T> as W, |slice, to| {
    const { check_size::<W, T>() };
    lend::<_, T>(slice.len(), slice, to)
});
lends!(<T: Pod, W: Writable<Global, Value = T>> &'a mut CudaViewMut<'_, T> as W, |view, to| {
    const { check_size::<W, T>() };
    lend::<_, T>(view.len(), view, to)
});
