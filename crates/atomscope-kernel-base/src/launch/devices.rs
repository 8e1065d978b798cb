//! Several devices that can reach each other's memory.

use std::ops::Deref;
use std::ptr;

use super::arguments::Lender;
use super::platform::Launch;
use crate::{Call, Error, Executor, Grid, MAX_PEERS};

/// Several GPUs, simulated devices or host ranks with peer access: a kernel on any of them can
/// take the buffers of all. It dereferences to a slice of their executors.
///
/// ```standalone_crate
/// use atomscope_kernel::prelude::*;
/// # atomscope_kernel::embed_ptx!();
///
/// /// Each rank knocks on every door, and waits until all have knocked on its own.
/// #[kernel]
/// fn meet(t: Ctx, rank: usize, doors: Peers<'_, Atomic<u32, Global>>) {
///     for peer in 0..doors.len() {
///         doors[peer][0].add(1, Release, System);
///     }
///     while doors[rank][0].load(Acquire, System) < doors.len() as u32 {
///         t.spin();
///     }
/// }
///
/// # fn main() -> Result<(), atomscope_kernel::Error> {
/// let ranks = Devices::new(Place::Host, 4)?;
/// assert!(ranks.has_system_atomics());
/// let mut buffers = ranks.iter().map(|rank| rank.zeros(1)).collect::<Result<Vec<_>, _>>()?;
/// let doors: Vec<_> = buffers.iter_mut().map(Buffer::cells).collect();
/// ranks.launch((0..4).map(|rank| (Grid::new(1, 1), meet(rank, &doors))))?;
/// assert_eq!(buffers[2].download()?, [4]);
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
pub struct Devices(Vec<Executor>);

impl Devices {
    pub(crate) fn check_count(count: usize) -> Result<(), Error> {
        match count {
            1..=MAX_PEERS => Ok(()),
            _ => Err(Error::invalid(format!("there can be 1 to {MAX_PEERS} devices, not {count}"))),
        }
    }

    pub(crate) fn of(first: &Executor) -> Self {
        Self((0..first.platform().devices().len()).map(|device| first.peer(device)).collect())
    }

    /// Whether `System` scope is atomic between every two of the devices.
    ///
    /// NVIDIA promises that only where the driver reports native atomics between them, which it
    /// commonly does not over PCIe. Without them, not even a load or a store is promised to be
    /// atomic, or to order anything, while two GPUs use the cell at once.
    pub fn has_system_atomics(&self) -> bool {
        let between = |a, b| a == b || self[0].platform().system_atomics(a, b);
        (0..self.len()).all(|a| (0..self.len()).all(|b| between(a, b)))
    }

    /// Starts one kernel on each device, in order, at the same time, so that they may wait for
    /// each other. If any launch is refused, none runs.
    ///
    /// # Errors
    ///
    /// As for [`Executor::launch`], or unless there is one launch for each device. It is refused
    /// too if GPUs with no native atomics between them would share a lock, which could then lend its
    /// value twice. Every [`Writable`](trait@crate::Writable) counts as one but atomics, slots, and arrays
    /// and derived structs of those.
    pub fn launch<'a>(
        &self,
        launches: impl IntoIterator<Item = (Grid, Call<'a>)>,
    ) -> Result<(), Error> {
        let launches: Vec<_> = (launches.into_iter().enumerate())
            .map(|(device, (grid, call))| Launch { device, grid, call })
            .collect();
        if launches.len() != self.len() {
            let (given, devices) = (launches.len(), self.len());
            let message = format!("{given} launches for {devices} devices: give one for each");
            return Err(Error::invalid(message));
        }
        self.check_locks(&launches)?;
        self[0].launch_all(launches)
    }

    /// Separate launches never use a buffer at once, and one GPU's atomics are always atomic
    /// among themselves, wherever the memory is. So only the launches of one call can clash.
    fn check_locks(&self, launches: &[Launch<'_>]) -> Result<(), Error> {
        let platform = self[0].platform();
        let locks = launches.iter().flat_map(|launch| {
            launch.call.arguments.lenders.iter().filter_map(move |(name, lender)| match lender {
                Lender::Buffer(region)
                    if region.needs_native_atomics
                        && ptr::eq(region.devices, platform.devices()) =>
                {
                    Some((launch, name, region))
                }
                _ => None,
            })
        });
        let locks: Vec<_> = locks.filter(|(launch, ..)| launch.grid.blocks().count() > 0).collect();
        for &(launch, name, region) in &locks {
            let (user, home, ours) = (launch.device, region.device, region.addresses());
            let is_shared = locks.iter().any(|(other, _, theirs)| {
                let theirs = theirs.addresses();
                other.device != user && theirs.start.max(ours.start) < theirs.end.min(ours.end)
            });
            if is_shared && user != home && !platform.system_atomics(user, home) {
                let message = format!(
                    "`{name}` may hold a lock, and several devices would use it at once, but {} has \
                     no native atomics on the memory of {}. Give each device its own, or launch on \
                     one at a time",
                    self[user], self[home]
                );
                return Err(Error::invalid(message).in_kernel(launch.call.entry()));
            }
        }
        Ok(())
    }

    /// Waits for every launch so far on every device.
    ///
    /// # Errors
    ///
    /// If one has failed on a GPU.
    pub fn synchronize(&self) -> Result<(), Error> {
        self.iter().try_for_each(Executor::synchronize)
    }
}

impl Deref for Devices {
    type Target = [Executor];

    fn deref(&self) -> &[Executor] {
        &self.0
    }
}
