//! The one error type. Every error here is read by a person, so it is a message.

use std::fmt::{self, Display};

/// What went wrong, and what to do about it.
#[derive(Clone, PartialEq, Eq)]
pub struct Error(pub String);

/// A result with this crate's error.
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

// Compiler output stays readable when a test unwraps it.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

/// Says what was being done when another error happened.
pub trait Context<T> {
    /// Makes the message "cannot `action`: cause".
    fn cannot(self, action: impl Display) -> Result<T>;
}

impl<T, E: Display> Context<T> for Result<T, E> {
    fn cannot(self, action: impl Display) -> Result<T> {
        self.map_err(|cause| Error(format!("cannot {action}: {cause}")))
    }
}
