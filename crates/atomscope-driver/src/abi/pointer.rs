//! Pointers from the program. One that is null or points at no mapped page gets an error code.

use std::ffi::CStr;
use std::marker::PhantomData;
use std::ptr::{self, NonNull};

use super::argument::Argument;
use super::code::{Code, Result};

/// Points at one `T` or an array of them. Any bits must be a valid `T`.
#[repr(transparent)]
pub(crate) struct Pointer<T>(usize, PhantomData<fn(T) -> T>);

/// `void *`.
pub(crate) type Untyped = Pointer<u8>;

impl<T> Clone for Pointer<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Pointer<T> {}

impl<T> Argument for Pointer<T> {
    unsafe fn from_word(word: usize) -> Self {
        Self(word, PhantomData)
    }
}

impl<T: Copy> Pointer<T> {
    pub(crate) const NULL: Self = Self(0, PhantomData);

    pub(crate) fn address(self) -> u64 {
        self.0 as u64
    }

    pub(crate) fn is_null(self) -> bool {
        self.0 == 0
    }

    /// For a pointer whose type another argument decides.
    pub(crate) fn cast<U>(self) -> Pointer<U> {
        Pointer(self.0, PhantomData)
    }

    /// An element of the array.
    pub(crate) fn at(self, index: usize) -> Self {
        let offset = if self.is_null() { 0 } else { index.saturating_mul(size_of::<T>()) };
        Self(self.0.saturating_add(offset), PhantomData)
    }

    /// The first of `count` elements, if they are all mapped.
    pub(crate) fn check(self, count: usize) -> Result<NonNull<T>> {
        let start = NonNull::new(ptr::with_exposed_provenance_mut(self.0));
        let end = count.checked_mul(size_of::<T>()).and_then(|size| self.0.checked_add(size));
        start.filter(|_| end.is_some_and(|end| is_mapped(self.0, end))).ok_or(Code::INVALID_VALUE)
    }

    pub(crate) fn read(self) -> Result<T> {
        // SAFETY: the program passed it for the driver to read a `T` from.
        self.check(1).map(|pointer| unsafe { pointer.read_unaligned() })
    }

    pub(crate) fn write(self, value: T) -> Result {
        // SAFETY: the program passed it for the driver to write a `T` to.
        self.check(1).map(|pointer| unsafe { pointer.write_unaligned(value) })
    }

    /// For a result that the program may decline.
    pub(crate) fn write_if_wanted(self, value: T) -> Result {
        if self.is_null() { Ok(()) } else { self.write(value) }
    }

    /// Writes what `make` gives, and makes nothing if the pointer is bad.
    pub(crate) fn write_new(self, make: impl FnOnce() -> Result<T>) -> Result {
        self.check(1)?;
        self.write(make()?)
    }
}

impl Untyped {
    /// For an address inside one of the machine's allocations, which is never dereferenced here.
    pub(crate) fn on_device(address: u64) -> Self {
        Self(address as usize, PhantomData)
    }

    /// For bytes that the program leaves alone during the call.
    pub(crate) fn bytes(&self, len: usize) -> Result<&[u8]> {
        // SAFETY: the program passed it for the driver to read this many bytes from.
        Ok(unsafe { NonNull::slice_from_raw_parts(self.check(len)?, len).as_ref() })
    }

    pub(crate) fn read_bytes(self, len: usize) -> Result<Vec<u8>> {
        self.bytes(len).map(<[u8]>::to_vec)
    }

    /// For a pointer that has turned out to be to a string.
    pub(crate) fn text(self) -> Text {
        Text(self)
    }

    pub(crate) fn write_bytes(self, bytes: &[u8]) -> Result {
        // SAFETY: the program passed it for the driver to write this many bytes to.
        unsafe { self.check(bytes.len())?.as_ptr().copy_from(bytes.as_ptr(), bytes.len()) };
        Ok(())
    }

    /// Writes as much of `text` as fits in `capacity` bytes with a NUL, and gives that size.
    pub(crate) fn write_text(self, text: &str, capacity: usize) -> Result<usize> {
        let kept = text.len().min(capacity.checked_sub(1).ok_or(Code::INVALID_VALUE)?);
        self.write_bytes(&[&text.as_bytes()[..kept], &[0]].concat()).map(|()| kept + 1)
    }
}

/// A string that ends in a NUL.
#[derive(Clone, Copy)]
pub(crate) struct Text(Untyped);

impl Argument for Text {
    unsafe fn from_word(word: usize) -> Self {
        Self(Pointer(word, PhantomData))
    }
}

impl Text {
    pub(crate) fn bytes(&self) -> Result<&[u8]> {
        // SAFETY: the program passed a string, which it keeps for the length of the call.
        Ok(unsafe { CStr::from_ptr(self.0.check(1)?.as_ptr().cast()) }.to_bytes())
    }

    pub(crate) fn name(&self) -> Result<&str> {
        str::from_utf8(self.bytes()?).map_err(|_| Code::NOT_FOUND)
    }
}

/// An asynchronous `msync` does nothing on Linux but fail on a page that is not mapped.
fn is_mapped(start: usize, end: usize) -> bool {
    // SAFETY: neither call reads or writes memory.
    let failed = unsafe {
        let first_page = start & !(libc::sysconf(libc::_SC_PAGESIZE) as usize - 1);
        libc::msync(ptr::without_provenance_mut(first_page), end - first_page, libc::MS_ASYNC) != 0
    };
    !failed || std::io::Error::last_os_error().raw_os_error() != Some(libc::ENOMEM)
}
