//! What a run found.

use super::{Column, bench::Outcome, case::Case, floats::Format};
use atomscope_kernel::{DeviceInfo, Target};
use std::{collections::HashMap, fmt};

/// The result of a run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    /// Where the device code ran.
    pub device: DeviceInfo,
    /// The architecture that the code was chosen for.
    pub target: Target,
    /// Its compute capability, or 0 for AMD's.
    pub arch: u32,
    /// The seed of the inputs and the schedules.
    pub seed: u64,
    /// The columns that ran.
    pub columns: Vec<Column>,
    /// Each column that did not, with the reason and the remedy.
    pub skipped: Vec<(Column, String)>,
    /// How many checks ran: one for each call, memory, column and kind of check.
    pub cases: usize,
    /// How many of those were litmus tests.
    pub litmus_cases: usize,
    /// The checks that failed.
    pub mismatches: Vec<Mismatch>,
    /// The rows of the table. An operation stands for its three forms.
    pub operations: Vec<&'static str>,
    /// The columns of the table.
    pub types: Vec<&'static str>,
    pub(super) verdicts: HashMap<(&'static str, &'static str), Verdict>,
}

/// How one operation on one type fared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Verdict {
    /// No column that ran has it.
    NotRun,
    /// The architecture has no such atomic, and the call fails to compile.
    Refused,
    /// Every check passed.
    Agrees,
    /// A check failed.
    Differs,
}

impl Report {
    /// One cell of the table, or `None` if there is no such call or the filter left it out.
    pub fn verdict(&self, operation: &str, ty: &str) -> Option<Verdict> {
        let cell = |(&(row, column), &verdict): (&(&str, &str), _)| {
            (row == operation && column == ty).then_some(verdict)
        };
        self.verdicts.iter().find_map(cell)
    }

    /// Puts `verdict` in the case's cell, unless a worse one is there.
    pub(super) fn note(&mut self, case: &Case, verdict: Verdict) {
        let row = case.method.trim_start_matches("fetch_").trim_end_matches("_fetch");
        for (names, name) in [(&mut self.operations, row), (&mut self.types, case.subject)] {
            if !names.contains(&name) {
                names.push(name);
            }
        }
        let cell = self.verdicts.entry((row, case.subject)).or_insert(verdict);
        *cell = verdict.max(*cell);
    }
}

/// A check that failed. `Display` gives all of it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Mismatch {
    /// The call and the check. As a filter, it selects this check.
    pub case: String,
    /// Whose code ran, or `None` for the host's own.
    pub column: Option<Column>,
    /// What the call was given.
    pub inputs: String,
    /// What the host gave, or what the memory model requires.
    pub expected: String,
    /// What the device gave.
    pub found: String,
    /// The call's PTX. On AMD it is empty.
    pub ptx: String,
    /// The seed that replays it.
    pub seed: u64,
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.column {
            Some(column) => writeln!(f, "{}, in the {column} column", self.case)?,
            None => writeln!(f, "{}", self.case)?,
        }
        let parts = [
            ("inputs", &self.inputs),
            ("expected", &self.expected),
            ("found", &self.found),
            ("PTX", &self.ptx),
        ];
        for (label, text) in parts.into_iter().filter(|(_, text)| !text.is_empty()) {
            writeln!(f, "  {label:<9} {}", text.trim_end().replace('\n', "\n            "))?;
        }
        write!(f, "  {:<9} {}", "seed", self.seed)
    }
}

/// The part of a [`Mismatch`] that a check knows.
pub(super) struct Fault {
    pub inputs: String,
    pub expected: String,
    pub found: String,
}

impl Fault {
    /// The outcome of a launch that ended with no finding.
    pub(super) fn unless_clean(
        launch: Result<Outcome, atomscope_kernel::Error>,
    ) -> Result<Outcome, Self> {
        let outcome = launch?;
        if outcome.findings.is_empty() {
            return Ok(outcome);
        }
        Err(Self {
            inputs: String::new(),
            expected: "no finding".into(),
            found: outcome.findings.join("\n"),
        })
    }
}

impl From<atomscope_kernel::Error> for Fault {
    fn from(error: atomscope_kernel::Error) -> Self {
        Self {
            inputs: String::new(),
            expected: "a launch that ends".into(),
            found: error.to_string(),
        }
    }
}

/// A value's bits, and what they mean if they are floats.
pub(super) fn show(case: &Case, bits: u128) -> String {
    let hex = format!("{bits:#0width$x}", width = 2 + 2 * case.size);
    let Some(format) = case.float().map(Format::of) else { return hex };
    let floats: Vec<_> =
        format.split(case.size, bits).map(|one| format!("{:?}", format.decode(one))).collect();
    format!("{hex} ({})", floats.join(", "))
}
