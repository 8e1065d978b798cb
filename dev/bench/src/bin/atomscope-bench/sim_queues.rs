//! What checking costs a program with very many allocations, streams or launches.

use anyhow::{Result, ensure};
use atomscope_sim::{Config, Launch, Machine, ModuleId, Stream, Work};

use crate::Size;
use crate::report::{Row, Target};
use crate::sim_waits::module;
use crate::timing::{in_turn, peak_mebibytes, per_item, run_again};

/// A machine whose kernel counts its threads in a buffer.
struct Counting {
    machine: Machine,
    module: ModuleId,
}

impl Counting {
    const THREADS: u32 = 32;

    fn new(races: bool) -> Result<Self> {
        let mut config = Config::default();
        config.races = races;
        let mut machine = Machine::new(config)?;
        Ok(Self { module: machine.load(0, &module("red.add.u32 [%m], 1;")?)?, machine })
    }

    fn launch(&mut self, stream: Stream, buffer: u64) -> Result<()> {
        let launch = Launch::new([1; 3], [Self::THREADS, 1, 1]);
        Ok(self.machine.launch(stream, self.module, "k", &launch, &buffer.to_le_bytes())?)
    }

    /// Fails unless each buffer has had so many launches.
    fn check(&mut self, buffers: &[u64], launches: usize) -> Result<()> {
        for &buffer in buffers {
            let mut count = [0; 4];
            self.machine.read(buffer, &mut count)?;
            ensure!(
                u32::from_le_bytes(count) == Self::THREADS * launches as u32,
                "a count is wrong"
            );
        }
        ensure!(self.machine.take_findings().is_empty(), "launches that count had a finding");
        Ok(())
    }
}

/// The cost of each of `count` launches that have a buffer of their own, and perhaps a stream.
fn cost(count: usize, has_own_stream: bool, races: bool) -> Result<f64> {
    let mut counting = Counting::new(races)?;
    let (shared, mut buffers) = (counting.machine.create_stream(0)?, Vec::new());
    let (cost, ended) = per_item(count, || {
        for _ in 0..count {
            let stream = if has_own_stream { counting.machine.create_stream(0)? } else { shared };
            buffers.push(counting.machine.alloc(0, 4)?);
            counting.launch(stream, buffers[buffers.len() - 1])?;
        }
        anyhow::Ok(counting.machine.synchronize(Work::All)?)
    });
    ended.and_then(|()| counting.check(&buffers, 1)).map(|()| cost)
}

/// Launches on two streams, of which the host waits only for the older. They have a process to
/// themselves, so that its peak memory is their own.
#[derive(Clone, Copy, Debug, clap::Args)]
pub(crate) struct Busy {
    launches: usize,
}

impl Busy {
    /// Prints the process's peak resident memory in MiB.
    pub(crate) fn run_here(self) -> Result<()> {
        let mut counting = Counting::new(true)?;
        let machine = &mut counting.machine;
        let streams = [machine.create_stream(0)?, machine.create_stream(0)?];
        let buffers = [machine.alloc(0, 4)?, machine.alloc(0, 4)?];
        for _ in 0..self.launches / 2 {
            for (stream, buffer) in streams.into_iter().zip(buffers) {
                counting.machine.synchronize(stream)?;
                counting.machine.keep_event_times([]);
                counting.launch(stream, buffer)?;
            }
        }
        counting.machine.synchronize(Work::All)?;
        counting.check(&buffers, self.launches / 2)?;
        println!("{}", peak_mebibytes()?);
        Ok(())
    }
}

pub(crate) fn rows(Size { repeats, .. }: Size) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for (what, count, has_own_stream) in [("allocations", 9500, false), ("streams", 4000, true)] {
        let [unchecked, checked, tenth] = in_turn(
            repeats,
            [
                &mut || cost(count, has_own_stream, false),
                &mut || cost(count, has_own_stream, true),
                &mut || cost(count / 10, has_own_stream, true),
            ],
        )?;
        let name = format!("{count} {what}, checked");
        let row = |peer, most| Row::new(&name, "ns/launch", &checked, peer, Target::AtMost(most));
        rows.extend([row(("checks off", &unchecked), 10.0), row(("a tenth as many", &tenth), 1.5)]);
    }
    if cfg!(target_os = "linux") {
        let peak = |launches| run_again("busy", &[launches]).map(|[peak]| peak);
        let [all, tenth] = in_turn(repeats, [&mut || peak(100_000), &mut || peak(10_000)])?;
        let (name, peer) = ("Memory, 100000 launches, never idle", ("a tenth as many", &tenth[..]));
        rows.push(Row::new(name, "MiB", &all, peer, Target::AtMost(1.2)));
    }
    Ok(rows)
}
