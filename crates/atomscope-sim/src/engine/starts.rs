//! The order in which a launch's clusters start.

use crate::ptx::grid::Grid;

/// Clusters are reordered only within runs that can all be resident, since working code such as a
/// single-pass scan lets a block wait for an earlier one.
#[derive(Clone, Copy, Debug)]
pub(super) struct Order {
    /// How many clusters a run has.
    run: u32,
    way: Way,
    /// Whether the last cluster is kept back, to show if the others wait for it.
    pub keeps_last: bool,
}

#[derive(Clone, Copy, Debug)]
enum Way {
    Forward,
    Backward,
    /// From this place, in steps of a prime.
    Strided(u32),
}

impl Order {
    /// `turn` counts up with the seed and with each launch. `resident` clusters can run at once.
    pub(super) fn new(grid: &Grid, turn: u64, resident: u32, random: &mut fastrand::Rng) -> Self {
        let way = match turn % 4 {
            0 | 1 => Way::Forward,
            2 => Way::Backward,
            _ => Way::Strided(random.u32(..)),
        };
        let may_wait = !grid.shape.launch.cooperative && grid.kernel.polls();
        Self {
            run: resident,
            way,
            keeps_last: turn.is_multiple_of(4) && may_wait && grid.shape.clusters() > 1,
        }
    }

    /// The cluster that starts `nth`, of `clusters`.
    pub(super) fn cluster(self, nth: u32, clusters: u32) -> u32 {
        /// More than any count of clusters, so its multiples visit each place once.
        const PRIME: u64 = 2_654_435_761;
        let (within, first) = (nth % self.run, nth - nth % self.run);
        let len = self.run.min(clusters - first);
        first
            + match self.way {
                Way::Forward => within,
                Way::Backward => len - 1 - within,
                Way::Strided(from) => {
                    ((u64::from(from) + u64::from(within) * PRIME) % u64::from(len)) as u32
                }
            }
    }
}
