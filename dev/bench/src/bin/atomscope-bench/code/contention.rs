//! How many atomics a float's `min` and `max` issue when every thread wants one cell.

use anyhow::{Result, ensure};
use atomscope::Float;
use atomscope_bench::{ExtremesKernel, extremes};
use atomscope_kernel::{Executor, Grid, Instance};

use crate::report::{Row, Target};

const THREADS: usize = 2048;

/// Rising and falling values of both signs, so that most calls change a cell.
fn atomics_per_call<T: Float + From<i16> + PartialEq + bytemuck::Pod>() -> Result<f64>
where
    ExtremesKernel<T>: Instance,
{
    let value = |i: i16| <T as From<i16>>::from(if i % 2 == 0 { i - 1024 } else { 1024 - i });
    let values: Vec<_> = (0..THREADS as i16).map(value).collect();
    let sim = Executor::sim()?;
    let (mut least, mut greatest) = (sim.upload(&values[1..2])?, sim.upload(&values[..1])?);
    let input = sim.upload(&values)?;
    sim.launch(Grid::for_items(THREADS), extremes::<T>(&input, &mut least, &mut greatest))?;
    let found = [least.download()?, greatest.download()?].concat();
    ensure!(found == values[..2], "`min` and `max` gave wrong values");
    Ok(sim.counters().map_or(0, |counters| counters.atomics) as f64 / (2 * THREADS) as f64)
}

pub(crate) fn rows() -> Result<Vec<Row>> {
    let row = |ty, atomics| {
        let name = format!("{ty} `min` and `max`, contended");
        Row::new(name, "per call", &[atomics], ("one atomic", &[1.0]), Target::AtMost(1.0))
    };
    Ok(vec![row("f32", atomics_per_call::<f32>()?), row("f64", atomics_per_call::<f64>()?)])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[atomscope_testkit::needs(device)]
    #[test]
    fn float_min_and_max_issue_one_atomic_per_call() {
        assert_eq!(atomics_per_call::<f32>().unwrap(), 1.0);
        assert_eq!(atomics_per_call::<f64>().unwrap(), 1.0);
    }
}
