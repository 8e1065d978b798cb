//! The simulator as gfx942, which interprets AMD's machine code.

use std::sync::{Arc, Mutex};

use atomscope_sim::Config;
use atomscope_sim::amd::{CodeObject, Machine, ModuleId};

use super::report::Findings;
use super::{Checking, shape};
use crate::launch::arguments::Lender;
use crate::launch::lock;
use crate::launch::module::Loaded;
use crate::launch::platform::{Launch, Location, Platform};
use crate::platforms::amd;
use crate::{Call, DeviceInfo, Error, ErrorKind, Grid, Place};

pub(crate) struct AmdSim {
    devices: Vec<DeviceInfo>,
    pub(super) machine: Arc<Mutex<Machine>>,
    modules: Vec<Loaded<LoadedModule>>,
    pub(super) findings: Findings,
}

struct LoadedModule {
    code: CodeObject,
    id: ModuleId,
    machine: Arc<Mutex<Machine>>,
}

impl Drop for LoadedModule {
    fn drop(&mut self) {
        lock(&self.machine).unload(self.id).expect("the module is loaded");
    }
}

impl AmdSim {
    pub(super) fn new(config: Config, gfx: u32, checking: Checking) -> Result<Self, Error> {
        let (name, only) = (format!("gfx{gfx:x}"), CodeObject::INTERPRETED);
        if name != only {
            let message = format!("the simulator cannot be {name}: of AMD's it can be {only}");
            return Err(Error::invalid(message));
        }
        let info = |index| DeviceInfo {
            index,
            gfx: Some(gfx),
            max_shared_bytes: Machine::MAX_SHARED_BYTES as usize,
            max_cluster_blocks: 0,
            ..DeviceInfo::new(Place::Sim, "simulated GPU".into())
        };
        let devices = 0..config.devices as usize;
        Ok(Self {
            machine: Arc::new(Mutex::new(Machine::new(config)?)),
            devices: devices.clone().map(info).collect(),
            modules: devices.map(|_| Loaded::new()).collect(),
            findings: Findings::new(checking),
        })
    }

    fn load(&self, device: usize, call: &Call<'_>) -> Result<Arc<LoadedModule>, Error> {
        self.modules[device].get_or_load(call.module(), || {
            let code = amd::code(call.module(), CodeObject::INTERPRETED)?;
            let id =
                lock(&self.machine).load(device as u32, &code).map_err(|cause| match cause {
                    atomscope_sim::Error::InvalidValue(why) => {
                        Error::new(ErrorKind::InvalidPtx, why)
                    }
                    other => other.into(),
                })?;
            Ok(LoadedModule { code, id, machine: Arc::clone(&self.machine) })
        })
    }

    /// Queues the launches and runs them all, even if one is refused, so that none is left queued.
    fn run(&self, launches: &[Launch<'_>]) -> Result<(), Error> {
        let loaded = launches.iter().map(|launch| self.load(launch.device, &launch.call));
        let loaded = loaded.collect::<Result<Vec<_>, _>>()?;
        let mut machine = lock(&self.machine);
        let queued = launches.iter().zip(&loaded).try_for_each(|(launch, module)| {
            for (name, lender) in &launch.call.arguments.lenders {
                if let Lender::Buffer(region) = lender {
                    // This fails for an empty buffer, and for a view that starts within one.
                    let _ = machine.set_name(region.address as u64, &format!("`{name}`"));
                }
            }
            let arguments = amd::arguments(amd::kernel(&module.code, &launch.call)?, &launch.call)?;
            let arguments: Vec<_> = arguments.iter().map(Vec::as_slice).collect();
            Ok::<_, Error>(machine.launch(
                module.id,
                launch.call.entry(),
                &shape(launch),
                &arguments,
            )?)
        });
        let (ended, findings) = (machine.synchronize(), machine.take_findings());
        drop(machine);
        queued?;
        self.findings.settle(ended, findings)
    }
}

impl Platform for AmdSim {
    fn devices(&self) -> &[DeviceInfo] {
        &self.devices
    }

    memory_methods!();

    unsafe fn set(&self, _: usize, address: usize, bytes: usize, byte: u8) -> Result<(), Error> {
        Ok(lock(&self.machine).fill(address as u64, bytes, byte)?)
    }

    unsafe fn copy(&self, to: Location, from: Location, bytes: usize) -> Result<(), Error> {
        Ok(lock(&self.machine).copy(to.address as u64, from.address as u64, bytes)?)
    }

    fn prepare(&self, device: usize, grid: &Grid, call: &Call<'_>) -> Result<(), Error> {
        let module = self.load(device, call)?;
        amd::check(amd::kernel(&module.code, call)?, grid, call, &self.devices[device])
    }

    fn resident_blocks(&self, _: usize, _: &Grid, _: &Call<'_>) -> Result<usize, Error> {
        Ok(lock(&self.machine).config().resident_blocks as usize)
    }

    unsafe fn launch(&self, launches: &mut [Launch<'_>]) -> Result<(), Error> {
        self.run(launches).map_err(|error| error.in_kernel(launches[0].call.entry()))
    }
}
