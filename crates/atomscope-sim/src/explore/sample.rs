//! Runs a small launch as one execution graph, taken at random.
//!
//! The scheduler executes each thread in order, so it cannot let a read take a write from the
//! future. A graph can, but runs lane by lane. So it gets one seed in four, of small launches.

use super::run::{Ending, Runner, apply};
use crate::engine::Scheduler;
use crate::memory::{Bytes, Region};
use crate::model::graph::{Graph, Path};
use crate::{Error, FindingKind, Work};

const MAX_THREADS: u32 = 256;
/// After this many steps the launch is left to the scheduler.
const BUDGET: u64 = 60_000;
/// The most reads that are made to wait for a later write.
const DELAYS: u32 = 3;

/// Runs the queued work to its end if that suits and takes at most `steps`,
/// and else does nothing and returns `None`.
pub(crate) fn sample(
    scheduler: &mut Scheduler,
    work: Work,
    steps: u64,
) -> Option<Result<(), Error>> {
    let world = &scheduler.world;
    if !world.config.races || world.config.seed % 4 != 3 {
        return None;
    }
    let launches = scheduler.lone_launches(work)?;
    let (mut threads, mut blocks) = (0, 0);
    for (_, queued) in &launches {
        let shape = &queued.shape;
        blocks = blocks.max(shape.clusters() * shape.cluster_blocks());
        threads += shape.threads();
        if queued.kernel.is_lockstep() {
            return None;
        }
    }
    let is_plain =
        |region: &Region| matches!(region.bytes, Bytes::Owned(_)) && region.written.is_none();
    if threads > MAX_THREADS.into()
        || blocks > world.config.resident_blocks
        || world.config.step_limit.min(steps) < BUDGET
        || !world.memory.regions().all(is_plain)
    {
        return None;
    }

    let mut random = scheduler.world.rng.fork();
    let graph = Graph::new(Path::sampled(random.fork()), BUDGET);
    let mut runner = Runner::new(scheduler, launches, graph).ok()?;
    let (counters, mut last, mut delays) = (runner.world.counters, None, random.u32(..=DELAYS));
    loop {
        runner.report_afresh();
        let changes = match runner.run().ok()? {
            _ if runner.solo().graph.is_spent() || !runner.solo().doubts.is_empty() => return None,
            Ending::Finished(changes) => Some(Some(changes)),
            Ending::Failed => Some(None),
            Ending::Abandoned => None,
            _ => return None,
        };
        let world = &mut *runner.world;
        if let Some(changes) = changes {
            let output = std::mem::take(&mut world.output);
            last = Some((changes, world.reporter.take(), output, world.counters.since(counters)));
        }
        if last.is_some() && delays == 0 {
            break;
        }
        delays = delays.saturating_sub(1);
        if !runner.solo().graph.path.delay_one() {
            break;
        }
    }
    drop(runner);

    let (changes, reports, output, counters) = last?;
    let fault = reports.findings.iter().rfind(|finding| finding.kind.can_end_a_run()).cloned();
    // The host may yet end a wait, so the scheduler is left to say what is stuck.
    if fault.as_ref().is_some_and(|fault| fault.kind == FindingKind::Deadlock) {
        return None;
    }
    let world = &mut scheduler.world;
    world.reporter.put(reports);
    world.output += &output;
    world.counters.add(counters);
    apply(world, changes.as_deref().unwrap_or_default());
    scheduler.rest();
    Some(fault.filter(|_| changes.is_none()).map_or(Ok(()), |f| Err(Error::Fault(Box::new(f)))))
}
