//! The simulator as a place to run. A launch runs to its end at once, and is checked as it goes.

/// The methods of [`Platform`] that both machines do by calls of the same names.
macro_rules! memory_methods {
    () => {
        unsafe fn allocate(&self, device: usize, bytes: usize) -> Result<usize, Error> {
            Ok(lock(&self.machine).alloc(device as u32, bytes as u64)? as usize)
        }

        unsafe fn free(&self, _: usize, address: usize, _: usize) {
            lock(&self.machine).free(address as u64).expect("it was allocated");
        }

        unsafe fn write(&self, _: usize, address: usize, bytes: &[u8]) -> Result<(), Error> {
            Ok(lock(&self.machine).write(address as u64, bytes)?)
        }

        unsafe fn read(&self, _: usize, address: usize, bytes: &mut [u8]) -> Result<(), Error> {
            Ok(lock(&self.machine).read(address as u64, bytes)?)
        }
    };
}

mod gfx;
mod prove;
mod report;
mod settings;

use std::ops::Range;
use std::sync::{Arc, LazyLock, Mutex};

use atomscope_sim::{Array, Config, Entry, Machine, ModuleId, Stream, Work};
use report::Findings;
pub use settings::{Checking, Simulator};

use crate::launch::arguments::Lender;
use crate::launch::lock;
use crate::launch::module::Loaded;
use crate::launch::platform::{Launch, Location, Platform};
use crate::{Call, DeviceInfo, Error, ErrorKind, Grid, Module, Place};

pub(crate) struct Sim {
    devices: Vec<DeviceInfo>,
    capability: u32,
    /// The most steps of a search.
    search_limit: u64,
    machine: Arc<Mutex<Machine>>,
    streams: Vec<Stream>,
    modules: Vec<Loaded<LoadedModule>>,
    findings: Findings,
}

struct LoadedModule {
    code: atomscope_sim::Module,
    id: ModuleId,
    machine: Arc<Mutex<Machine>>,
}

impl Drop for LoadedModule {
    fn drop(&mut self) {
        lock(&self.machine).unload(self.id).expect("the module is loaded");
    }
}

impl Sim {
    fn new(
        config: Config,
        capability: u32,
        checking: Checking,
        search_limit: u64,
    ) -> Result<Self, Error> {
        let info = DeviceInfo {
            capability: Some(capability),
            max_shared_bytes: max_shared_kib(capability) << 10,
            max_cluster_blocks: if capability >= 90 { 8 } else { 0 },
            ..DeviceInfo::new(Place::Sim, "simulated GPU".into())
        };
        let count = config.devices;
        let mut machine = Machine::new(config)?;
        let streams = (0..count).map(|device| machine.create_stream(device));
        Ok(Self {
            streams: streams.collect::<Result<_, _>>()?,
            devices: (0..count as usize)
                .map(|index| DeviceInfo { index, ..info.clone() })
                .collect(),
            capability,
            search_limit,
            machine: Arc::new(Mutex::new(machine)),
            modules: (0..count).map(|_| Loaded::new()).collect(),
            findings: Findings::new(checking),
        })
    }

    fn load(&self, device: usize, call: &Call<'_>) -> Result<(Arc<LoadedModule>, Entry), Error> {
        let module = self.modules[device].get_or_load(call.module(), || {
            let code = decode(call.module(), self.capability)?;
            let id = lock(&self.machine).load(device as u32, &code)?;
            Ok(LoadedModule { code, id, machine: Arc::clone(&self.machine) })
        })?;
        let entry = module.code.entry(call.entry()).ok_or_else(|| call.module().missing_entry())?;
        Ok((module, entry))
    }

