//! What a place to run must provide. The host, the simulators, CUDA and HIP each do.

use std::any::Any;

use crate::{Call, DeviceInfo, Error, Grid};

/// Every allocation starts at a multiple of this, as CUDA's do.
pub(crate) const ALIGN: usize = 256;

/// One kernel for one device.
pub(crate) struct Launch<'a> {
    pub(crate) device: usize,
    pub(crate) grid: Grid,
    pub(crate) call: Call<'a>,
}

/// An address in one device's memory.
#[derive(Clone, Copy)]
pub(crate) struct Location {
    pub(crate) device: usize,
    pub(crate) address: usize,
}

/// One or more devices that can reach each other's memory. `device` is an index into `devices`.
///
/// Everything that touches an allocation takes effect in the order of the calls, whichever device
/// does it, so a borrow that has ended on the host has ended on the device too.
pub(crate) trait Platform: Any + Send + Sync {
    fn devices(&self) -> &[DeviceInfo];

    /// Returns the address of `bytes` zeroes.
    ///
    /// # Safety
    ///
    /// `bytes` is not zero.
    unsafe fn allocate(&self, device: usize, bytes: usize) -> Result<usize, Error>;

    /// # Safety
    ///
    /// This is a whole allocation of that device, and it is not used again.
    unsafe fn free(&self, device: usize, address: usize, bytes: usize);

    /// # Safety
    ///
    /// The bytes are allocated on that device, and the caller has them to itself.
    unsafe fn write(&self, device: usize, address: usize, bytes: &[u8]) -> Result<(), Error>;

    /// # Safety
    ///
    /// The bytes are allocated on that device, and no one has them lent for writing.
    unsafe fn read(&self, device: usize, address: usize, bytes: &mut [u8]) -> Result<(), Error>;

    /// # Safety
    ///
    /// As for `write`, and `bytes` is not zero.
    unsafe fn set(
        &self,
        device: usize,
        address: usize,
        bytes: usize,
        byte: u8,
    ) -> Result<(), Error>;

    /// # Safety
    ///
    /// As for `set` at `to` and for `read` at `from`, and the two do not overlap.
    unsafe fn copy(&self, to: Location, from: Location, bytes: usize) -> Result<(), Error>;

    /// Loads the kernel's code, and refuses what the common limits do not cover.
    fn prepare(&self, device: usize, grid: &Grid, call: &Call<'_>) -> Result<(), Error>;

    /// How many of the grid's blocks can be resident at once. Its blocks are within the limits.
    fn resident_blocks(&self, device: usize, grid: &Grid, call: &Call<'_>) -> Result<usize, Error>;

    /// Starts the launches at once, each on its own device.
    ///
    /// # Safety
    ///
    /// Each is within the limits, has a block, has been prepared, and uses only memory that its
    /// device can reach.
    unsafe fn launch(&self, launches: &mut [Launch<'_>]) -> Result<(), Error>;

    /// Whether its memory is this process's own, and no launch outlasts its call.
    fn is_host(&self) -> bool {
        false
    }

    /// What the platform's own library orders the device's work by, for `Foreign` memory.
    fn queue(&self, _device: usize) -> Option<&dyn Any> {
        None
    }

    /// Waits for the device's launches.
    fn synchronize(&self, _device: usize) -> Result<(), Error> {
        Ok(())
    }

    /// Whether the device has native atomics on the peer's memory.
    fn system_atomics(&self, _device: usize, _peer: usize) -> bool {
        true
    }
}
