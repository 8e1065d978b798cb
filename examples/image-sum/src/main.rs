//! Makes a field in which each value is its layer's number, and prints the sums of its images.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use atomscope_kernel::prelude::*;
use clap::Parser;
use example_image_sum::Field;

/// Sums the images of a layered field.
#[derive(Parser)]
struct Options {
    /// Where to run [default: $ATOMSCOPE_ON, else a GPU if there is one, else the host]
    #[arg(long, value_name = "host|sim|gpu")]
    on: Option<Place>,
    /// How many floats the field has
    #[arg(long, default_value_t = 6000)]
    len: u32,
    /// How many equal layers they make
    #[arg(long, default_value_t = 6)]
    layers: u16,
    /// How many equal images the layers make
    #[arg(long, default_value_t = 3)]
    images: u16,
    /// Sum only this image, counted from 0
    #[arg(long)]
    image: Option<usize>,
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
    let (len, layers) = (options.len as usize, usize::from(options.layers));
    let values = Vec::from_iter((0..len).map(|at| (at * layers / len) as f32));
    let field = Field::new(&exec, &values, layers, options.images.into())?;
    let sums = match options.image {
        Some(index) => vec![field.sum(index)?],
        None => field.sums()?,
    };
    eprintln!("summed on {exec}");
    Ok(sums.iter().try_for_each(|sum| writeln!(io::stdout(), "{sum}"))?)
}
