//! Walks the whole tree of a graph's choices, depth first.

use std::collections::hash_map::Entry;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::run::{Changes, Ending, Runner};
use crate::model::graph::{MAX_ACCESSES, Path, Stop};
use crate::report::Reports;
use crate::{Counters, Coverage, Error, Finding, Search};

/// The most changed bytes that the outcomes of one search may hold together.
const MAX_CHANGES: usize = 1 << 26;

/// One final state of some launches.
#[derive(Debug)]
pub(super) struct State {
    pub changes: Rc<Changes>,
    pub executions: u64,
    /// Those of the first of them.
    pub choices: String,
    pub output: String,
    pub counters: Counters,
}

/// What the executions of some launches come to.
#[derive(Debug, Default)]
pub(super) struct Results {
    pub states: Vec<State>,
    pub reports: Reports,
    /// The first finding that ended an execution.
    pub fault: Option<Finding>,
}

pub(super) fn forget(coverage: &mut Coverage, what: impl Into<String>) {
    let what = what.into();
    if !coverage.forgot.contains(&what) {
        coverage.forgot.push(what);
    }
}

/// Visits each execution, or under a replay the one. `before` are the choices of earlier launches.
pub(super) fn walk(
    runner: &mut Runner<'_>,
    search: &Search,
    before: &str,
    coverage: &mut Coverage,
) -> Result<Results, Error> {
    let (mut results, start) = (Results::default(), coverage.clone());
    let (mut indices, mut held) = (FxHashMap::<Rc<Changes>, usize>::default(), 0);
    let (first, counters) = (runner.solo().graph.path.clone(), runner.world.counters);
    loop {
        let ending = match runner.run()? {
            _ if runner.solo().graph.is_spent() => Ending::OutOfSteps,
            ending => ending,
        };
        let mut reports = runner.world.reporter.take();
        let choices = format!("{before}{}", runner.solo().graph.path);
        let world = &mut *runner.world;
        reports.all_mut().for_each(|finding| finding.choices = Some(choices.clone()));
        let (mut limit, mut starts_again) = (None, false);
        match ending {
            Ending::Finished(changes) => {
                coverage.executions += 1;
                match indices.entry(Rc::new(changes)) {
                    Entry::Occupied(entry) => results.states[*entry.get()].executions += 1,
                    Entry::Vacant(entry) => {
                        held += entry.key().len() + 16;
                        results.states.push(State {
                            changes: entry.key().clone(),
                            executions: 1,
                            choices,
                            output: std::mem::take(&mut world.output),
                            counters: world.counters.since(counters),
                        });
                        entry.insert(results.states.len() - 1);
                    }
                }
                limit = (held > MAX_CHANGES).then(|| "its outcomes filled their memory".into());
            }
            Ending::Failed => {
                coverage.executions += 1;
                let fault = reports.findings.iter().rfind(|finding| finding.kind.can_end_a_run());
                results.fault = results.fault.or(fault.cloned());
            }
            Ending::Abandoned | Ending::Stopped(Stop::Impossible) => coverage.abandoned += 1,
            Ending::Stopped(Stop::StartAgain) => starts_again = true,
            Ending::Stopped(Stop::Crowded) => {
                coverage.abandoned += 1;
                let what = format!(
                    "runs were cut short where more than {MAX_ACCESSES} accesses contended for one \
                     location; use fewer threads, and waits that only read"
                );
                forget(coverage, what);
            }
            Ending::OutOfSteps => {
                reports = Reports::default();
                limit = Some(format!("it stopped at its limit of {} steps", search.step_limit));
            }
            Ending::OutOfMemory => limit = Some("one execution filled its memory".into()),
        }
        results.reports.merge(reports);

        let graph = &mut runner.solo().graph;
        graph.note_accesses();
        if search.replay.is_some() && !starts_again && !graph.path.was_followed() {
            return Err(misfit());
        }
        if limit.is_none() && !starts_again && (search.replay.is_some() || !graph.path.advance()) {
            let has_failed = search.stop_at_finding && !results.reports.findings.is_empty();
            if search.replay.is_some() || !graph.needs_more_laps() {
                break;
            }
            starts_again = !has_failed;
        }
        if starts_again {
            let abandoned = coverage.abandoned + coverage.executions - start.executions + 1;
            *coverage = Coverage { abandoned, ..start.clone() };
            (results, held) = Default::default();
            indices.clear();
            graph.path = first.clone();
            runner.report_afresh();
        }
        if search.stop_at_finding && !results.reports.findings.is_empty() {
            limit = Some("it stopped at its first finding".into());
        }
        if let Some(limit) = limit {
            forget(coverage, limit);
            break;
        }
    }
    runner.solo().doubts.iter().for_each(|&doubt| forget(coverage, doubt));
    coverage.steps += runner.solo().graph.work();
    Ok(results)
}

/// The path of each launch of a replay.
pub(super) fn parse(choices: &str) -> Result<Vec<Path>, Error> {
    choices.trim().split('/').map(Path::parse).collect::<Option<_>>().ok_or_else(|| {
        Error::InvalidValue(format!(
            "`{choices}` are not the choices of an execution; copy them from a report, as in `3:1,7:w`"
        ))
    })
}

pub(super) fn misfit() -> Error {
    Error::InvalidValue(
        "the choices to replay are not those of an execution; use the same code, launch and \
         arguments as the search that gave them"
            .into(),
    )
}
