//! The state that all calls share, behind one lock.

pub(crate) mod capture;
pub(crate) mod card;
pub(crate) mod graph;
mod host_calls;
mod objects;
mod progress;
mod queues;
pub(crate) mod report;
pub(crate) mod version;
pub(crate) mod work;

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ops::{Deref, DerefMut};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use atomscope_sim::{Config, Error, Machine};
pub(crate) use objects::*;
use parking_lot::{Mutex, MutexGuard};
use rustc_hash::FxHashMap;

use crate::abi::{Code, Result};
use crate::harness::Settings;

static DRIVER: OnceLock<Option<Mutex<Driver>>> = OnceLock::new();

pub(crate) struct Driver {
    pub machine: Machine,
    pub settings: Settings,
    pub card: card::Card,
    pub devices: Vec<Device>,
    pub contexts: Table<Context>,
    pub streams: Table<Stream>,
    pub events: Table<Event>,
    pub modules: Table<Module>,
    pub functions: Table<Function>,
    pub libraries: Table<Library>,
    pub kernels: Table<Kernel>,
    pub graphs: Table<graph::Graph>,
    pub executables: Table<graph::Executable>,
    pub captures: Table<capture::Capture>,
    /// What each host thread that has chosen one may do during a capture.
    pub capture_modes: FxHashMap<u64, u32>,
    /// By their first address.
    pub allocations: BTreeMap<u64, Allocation>,
    /// Each host thread's stack of contexts.
    stacks: FxHashMap<u64, Vec<Handle>>,
    activity: progress::Activity,
    host_calls: host_calls::HostCalls,
}

/// `cuInit`.
pub(crate) fn initialize(flags: u32) -> Result {
    Code::INVALID_VALUE.unless(flags == 0)?;
    let start = || Driver::new().inspect_err(|cause| report::say(cause)).ok().map(Mutex::new);
    Code::NO_DEVICE.unless(DRIVER.get_or_init(start).is_some())
}

impl Driver {
    fn new() -> std::result::Result<Self, String> {
        let settings = Settings::from_environment()
            .ok_or("the driver's settings are garbled; start the program with `atomscope run`")?;
        let mut config = Config::default();
        (config.devices, config.seed, config.races) =
            (settings.devices, settings.seed, settings.races);
        config.compute_capability = Some(settings.arch);
        let card = card::Card::new(settings.arch);
        (config.step_limit, config.memory_limit) = (settings.step_limit, settings.memory_limit);
        (config.checker_memory_limit, config.history) =
            (settings.checker_memory_limit, settings.history);
        config.resident_blocks = card::MULTIPROCESSORS * card.blocks;
        let machine = Machine::new(config).map_err(|error| error.to_string())?;
        let mut driver = Self {
            machine,
            card,
            devices: (0..settings.devices).map(|_| Device::new()).collect(),
            contexts: Table::new(Code::INVALID_CONTEXT),
            streams: Table::new(Code::INVALID_HANDLE),
            events: Table::new(Code::INVALID_HANDLE),
            modules: Table::new(Code::INVALID_HANDLE),
            functions: Table::new(Code::INVALID_HANDLE),
            libraries: Table::new(Code::INVALID_HANDLE),
            kernels: Table::new(Code::INVALID_HANDLE),
            graphs: Table::new(Code::INVALID_VALUE),
            executables: Table::new(Code::INVALID_VALUE),
            captures: Table::new(Code::ILLEGAL_STATE),
            capture_modes: FxHashMap::default(),
            host_calls: Default::default(),
            allocations: BTreeMap::new(),
            stacks: FxHashMap::default(),
            activity: progress::Activity::new(),
            settings,
        };
        driver.update_peer_access().map_err(|_| "cannot set up the devices")?;
        report::started();
        Ok(driver)
    }

    /// Lets a device's kernels touch another's memory just where some context has enabled that.
    pub(crate) fn update_peer_access(&mut self) -> Result {
        let count = self.devices.len() as u32;
        for (device, peer) in
            (0..count).flat_map(|device| (0..count).map(move |peer| (device, peer)))
        {
            let own = self.contexts.objects.values().filter(|context| context.device == device);
            let mut peers = own.flat_map(|context| &context.peers);
            let allowed =
                peers.any(|&other| self.contexts.get(other).is_ok_and(|c| c.device == peer));
            self.machine.set_peer_access(device, peer, allowed)?;
        }
        Ok(())
    }

    pub(crate) fn device(&mut self, ordinal: u32) -> Result<&mut Device> {
        self.devices.get_mut(ordinal as usize).ok_or(Code::INVALID_DEVICE)
    }

    /// The calling thread's stack of contexts.
    pub(crate) fn stack(&mut self) -> &mut Vec<Handle> {
        self.stacks.entry(thread_number()).or_default()
    }

    /// The calling thread's context, if it can be used.
    pub(crate) fn current(&mut self) -> Result<Handle> {
        let handle = *self.stack().last().ok_or(Code::INVALID_CONTEXT)?;
        self.contexts.get(handle).map_err(|_| Code::CONTEXT_IS_DESTROYED)?;
        self.usable(handle).map(|_| handle)
    }

    pub(crate) fn current_context(&mut self) -> Result<&mut Context> {
        self.current().and_then(|handle| self.contexts.get_mut(handle))
    }

    /// A context that has not had a fault. After one, each call in it fails in the same way.
    pub(crate) fn usable(&self, handle: Handle) -> Result<&Context> {
        let context = self.contexts.get(handle)?;
        context.fault.map_or(Ok(context), Err)
    }
}

/// A number that no other host thread has had. It can still be read while a thread is ending.
pub(crate) fn thread_number() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    thread_local!(static NUMBER: Cell<u64> = const { Cell::new(0) });
    if NUMBER.get() == 0 {
        NUMBER.set(NEXT.fetch_add(1, Ordering::Relaxed));
    }
    NUMBER.get()
}

/// One call's hold on the driver. It lets other threads in while it waits.
pub(crate) struct Session {
    driver: MutexGuard<'static, Driver>,
    /// Whether stream 0 is the calling thread's own, and not the legacy stream.
    pub per_thread: bool,
}

impl Session {
    pub(crate) fn open(per_thread: bool) -> Result<Self> {
        let driver = DRIVER.get().and_then(Option::as_ref).ok_or(Code::NOT_INITIALIZED)?;
        Ok(Self { driver: driver.lock(), per_thread })
    }

    /// Runs the program's own code, which may call the driver.
    pub(crate) fn unlocked<T>(&mut self, call: impl FnOnce() -> T) -> T {
        MutexGuard::unlocked(&mut self.driver, call)
    }
}

impl Deref for Session {
    type Target = Driver;

    fn deref(&self) -> &Driver {
        &self.driver
    }
}

impl DerefMut for Session {
    fn deref_mut(&mut self) -> &mut Driver {
        &mut self.driver
    }
}

/// A code says little, so where the machine knows more, that is shown too.
impl From<Error> for Code {
    fn from(error: Error) -> Self {
        let code = match error {
            Error::InvalidValue(_) => return Self::INVALID_VALUE,
            Error::CooperativeTooLarge { .. } => Self::COOPERATIVE_LAUNCH_TOO_LARGE,
            Error::NewerTarget { .. } => Self::INVALID_PTX,
            Error::OutOfMemory(_) => Self::OUT_OF_MEMORY,
            _ => Self::INVALID_VALUE,
        };
        report::refuse(code, error)
    }
}
