//! A borrowed range of a buffer, and the copies to and from one.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};

use atomscope::space::Global;
use bytemuck::Pod;

use super::arguments::Region;
use super::platform::Location;
use crate::{Error, Executor, Writable};

/// The most that `fill` sends from the host. It doubles that on the device.
const SEED_BYTES: usize = 1 << 16;

/// A range of a [`Buffer`](crate::Buffer), to read. A kernel takes it for a `&[T]` or a `&T`.
///
/// ```
/// use atomscope_kernel::Executor;
///
/// let exec = Executor::host();
/// let (source, mut buffer) = (exec.upload(&[1, 2, 3])?, exec.zeros(5)?);
/// buffer.fill(9)?;
/// buffer.view_mut(1..3)?.copy_from(source.view(1..)?)?;
/// assert_eq!(buffer.view(..4)?.download()?, [9, 2, 3, 9]);
/// # Ok::<(), atomscope_kernel::Error>(())
/// ```
pub struct View<'a, T> {
    owner: &'a Executor,
    address: usize,
    len: usize,
    elements: PhantomData<&'a [T]>,
}

impl<'a, T> View<'a, T> {
    /// # Safety
    ///
    /// The elements are in one allocation of `owner`, and nothing else writes them during `'a`.
    pub(super) unsafe fn new(owner: &'a Executor, address: usize, len: usize) -> Self {
        Self { owner, address, len, elements: PhantomData }
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The elements in `range`, counted from the first of this view.
    ///
    /// # Errors
    ///
    /// If the range is not within this view.
    pub fn view(self, range: impl RangeBounds<usize>) -> Result<Self, Error> {
        // Wide enough that one past `usize::MAX` does not wrap.
        let start = match range.start_bound() {
            Bound::Included(&start) => start as u128,
            Bound::Excluded(&before) => before as u128 + 1,
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&last) => last as u128 + 1,
            Bound::Excluded(&end) => end as u128,
            Bound::Unbounded => self.len as u128,
        };
        if start > end || end > self.len as u128 {
            let message = format!("{start}..{end} is not a range within {} elements", self.len);
            return Err(Error::invalid(message));
        }
        let address = self.address + start as usize * size_of::<T>();
        Ok(Self { address, len: (end - start) as usize, ..self })
    }

    /// The same bytes as elements of another type.
    ///
    /// # Errors
    ///
    /// Unless they are a whole number of those.
    pub fn cast<U: Pod>(self) -> Result<View<'a, U>, Error>
    where
        T: Pod,
    {
        let (bytes, size) = (self.bytes(), size_of::<U>());
        if size == 0 || !bytes.is_multiple_of(size) {
            return Err(Error::invalid(format!("{bytes} bytes are not whole elements of {size}")));
        }
        // SAFETY: they are the same bytes. A launch refuses them if they are not aligned.
        Ok(unsafe { View::new(self.owner, self.address, bytes / size) })
    }

    /// Copies the elements to the host.
    ///
    /// # Errors
    ///
    /// If an earlier launch on a GPU has failed.
    pub fn download(&self) -> Result<Vec<T>, Error>
    where
        T: Pod,
    {
        let mut data =
            bytemuck::try_zeroed_vec(self.len).map_err(|()| Error::out_of_memory(self.bytes()))?;
        if self.bytes() == 0 {
            return self.owner.synchronize().map(|()| data);
        }
        let bytes = bytemuck::cast_slice_mut(&mut data);
        // SAFETY: the sizes are equal, and nothing writes what a view covers.
        unsafe { self.owner.platform().read(self.owner.device(), self.address, bytes) }?;
        Ok(data)
    }

    fn bytes(&self) -> usize {
        self.len * size_of::<T>()
    }

    fn location(&self, offset: usize) -> Location {
        Location { device: self.owner.device(), address: self.address + offset }
    }

    pub(crate) fn region(self) -> Region<'a> {
        Region {
            devices: self.owner.platform().devices(),
            device: self.owner.device(),
            address: self.address,
            len: self.len,
            element_bytes: size_of::<T>(),
            needs_native_atomics: false,
        }
    }
}

/// A range of a [`Buffer`](crate::Buffer), to write. A kernel takes it, or a `&mut` to it, where it
/// takes a `&mut Buffer<T>`. [`View`] has an example.
pub struct ViewMut<'a, T>(View<'a, T>, PhantomData<&'a mut [T]>);

