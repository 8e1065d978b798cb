//! Deposits two clumps of particles on a mesh, and draws the mass as seen along the last axis.

use anyhow::Result;
use atomscope_kernel::prelude::*;
use clap::Parser;
use example_deposit::{Mesh, Particle, deposit};

const MESH: Mesh = Mesh { points: [64, 24, 16], spacing: 1.0 };

/// Deposits particles on a mesh by cloud-in-cell weighting.
#[derive(Parser)]
struct Options {
    /// Where to run [default: $ATOMSCOPE_ON, else a GPU if there is one, else the host]
    #[arg(long, value_name = "host|sim|gpu")]
    on: Option<Place>,
    /// How many particles, each of mass 1
    #[arg(long, default_value_t = 50_000)]
    particles: u32,
}

fn main() -> Result<()> {
    let options = Options::parse();
    let exec = options.on.map_or_else(Executor::auto, Executor::new)?;
    let particles = exec.upload(&clumps(options.particles))?;
    let mut masses = exec.zeros(MESH.points.iter().product::<u32>() as usize)?;
    exec.launch(exec.strided_grid(particles.len()), deposit(&particles, MESH, &mut masses))?;

    let masses = masses.download()?;
    let total: f64 = masses.iter().copied().map(f64::from).sum();
    println!("{}mass {total:.1} deposited on {exec}", picture(&masses));
    Ok(())
}

/// The second clump lies across the mesh's edge.
fn clumps(particles: u32) -> Vec<Particle> {
    let mut random = fastrand::Rng::with_seed(1);
    let mut near = |centre: f32| centre + (0..4).map(|_| random.f32() * 8.0 - 4.0).sum::<f32>();
    let centres = [[22.0, 12.0, 8.0], [60.0, 6.0, 0.0]].into_iter().cycle();
    let particle = |centre: [f32; 3]| Particle { position: centre.map(&mut near), mass: 1.0 };
    centres.take(particles as usize).map(particle).collect()
}

fn picture(masses: &[f32]) -> String {
    let [width, height, _] = MESH.points.map(|points| points as usize);
    let column = |point| masses.iter().skip(point).step_by(width * height).sum::<f32>();
    let columns: Vec<f32> = (0..width * height).map(column).collect();
    let most = columns.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
    let shade = |mass: &f32| char::from(b" .:-=+*#%@"[(mass / most * 9.0).round() as usize]);
    columns.chunks(width).flat_map(|row| row.iter().map(shade).chain(['\n'])).collect()
}
