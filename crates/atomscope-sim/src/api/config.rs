//! How a machine is set up.

use super::Error;

/// The settings of a [`Machine`](crate::Machine). Start from [`Config::default`] and set fields.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Config {
    /// How many devices share the address space: 1 to [`Config::MAX_DEVICES`]. The default is 1.
    pub devices: u32,
    /// Picks the schedule and the stale reads. The same calls with the same seed do the same.
    pub seed: u64,
    /// Whether to look for races and to let reads be stale. The default is `true`.
    pub races: bool,
    /// The newest target that loads, such as 90 for `sm_90`. The default, `None`, takes any.
    pub compute_capability: Option<u32>,
    /// How many blocks of one launch can run at once. The default is 256.
    ///
    /// A larger cooperative launch is refused, and a block that waits for one that cannot start is
    /// a deadlock.
    pub resident_blocks: u32,
    /// The most bytes that may be allocated, on all devices together. The default is 4 GiB.
    pub memory_limit: u64,
    /// The most instructions that one launch may execute, with a warp's counted once. The default
    /// is a billion.
    pub step_limit: u64,
    /// About the most bytes that the checker's own records may take. The default is 16 GiB.
    pub checker_memory_limit: u64,
    /// How many times its usual history the checker keeps. The default is 1. See
    /// [`Machine::take_forgotten`](crate::Machine::take_forgotten).
    pub history: u32,
    /// The stack that a thread has for recursion, in bytes. The default is a GPU's: 1 KiB.
    pub stack_bytes: u64,
}

impl Config {
    /// The most devices that a machine can have.
    pub const MAX_DEVICES: u32 = 16;

    pub(crate) fn validate(&self) -> Result<(), Error> {
        if !(1..=Self::MAX_DEVICES).contains(&self.devices) {
            return Err(Error::InvalidValue(format!(
                "a machine cannot have {} devices; use 1 to {}",
                self.devices,
                Self::MAX_DEVICES
            )));
        }
        if self.history == 0 {
            return Err(Error::InvalidValue(
                "the checker cannot keep no history; use at least 1".into(),
            ));
        }
        if self.resident_blocks == 0 {
            return Err(Error::InvalidValue("no block can be resident; allow at least 1".into()));
        }
        Ok(())
    }
}

impl Default for Config {
    fn default() -> Self {
        Self {
            devices: 1,
            seed: 0,
            races: true,
            compute_capability: None,
            resident_blocks: 256,
            memory_limit: 4 << 30,
            step_limit: 1_000_000_000,
            checker_memory_limit: 16 << 30,
            history: 1,
            stack_bytes: 1024,
        }
    }
}
