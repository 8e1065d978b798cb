//! The simulated devices, as the host sees them.

mod results;
mod search;

use std::fmt;
use std::ptr::NonNull;

use crate::engine::{Command, Modules, Queued, Scheduler, Transfer};
use crate::explore::{self, Session};
use crate::memory::{Bytes, Purpose, Written};
use crate::ptx::grid::Shape;
use crate::{Allocation, Config, Error, Event, Launch, Module, ModuleId, Progress, Stream, Work};

/// Simulated devices in one address space.
///
/// Launches, copies and fills are queued on streams, and run only inside
/// [`synchronize`](Self::synchronize) and [`advance`](Self::advance). The other calls act at once.
pub struct Machine {
    scheduler: Scheduler,
    modules: Modules,
    session: Option<Session>,
}

// SAFETY: a machine is not `Send` by itself for its `Rc`s and its pointers to mapped host memory.
// No method hands out an `Rc` or takes one in, and none is kept in a `Module` or a static, so all
// owners of each move together. Whoever maps memory promises that it is valid on any thread.
unsafe impl Send for Machine {}

// Its cells only cache what can be worked out again, and its trait objects are only read.
impl std::panic::UnwindSafe for Machine {}
impl std::panic::RefUnwindSafe for Machine {}

impl Machine {
    /// Makes a machine with nothing allocated. It is cheap.
    ///
    /// # Errors
    ///
    /// If a setting is out of its range.
    pub fn new(config: Config) -> Result<Self, Error> {
        config.validate()?;
        Ok(Self { scheduler: Scheduler::new(config), modules: Modules::default(), session: None })
    }

    /// The settings, with the current seed.
    pub fn config(&self) -> &Config {
        &self.scheduler.world.config
    }

    /// Starts the random choices again from `seed`, which later findings then name.
    pub fn reseed(&mut self, seed: u64) {
        self.scheduler.world.reseed(seed);
    }

    /// Sets [`Config::stack_bytes`].
    pub fn set_stack_bytes(&mut self, bytes: u64) {
        self.scheduler.world.config.stack_bytes = bytes;
    }

    /// Allocates `len` zero bytes, aligned to 256, and returns their address.
    ///
    /// # Errors
    ///
    /// If there is no such device, or no room.
    pub fn alloc(&mut self, device: u32, len: u64) -> Result<u64, Error> {
        self.check_device(device)?;
        self.scheduler.world.memory.alloc(device, len, 1, Purpose::Buffer(None))
    }

    /// As [`alloc`](Self::alloc), but as a driver does: the bytes count as unwritten, so it is a
    /// finding to use one, or to download what an atomic has made of one.
    ///
    /// # Errors
    ///
    /// If there is no such device, or no room.
    pub fn alloc_unwritten(&mut self, device: u32, len: u64) -> Result<u64, Error> {
        let address = self.alloc(device, len)?;
        let written = self.config().races.then(|| Written::nowhere(len as usize));
        self.scheduler.world.memory.starting_at(address)?.written = written;
        Ok(address)
    }

    /// Lets kernels reach host memory, as pinned memory, at its own address, which is returned.
    ///
    /// # Safety
    ///
    /// The bytes must be valid for reads and writes, on any thread, until they are
    /// [freed](Self::free) or the machine is dropped. While a call on the machine runs, no Rust
    /// reference to them may be live, and other threads may touch those that it touches only by
    /// atomics.
    ///
    /// # Errors
    ///
    /// If they overlap an allocation.
    pub unsafe fn map_host(&mut self, start: NonNull<u8>, len: usize) -> Result<u64, Error> {
        let address = start.as_ptr().addr() as u64;
        // SAFETY: the caller promises the same, until the region is freed or the machine dropped.
        let bytes = unsafe { Bytes::host(start, len) };
        self.scheduler.world.memory.map(address, len, bytes).map(|()| address)
    }

    /// Frees an allocation, or unmaps host memory. Addresses from [`alloc`](Self::alloc) are not
    /// used again, so a later access is out of bounds.
    ///
    /// # Errors
    ///
    /// If no allocation starts at `address`.
    pub fn free(&mut self, address: u64) -> Result<(), Error> {
        let memory = &mut self.scheduler.world.memory;
        if matches!(
            memory.starting_at(address)?.purpose,
            Purpose::Variable(_) | Purpose::Constant(_)
        ) {
            return Err(Error::InvalidValue(format!(
                "{address:#x} is a module's variable; unload the module to free it"
            )));
        }
        memory.free(address);
        Ok(())
    }

    /// Sets whether the kernels of `device` may touch the memory of `peer`. At first all may.
    ///
    /// # Errors
    ///
    /// If there is no such device.
    pub fn set_peer_access(&mut self, device: u32, peer: u32, allowed: bool) -> Result<(), Error> {
        self.check_device(device.max(peer))?;
        let barred = &mut self.scheduler.world.barred_peers[device as usize];
        *barred = *barred & !(1 << peer) | u16::from(!allowed && peer != device) << peer;
        Ok(())
    }

