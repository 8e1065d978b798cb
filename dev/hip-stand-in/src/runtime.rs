//! The stand-in's state: the machine, and what each handle stands for.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::c_int;
use std::sync::{LazyLock, Mutex};

use atomscope_sim::amd::{CodeObject, Machine, ModuleId};
use atomscope_sim::{Config, Error, FindingKind};

pub(crate) const DEVICES: u32 = 4;

/// The errors that it returns, with HIP's numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(clippy::enum_variant_names, reason = "the names are HIP's")]
pub(crate) enum Failure {
    InvalidValue = 1,
    OutOfMemory = 2,
    InvalidDevice = 101,
    InvalidImage = 200,
    NoBinaryForGpu = 209,
    InvalidHandle = 400,
    NotFound = 500,
    IllegalAddress = 700,
    LaunchTimeOut = 702,
    PeerAccessAlreadyEnabled = 704,
    LaunchFailure = 719,
    CooperativeLaunchTooLarge = 720,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        eprintln!("HIP stand-in: {error}");
        match error {
            Error::OutOfMemory(_) => Self::OutOfMemory,
            Error::CooperativeTooLarge { .. } => Self::CooperativeLaunchTooLarge,
            Error::Limit(_) => Self::LaunchTimeOut,
            Error::Fault(finding) => match finding.kind {
                FindingKind::Trap | FindingKind::Barrier => Self::LaunchFailure,
                FindingKind::Deadlock => Self::LaunchTimeOut,
                _ => Self::IllegalAddress,
            },
            _ => Self::InvalidValue,
        }
    }
}

#[derive(Clone)]
pub(crate) enum Object {
    Stream,
    Event { is_recorded: bool },
    Module(ModuleId, CodeObject),
    Function { module: usize, name: String },
}

pub(crate) struct Runtime {
    pub machine: Machine,
    /// Each with its device.
    pub objects: BTreeMap<usize, (u32, Object)>,
    /// Each allocation's device, and whether it is fine-grained.
    pub allocations: BTreeMap<u64, (u32, bool)>,
    pub peers: BTreeSet<(u32, u32)>,
    last_handle: usize,
    /// A kernel's failure, which every later call repeats.
    lost: Option<Failure>,
}

thread_local! {
    pub(crate) static DEVICE: Cell<u32> = const { Cell::new(0) };
}

/// Runs one call, and gives its `hipError_t`.
pub(crate) fn call(work: impl FnOnce(&mut Runtime) -> Result<(), Failure>) -> c_int {
    static RUNTIME: LazyLock<Mutex<Runtime>> = LazyLock::new(|| {
        let mut config = Config::default();
        config.devices = DEVICES;
        Mutex::new(Runtime {
            machine: Machine::new(config).expect("the settings are valid"),
            objects: BTreeMap::new(),
            allocations: BTreeMap::new(),
            peers: BTreeSet::new(),
            last_handle: 0,
            lost: None,
        })
    });
    let mut runtime = RUNTIME.lock().expect("a panic here ends the process");
    let done = runtime.lost.map_or_else(|| work(&mut runtime), Err);
    done.map_or_else(|failure| failure as c_int, |()| 0)
}

pub(crate) fn require(condition: bool, otherwise: Failure) -> Result<(), Failure> {
    if condition { Ok(()) } else { Err(otherwise) }
}

pub(crate) fn device(ordinal: c_int) -> Result<u32, Failure> {
    u32::try_from(ordinal).ok().filter(|&device| device < DEVICES).ok_or(Failure::InvalidDevice)
}

impl Runtime {
    /// A new handle, of the current device.
    pub(crate) fn add(&mut self, object: Object) -> usize {
        self.last_handle += 1;
        self.objects.insert(self.last_handle, (DEVICE.get(), object));
        self.last_handle
    }

    /// What a handle stands for. It must be the current device's.
    pub(crate) fn own(&self, handle: usize) -> Result<Object, Failure> {
        let found = self.objects.get(&handle).filter(|(device, _)| *device == DEVICE.get());
        found.map(|(_, object)| object.clone()).ok_or(Failure::InvalidHandle)
    }

    pub(crate) fn check_stream(&self, stream: usize) -> Result<(), Failure> {
        require(matches!(self.own(stream)?, Object::Stream), Failure::InvalidHandle)
    }

    /// Runs every launch so far. Nothing runs until a call has to wait for it.
    pub(crate) fn finish(&mut self) -> Result<(), Failure> {
        let (ended, findings) = (self.machine.synchronize(), self.machine.take_findings());
        let first = findings.into_iter().next().map(|finding| Error::Fault(finding.into()));
        self.lost = ended.err().or(first).map(Failure::from);
        self.lost.map_or(Ok(()), Err)
    }
}
