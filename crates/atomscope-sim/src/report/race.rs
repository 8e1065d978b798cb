//! Says why two accesses do not synchronise, and what would mend that.

use super::unordered::{Diagnosis, Distance};
use super::{Code, Complaint, MAX_FINDINGS, Operation, Reporter, add_new};
use crate::FindingKind;
use crate::api::Index;
use crate::model::{Conflict, Level, Link, Stamp, ThreadId};

impl Reporter {
    /// Reports a race on `memory`. `links` are those of the later access's block.
    pub(crate) fn race(&mut self, conflict: &Conflict, memory: &str, links: &[Link]) {
        let Conflict { earlier, later, .. } = *conflict;
        let excuse = self.excuse(conflict);
        if (if excuse.is_some() { &self.notes } else { &self.findings }).len() >= MAX_FINDINGS {
            self.has_overflowed = true;
            return;
        }
        let message = match (earlier.is_write(), later.is_write()) {
            (true, true) => format!("two writes to {memory} are not synchronised"),
            (true, false) => format!("a write and a read of {memory} are not synchronised"),
            _ => format!("a read and a write of {memory} are not synchronised"),
        };
        let is_note = excuse.is_some();
        let (reason, remedy) = excuse.unwrap_or_else(|| self.diagnose(earlier, later, links));
        let places = vec![self.place_of(earlier), self.place_of(later)];
        let finding =
            self.finding(FindingKind::Race, Complaint { message, reason, remedy }, places);
        add_new(if is_note { &mut self.notes } else { &mut self.findings }, finding);
    }

    /// Why a race does no harm, if it is of a sort that working code has.
    fn excuse(&self, conflict: &Conflict) -> Option<Diagnosis> {
        let remedy = "none is needed; Relaxed atomics would make it valid".into();
        if conflict.same_value && !self.asks(conflict.later, Code::is_half_an_update) {
            return Some(("both write the same value".into(), remedy));
        }
        let seeds = |load: Stamp, write: Stamp| {
            let is_plain_load = load.is_weak() && !load.is_write() && !load.is_non_coherent();
            is_plain_load
                && !write.is_weak()
                && self.site_of(load).is_some_and(|site| site.code.only_seeds_a_swap(site.spots[0]))
        };
        let Conflict { earlier, later, .. } = *conflict;
        (seeds(earlier, later) || seeds(later, earlier)).then(|| {
            ("the load only seeds a compare-and-swap, which checks its value".into(), remedy)
        })
    }

    fn diagnose(&self, earlier: Stamp, later: Stamp, links: &[Link]) -> Diagnosis {
        let distance = self.distance(earlier.thread, later.thread);
        let is_one_launch = earlier.thread.operation() == later.thread.operation();
        if is_one_launch && (earlier.is_non_coherent() || later.is_non_coherent()) {
            return (
                "`ld.global.nc` reads through a cache that no write of the same launch \
                 updates"
                    .into(),
                "do not write what the kernel takes as `&T` or `const __restrict__`; use \
                 a plain or atomic load"
                    .into(),
            );
        }
        if !earlier.is_weak() && !later.is_weak() {
            return self.too_narrow([("(1)".into(), earlier), ("(2)".into(), later)], &distance);
        }
        // Did the later block read something that the earlier one wrote afterwards?
        let follows = |link: &&Link| link.may_follow(earlier) && link.read.site() != later.site();
        let rank = |link: &&Link| {
            (
                !link.is_ordered,
                self.asks(link.read, Code::is_polled),
                link.write.thread == earlier.thread,
                link.read.thread == later.thread,
            )
        };
        let link = links.iter().filter(follows).max_by_key(rank);
        // Blocks that work in rounds may well read each other's atomics, and still never wait.
        let is_in_rounds = distance.level > Level::Block
            && self.has_barrier(earlier, later)
            && self.has_barrier(later, earlier);
        let link = link.filter(|link| !is_in_rounds || self.asks(link.read, Code::is_polled));
        let Some(link) = link else { return self.no_link(earlier, later, &distance) };
        let (reason, mut remedy) = self.broken_link(earlier, later, link);
        if distance.level == Level::Block {
            remedy += "; or else put a barrier between (1) and (2)";
        }
        (reason, remedy)
    }

    fn distance(&self, a: ThreadId, b: ThreadId) -> Distance {
        let (a, b) = (a.min(b), a.max(b));
        let level = Level::ALL[1..]
            .iter()
            .copied()
            .find(|&level| a.shares(b, level))
            .unwrap_or(Level::System);
        let words = match self.operation(a) {
            _ if level == Level::System => format!("on devices {} and {}", a.device(), b.device()),
            Operation::Launch(threads) if a.operation() == b.operation() => {
                let [x, y] = [a, b].map(|thread| Index(threads.thread(thread).block));
                match level {
                    Level::Block if a.shares_team(b) => format!("in one warp of block {x}"),
                    Level::Block => format!("in warps {} and {} of block {x}", a.team(), b.team()),
                    _ => format!("in blocks {x} and {y}"),
                }
            }
            _ => "in different launches".into(),
        };
        Distance { level, words }
    }

