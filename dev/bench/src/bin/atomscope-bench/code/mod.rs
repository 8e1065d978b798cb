//! What can be counted in place of timed: instructions on either side, and atomics issued.

pub(crate) mod amd;
mod assembly;
pub(crate) mod cell;
mod contention;
mod listing;
mod sass;
pub(crate) mod scans;
pub(crate) mod source;
mod traffic;
pub(crate) mod twins;

use anyhow::Result;
use atomscope_kernel::{Checking, Executor, Simulator};

use crate::report::Section;

/// The architecture whose SASS is counted.
const ARCH: u32 = 90;

/// A scan's counts include its polls, and so depend on the schedule. Its rows are medians of these.
const SEEDS: [u64; 5] = [0, 1, 2, 3, 4];

/// With the checker, a schedule also delays writes and parts lanes on purpose, which multiplies polls.
fn unchecked() -> Result<Executor> {
    Ok(Simulator::new().checking(Checking::NoRaces).executor()?)
}

pub(crate) fn section() -> Result<Section> {
    let mut rows = sass::rows(&sass::measure(ARCH)?);
    rows.extend(twins::rows()?);
    rows.extend(amd::twins::rows()?);
    rows.extend(amd::rows()?);
    rows.extend(contention::rows()?);
    rows.extend(scans::rows()?);
    rows.extend(traffic::rows()?);
    rows.push(assembly::row()?);
    let setting = format!(
        "SASS for sm_{ARCH} unless a row says otherwise, atomics counted by the simulator, and \
         assembly for {}. Nothing is timed.",
        std::env::consts::ARCH
    );
    Ok(Section { title: "Code", setting, rows })
}
