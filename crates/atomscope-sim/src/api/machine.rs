//! The simulated devices, as the host sees them.

use std::fmt;
use std::ptr::NonNull;

use super::{Config, Error, Finding, Launch, Module};

/// Simulated devices in one address space.
///
/// Launches, copies and fills are queued on streams, and run only inside
/// [`synchronize`](Self::synchronize) and [`advance`](Self::advance). The other calls act at once.
pub struct Machine {
    config: Config,
}

/// A module loaded on one device, with its own copy of the module's variables.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ModuleId(pub(crate) usize);

/// A queue of work on one device. Work on different streams is unordered, but for events.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Stream(pub(crate) u32);

/// A point in a stream: all that was queued on it before [`Machine::record`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Event {
    pub(crate) stream: Stream,
    /// How many commands the stream had been given.
    pub(crate) position: u64,
}

/// The queued work that the host waits for. A [`Stream`] and an [`Event`] convert into it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Work {
    /// Everything.
    All,
    /// Every stream of one device.
    Device(u32),
    /// One stream.
    Stream(Stream),
    /// What an event stands for.
    Event(Event),
}

impl From<Stream> for Work {
    fn from(stream: Stream) -> Self {
        Self::Stream(stream)
    }
}

impl From<Event> for Work {
    fn from(event: Event) -> Self {
        Self::Event(event)
    }
}

/// How far [`Machine::advance`] got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Progress {
    /// The work is finished, and precedes whatever the host queues next.
    Done,
    /// The steps ran out.
    Running,
    /// Every thread waits or spins. Only the host can end that, by a write or by more work.
    Stuck,
}

/// A range of the address space.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Allocation {
    /// The first byte's address.
    pub address: u64,
    /// The size in bytes.
    pub len: u64,
    /// The device that holds it, or `None` for mapped host memory.
    pub device: Option<u32>,
}

/// What a machine has executed since it was made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counters {
    /// Instructions, with a warp's counted once.
    pub steps: u64,
    /// Instructions, counted for each thread.
    pub instructions: u64,
    /// `atom` and `red` instructions, counted for each thread, failed compare-and-swaps included.
    pub atomics: u64,
    /// Those of `atomics` that went to shared memory.
    pub shared_atomics: u64,
}

#[allow(unused_variables)]
impl Machine {
    /// Makes a machine with nothing allocated. It is cheap.
    ///
    /// # Errors
    ///
    /// If a setting is out of its range.
    pub fn new(config: Config) -> Result<Self, Error> {
        config.validate()?;
        Ok(Self { config })
    }

    /// The settings, with the current seed.
    pub fn config(&self) -> &Config {
        todo!()
    }

    /// Starts the random choices again from `seed`, which later findings then name.
    pub fn reseed(&mut self, seed: u64) {
        todo!()
    }

    /// Allocates `len` zero bytes, aligned to 256, and returns their address.
    ///
    /// # Errors
    ///
    /// If there is no such device, or no room.
    pub fn alloc(&mut self, device: u32, len: u64) -> Result<u64, Error> {
        todo!()
    }

    /// Lets kernels reach host memory, as pinned memory, at its own address, which is returned.
    ///
    /// # Safety
    ///
    /// The bytes must be valid for reads and writes until they are [freed](Self::free) or the
    /// machine is dropped. While a call on the machine runs, no Rust reference to them may be live,
    /// and other threads may touch those that it touches only by atomics.
    ///
    /// # Errors
    ///
    /// If they overlap an allocation.
    pub unsafe fn map_host(&mut self, start: NonNull<u8>, len: usize) -> Result<u64, Error> {
        todo!()
    }

    /// Frees an allocation, or unmaps host memory. Addresses from [`alloc`](Self::alloc) are not
    /// used again, so a later access is out of bounds.
    ///
    /// # Errors
    ///
    /// If no allocation starts at `address`.
    pub fn free(&mut self, address: u64) -> Result<(), Error> {
        todo!()
    }

    /// Gives the allocation that starts at `address` a name for reports, such as "argument 2".
    ///
    /// # Errors
    ///
    /// If no allocation starts there.
    pub fn set_name(&mut self, address: u64, name: &str) -> Result<(), Error> {
        todo!()
    }

    /// The allocation that holds `address`.
    pub fn allocation(&self, address: u64) -> Option<Allocation> {
        todo!()
    }

