//! The kernel against the definition of cloud-in-cell weighting, in every place.

use atomscope_kernel::{Executor, Grid};
use atomscope_testkit::on_executors;
use example_deposit::{Mesh, Particle, deposit};

const MESH: Mesh = Mesh { points: [5, 4, 3], spacing: 0.5 };

/// A tent one cell wide on either side of the point, on a ring of points.
fn share(particle: &Particle, point: [u32; 3]) -> f32 {
    let along = |axis: usize| {
        let ring = MESH.points[axis] as f32;
        let ahead = (particle.position[axis] / MESH.spacing - point[axis] as f32).rem_euclid(ring);
        (1.0 - ahead.min(ring - ahead)).max(0.0)
    };
    particle.mass * along(0) * along(1) * along(2)
}

#[on_executors]
fn each_point_gets_its_share_of_each_particle(exec: &Executor) {
    let mut random = fastrand::Rng::with_seed(2);
    for count in [0, 1, 777] {
        // Eighths of a cell and whole masses make every sum exact, in any order.
        let particles = Vec::from_iter((0..count).map(|_| Particle {
            position: [(); 3].map(|()| random.i32(-100..100) as f32 / 16.0),
            mass: random.u32(1..4) as f32,
        }));
        let (input, mut masses) = (exec.upload(&particles).unwrap(), exec.zeros(60).unwrap());
        exec.launch(Grid::new(3, 64), deposit(&input, MESH, &mut masses)).unwrap();

        let at =
            |i: u32| particles.iter().map(|p| share(p, [i % 5, i / 5 % 4, i / 20])).sum::<f32>();
        assert_eq!(masses.download().unwrap(), Vec::from_iter((0..60).map(at)));
    }
}
