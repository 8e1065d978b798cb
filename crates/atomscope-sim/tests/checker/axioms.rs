//! Random programs, against the axioms of the PTX ISA written out as relations.
//!
//! The reference shares nothing with the checker: it has no clocks and no schedule, and it searches
//! for orders of writes and fences that satisfy the axioms.

use std::collections::{BTreeMap, BTreeSet};

use crate::relation::{NONE, Relation};
use crate::*;

const CELLS: usize = 2;
const SCOPES: [&str; 3] = ["cta", "gpu", "sys"];

/// An access or a fence. A write stores its own index, and the first events write the zeros.
#[derive(Clone, Copy, Debug, Default)]
struct Event {
    /// `None` for an initial write.
    thread: Option<usize>,
    /// `None` for a fence.
    cell: Option<usize>,
    writes: bool,
    /// Where a read leaves its value.
    word: Option<usize>,
    /// An index into [`SCOPES`], unless it is weak.
    scope: Option<usize>,
    acquires: bool,
    releases: bool,
    is_sequential: bool,
    /// Whether it is the write of a swap, whose read is the event before.
    completes_swap: bool,
    /// A bit for each read that it depends on.
    needs: u32,
    /// It happens only if the read with this index gets 0, or with `false` only if that does not.
    only_if: Option<(usize, bool)>,
}

#[derive(Clone)]
struct Program {
    places: [At; 3],
    code: [String; 3],
    events: Vec<Event>,
    /// The reads that the branches of each thread so far depend on.
    steering: [u32; 3],
}

impl Program {
    fn random(rng: &mut fastrand::Rng) -> Self {
        let places = [
            FIRST,
            [NEXT_WARP, NEXT_BLOCK][rng.usize(..2)],
            [NEXT_LANE, THIRD_BLOCK, NEXT_DEVICE][rng.usize(..3)],
        ];
        let events = (0..CELLS)
            .map(|cell| Event { cell: Some(cell), writes: true, ..Event::default() })
            .collect();
        let mut program = Self { places, code: Default::default(), events, steering: [0; 3] };
        for (thread, steps) in [3, 3, 2].into_iter().enumerate() {
            (0..steps).for_each(|step| program.add_step(rng, thread, step));
        }
        let writes =
            |cell| program.events.iter().filter(|e| e.writes && e.cell == Some(cell)).count();
        if (0..CELLS).all(|cell| writes(cell) <= 4) { program } else { Self::random(rng) }
    }

    fn add_step(&mut self, rng: &mut fastrand::Rng, thread: usize, step: usize) {
        let (cell, scope) = (rng.usize(..CELLS), [0, 1, 2, 2, 2][rng.usize(..5)]);
        let kinds = ["ld", "st", "ld", "st", "atom", if step == 1 { "fence" } else { "ld" }];
        let kind = if step == 1 && rng.bool() { "fence" } else { kinds[rng.usize(..kinds.len())] };
        let orders: &[_] = match kind {
            "ld" => &["weak", "relaxed", "acquire", "acquire"],
            "st" => &["weak", "relaxed", "release", "release"],
            "atom" => &["relaxed", "acquire", "release", "acq_rel"],
            _ => &["sc", "sc", "acq_rel", "acquire", "release"],
        };
        let order = orders[rng.usize(..orders.len())];
        let reads = |(_, e): &(usize, &Event)| e.thread == Some(thread) && e.word.is_some();
        let earlier = self.events.iter().enumerate().rfind(reads);
        let (mut needs, mut only_if, mut opening, mut closing) =
            (0, None, String::new(), String::new());
        if let Some((index, read)) = earlier.filter(|_| rng.bool()) {
            let (register, is_zero) = (read.word.unwrap() % 4, rng.bool());
            needs = 1 << index | read.needs;
            only_if = Some((index, is_zero));
            opening =
                format!("setp.{}.u32 %p, %r{register}, 0; ", if is_zero { "eq" } else { "ne" });
            if rng.bool() {
                opening += "@%p ";
            } else {
                self.steering[thread] |= needs;
                (opening, closing) =
                    (format!("{opening}@!%p bra over{step}; "), format!("over{step}:"));
            }
        }
        let event = Event {
            needs: needs | self.steering[thread],
            only_if,
            thread: Some(thread),
            cell: (kind != "fence").then_some(cell),
            scope: (order != "weak").then_some(scope),
            acquires: ["acquire", "acq_rel", "sc"].contains(&order),
            releases: ["release", "acq_rel", "sc"].contains(&order),
            is_sequential: order == "sc",
            ..Event::default()
        };
        let read = Event { word: Some(result(thread, step)), releases: false, ..event };
        let write =
            Event { writes: true, acquires: false, completes_swap: kind == "atom", ..event };
        let (address, value) = (format!("[x+{}]", 4 * cell), self.events.len());
        let (events, rest) = match kind {
            "ld" => (vec![read], format!(".b32 %r{step}, {address}")),
            "st" => (vec![write], format!(".b32 {address}, {value}")),
            "atom" => (vec![read, write], format!(".exch.b32 %r{step}, {address}, {}", value + 1)),
            _ => (vec![event], String::new()),
        };
        self.events.extend(events);
        let scope = event.scope.map(|scope| format!(".{}", SCOPES[scope])).unwrap_or_default();
        self.code[thread] += &format!("{opening}{kind}.{order}{scope}{rest}; {closing}\n");
    }

