//! The one error type, which names the kernel and the thread where it can.

use std::collections::BTreeSet;
use std::fmt;

use crate::{Dim3, Finding};

/// Why a launch, a copy or an executor failed.
///
/// `Debug` prints the same text as `Display`, so `?` in a test or in `main` reads well.
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    message: String,
    kernel: Option<String>,
    thread: Option<ThreadId>,
    findings: Vec<Finding>,
}

/// The sort of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The kernel panicked, or indexed out of bounds.
    Panic,
    /// A barrier or a warp operation can never complete, or on the simulator a spin never end.
    Deadlock,
    /// The simulator's checker found a race or another fault. See [`Error::findings`].
    Finding,
    /// The launch asks for more than the device has. Nothing ran.
    Limit,
    /// An argument is unusable, such as a buffer of another executor. Nothing ran.
    InvalidArgument,
    /// There is no code of this kernel that the device can run. Nothing ran.
    NoCode,
    /// The simulator or the driver rejected the PTX or the code object. Nothing ran.
    InvalidPtx,
    /// There is no CUDA driver or HIP runtime, or no such GPU.
    Unavailable,
    /// Memory could not be allocated.
    OutOfMemory,
    /// The CUDA driver or HIP reported some other failure.
    Driver,
}

/// Which thread of a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct ThreadId {
    /// Its device's index in [`Devices`](crate::Devices); 0 for an executor on its own.
    pub device: usize,
    /// Its block's index in the grid.
    pub block: Dim3,
    /// Its index in the block.
    pub thread: Dim3,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        let message = message.into();
        Self(Box::new(Details { kind, message, kernel: None, thread: None, findings: Vec::new() }))
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidArgument, message)
    }

    pub(crate) fn out_of_memory(bytes: usize) -> Self {
        let message =
            format!("could not allocate {bytes} bytes: drop some buffers, or work in parts");
        Self::new(ErrorKind::OutOfMemory, message)
    }

    pub(crate) fn in_kernel(mut self, kernel: &str) -> Self {
        self.0.kernel.get_or_insert_with(|| kernel.to_owned());
        self
    }

    /// Names the kernels that a GPU may have been running, one of which failed.
    pub(crate) fn after_kernels(self, kernels: &BTreeSet<String>) -> Self {
        let names: Vec<_> = kernels.iter().map(String::as_str).collect();
        match names[..] {
            [] => self,
            [kernel] => self.in_kernel(kernel),
            _ => {
                let names = names.join("`, `");
                let which = format!("one of the kernels `{names}` (ATOMSCOPE_DEBUG=1 tells which)");
                Self::new(self.kind(), format!("{which}: {self}"))
            }
        }
    }

    pub(crate) fn in_thread(mut self, thread: ThreadId) -> Self {
        self.0.thread = Some(thread);
        self
    }

    pub(crate) fn with_findings(mut self, findings: Vec<Finding>) -> Self {
        self.0.findings = findings;
        self
    }

    /// The sort of error.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The kernel's entry name, if the error is about one kernel.
    pub fn kernel(&self) -> Option<&str> {
        self.0.kernel.as_deref()
    }

    /// The thread at fault. The host and the simulator know it; a GPU does not tell.
    pub fn thread(&self) -> Option<ThreadId> {
        self.0.thread
    }

    /// All that the simulator found in the launch.
    pub fn findings(&self) -> &[Finding] {
        &self.0.findings
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(kernel) = self.kernel() {
            write!(f, "kernel `{kernel}`: ")?;
        }
        if let Some(thread) = self.thread() {
            write!(f, "{thread} ")?;
        }
        f.write_str(&self.0.message)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

impl fmt::Display for ThreadId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "thread {} of block {}", self.thread, self.block)?;
        if self.device > 0 {
            write!(f, " on device {}", self.device)?;
        }
        Ok(())
    }
}
