//! Chooses the checks, runs them, and gathers the report.

mod alone;
mod amd;
mod bench;
mod built;
mod case;
mod column;
mod contended;
mod floats;
mod history;
mod litmus;
mod record;
mod report;

pub use column::Column;
pub use record::Record;
pub use report::{Mismatch, Report, Verdict};

use atomscope::emit::{self, Operation, Order, Request, Scope, Space, Type};
use atomscope_kernel::{Executor, Place, Target};
use bench::Bench;
use built::Built;
use case::{ALL, AMD, Case, Memory};
use column::{Code, Source};
use litmus::Litmus;
use rayon::prelude::*;
use std::{
    fmt,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

/// Why the suite could not run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The host was given as the device.
    #[error("parity compares the host with a device: run it on `sim` or `gpu`")]
    NoDevice,
    /// The architecture is too old or unknown.
    #[error(transparent)]
    Architecture(#[from] emit::Error),
    /// The device could not be opened, or did not load the code.
    #[error(transparent)]
    Device(#[from] atomscope_kernel::Error),
    /// The suite was built without code for this AMD architecture.
    #[error("parity has no code for {target}: {reason}")]
    #[non_exhaustive]
    NoCode {
        /// The architecture.
        target: Target,
        /// Why not, with the remedy.
        reason: String,
    },
    /// A record was asked of an AMD GPU.
    #[error("a record is of the emitter's PTX, which only NVIDIA's GPUs run: run `parity` instead")]
    NoRecords,
    /// The filter, which this holds, selects nothing.
    #[error(
        "no case matches `{0}`: each of its words must be part of a name such as `fetch_add u32 relaxed device global`"
    )]
    NoCases(String),
}

/// The settings of a run.
#[derive(Clone, Debug)]
#[must_use]
pub struct Suite {
    place: Option<Place>,
    target: Option<Target>,
    filter: String,
    seed: u64,
    tamper: fn(String) -> String,
    tamper_object: fn(&mut [u8]),
}

