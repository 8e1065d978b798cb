//! Typed memory on an executor's device.

use std::fmt;
use std::marker::PhantomData;
use std::ops::RangeBounds;
use std::slice;

use atomscope::Locked;
use atomscope::space::Global;
use bytemuck::Pod;

use super::platform::ALIGN;
use super::spare::Spare;
use super::view::{Cells, View, ViewMut};
use crate::{Error, ErrorKind, Executor, Writable};

/// An array of `T` in an executor's memory, from [`Executor::upload`] or [`Executor::zeros`].
///
/// Pass `&buffer` for a kernel's `&[T]`, and `&mut buffer` for its `&[Atomic<T, Global>]` or
/// `&[Slot<T>]`. So the borrow checker keeps a buffer from being both read as `&[T]` and written
/// in one launch. Copies and drops wait for the launches that use the buffer.
pub struct Buffer<T> {
    memory: Memory,
    len: usize,
    elements: PhantomData<T>,
}

struct Memory {
    owner: Executor,
    address: usize,
    bytes: usize,
    /// The size of the whole allocation, if it is to be kept for another temporary buffer.
    kept_bytes: Option<usize>,
}

impl Executor {
    /// A buffer with a copy of `data`.
    ///
    /// # Errors
    ///
    /// If there is not enough memory, or an earlier launch on a GPU has failed.
    pub fn upload<T: Pod>(&self, data: &[T]) -> Result<Buffer<T>, Error> {
        let mut buffer = self.zeros(data.len())?;
        buffer.upload(data)?;
        Ok(buffer)
    }

    /// A buffer of `len` zeroes.
    ///
    /// # Errors
    ///
    /// As for [`upload`](Self::upload).
    pub fn zeros<T: Pod>(&self, len: usize) -> Result<Buffer<T>, Error> {
        Buffer::zeros(self, len, Memory::zeros)
    }

    /// Like [`zeros`](Self::zeros), for the working memory of a call that is made again and again.
    ///
    /// When the buffer is dropped, the executor keeps its memory for the next such buffer. So once
    /// it has enough, nothing is allocated or freed, each of which makes a GPU wait.
    ///
    /// # Errors
    ///
    /// As for [`upload`](Self::upload).
    pub fn temporary<T: Pod>(&self, len: usize) -> Result<Buffer<T>, Error> {
        Buffer::zeros(self, len, Memory::temporary)
    }

    /// A buffer for a kernel's `&[Locked<T, Global>]`, with these values, all unlocked.
    ///
    /// # Errors
    ///
    /// As for [`upload`](Self::upload).
    pub fn upload_locked<T: Pod>(&self, values: &[T]) -> Result<Buffer<Locked<T>>, Error> {
        Buffer::locked(self, values)
    }
}

impl<T: Pod> Buffer<T> {
    /// Replaces the contents.
    ///
    /// # Errors
    ///
    /// If `data` has another length, or an earlier launch on a GPU has failed.
    pub fn upload(&mut self, data: &[T]) -> Result<(), Error> {
        self.whole_mut().upload(data)
    }

    /// Sets every element to `value`, without sending them all from the host.
    ///
    /// # Errors
    ///
    /// If an earlier launch on a GPU has failed.
    pub fn fill(&mut self, value: T) -> Result<(), Error> {
        self.whole_mut().fill(value)
    }

    /// Replaces the contents with those of a `&Buffer` or a [`View`], on the device.
    ///
    /// # Errors
    ///
    /// As for [`ViewMut::copy_from`].
    pub fn copy_from<'a>(&mut self, source: impl Into<View<'a, T>>) -> Result<(), Error> {
        self.whole_mut().copy_from(source)
    }

    /// Copies the contents to the host.
    ///
    /// # Errors
    ///
    /// If an earlier launch on a GPU has failed.
    pub fn download(&self) -> Result<Vec<T>, Error> {
        self.whole().download()
    }

    /// The contents in place, if this is a buffer of the host executor.
    pub fn as_slice(&self) -> Option<&[T]> {
        // SAFETY: it is initialised host memory, and writing to it takes `&mut self`.
        self.is_on_host().then(|| unsafe { slice::from_raw_parts(self.as_ptr(), self.len) })
    }

    /// The contents in place and writable, if this is a buffer of the host executor.
    pub fn as_mut_slice(&mut self) -> Option<&mut [T]> {
        // SAFETY: as above, and a host launch has ended when its borrows do.
        self.is_on_host().then(|| unsafe { slice::from_raw_parts_mut(self.as_ptr(), self.len) })
    }

    fn is_on_host(&self) -> bool {
        self.executor().platform().is_host()
    }
}

impl<T: Pod> Buffer<Locked<T>> {
    fn locked(owner: &Executor, values: &[T]) -> Result<Self, Error> {
        let mut buffer = Self::zeros(owner, values.len(), Memory::zeros)?;
        let mut bytes = vec![0; buffer.memory.bytes];
        // A `Locked` starts with its value, and a lock of zeroes is free.
        for (cell, value) in bytes.chunks_exact_mut(size_of::<Locked<T>>()).zip(values) {
            cell[..size_of::<T>()].copy_from_slice(bytemuck::bytes_of(value));
        }
        buffer.memory.bytes_mut().upload(&bytes).map(|()| buffer)
    }

