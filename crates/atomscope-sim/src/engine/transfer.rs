//! Queued copies and fills. Each happens in one step, as plain accesses by a thread of its own.

use crate::model::{Accessor, Clock, Level, Stamp, ThreadId, Vantage};
use crate::ptx::exec::World;
use crate::report::{Complaint, Operation};
use crate::{Error, FindingKind};

#[derive(Debug)]
pub(crate) enum Transfer {
    Copy { to: u64, from: u64, len: u64 },
    Fill { to: u64, pattern: Vec<u8>, len: u64 },
}

impl Transfer {
    /// `clock` is what precedes it. It fails if its memory was freed while it was queued.
    pub(super) fn run(
        &self,
        world: &mut World,
        thread: ThreadId,
        clock: &Clock,
    ) -> Result<(), Error> {
        let name = if matches!(self, Self::Copy { .. }) { "copy" } else { "fill" };
        world.reporter.add_operation(Operation::Transfer(name));
        // The operation's number stands in for a site, so that each one's races are reported.
        let stamp =
            Stamp::new(thread, 1, thread.operation() % Stamp::MAX_SITES as u32, Level::Thread);
        let freed = |_| {
            Error::InvalidValue(format!(
                "memory was freed before a queued {name} ran; synchronise before freeing it"
            ))
        };
        let (Self::Copy { to, len, .. } | Self::Fill { to, len, .. }) = *self;
        let copied;
        let mut marks = None;
        let pattern = match self {
            Self::Fill { pattern, .. } => pattern,
            &Self::Copy { from, .. } => {
                let (region, range) = world.memory.range(from, len).map_err(freed)?;
                let mut bytes = vec![0; range.len()];
                region.bytes.read(range.start, &mut bytes);
                marks = region.written.as_ref().map(|written| written.part(range.clone()));
                let garbage = region.written.as_ref().and_then(|written| written.garbage_in(range));
                let is_download =
                    world.memory.at_or_before(to).is_some_and(|to| to.device.is_none());
                if let Some((offset, updater)) = garbage.filter(|_| is_download) {
                    let complaint = Complaint::new(
                        format!(
                            "{} reaches the host, though nothing had initialised it",
                            world.memory.describe(region.base, offset)
                        ),
                        "(1) updated memory that is fresh from the driver, which does not clear it",
                        "clear the buffer before the launch",
                    );
                    world.reporter.add(
                        FindingKind::Uninitialized,
                        complaint,
                        vec![updater.clone()],
                    );
                }
                check(world, stamp, clock, from, len).map_err(freed)?;
                copied = bytes;
                &copied
            }
        };
        let (region, range) = world.memory.range_mut(to, len).map_err(freed)?;
        if !range.is_empty() {
            region.overwrite(range.clone(), marks);
            let chunk = pattern.repeat((4096 / pattern.len()).max(1));
            for start in range.clone().step_by(chunk.len()) {
                region.bytes.write(start, &chunk[..chunk.len().min(range.end - start)]);
            }
        }
        check(world, stamp.writing(), clock, to, len)
    }
}

fn check(
    world: &mut World,
    stamp: Stamp,
    clock: &Clock,
    address: u64,
    len: u64,
) -> Result<(), Error> {
    if !world.config.races || len == 0 {
        return Ok(());
    }
    world.memory.checked_mut(address);
    let (region, range) = world.memory.range_mut(address, len)?;
    let mut access =
        Accessor { stamp, clock, vantage: Vantage::default(), ledger: &mut world.ledger };
    region.shadow.transfer(&mut access, range);
    let base = region.base;
    for conflict in std::mem::take(&mut world.ledger.conflicts) {
        world.reporter.race(&conflict, &world.memory.describe(base, conflict.offset), &[]);
    }
    Ok(())
}
