//! Orders and scopes: a litmus program never shows its weak outcome when they are strong enough,
//! and does show it on the simulator when they are not.

mod programs;

use super::{
    bench::{Bench, Outcome, Script, Spread, Step},
    case::{Case, Memory, Slot},
    column::Code,
    report::Fault,
};
use atomscope::emit::Scope;
use fastrand::Rng;
use programs::{CELLS, Program, SIGNALS, Signal, Writer, idle};
use std::{fmt, iter::repeat_n};

/// A launch runs this many copies of the program, one in each lane.
const COPIES: usize = 32;
/// Each thread of each copy first idles for up to this many calls. Otherwise the time that it takes
/// to find a call would decide which thread goes first.
const MOST_DELAY: usize = 5;
const LAUNCHES_IF_FORBIDDEN: u64 = 4;
const LAUNCHES_UNTIL_SEEN: u64 = 400;

/// What one copy of a program returned, by thread and call.
type Results = Vec<Vec<u128>>;

pub(super) struct Litmus {
    program: Program,
    signal: &'static Signal,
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
    for (signal, &scope) in
        SIGNALS.iter().flat_map(|signal| Scope::ALL.iter().map(move |scope| (signal, scope)))
    {
        let (inside, outside) =
            distances.split_at(distances.partition_point(|&apart| apart as u8 <= scope as u8));
        for &apart in inside.last().into_iter().chain(outside.first()) {
            let programs = Writer { signal, scope }.programs().into_iter();
            let candidates = programs.map(|program| Litmus { program, signal, scope, apart });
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
        self.program.threads.iter().flatten().map(|access| access.case).chain([idle().case])
    }

    /// The call that raises the flag, which the test is about.
    pub(super) fn subject(&self) -> &'static Case {
        let is_write = |case: &&Case| {
            (case.subject, case.method) == (self.signal.subject, self.signal.write.0)
        };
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
        let is_widened = match self.scope {
            Scope::Block => flag.size < 4,
            Scope::Cluster => flag.size < 4 || arch < 90,
            _ => false,
        };
        let is_reached = self.is_in_scope() || (is_widened && self.apart != Scope::System);
        !flag.is_locked() && if self.program.is_strong { !is_reached } else { self.is_in_scope() }
    }

    /// `delays` has one for each copy of each thread.
    fn script(&self, delays: &[usize]) -> Script {
        let threads = &self.program.threads;
        let each = MOST_DELAY + threads.iter().map(Vec::len).max().unwrap_or(0);
        let mut steps = vec![Step::default(); threads.len() * COPIES * each];
        for (lane, steps) in steps.chunks_mut(each).enumerate() {
            let accesses =
                repeat_n(idle(), delays[lane]).chain(threads[lane / COPIES].iter().copied());
            for (step, access) in steps.iter_mut().zip(accesses) {
                let slot = lane % COPIES * CELLS + access.cell;
                *step = Step::new(access.case, slot, 0, access.value, access.current);
            }
        }
        let slots: [Slot; CELLS] = [[self.signal.start, 0], [self.signal.start, 0], [0, 0], [0, 0]];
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

    /// One launch: the results of a copy that had the weak outcome, if any did, and all the rest.
    fn launch(
        &self,
        bench: &Bench,
        code: &Code,
        seed: u64,
    ) -> Result<(Option<Results>, Outcome), Fault> {
        let (threads, mut rng) = (&self.program.threads, Rng::with_seed(seed));
        let delays: Vec<_> =
            (0..threads.len() * COPIES).map(|_| rng.usize(..=MOST_DELAY)).collect();
        let outcome = bench.run(code, &self.script(&delays), seed)?;
        let each = outcome.results.len() / delays.len();
        let copy = |copy: usize| {
            let lanes = (copy..).step_by(COPIES).zip(threads);
            let results = lanes
                .map(|(lane, calls)| &outcome.results[lane * each + delays[lane]..][..calls.len()]);
            results.map(<[_]>::to_vec).collect::<Vec<_>>()
        };
        let weak = (0..COPIES)
            .map(copy)
            .find(|results| (self.program.is_weak)(self.signal.start, results));
        Ok((weak, outcome))
    }

    pub(super) fn check(&self, bench: &Bench, code: &Code, seed: u64) -> Result<(), Fault> {
        let launch = |number| self.launch(bench, code, seed.wrapping_add(number));
        let fault = |expected: &str, found| {
            Err(Fault { inputs: self.listing(), expected: expected.into(), found })
        };
        if self.is_forbidden() {
            return (0..LAUNCHES_IF_FORBIDDEN).try_for_each(|number| match launch(number)? {
                (Some(results), _) => fault(
                    "never the weak outcome",
                    format!("the threads' calls returned {results:?}"),
                ),
                (None, outcome) => Fault::unless_clean(Ok(outcome)).map(drop),
            });
        }
        for number in 0..LAUNCHES_UNTIL_SEEN {
            if launch(number)?.0.is_some() {
                return Ok(());
            }
        }
        fault("the weak outcome, at least once", format!("none in {LAUNCHES_UNTIL_SEEN} launches"))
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
        let Self { program, signal, scope, apart } = self;
        write!(
            f,
            "litmus {} {} {scope}, {}, across one {apart}",
            signal.write.0, signal.subject, program.name
        )
    }
}