    /// Copies the values to the host, without their locks.
    ///
    /// # Errors
    ///
    /// If an earlier launch on a GPU has failed.
    pub fn download_locked(&self) -> Result<Vec<T>, Error> {
        let bytes = self.memory.bytes().download()?;
        let cells = bytes.chunks_exact(size_of::<Locked<T>>());
        Ok(cells.map(|cell| bytemuck::pod_read_unaligned(&cell[..size_of::<T>()])).collect())
    }
}

impl<T> Buffer<T> {
    /// Only for a `T` that may be all zeroes.
    fn zeros(
        owner: &Executor,
        len: usize,
        memory: fn(&Executor, usize) -> Result<Memory, Error>,
    ) -> Result<Self, Error> {
        const { assert!(align_of::<T>() <= ALIGN, "a buffer is aligned to 256 bytes at most") };
        let bytes = len.checked_mul(size_of::<T>()).filter(|&bytes| bytes <= isize::MAX as usize);
        let bytes = bytes.ok_or_else(|| {
            let message =
                format!("{len} elements of {} bytes do not fit in memory", size_of::<T>());
            Error::new(ErrorKind::OutOfMemory, message)
        })?;
        Ok(Self { memory: memory(owner, bytes)?, len, elements: PhantomData })
    }

    /// Lends the buffer for writing to several parameters or devices at once, all as `W`.
    pub fn cells<W: Writable<Global, Value = T>>(&mut self) -> Cells<'_, W> {
        self.whole_mut().cells()
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The executor whose memory this is.
    pub fn executor(&self) -> &Executor {
        &self.memory.owner
    }

    /// The address as a kernel sees it, for an `unsafe` kernel. Only on the host can the host
    /// read through it.
    pub fn as_ptr(&self) -> *mut T {
        std::ptr::with_exposed_provenance_mut(self.memory.address)
    }

    /// The elements in `range`, which a kernel takes as it does `&buffer`.
    ///
    /// # Errors
    ///
    /// If the range is not within the buffer.
    pub fn view(&self, range: impl RangeBounds<usize>) -> Result<View<'_, T>, Error> {
        self.whole().view(range)
    }

    /// The elements in `range`, which a kernel takes as it does `&mut buffer`.
    ///
    /// # Errors
    ///
    /// If the range is not within the buffer.
    pub fn view_mut(&mut self, range: impl RangeBounds<usize>) -> Result<ViewMut<'_, T>, Error> {
        // SAFETY: `&mut self` excludes every other use.
        self.view(range).map(|view| unsafe { ViewMut::new(view) })
    }

    pub(crate) fn whole(&self) -> View<'_, T> {
        // SAFETY: it is the whole allocation, and writing to it takes `&mut self`.
        unsafe { View::new(&self.memory.owner, self.memory.address, self.len) }
    }

    pub(crate) fn whole_mut(&mut self) -> ViewMut<'_, T> {
        // SAFETY: `&mut self` excludes every other use.
        unsafe { ViewMut::new(self.whole()) }
    }
}

impl<'a, T> From<&'a Buffer<T>> for View<'a, T> {
    fn from(buffer: &'a Buffer<T>) -> Self {
        buffer.whole()
    }
}

impl Memory {
    fn zeros(owner: &Executor, bytes: usize) -> Result<Self, Error> {
        let address = match bytes {
            // An empty slice still needs an aligned pointer that is not null.
            0 => ALIGN,
            // SAFETY: the size is not zero.
            _ => unsafe { owner.platform().allocate(owner.device(), bytes) }?,
        };
        Ok(Self { owner: owner.clone(), address, bytes, kept_bytes: None })
    }

    fn temporary(owner: &Executor, bytes: usize) -> Result<Self, Error> {
        if bytes == 0 {
            return Self::zeros(owner, 0);
        }
        let Some(Spare { address, bytes: kept, .. }) = owner.spares().take(owner.device(), bytes)
        else {
            // With room to grow, so that rising sizes leave few allocations behind.
            let kept = bytes.next_power_of_two().clamp(ALIGN, isize::MAX as usize);
            let mut memory = Self::zeros(owner, kept)?;
            (memory.bytes, memory.kept_bytes) = (bytes, Some(kept));
            return Ok(memory);
        };
        let mut memory = Self { owner: owner.clone(), address, bytes, kept_bytes: Some(kept) };
        memory.bytes_mut().fill(0).map(|()| memory)
    }

    fn bytes(&self) -> View<'_, u8> {
        // SAFETY: it is the whole allocation, and writing to it takes `&mut self`.
        unsafe { View::new(&self.owner, self.address, self.bytes) }
    }

    fn bytes_mut(&mut self) -> ViewMut<'_, u8> {
        // SAFETY: `&mut self` excludes every other use.
        unsafe { ViewMut::new(self.bytes()) }
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        if let Some(bytes) = self.kept_bytes {
            let spare = Spare { device: self.owner.device(), address: self.address, bytes };
            // SAFETY: this was the allocation's only owner. Its next use follows every earlier one.
            unsafe { self.owner.spares().give(spare) };
        } else if self.bytes > 0 {
            // SAFETY: this is the whole allocation, and its only owner.
            unsafe { self.owner.platform().free(self.owner.device(), self.address, self.bytes) };
        }
    }
}

impl<T> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut buffer = f.debug_struct("Buffer");
        buffer
            .field("owner", self.executor())
            .field("address", &self.as_ptr())
            .field("len", &self.len)
            .finish()
    }
}