    /// The allocation that holds `address`.
    pub fn allocation(&self, address: u64) -> Option<Allocation> {
        let region = self.scheduler.world.memory.at_or_before(address)?;
        (address - region.base < region.len.max(1) as u64).then(|| region.allocation())
    }

    /// The bytes now allocated on a device.
    pub fn allocated_bytes(&self, device: u32) -> u64 {
        let regions = self.scheduler.world.memory.regions();
        regions.filter(|region| region.device == Some(device)).map(|region| region.len as u64).sum()
    }

    /// Reads memory as it is now. It neither waits for queued work nor is checked against it.
    ///
    /// # Errors
    ///
    /// If the range is not inside one allocation.
    pub fn read(&self, address: u64, bytes: &mut [u8]) -> Result<(), Error> {
        let (region, range) = self.scheduler.world.memory.range(address, bytes.len() as u64)?;
        region.bytes.read(range.start, bytes);
        Ok(())
    }

    /// Writes memory now. It neither waits for queued work nor is checked against it.
    ///
    /// # Errors
    ///
    /// If the range is not inside one allocation.
    pub fn write(&mut self, address: u64, bytes: &[u8]) -> Result<(), Error> {
        let world = &mut self.scheduler.world;
        let (region, range) = world.memory.range_mut(address, bytes.len() as u64)?;
        region.bytes.write(range.start, bytes);
        region.overwrite(range.clone(), None);
        region.shadow.overwrite(range);
        world.counters.changes += 1;
        Ok(())
    }

    /// Loads a module on a device, which allocates and initialises its variables.
    ///
    /// # Errors
    ///
    /// If there is no such device, no room, or the module's target is too new.
    pub fn load(&mut self, device: u32, module: &Module) -> Result<ModuleId, Error> {
        self.check_device(device)?;
        let target = module.target();
        if let Some(device) = self.config().compute_capability.filter(|&own| own < target) {
            return Err(Error::NewerTarget { target, device });
        }
        self.modules.load(&mut self.scheduler.world.memory, device, module)
    }

    /// Frees a loaded module's variables.
    ///
    /// # Errors
    ///
    /// If it is not loaded.
    pub fn unload(&mut self, module: ModuleId) -> Result<(), Error> {
        self.modules.unload(&mut self.scheduler.world.memory, module)
    }

    /// Where a loaded module's global or constant variable is.
    pub fn variable(&self, module: ModuleId, name: &str) -> Option<Allocation> {
        self.allocation(self.modules.address_of(module, name)?)
    }

    /// Makes later launches find a module's global variable at `address`, as managed variables
    /// need. Nothing is copied, and initialisers that point at the variable stay as they are.
    ///
    /// # Errors
    ///
    /// If the module is not loaded, or has no such variable.
    pub fn bind(&mut self, module: ModuleId, name: &str, address: u64) -> Result<(), Error> {
        self.modules.get_mut(module)?.bind(name, address)
    }

    /// Makes a stream on a device.
    ///
    /// # Errors
    ///
    /// If there is no such device.
    pub fn create_stream(&mut self, device: u32) -> Result<Stream, Error> {
        self.check_device(device)?;
        Ok(self.scheduler.streams.create(device))
    }

    /// Queues a launch of the kernel named `entry`. `parameters` holds each parameter at its
    /// [offset](crate::Parameter::offset).
    ///
    /// # Errors
    ///
    /// If there is no such kernel on the stream's device, or the shape or parameters do not suit
    /// it.
    pub fn launch(
        &mut self,
        stream: Stream,
        module: ModuleId,
        entry: &str,
        launch: &Launch,
        parameters: &[u8],
    ) -> Result<(), Error> {
        let device = self.scheduler.streams.device(stream)?;
        let loaded = self.modules.get_mut(module)?;
        if loaded.device != device {
            return Err(Error::InvalidLaunch(format!(
                "`{entry}` is loaded on device {}, but the stream is on device {device}; load \
                 the module there",
                loaded.device
            )));
        }
        let kernel = loaded.kernel(entry)?;
        let (wanted, given) = (kernel.entry.parameter_bytes(), parameters.len());
        if given != wanted {
            return Err(Error::InvalidLaunch(format!(
                "`{entry}` takes {wanted} bytes of parameters, but got {given}; check its signature"
            )));
        }
        let shape = Shape::new(launch, &kernel, self.config())?;
        let queued = Queued { kernel, shape, parameters: parameters.into() };
        self.scheduler.streams.push(stream, Command::Launch(Box::new(queued)))
    }

