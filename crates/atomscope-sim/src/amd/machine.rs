//! The simulated gfx942 devices.

use super::code::CodeObject;
use super::dispatch::{self, Dispatch, Loaded};
use super::exec::World;
use super::memory::Memory;
use super::scheduler::Scheduler;
use crate::{Config, Counters, Error, Finding, Launch};

/// A code object loaded on one device, with its own copy of its variables.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ModuleId(usize);

/// One or more gfx942 devices, each of which can reach all memory.
///
/// Of a [`Config`] it heeds `devices`, `seed`, `resident_blocks`, `memory_limit` and `step_limit`.
#[derive(Debug)]
pub struct Machine {
    config: Config,
    world: World,
    modules: Vec<Option<Loaded>>,
    queued: Vec<Dispatch>,
    findings: Vec<Finding>,
}

impl Machine {
    /// The most static and dynamic shared memory of a block together.
    pub const MAX_SHARED_BYTES: u32 = dispatch::MAX_SHARED_BYTES;

    /// Makes a machine with no memory allocated.
    pub fn new(config: Config) -> Result<Self, Error> {
        config.validate()?;
        let world = World {
            memory: Memory::new(config.memory_limit),
            counters: Counters::default(),
            random: fastrand::Rng::with_seed(config.seed),
            complaints: Vec::new(),
            blamed: Default::default(),
        };
        Ok(Self { config, world, modules: Vec::new(), queued: Vec::new(), findings: Vec::new() })
    }

    /// Its settings.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// Starts the random choices again from `seed`.
    pub fn reseed(&mut self, seed: u64) {
        self.config.seed = seed;
        self.world.random.seed(seed);
    }

    fn check_device(&self, device: u32) -> Result<(), Error> {
        match self.config.devices {
            count if device < count => Ok(()),
            count => Err(Error::InvalidValue(format!("there is no device {device} among {count}"))),
        }
    }

    /// Returns the address of `len` zeroes.
    pub fn alloc(&mut self, device: u32, len: u64) -> Result<u64, Error> {
        self.check_device(device)?;
        self.world.memory.allocate(len, 0, "a buffer")
    }

    /// Frees the allocation that starts there.
    pub fn free(&mut self, address: u64) -> Result<(), Error> {
        self.world.memory.free(address)
    }

    /// Sets what reports call the allocation that starts there.
    pub fn set_name(&mut self, address: u64, name: &str) -> Result<(), Error> {
        self.world.memory.set_name(address, name)
    }

    /// Copies from memory at once, whatever is queued.
    pub fn read(&mut self, address: u64, bytes: &mut [u8]) -> Result<(), Error> {
        bytes.copy_from_slice(self.world.memory.range(address, bytes.len())?);
        Ok(())
    }

    /// Copies to memory at once, whatever is queued.
    pub fn write(&mut self, address: u64, bytes: &[u8]) -> Result<(), Error> {
        self.world.memory.range(address, bytes.len())?.copy_from_slice(bytes);
        Ok(())
    }

    /// Sets `len` bytes at once.
    pub fn fill(&mut self, address: u64, len: usize, byte: u8) -> Result<(), Error> {
        self.world.memory.range(address, len).map(|bytes| bytes.fill(byte))
    }

    /// Copies `len` bytes within memory at once.
    pub fn copy(&mut self, to: u64, from: u64, len: usize) -> Result<(), Error> {
        let bytes = self.world.memory.range(from, len)?.to_vec();
        self.write(to, &bytes)
    }

    /// Loads a code object. One for another architecture, or with an instruction that the
    /// interpreter lacks, is an [`Error::InvalidValue`] that names it.
    pub fn load(&mut self, device: u32, code: &CodeObject) -> Result<ModuleId, Error> {
        self.check_device(device)?;
        let program = code.program().map_err(|error| Error::InvalidValue(error.to_string()))?;
        let (image, memory) = (code.image(), &mut self.world.memory);
        let (len, writable_from) = (image.bytes.len(), image.writable_from as u64);
        let base = memory.allocate(len as u64, writable_from, "the code object")?;
        let bytes = memory.range(base, len)?;
        bytes.copy_from_slice(&image.bytes);
        for &(at, target) in &image.pointers {
            bytes[at..][..8].copy_from_slice(&base.wrapping_add(target).to_le_bytes());
        }
        self.modules.push(Some(Loaded { code: code.clone(), program, device, base }));
        Ok(ModuleId(self.modules.len() - 1))
    }

    /// Frees a module's code and variables.
    pub fn unload(&mut self, module: ModuleId) -> Result<(), Error> {
        let loaded = self.modules.get_mut(module.0).and_then(Option::take);
        self.world.memory.free(loaded.ok_or_else(not_loaded)?.base)
    }

    /// Queues a launch on the module's device. `arguments` has the bytes of each explicit one.
    pub fn launch(
        &mut self,
        module: ModuleId,
        kernel: &str,
        shape: &Launch,
        arguments: &[&[u8]],
    ) -> Result<(), Error> {
        let module = self.modules.get(module.0).and_then(Option::as_ref).ok_or_else(not_loaded)?;
        let dispatch = Dispatch::new(module, kernel, shape, arguments, &mut self.world.memory)?;
        let (blocks, resident) = (dispatch.blocks(), self.config.resident_blocks);
        if shape.cooperative && blocks > resident.into() {
            self.world.memory.free(dispatch.packet)?;
            return Err(Error::CooperativeTooLarge { blocks, resident });
        }
        self.queued.push(dispatch);
        Ok(())
    }

    /// Runs what is queued: each device's launches in order, and the devices side by side. After
    /// an error nothing is left queued.
    pub fn synchronize(&mut self) -> Result<(), Error> {
        let mut outcome = Ok(());
        while !self.queued.is_empty() {
            let mut busy = [false; Config::MAX_DEVICES as usize];
            let is_first = |launch: &mut Dispatch| {
                !std::mem::replace(&mut busy[launch.module.device as usize], true)
            };
            let launches: Vec<_> = self.queued.extract_if(.., is_first).collect();
            let (world, findings) = (&mut self.world, &mut self.findings);
            outcome = outcome
                .and_then(|()| Scheduler::new(world, &self.config, &launches, findings).run());
            launches.iter().try_for_each(|launch| self.world.memory.free(launch.packet))?;
        }
        self.world.blamed.clear();
        outcome
    }

    /// What has been found since the last call.
    pub fn take_findings(&mut self) -> Vec<Finding> {
        std::mem::take(&mut self.findings)
    }

    /// What it has executed. A step is one instruction of one wave.
    pub fn counters(&self) -> Counters {
        self.world.counters
    }
}

fn not_loaded() -> Error {
    Error::InvalidValue("the module is not loaded on this machine".into())
}
