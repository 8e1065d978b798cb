//! AMD's GPUs as a place to run, through HIP. Its library is loaded at run time.
//!
//! Each device's work goes on one stream, which orders it. Work that uses a peer's memory joins
//! that peer's stream before and after.

mod api;
mod discovery;
mod module;
mod stream;

use std::collections::BTreeSet;
use std::ffi::c_uint;
use std::ops::RangeInclusive;
use std::sync::Arc;

use api::{Api, Handle};
pub use discovery::amd_gpus;
use module::LoadedModule;
use stream::Stream;

use super::amd;
use crate::launch::arguments::Lender;
use crate::launch::lock;
use crate::launch::module::Loaded;
use crate::launch::platform::{Launch, Location, Platform};
use crate::{Call, DeviceInfo, Error, ErrorKind, Grid};

pub(crate) struct AmdGpus {
    infos: Vec<DeviceInfo>,
    streams: Vec<Arc<Stream>>,
    modules: Vec<Loaded<LoadedModule>>,
}

impl AmdGpus {
    pub(crate) fn open(ordinals: RangeInclusive<usize>) -> Result<Self, Error> {
        let api = Api::get()?;
        let (count, last) = (discovery::count(api)?, *ordinals.end());
        if last >= count {
            let message = format!("there is no AMD GPU {last}: HIP has {count}");
            return Err(Error::new(ErrorKind::Unavailable, message));
        }
        let mut gpus = Self { infos: Vec::new(), streams: Vec::new(), modules: Vec::new() };
        for ordinal in ordinals {
            let stream = Stream::new(api, ordinal)?;
            for peer in &gpus.streams {
                stream.enable_peer_access(peer).and_then(|()| peer.enable_peer_access(&stream))?;
            }
            gpus.infos.push(discovery::describe(api, ordinal)?);
            gpus.streams.push(Arc::new(stream));
            gpus.modules.push(Loaded::new());
        }
        Ok(gpus)
    }

    fn module(&self, device: usize, call: &Call<'_>) -> Result<Arc<LoadedModule>, Error> {
        self.modules[device].get_or_load(call.module(), || {
            let arch = self.infos[device].target().map(|target| target.to_string());
            LoadedModule::new(&self.streams[device], &arch.unwrap_or_default(), call.module())
        })
    }

    /// # Safety
    ///
    /// Both ranges are where `kind` says, and stay valid until the stream has done the copy.
    unsafe fn queue_copy(
        &self,
        device: usize,
        [to, from]: [usize; 2],
        bytes: usize,
        kind: c_uint,
    ) -> Result<(), Error> {
        // SAFETY: the caller's promise.
        self.streams[device].call(|api, stream| unsafe {
            (api.hipMemcpyAsync)(Handle(to), Handle(from), bytes, kind, stream)
        })
    }

    /// # Safety
    ///
    /// As for `Platform::launch`.
    unsafe fn start(&self, Launch { device, grid, call }: &Launch<'_>) -> Result<(), Error> {
        // SAFETY: the caller's promise.
        unsafe { self.module(*device, call)?.launch(grid, call) }.map_err(|error| {
            match error.kind() {
                // That is the failure of an earlier kernel.
                ErrorKind::Panic => error,
                _ => error.in_kernel(call.entry()),
            }
        })?;
        lock(&self.streams[*device].unfinished).insert(call.entry().to_owned());
        Ok(())
    }
}

impl Platform for AmdGpus {
    fn devices(&self) -> &[DeviceInfo] {
        &self.infos
    }

    unsafe fn allocate(&self, device: usize, bytes: usize) -> Result<usize, Error> {
        // Only fine-grained memory is coherent between devices while their kernels run.
        let flags =
            if self.infos.len() > 1 { api::MALLOC_FINE_GRAINED } else { api::MALLOC_DEFAULT };
        let mut address = Handle::default();
        // SAFETY: HIP writes one address.
        let allocated = self.streams[device]
            .call(|api, _| unsafe { (api.hipExtMallocWithFlags)(&raw mut address, bytes, flags) });
        allocated.map_err(|error| match error.kind() {
            ErrorKind::OutOfMemory => Error::out_of_memory(bytes),
            _ => error,
        })?;
        // SAFETY: it is ours alone, and is not used after a failure.
        unsafe {
            let zeroed = self.set(device, address.0, bytes, 0);
            zeroed.inspect_err(|_| self.free(device, address.0, bytes)).map(|()| address.0)
        }
    }