    fn relation(&self, test: impl Fn((usize, &Event), (usize, &Event)) -> bool) -> Relation {
        let row = |a| self.events.iter().enumerate().map(|b| u32::from(test(a, b)) << b.0).sum();
        Relation(std::array::from_fn(|a| self.events.get(a).map_or(0, |event| row((a, event)))))
    }

    fn actors(&self) -> [(At, &str); 3] {
        [0, 1, 2].map(|thread| (self.places[thread], &*self.code[thread]))
    }

    /// Every buffer in which each read, and each cell, has the value of some write to it.
    fn candidates(&self) -> Vec<Vec<u32>> {
        let reads = self.events.iter().filter_map(|event| Some((event.word?, event.cell?)));
        reads.chain((0..CELLS).map(|cell| (cell, cell))).fold(
            vec![vec![0; 64]],
            |all, (word, cell)| {
                let writes =
                    (0..).zip(&self.events).filter(|(_, e)| e.writes && e.cell == Some(cell));
                let values: Vec<u32> =
                    writes.map(|(index, e)| e.thread.map_or(0, |_| index)).collect();
                let with = |words: &Vec<u32>, value| {
                    [&words[..word], &[value], &words[word + 1..]].concat()
                };
                all.iter()
                    .flat_map(|words| values.iter().map(|&value| with(words, value)))
                    .collect()
            },
        )
    }

    /// Whether the axioms allow the buffer to end so: with no race, and with one.
    fn allows(&self, words: &[u32]) -> [bool; 2] {
        let mut taken = self.clone();
        for event in &mut taken.events {
            let is_skipped = |(read, is_zero): (usize, bool)| {
                (words[self.events[read].word.unwrap()] == 0) != is_zero
            };
            if event.only_if.is_some_and(is_skipped) {
                if event.word.is_some_and(|word| words[word] != 0) {
                    return [false; 2];
                }
                *event = Event::default();
            }
        }
        let is_made = |&value: &u32| value == 0 || taken.events[value as usize].writes;
        if words.iter().all(is_made) { taken.allows_all(words) } else { [false; 2] }
    }

