//! The crate's one error type.

use std::fmt;

/// A result with this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed: a [kind](Self::kind), and a message with the cause.
///
/// `Debug` prints the same text as `Display`, so `?` in a test or in `main` reads well.
#[derive(Clone, thiserror::Error)]
#[error("{}", .0.1)]
pub struct Error(Box<(ErrorKind, String)>);

/// What sort of [`Error`] it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A rank, an index or a range names nothing in the window.
    OutOfRange,
    /// The call cannot be made with these arguments, or at this time. Nothing was changed.
    Invalid,
    /// The ranks made different collective calls. Each of them gets this, and nothing was changed.
    Disagreement,
    /// A rank failed in its part of a collective call. The message names it.
    RankFailed,
    /// A rank's part of a window does not fit in memory.
    OutOfMemory,
    /// A launch or a copy failed on a buffer's executor.
    Device,
    /// MPI returned an error. Its state is then undefined, so every later call returns the same
    /// error, and dropping a [`Team`](crate::Team) ends the job.
    Mpi,
}

impl Error {
    /// What sort of error it is.
    pub fn kind(&self) -> ErrorKind {
        self.0.0
    }

    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self(Box::new((kind, message.to_string())))
    }

    #[cold]
    pub(crate) fn invalid(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    #[cold]
    pub(crate) fn out_of_range(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::OutOfRange, message)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl From<atomscope_kernel::Error> for Error {
    fn from(error: atomscope_kernel::Error) -> Self {
        Self::new(ErrorKind::Device, error)
    }
}

impl From<atomscope_patterns::Error> for Error {
    fn from(error: atomscope_patterns::Error) -> Self {
        let kind = match error {
            atomscope_patterns::Error::OutOfRange { .. } => ErrorKind::OutOfRange,
            atomscope_patterns::Error::Shape(_) => ErrorKind::Invalid,
            _ => ErrorKind::Device,
        };
        Self::new(kind, error)
    }
}
