//! What the runs found, as text or as JSON.

use std::cmp::Reverse;
use std::collections::HashMap;

use anyhow::{Result, ensure};
use atomscope_sim::{Coverage, Entry, Finding, Place};
use serde_json::{Value, json};

use super::argument::{Arguments, Buffer};
use super::options::Args;
use crate::output;

/// How many outcomes, and values of a buffer, the text shows. JSON has all.
const SHOWN_OUTCOMES: usize = 8;
const SHOWN_VALUES: usize = 32;

/// The final bytes of each buffer.
type State = Vec<Vec<u8>>;

/// What one run gave.
#[derive(Debug)]
pub(super) struct Run {
    /// `None` if a finding ended it.
    pub state: Result<Option<State>>,
    pub findings: Vec<Finding>,
    pub notes: Vec<Finding>,
    pub forgot: Vec<String>,
    pub output: String,
}

/// What replays a run.
#[derive(Clone, Debug)]
pub(super) enum Origin {
    Seed(u64),
    Choices(String),
}

#[derive(Clone, Debug)]
struct Tally {
    count: u64,
    /// The first run that ended so, and how many other outcomes came before it.
    origin: Origin,
    rank: usize,
}

#[derive(Debug)]
pub(super) struct Summary<'a> {
    entry: &'a Entry,
    buffers: &'a [Buffer],
    args: &'a Args,
    findings: Vec<Finding>,
    notes: Vec<Finding>,
    /// What the first run printed.
    output: Option<String>,
    outcomes: HashMap<State, Tally>,
    forgot: Vec<String>,
    /// Set after a search.
    coverage: Option<Coverage>,
}

impl<'a> Summary<'a> {
    pub(super) fn new(entry: &'a Entry, arguments: &'a Arguments, args: &'a Args) -> Self {
        let (findings, notes, output, outcomes, forgot, coverage) = Default::default();
        Self {
            entry,
            buffers: &arguments.buffers,
            args,
            findings,
            notes,
            output,
            outcomes,
            forgot,
            coverage,
        }
    }

    pub(super) fn findings(&self) -> &[Finding] {
        &self.findings
    }

    pub(super) fn add_finding(&mut self, finding: Finding) {
        self.findings.push(finding);
    }

    pub(super) fn set_coverage(&mut self, coverage: Coverage) {
        self.forgot.clone_from(&coverage.forgot);
        self.coverage = Some(coverage);
    }

    pub(super) fn is_short_of_a_proof(&self) -> bool {
        self.args.replay.is_none() && self.coverage.as_ref().is_some_and(|c| !c.exhaustive)
    }

    /// The runs that gave the two commonest outcomes.
    pub(super) fn two_outcomes(&self) -> Option<[Origin; 2]> {
        let outcomes = self.outcomes();
        Some(outcomes.first_chunk::<2>()?.map(|(_, tally)| tally.origin.clone()))
    }

    /// Counts a run `count` times.
    pub(super) fn add(&mut self, run: Run, origin: Origin, count: u64) -> Result<()> {
        self.output.get_or_insert(run.output);
        for what in run.forgot {
            if !self.forgot.contains(&what) {
                self.forgot.push(what);
            }
        }
        for (all, new) in [(&mut self.findings, run.findings), (&mut self.notes, run.notes)] {
            for finding in new {
                if !all.iter().any(|other| other.is_same_as(&finding)) {
                    all.push(finding);
                }
            }
        }
        let (Some(state), rank) = (run.state?, self.outcomes.len()) else { return Ok(()) };
        self.outcomes.entry(state).or_insert(Tally { count: 0, origin, rank }).count += count;
        let each: u64 = self.buffers.iter().map(|buffer| buffer.len).sum();
        ensure!(
            each.saturating_mul(self.outcomes.len() as u64) <= self.args.max_memory.max(1 << 30),
            "the {} distinct outcomes pass the memory limit; use fewer runs, or raise --max-memory",
            self.outcomes.len()
        );
        Ok(())
    }

    /// The commonest first.
    fn outcomes(&self) -> Vec<(&State, &Tally)> {
        let mut outcomes: Vec<_> = self.outcomes.iter().collect();
        outcomes.sort_by_key(|(_, tally)| (Reverse(tally.count), tally.rank));
        outcomes
    }

    fn finished(&self) -> u64 {
        self.outcomes.values().map(|tally| tally.count).sum()
    }

