//! `atomscope check`: runs one kernel of a PTX file on the simulator, under many schedules.

mod argument;
mod element;
mod file;
mod kernel;
mod npy;
mod options;
mod runs;
mod summary;

use anyhow::{Result, bail};

use self::argument::Arguments;
pub(crate) use self::options::Args;
use self::runs::Job;
use self::summary::Summary;
use crate::Status;

pub(crate) fn run(args: &Args) -> Result<Status> {
    let (module, entry) = kernel::find(&args.file, args.entry.as_deref())?;
    let arguments = Arguments::parse(&args.arguments, &entry, args.max_memory)?;

    let mut summary = Summary::new(&entry, &arguments, args);
    let job = Job::new(args, &module, &entry, &arguments);
    let mut result =
        if args.searches() { job.search(&mut summary) } else { job.sample(&mut summary) };
    if let Some(runs) = summary.two_outcomes().filter(|_| args.one_outcome && result.is_ok()) {
        result = job.compare(runs).map(|finding| summary.add_finding(finding));
    }
    if let Err(error) = result {
        // What was found may well be why a limit was passed.
        summary.findings().iter().for_each(|finding| errln!("{finding}\n"));
        return Err(error);
    }
    if args.json {
        summary.print_json()
    } else {
        summary.print_text()
    }
    if summary.findings().is_empty() && summary.is_short_of_a_proof() {
        bail!(
            "the search found nothing, but is no proof; see what it forgot, and raise its limit with --max-steps or use fewer threads"
        );
    }
    Ok(if summary.findings().is_empty() { Status::Clean } else { Status::Findings })
}
