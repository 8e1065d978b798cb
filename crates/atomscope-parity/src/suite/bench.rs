//! Runs scripts of calls through the harness, on a GPU or the simulator.

use super::{
    case::{Case, Memory, SLOT, Slot},
    column::Code,
};
use atomscope::{Atomic, space::Global};
use atomscope_kernel::{Checking, Devices, Error, Executor, Grid, Place, Simulator, Target};
use bytemuck::{Pod, Zeroable};

/// The most devices that a script spans.
const DEVICES: usize = 4;

/// One call by one thread. The default does nothing.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Step {
    key: u32,
    offset: u32,
    padding: u64,
    value: u128,
    current: u128,
}

impl Step {
    /// A call on the cell `offset` bytes into slot number `slot`.
    pub(super) fn new(case: &Case, slot: usize, offset: usize, value: u128, current: u128) -> Self {
        Self { key: case.key, offset: (slot * SLOT + offset) as u32, padding: 0, value, current }
    }
}

/// How a script's blocks are related.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Spread {
    OneCluster,
    OneDevice,
    DeviceEach,
}

pub(super) struct Script {
    pub blocks: usize,
    pub threads: usize,
    pub spread: Spread,
    /// Equally many for each thread of each block, in order.
    pub steps: Vec<Step>,
    pub memory: Memory,
    /// In shared memory, each block has an equal part.
    pub slots: Vec<Slot>,
}

pub(super) struct Outcome {
    /// One for each step.
    pub results: Vec<u128>,
    pub slots: Vec<Slot>,
    /// The checker's reports.
    pub findings: Vec<String>,
}

/// Where scripts run. One thread uses it at a time.
pub(super) struct Bench(Devices);

impl Bench {
    pub(super) fn new(place: Place, target: Target) -> Result<Self, Error> {
        match place {
            Place::Sim => Simulator::new()
                .target(target)
                .checking(Checking::Collect)
                .step_limit(1 << 24)
                .devices(DEVICES),
            place => Devices::new(place, 1),
        }
        .map(Self)
    }

    pub(super) fn executor(&self) -> &Executor {
        &self.0[0]
    }

    /// Whether it is our own simulator of PTX, which has several devices, shows stale reads on demand, and
    /// lets a race pass.
    pub(super) fn is_embedded(&self) -> bool {
        self.executor().stream().is_none() && self.executor().info().capability.is_some()
    }

    /// Runs an empty script, so that code that does not load is one error and not thousands.
    pub(super) fn load(&self, code: &Code) -> Result<(), Error> {
        let (steps, slots) = (vec![Step::default()], vec![Slot::default()]);
        let script = Script {
            blocks: 1,
            threads: 1,
            spread: Spread::OneDevice,
            steps,
            memory: Memory::Global,
            slots,
        };
        self.run(code, &script, 0).map(drop)
    }

    pub(super) fn run(&self, code: &Code, script: &Script, seed: u64) -> Result<Outcome, Error> {
        let executor = self.executor();
        executor.set_seed(seed);
        let place = |&step: &Step| match &code.places {
            Some(places) => Step { key: places[&step.key], ..step },
            None => step,
        };
        let steps = executor.upload(&Vec::from_iter(script.steps.iter().map(place)))?;
        let mut results = executor.zeros::<u128>(script.steps.len())?;
        let mut slots = executor.upload::<u128>(script.slots.as_flattened())?;

        let lent = (results.cells::<Atomic<u128, Global>>(), slots.cells::<Atomic<u128, Global>>());
        let block_bytes = script.slots.len() * SLOT / script.blocks;
        let launch = |device: usize| {
            let blocks = match script.spread {
                Spread::DeviceEach => usize::from(device < script.blocks),
                _ if device == 0 => script.blocks,
                _ => 0,
            };
            let mut grid = Grid::new(blocks as u32, script.threads as u32);
            if script.spread == Spread::OneCluster && blocks > 0 {
                grid = grid.with_cluster(blocks as u32);
            }
            let steps_each = script.steps.len() / (script.blocks * script.threads);
            let call = code.module.call("parity").input(&steps).cells(lent.0).cells(lent.1);
            let call = [device, steps_each, script.memory as usize, block_bytes]
                .into_iter()
                .fold(call, |call, number| call.value(number as u32))
                .shared_bytes(if script.memory == Memory::Shared { block_bytes } else { 0 });
            // SAFETY: these are the harness's parameters, and each step's cell lies in its block's
            // slots. Only results and cells are written.
            (grid, unsafe { call.finish() })
        };
        let ended = self.0.launch((0..self.0.len()).map(launch));
        let findings = executor.take_findings().iter().map(ToString::to_string).collect();
        ended?;
        let slots = slots.download()?.as_chunks().0.to_vec();
        Ok(Outcome { results: results.download()?, slots, findings })
    }
}
