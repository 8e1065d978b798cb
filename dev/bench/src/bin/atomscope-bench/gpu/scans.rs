//! The ready-made scan and select, beside CUB's.

use anyhow::Result;

use super::device::{Comparison, Gpu, PEER_ARCHS};
use crate::code::scans::Job;
use crate::report::{Row, Target};
use crate::timing::rotate;

pub(super) fn comparisons() -> [Comparison; 2] {
    [
        Comparison::new("scan", |gpu| compare(gpu, false)),
        Comparison::new("select", |gpu| compare(gpu, true)),
    ]
}

fn compare(gpu: &Gpu, is_select: bool) -> Result<[Row; 1]> {
    let (cub, len) = (gpu.load("scans", &PEER_ARCHS)?, gpu.size(1 << 26, 1 << 13) + 3);
    let mut job = Job::new(&gpu.exec, &cub, is_select, len)?;
    // The first run of each side compiles it, and is not timed.
    [true, false]
        .into_iter()
        .try_for_each(|is_ours| job.run(is_ours).and_then(|()| job.check()))?;
    let costs = rotate(gpu.repeats, 2, |side| {
        let seconds = gpu.time(|| job.run(side == 0))?;
        job.check().map(|()| seconds * 1e12 / len as f64)
    })?;
    Ok([Row::new(job.name(), "ps/item", &costs[0], ("CUB", &costs[1]), Target::AtLeast(0.95))])
}
