//! Setting the simulator up, and what an executor offers only there.

use atomscope_sim::{Config, Search};

use super::Sim;
use super::gfx::AmdSim;
use crate::launch::{lock, settings};
use crate::{Counters, Devices, Error, Executor, Finding, Target};

/// The settings of a simulated GPU. [`Executor::sim`] takes the defaults.
///
/// ```
/// use atomscope_kernel::{Place, Simulator};
///
/// let exec = Simulator::new().capability(75).seed(7).executor()?;
/// assert_eq!((exec.place(), exec.info().capability), (Place::Sim, Some(75)));
/// # Ok::<(), atomscope_kernel::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Simulator {
    config: Config,
    target: Option<Target>,
    seed: Option<u64>,
    checking: Checking,
    search_limit: u64,
}

/// What the simulator does about races and other faults that do not end a launch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Checking {
    /// Any finding makes the launch return an error.
    #[default]
    Strict,
    /// The launch succeeds, and [`Executor::take_findings`] has them.
    Collect,
    /// As `Collect`, but with no race checks and no stale reads, which is faster.
    NoRaces,
}

impl Simulator {
    /// What `ATOMSCOPE_TARGET` names, or else sm_90, with strict checking.
    pub fn new() -> Self {
        Self {
            config: Config::default(),
            target: None,
            seed: None,
            checking: Checking::Strict,
            search_limit: Search::default().step_limit,
        }
    }

    /// Sets the compute capability, such as 75 for sm_75, which picks the PTX and the limits.
    pub fn capability(self, capability: u32) -> Self {
        self.target(Target::Sm(capability))
    }

    /// Sets the architecture. The default is `ATOMSCOPE_TARGET`, or else sm_90.
    ///
    /// Of AMD's it can be gfx942. It then runs the machine code in lockstep, and finds no races.
    pub fn target(self, target: Target) -> Self {
        Self { target: Some(target), ..self }
    }

    /// Sets the seed of the schedule. The default is `ATOMSCOPE_SEED`, or else 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed: Some(seed), ..self }
    }

    /// Sets what a finding does.
    pub fn checking(self, checking: Checking) -> Self {
        Self { checking, ..self }
    }

    /// Sets how many blocks of a launch run at once, which also bounds a cooperative grid.
    pub fn resident_blocks(mut self, blocks: u32) -> Self {
        self.config.resident_blocks = blocks;
        self
    }

    /// Sets how many instructions a launch may execute, with a warp's counted once.
    pub fn step_limit(mut self, steps: u64) -> Self {
        self.config.step_limit = steps;
        self
    }

    /// Keeps this many times the usual history of accesses. See [`Executor::take_forgotten`].
    pub fn history(mut self, times: u32) -> Self {
        self.config.history = times;
        self
    }

    /// Sets how many steps [`Executor::prove`] may take. The default is 500 million.
    pub fn search_limit(self, steps: u64) -> Self {
        Self { search_limit: steps, ..self }
    }

    /// Makes one device.
    ///
    /// # Errors
    ///
    /// If a setting is out of its range, or `ATOMSCOPE_SEED` or `ATOMSCOPE_TARGET` cannot be used.
    pub fn executor(&self) -> Result<Executor, Error> {
        self.first_of(1)
    }

    /// Makes `count` devices with peer access.
    ///
    /// # Errors
    ///
    /// As for [`executor`](Self::executor) and [`Devices::new`].
    pub fn devices(&self, count: usize) -> Result<Devices, Error> {
        Devices::check_count(count)?;
        Ok(Devices::of(&self.first_of(count as u32)?))
    }

    fn first_of(&self, devices: u32) -> Result<Executor, Error> {
        let target = self.target.map_or_else(settings::target, |target| Ok(Some(target)))?;
        let mut config = self.config.clone();
        config.devices = devices;
        config.seed = self.seed.or(settings::seed()?).unwrap_or(0);
        config.races = self.checking != Checking::NoRaces;
        let capability = match target.unwrap_or(Target::Sm(90)) {
            Target::Sm(capability) => capability,
            Target::Gfx(gfx) => {
                return AmdSim::new(config, gfx, self.checking).map(Executor::first_of);
            }
        };
        config.compute_capability = Some(capability);
        Sim::new(config, capability, self.checking, self.search_limit).map(Executor::first_of)
    }
}

impl Default for Simulator {
    fn default() -> Self {
        Self::new()
    }
}

/// These are for the simulator, and harmless elsewhere, so one test can run in every place.
impl Executor {
    /// Runs `test` once for each seed, and so under many schedules, until it fails.
    ///
    /// Make the buffers inside `test`, so that each run starts afresh. If it fails or panics, the
    /// seed is printed; with `ATOMSCOPE_SEED` set, only that seed is run. The host and a GPU have
    /// no seed, and just repeat it.
    ///
    /// # Errors
    ///
    /// The first that `test` returns.
    pub fn for_each_seed(
        &self,
        seeds: impl IntoIterator<Item = u64>,
        mut test: impl FnMut() -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut run = |seed| {
            self.set_seed(seed);
            let mut notice = FailedSeed(self.counters().map(|_| seed));
            test().map(|()| notice.0 = None)
        };
        match settings::seed()? {
            Some(seed) => run(seed),
            None => seeds.into_iter().try_for_each(run),
        }
    }

    /// Starts the simulator's random choices again from `seed`, for all its devices.
    pub fn set_seed(&self, seed: u64) {
        if let Some(sim) = self.platform_as::<Sim>() {
            lock(&sim.machine).reseed(seed);
        } else if let Some(sim) = self.platform_as::<AmdSim>() {
            lock(&sim.machine).reseed(seed);
        }
    }

    /// What [`Checking::Collect`] has kept since the last call: one finding for each set of places.
    pub fn take_findings(&self) -> Vec<Finding> {
        let ptx = self.platform_as::<Sim>().map(|sim| sim.findings.take());
        ptx.or_else(|| Some(self.platform_as::<AmdSim>()?.findings.take())).unwrap_or_default()
    }

    /// What is worth a look since the last call, though working code has it too: such as plain
    /// writes of one same value, or a block that waits for a later one. No note fails a launch.
    pub fn take_notes(&self) -> Vec<Finding> {
        self.platform_as::<Sim>().map(|sim| sim.findings.take_notes()).unwrap_or_default()
    }

    /// The history that the checker has dropped since the last call, in words. If it is empty, each
    /// race of these launches was reported. [`Simulator::history`] keeps more.
    pub fn take_forgotten(&self) -> Vec<String> {
        self.platform_as::<Sim>().map(|sim| lock(&sim.machine).take_forgotten()).unwrap_or_default()
    }

    /// How many instructions and atomics the simulator has executed, on all its devices.
    pub fn counters(&self) -> Option<Counters> {
        let ptx = self.platform_as::<Sim>().map(|sim| lock(&sim.machine).counters());
        ptx.or_else(|| Some(lock(&self.platform_as::<AmdSim>()?.machine).counters()))
    }
}

/// Names the seed unless it is cleared first, so also when an assertion panics.
struct FailedSeed(Option<u64>);

impl Drop for FailedSeed {
    fn drop(&mut self) {
        if let Some(seed) = self.0 {
            eprintln!("failed under seed {seed}; ATOMSCOPE_SEED={seed} runs that seed alone");
        }
    }
}
