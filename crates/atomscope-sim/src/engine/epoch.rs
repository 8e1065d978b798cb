//! Drops what is kept for each old operation, in a machine that is never at rest.
//!
//! Once the host has waited for an operation, all that it queues follows that. So when the work
//! that was queued until then has ended too, the operation precedes every access that is to come.

use super::Scheduler;
use crate::{Event, Stream};

/// The fewest operations that are dropped together.
const OPERATIONS: usize = 1024;

/// Operations that have ended, on their way to being dropped.
#[derive(Debug)]
pub(super) struct Epoch {
    /// The first operation that is not among them.
    end: u32,
    /// How far each stream had got.
    reached: Vec<Event>,
    /// The last operation of each stream, while the host has not waited for it.
    unawaited: Vec<(Stream, u32)>,
    /// What had been queued when the host had waited for all those, while it has not ended.
    unfinished: Option<Vec<Event>>,
}

impl Scheduler {
    /// Comes after each wait of the host that leaves other work behind.
    pub(super) fn age(&mut self) {
        let streams = &mut self.streams;
        let Some(epoch) = &mut self.epoch else {
            let all = self.world.ledger.operations();
            let end = self.launches.first().map_or(all.end, |launch| launch.grid.operation);
            if (end - all.start) as usize >= OPERATIONS.max(streams.used().len()) {
                let (reached, unawaited) = streams.progress();
                self.epoch = Some(Epoch { end, reached, unawaited, unfinished: None });
            }
            return;
        };
        while epoch
            .unawaited
            .pop_if(|&mut (stream, last)| streams.host_follows(stream, last))
            .is_some()
        {}
        if !epoch.unawaited.is_empty() {
            return;
        }
        let unfinished = epoch.unfinished.get_or_insert_with(|| {
            streams.used().iter().filter_map(|&stream| streams.record(stream).ok()).collect()
        });
        while unfinished.pop_if(|event| streams.has_passed(*event)).is_some() {}
        if unfinished.is_empty() {
            epoch.reached.iter().for_each(|&event| streams.drop_marks(event));
            self.world.ledger.settle_before(epoch.end);
            self.world.reporter.settle_before(epoch.end);
            self.epoch = None;
        }
    }
}
