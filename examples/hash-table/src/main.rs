//! Counts random keys in the table, and checks every count against std's `HashMap`.

use std::collections::HashMap;

use anyhow::{Result, ensure};
use atomscope_kernel::prelude::*;
use clap::Parser;
use example_hash_table::{Counter, hash};

/// Fills a hash table from many threads at once.
#[derive(Parser)]
struct Options {
    /// Where to run [default: $ATOMSCOPE_ON, else a GPU if there is one, else the host]
    #[arg(long, value_name = "host|sim|gpu")]
    on: Option<Place>,
    /// How many keys to insert; they are drawn from as many values
    #[arg(long, default_value_t = 100_000)]
    keys: u32,
}

fn main() -> Result<()> {
    let options = Options::parse();
    let exec = options.on.map_or_else(Executor::auto, Executor::new)?;
    let mut table = Counter::new(&exec, options.keys as usize)?;

    let mut random = fastrand::Rng::with_seed(1);
    let keys: Vec<u32> = (0..options.keys).map(|_| hash(random.u32(..options.keys))).collect();
    ensure!(table.insert(&keys)? == 0, "the table is full");

    let mut expected = HashMap::new();
    keys.iter().for_each(|&key| *expected.entry(key).or_insert(0) += 1);
    let asked = Vec::from_iter((0..options.keys).map(hash));
    for (key, count) in asked.iter().zip(table.look_up(&asked)?) {
        ensure!(count == expected.get(key).copied().unwrap_or(0), "key {key} is miscounted");
    }
    println!("{} keys, {} different, all counted rightly on {exec}", keys.len(), expected.len());
    Ok(())
}
