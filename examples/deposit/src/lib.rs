//! Cloud-in-cell deposition, the step of a particle-mesh simulation that needs atomics.
//!
//! Each particle is a cube one cell wide. It shares its mass among the eight mesh points around
//! it, by how much of it overlaps each one's cell. Many particles may add to one point at once.

#![forbid(unsafe_code)]

use atomscope_kernel::prelude::*;
use bytemuck::{Pod, Zeroable};

atomscope_kernel::embed_ptx!();

/// A point mass.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Particle {
    /// Anywhere: the mesh repeats along each axis.
    pub position: [f32; 3],
    /// What it deposits in all.
    pub mass: f32,
}

/// A periodic mesh with a point at the origin.
#[derive(Clone, Copy, Debug, Param)]
pub struct Mesh {
    /// The number of points along each axis. In memory the first axis varies fastest.
    pub points: [u32; 3],
    /// The distance between neighbouring points.
    pub spacing: f32,
}

impl Mesh {
    /// The two points on either side of `position` along one axis, each with its share.
    fn neighbours(self, axis: usize, position: [f32; 3]) -> [(usize, f32); 2] {
        let points = self.points[axis] as usize;
        let cells = position[axis] / self.spacing;
        let below = (cells.floor() as i64).rem_euclid(points as i64) as usize;
        let above = if below + 1 == points { 0 } else { below + 1 };
        let beyond = cells - cells.floor();
        [(below, 1.0 - beyond), (above, beyond)]
    }
}

/// Adds each particle's mass to the points of `masses` around it.
///
/// Float additions round, so the last bits of a sum depend on the order in which threads arrive.
#[kernel]
pub fn deposit(t: Ctx, particles: &[Particle], mesh: Mesh, masses: &[Atomic<f32, Global>]) {
    let (width, height) = (mesh.points[0] as usize, mesh.points[1] as usize);
    for i in t.stride(particles.len()) {
        let Particle { position, mass } = particles[i];
        let [xs, ys, zs] = [0, 1, 2].map(|axis| mesh.neighbours(axis, position));
        for (z, z_share) in zs {
            for (y, y_share) in ys {
                for (x, x_share) in xs {
                    let share = mass * x_share * y_share * z_share;
                    masses[(z * height + y) * width + x].add(share, Relaxed, Device);
                }
            }
        }
    }
}
