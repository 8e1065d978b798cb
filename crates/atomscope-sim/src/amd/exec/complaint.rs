//! What a wave has to report, before it is known which threads its lanes are.

use std::fmt;

use crate::amd::dispatch::{Dispatch, unflatten};
use crate::amd::program::LANES;
use crate::{Finding, FindingKind, Place, Thread};

#[derive(Debug)]
pub(in crate::amd) struct Complaint {
    kind: FindingKind,
    message: String,
    /// What was done, by which instruction and lane.
    places: Vec<(String, usize, usize)>,
    reason: String,
    remedy: &'static str,
}

impl Complaint {
    pub(in crate::amd) fn new(kind: FindingKind, message: String) -> Box<Self> {
        Box::new(Self { kind, message, places: Vec::new(), reason: String::new(), remedy: "" })
    }

    pub(in crate::amd) fn at(
        mut self: Box<Self>,
        action: &str,
        at: usize,
        lane: usize,
    ) -> Box<Self> {
        self.places.push((action.into(), at, lane));
        self
    }

    pub(in crate::amd) fn why(mut self: Box<Self>, reason: impl Into<String>) -> Box<Self> {
        self.reason = reason.into();
        self
    }

    pub(in crate::amd) fn mend(mut self: Box<Self>, remedy: &'static str) -> Box<Self> {
        self.remedy = remedy;
        self
    }

    pub(in crate::amd) fn into_finding(
        self,
        dispatch: &Dispatch,
        block: [u32; 3],
        wave: usize,
        seed: u64,
    ) -> Finding {
        let module = &dispatch.module;
        let place = |(action, at, lane): (String, usize, usize)| {
            let thread = unflatten((wave * LANES + lane) as u64, dispatch.shape.block);
            Place {
                action,
                kernel: dispatch.kernel.clone(),
                thread: Some(Thread { device: module.device, block, thread }),
                ptx_line: 0,
                instruction: module.code.quote(module.program.instructions[at].offset),
                sources: Vec::new(),
            }
        };
        let Self { kind, message, places, reason, remedy } = self;
        let places = places.into_iter().map(place).collect();
        Finding { kind, message, places, reason, remedy: remedy.into(), seed, choices: None }
    }
}

/// Shows a mask as `lane 3` or `lanes 0-4, 9`.
pub(in crate::amd) struct Lanes(pub u64);

impl fmt::Display for Lanes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const MOST_RUNS: usize = 4;
        f.write_str(if self.0.count_ones() == 1 { "lane" } else { "lanes" })?;
        let mut left = self.0;
        for run in 0..MOST_RUNS {
            if left == 0 {
                return Ok(());
            }
            let first = left.trailing_zeros();
            let last = first + (left >> first).trailing_ones() - 1;
            write!(f, "{} {first}", if run == 0 { "" } else { "," })?;
            if last > first {
                write!(f, "-{last}")?;
            }
            left &= u64::MAX << last << 1;
        }
        if left == 0 { Ok(()) } else { write!(f, " and {} more", left.count_ones()) }
    }
}
