//! Timing contenders in turn, and the inputs that they share.

use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, anyhow, ensure};

/// Does the work once, and returns its cost.
pub(crate) type Contender<'a> = &'a mut dyn FnMut() -> Result<f64>;

/// Each contender's cost in each repeat.
///
/// They take turns, and each repeat starts with another, so that a drifting clock rate or a busy
/// neighbour costs all the same.
pub(crate) fn in_turn<const N: usize>(
    repeats: usize,
    contenders: [Contender<'_>; N],
) -> Result<[Vec<f64>; N]> {
    let costs = rotate(repeats, N, |index| contenders[index]())?;
    Ok(costs.try_into().expect("there is a list for each contender"))
}

/// [`in_turn`] for the contenders `0..count`.
pub(crate) fn rotate(
    repeats: usize,
    count: usize,
    mut cost_of: impl FnMut(usize) -> Result<f64>,
) -> Result<Vec<Vec<f64>>> {
    let mut costs = vec![Vec::new(); count];
    for repeat in 0..repeats {
        for index in (0..count).map(|turn| (repeat + turn) % count) {
            costs[index].push(cost_of(index)?);
        }
    }
    Ok(costs)
}

/// The nanoseconds that `work` takes for each of its items, and its result.
pub(crate) fn per_item<T>(items: usize, work: impl FnOnce() -> T) -> (f64, T) {
    let start = Instant::now();
    let result = work();
    (start.elapsed().as_secs_f64() * 1e9 / items as f64, result)
}

/// Runs a program that prints `N` numbers.
pub(crate) fn numbers_from<const N: usize>(program: &mut Command) -> Result<[f64; N]> {
    let output = program.output()?;
    let errors = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{program:?} failed ({}):\n{errors}", output.status);
    let printed = String::from_utf8_lossy(&output.stdout);
    let numbers: Vec<_> = printed.split_whitespace().map(str::parse).collect::<Result<_, _>>()?;
    numbers.try_into().map_err(|_| anyhow!("{program:?} printed `{printed}`"))
}

/// Runs one of this program's hidden tasks in a process of its own.
pub(crate) fn run_again<const N: usize>(task: &str, numbers: &[usize]) -> Result<[f64; N]> {
    let numbers = numbers.iter().map(usize::to_string);
    numbers_from(Command::new(std::env::current_exe()?).arg(task).args(numbers))
}

/// This process's peak resident memory.
pub(crate) fn peak_mebibytes() -> Result<f64> {
    let peak = system_fact("/proc/self/status", "VmHWM").context("no /proc/self/status")?;
    Ok(peak.trim_end_matches(" kB").parse::<f64>()? / 1024.0)
}

/// Keys, and how often each occurs.
#[derive(Debug)]
pub(crate) struct Keys {
    pub(crate) keys: Vec<u32>,
    pub(crate) counts: Vec<u32>,
}

impl Keys {
    pub(crate) fn uniform(items: usize, bins: usize) -> Self {
        let mut rng = fastrand::Rng::with_seed(1);
        Self::counted((0..items).map(|_| rng.u32(..bins as u32)).collect(), bins)
    }

    pub(crate) fn counted(keys: Vec<u32>, bins: usize) -> Self {
        let mut counts = vec![0; bins];
        keys.iter().for_each(|&key| counts[key as usize] += 1);
        Self { keys, counts }
    }

    /// Fails unless these are the keys' counts, so that no wrong answer is ever timed.
    pub(crate) fn check(&self, counts: &[u32]) -> Result<()> {
        ensure!(counts == self.counts, "a histogram gave wrong counts");
        Ok(())
    }
}

/// The processor's name, where the system tells it.
pub(crate) fn processor() -> String {
    let name = system_fact("/proc/cpuinfo", "model name");
    name.unwrap_or_else(|| std::env::consts::ARCH.into())
}

/// The value of a `name: value` line in one of Linux's files of facts.
pub(crate) fn system_fact(file: &str, name: &str) -> Option<String> {
    let text = std::fs::read_to_string(file).ok()?;
    let line = text.lines().find(|line| line.starts_with(name))?;
    Some(line.split_once(':')?.1.trim().into())
}
