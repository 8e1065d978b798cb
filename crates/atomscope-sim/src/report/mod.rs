//! Turns what the machine notices into findings that a person can act on.

mod place;
mod race;
mod reads;
mod unordered;

use std::fmt::Debug;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

pub use self::reads::Reads;
use crate::model::{SiteId, Stamp, ThreadId};
use crate::{Error, Finding, FindingKind, Place, Thread};

/// The most findings, and notes, that wait for the host to take them. One that ends a launch is
/// kept even so.
const MAX_FINDINGS: usize = 200;
/// How many calls a place names.
const MAX_CALLERS: usize = 16;

/// An instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Spot {
    pub function: usize,
    pub pc: u32,
}

/// A kernel, in any instruction set.
pub(crate) trait Code: Debug {
    /// Describes an instruction, given with the calls that led to it. It names no thread.
    fn place(&self, spots: &[Spot]) -> Place;
    /// The scope of an access, as its author wrote it.
    fn scope_name(&self, spot: Spot) -> &'static str;
    /// Whether a load's value serves only as a compare-and-swap's first guess.
    fn only_seeds_a_swap(&self, spot: Spot) -> bool;
    /// Whether it is one half of a load, some arithmetic and a store back.
    fn is_half_an_update(&self, spot: Spot) -> bool;
    /// Whether a loop waits on the value that it reads.
    fn is_polled(&self, spot: Spot) -> bool;
    /// Whether a block's barrier can come after one instruction and before another.
    fn has_barrier_between(&self, first: Spot, second: Spot) -> bool;
    /// A Release write that comes before this one, if nothing releases after it.
    fn early_release(&self, spot: Spot) -> Option<Spot>;
}

/// How a launch numbers its threads.
pub(crate) trait Threads: Debug {
    fn thread(&self, id: ThreadId) -> Thread;
    /// Whether the launch may start before the kernel ahead of it has ended.
    fn is_dependent(&self) -> bool;
}

/// An instruction, and then the calls that led to it.
#[derive(Debug)]
struct Site {
    code: Rc<dyn Code>,
    spots: Vec<Spot>,
}

/// What an operation's number stands for.
#[derive(Debug)]
pub(crate) enum Operation {
    Launch(Rc<dyn Threads>),
    /// A "copy" or a "fill".
    Transfer(&'static str),
}

/// The words of a finding.
#[derive(Debug)]
pub(crate) struct Complaint {
    message: String,
    reason: String,
    remedy: String,
}

impl Complaint {
    pub(crate) fn new(
        message: impl Into<String>,
        reason: impl Into<String>,
        remedy: impl Into<String>,
    ) -> Self {
        Self { message: message.into(), reason: reason.into(), remedy: remedy.into() }
    }
}

/// Findings and notes, taken out of a [`Reporter`].
#[derive(Debug, Default)]
pub(crate) struct Reports {
    pub findings: Vec<Finding>,
    pub notes: Vec<Finding>,
    pub reads: Option<Reads>,
}

impl Reports {
    pub(crate) fn all_mut(&mut self) -> impl Iterator<Item = &mut Finding> {
        self.findings.iter_mut().chain(&mut self.notes)
    }

    pub(crate) fn merge(&mut self, other: Self) {
        match (&mut self.reads, other.reads) {
            (Some(own), Some(later)) => own.append(later),
            (own, later) => *own = own.take().or(later),
        }
        other.findings.into_iter().for_each(|finding| add_new(&mut self.findings, finding));
        other.notes.into_iter().for_each(|note| add_new(&mut self.notes, note));
    }
}

#[derive(Debug, Default)]
pub(crate) struct Reporter {
    pub seed: u64,
    pub findings: Vec<Finding>,
    pub notes: Vec<Finding>,
    /// Set while reads are recorded.
    pub reads: Option<Reads>,
    /// Whether a finding was left out for want of room.
    pub has_overflowed: bool,
    /// From number 1, but for as many as are `settled`.
    operations: Vec<Operation>,
    settled: usize,
    sites: Vec<Site>,
    /// By kernel, instruction and chain of calls.
    site_ids: FxHashMap<(*const (), Spot, u64), SiteId>,
    reported: FxHashSet<(FindingKind, SiteId)>,
}

impl Reporter {
    pub(crate) fn new(seed: u64) -> Self {
        Self { seed, ..Self::default() }
    }

