//! Why a call on a machine failed.

use super::Finding;

/// Why a call on a [`Machine`](crate::Machine) failed. Each text has the cause and the remedy.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A device, address, length or handle that the machine does not have.
    #[error("{0}")]
    InvalidValue(String),
    /// A launch whose shape or parameters do not suit its kernel.
    #[error("{0}")]
    InvalidLaunch(String),
    /// A cooperative launch of more blocks than can run at once.
    #[error(
        "a cooperative launch of {blocks} blocks cannot all run at once; launch at most {resident}"
    )]
    #[non_exhaustive]
    CooperativeTooLarge {
        /// The blocks in the grid.
        blocks: u64,
        /// [`Config::resident_blocks`](crate::Config::resident_blocks).
        resident: u32,
    },
    /// A module for a newer target than the devices.
    #[error("the module is for sm_{target}, but the device is sm_{device}; build it for that")]
    #[non_exhaustive]
    NewerTarget {
        /// The module's `.target`.
        target: u32,
        /// [`Config::compute_capability`](crate::Config::compute_capability).
        device: u32,
    },
    /// An allocation past [`Config::memory_limit`](crate::Config::memory_limit).
    #[error("{0}")]
    OutOfMemory(String),
    /// A kernel passed a limit, such as that on steps or on the depth of calls. All queued work
    /// was dropped.
    #[error("{0}")]
    Limit(String),
    /// A kernel did something that ends it, such as a trap or an access out of bounds. All queued
    /// work was dropped. [`Machine::take_findings`](crate::Machine::take_findings) has it too.
    #[error("{0}")]
    Fault(Box<Finding>),
}