    /// The same, for a program that skips nothing.
    fn allows_all(&self, words: &[u32]) -> [bool; 2] {
        let wrote = |index: usize, write: &Event, value: u32| {
            write.writes && value as usize == write.thread.map_or(0, |_| index)
        };
        let same_cell = self.relation(|(_, a), (_, b)| a.cell.is_some() && a.cell == b.cell);
        let program_order = self.relation(|(i, a), (j, b)| {
            i < j && b.thread.is_some() && a.thread.is_none_or(|t| Some(t) == b.thread)
        });
        let reads_from = same_cell
            & self.relation(|(i, a), (_, b)| b.word.is_some_and(|word| wrote(i, a, words[word])));
        let read_from = self.relation(|(i, _), (j, _)| reads_from.has(j, i));
        let swap = self.relation(|(i, _), (j, b)| b.completes_swap && i + 1 == j);
        let dependency = self.relation(|(i, _), (_, b)| b.needs >> i & 1 != 0);
        if !(reads_from | dependency | swap).is_acyclic() {
            return [false; 2];
        }
        let strong = self.relation(|(_, a), (_, b)| {
            let [Some(s), Some(t)] = [a, b].map(|event| event.thread) else { return false };
            let (At(device, block, _), At(other_device, other_block, _)) =
                (self.places[s], self.places[t]);
            let distance =
                if device != other_device { 2 } else { usize::from(block != other_block) };
            s == t || a.scope.min(b.scope) >= Some(distance)
        });

        let observation = (strong & reads_from)
            .then(self.relation(|a, b| a.0 == b.0) | swap.then(strong & reads_from).closure());
        let along = |i, j, is_fence: bool| {
            i == j || program_order.has(i, j) && (is_fence || same_cell.has(i, j))
        };
        let release = self.relation(|(i, a), (j, b)| {
            a.releases && b.scope.is_some() && along(i, j, a.cell.is_none())
        });
        let acquire = self.relation(|(i, a), (j, b)| {
            b.acquires && a.scope.is_some() && along(i, j, b.cell.is_none())
        });
        let synchronises = strong & release.then(observation).then(acquire);
        let conflicts =
            same_cell & self.relation(|(i, a), (j, b)| i != j && (a.writes || b.writes));

        let mut allowed = [false; 2];
        let fences = strong & self.relation(|(_, a), (_, b)| a.is_sequential && b.is_sequential);
        for fence_order in fences.orientations(fences) {
            let base = (program_order | synchronises | fence_order).closure();
            let cause = base | observation.then(base);
            let is_coherent = |cell: usize| {
                let writes = self.relation(|(_, a), (_, b)| {
                    [a, b].iter().all(|e| e.writes && e.cell == Some(cell))
                });
                let open =
                    writes & self.relation(|(i, _), (j, _)| !cause.has(i, j) && !cause.has(j, i));
                open.orientations(strong).into_iter().any(|chosen| {
                    let coherence = (chosen | writes & cause).closure();
                    let from_read = read_from.then(coherence);
                    let is_last = |(i, e): (usize, &Event)| {
                        e.cell == Some(cell) && wrote(i, e, words[cell]) && coherence.0[i] == 0
                    };
                    coherence.is_irreflexive()
                        && self.events.iter().enumerate().any(is_last)
                        && (reads_from | from_read).then(cause).is_irreflexive()
                        && (strong & from_read).then(strong & coherence) & swap == NONE
                        && (strong & (reads_from | coherence | from_read)
                            | program_order & same_cell)
                            .is_acyclic()
                })
            };
            if base.is_irreflexive() && (0..CELLS).all(is_coherent) {
                let unordered = self.relation(|(i, _), (j, _)| {
                    // A swap is one access, which starts with its read and ends with its write.
                    let last = |k: usize| k + usize::from(swap.0[k] != 0);
                    let first = |k: usize| k - usize::from(self.events[k].completes_swap);
                    let precedes = |a, b| cause.has(last(a), first(b));
                    !strong.has(i, j) && !precedes(i, j) && !precedes(j, i)
                });
                allowed[usize::from(conflicts & unordered != NONE)] = true;
            }
        }
        allowed
    }
}

#[test]
fn every_outcome_is_allowed_and_is_reported_exactly_if_it_races() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut counts = [0; 2];
    for _ in 0..150 {
        let program = Program::random(&mut rng);
        let actors = program.actors();
        let mut verdicts = BTreeMap::new();
        for run in Test::actors(&actors).runs(60) {
            run.result.unwrap();
            let allowed =
                *verdicts.entry(run.words.clone()).or_insert_with(|| program.allows(&run.words));
            let races = usize::from(!run.findings.is_empty());
            assert!(
                allowed[races],
                "{actors:#?}\n{:?}\n{allowed:?}\n{:?}",
                run.words,
                run.findings.first().map(Finding::to_string)
            );
            counts[races] += 1;
        }
    }
    assert!(counts.iter().all(|&count| count > 500), "too few runs of one sort: {counts:?}");
}

#[test]
fn a_search_finds_each_outcome_and_each_racy_program_that_brute_force_does_and_no_other() {
    let mut rng = fastrand::Rng::with_seed(2);
    let mut counts = [0; 2];
    for _ in 0..if atomscope_testkit::full() { 4000 } else { 200 } {
        let program = Program::random(&mut rng);
        let (mut allowed, mut races) = (BTreeSet::new(), false);
        for words in program.candidates() {
            let [clean, racy] = program.allows(&words);
            races |= racy;
            allowed.extend((clean || racy).then_some(words));
        }
        let (actors, found) = (program.actors(), Test::actors(&program.actors()).search());
        assert!(found.coverage.exhaustive, "{}", found.coverage);
        let states: BTreeSet<_> = found.states.iter().map(|words| words[..64].to_vec()).collect();
        let (missed, invented) =
            (allowed.difference(&states).next(), states.difference(&allowed).next());
        assert_eq!((missed, invented), (None, None), "missed, and invented, in {actors:#?}");
        assert_eq!(!found.findings.is_empty(), races, "{actors:#?}");
        counts[usize::from(races)] += 1;
    }
    assert!(counts.iter().all(|&count| count > 5), "too few programs of one sort: {counts:?}");
}