    /// The bytes now allocated on a device.
    pub fn allocated_bytes(&self, device: u32) -> u64 {
        todo!()
    }

    /// Reads memory as it is now. It neither waits for queued work nor is checked against it.
    ///
    /// # Errors
    ///
    /// If the range is not inside one allocation.
    pub fn read(&self, address: u64, bytes: &mut [u8]) -> Result<(), Error> {
        todo!()
    }

    /// Writes memory now. It neither waits for queued work nor is checked against it.
    ///
    /// # Errors
    ///
    /// If the range is not inside one allocation.
    pub fn write(&mut self, address: u64, bytes: &[u8]) -> Result<(), Error> {
        todo!()
    }

    /// Loads a module on a device, which allocates and initialises its variables.
    ///
    /// # Errors
    ///
    /// If there is no such device, no room, or the module's target is too new.
    pub fn load(&mut self, device: u32, module: &Module) -> Result<ModuleId, Error> {
        todo!()
    }

    /// Frees a loaded module's variables.
    ///
    /// # Errors
    ///
    /// If it is not loaded.
    pub fn unload(&mut self, module: ModuleId) -> Result<(), Error> {
        todo!()
    }

    /// Where a loaded module's global or constant variable is.
    pub fn variable(&self, module: ModuleId, name: &str) -> Option<Allocation> {
        todo!()
    }

    /// Makes a stream on a device.
    ///
    /// # Errors
    ///
    /// If there is no such device.
    pub fn create_stream(&mut self, device: u32) -> Result<Stream, Error> {
        todo!()
    }

    /// Queues a launch of the kernel named `entry`. `parameters` holds each parameter at its
    /// [offset](crate::Parameter::offset).
    ///
    /// # Errors
    ///
    /// If there is no such kernel on the stream's device, or the shape or parameters do not suit it.
    pub fn launch(
        &mut self,
        stream: Stream,
        module: ModuleId,
        entry: &str,
        launch: &Launch,
        parameters: &[u8],
    ) -> Result<(), Error> {
        todo!()
    }

    /// Queues a copy of `len` bytes. It is checked for races as a plain read and a plain write.
    ///
    /// # Errors
    ///
    /// If a range is not inside one allocation.
    pub fn copy(&mut self, stream: Stream, to: u64, from: u64, len: u64) -> Result<(), Error> {
        todo!()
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
        todo!()
    }

    /// Marks the work that is queued on a stream so far.
    ///
    /// # Errors
    ///
    /// If the stream is not this machine's.
    pub fn record(&mut self, stream: Stream) -> Result<Event, Error> {
        todo!()
    }

    /// Makes a stream's later work wait for an event.
    ///
    /// # Errors
    ///
    /// If the stream or the event is not this machine's.
    pub fn wait(&mut self, stream: Stream, event: Event) -> Result<(), Error> {
        todo!()
    }

    /// Runs all streams, interleaved, until `work` is finished. A race does not stop it: see
    /// [`take_findings`](Self::take_findings).
    ///
    /// # Errors
    ///
    /// [`Error::Fault`], a deadlock included, or [`Error::Limit`]. The machine can be used again.
    pub fn synchronize(&mut self, work: impl Into<Work>) -> Result<(), Error> {
        todo!()
    }

    /// As [`synchronize`](Self::synchronize), but for about `steps` instructions at most, and it
    /// reports no deadlock: another host thread may yet end the wait. To give up on work that is
    /// [`Progress::Stuck`] and have the report, call `synchronize`.
    ///
    /// # Errors
    ///
    /// [`Error::Fault`] or [`Error::Limit`].
    pub fn advance(&mut self, work: impl Into<Work>, steps: u64) -> Result<Progress, Error> {
        todo!()
    }

    /// The findings since the last call: one for each pair of places.
    pub fn take_findings(&mut self) -> Vec<Finding> {
        todo!()
    }

    /// The races since the last call that working code has, and that do no harm: plain writes of
    /// one same value, and a plain load that only seeds a compare-and-swap.
    pub fn take_notes(&mut self) -> Vec<Finding> {
        todo!()
    }

    /// What kernels have printed since the last call.
    pub fn take_output(&mut self) -> String {
        todo!()
    }

    /// What has been executed so far.
    pub fn counters(&self) -> Counters {
        todo!()
    }
}

impl fmt::Debug for Machine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Machine").field("config", self.config()).finish_non_exhaustive()
    }
}
