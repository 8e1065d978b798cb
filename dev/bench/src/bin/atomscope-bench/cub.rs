//! How long `atomscope run` takes to check CUB's algorithms.

use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};
use atomscope_testkit::programs::{self, CUB_ALGORITHMS};

use crate::report::{Row, Section, Target};
use crate::timing::processor;

const ITEMS: &str = "30000";
const BUDGET_SECONDS: f64 = 5.0;

/// `command` is an optimised `atomscope`.
pub(crate) fn section(command: &Path, repeats: usize) -> Result<Section> {
    let (program, repeats) = (programs::cub(), repeats.min(3));
    let row = |algorithm| {
        let seconds = |_| {
            let (mut run, start) = (Command::new(command), Instant::now());
            let output = run.args(["run", "--"]).arg(&program).args([algorithm, ITEMS]).output()?;
            let errors = String::from_utf8_lossy(&output.stderr);
            ensure!(output.status.success(), "{run:?} failed ({}):\n{errors}", output.status);
            Ok(start.elapsed().as_secs_f64())
        };
        let seconds = (0..repeats).map(seconds).collect::<Result<Vec<_>>>()?;
        let budget = ("5 seconds", &vec![BUDGET_SECONDS; repeats][..]);
        Ok(Row::new(format!("CUB's {algorithm}"), "s/run", &seconds, budget, Target::AtMost(1.0)))
    };
    let setting = format!(
        "{}. The whole of `atomscope run`, with races checked, on {ITEMS} `u32` items; median of \
         {repeats} repeats.",
        processor()
    );
    let rows = CUB_ALGORITHMS.into_iter().map(row).collect::<Result<_>>()?;
    Ok(Section { title: "CUB", setting, rows })
}
