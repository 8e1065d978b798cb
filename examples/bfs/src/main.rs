//! Prints `vertex depth` for each vertex that can be reached from 0, by vertex.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use atomscope_kernel::prelude::*;
use clap::Parser;
use example_bfs::{GraphArgs, expand};

/// Searches a directed graph breadth first, from vertex 0.
#[derive(Parser)]
struct Options {
    /// Where to run [default: $ATOMSCOPE_ON, else a GPU if there is one, else the host]
    #[arg(long, value_name = "host|sim|gpu")]
    on: Option<Place>,
    /// Lines of an edge's source and target, each any u64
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
    let mut edges = Vec::new();
    example_pairs::read(&options.file, ["source", "target"], |source, target| {
        edges.push([source, target]);
        Ok(())
    })?;
    let rows = Rows::new(edges)?;
    let mut depths = search(&exec, &rows)?;
    eprintln!("reached {} of {} vertices on {exec}", depths.len(), rows.names.len());
    depths.sort_unstable();
    example_pairs::print(depths)
}

/// A graph whose vertices are numbered from 0 with no gaps, in the order of their names.
struct Rows {
    names: Vec<u64>,
    starts: Vec<usize>,
    targets: Vec<u32>,
}

impl Rows {
    fn new(mut edges: Vec<[u64; 2]>) -> Result<Self> {
        let mut names = [&[0], edges.as_flattened()].concat();
        names.sort_unstable();
        names.dedup();
        ensure!(u32::try_from(names.len()).is_ok(), "a graph must have fewer than 2^32 vertices");
        edges.sort_unstable();
        let start = |&name| edges.partition_point(|&[source, _]| source < name);
        let number = |&[_, target]: &[u64; 2]| names.partition_point(|&name| name < target) as u32;
        let starts = names.iter().map(start).chain([edges.len()]).collect();
        Ok(Self { starts, targets: edges.iter().map(number).collect(), names })
    }
}

/// Each level is a launch, and a run of `reached`.
fn search(exec: &Executor, rows: &Rows) -> Result<Vec<(u64, usize)>> {
    let (starts, targets) = (exec.upload(&rows.starts)?, exec.upload(&rows.targets)?);
    let graph = GraphArgs { starts: &starts, targets: &targets };
    // Vertex 0 has been reached, and seen.
    let (mut reached, mut count) = (exec.zeros(rows.names.len())?, exec.upload(&[1])?);
    let mut seen = exec.zeros(rows.names.len().div_ceil(32))?;
    seen.view_mut(..1)?.upload(&[1])?;

    let (mut depths, mut level) = (Vec::new(), 0..1);
    for depth in 0.. {
        depths.resize(level.end, depth);
        let call = expand(graph, level.start, level.end, &mut seen, &mut count, &mut reached);
        exec.launch(exec.strided_grid(level.len()), call)?;
        level = level.end..count.download()?[0];
        if level.is_empty() {
            break;
        }
    }
    Ok(reached.download()?.iter().map(|&vertex| rows.names[vertex as usize]).zip(depths).collect())
}