    unsafe fn free(&self, device: usize, address: usize, _: usize) {
        // SAFETY: it first waits for the device, and so for every launch that uses the memory. A
        // failure is repeated by the next call, which can report it.
        let _ = self.streams[device].call(|api, _| unsafe { (api.hipFree)(Handle(address)) });
    }

    unsafe fn write(&self, device: usize, address: usize, bytes: &[u8]) -> Result<(), Error> {
        let ends = [address, bytes.as_ptr().expose_provenance()];
        // SAFETY: the range is allocated, and the wait below outlasts the use of `bytes`.
        unsafe { self.queue_copy(device, ends, bytes.len(), api::HOST_TO_DEVICE) }?;
        self.synchronize(device)
    }

    unsafe fn read(&self, device: usize, address: usize, bytes: &mut [u8]) -> Result<(), Error> {
        let ends = [bytes.as_mut_ptr().expose_provenance(), address];
        // SAFETY: as for `write`.
        unsafe { self.queue_copy(device, ends, bytes.len(), api::DEVICE_TO_HOST) }?;
        self.synchronize(device)
    }

    unsafe fn set(
        &self,
        device: usize,
        address: usize,
        bytes: usize,
        byte: u8,
    ) -> Result<(), Error> {
        // SAFETY: the range is allocated.
        self.streams[device].call(|api, stream| unsafe {
            (api.hipMemsetAsync)(Handle(address), byte.into(), bytes, stream)
        })
    }

    unsafe fn copy(&self, to: Location, from: Location, bytes: usize) -> Result<(), Error> {
        let peer = (from.device != to.device).then(|| &self.streams[from.device]);
        peer.map_or(Ok(()), |peer| self.streams[to.device].follow(peer))?;
        // SAFETY: both ranges are allocated, and the device can reach its peers' memory.
        unsafe {
            self.queue_copy(to.device, [to.address, from.address], bytes, api::DEVICE_TO_DEVICE)
        }?;
        peer.map_or(Ok(()), |peer| peer.follow(&self.streams[to.device]))
    }

    fn prepare(&self, device: usize, grid: &Grid, call: &Call<'_>) -> Result<(), Error> {
        let module = self.module(device, call)?;
        amd::check(amd::kernel(&module.code, call)?, grid, call, &self.infos[device])
    }

    fn resident_blocks(&self, device: usize, grid: &Grid, call: &Call<'_>) -> Result<usize, Error> {
        let each = self.module(device, call)?.blocks_per_multiprocessor(grid, call)?;
        Ok(each * self.infos[device].multiprocessors)
    }

    unsafe fn launch(&self, launches: &mut [Launch<'_>]) -> Result<(), Error> {
        let mut borrowings = BTreeSet::new();
        for launch in &*launches {
            for (_, lender) in &launch.call.arguments.lenders {
                if let Lender::Buffer(region) = lender
                    && region.device != launch.device
                {
                    borrowings.insert([launch.device, region.device]);
                }
            }
        }
        let pairs = || borrowings.iter().map(|pair| pair.map(|device| &self.streams[device]));
        // No join may come between the launches, or one would wait for another to end.
        pairs().try_for_each(|[user, owner]| user.follow(owner))?;
        // SAFETY: the caller's promise.
        let started = launches.iter().try_for_each(|launch| unsafe { self.start(launch) });
        // Those that did start must be joined whatever else has failed.
        pairs().map(|[user, owner]| owner.follow(user)).fold(started, Result::and)
    }

    fn synchronize(&self, device: usize) -> Result<(), Error> {
        self.streams[device].synchronize()
    }

    fn system_atomics(&self, device: usize, peer: usize) -> bool {
        let (from, to, mut native) = (&self.streams[device], &self.streams[peer], 0);
        let ask = from.api.hipDeviceGetP2PAttribute;
        // SAFETY: the devices exist, and HIP writes one integer.
        let asked =
            unsafe { ask(&raw mut native, api::PEER_NATIVE_ATOMICS, from.ordinal, to.ordinal) };
        asked.ok().is_ok() && native != 0
    }
}
