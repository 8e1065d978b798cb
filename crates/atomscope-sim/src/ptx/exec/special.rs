//! Special registers, clocks and sleep.

use super::slice::Slice;
use crate::FindingKind;
use crate::ptx::grid::Shape;
use crate::ptx::grid::coordinates;
use crate::ptx::isa::{LaneMask, Reg, Src, lanes};
use crate::ptx::program::Special;
use crate::report::Complaint;

/// The multiprocessors that `%smid` names, and the warps that each could hold: an H100's.
const MULTIPROCESSORS: u32 = 132;
const WARPS_PER_MULTIPROCESSOR: u32 = 64;
/// `nanosleep` sleeps for a millisecond at most.
const LONGEST_SLEEP: u32 = 1_000_000;
/// How many nanoseconds pass with each read of a clock, so that a wait for one is short.
const CLOCK_READ: u64 = 64;

impl Slice<'_> {
    pub(super) fn read_special(&mut self, dst: Reg, special: Special, active: LaneMask) {
        let (first, block) = (self.warp.first_thread.index(), self.grid.shape.launch.block);
        let is_linear = block[1] * block[2] == 1;
        let value = match special {
            Special::Tid(0) if is_linear => return self.number_lanes(dst, active, first),
            Special::Tid(_) if is_linear => 0,
            Special::Tid(axis) => {
                let row = std::array::from_fn(|lane| {
                    coordinates(first + lane as u32, block)[usize::from(axis)].into()
                });
                return self.registers().write(dst, active, &row);
            }
            Special::LaneId => return self.number_lanes(dst, active, 0),
            Special::Clock | Special::GlobalTimer => self.read_clock(),
            Special::LocalBase => self.frame().local_base(),
            Special::Cooperation => return self.need_all_blocks(active),
            Special::GridId => self.grid.serial,
            _ => self.uniform_special(special).into(),
        };
        self.registers().fill(dst, active, value);
    }

    /// Only the blocks of one cluster are sure to run together in an ordinary launch.
    #[cold]
    fn need_all_blocks(&mut self, active: LaneMask) {
        if !self.grid.shape.launch.cooperative && self.grid.shape.clusters() > 1 {
            self.complain(FindingKind::Barrier, active, || {
                Complaint::new(
                    "a grid barrier in a launch that is not cooperative",
                    "a GPU may start a block only when another has ended, and the barrier then hangs",
                    "launch cooperatively: `Grid::cooperative`, or `--cooperative` under `check`",
                )
            });
        }
    }

    fn number_lanes(&mut self, dst: Reg, active: LaneMask, first: u32) {
        let row = std::array::from_fn(|lane| u64::from(first) + lane as u64);
        self.registers().write(dst, active, &row);
    }

    fn uniform_special(&self, special: Special) -> u32 {
        let (shape, thread) = (&self.grid.shape, self.warp.first_thread);
        let (cluster, rank) = Shape::cluster_and_rank(thread);
        let on = |axis: u8, values: [u32; 3]| values[usize::from(axis)];
        match special {
            Special::Ntid(axis) => on(axis, shape.launch.block),
            Special::Ctaid(axis) => on(axis, shape.thread(thread).block),
            Special::Nctaid(axis) => on(axis, shape.launch.grid),
            Special::ClusterId(axis) => on(axis, coordinates(cluster, shape.cluster_grid())),
            Special::NclusterId(axis) => on(axis, shape.cluster_grid()),
            Special::ClusterCtaid(axis) => on(axis, coordinates(rank, shape.cluster)),
            Special::ClusterNctaid(axis) => on(axis, shape.cluster),
            Special::ClusterCtarank => rank,
            Special::ClusterNctarank => shape.cluster_blocks(),
            Special::IsExplicitCluster => shape.explicit_cluster.into(),
            Special::WarpId => thread.team() as u32,
            Special::NwarpId => WARPS_PER_MULTIPROCESSOR,
            Special::SmId => (cluster * shape.cluster_blocks() + rank) % MULTIPROCESSORS,
            Special::NsmId => MULTIPROCESSORS,
            Special::DynamicSharedSize => shape.launch.shared_bytes,
            Special::TotalSharedSize => shape.shared_bytes as u32,
            Special::Environment(1) => (self.grid.workspace >> 32) as u32,
            Special::Environment(2) => self.grid.workspace as u32,
            _ => 0,
        }
    }

    /// Time skips to the end of a warp's sleep only when the warp looks, so sleeps overlap.
    fn read_clock(&mut self) -> u64 {
        self.warp.has_read_clock = true;
        self.world.skipped_time += self.warp.wakes_at.saturating_sub(self.world.now()) + CLOCK_READ;
        self.world.now()
    }

    pub(super) fn sleep(&mut self, nanoseconds: Src, active: LaneMask) {
        let registers = self.registers();
        let longest = lanes(active).map(|lane| registers.row(nanoseconds)[lane] as u32).max();
        let duration = longest.unwrap_or(0).min(LONGEST_SLEEP);
        self.warp.wakes_at = self.warp.wakes_at.max(self.world.now()) + u64::from(duration);
        self.group.polled = true;
    }
}