    /// Two strong accesses, of which one or both leave the other's thread out.
    fn too_narrow(&self, accesses: [(String, Stamp); 2], distance: &Distance) -> Diagnosis {
        let narrow: Vec<_> = (accesses.iter().filter(|(_, stamp)| stamp.level() < distance.level))
            .map(|(name, stamp)| {
                (name, self.site_of(*stamp).map_or("", |site| site.code.scope_name(site.spots[0])))
            })
            .collect();
        let (subject, object) = match narrow[..] {
            [(name, scope)] => (format!("{name} has {scope} scope"), format!("for {name}")),
            [(a, scope), (b, other)] if scope == other => {
                (format!("{a} and {b} have {scope} scope"), "for both".into())
            }
            [(a, scope), (b, other)] => {
                (format!("{a} has {scope} scope and {b} has {other} scope"), "for both".into())
            }
            _ => ("their scopes are too narrow".into(), "for both".into()),
        };
        (
            format!("{subject}, but the threads are {}", distance.words),
            format!("use {:?} scope {object}", distance.level),
        )
    }

    /// The threads did communicate, so one end of that is too weak.
    fn broken_link(&self, earlier: Stamp, later: Stamp, link: &Link) -> Diagnosis {
        let [write, read] = [(link.write, "write"), (link.read, "read")].map(|(stamp, what)| {
            let place = self.place_of(stamp);
            let source = place.source().map(|source| format!("{source}, ")).unwrap_or_default();
            format!("the {what} at {source}PTX line {}", place.ptx_line)
        });
        let distance = self.distance(link.write.thread, link.read.thread);
        let (needed, apart) = (distance.level, &distance.words);
        if link.write.is_weak() {
            return (
                format!("{read} took {write}, but that is a plain store, which releases nothing"),
                format!("make it a Release store at {needed:?} scope"),
            );
        }
        if !link.write.is_compatible_with(link.read) {
            return self.too_narrow([(write, link.write), (read, link.read)], &distance);
        }
        let opening = format!("{read} took {write}");
        let barrier = "put a barrier between";
        match link.heads.widest_release_of(earlier.thread, earlier.time) {
            None => {
                let release = format!(
                    "make that write Release, or put a Release fence just before it, at {needed:?} scope"
                );
                let releases = link.heads.widest_release_of(link.write.thread, 1).is_some();
                match link.follows(earlier) {
                    Some(true) => (format!("{opening}, but that does not release (1)"), release),
                    Some(false) if releases => (
                        format!(
                            "{opening}, but its release does not cover (1), which another thread made"
                        ),
                        format!("{barrier} (1) and the release"),
                    ),
                    _ => (
                        format!(
                            "{opening}, but that does not release (1), which another thread made"
                        ),
                        format!("{release}; (1) needs a barrier between it and that release"),
                    ),
                }
            }
            Some(level) if level < needed => (
                format!(
                    "{opening}, but the release before it has {level:?} scope, and the threads \
                     are {apart}"
                ),
                format!("use {needed:?} scope for the release"),
            ),
            Some(_) if link.is_ordered && link.read.thread != later.thread => (
                format!("{opening} and acquired (1), but another thread makes (2)"),
                format!("{barrier} that read and (2)"),
            ),
            Some(_) => {
                let mut remedy = format!(
                    "make that read Acquire, or put an Acquire fence after it, at {needed:?} scope"
                );
                if link.read.thread != later.thread {
                    remedy += &format!("; and {barrier} it and (2), which another thread makes");
                }
                (
                    format!(
                        "{opening}, which releases (1), but nothing acquires that before (2), and \
                         the threads are {apart}"
                    ),
                    remedy,
                )
            }
        }
    }

    fn no_link(&self, earlier: Stamp, later: Stamp, distance: &Distance) -> Diagnosis {
        if earlier.thread.operation() != later.thread.operation() {
            if matches!(self.operation(later.thread), Operation::Launch(l) if l.is_dependent()) {
                return (
                    "(2) is in a dependent launch, which follows the kernel before it only after \
                     `griddepcontrol.wait`"
                        .into(),
                    "call `cudaGridDependencySynchronize` before (2), or, if (1) is on another \
                     stream, wait for an event after it"
                        .into(),
                );
            }
            let (devices, or_else) = if distance.level == Level::System {
                (format!(", {},", distance.words), "synchronise at System scope")
            } else {
                (String::new(), "use one stream")
            };
            return (
                format!(
                    "they are on different streams{devices} and no event or synchronisation \
                     orders them"
                ),
                format!(
                    "record an event after one and make the other stream wait for it, or {or_else}"
                ),
            );
        }
        self.unordered(earlier, later, distance)
    }
}
