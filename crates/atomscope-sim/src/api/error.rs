//! Why a call on a machine failed.

use std::fmt;

use super::Finding;

/// Why a call on a [`Machine`](crate::Machine) failed. Each text has the cause and the remedy.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// A device, address, length or handle that the machine does not have.
    InvalidValue(String),
    /// A launch whose shape or parameters do not suit its kernel.
    InvalidLaunch(String),
    /// A cooperative launch of more blocks than can run at once.
    #[non_exhaustive]
    CooperativeTooLarge {
        /// The blocks in the grid.
        blocks: u64,
        /// [`Config::resident_blocks`](crate::Config::resident_blocks).
        resident: u32,
    },
    /// A module for a newer target than the devices.
    #[non_exhaustive]
    NewerTarget {
        /// The module's `.target`.
        target: u32,
        /// [`Config::compute_capability`](crate::Config::compute_capability).
        device: u32,
    },
    /// An allocation past [`Config::memory_limit`](crate::Config::memory_limit).
    OutOfMemory(String),
    /// A kernel passed a limit, such as that on steps or on the depth of calls. All queued work
    /// was dropped.
    Limit(String),
    /// A kernel did something that ends it, such as a trap or an access out of bounds. All queued
    /// work was dropped. [`Machine::take_findings`](crate::Machine::take_findings) has it too.
    Fault(Box<Finding>),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::InvalidValue(text)
            | Self::InvalidLaunch(text)
            | Self::OutOfMemory(text)
            | Self::Limit(text) => f.write_str(text),
            Self::CooperativeTooLarge { blocks, resident } => write!(
                f,
                "a cooperative launch of {blocks} blocks cannot all run at once; launch at most {resident}"
            ),
            Self::NewerTarget { target, device } => {
                write!(
                    f,
                    "the module is for sm_{target}, but the device is sm_{device}; build it for that"
                )
            }
            Self::Fault(finding) => write!(f, "{finding}"),
        }
    }
}

impl std::error::Error for Error {}
