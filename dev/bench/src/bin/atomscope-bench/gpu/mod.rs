//! The speed on a GPU, beside CUDA's built-ins, libcu++ and CUB.
//!
//! [`prepare`] compiles the PTX, and the rest needs only that and a driver. On a simulated driver
//! the same kernels run at small sizes and their results are checked, but no time is reported.

mod device;
mod helpers;
mod operations;
mod scans;
mod twins;

use std::path::Path;
use std::{fmt, fs};

use anyhow::{Context, Result};
use clap::ValueEnum;
use rayon::prelude::*;

use self::device::{Comparison, Gpu, OPERATION_ARCHS, PEER_ARCHS, ptx_file};
use crate::code::source;
use crate::journal::Journal;
use crate::report::{Row, Section};

/// The peers of whole kernels: each module's name and its CUDA C++.
const PEERS: &[(&str, &str)] = &[
    ("peers", include_str!("peers.cu")),
    ("twins", crate::code::twins::CUDA),
    ("scans", crate::code::scans::CUDA),
];

/// The comparisons, in two parts, so that a short run has those that matter most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub(crate) enum Group {
    Headline,
    Operations,
}

impl Group {
    /// From the most valuable.
    pub(crate) fn comparisons(self) -> Vec<Comparison> {
        let is_headline = self == Self::Headline;
        let mut all = Vec::new();
        if is_headline {
            all.extend(helpers::comparisons());
            all.extend(twins::comparisons());
            all.extend(scans::comparisons());
        }
        all.extend(operations::comparisons(is_headline));
        all
    }
}

impl fmt::Display for Group {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// Compiles the benchmark's PTX for every architecture into `directory`.
pub(crate) fn prepare(directory: &Path) -> Result<()> {
    prepare_headline(directory, &OPERATION_ARCHS, &PEER_ARCHS)?;
    operations::prepare(directory, false, &OPERATION_ARCHS)
}

fn prepare_headline(directory: &Path, archs: &[u32], peers: &[u32]) -> Result<()> {
    fs::create_dir_all(directory)
        .with_context(|| format!("cannot make {}", directory.display()))?;
    operations::prepare(directory, true, archs)?;
    let jobs: Vec<_> =
        PEERS.iter().flat_map(|peer| peers.iter().map(move |a| (peer, *a))).collect();
    jobs.into_par_iter().try_for_each(|((name, cuda), arch)| {
        Ok(fs::write(ptx_file(directory, name, arch), source::nvcc(cuda, arch))?)
    })
}

/// Runs everything that [`prepare`] put in `directory`, on the first GPU.
pub(crate) fn section(directory: &Path, repeats: usize) -> Result<Section> {
    let gpu = Gpu::open(directory, repeats)?;
    let mut rows = Vec::new();
    for comparison in Group::value_variants().iter().flat_map(|group| group.comparisons()) {
        let measured = gpu.measure(&comparison).context(comparison.name)?;
        // A later failure must not lose these.
        measured.iter().for_each(|row| eprintln!("{row}"));
        rows.extend(measured);
    }
    Ok(Section { title: "GPU", setting: gpu.setting(), rows })
}

/// Goes on from the first comparison that the journal lacks, and enters each as it ends. Returns
/// `false` at the first that fails, since a fault leaves the device useless to this process.
pub(crate) fn resume(group: Group, ptx: &Path, journal: &Journal, repeats: usize) -> Result<bool> {
    let (gpu, done) = (Gpu::open(ptx, repeats)?, journal.len()?);
    if done == 0 {
        println!("{}\n\n{}", gpu.setting(), Row::HEAD);
    }
    for comparison in group.comparisons().iter().skip(done) {
        match gpu.measure(comparison) {
            Ok(rows) => {
                rows.iter().for_each(|row| println!("{row}"));
                journal.measured(&comparison.name, &gpu.setting(), &rows)?;
            }
            Err(error) => {
                println!("FAILED {}: {error:#}", comparison.name);
                journal.failed(&comparison.name, &format!("{error:#}"))?;
                return Ok(false);
            }
        }
    }
    Ok(true)
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    #[atomscope_testkit::needs(device, cuda_tools, gpu)]
    #[test]
    fn a_wrong_result_costs_one_comparison_and_figures_come_only_from_hardware_on_gpu() {
        let directory = tempfile::tempdir().unwrap();
        let (directory, gpu) = (directory.path(), Gpu::open(directory.path(), 1).unwrap());
        let archs = [gpu.arch(&OPERATION_ARCHS).unwrap(), gpu.arch(&PEER_ARCHS).unwrap()];
        prepare_headline(directory, &archs[..1], &archs[1..]).unwrap();
        // Now libcu++'s side of the 8-bit scatter does nothing.
        let peers = ptx_file(directory, "peers", archs[1]);
        let mut ptx = fs::read_to_string(&peers).unwrap();
        let entry = ptx.find(".entry scatter_u8(").unwrap();
        ptx.insert_str(entry + ptx[entry..].find('{').unwrap() + 1, "ret;");
        fs::write(peers, ptx).unwrap();

        let file = directory.join("journal");
        let journal = Journal::create(&file).unwrap();
        assert!(!resume(Group::Headline, directory, &journal, 1).unwrap());
        assert!(resume(Group::Headline, directory, &journal, 1).unwrap());

        let text = fs::read_to_string(file).unwrap();
        let entries = text.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        let (failed, measured): (Vec<_>, Vec<_>) = entries.partition(|e| e["failed"].is_string());
        let failed: Vec<_> = failed.iter().map(|entry| &entry["failed"]).collect();
        assert_eq!(failed, ["a scatter of u8 gave a wrong sum"]);
        assert_eq!(measured.len() + 1, Group::Headline.comparisons().len());
        for entry in measured {
            assert_eq!(entry["rows"][0].is_object(), gpu.is_real(), "{entry}");
            assert_eq!(entry["setting"].to_string().contains("NOT MEASURED"), !gpu.is_real());
        }
    }
}
