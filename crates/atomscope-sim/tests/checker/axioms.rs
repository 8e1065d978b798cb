//! Random programs, against the axioms of the PTX ISA written out as relations.
//!
//! The reference shares nothing with the checker: it has no clocks and no schedule, and it searches
//! for orders of writes and fences that satisfy the axioms.

use std::collections::{BTreeMap, BTreeSet};

use crate::programs::{Event, Program};
use crate::relation::{NONE, Relation};
use crate::*;

/// What a search must do about [`Ending::is_self_made`], which is a kind of thin air.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Thin {
    Required,
    Optional,
}

/// One way for a program's buffer to end.
struct Ending {
    words: Vec<u32>,
    races: bool,
    /// The cells that threads still spin on. With any, it is only the start of an execution.
    awaited: Vec<usize>,
    /// Whether a read has its write only since it steered some other write out of a read's way.
    is_self_made: bool,
}

/// Whether the barrier comes between two events.
fn meet(a: &Event, b: &Event) -> bool {
    (a.is_past_barrier, b.is_past_barrier) == (Some(false), Some(true))
}

impl Program {
    fn relation(&self, test: impl Fn((usize, &Event), (usize, &Event)) -> bool) -> Relation {
        let row = |a| self.events.iter().enumerate().map(|b| u32::from(test(a, b)) << b.0).sum();
        Relation(std::array::from_fn(|a| self.events.get(a).map_or(0, |event| row((a, event)))))
    }

    /// Every buffer in which each read has the value of some write that may be to its cell.
    fn candidates(&self) -> Vec<Vec<u32>> {
        let reads = self.events.iter().filter_map(|event| Some((event.word?, event)));
        reads.fold(vec![vec![0; 64]], |all, (word, read)| {
            let may_meet = |e: &Event| e.cells().any(|cell| read.cells().any(|own| own == cell));
            let writes = (0..).zip(&self.events).skip(self.cells);
            let writes = writes.filter(|(_, e)| e.writes && may_meet(e)).map(|(index, _)| index);
            let values: Vec<u32> = writes.chain([0]).collect();
            let with =
                |words: &Vec<u32>, value| [&words[..word], &[value], &words[word + 1..]].concat();
            all.iter().flat_map(|words| values.iter().map(|&value| with(words, value))).collect()
        })
    }

    /// How the axioms allow the buffer to end, if the reads get what `words` says.
    fn endings(&self, words: &[u32]) -> Vec<Ending> {
        let (mut taken, mut missing) = (self.clone(), Vec::new());
        let value = |read: usize| words[self.events[read].word.unwrap()];
        let stuck = self.events.iter().enumerate().filter(|&(at, e)| e.spins && value(at) == 0);
        let stuck: Vec<_> = stuck.collect();
        for (index, event) in taken.events.iter_mut().enumerate() {
            let holds_back = |&(at, spin): &(usize, &Event)| {
                at < index && spin.thread == event.thread || meet(spin, event)
            };
            if stuck.iter().any(holds_back) {
                if event.word.is_some_and(|word| words[word] != 0) {
                    return Vec::new();
                }
                *event = Event::default();
            }
            if let Some((read, other)) = event.moved_by {
                let (here, there) = (event.cell.unwrap(), other);
                let (hit, missed) = if value(read) == 0 { (here, there) } else { (there, here) };
                event.cell = Some(hit);
                missing.extend(event.writes.then_some((index, missed)));
            }
            if event.only_if.is_some_and(|(read, is_zero)| (value(read) == 0) != is_zero) {
                if event.word.is_some_and(|word| words[word] != 0) {
                    return Vec::new();
                }
                missing.extend(event.cell.filter(|_| event.writes).map(|cell| (index, cell)));
                *event = Event::default();
            } else if event.compares && value(index - 1) != 0 {
                missing.extend(event.cell.map(|cell| (index, cell)));
                *event = Event::default();
            }
        }
        let has_source = |read: &Event| {
            let value = read.word.map_or(0, |word| words[word] as usize);
            value == 0 || taken.events[value].writes && taken.events[value].cell == read.cell
        };
        if !taken.events.iter().all(has_source) {
            return Vec::new();
        }
        taken.endings_of_all(words, |base| {
            // From what steers a write away, to each read that it would have come before.
            let hides = |read: usize, (write, cell): (usize, usize)| {
                let follows = |&k: &usize| {
                    let (own, other) = (&self.events[write], &self.events[k]);
                    write < k && own.thread == other.thread || meet(own, other)
                };
                let mut later = (0..self.events.len()).filter(follows);
                (taken.events[read].word.is_some() && taken.events[read].cell == Some(cell))
                    && later
                        .any(|k| k == read || taken.events[k].thread.is_some() && base.has(k, read))
            };
            self.relation(|(i, _), (j, _)| {
                missing
                    .iter()
                    .any(|&gap| self.events[gap.0].steering >> i & 1 != 0 && hides(j, gap))
            })
        })
    }

