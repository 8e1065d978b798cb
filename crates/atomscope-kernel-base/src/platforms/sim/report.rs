//! Turns what the simulator says into errors.

use std::sync::Mutex;

use atomscope_sim::Error as SimError;

use crate::launch::lock;
use crate::{Checking, Error, ErrorKind, Finding, FindingKind, ThreadId};

/// What becomes of a simulator's findings.
pub(super) struct Findings {
    pub checking: Checking,
    /// What `Checking::Collect` has kept.
    kept: Mutex<Vec<Finding>>,
    notes: Mutex<Vec<Finding>>,
}

impl Findings {
    pub(super) fn new(checking: Checking) -> Self {
        Self { checking, kept: Mutex::default(), notes: Mutex::default() }
    }

    /// The result of a launch that ended so, with these findings.
    pub(super) fn settle(
        &self,
        ended: Result<(), SimError>,
        found: Vec<Finding>,
    ) -> Result<(), Error> {
        if self.checking == Checking::Strict {
            return outcome(ended, found);
        }
        let mut kept = lock(&self.kept);
        for finding in found {
            if !kept.iter().any(|earlier| earlier.is_same_as(&finding)) {
                kept.push(finding);
            }
        }
        outcome(ended, Vec::new())
    }

    /// Keeps the new ones. One that warns of a hang on a GPU is printed too.
    pub(super) fn note(&self, notes: Vec<Finding>) {
        let mut kept = lock(&self.notes);
        for note in notes {
            if !kept.iter().any(|earlier| earlier.is_same_as(&note)) {
                if note.kind == FindingKind::Deadlock {
                    eprintln!("note from the simulator: {note}");
                }
                kept.push(note);
            }
        }
    }

    pub(super) fn take_notes(&self) -> Vec<Finding> {
        std::mem::take(&mut *lock(&self.notes))
    }

    pub(super) fn take(&self) -> Vec<Finding> {
        std::mem::take(&mut *lock(&self.kept))
    }
}

/// A launch fails if it did not run to its end, or if there is a finding.
fn outcome(ended: Result<(), SimError>, mut findings: Vec<Finding>) -> Result<(), Error> {
    match ended {
        Ok(()) if findings.is_empty() => return Ok(()),
        Ok(()) => {}
        Err(SimError::Fault(fault)) => {
            findings.retain(|finding| !finding.is_same_as(&fault));
            findings.insert(0, *fault);
        }
        Err(other) => return Err(Error::from(other).with_findings(findings)),
    }
    Err(from_findings(findings))
}

/// The first finding decides the kind, the kernel and the thread. The text has them all.
fn from_findings(findings: Vec<Finding>) -> Error {
    let first = &findings[0];
    let (kind, verb) = match first.kind {
        FindingKind::Trap => (ErrorKind::Panic, "panicked"),
        FindingKind::Deadlock => (ErrorKind::Deadlock, "cannot go on"),
        _ => (ErrorKind::Finding, "failed a check"),
    };
    let reports: Vec<_> = findings.iter().map(Finding::to_string).collect();
    let replay = match &first.choices {
        Some(choices) => format!("ATOMSCOPE_REPLAY={choices}"),
        None => format!("ATOMSCOPE_SEED={}", first.seed),
    };
    let message = format!("{verb} on the simulator ({replay} replays it)\n{}", reports.join("\n"));
    let mut error = Error::new(kind, message);
    // Of a race's two accesses, the later is the one that went wrong.
    if let Some((place, thread)) = first.places.iter().rev().find_map(|at| Some((at, at.thread?))) {
        let (device, block) = (thread.device as usize, thread.block.into());
        let id = ThreadId { device, block, thread: thread.thread.into() };
        error = error.in_thread(id).in_kernel(&place.kernel);
    }
    error.with_findings(findings)
}

#[doc(hidden)]
impl From<SimError> for Error {
    fn from(error: SimError) -> Self {
        let kind = match error {
            SimError::Fault(finding) => return from_findings(vec![*finding]),
            SimError::OutOfMemory(_) => ErrorKind::OutOfMemory,
            SimError::NewerTarget { .. } => ErrorKind::NoCode,
            SimError::CooperativeTooLarge { .. } | SimError::Limit(_) => ErrorKind::Limit,
            _ => ErrorKind::InvalidArgument,
        };
        Self::new(kind, error.to_string())
    }
}
