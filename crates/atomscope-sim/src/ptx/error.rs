//! Why a module cannot be loaded.

use std::fmt;

/// A module that is not PTX, is malformed, passes a limit, or uses what the simulator lacks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LoadError(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    line: Option<u32>,
    cause: String,
    remedy: String,
}

impl LoadError {
    pub(crate) fn at(line: u32, cause: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self(Box::new(Details { line: Some(line), cause: cause.into(), remedy: remedy.into() }))
    }

    pub(crate) fn whole_file(cause: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self(Box::new(Details { line: None, cause: cause.into(), remedy: remedy.into() }))
    }

    pub(crate) fn over_limit(line: u32, what: &str, limit: impl fmt::Display) -> Self {
        let cause = format!("there are more {what} than the limit of {limit}");
        Self::at(line, cause, "make it smaller, or split it")
    }

    /// The line of the PTX, counted from 1, unless the fault is the whole file's.
    pub fn line(&self) -> Option<u32> {
        self.0.line
    }

    /// What is wrong.
    pub fn cause(&self) -> &str {
        &self.0.cause
    }

    /// What to do about it.
    pub fn remedy(&self) -> &str {
        &self.0.remedy
    }
}

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(line) = self.line() {
            write!(f, "line {line}: ")?;
        }
        write!(f, "{}; {}", self.cause(), self.remedy())
    }
}

impl std::error::Error for LoadError {}

/// Text from the input, cut short enough for a message.
pub(crate) fn excerpt(text: &str) -> std::borrow::Cow<'_, str> {
    match text.char_indices().nth(200) {
        Some((end, _)) => format!("{}...", &text[..end]).into(),
        None => text.into(),
    }
}
