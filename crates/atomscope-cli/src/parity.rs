//! `atomscope parity`: runs the differential suite and prints its report.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use atomscope_kernel::{Place, Target};
use atomscope_parity::{Report, Suite, Verdict};
use serde_json::json;

use crate::Status;
use crate::output::{bad, good, progress};

/// The rest are only counted, unless the output is JSON.
const MISMATCHES_SHOWN: usize = 10;

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:\n  atomscope parity\n  \
                        atomscope parity --on sim --arch sm_75 --filter 'fetch_max f32'")]
pub(crate) struct Args {
    /// Where the device code runs [default: the GPU if there is one]
    #[arg(long, value_parser = ["gpu", "sim"])]
    on: Option<String>,
    /// The architecture to test, such as sm_75 or gfx942 [default: the GPU's, or sm_90]
    #[arg(long, value_parser = target)]
    arch: Option<Target>,
    /// Run only the cases whose name contains each of these words
    #[arg(long, value_name = "TEXT")]
    filter: Option<String>,
    /// The seed of the random inputs and the schedules
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

fn target(name: &str) -> Result<Target, String> {
    if name.starts_with("gfx") {
        return name.parse().map_err(|error: atomscope_kernel::Error| error.to_string());
    }
    crate::arch::parse(name).map(Target::Sm).map_err(|error| error.to_string())
}

pub(crate) fn run(args: &Args) -> anyhow::Result<Status> {
    let mut suite = Suite::new().seed(args.seed).filter(args.filter.clone().unwrap_or_default());
    if let Some(place) = &args.on {
        suite = suite.on(place.parse()?);
    }
    if let Some(arch) = args.arch {
        suite = suite.target(arch);
    }

    let (bar, fifths) = (progress(0), AtomicUsize::new(0));
    let report = suite.run(|done, total| {
        bar.set_length(total as u64);
        bar.inc(1);
        let fifth = 5 * done / total;
        if bar.is_hidden() && fifths.fetch_max(fifth, Relaxed) < fifth {
            errln!("parity: {done} of {total} cases");
        }
    });
    bar.finish_and_clear();
    let report = report?;

    for (column, reason) in &report.skipped {
        errln!("warning: the {column} column did not run: {reason}");
    }
    anyhow::ensure!(
        report.cases > 0,
        "none of the cases that match could run: {} refuses them, or their column is missing. \
         Widen --filter or raise --arch",
        report.target
    );
    if args.json {
        print_json(&report)
    } else {
        print_text(&report)
    }
    Ok(if report.mismatches.is_empty() { Status::Clean } else { Status::Findings })
}

fn print_json(report: &Report) {
    let mismatches = report.mismatches.iter().map(|mismatch| {
        json!({
            "case": mismatch.case,
            "column": mismatch.column.map_or("host".to_owned(), |column| column.to_string()),
            "inputs": mismatch.inputs,
            "expected": mismatch.expected,
            "found": mismatch.found,
            "ptx": mismatch.ptx,
            "seed": mismatch.seed,
        })
    });
    let skipped = report.skipped.iter();
    let skipped =
        skipped.map(|(column, reason)| json!({"column": column.to_string(), "reason": reason}));
    let object = json!({
        "device": report.device.place.to_string(),
        "device_name": report.device.name,
        "arch": report.target.to_string(),
        "seed": report.seed,
        "columns": report.columns.iter().map(ToString::to_string).collect::<Vec<_>>(),
        "skipped_columns": skipped.collect::<Vec<_>>(),
        "cases": report.cases,
        "litmus_cases": report.litmus_cases,
        "mismatches": mismatches.collect::<Vec<_>>(),
    });
    outln!("{object}");
}

fn print_text(report: &Report) {
    for mismatch in report.mismatches.iter().take(MISMATCHES_SHOWN) {
        outln!("{}: {mismatch}\n", bad("mismatch"));
    }
    if let hidden @ 1.. = report.mismatches.len().saturating_sub(MISMATCHES_SHOWN) {
        outln!("{hidden} more mismatches are not shown: use --filter or --json.\n");
    }
    // In bands, to fit a terminal.
    report.types.chunks(15).for_each(|types| print_table(report, types));
    outln!("ok: agrees   FAIL: differs   n/a: refused on this architecture   -: not run\n");

    let columns: Vec<_> = report.columns.iter().map(ToString::to_string).collect();
    let hardware = if report.device.place == Place::Gpu { "" } else { ", not on a GPU" };
    outln!("Ran on {}{hardware}, with code for {}.", report.device, report.target);
    outln!("Device columns: {}. Seed: {}.", columns.join(" and "), report.seed);
    let verdict = match report.mismatches.len() {
        0 => good("no mismatch"),
        1 => bad("1 mismatch"),
        count => bad(format!("{count} mismatches")),
    };
    outln!("{} cases, {} of them litmus tests: {verdict}.", report.cases, report.litmus_cases);
}

fn print_table(report: &Report, types: &[&str]) {
    let first = report.operations.iter().map(|name| name.len()).max().unwrap_or(0);
    let width = |ty: &str| ty.len().max(4);
    let heads: String = types.iter().map(|ty| format!(" {ty:>0$}", width(ty))).collect();
    outln!("{:first$}{heads}", "");
    for operation in &report.operations {
        let cell = |ty: &&str| {
            let pad = |text: &str| format!(" {text:>0$}", width(ty));
            match report.verdict(operation, ty) {
                Some(Verdict::Agrees) => good(pad("ok")),
                Some(Verdict::Differs) => bad(pad("FAIL")),
                Some(Verdict::Refused) => pad("n/a"),
                Some(_) => pad("-"),
                None => pad(""),
            }
        };
        let cells: String = types.iter().map(cell).collect();
        if !cells.trim().is_empty() {
            outln!("{operation:first$}{}", cells.trim_end());
        }
    }
    outln!();
}
