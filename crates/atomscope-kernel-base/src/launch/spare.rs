//! The memory of temporary buffers that have been dropped, which waits for the next.

use std::sync::Mutex;

use super::lock;
use super::platform::Platform;

/// One whole allocation.
#[derive(Clone, Copy)]
pub(super) struct Spare {
    pub(super) device: usize,
    pub(super) address: usize,
    pub(super) bytes: usize,
}

#[derive(Default)]
pub(super) struct Spares(Mutex<Vec<Spare>>);

impl Spares {
    /// The smallest on that device with room for `bytes`.
    pub(super) fn take(&self, device: usize, bytes: usize) -> Option<Spare> {
        let mut spares = lock(&self.0);
        let fits = |&at: &usize| spares[at].device == device && spares[at].bytes >= bytes;
        let best = (0..spares.len()).filter(fits).min_by_key(|&at| spares[at].bytes)?;
        Some(spares.swap_remove(best))
    }

    /// # Safety
    ///
    /// It is an allocation of the platform that [`free`](Self::free) is given, and has no owner.
    pub(super) unsafe fn give(&self, spare: Spare) {
        lock(&self.0).push(spare);
    }

    pub(super) fn free(&self, platform: &dyn Platform) {
        for Spare { device, address, bytes } in lock(&self.0).drain(..) {
            // SAFETY: the promise made to `give`.
            unsafe { platform.free(device, address, bytes) };
        }
    }
}