/// One thing to check in each column, or on the host.
enum Check {
    Alone(&'static Case, Memory),
    Contended(&'static Case, Memory),
    Host(&'static Case),
    Litmus(Litmus),
}

impl Suite {
    /// Every check, with seed 0, on the GPU if there is one and else on the simulator.
    pub fn new() -> Self {
        Self {
            place: None,
            target: None,
            filter: String::new(),
            seed: 0,
            tamper: |ptx| ptx,
            tamper_object: |_| {},
        }
    }

    /// Sets where the device code runs.
    pub fn on(self, place: Place) -> Self {
        Self { place: Some(place), ..self }
    }

    /// Sets the architecture, as 90 for sm_90. The default is the GPU's, or sm_90 on the simulator.
    pub fn arch(self, arch: u32) -> Self {
        self.target(Target::Sm(arch))
    }

    /// Sets the architecture, of either vendor. AMD's needs a build with `ATOMSCOPE_AMD`.
    pub fn target(self, target: Target) -> Self {
        Self { target: Some(target), ..self }
    }

    /// Keeps the checks whose name contains each word of `filter`.
    pub fn filter(self, filter: impl Into<String>) -> Self {
        Self { filter: filter.into(), ..self }
    }

    /// Sets the seed of the random inputs and of the simulator's schedules.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Edits each column's PTX before it runs, to show that the suite can fail.
    #[doc(hidden)]
    pub fn tamper(self, tamper: fn(String) -> String) -> Self {
        Self { tamper, ..self }
    }

    /// The same for an AMD code object.
    #[doc(hidden)]
    pub fn tamper_object(self, tamper_object: fn(&mut [u8])) -> Self {
        Self { tamper_object, ..self }
    }

    /// Runs the checks. After each it tells `progress` how many are done, and of how many.
    ///
    /// # Errors
    ///
    /// If nothing could run. A mismatch is not an error, but part of the report.
    pub fn run(&self, progress: impl Fn(usize, usize) + Sync) -> Result<Report, Error> {
        let (place, target) = self.choose()?;
        let capability = if let Target::Sm(arch) = target { Some(arch) } else { None };
        let arch = capability.unwrap_or(AMD);
        let bench = Bench::new(place, target)?;
        let checks = self.checks(arch, bench.is_embedded())?;
        let mut report = Report {
            device: bench.executor().info().clone(),
            target,
            arch,
            seed: self.seed,
            columns: Vec::new(),
            skipped: Vec::new(),
            cases: 0,
            litmus_cases: 0,
            mismatches: Vec::new(),
            operations: Vec::new(),
            types: Vec::new(),
            verdicts: Default::default(),
        };
        let mut sources = vec![Source::Emitter];
        match capability.map(Built::for_arch) {
            None => {
                let object = amd::Object::load(bench.executor(), target, self.tamper_object)?;
                sources = vec![Source::Amd(object)];
            }
            Some(Ok(built)) => sources.insert(0, Source::Rustc(built)),
            Some(Err(reason)) => report.skipped.push((Column::Rustc, reason.into())),
        }
        report.columns = sources.iter().map(Source::column).collect();
        for case in checks.iter().map(Check::subject) {
            report
                .note(case, if case.is_refused(arch) { Verdict::Refused } else { Verdict::NotRun });
        }

        let batches = batches(&checks, &sources, arch);
        let (done, total) =
            (AtomicUsize::new(0), batches.iter().map(|(_, batch)| batch.len()).sum());
        let run = |(source, batch): &(&Source, Vec<&Check>)| {
            let bench = Bench::new(place, target)?;
            let code = source.code(arch, batch.iter().flat_map(|check| check.cases()), self.tamper);
            bench.load(&code)?;
            let results = batch.iter().map(|check| check.run(&bench, &code, self.seed));
            Ok(results.inspect(|_| progress(done.fetch_add(1, Relaxed) + 1, total)).collect())
        };
        let results = batches.par_iter().map(run).collect::<Result<Vec<Vec<_>>, Error>>()?;
        for (check, mismatch) in batches.iter().flat_map(|(_, batch)| batch).zip(results.concat()) {
            report.cases += 1;
            report.litmus_cases += usize::from(matches!(check, Check::Litmus(_)));
            report.note(
                check.subject(),
                if mismatch.is_some() { Verdict::Differs } else { Verdict::Agrees },
            );
            report.mismatches.extend(mismatch);
        }
        Ok(report)
    }

    fn choose(&self) -> Result<(Place, Target), Error> {
        let gpu = match self.place {
            Some(Place::Sim) => None,
            Some(Place::Gpu) => Some(Executor::gpu(0)?),
            Some(_) => return Err(Error::NoDevice),
            // An AMD GPU is taken only when it is asked for.
            None => Executor::gpu(0).ok().filter(|gpu| match self.target {
                Some(Target::Gfx(_)) => gpu.info().target() == self.target,
                _ => gpu.info().capability.is_some(),
            }),
        };
        let own = gpu.as_ref().and_then(|gpu| gpu.info().target());
        let target = self.target.or(own).unwrap_or(Target::Sm(90));
        if let Target::Sm(arch) = target {
            Request::new(Operation::Load, Type::U32, Order::Relaxed, Scope::Device)
                .arch(arch)
                .lowering()?;
        }
        Ok((if gpu.is_some() { Place::Gpu } else { Place::Sim }, target))
    }

    fn checks(&self, arch: u32, is_embedded: bool) -> Result<Vec<Check>, Error> {
        let mut checks = Vec::new();
        for case in &*ALL {
            for &memory in case.memories() {
                checks.push(Check::Alone(case, memory));
                checks.extend(
                    contended::applies(case, memory).then_some(Check::Contended(case, memory)),
                );
            }
            let on_threads =
                contended::applies(case, Memory::Global) && case.space != Space::Shared;
            checks.extend(on_threads.then_some(Check::Host(case)));
        }
        checks.extend(litmus::all(arch, is_embedded).into_iter().map(Check::Litmus));

        let filter = self.filter.to_lowercase();
        checks.retain(|check| {
            let name = check.to_string().to_lowercase();
            filter.split_whitespace().all(|word| name.contains(word))
        });
        if checks.is_empty() { Err(Error::NoCases(self.filter.clone())) } else { Ok(checks) }
    }
}

/// The checks that each column can run, in batches that each get a module. The first column also
/// takes the checks on the host.
fn batches<'a>(
    checks: &'a [Check],
    sources: &'a [Source],
    arch: u32,
) -> Vec<(&'a Source, Vec<&'a Check>)> {
    const BATCH: usize = 256;
    let can_run = |source: &Source, check: &Check| check.cases().all(|case| source.has(case, arch));
    let mut batches = Vec::new();
    for (index, source) in sources.iter().enumerate() {
        let is_ours = |check: &&Check| {
            can_run(source, check) && (index == 0 || !matches!(check, Check::Host(_)))
        };
        let ours: Vec<_> = checks.iter().filter(is_ours).collect();
        batches.extend(ours.chunks(BATCH).map(|batch| (source, batch.to_vec())));
    }
    batches
}

impl Default for Suite {
    fn default() -> Self {
        Self::new()
    }
}

impl Check {
    /// The call that the check is about.
    fn subject(&self) -> &'static Case {
        match self {
            Self::Alone(case, _) | Self::Contended(case, _) | Self::Host(case) => case,
            Self::Litmus(test) => test.subject(),
        }
    }

    /// Every call that it makes.
    fn cases(&self) -> impl Iterator<Item = &'static Case> {
        let litmus = if let Self::Litmus(test) = self { Some(test.cases()) } else { None };
        litmus.into_iter().flatten().chain([self.subject()])
    }

    fn run(&self, bench: &Bench, code: &Code, seed: u64) -> Option<Mismatch> {
        let (result, code) = match *self {
            Self::Alone(case, memory) => {
                (alone::check(bench, code, case, memory, seed), Some(code))
            }
            Self::Contended(case, memory) => {
                (contended::check(bench, code, case, memory, seed), Some(code))
            }
            Self::Host(case) => (contended::check_host(case, seed), None),
            Self::Litmus(ref test) => (test.check(bench, code, seed), Some(code)),
        };
        let report::Fault { inputs, expected, found } = result.err()?;
        let (column, ptx) =
            (code.map(|code| code.column), code.map(|code| code.ptx(self.subject())));
        Some(Mismatch {
            case: self.to_string(),
            column,
            inputs,
            expected,
            found,
            ptx: ptx.unwrap_or_default(),
            seed,
        })
    }
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (case, how, memory) = match self {
            Self::Alone(case, memory) => (case, "alone", memory),
            Self::Contended(case, memory) => (case, "contended", memory),
            Self::Host(case) => return write!(f, "{case}, contended on the host"),
            Self::Litmus(test) => return test.fmt(f),
        };
        write!(f, "{case}, {how}")?;
        match (case.space, memory) {
            (Space::Generic, Memory::Global) => f.write_str(" in global memory"),
            (Space::Generic, Memory::Shared) => f.write_str(" in shared memory"),
            (Space::Generic, Memory::Stack) => f.write_str(" on the stack"),
            _ => Ok(()),
        }
    }
}
