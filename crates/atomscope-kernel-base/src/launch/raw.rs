//! A call to any PTX entry, with untyped arguments.

use bytemuck::Pod;

use super::arguments::Arguments;
use crate::{Buffer, Call, Cells, Module};

impl Module {
    /// Starts a call to `entry` with untyped arguments.
    pub fn call<'a>(&'a self, entry: &'a str) -> RawCall<'a> {
        RawCall(Call::new(self, entry, None, Arguments::new()))
    }
}

/// Builds a [`Call`] to any PTX entry, one parameter at a time. From [`Module::call`].
#[derive(Debug)]
#[must_use]
pub struct RawCall<'a>(Call<'a>);

impl<'a> RawCall<'a> {
    /// Adds a parameter with the bytes of `value`.
    pub fn value<T: Pod>(self, value: T) -> Self {
        self.bytes(bytemuck::bytes_of(&value))
    }

    /// Adds a parameter with these bytes.
    pub fn bytes(mut self, bytes: &[u8]) -> Self {
        self.0.arguments.grow(bytes.len()).copy_from_slice(bytes);
        self
    }

    /// Adds the address of a buffer that the kernel only reads.
    pub fn input<T: 'static>(mut self, buffer: &'a Buffer<T>) -> Self {
        self.0.arguments.push::<*const T>("buffer", buffer);
        self
    }

    /// Adds the address of a buffer that the kernel may write.
    pub fn output<T: 'static>(self, buffer: &'a mut Buffer<T>) -> Self {
        self.input(buffer)
    }

    /// Adds the address of a buffer that several calls may write.
    pub fn cells<W>(mut self, cells: Cells<'a, W>) -> Self {
        let (address, _) = self.0.arguments.lend(cells.region);
        self.value(address)
    }

    /// Sets the dynamic shared memory of each block.
    pub fn shared_bytes(mut self, bytes: usize) -> Self {
        self.0.arguments.shared_bytes = bytes;
        self
    }

    /// Makes the call, which runs on the simulator or a GPU.
    ///
    /// # Safety
    ///
    /// The arguments match the entry's parameters in number and size. With any grid that the call
    /// is launched on, the kernel stays within their memory and writes to no `input`.
    pub unsafe fn finish(self) -> Call<'a> {
        self.0
    }
}
