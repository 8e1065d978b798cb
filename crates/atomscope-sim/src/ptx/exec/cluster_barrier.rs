//! A cluster's barrier, at which each thread first arrives and later waits.

use super::slice::{Next, Slice};
use super::warp::State;
use super::{Cluster, World};
use crate::ptx::isa::{LaneMask, Scope, lanes};
use crate::report::Complaint;
use crate::{Error, FindingKind};

impl Slice<'_> {
    pub(super) fn arrive_at_cluster(
        &mut self,
        release: bool,
        active: LaneMask,
    ) -> Result<(), Error> {
        let again = active & (self.warp.cluster_arrived | self.warp.cluster_passed);
        if again != 0 {
            let message = "a thread arrives twice at its cluster's barrier";
            let complaint =
                Complaint::new(message, "", "wait at the barrier before arriving again");
            return Err(self.fault(FindingKind::Barrier, again, complaint));
        }
        self.warp.cluster_arrived |= active;
        let time = self.tick();
        let barrier = &mut *self.cluster_barrier;
        barrier.excuse(active);
        barrier.is_in_use = true;
        if let Some(solo) = &self.world.solo {
            let level = self.grid.level(Scope::Cluster);
            let published =
                |point| if release { Some(point) } else { solo.graph.fenced(point, level) };
            barrier.arrivals.extend(self.warp.points(active).filter_map(published));
        }
        if !self.world.config.races {
            return Ok(());
        }
        if release {
            self.warp.clocks.publish(active, time, &mut barrier.published);
        } else {
            let level = self.grid.level(Scope::Cluster);
            lanes(active).for_each(|lane| {
                self.warp.clocks.publish_fenced(lane, level, &mut barrier.published)
            });
        }
        Ok(())
    }

    pub(super) fn wait_for_cluster(&mut self, active: LaneMask) -> Result<Next, Error> {
        self.split_off_inactive(active);
        let absent = active & !(self.warp.cluster_arrived | self.warp.cluster_passed);
        if absent != 0 {
            let message = "a thread waits at its cluster's barrier, but has not arrived at it";
            let complaint =
                Complaint::new(message, "", "put `barrier.cluster.arrive` before the wait");
            return Err(self.fault(FindingKind::Barrier, absent, complaint));
        }
        if active & !self.warp.cluster_passed != 0 {
            self.group.state = State::AtClusterBarrier;
            return Ok(Next::Regroup);
        }
        self.warp.cluster_passed &= !active;
        if let (Some(solo), Some(meeting)) = (&mut self.world.solo, self.cluster_barrier.meeting) {
            self.warp.points(active).for_each(|point| solo.graph.join(point, meeting));
        }
        let time = self.tick();
        self.warp.clocks.learn_together(
            active,
            self.warp.live,
            &self.cluster_barrier.completed,
            time,
        );
        self.advance();
        Ok(Next::Regroup)
    }
}

impl Cluster {
    #[inline]
    pub(super) fn complete_cluster_barrier(&mut self, world: &mut World) {
        if self.barrier.missing == 0 && std::mem::take(&mut self.barrier.is_in_use) {
            self.open_cluster_barrier(world);
        }
    }

    fn open_cluster_barrier(&mut self, world: &mut World) {
        let barrier = &mut self.barrier;
        let arrivals = std::mem::take(&mut barrier.arrivals);
        barrier.meeting = world.solo.as_mut().map(|solo| solo.graph.gather(arrivals));
        barrier.completed = std::mem::take(&mut barrier.published);
        for (index, warp) in self.warps.iter_mut().enumerate() {
            barrier.missing += warp.live.count_ones();
            warp.cluster_passed |= std::mem::take(&mut warp.cluster_arrived);
            let could_run = warp.can_run();
            let waiting =
                warp.groups.iter_mut().filter(|group| group.state == State::AtClusterBarrier);
            waiting.for_each(|group| group.state = State::Ready);
            if !could_run && warp.can_run() {
                self.ready.push(index);
            }
        }
    }
}