    pub(super) fn print_text(&self) {
        if let Some(printed) = self.output.as_deref().filter(|printed| !printed.is_empty()) {
            outln!("{}\n", printed.strip_suffix('\n').unwrap_or(printed));
        }
        for finding in &self.findings {
            let text = finding.to_string();
            let (kind, rest) = text.split_at(finding.kind.name().len());
            outln!("{}{rest}\n", output::bad(kind));
        }
        self.notes.iter().for_each(|note| outln!("note, not a finding: {note}\n"));
        if !self.buffers.is_empty() {
            self.print_outcomes();
        }

        let verdict = match self.findings.len() {
            0 => output::good("no findings"),
            count => output::bad(counted(count as u64, "finding")),
        };
        let (name, runs) = (self.entry.name(), self.runs());
        let mut line = match &self.coverage {
            Some(_) if self.args.replay.is_some() => {
                format!("{verdict} in a replay of `{name}` on the simulator")
            }
            Some(coverage) => format!(
                "{verdict} in `{name}` on the simulator, for these arguments and this launch: {coverage}"
            ),
            None => format!("{verdict} in {} of `{name}` on the simulator", counted(runs, "run")),
        };
        if self.finished() < runs {
            line += &format!("; {} did not finish", runs - self.finished());
        }
        if self.coverage.is_none() && !self.forgot.is_empty() {
            line += &format!("; the checker forgot {}", self.forgot.join("; and "));
        }
        outln!("{line}{}", if self.args.no_races { "; races were not checked" } else { "" });
    }

    fn runs(&self) -> u64 {
        self.coverage.as_ref().map_or(self.args.runs, |coverage| coverage.executions)
    }

    fn print_outcomes(&self) {
        let outcomes = self.outcomes();
        for (state, Tally { count, origin, .. }) in outcomes.iter().take(SHOWN_OUTCOMES) {
            match origin {
                Origin::Seed(seed) => {
                    outln!("outcome of {}, such as seed {seed}:", counted(*count, "run"))
                }
                Origin::Choices(choices) => outln!(
                    "outcome of {}, such as choices {choices}:",
                    counted(*count, "execution")
                ),
            }
            for (Buffer { number, element, .. }, bytes) in self.buffers.iter().zip(*state) {
                let values = bytes.chunks(element.size());
                let (len, shown) =
                    (values.len(), values.take(SHOWN_VALUES).map(|value| element.show(value)));
                let more = if len > SHOWN_VALUES { ", ..." } else { "" };
                outln!(
                    "  argument {number}: {element}[{len}] = {}{more}",
                    shown.collect::<Vec<_>>().join(", ")
                );
            }
            outln!();
        }
        if outcomes.len() > SHOWN_OUTCOMES {
            outln!(
                "{} not shown; --json has all\n",
                counted((outcomes.len() - SHOWN_OUTCOMES) as u64, "rarer outcome")
            );
        }
    }

    pub(super) fn print_json(&self) {
        let rest = json!({
            "device": "sim",
            "entry": self.entry.name(),
            "runs": self.runs(),
            "exhaustive": self.coverage.as_ref().is_some_and(|coverage| coverage.exhaustive),
            "forgot": self.forgot,
            "finished": self.finished(),
            "findings": self.findings.iter().map(finding_json).collect::<Value>(),
            "notes": self.notes.iter().map(finding_json).collect::<Value>(),
            "output": self.output,
        });
        // The outcomes are written as text: a `Value` for each element would take many times the
        // buffers' memory, hold no 128-bit integer, and show an f32 with an f64's digits.
        let mut text = rest.to_string();
        text.pop();
        text += r#","outcomes":"#;
        push_array(&mut text, self.outcomes(), |text, (state, Tally { count, origin, .. })| {
            let (seed, choices) = match origin {
                Origin::Seed(seed) => (*seed, Value::Null),
                Origin::Choices(choices) => (0, json!(choices)),
            };
            *text += &format!(r#"{{"count":{count},"seed":{seed},"choices":{choices},"buffers":"#);
            push_array(
                text,
                self.buffers.iter().zip(state),
                |text, (Buffer { element, .. }, bytes)| {
                    push_array(text, bytes.chunks(element.size()), |text, value| {
                        let value = element.show(value);
                        let quote = if value.ends_with(char::is_alphabetic) { "\"" } else { "" };
                        text.extend([quote, &value, quote]);
                    });
                },
            );
            text.push('}');
        });
        outln!("{text}}}");
    }
}

fn push_array<T>(
    text: &mut String,
    items: impl IntoIterator<Item = T>,
    push: impl Fn(&mut String, T),
) {
    text.push('[');
    for (index, item) in items.into_iter().enumerate() {
        if index > 0 {
            text.push(',');
        }
        push(text, item);
    }
    text.push(']');
}

fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn finding_json(finding: &Finding) -> Value {
    json!({
        "kind": finding.kind.name(),
        "message": finding.to_string(),
        "summary": finding.message,
        "reason": finding.reason,
        "remedy": finding.remedy,
        "seed": finding.seed,
        "choices": finding.choices,
        "places": finding.places.iter().map(place_json).collect::<Value>(),
    })
}

fn place_json(place: &Place) -> Value {
    json!({
        "action": place.action,
        "kernel": place.kernel,
        "device": place.thread.map(|thread| thread.device),
        "block": place.thread.map(|thread| thread.block),
        "thread": place.thread.map(|thread| thread.thread),
        "ptx_line": place.ptx_line,
        "instruction": place.instruction,
        "source": place.source().map(|source| json!({"file": source.file, "line": source.line, "column": source.column})),
    })
}
