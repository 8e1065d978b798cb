//! What a machine has found, and the names that it uses to say so.

use super::Machine;
use crate::memory::Purpose;
use crate::model::Loss;
use crate::{Array, Counters, Error, Event, Finding, Reads};

impl Machine {
    /// Gives the allocation that starts at `address` a name for reports, such as "argument 2".
    ///
    /// # Errors
    ///
    /// If no allocation starts there.
    pub fn set_name(&mut self, address: u64, name: &str) -> Result<(), Error> {
        if let Purpose::Buffer(own) = &mut self.scheduler.world.memory.starting_at(address)?.purpose
        {
            *own = Some(name.into());
        }
        Ok(())
    }

    /// Has reports of races name these arrays and their elements, in place of the device's last.
    ///
    /// `global` are in global memory, and `shared` in the dynamic shared memory of each block that
    /// runs on the device.
    pub fn name_arrays(&mut self, device: u32, global: Vec<Array>, shared: Vec<Array>) {
        self.scheduler.world.memory.arrays.insert(device, (global, shared));
    }

    /// The findings since the last call: one for each pair of places.
    pub fn take_findings(&mut self) -> Vec<Finding> {
        std::mem::take(&mut self.scheduler.world.reporter.findings)
    }

    /// What is worth a look since the last call, though working code has it too: plain writes of one
    /// same value, a plain load that only seeds a compare-and-swap, lanes that count on being in
    /// step, and a block that waits for a later one.
    pub fn take_notes(&mut self) -> Vec<Finding> {
        std::mem::take(&mut self.scheduler.world.reporter.notes)
    }

    /// What kernels have printed since the last call.
    pub fn take_output(&mut self) -> String {
        std::mem::take(&mut self.scheduler.world.output)
    }

    /// What has been executed so far.
    pub fn counters(&self) -> Counters {
        self.scheduler.world.counters
    }

    /// The history that the checker has dropped since the last call, and that a check may have
    /// needed, in words. If it is empty, each race of these runs was reported.
    pub fn take_forgotten(&mut self) -> Vec<String> {
        let world = &mut self.scheduler.world;
        let mut losses = std::mem::take(&mut world.ledger.losses);
        losses.add_if(std::mem::take(&mut world.reporter.has_overflowed), Loss::Findings);
        losses.words(&world.ledger.limits)
    }

    /// Lets the machine drop the [time](Self::event_time) of each event that has passed, but for
    /// these, so that it does not grow with each command. Any other may then get a later time.
    /// Most calls return at once.
    pub fn keep_event_times(&mut self, events: impl IntoIterator<Item = Event>) {
        self.scheduler.streams.keep_times(events.into_iter());
    }

    /// Starts to record what threads read, for [`take_reads`](Self::take_reads). It is slow.
    pub fn record_reads(&mut self) {
        self.scheduler.world.reporter.reads = Some(Reads::default());
    }

    /// Ends the record of reads. Under a search, use it on a replay.
    pub fn take_reads(&mut self) -> Reads {
        let mut reads = self.scheduler.world.reporter.reads.take().unwrap_or_default();
        (reads.seed, reads.choices) =
            (self.config().seed, self.outcome().map(|outcome| outcome.choices));
        reads
    }
}
