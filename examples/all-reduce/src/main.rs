//! Gives each rank a vector, all-reduces them twice, and checks every rank's result.

use std::num::NonZeroU32;

use anyhow::{Result, ensure};
use atomscope_kernel::prelude::*;
use clap::Parser;
use example_all_reduce::all_reduce;

const STEPS: u32 = 2;

/// Sums a vector over several devices.
#[derive(Parser)]
struct Options {
    /// Where to run
    #[arg(long, value_name = "host|sim|gpu", default_value = "host")]
    on: Place,
    /// How many devices or host ranks
    #[arg(long, default_value_t = 4, value_parser = clap::value_parser!(u8).range(2..=8))]
    ranks: u8,
    /// The length of each vector
    #[arg(long, default_value_t = 1000)]
    len: u32,
    /// Blocks on each rank, all of which must be resident
    #[arg(long, default_value = "2")]
    blocks: NonZeroU32,
}

fn main() -> Result<()> {
    let Options { on, ranks, len, blocks } = Options::parse();
    let devices = Devices::new(on, ranks.into())?;
    let input = |rank: usize| Vec::from_iter((0..len).map(|at| (rank + at as usize % 10) as f32));

    let (mut vectors, mut signals, mut grids) = (Vec::new(), Vec::new(), Vec::new());
    for (rank, device) in devices.iter().enumerate() {
        vectors.push(device.upload(&input(rank))?);
        signals.push(device.zeros(2 * devices.len())?);
        grids.push(device.zeros(1)?);
    }
    let all_vectors: Vec<_> = vectors.iter_mut().map(Buffer::cells).collect();
    let all_signals: Vec<_> = signals.iter_mut().map(Buffer::cells).collect();
    let shape = Grid::new(blocks.get(), 64).cooperative();
    // The signals are never reset: the rounds just go on from one launch to the next.
    for round in (0..STEPS).map(|step| 1 + 3 * step) {
        let call =
            |(rank, grid)| (shape, all_reduce(rank, round, &all_vectors, &all_signals, grid));
        devices.launch(grids.iter_mut().enumerate().map(call))?;
    }

    let inputs: Vec<_> = (0..devices.len()).map(input).collect();
    let sum = |at| inputs.iter().map(|input| input[at]).sum::<f32>() * f32::from(ranks);
    let expected: Vec<_> = (0..len as usize).map(sum).collect();
    for (rank, vector) in vectors.iter().enumerate() {
        ensure!(vector.download()? == expected, "rank {rank} has the wrong sums");
    }
    let start = &expected[..expected.len().min(3)];
    println!("{ranks} ranks agree on {start:?}..., the first of them on {}", devices[0]);
    Ok(())
}
