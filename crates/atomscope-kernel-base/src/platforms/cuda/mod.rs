//! GPUs as a place to run, through cudarc. The driver is loaded at run time.
//!
//! Each device's work goes on one stream, which orders it. A launch that uses a peer's buffer
//! joins that peer's stream before and after.

mod cluster;
mod discovery;
mod errors;
mod function;
mod single;
mod slices;

use std::any::Any;
use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::sync::{Arc, Mutex};

use cudarc::driver::{CudaContext, CudaStream, DriverError, result};
pub use discovery::gpus;
pub(super) use discovery::{count, first_usable};
use function::{Function, LoadedModule};

use crate::launch::arguments::Lender;
use crate::launch::lock;
use crate::launch::module::Loaded;
use crate::launch::platform::{Launch, Location, Platform};
use crate::{Call, DeviceInfo, Error, ErrorKind, Executor, Grid};

pub(crate) struct Gpus {
    infos: Vec<DeviceInfo>,
    devices: Vec<Gpu>,
}

struct Gpu {
    stream: Arc<CudaStream>,
    modules: Loaded<LoadedModule>,
    /// The kernels launched since the last wait, one of which is to blame for a late error.
    unfinished: Mutex<BTreeSet<String>>,
}

/// These are for a program that uses cudarc itself.
impl Executor {
    /// An executor that launches on an existing cudarc stream, and so takes that context's
    /// `CudaSlice`s as arguments.
    ///
    /// # Errors
    ///
    /// If it is the per-thread stream, or the driver cannot describe the device.
    pub fn from_stream(stream: Arc<CudaStream>) -> Result<Self, Error> {
        Gpus::on_streams(vec![stream]).map(Self::first_of)
    }

    /// The cudarc stream, if this executor uses the CUDA driver.
    pub fn stream(&self) -> Option<&Arc<CudaStream>> {
        self.platform_as::<Gpus>().map(|gpus| gpus.stream(self.device()))
    }
}

impl Gpus {
    pub(crate) fn open(ordinals: RangeInclusive<usize>) -> Result<Self, Error> {
        let (count, last) = (discovery::count()?, *ordinals.end());
        if last >= count {
            let message = format!("there is no GPU {last}: the CUDA driver has {count}");
            return Err(Error::new(ErrorKind::Unavailable, message));
        }
        let streams = ordinals.map(|ordinal| CudaContext::new(ordinal)?.new_stream());
        let streams = streams.collect::<Result<Vec<_>, _>>().map_err(errors::driver)?;
        for stream in &streams {
            for peer in streams.iter().filter(|&peer| !Arc::ptr_eq(peer, stream)) {
                discovery::enable_peer_access(stream.context(), peer.context())?;
            }
        }
        Self::on_streams(streams)
    }

    fn on_streams(streams: Vec<Arc<CudaStream>>) -> Result<Self, Error> {
        // That handle is another stream on each host thread, so it would not order a buffer's uses.
        const PER_THREAD: usize = 2;
        if streams.iter().any(|stream| stream.cu_stream().addr() == PER_THREAD) {
            let message = "an executor cannot use the per-thread stream: give it a `new_stream`";
            return Err(Error::invalid(message));
        }
        let infos = streams.iter().map(|stream| discovery::describe(stream.context().ordinal()));
        let infos = infos.collect::<Result<_, _>>()?;
        let gpu = |stream| Gpu { stream, modules: Loaded::new(), unfinished: Mutex::default() };
        Ok(Self { infos, devices: streams.into_iter().map(gpu).collect() })
    }

    fn stream(&self, device: usize) -> &Arc<CudaStream> {
        &self.devices[device].stream
    }

    fn function(&self, device: usize, call: &Call<'_>) -> Result<Arc<Function>, Error> {
        let (gpu, info) = (&self.devices[device], &self.infos[device]);
        let load = || LoadedModule::new(&gpu.stream, info, call.module());
        gpu.modules.get_or_load(call.module(), load)?.function(info, call)
    }

    /// Calls the driver in the device's context. Any call may report an earlier kernel's failure.
    fn with<T>(
        &self,
        device: usize,
        work: impl FnOnce(&CudaStream) -> Result<T, DriverError>,
    ) -> Result<T, Error> {
        let gpu = &self.devices[device];
        let done = gpu.stream.context().bind_to_thread().and_then(|()| work(&gpu.stream));
        done.map_err(|cause| errors::after_launches(cause, &lock(&gpu.unfinished)))
    }

    /// Makes the later work of the device `waiter` follow the work so far of `first`.
    fn order(&self, first: usize, waiter: usize) -> Result<(), Error> {
        let event = self.with(first, |stream| stream.record_event(None))?;
        let flags = cudarc::driver::sys::CUevent_wait_flags::CU_EVENT_WAIT_DEFAULT;
        // SAFETY: both handles are live, and a stream may wait for another context's event.
        self.with(waiter, |stream| unsafe {
            result::stream::wait_event(stream.cu_stream(), event.cu_event(), flags)
        })
    }

