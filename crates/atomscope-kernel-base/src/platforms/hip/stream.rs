//! One GPU's stream, on which all its work goes.

use std::collections::BTreeSet;
use std::sync::Mutex;

use super::api::{self, Api, Handle, Status};
use crate::launch::lock;
use crate::{Error, ErrorKind};

pub(super) struct Stream {
    pub api: &'static Api,
    pub ordinal: i32,
    handle: Handle,
    /// The kernels launched since the last wait, one of which is to blame for a late error.
    pub unfinished: Mutex<BTreeSet<String>>,
}

impl Stream {
    pub(super) fn new(api: &'static Api, ordinal: usize) -> Result<Self, Error> {
        let (ordinal, mut handle) = (ordinal as i32, Handle::default());
        let check = |status: Status| status.ok().map_err(|status| api.error(status));
        // SAFETY: the second call writes one handle.
        unsafe {
            check((api.hipSetDevice)(ordinal))?;
            check((api.hipStreamCreateWithFlags)(&raw mut handle, api::STREAM_NON_BLOCKING))?;
        }
        Ok(Self { api, ordinal, handle, unfinished: Mutex::default() })
    }

    /// Makes one call with this device current. Any call may report an earlier kernel's failure.
    pub(super) fn call(&self, call: impl FnOnce(&Api, Handle) -> Status) -> Result<(), Error> {
        // SAFETY: it only picks this thread's device.
        let chosen = unsafe { (self.api.hipSetDevice)(self.ordinal) }.ok();
        chosen.and_then(|()| call(self.api, self.handle).ok()).map_err(|status| {
            let error = self.api.error(status);
            if status.is_fault() { error.after_kernels(&lock(&self.unfinished)) } else { error }
        })
    }

    pub(super) fn synchronize(&self) -> Result<(), Error> {
        let awaited = lock(&self.unfinished).clone();
        // SAFETY: the stream is live.
        self.call(|api, stream| unsafe { (api.hipStreamSynchronize)(stream) })?;
        lock(&self.unfinished).retain(|kernel| !awaited.contains(kernel));
        Ok(())
    }

    /// Makes this stream's later work follow the work so far of `first`.
    pub(super) fn follow(&self, first: &Self) -> Result<(), Error> {
        let mut event = Handle::default();
        // SAFETY: the event is made on the device that records it. A stream may wait for another
        // device's event, and an event may be destroyed before it has happened.
        unsafe {
            let flags = api::EVENT_DISABLE_TIMING;
            first.call(|api, _| (api.hipEventCreateWithFlags)(&raw mut event, flags))?;
            let waited = (first.call(|api, stream| (api.hipEventRecord)(event, stream)))
                .and_then(|()| self.call(|api, stream| (api.hipStreamWaitEvent)(stream, event, 0)));
            waited.and(first.call(|api, _| (api.hipEventDestroy)(event)))
        }
    }

    pub(super) fn enable_peer_access(&self, peer: &Self) -> Result<(), Error> {
        let mut status = None;
        let enabled = self.call(|api, _| {
            // SAFETY: both devices exist.
            *status.insert(unsafe { (api.hipDeviceEnablePeerAccess)(peer.ordinal, 0) })
        });
        match enabled {
            Err(cause) if status != Some(Status::PEER_ACCESS_ALREADY_ENABLED) => {
                let (from, to) = (self.ordinal, peer.ordinal);
                let message = format!(
                    "GPU {from} cannot reach the memory of GPU {to}: {cause}. Pick others with \
                     HIP_VISIBLE_DEVICES, or give each its own `Executor::gpu`"
                );
                Err(Error::new(ErrorKind::Unavailable, message))
            }
            _ => Ok(()),
        }
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // SAFETY: nothing else has the stream. Its buffers and modules have waited for its work.
        let _ = self.call(|api, stream| unsafe { (api.hipStreamDestroy)(stream) });
    }
}