    /// Takes all that was reported, which may then be reported again.
    pub(crate) fn take(&mut self) -> Reports {
        self.reported.clear();
        Reports {
            findings: std::mem::take(&mut self.findings),
            notes: std::mem::take(&mut self.notes),
            reads: self.reads.as_mut().map(std::mem::take),
        }
    }

    pub(crate) fn put(&mut self, reports: Reports) {
        let mut all = self.take();
        all.merge(reports);
        (self.findings, self.notes, self.reads) = (all.findings, all.notes, all.reads);
    }

    /// Drops the numbers of operations and sites, which no record may hold any more.
    pub(crate) fn forget_places(&mut self) {
        self.operations.clear();
        self.settled = 0;
        self.sites.clear();
        self.reads.iter_mut().for_each(|reads| reads.places.clear());
        self.site_ids.clear();
        self.reported.clear();
    }

    /// Says what the operation that was numbered last is.
    pub(crate) fn add_operation(&mut self, operation: Operation) {
        self.operations.push(operation);
    }

    /// Drops the operations before `first`, with which nothing can race any more.
    pub(crate) fn settle_before(&mut self, first: u32) {
        self.operations.drain(..first as usize - 1 - self.settled);
        self.settled = first as usize - 1;
    }

    fn operation(&self, thread: ThreadId) -> &Operation {
        &self.operations[thread.operation() as usize - 1 - self.settled]
    }

    /// Numbers an instruction. `path` tells chains of calls apart, and `trail` lists this one.
    #[inline]
    pub(crate) fn site<I: Iterator<Item = Spot>>(
        &mut self,
        kernel: &Rc<impl Code + 'static>,
        spot: Spot,
        path: u64,
        trail: impl FnOnce() -> I,
    ) -> SiteId {
        *self.site_ids.entry((Rc::as_ptr(kernel).cast(), spot, path)).or_insert_with(|| {
            // Past half a million sites a report may name the wrong line, but races are still
            // found.
            if self.sites.len() < Stamp::MAX_SITES {
                self.sites.push(Site {
                    code: kernel.clone(),
                    spots: trail().take(MAX_CALLERS).collect(),
                });
            }
            self.sites.len() as SiteId - 1
        })
    }

    /// Whether a site has not yet had a finding of this kind. It then counts as having had one.
    pub(crate) fn is_first(&mut self, kind: FindingKind, site: SiteId) -> bool {
        let is_first = self.reported.insert((kind, site));
        self.has_overflowed |= is_first && self.findings.len() >= MAX_FINDINGS;
        is_first && self.findings.len() < MAX_FINDINGS
    }

    fn finding(&self, kind: FindingKind, complaint: Complaint, places: Vec<Place>) -> Finding {
        let Complaint { message, reason, remedy } = complaint;
        Finding { kind, message, places, reason, remedy, seed: self.seed, choices: None }
    }

    pub(crate) fn add(&mut self, kind: FindingKind, complaint: Complaint, places: Vec<Place>) {
        let finding = self.finding(kind, complaint, places);
        add_new(&mut self.findings, finding);
    }

    pub(crate) fn note(&mut self, kind: FindingKind, complaint: Complaint, places: Vec<Place>) {
        let note = self.finding(kind, complaint, places);
        add_new(&mut self.notes, note);
    }

    /// Adds a finding that ends the launch.
    pub(crate) fn fault(
        &mut self,
        kind: FindingKind,
        complaint: Complaint,
        places: Vec<Place>,
    ) -> Error {
        let finding = self.finding(kind, complaint, places);
        add_new(&mut self.findings, finding.clone());
        Error::Fault(Box::new(finding))
    }
}

fn add_new(list: &mut Vec<Finding>, finding: Finding) {
    if !list.iter().any(|other| other.is_same_as(&finding)) {
        list.push(finding);
    }
}
