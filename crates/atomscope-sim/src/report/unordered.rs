//! Advice for two accesses of one launch whose threads have not communicated.
//!
//! Making both atomic would silence any race, and would leave most of them as wrong as before. So
//! it is advised only for a flag, and for an update.

use super::{Code, Reporter, Spot};
use crate::model::{Level, Stamp};

/// The reason and the remedy.
pub(super) type Diagnosis = (String, String);

/// The narrowest scope that includes two threads, and how they lie.
pub(super) struct Distance {
    pub level: Level,
    /// Such as "in blocks 0 and 1".
    pub words: String,
}

impl Reporter {
    /// Asks about the instruction that made a record.
    pub(super) fn asks(
        &self,
        stamp: Stamp,
        question: fn(&(dyn Code + 'static), Spot) -> bool,
    ) -> bool {
        self.site_of(stamp).is_some_and(|site| question(&*site.code, site.spots[0]))
    }

    /// Whether a block's barrier can come after the first's instruction and before the second's.
    pub(super) fn has_barrier(&self, first: Stamp, second: Stamp) -> bool {
        let (Some(a), Some(b)) = (self.site_of(first), self.site_of(second)) else { return false };
        let mut pairs = a.spots.iter().flat_map(|&x| b.spots.iter().map(move |&y| (x, y)));
        first.thread.operation() == second.thread.operation()
            && pairs.any(|(x, y)| a.code.has_barrier_between(x, y))
    }

    /// Where a write's thread released before it, if it never does after.
    fn early_release(&self, write: Stamp) -> Option<String> {
        let site = self.site_of(write).filter(|_| write.is_write())?;
        let place = site.code.place(&[site.code.early_release(site.spots[0])?]);
        let source = place.source().map(|source| format!("{source}, ")).unwrap_or_default();
        Some(format!("{source}PTX line {}", place.ptx_line))
    }

    pub(super) fn unordered(&self, earlier: Stamp, later: Stamp, distance: &Distance) -> Diagnosis {
        let (both, level) = ([("(1)", earlier), ("(2)", later)], distance.level);
        let plain = match (earlier.is_weak(), later.is_weak()) {
            (true, true) => "neither is atomic",
            (true, false) => "(1) is not atomic",
            _ => "(2) is not atomic",
        };
        let reason =
            format!("{plain}, and nothing orders the threads, which are {}", distance.words);
        let is_polled = |stamp: Stamp| !stamp.is_write() && self.asks(stamp, Code::is_polled);
        if is_polled(earlier) || is_polled(later) {
            return (
                reason,
                format!(
                    "make the flag atomic: a Release store and an Acquire load, at {level:?} scope"
                ),
            );
        }
        if both
            .iter()
            .all(|&(_, stamp)| stamp.is_update() || self.asks(stamp, Code::is_half_an_update))
            && earlier.is_weak() == later.is_weak()
        {
            return (
                reason,
                format!(
                    "make the load and the store one atomic operation, such as an add, at {level:?} scope; or take a lock"
                ),
            );
        }
        if let Some((name, release)) =
            both.iter().find_map(|&(name, stamp)| Some((name, self.early_release(stamp)?)))
        {
            return (
                format!(
                    "{name} comes after its thread's Release at {release}, which so does not cover it"
                ),
                format!("move that store after {name}"),
            );
        }
        let remedy = match level {
            Level::Block if earlier.thread.shares_team(later.thread) => {
                "put a warp or block barrier between them".into()
            }
            Level::Block => "put a barrier between them".into(),
            Level::Cluster => "put the cluster's barrier between them".into(),
            _ if self.has_barrier(earlier, later) || self.has_barrier(later, earlier) => {
                return (
                    format!("{reason}; a block's barrier orders only its own threads"),
                    "use a grid barrier in a cooperative launch, or one launch for each step"
                        .into(),
                );
            }
            _ => format!("hand over with a Release and an Acquire at {level:?} scope"),
        };
        if earlier.is_write() && earlier.site() == later.site() {
            return (
                reason,
                format!(
                    "give each thread a place of its own, or let only one write; or else {remedy}"
                ),
            );
        }
        (reason, remedy)
    }
}