    /// Queues a copy of `len` bytes. It is checked for races as a plain read and a plain write.
    ///
    /// # Errors
    ///
    /// If a range is not inside one allocation.
    pub fn copy(&mut self, stream: Stream, to: u64, from: u64, len: u64) -> Result<(), Error> {
        self.scheduler.world.memory.range(from, len)?;
        self.scheduler.world.memory.range(to, len)?;
        self.scheduler.streams.push(stream, Command::Transfer(Transfer::Copy { to, from, len }))
    }

    /// Queues a write of `pattern`, `count` times over: a memset, or with a count of 1 an upload.
    /// It is checked for races as a plain write.
    ///
    /// # Errors
    ///
    /// If the range is not inside one allocation.
    pub fn fill(
        &mut self,
        stream: Stream,
        to: u64,
        pattern: &[u8],
        count: u64,
    ) -> Result<(), Error> {
        let len = count.saturating_mul(pattern.len() as u64);
        self.scheduler.world.memory.range(to, len)?;
        let fill = Transfer::Fill { to, pattern: pattern.into(), len };
        self.scheduler.streams.push(stream, Command::Transfer(fill))
    }

    /// Marks the work that is queued on a stream so far.
    ///
    /// # Errors
    ///
    /// If the stream is not this machine's.
    pub fn record(&mut self, stream: Stream) -> Result<Event, Error> {
        self.scheduler.streams.record(stream)
    }

    /// Makes a stream's later work wait for an event.
    ///
    /// # Errors
    ///
    /// If the stream or the event is not this machine's.
    pub fn wait(&mut self, stream: Stream, event: Event) -> Result<(), Error> {
        self.scheduler.streams.validate(event)?;
        self.scheduler.streams.push(stream, Command::Wait(event))
    }

    /// Holds back a stream's later work until the returned event is [resumed](Self::resume), so
    /// that the host can do something at this point of the stream.
    ///
    /// # Errors
    ///
    /// If the stream is not this machine's.
    pub fn pause(&mut self, stream: Stream) -> Result<Event, Error> {
        self.scheduler.streams.push(stream, Command::Pause { is_resumed: false })?;
        self.record(stream)
    }

    /// Ends a [pause](Self::pause). It does nothing if a fault has dropped that.
    ///
    /// # Errors
    ///
    /// If the event is not this machine's.
    pub fn resume(&mut self, pause: Event) -> Result<(), Error> {
        self.scheduler.streams.resume(pause)
    }

    /// Runs all streams, interleaved, until `work` is finished. A race does not stop it: see
    /// [`take_findings`](Self::take_findings).
    ///
    /// # Errors
    ///
    /// [`Error::Fault`], a deadlock included, or [`Error::Limit`]. The machine can be used again.
    pub fn synchronize(&mut self, work: impl Into<Work>) -> Result<(), Error> {
        match self.advance(work, u64::MAX)? {
            Progress::Done => Ok(()),
            _ => Err(self.scheduler.give_up()),
        }
    }

    /// As [`synchronize`](Self::synchronize), but for about `steps` instructions at most, and it
    /// reports no deadlock: another host thread may yet end the wait. To give up on work that is
    /// [`Progress::Stuck`] and have the report, call `synchronize`.
    ///
    /// # Errors
    ///
    /// [`Error::Fault`] or [`Error::Limit`].
    pub fn advance(&mut self, work: impl Into<Work>, steps: u64) -> Result<Progress, Error> {
        let work = work.into();
        if let Work::Device(device) = work {
            self.check_device(device)?;
        }
        if self.search(work)? {
            return Ok(Progress::Done);
        }
        if let Some(result) = explore::sample(&mut self.scheduler, work, steps) {
            return result.map(|()| Progress::Done);
        }
        self.scheduler.advance(work, steps)
    }

    /// As [`advance`](Self::advance) for all work, but as a GPU runs while the host looks away:
    /// what finishes does not thereby precede what the host queues next.
    ///
    /// # Errors
    ///
    /// [`Error::Fault`] or [`Error::Limit`].
    pub fn run(&mut self, steps: u64) -> Result<Progress, Error> {
        if self.search(Work::All)? {
            return Ok(Progress::Done);
        }
        self.scheduler.run_unobserved(steps)
    }

    /// When the work before an event ended, if it has, in the nanoseconds of `%globaltimer`. They
    /// count steps and sleeps, and say nothing of a GPU's speed.
    pub fn event_time(&self, event: Event) -> Option<u64> {
        self.scheduler.streams.time_of(event)
    }

    fn check_device(&self, device: u32) -> Result<(), Error> {
        let devices = self.config().devices;
        if device >= devices {
            return Err(Error::InvalidValue(format!(
                "there is no device {device}; use one below {devices}"
            )));
        }
        Ok(())
    }
}

impl fmt::Debug for Machine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Machine").field("config", self.config()).finish_non_exhaustive()
    }
}
