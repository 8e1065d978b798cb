//! One type that runs kernels on the host, the simulator or a GPU.

use std::any::Any;
use std::collections::BTreeMap;
use std::fmt;
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::arguments::{Lender, Region};
use super::platform::{Launch, Platform};
use super::spare::Spares;
use super::{grid, lock, settings};
use crate::{Call, DeviceInfo, Dim3, Error, Grid, Place};

/// The most bytes of parameters that every CUDA driver takes.
const MAX_PARAMETER_BYTES: usize = 4096;

/// Runs kernels on one device: the host, a simulated GPU or a real one.
///
/// A clone is the same executor, and any thread may use it. It prints as where it runs.
#[derive(Clone)]
pub struct Executor {
    group: Arc<Group>,
    device: usize,
}

struct Group {
    platform: Box<dyn Platform>,
    debug: AtomicBool,
    prints_timings: bool,
    timings: Mutex<BTreeMap<String, Timing>>,
    spares: Spares,
}

impl Drop for Group {
    fn drop(&mut self) {
        self.spares.free(&*self.platform);
    }
}

/// The time that one kernel has taken under [`Executor::set_debug`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Timing {
    /// How many times it was launched.
    pub launches: u64,
    /// The wall-clock time from each launch to its end, summed.
    pub total: Duration,
}

impl Executor {
    pub(crate) fn first_of(platform: impl Platform) -> Self {
        let debug = settings::debug();
        let group = Group {
            platform: Box::new(platform),
            debug: AtomicBool::new(debug),
            prints_timings: debug,
            timings: Mutex::default(),
            spares: Spares::default(),
        };
        Self { group: Arc::new(group), device: 0 }
    }

    /// Where kernels really run.
    pub fn place(&self) -> Place {
        self.info().place
    }

    /// The device's name, limits and capabilities.
    pub fn info(&self) -> &DeviceInfo {
        &self.platform().devices()[self.device]
    }

    /// A grid for a kernel that loops over [`Ctx::stride`](crate::Ctx::stride): enough blocks of
    /// 256 threads to keep this device busy, and no more than `items` needs.
    pub fn strided_grid(&self, items: usize) -> Grid {
        let enough = u32::try_from(self.info().multiprocessors * 8).unwrap_or(u32::MAX);
        Grid::new(Grid::for_items(items).blocks().x.min(enough), Grid::DEFAULT_THREADS)
    }

    /// The most blocks of this size that a cooperative launch of `call` can have.
    ///
    /// # Errors
    ///
    /// If even one such block would be refused.
    pub fn max_cooperative_blocks(
        &self,
        threads: impl Into<Dim3>,
        call: &Call<'_>,
    ) -> Result<u32, Error> {
        let grid = Grid::new(0, threads).cooperative();
        self.check(&grid, call)?;
        let blocks = self.platform().resident_blocks(self.device, &grid, call)?;
        Ok(u32::try_from(blocks).unwrap_or(u32::MAX))
    }

    /// Runs a kernel. On a GPU this only queues it; elsewhere it returns when the kernel has ended.
    ///
    /// # Errors
    ///
    /// If the launch is refused, or the kernel fails. A GPU reports a failed kernel at the next
    /// download or [`synchronize`](Self::synchronize).
    pub fn launch(&self, grid: Grid, call: Call<'_>) -> Result<(), Error> {
        self.launch_all(vec![Launch { device: self.device, grid, call }])
    }

    /// Waits for every launch so far.
    ///
    /// # Errors
    ///
    /// If one has failed on a GPU.
    pub fn synchronize(&self) -> Result<(), Error> {
        self.platform().synchronize(self.device)
    }

    /// Makes each launch wait for its kernel, so that an error names that kernel alone, and time
    /// it. `ATOMSCOPE_DEBUG=1` turns this on everywhere, and prints each time to standard error.
    pub fn set_debug(&self, on: bool) {
        self.group.debug.store(on, Relaxed);
    }

    /// What each kernel has taken while debugging was on, by entry name.
    pub fn timings(&self) -> BTreeMap<String, Timing> {
        lock(&self.group.timings).clone()
    }

    pub(crate) fn platform(&self) -> &dyn Platform {
        &*self.group.platform
    }

