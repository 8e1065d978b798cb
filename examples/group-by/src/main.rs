//! Prints `key sum` for each key of a file, by key. A sum is exact, even past 64 bits.

use std::collections::HashMap;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use atomscope_kernel::prelude::*;
use atomscope_patterns::MapBuffer;
use clap::Parser;
use example_group_by::{UNIT, add_by_key};

/// How many lines are in memory at once.
const PART: usize = 1 << 17;

/// Adds up the values of each key.
#[derive(Parser)]
struct Options {
    /// Where to run [default: $ATOMSCOPE_ON, else a GPU if there is one, else the host]
    #[arg(long, value_name = "host|sim|gpu")]
    on: Option<Place>,
    /// Lines of a u64 key and an i64 value
    file: PathBuf,
}

fn main() -> ExitCode {
    match run(&Options::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::from(2)
        }
    }
}

fn run(options: &Options) -> Result<()> {
    let exec = options.on.map_or_else(Executor::auto, Executor::new)?;
    let mut groups = Groups::new(&exec)?;
    example_pairs::read(&options.file, ["key", "value"], |key, value| groups.push(key, value))?;
    let sums = groups.finish()?;
    eprintln!("grouped {} values by {} keys on {exec}", groups.added, sums.len());
    example_pairs::print(sums)
}

/// The sums so far, and the lines that are not yet in them.
struct Groups<'a> {
    exec: &'a Executor,
    units: MapBuffer<u64, i64>,
    rests: MapBuffer<u64, i64>,
    keys: Vec<u64>,
    values: Vec<i64>,
    added: usize,
}

impl<'a> Groups<'a> {
    fn new(exec: &'a Executor) -> Result<Self> {
        let (units, rests) = (MapBuffer::new(exec, 0)?, MapBuffer::new(exec, 0)?);
        Ok(Self { exec, units, rests, keys: Vec::new(), values: Vec::new(), added: 0 })
    }

    fn push(&mut self, key: u64, value: i64) -> Result<()> {
        self.keys.push(key);
        self.values.push(value);
        if self.keys.len() == PART { self.add_part() } else { Ok(()) }
    }

    fn add_part(&mut self) -> Result<()> {
        let Self { exec, units, rests, keys, values, added } = self;
        *added += keys.len();
        ensure!(*added <= 1 << 31, "the sums of over 2^31 lines may not be exact: split the file");
        make_room(rests, keys.len())?;
        make_room(units, values.iter().filter(|&value| value / UNIT != 0).count())?;
        let part = (exec.upload(keys)?, exec.upload(values)?);
        let call = add_by_key(&part.0, &part.1, units.inserting(), rests.inserting());
        exec.launch(exec.strided_grid(keys.len()), call)?;
        keys.clear();
        values.clear();
        Ok(())
    }

    fn finish(&mut self) -> Result<Vec<(u64, i128)>> {
        self.add_part()?;
        let units: HashMap<_, _> = self.units.download()?.into_iter().collect();
        let whole = |key| i128::from(units.get(&key).copied().unwrap_or(0)) * i128::from(UNIT);
        let rests = self.rests.download()?.into_iter();
        let mut sums =
            Vec::from_iter(rests.map(|(key, rest)| (key, whole(key) + i128::from(rest))));
        sums.sort_unstable();
        Ok(sums)
    }
}

/// Grows a map, if need be, so that `more` new keys fit.
fn make_room(map: &mut MapBuffer<u64, i64>, more: usize) -> Result<()> {
    let needed = map.count()? + more;
    if needed > map.capacity() {
        map.rehash(needed.max(2 * map.capacity()))?;
    }
    Ok(())
}