    /// The same, for a program that skips nothing.
    fn endings_of_all(&self, words: &[u32], steers: impl Fn(Relation) -> Relation) -> Vec<Ending> {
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
            return Vec::new();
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
        let synchronises = strong & release.then(observation).then(acquire)
            | self.relation(|(_, a), (_, b)| meet(a, b));
        let conflicts =
            same_cell & self.relation(|(i, a), (j, b)| i != j && (a.writes || b.writes));

        let mut endings = Vec::new();
        let fences = strong & self.relation(|(_, a), (_, b)| a.is_sequential && b.is_sequential);
        for fence_order in fences.orientations(fences) {
            let base = (program_order | synchronises | fence_order).closure();
            let cause = base | observation.then(base);
            let last_values = |cell: usize| {
                let writes = self.relation(|(_, a), (_, b)| {
                    [a, b].iter().all(|e| e.writes && e.cell == Some(cell))
                });
                let open =
                    writes & self.relation(|(i, _), (j, _)| !cause.has(i, j) && !cause.has(j, i));
                let mut values = BTreeSet::new();
                for chosen in open.orientations(strong) {
                    let coherence = (chosen | writes & cause).closure();
                    let from_read = read_from.then(coherence);
                    let is_last = |&(i, e): &(usize, &Event)| {
                        e.cell == Some(cell) && e.writes && coherence.0[i] == 0
                    };
                    if coherence.is_irreflexive()
                        && (reads_from | from_read).then(cause).is_irreflexive()
                        && (strong & from_read).then(strong & coherence) & swap == NONE
                        && (strong & (reads_from | coherence | from_read)
                            | program_order & same_cell)
                            .is_acyclic()
                    {
                        let last = self.events.iter().enumerate().filter(is_last);
                        values.extend(last.map(|(i, e)| e.thread.map_or(0, |_| i as u32)));
                    }
                }
                values
            };
            let mut buffers = Vec::from_iter(base.is_irreflexive().then(|| words.to_vec()));
            for cell in 0..self.cells {
                let values = if buffers.is_empty() { BTreeSet::new() } else { last_values(cell) };
                let with = |words: &Vec<u32>, value| {
                    [&words[..cell], &[value], &words[cell + 1..]].concat()
                };
                let longer =
                    buffers.iter().flat_map(|words| values.iter().map(|&v| with(words, v)));
                buffers = longer.collect();
            }
            if !buffers.is_empty() {
                let unordered = self.relation(|(i, _), (j, _)| {
                    // A swap is one access, which starts with its read and ends with its write.
                    let last = |k: usize| k + usize::from(swap.0[k] != 0);
                    let first = |k: usize| k - usize::from(self.events[k].completes_swap);
                    let precedes = |a, b| cause.has(last(a), first(b));
                    !strong.has(i, j) && !precedes(i, j) && !precedes(j, i)
                });
                let races = conflicts & unordered != NONE;
                let stuck = self.events.iter().filter(|e| e.spins && words[e.word.unwrap()] == 0);
                let awaited: Vec<_> = stuck.filter_map(|spin| spin.cell).collect();
                let is_self_made = !(reads_from | dependency | swap | steers(base)).is_acyclic();
                endings.extend(buffers.into_iter().map(|words| Ending {
                    words,
                    races,
                    awaited: awaited.clone(),
                    is_self_made,
                }));
            }
        }
        endings
    }

