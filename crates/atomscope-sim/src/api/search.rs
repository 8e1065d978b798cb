//! The settings of an exhaustive search, and what it comes to.

use std::fmt;

/// The settings of [`Machine::start_search`](crate::Machine::start_search). Start from
/// [`Search::default`] and set fields.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Search {
    /// The most steps for the whole search: one for each instruction of each thread, and more for
    /// the checks on accesses that contend. The default is 500 million.
    pub step_limit: u64,
    /// Whether to stop at the first execution that has a finding. The default is `false`.
    pub stop_at_finding: bool,
    /// The [choices](crate::Finding::choices) of one execution, to run only that.
    pub replay: Option<String>,
}

impl Default for Search {
    fn default() -> Self {
        Self { step_limit: 500_000_000, stop_at_finding: false, replay: None }
    }
}

/// How much a search visited. `Display` says so in one line.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Coverage {
    /// Whether it visited every execution that the memory model allows, for these inputs and
    /// launches.
    pub exhaustive: bool,
    /// The executions that ran to an end, good or bad, in all launches.
    pub executions: u64,
    /// The runs that were given up: a read waited for a write that never came, or a spin would only
    /// have gone round again.
    pub abandoned: u64,
    /// The distinct final states of memory.
    pub outcomes: u64,
    /// The steps taken, as [`Search::step_limit`] counts them.
    pub steps: u64,
    /// Why it is not exhaustive, in words.
    pub forgot: Vec<String>,
}

impl fmt::Display for Coverage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let s = |count| if count == 1 { "" } else { "s" };
        let Self { executions, outcomes, .. } = *self;
        let visited = format!(
            "{executions} execution{} with {outcomes} outcome{}",
            s(executions),
            s(outcomes)
        );
        if self.exhaustive {
            write!(f, "the memory model allows {visited}, and the search visited all")
        } else {
            write!(f, "the search visited {visited}, and is no proof: {}", self.forgot.join("; "))
        }
    }
}

/// The final state that a search has put in memory.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Outcome {
    /// How many executions end in it.
    pub executions: u64,
    /// What [`Search::replay`] takes to run one of them.
    pub choices: String,
}