impl<'a, T> ViewMut<'a, T> {
    /// # Safety
    ///
    /// Nothing else uses the elements during `'a`.
    pub(super) unsafe fn new(view: View<'a, T>) -> Self {
        Self(view, PhantomData)
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.0.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Lends the range for writing to several parameters or devices at once, all as `W`.
    pub fn cells<W: Writable<Global, Value = T>>(self) -> Cells<'a, W> {
        const { super::arguments::check_size::<W, T>() };
        let region = Region { needs_native_atomics: W::needs_native_atomics(), ..self.0.region() };
        Cells { region, cells: PhantomData }
    }

    pub(super) fn reborrow(&mut self) -> ViewMut<'_, T> {
        ViewMut(self.0, PhantomData)
    }

    pub(super) fn region(self) -> Region<'a> {
        self.0.region()
    }
}

impl<'a, T: Pod> ViewMut<'a, T> {
    /// The same bytes as elements of another type.
    ///
    /// # Errors
    ///
    /// Unless they are a whole number of those.
    pub fn cast<U: Pod>(self) -> Result<ViewMut<'a, U>, Error> {
        Ok(ViewMut(self.0.cast()?, PhantomData))
    }

    /// Replaces the elements.
    ///
    /// # Errors
    ///
    /// If `data` has another length, or an earlier launch on a GPU has failed.
    pub fn upload(&mut self, data: &[T]) -> Result<(), Error> {
        self.check_len("upload", data.len())?;
        let View { owner, address, .. } = self.0;
        if self.0.bytes() == 0 {
            return owner.synchronize();
        }
        // SAFETY: the sizes are equal, and this view excludes every other use.
        unsafe { owner.platform().write(owner.device(), address, bytemuck::cast_slice(data)) }
    }

    /// Sets every element to `value`, without sending them all from the host.
    ///
    /// # Errors
    ///
    /// If an earlier launch on a GPU has failed.
    pub fn fill(&mut self, value: T) -> Result<(), Error> {
        let (View { owner, address, len, .. }, bytes) = (self.0, self.0.bytes());
        let (platform, device, pattern) =
            (owner.platform(), owner.device(), bytemuck::bytes_of(&value));
        if bytes == 0 {
            return Ok(());
        }
        if pattern.iter().all(|&byte| byte == pattern[0]) {
            // SAFETY: this view excludes every other use.
            return unsafe { platform.set(device, address, bytes, pattern[0]) };
        }
        let seed = pattern.repeat(SEED_BYTES.div_ceil(pattern.len()).min(len));
        // SAFETY: as above, and the seed is no longer than the view.
        unsafe { platform.write(device, address, &seed) }?;
        let mut done = seed.len();
        while done < bytes {
            let more = done.min(bytes - done);
            // SAFETY: both parts are in the view, and the first ends before the second starts.
            unsafe { platform.copy(self.0.location(done), self.0.location(0), more) }?;
            done += more;
        }
        Ok(())
    }

    /// Replaces the elements with those of a `&Buffer` or a [`View`], on the device.
    ///
    /// # Errors
    ///
    /// If the source has another length; if it is neither this executor's nor that of another of
    /// the same [`Devices`](crate::Devices); or if an earlier launch on a GPU has failed.
    pub fn copy_from<'s>(&mut self, source: impl Into<View<'s, T>>) -> Result<(), Error> {
        let (source, platform) = (source.into(), self.0.owner.platform());
        self.check_len("copy", source.len)?;
        if !std::ptr::eq(source.owner.platform().devices(), platform.devices()) {
            return Err(Error::invalid(format!(
                "cannot copy from a buffer of another executor, on {}: download it and upload that",
                source.owner
            )));
        }
        if source.bytes() == 0 {
            return Ok(());
        }
        // SAFETY: the sizes are equal, and no other view overlaps this one.
        unsafe { platform.copy(self.0.location(0), source.location(0), source.bytes()) }
    }

    fn check_len(&self, verb: &str, len: usize) -> Result<(), Error> {
        if len == self.len() {
            return Ok(());
        }
        Err(Error::invalid(format!("cannot {verb} {len} elements to a buffer of {}", self.len())))
    }
}

impl<T> Clone for View<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for View<'_, T> {}

impl<T> fmt::Debug for View<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "View({} elements at {:#x} on {})", self.len, self.address, self.owner)
    }
}

impl<T> fmt::Debug for ViewMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ViewMut").field(&self.0).finish()
    }
}

/// A buffer lent for writing as cells of type `W`, from [`Buffer::cells`](crate::Buffer::cells).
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
