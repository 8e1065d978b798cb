//! The host as a place to run: blocks on rayon, and a block's threads as fibers.
//!
//! A block stays on one OS thread, which is why its shared memory needs no locked instruction.
//! A fiber runs one thread after another until one of them has to wait, so a kernel that never
//! waits is a plain loop.

mod job;
mod scheduler;
mod stacks;
mod watchdog;
mod workers;

use std::alloc::{self, Layout};
use std::ptr;

use crate::launch::platform::{ALIGN, Launch, Location, Platform};
use crate::launch::settings;
use crate::{Call, DeviceInfo, Error, ErrorKind, Grid};

pub(crate) struct Host {
    ranks: Vec<DeviceInfo>,
}

impl Host {
    pub(crate) fn new(ranks: usize, passed_over: Option<String>) -> Self {
        let info = DeviceInfo {
            multiprocessors: rayon_core::current_num_threads(),
            host_atomics: true,
            passed_over,
            ..DeviceInfo::new(crate::Place::Host, "CPU".into())
        };
        Self { ranks: (0..ranks).map(|index| DeviceInfo { index, ..info.clone() }).collect() }
    }
}

fn layout(bytes: usize) -> Option<Layout> {
    Layout::from_size_align(bytes, ALIGN).ok()
}

impl Platform for Host {
    fn devices(&self) -> &[DeviceInfo] {
        &self.ranks
    }

    unsafe fn allocate(&self, _: usize, bytes: usize) -> Result<usize, Error> {
        // SAFETY: the size is not zero.
        let first = layout(bytes).map(|layout| unsafe { alloc::alloc_zeroed(layout) });
        let first = first.filter(|first| !first.is_null());
        first.map(<*mut u8>::expose_provenance).ok_or_else(|| Error::out_of_memory(bytes))
    }

    unsafe fn free(&self, _: usize, address: usize, bytes: usize) {
        let layout = layout(bytes).expect("it was allocated");
        // SAFETY: `allocate` returned it for this layout.
        unsafe { alloc::dealloc(ptr::with_exposed_provenance_mut(address), layout) };
    }

    unsafe fn write(&self, _: usize, address: usize, bytes: &[u8]) -> Result<(), Error> {
        let first = ptr::with_exposed_provenance_mut::<u8>(address);
        // SAFETY: the caller owns that many bytes there.
        unsafe { first.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        Ok(())
    }

    unsafe fn read(&self, _: usize, address: usize, bytes: &mut [u8]) -> Result<(), Error> {
        let first = ptr::with_exposed_provenance::<u8>(address);
        // SAFETY: the caller may read that many bytes there.
        unsafe { first.copy_to_nonoverlapping(bytes.as_mut_ptr(), bytes.len()) };
        Ok(())
    }

    unsafe fn set(&self, _: usize, address: usize, bytes: usize, byte: u8) -> Result<(), Error> {
        // SAFETY: the caller owns that many bytes there.
        unsafe { ptr::with_exposed_provenance_mut::<u8>(address).write_bytes(byte, bytes) };
        Ok(())
    }

    unsafe fn copy(&self, to: Location, from: Location, bytes: usize) -> Result<(), Error> {
        let first = ptr::with_exposed_provenance_mut::<u8>(to.address);
        // SAFETY: the caller owns the one range, may read the other, and keeps them apart.
        unsafe {
            first.copy_from_nonoverlapping(ptr::with_exposed_provenance(from.address), bytes)
        };
        Ok(())
    }

    fn is_host(&self) -> bool {
        true
    }

    fn resident_blocks(&self, _: usize, grid: &Grid, _: &Call<'_>) -> Result<usize, Error> {
        Ok(workers::MAX_RESIDENT / self.ranks.len() / grid.threads().count())
    }

    fn prepare(&self, _: usize, _: &Grid, call: &Call<'_>) -> Result<(), Error> {
        call.host_code().map(drop).ok_or_else(|| {
            let message = "it is only PTX, which the host cannot run: use the simulator or a GPU";
            Error::new(ErrorKind::NoCode, message)
        })
    }

    unsafe fn launch(&self, launches: &mut [Launch<'_>]) -> Result<(), Error> {
        let jobs: Vec<_> = launches.iter().map(job::Job::new).collect();
        workers::run(&jobs, settings::spin_limit()?)
    }
}
