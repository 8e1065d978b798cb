//! A kernel with its arguments, typed or not.

use bytemuck::Pod;

use super::arguments::Arguments;
use crate::host::Code;
use crate::{Buffer, Cells, Module};

/// A kernel and its arguments, ready for [`Executor::launch`](crate::Executor::launch).
///
/// On the host, calling a `#[kernel]` function makes one and runs nothing.
#[derive(Debug)]
#[must_use = "a call does nothing until it is given to `Executor::launch`"]
pub struct Call<'a> {
    module: &'a Module,
    entry: &'a str,
    host_code: Option<Code>,
    pub(crate) arguments: Arguments<'a>,
}

impl<'a> Call<'a> {
    pub(crate) fn new(
        module: &'a Module,
        entry: &'a str,
        host_code: Option<Code>,
        arguments: Arguments<'a>,
    ) -> Self {
        Self { module, entry, host_code, arguments }
    }

    /// The module that has the kernel's PTX.
    pub fn module(&self) -> &'a Module {
        self.module
    }

    /// The name of its PTX entry.
    pub fn entry(&self) -> &'a str {
        self.entry
    }

    /// The dynamic shared memory that each block needs.
    pub fn shared_bytes(&self) -> usize {
        self.arguments.shared_bytes
    }

    /// The same call to the entry of that name in other PTX, such as an edited copy.
    ///
    /// # Safety
    ///
    /// That entry takes the same parameters, and uses them only as their types allow.
    pub unsafe fn with_module(self, module: &'a Module) -> Self {
        Self { module, ..self }
    }

    pub(crate) fn host_code(&self) -> Option<Code> {
        self.host_code
    }
}

/// Builds a [`Call`] to any PTX entry, one parameter at a time. From [`Module::call`].
#[derive(Debug)]
#[must_use]
pub struct RawCall<'a>(Call<'a>);

impl<'a> RawCall<'a> {
    pub(crate) fn new(module: &'a Module, entry: &'a str) -> Self {
        Self(Call::new(module, entry, None, Arguments::new()))
    }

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
