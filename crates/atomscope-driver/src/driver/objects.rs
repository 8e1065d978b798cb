//! What handles stand for. A handle is a number that is never used twice and never dereferenced,
//! so one that is stale, made up or of another kind is simply not found.

use std::alloc::Layout;
use std::ffi::CString;
use std::sync::atomic::{AtomicU64, Ordering};

use atomscope_sim as sim;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::abi::{Code, Result};

pub(crate) type Handle = u64;

pub(crate) fn new_handle() -> Handle {
    static NEXT: AtomicU64 = AtomicU64::new(0x5100_0000);
    NEXT.fetch_add(16, Ordering::Relaxed)
}

/// The objects of one kind.
pub(crate) struct Table<T> {
    /// In the order of their making, so that walking them is the same in every run.
    pub objects: std::collections::BTreeMap<Handle, T>,
    not_found: Code,
}

impl<T> Table<T> {
    pub(super) fn new(not_found: Code) -> Self {
        Self { objects: Default::default(), not_found }
    }

    pub(crate) fn add(&mut self, object: T) -> Handle {
        let handle = new_handle();
        self.objects.insert(handle, object);
        handle
    }

    pub(crate) fn get(&self, handle: Handle) -> Result<&T> {
        self.objects.get(&handle).ok_or(self.not_found)
    }

    pub(crate) fn get_mut(&mut self, handle: Handle) -> Result<&mut T> {
        self.objects.get_mut(&handle).ok_or(self.not_found)
    }

    pub(crate) fn remove(&mut self, handle: Handle) -> Result<T> {
        self.objects.remove(&handle).ok_or(self.not_found)
    }

    pub(crate) fn handles(&self, wanted: impl Fn(&T) -> bool) -> Vec<Handle> {
        self.objects
            .iter()
            .filter(|(_, object)| wanted(object))
            .map(|(&handle, _)| handle)
            .collect()
    }

    pub(crate) fn remove_all(&mut self, unwanted: impl Fn(&T) -> bool) {
        self.objects.retain(|_, object| !unwanted(object));
    }
}

pub(crate) struct Device {
    /// The primary context has this handle whenever it exists.
    pub primary: Handle,
    pub primary_users: u32,
    pub is_used_by_runtime: bool,
    pub primary_flags: u32,
    pub pool: Handle,
    pub release_threshold: u64,
}

impl Device {
    pub(super) fn new() -> Self {
        let (primary, pool) = (new_handle(), new_handle());
        Self {
            primary,
            primary_users: 0,
            is_used_by_runtime: false,
            primary_flags: 0,
            pool,
            release_threshold: 0,
        }
    }
}

#[derive(Default)]
pub(crate) struct Context {
    pub device: u32,
    pub flags: u32,
    pub fault: Option<Code>,
    pub legacy_stream: Handle,
    /// Each host thread's default stream.
    pub thread_streams: FxHashMap<u64, Handle>,
    /// The last work of destroyed streams, and whether the legacy stream must wait for it.
    pub orphans: Vec<(sim::Event, bool)>,
    pub peers: FxHashSet<Handle>,
    /// The limits that the program has set.
    pub limits: FxHashMap<u32, usize>,
    pub cache_preference: u32,
}

#[derive(Clone, Copy)]
pub(crate) struct Stream {
    pub context: Handle,
    pub queue: sim::Stream,
    /// Whether it synchronises with the legacy stream.
    pub is_blocking: bool,
    pub priority: i32,
}

#[derive(Clone)]
pub(crate) struct Event {
    pub context: Handle,
    pub is_timed: bool,
    pub recorded: Option<sim::Event>,
    /// If it was last recorded in a capture: that, and the nodes that it follows.
    pub captured: Option<(Handle, Vec<Handle>)>,
}

pub(crate) struct Module {
    pub context: Handle,
    /// One for each source file. A name means what the first that has it says.
    pub parts: Vec<(sim::Module, sim::ModuleId)>,
    pub functions: FxHashMap<String, Handle>,
}

#[derive(Clone)]
pub(crate) struct Function {
    pub module: Handle,
    pub part: sim::ModuleId,
    /// The architecture of its PTX.
    pub target: u32,
    pub entry: sim::Entry,
    /// The program may hold a pointer to it until the module is unloaded.
    pub name: std::sync::Arc<CString>,
    pub static_shared: u32,
    pub max_dynamic_shared: u32,
    pub carveout: i32,
    /// Zeros where the program has set none.
    pub cluster: [u32; 3],
    pub allows_large_clusters: bool,
    pub cluster_policy: i32,
}

/// A module that is loaded into each context when it is first needed there.
pub(crate) struct Library {
    pub code: Vec<sim::Module>,
    /// The names and addresses of the variables that all its modules share with the host.
    pub managed: Vec<(String, u64)>,
    /// By context.
    pub modules: FxHashMap<Handle, Handle>,
    pub kernels: FxHashMap<String, Handle>,
}

#[derive(Clone)]
pub(crate) struct Kernel {
    pub library: Handle,
    pub name: String,
}

#[derive(Clone, Copy)]
pub(crate) struct Allocation {
    pub context: Handle,
    pub kind: Memory,
    pub flags: u32,
    /// Unlike its address, never used again.
    pub id: Handle,
    /// Set where the driver owns host memory behind it.
    pub owned: Option<Layout>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Memory {
    Device,
    Managed,
    Pinned,
    Registered,
}