    /// Whether the axioms allow the buffer to end so: with no race, and with one.
    fn allows(&self, words: &[u32]) -> [bool; 2] {
        let endings = self.endings(words);
        [false, true].map(|races| endings.iter().any(|e| e.words == words && e.races == races))
    }

    /// Asserts that a search finds what brute force does, and nothing else. Returns whether there is
    /// a race. With `Thin::Optional` the search may leave out what only brings itself about.
    #[track_caller]
    pub(crate) fn assert_searched(&self, thin: Thin) -> bool {
        let all: Vec<_> = self.candidates().iter().flat_map(|words| self.endings(words)).collect();
        let needed = || all.iter().filter(|e| thin == Thin::Required || !e.is_self_made);
        let (actors, found) = (self.actors(), Test::actors(&self.actors()).search());
        assert!(found.coverage.exhaustive, "{}, in {actors:#?}", found.coverage);
        let states: BTreeSet<_> = found.states.iter().map(|words| &words[..64]).collect();
        let is_whole = |ending: &&Ending| ending.awaited.is_empty();
        let allowed: BTreeSet<_> = all.iter().filter(is_whole).map(|e| &e.words[..]).collect();
        let mut whole = needed().filter(is_whole).map(|ending| &ending.words[..]);
        let missed = whole.find(|words| !states.contains(words));
        let invented = states.difference(&allowed).next();
        assert_eq!((missed, invented), (None, None), "missed, and invented, in {actors:#?}");
        let (races, others): (Vec<_>, Vec<_>) =
            found.findings.iter().partition(|finding| finding.kind == FindingKind::Race);
        assert!(others.iter().all(|finding| finding.kind == FindingKind::Deadlock), "{others:?}");
        let hangs = |e: &Ending| !is_whole(&e) && e.awaited.iter().all(|&cell| e.words[cell] == 0);
        assert!(!others.is_empty() || !needed().any(hangs), "missed a deadlock in {actors:#?}");
        assert!(others.is_empty() || all.iter().any(hangs), "invented a deadlock in {actors:#?}");
        // The brute force has one lap of a spin, and an earlier one may race too.
        let spins = self.events.iter().any(|event| event.spins);
        let races = !races.is_empty();
        assert!(races || !needed().any(|ending| ending.races), "missed a race in {actors:#?}");
        assert!(
            !races || spins || all.iter().any(|ending| ending.races),
            "invented a race in {actors:#?}"
        );
        races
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

/// `ATOMSCOPE_PROGRAMS=SEED,COUNT` tries others.
fn search_many(seed: u64, count: u64, thin: Thin, make: fn(&mut fastrand::Rng) -> Program) {
    let count = if atomscope_testkit::full() { 4000 } else { count };
    let (seed, count) = std::env::var("ATOMSCOPE_PROGRAMS").map_or((seed, count), |text| {
        let (seed, count) = text.split_once(',').expect("a seed and a count");
        (seed.parse().unwrap(), count.parse().unwrap())
    });
    let (mut rng, mut counts) = (fastrand::Rng::with_seed(seed), [0; 2]);
    for _ in 0..count {
        counts[usize::from(make(&mut rng).assert_searched(thin))] += 1;
    }
    assert!(counts.iter().all(|&count| count > 5), "too few programs of one sort: {counts:?}");
}

#[test]
fn a_search_finds_each_outcome_and_each_racy_program_that_brute_force_does_and_no_other() {
    search_many(2, 200, Thin::Required, Program::random);
}

#[test]
fn so_it_does_where_accesses_overtake_acquires_and_guards() {
    search_many(3, 400, Thin::Optional, Program::near_an_overtaking);
}