    /// Orders a launch after, or before, the other uses of its arguments.
    fn join_lenders(&self, launch: &mut Launch<'_>, launched: bool) -> Result<(), Error> {
        let mut peers = BTreeSet::new();
        for (_, lender) in &mut launch.call.arguments.lenders {
            match lender {
                Lender::Buffer(region) => _ = peers.insert(region.device),
                Lender::Foreign(slice) => slice.use_on(self.stream(launch.device)),
            }
        }
        peers.remove(&launch.device);
        peers.into_iter().try_for_each(|peer| match launched {
            false => self.order(peer, launch.device),
            true => self.order(launch.device, peer),
        })
    }

    /// # Safety
    ///
    /// As for `Platform::launch`.
    unsafe fn start(&self, Launch { device, grid, call }: &Launch<'_>) -> Result<(), Error> {
        let function = self.function(*device, call)?;
        // SAFETY: the caller's promise.
        let started = self.with(*device, |stream| unsafe { function.launch(stream, grid, call) });
        started.map_err(|error| match error.kind() {
            // That is the failure of an earlier kernel.
            ErrorKind::Panic => error,
            _ => error.in_kernel(call.entry()),
        })?;
        let mut unfinished = lock(&self.devices[*device].unfinished);
        if !unfinished.contains(call.entry()) {
            unfinished.insert(call.entry().to_owned());
        }
        Ok(())
    }
}

impl Platform for Gpus {
    fn devices(&self) -> &[DeviceInfo] {
        &self.infos
    }

    unsafe fn allocate(&self, device: usize, bytes: usize) -> Result<usize, Error> {
        // SAFETY: the new memory is zeroed before any use. It is not from the stream-ordered pool,
        // which peer access does not cover.
        let allocated = self.with(device, |stream| unsafe {
            let address = result::malloc_sync(bytes)?;
            let zeroed = result::memset_d8_async(address, 0, bytes, stream.cu_stream());
            zeroed.inspect_err(|_| _ = result::free_sync(address)).map(|()| address as usize)
        });
        allocated.map_err(|error| match error.kind() {
            ErrorKind::OutOfMemory => Error::out_of_memory(bytes),
            _ => error,
        })
    }

    unsafe fn free(&self, device: usize, address: usize, _: usize) {
        // A failed wait means that the context is lost, and its memory with it. The driver
        // repeats the error on the next call, which can report it.
        let _ = self.with(device, |stream| {
            stream.synchronize()?;
            // SAFETY: every launch that uses the memory is ordered before the stream's end.
            unsafe { result::free_sync(address as u64) }
        });
    }

    unsafe fn write(&self, device: usize, address: usize, bytes: &[u8]) -> Result<(), Error> {
        // SAFETY: the range is allocated, and the wait below outlasts the use of `bytes`.
        self.with(device, |stream| unsafe {
            result::memcpy_htod_async(address as u64, bytes, stream.cu_stream())
        })?;
        self.synchronize(device)
    }

    unsafe fn read(&self, device: usize, address: usize, bytes: &mut [u8]) -> Result<(), Error> {
        // SAFETY: as for `write`.
        self.with(device, |stream| unsafe {
            result::memcpy_dtoh_async(bytes, address as u64, stream.cu_stream())
        })?;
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
        self.with(device, |stream| unsafe {
            result::memset_d8_async(address as u64, byte, bytes, stream.cu_stream())
        })
    }

    unsafe fn copy(&self, to: Location, from: Location, bytes: usize) -> Result<(), Error> {
        let is_peers = from.device != to.device;
        if is_peers {
            self.order(from.device, to.device)?;
        }
        // SAFETY: both ranges are allocated, and the device can reach its peers' memory.
        self.with(to.device, |stream| unsafe {
            let (to, from) = (to.address as u64, from.address as u64);
            result::memcpy_dtod_async(to, from, bytes, stream.cu_stream())
        })?;
        if is_peers { self.order(to.device, from.device) } else { Ok(()) }
    }

    fn prepare(&self, device: usize, grid: &Grid, call: &Call<'_>) -> Result<(), Error> {
        self.function(device, call)?.check(grid, call, &self.infos[device])
    }

    fn resident_blocks(&self, device: usize, grid: &Grid, call: &Call<'_>) -> Result<usize, Error> {
        let function = self.function(device, call)?;
        let each = self.with(device, |_| function.blocks_per_multiprocessor(grid, call))?;
        Ok(each * self.infos[device].multiprocessors)
    }

    unsafe fn launch(&self, launches: &mut [Launch<'_>]) -> Result<(), Error> {
        // No join may come between the launches, or one would wait for another to end.
        launches.iter_mut().try_for_each(|launch| self.join_lenders(launch, false))?;
        // SAFETY: the caller's promise.
        let started = launches.iter().try_for_each(|launch| unsafe { self.start(launch) });
        // Those that did start must be joined whatever else has failed.
        launches.iter_mut().map(|launch| self.join_lenders(launch, true)).fold(started, Result::and)
    }

    fn queue(&self, device: usize) -> Option<&dyn Any> {
        Some(self.stream(device))
    }

    fn synchronize(&self, device: usize) -> Result<(), Error> {
        let unfinished = &self.devices[device].unfinished;
        let awaited = lock(unfinished).clone();
        self.with(device, CudaStream::synchronize)?;
        lock(unfinished).retain(|kernel| !awaited.contains(kernel));
        Ok(())
    }

    fn system_atomics(&self, device: usize, peer: usize) -> bool {
        discovery::has_peer_atomics(self.stream(device).context(), self.stream(peer).context())
    }
}
