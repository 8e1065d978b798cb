//! What passes between the lanes of a wave, and the checks that the lanes are there for it.

use super::complaint::{Complaint, Lanes};
use super::wave::{Absence, Wave, each_lane};
use super::{Turn, World};
use crate::FindingKind;
use crate::amd::program::{LANES, Operand, Route};

const LOCKSTEP: &str = "a wave runs the arms of a branch one after the other, so lanes meet only \
                        at one call that they reach together";
const CONVERGE: &str =
    "move the call out of the branch, so that all of its lanes make the same one";

impl Wave {
    pub(super) fn read_lane(&mut self, to: u8, from: u16, lane: Option<Operand>) {
        let lane = lane.map_or(self.first_active(), |lane| self.uniform(lane) as usize % LANES);
        self.scalars[usize::from(to)] = self.vectors[usize::from(from)][lane];
    }

    pub(super) fn write_lane(&mut self, to: u16, from: Operand, lane: Operand) {
        let lane = self.uniform(lane) as usize % LANES;
        self.vectors[usize::from(to)][lane] = self.uniform(from) as u32;
    }
}

/// A swizzle's source: within each four lanes by a table, or within each 32 by three masks.
fn swizzle(pattern: usize, lane: usize) -> usize {
    if pattern & 0x8000 != 0 {
        return lane & !3 | pattern >> (2 * (lane & 3)) & 3;
    }
    lane & 32 | ((lane & pattern | pattern >> 5) ^ pattern >> 10) & 31
}

impl World {
    /// Keeps one complaint for each instruction.
    fn complain(&mut self, address: u64, complaint: impl FnOnce() -> Box<Complaint>) {
        if self.blamed.insert(address) {
            self.complaints.push(*complaint());
        }
    }
}

impl Turn<'_> {
    pub(super) fn permute(&mut self, to: u16, from: u16, route: Route) {
        let (wave, exec) = (&*self.wave, self.wave.exec());
        let named = |register: u16, offset: u32, lane: usize| {
            wave.vectors[usize::from(register)][lane].wrapping_add(offset) as usize / 4 % LANES
        };
        let (values, mut results, mut stray) = (&wave.vectors[usize::from(from)], [0; LANES], None);
        for lane in each_lane(exec) {
            let (source, target) = match route {
                Route::Pull(register, offset) => (named(register, offset, lane), lane),
                Route::Push(register, offset) => (lane, named(register, offset, lane)),
                Route::Swizzle(pattern) => (swizzle(pattern as usize, lane), lane),
            };
            if exec >> source & 1 == 1 {
                results[target] = values[source];
            } else {
                stray.get_or_insert((lane, source));
            }
        }
        each_lane(exec).for_each(|lane| self.wave.vectors[usize::from(to)][lane] = results[lane]);
        if let Some((lane, source)) = stray {
            let at = self.wave.at;
            self.world.complain(self.address(), || {
                let message =
                    format!("lane {lane} shuffles from lane {source}, which is not there");
                let complaint = Complaint::new(FindingKind::Barrier, message);
                complaint.at("shuffle", at, lane).why(LOCKSTEP).mend(CONVERGE)
            });
        }
    }

    /// The hardware counts waves, so it would let this one through with any of its lanes.
    pub(super) fn meet_barrier(&mut self) {
        let wave = &*self.wave;
        if wave.active() == wave.lanes {
            return self.check_absences(wave.lanes, "barrier");
        }
        self.world.complain(self.address(), || {
            let missing = Lanes(wave.lanes & !wave.active());
            let message = format!("a wave reaches a barrier without its {missing}");
            let complaint = Complaint::new(FindingKind::Barrier, message);
            complaint.at("barrier", wave.at, wave.first_active()).why(LOCKSTEP).mend(CONVERGE)
        });
    }

    /// A lane that misses a warp operation may only be on its way out, so that is noted for later.
    pub(super) fn meet_warp(&mut self) {
        let (at, active, lanes) = (self.wave.at, self.wave.active(), self.wave.lanes);
        let warps = [0, 32].map(|first| u64::from(u32::MAX) << first & lanes);
        for group in warps.into_iter().filter(|warp| warp & active != 0) {
            self.check_absences(group, "warp operation");
            let absence = Absence { at, present: group & active, absent: group & !active };
            let is_known = |known: &Absence| known.at == at && known.absent == absence.absent;
            if absence.absent != 0 && !self.wave.absences.iter().any(is_known) {
                self.wave.absences.push(absence);
            }
        }
    }

    /// Complains if a lane that is here, to meet `group`, missed an earlier meeting with some of it.
    fn check_absences(&mut self, group: u64, action: &str) {
        let wave = &*self.wave;
        let here = group & wave.active();
        let is_missed = |past: &&Absence| past.absent & here != 0 && past.present & group != 0;
        let Some(past) = wave.absences.iter().find(is_missed) else { return };
        self.world.complain(self.address(), || {
            let (late, first) = (past.absent & here, |mask: u64| mask.trailing_zeros() as usize);
            let message = format!("a warp operation ran without its {}", Lanes(late));
            let complaint = Complaint::new(FindingKind::Barrier, message);
            let complaint = complaint.at("warp operation", past.at, first(past.present));
            complaint.at(action, wave.at, first(late)).why(LOCKSTEP).mend(CONVERGE)
        });
    }
}
