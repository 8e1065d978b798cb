//! Typed memory on an executor's device.

use std::fmt;
use std::marker::PhantomData;
use std::slice;

use atomscope::Locked;
use atomscope::space::Global;
use bytemuck::Pod;

use super::arguments::Region;
use super::platform::ALIGN;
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
        Buffer::zeros(self, len)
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
        if data.len() != self.len {
            let message =
                format!("cannot upload {} elements to a buffer of {}", data.len(), self.len);
            return Err(Error::invalid(message));
        }
        self.memory.write(bytemuck::cast_slice(data))
    }

    /// Copies the contents to the host.
    ///
    /// # Errors
    ///
    /// If an earlier launch on a GPU has failed.
    pub fn download(&self) -> Result<Vec<T>, Error> {
        self.memory.read(self.len)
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
        let mut buffer = Self::zeros(owner, values.len())?;
        let mut bytes = vec![0; buffer.memory.bytes];
        // A `Locked` starts with its value, and a lock of zeroes is free.
        for (cell, value) in bytes.chunks_exact_mut(size_of::<Locked<T>>()).zip(values) {
            cell[..size_of::<T>()].copy_from_slice(bytemuck::bytes_of(value));
        }
        buffer.memory.write(&bytes).map(|()| buffer)
    }

    /// Copies the values to the host, without their locks.
    ///
    /// # Errors
    ///
    /// If an earlier launch on a GPU has failed.
    pub fn download_locked(&self) -> Result<Vec<T>, Error> {
        let bytes: Vec<u8> = self.memory.read(self.memory.bytes)?;
        let cells = bytes.chunks_exact(size_of::<Locked<T>>());
        Ok(cells.map(|cell| bytemuck::pod_read_unaligned(&cell[..size_of::<T>()])).collect())
    }
}

impl<T> Buffer<T> {
    /// Only for a `T` that may be all zeroes.
    fn zeros(owner: &Executor, len: usize) -> Result<Self, Error> {
        const { assert!(align_of::<T>() <= ALIGN, "a buffer is aligned to 256 bytes at most") };
        let bytes = len.checked_mul(size_of::<T>()).filter(|&bytes| bytes <= isize::MAX as usize);
        let bytes = bytes.ok_or_else(|| {
            let message =
                format!("{len} elements of {} bytes do not fit in memory", size_of::<T>());
            Error::new(ErrorKind::OutOfMemory, message)
        })?;
        Ok(Self { memory: Memory::zeros(owner, bytes)?, len, elements: PhantomData })
    }

    /// Lends the buffer for writing to several parameters or devices at once, all as `W`.
    pub fn cells<W: Writable<Global, Value = T>>(&mut self) -> Cells<'_, W> {
        Cells { region: self.region(), cells: PhantomData }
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

    pub(crate) fn region(&self) -> Region<'_> {
        let Memory { ref owner, address, .. } = self.memory;
        Region {
            devices: owner.platform().devices(),
            device: owner.device(),
            address,
            len: self.len,
        }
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
        Ok(Self { owner: owner.clone(), address, bytes })
    }

    fn write(&mut self, bytes: &[u8]) -> Result<(), Error> {
        assert_eq!(bytes.len(), self.bytes);
        if bytes.is_empty() {
            return self.owner.synchronize();
        }
        // SAFETY: the sizes are equal, and `&mut self` excludes every other use.
        unsafe { self.owner.platform().write(self.owner.device(), self.address, bytes) }
    }

    fn read<T: Pod>(&self, len: usize) -> Result<Vec<T>, Error> {
        assert_eq!(len * size_of::<T>(), self.bytes);
        let mut data =
            bytemuck::try_zeroed_vec(len).map_err(|()| Error::out_of_memory(self.bytes))?;
        if self.bytes == 0 {
            return self.owner.synchronize().map(|()| data);
        }
        let bytes = bytemuck::cast_slice_mut(&mut data);
        // SAFETY: the sizes are equal, and writing to a buffer takes `&mut`.
        unsafe { self.owner.platform().read(self.owner.device(), self.address, bytes) }?;
        Ok(data)
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        if self.bytes > 0 {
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

/// A buffer lent for writing as cells of type `W`, from [`Buffer::cells`].
///
/// It stands for `&mut buffer`, but is `Copy`: one buffer can go to a kernel on each of several
/// devices. `W` is inferred from the kernel's parameter.
pub struct Cells<'a, W> {
    pub(crate) region: Region<'a>,
    cells: PhantomData<fn(W) -> W>,
}

impl<W> Clone for Cells<'_, W> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<W> Copy for Cells<'_, W> {}

impl<W> fmt::Debug for Cells<'_, W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Cells").field(&self.region).finish()
    }
}