    pub(crate) fn platform_as<P: Platform>(&self) -> Option<&P> {
        (self.platform() as &dyn Any).downcast_ref()
    }

    pub(super) fn spares(&self) -> &Spares {
        &self.group.spares
    }

    pub(crate) fn device(&self) -> usize {
        self.device
    }

    pub(crate) fn peer(&self, device: usize) -> Self {
        Self { group: Arc::clone(&self.group), device }
    }

    /// Checks every launch, and only then starts them all.
    pub(crate) fn launch_all(&self, mut launches: Vec<Launch<'_>>) -> Result<(), Error> {
        for Launch { device, grid, call } in &launches {
            self.peer(*device).check(grid, call)?;
        }
        launches.retain(|launch| launch.grid.blocks().count() > 0);
        if launches.is_empty() {
            return Ok(());
        }
        let devices = || 0..self.platform().devices().len();
        let wait = || devices().try_for_each(|device| self.platform().synchronize(device));
        let start = self.group.debug.load(Relaxed).then(|| wait().map(|()| Instant::now()));
        let start = start.transpose()?;
        // SAFETY: `check` has passed each, and each has a block.
        unsafe { self.platform().launch(&mut launches) }?;
        if let Some(start) = start {
            wait()?;
            self.record(&launches, start.elapsed());
        }
        Ok(())
    }

    fn check(&self, grid: &Grid, call: &Call<'_>) -> Result<(), Error> {
        let check = || {
            self.check_arguments(call)?;
            grid.check_block(call.arguments.block.get(), self.info())?;
            grid.check(call.shared_bytes(), self.info())?;
            if let (Some(ours), Some(target)) = (call.arguments.signature, self.info().target()) {
                call.module().check_signature(target, call.entry(), ours)?;
            }
            self.platform().prepare(self.device, grid, call)?;
            if let (Some(_), Some(capability)) = (grid.cluster(), self.info().capability) {
                call.module().check_clusters(capability)?;
            }
            if grid.is_cooperative() {
                let resident = self.platform().resident_blocks(self.device, grid, call)?;
                let what = format!("resident blocks of {} threads", grid.threads().count());
                grid::within(grid.blocks().count(), resident, &what, self.info())?;
            }
            Ok(())
        };
        check().map_err(|error: Error| error.in_kernel(call.entry()))
    }

    fn check_arguments(&self, call: &Call<'_>) -> Result<(), Error> {
        if let Some(refusal) = &call.arguments.refusal {
            return Err(refusal.clone());
        }
        for (name, lender) in &call.arguments.lenders {
            let problem = match lender {
                Lender::Buffer(Region { devices, .. })
                    if std::ptr::eq(*devices, self.platform().devices()) =>
                {
                    continue;
                }
                Lender::Buffer(Region { devices, device, .. }) => format!(
                    "is a buffer of another executor, on {}: make it with the executor that \
                     launches the kernel, or with another of the same `Devices`",
                    devices[*device]
                ),
                Lender::Foreign(slice) => match slice.refusal(self.platform().queue(self.device)) {
                    Some(reason) => reason.to_owned(),
                    None => continue,
                },
            };
            return Err(Error::invalid(format!("`{name}` {problem}")));
        }
        let bytes = call.arguments.parameters().map(<[u8]>::len).sum();
        grid::within(bytes, MAX_PARAMETER_BYTES, "bytes of parameters", self.info())
    }

    fn record(&self, launches: &[Launch<'_>], elapsed: Duration) {
        for Launch { device, call, .. } in launches {
            let mut timings = lock(&self.group.timings);
            let timing = timings.entry(call.entry().to_owned()).or_default();
            timing.launches += 1;
            timing.total += elapsed;
            if self.group.prints_timings {
                let (kernel, place) = (call.entry(), self.peer(*device));
                // A closed pipe is no reason to fail a launch.
                let _ = writeln!(std::io::stderr(), "kernel `{kernel}`: {elapsed:.1?} on {place}");
            }
        }
    }
}

impl fmt::Display for Executor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.info().fmt(f)
    }
}

impl fmt::Debug for Executor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Executor({self})")
    }
}