    /// Queues the launches and runs them all, even if one is refused, so that none is left queued.
    fn run(&self, launches: &[Launch<'_>]) -> Result<(), Error> {
        let loaded = launches.iter().map(|launch| self.load(launch.device, &launch.call));
        let loaded = loaded.collect::<Result<Vec<_>, _>>()?;
        let mut machine = lock(&self.machine);
        for device in 0..self.devices.len() as u32 {
            machine.name_arrays(device, Vec::new(), Vec::new());
        }
        let queued = launches.iter().zip(&loaded).try_for_each(|(launch, (module, entry))| {
            let (stream, shape) = (self.streams[launch.device], shape(launch));
            let parameters = pack(entry, &launch.call)?;
            name_memory(&mut machine, launch);
            Ok::<_, Error>(machine.launch(stream, module.id, entry.name(), &shape, &parameters)?)
        });
        let ended = machine.synchronize(Work::All);
        let (findings, output) = (machine.take_findings(), machine.take_output());
        let notes = machine.take_notes();
        machine.keep_event_times([]);
        drop(machine);
        self.findings.note(notes);
        if !output.is_empty() {
            print!("{output}");
        }
        queued?;
        self.findings.settle(ended, findings)
    }
}

/// What NVIDIA's GPU of that compute capability allows a block.
fn max_shared_kib(capability: u32) -> usize {
    match capability {
        75 => 64,
        ..80 => 96,
        80 | 87 => 163,
        90..120 => 227,
        _ => 99,
    }
}

/// Decodes the module's PTX for this capability once, for every simulator in the process.
fn decode(module: &Module, capability: u32) -> Result<atomscope_sim::Module, Error> {
    type ByArch = Mutex<Vec<(u32, atomscope_sim::Module)>>;
    static DECODED: LazyLock<Loaded<ByArch>> = LazyLock::new(Loaded::new);
    let (arch, text) = module.image(capability)?;
    let decoded = DECODED.get_or_load(module, || Ok(ByArch::default()))?;
    let mut decoded = lock(&decoded);
    if let Some((_, code)) = decoded.iter().find(|&&(its, _)| its == arch) {
        return Ok(code.clone());
    }
    let code = atomscope_sim::Module::parse(text.as_bytes()).map_err(|cause| {
        Error::new(ErrorKind::InvalidPtx, format!("the simulator cannot load the PTX: {cause}"))
    })?;
    decoded.push((arch, code.clone()));
    Ok(code)
}

fn shape(Launch { grid, call, .. }: &Launch<'_>) -> atomscope_sim::Launch {
    let mut shape = atomscope_sim::Launch::new(grid.blocks().into(), grid.threads().into());
    shape.cluster = grid.cluster().map(Into::into);
    shape.cooperative = grid.is_cooperative();
    shape.shared_bytes = call.shared_bytes() as u32;
    shape
}

/// Has reports call each buffer and each part of shared memory by its parameter's name.
fn name_memory(machine: &mut Machine, Launch { device, call, .. }: &Launch<'_>) {
    let array = |name: &str, Range { start, end }: Range<usize>, element_bytes: usize| {
        Array::new(format!("`{name}`"), start as u64..end as u64, element_bytes as u64)
    };
    let mut global = Vec::new();
    for (name, lender) in &call.arguments.lenders {
        if let Lender::Buffer(region) = lender {
            // This fails for an empty buffer, and for a view that starts within one.
            let _ = machine.set_name(region.address as u64, &format!("`{name}`"));
            global.push(array(name, region.addresses(), region.element_bytes));
        }
    }
    let shared = call.arguments.shared.iter();
    let shared = shared.map(|part| array(part.name, part.bytes.clone(), part.element_bytes));
    machine.name_arrays(*device as u32, global, shared.collect());
}

/// Puts each argument at its parameter's offset.
fn pack(entry: &Entry, call: &Call<'_>) -> Result<Vec<u8>, Error> {
    let wanted = || entry.parameters().map(|parameter| parameter.size);
    let given = || call.arguments.parameters().map(<[u8]>::len);
    if !wanted().eq(given()) {
        let (wanted, given): (Vec<_>, Vec<_>) = (wanted().collect(), given().collect());
        let message = format!("its parameters have {wanted:?} bytes, but the arguments {given:?}");
        return Err(Error::invalid(message));
    }
    let mut bytes = vec![0; entry.parameter_bytes()];
    for (parameter, argument) in entry.parameters().zip(call.arguments.parameters()) {
        bytes[parameter.offset..][..parameter.size].copy_from_slice(argument);
    }
    Ok(bytes)
}

impl Platform for Sim {
    fn devices(&self) -> &[DeviceInfo] {
        &self.devices
    }

    memory_methods!();

    unsafe fn set(
        &self,
        device: usize,
        address: usize,
        bytes: usize,
        byte: u8,
    ) -> Result<(), Error> {
        let mut machine = lock(&self.machine);
        machine.fill(self.streams[device], address as u64, &[byte], bytes as u64)?;
        Ok(machine.synchronize(Work::All)?)
    }

    unsafe fn copy(&self, to: Location, from: Location, bytes: usize) -> Result<(), Error> {
        let mut machine = lock(&self.machine);
        let stream = self.streams[to.device];
        machine.copy(stream, to.address as u64, from.address as u64, bytes as u64)?;
        Ok(machine.synchronize(Work::All)?)
    }

    fn prepare(&self, device: usize, _: &Grid, call: &Call<'_>) -> Result<(), Error> {
        pack(&self.load(device, call)?.1, call).map(drop)
    }

    fn resident_blocks(&self, _: usize, _: &Grid, _: &Call<'_>) -> Result<usize, Error> {
        Ok(lock(&self.machine).config().resident_blocks as usize)
    }

    unsafe fn launch(&self, launches: &mut [Launch<'_>]) -> Result<(), Error> {
        self.run(launches).map_err(|error| error.in_kernel(launches[0].call.entry()))
    }
}
