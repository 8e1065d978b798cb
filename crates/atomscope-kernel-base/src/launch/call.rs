//! A kernel with its arguments.

use super::arguments::Arguments;
use crate::Module;
use crate::backend::block::Code;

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

impl<'a> Arguments<'a> {
    /// Makes the call.
    ///
    /// # Safety
    ///
    /// The module's `entry` and `code` are one kernel, and these are its arguments.
    pub unsafe fn finish(
        mut self,
        module: &'a Module,
        entry: &'static str,
        signature: u64,
        code: Code,
    ) -> Call<'a> {
        self.signature = Some(signature);
        Call::new(module, entry, Some(code), self)
    }
}
