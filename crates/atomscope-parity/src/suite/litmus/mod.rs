//! Orders and scopes: a litmus program never shows its weak outcome when they are strong enough,
//! and does show it on the simulator when they are not.

mod programs;

use super::{
    bench::{Bench, Script, Spread, Step},
    case::{Case, Memory, Slot},
    column::Code,
    report::Fault,
};
use atomscope::emit::Scope;
use programs::{DATA, Program, WAYS, Way, Writer};
use std::fmt;

/// A launch runs this many copies of the program, one in each lane.
const COPIES: usize = 32;
const LAUNCHES_IF_FORBIDDEN: u64 = 4;
const LAUNCHES_UNTIL_SEEN: u64 = 400;

pub(super) struct Litmus {
    program: Program,
    way: &'static Way,
    scope: Scope,
    /// The narrowest scope that includes all the threads.
    apart: Scope,
}

/// Each program with its threads as far apart as its scope allows, and each strong one a step
/// further. Only the embedded simulator runs those that should be weak, or on several devices.
pub(super) fn all(arch: u32, is_embedded: bool) -> Vec<Litmus> {
    let distances: Vec<_> = (Scope::ALL[1..].iter().copied())
        .filter(|&apart| {
            (apart != Scope::Cluster || arch >= 90) && (apart != Scope::System || is_embedded)
        })
        .collect();
    let mut tests = Vec::new();
    for (way, &scope) in
        WAYS.iter().flat_map(|way| Scope::ALL.iter().map(move |scope| (way, scope)))
    {
        let (inside, outside) =
            distances.split_at(distances.partition_point(|&apart| apart as u8 <= scope as u8));
        for &apart in inside.last().into_iter().chain(outside.first()) {
            let programs = Writer { way, scope }.programs().into_iter();
            let candidates = programs.map(|program| Litmus { program, way, scope, apart });
            tests.extend(
                candidates
                    .filter(|test| test.is_forbidden() || (is_embedded && test.must_show(arch))),
            );
        }
    }
    tests
}

impl Litmus {
    pub(super) fn cases(&self) -> impl Iterator<Item = &'static Case> {
        self.program.threads.iter().flatten().map(|access| access.case)
    }

    /// The call that raises the flag, which the test is about.
    pub(super) fn subject(&self) -> &'static Case {
        let is_write =
            |case: &&Case| (case.subject, case.method) == (self.way.subject, self.way.write.0);
        self.cases().filter(is_write).last().expect("every program writes its flag")
    }

    fn is_in_scope(&self) -> bool {
        self.apart as u8 <= self.scope as u8
    }

    fn is_forbidden(&self) -> bool {
        self.program.is_strong && self.is_in_scope()
    }

    /// Whether exactly one thing is too weak, and the lowering is not known to strengthen it.
    fn must_show(&self, arch: u32) -> bool {
        let flag = self.subject();
        let widened = flag.size < 4 && self.scope != Scope::Thread
            || self.scope == Scope::Cluster && arch < 90;
        let stays_outside = !self.is_in_scope() && !(widened && self.apart != Scope::System);
        !flag.is_locked() && if self.program.is_strong { stays_outside } else { self.is_in_scope() }
    }

    fn script(&self) -> Script {
        let threads = &self.program.threads;
        let each = threads.iter().map(Vec::len).max().unwrap_or(1);
        let mut steps = vec![Step::default(); threads.len() * COPIES * each];
        for (lane, steps) in steps.chunks_mut(each).enumerate() {
            for (step, access) in steps.iter_mut().zip(&threads[lane / COPIES]) {
                let slot = lane % COPIES * (DATA + 1) + access.cell;
                *step = Step::new(access.case, slot, 0, access.value, access.current);
            }
        }
        let slots: [Slot; DATA + 1] = [[self.way.start, 0], [self.way.start, 0], [0, 0]];
        let (blocks, spread) = match self.apart {
            Scope::Block => (1, Spread::OneDevice),
            Scope::Cluster => (threads.len(), Spread::OneCluster),
            Scope::System => (threads.len(), Spread::DeviceEach),
            _ => (threads.len(), Spread::OneDevice),
        };
        let threads = threads.len() * COPIES / blocks;
        Script {
            blocks,
            threads,
            spread,
            steps,
            memory: Memory::Global,
            slots: slots.repeat(COPIES),
        }
    }

    /// The results of a copy that had the weak outcome.
    fn weak_outcome(&self, results: &[u128]) -> Option<Vec<Vec<u128>>> {
        let threads = &self.program.threads;
        let each = results.len() / (threads.len() * COPIES);
        let copy = |copy: usize| {
            let thread = |(t, calls): (usize, &Vec<_>)| {
                results[(t * COPIES + copy) * each..][..calls.len()].to_vec()
            };
            threads.iter().enumerate().map(thread).collect::<Vec<_>>()
        };
        (0..COPIES).map(copy).find(|results| (self.program.is_weak)(self.way.start, results))
    }

    pub(super) fn check(&self, bench: &Bench, code: &Code, seed: u64) -> Result<(), Fault> {
        let script = self.script();
        let mut seeds = (0..).map(|launch| seed.wrapping_add(launch));
        let fault = |expected: &str, found| {
            Err(Fault { inputs: self.listing(), expected: expected.into(), found })
        };
        if !self.is_forbidden() {
            for seed in seeds.take(LAUNCHES_UNTIL_SEEN as usize) {
                if self.weak_outcome(&bench.run(code, &script, seed)?.results).is_some() {
                    return Ok(());
                }
            }
            return fault(
                "the weak outcome, at least once",
                format!("none in {LAUNCHES_UNTIL_SEEN} launches"),
            );
        }
        seeds.by_ref().take(LAUNCHES_IF_FORBIDDEN as usize).try_for_each(|seed| {
            let outcome = bench.run(code, &script, seed)?;
            match self.weak_outcome(&outcome.results) {
                Some(results) => fault(
                    "never the weak outcome",
                    format!("the threads' calls returned {results:?}"),
                ),
                None => Fault::unless_clean(Ok(outcome)).map(drop),
            }
        })
    }

    fn listing(&self) -> String {
        let threads = self.program.threads.iter().enumerate().map(|(thread, accesses)| {
            let calls: Vec<_> = accesses
                .iter()
                .map(|access| format!("{} on cell {}", access.case, access.cell))
                .collect();
            format!("thread {thread}: {}", calls.join("; "))
        });
        threads.collect::<Vec<_>>().join("\n")
    }
}

impl fmt::Display for Litmus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { program, way, scope, apart } = self;
        write!(
            f,
            "litmus {} {} {scope}, {}, across one {apart}",
            way.write.0, way.subject, program.name
        )
    }
}
