//! The litmus programs, written as calls of the public API for each way of lowering.

use super::super::case::{ALL, Case};
use atomscope::emit::{Order, Order::*, Scope, Space};
use std::{collections::HashMap, sync::LazyLock};

/// A method with its value and, for a compare-and-swap, the value that it expects.
type Use = (&'static str, u128, u128);

/// How a flag is raised and looked at, through one way of lowering.
pub(super) struct Signal {
    pub subject: &'static str,
    pub start: u128,
    pub write: Use,
    /// Changes nothing.
    read: Use,
    /// A second read-modify-write, after `write`, that returns the old value.
    follow: Option<Use>,
}

const ONE: u128 = 1f32.to_bits() as u128;
const TWO: u128 = 2f32.to_bits() as u128;

const fn signal(
    subject: &'static str,
    start: u128,
    write: Use,
    read: Use,
    follow: Option<Use>,
) -> Signal {
    Signal { subject, start, write, read, follow }
}

const fn rmw(
    subject: &'static str,
    method: &'static str,
    [first, idle, second]: [u128; 3],
) -> Signal {
    signal(subject, 0, (method, first, 0), (method, idle, 0), Some((method, second, 0)))
}

/// The reader's compare-and-swap always fails, so its failure order is what acquires.
const fn compared(subject: &'static str) -> Signal {
    const CAS: &str = "compare_exchange";
    signal(subject, 0, (CAS, 1, 0), (CAS, 9, 9), Some((CAS, 2, 1)))
}

#[rustfmt::skip]
pub(super) static SIGNALS: [Signal; 16] = [
    signal("u32", 0, ("store", 1, 0), ("load", 0, 0), Some(("fetch_add", 1, 0))),
    signal("u32", 0, ("add", 1, 0), ("load", 0, 0), None),
    signal("u32", 0, ("swap", 1, 0), ("load", 0, 0), Some(("swap", 2, 0))),
    signal("u32", 1, ("fetch_mul", 3, 0), ("fetch_mul", 1, 0), Some(("fetch_mul", 5, 0))),
    rmw("u32", "fetch_add", [1, 0, 1]),
    rmw("u32", "raise_to", [1, 0, 2]),
    rmw("u32", "try_update", [1, 0, 5]),
    compared("u32"),
    compared("u8"),
    rmw("u8", "fetch_add", [1, 0, 1]),
    rmw("u8", "fetch_or", [1, 0, 2]),
    rmw("f32", "fetch_add", [ONE, 0, ONE]),
    rmw("f32", "fetch_max", [ONE, 0, TWO]),
    rmw("f32x2", "fetch_add", [ONE, 0, ONE]),
    rmw("u128", "fetch_add", [1, 0, 1]),
    rmw("locked16", "fetch_add", [1, 0, 1]),
];

/// One call of a program, on cell 0 or 1 of the signal's type, or on the `u32` cell [`DATA`].
#[derive(Clone, Copy)]
pub(super) struct Access {
    pub case: &'static Case,
    pub cell: usize,
    pub value: u128,
    pub current: u128,
}

const DATA: usize = 2;

/// Those three, and one for [`idle`].
pub(super) const CELLS: usize = 4;

/// A call that only takes time.
pub(super) fn idle() -> Access {
    access("u32", ("load", 0, 0), Relaxed, Scope::Thread, CELLS - 1).expect("it is in the matrix")
}

pub(super) struct Program {
    /// Its shape and orders.
    pub name: String,
    pub threads: Vec<Vec<Access>>,
    /// Whether the orders forbid the weak outcome, if the scope is wide enough.
    pub is_strong: bool,
    /// Whether these results, by thread and call, are the weak outcome. The flags began at `start`.
    pub is_weak: fn(start: u128, results: &[Vec<u128>]) -> bool,
}

type Key = (&'static str, &'static str, Order, Order, Scope);

static GLOBAL: LazyLock<HashMap<Key, &Case>> = LazyLock::new(|| {
    let cases = ALL.iter().filter(|case| case.space == Space::Global);
    cases
        .map(|case| ((case.subject, case.method, case.order, case.failure, case.scope), case))
        .collect()
});

/// Builds one signal's programs at one scope.
pub(super) struct Writer {
    pub signal: &'static Signal,
    pub scope: Scope,
}

/// `None` if the method cannot have the order, as a load cannot have `AcqRel`.
fn access(
    subject: &'static str,
    (method, value, current): Use,
    order: Order,
    scope: Scope,
    cell: usize,
) -> Option<Access> {
    let failure = match order {
        Release => Relaxed,
        AcqRel => Acquire,
        other => other,
    };
    let only_fails = method == "compare_exchange" && value == current;
    let case =
        GLOBAL.get(&(subject, method, if only_fails { Relaxed } else { order }, failure, scope))?;
    Some(Access { case, cell, value, current })
}

impl Writer {
    fn flag(&self, what: Use, order: Order, cell: usize) -> Option<Access> {
        access(self.signal.subject, what, order, self.scope, cell)
    }

    fn load(&self, order: Order, cell: usize) -> Option<Access> {
        // A vector's add is atomic for each element, and the flag is its first.
        let subject = self.signal.subject.trim_end_matches("x2");
        access(subject, ("load", 0, 0), order, self.scope, cell)
    }

    fn data(method: &'static str) -> Option<Access> {
        access("u32", (method, 42, 0), Relaxed, Scope::System, DATA)
    }

    /// A fence, or nothing for `Relaxed`.
    fn fence(&self, order: Order) -> Option<Access> {
        access("u32", ("fence", 0, 0), order, self.scope, DATA)
    }

    pub(super) fn programs(&self) -> Vec<Program> {
        let pairs = [
            (Release, Acquire),
            (AcqRel, AcqRel),
            (SeqCst, SeqCst),
            (Relaxed, Acquire),
            (Release, Relaxed),
        ];
        let mut programs = Vec::new();
        for (release, acquire) in pairs {
            programs.push(self.message_passing(release, acquire));
            programs.push(self.fence_pair(release, acquire));
            programs.push(self.release_sequence(release, acquire));
        }
        for (write, read) in [(SeqCst, SeqCst), (Release, Acquire)] {
            programs.extend([self.store_buffering(write, read), self.iriw(write, read)]);
        }
        programs.extend([SeqCst, AcqRel].map(|fence| self.fenced_store_buffering(fence)));
        programs.into_iter().flatten().collect()
    }

    fn message_passing(&self, release: Order, acquire: Order) -> Option<Program> {
        Some(Program {
            name: format!("message passing, {release} to {acquire}"),
            threads: vec![
                vec![Self::data("store")?, self.flag(self.signal.write, release, 0)?],
                vec![self.flag(self.signal.read, acquire, 0)?, Self::data("load")?],
            ],
            is_strong: release != Relaxed && acquire != Relaxed,
            is_weak: misses_data,
        })
    }

    fn fence_pair(&self, release: Order, acquire: Order) -> Option<Program> {
        let writer =
            [Self::data("store"), self.fence(release), self.flag(self.signal.write, Relaxed, 0)];
        let reader =
            [self.flag(self.signal.read, Relaxed, 0), self.fence(acquire), Self::data("load")];
        Some(Program {
            name: format!("fence pair, {release} to {acquire}"),
            threads: [writer, reader].map(|calls| calls.into_iter().flatten().collect()).into(),
            is_strong: release != Relaxed && acquire != Relaxed,
            is_weak: misses_data,
        })
    }

    /// A relaxed read-modify-write by a third thread comes between the release and the acquire.
    fn release_sequence(&self, release: Order, acquire: Order) -> Option<Program> {
        let mut program = self.message_passing(release, acquire)?;
        program.name = format!("release sequence, {release} to {acquire}");
        program.threads.push(vec![self.flag(self.signal.follow?, Relaxed, 0)?]);
        program.is_weak =
            |start, r| misses_data(start, r) && r[2][0] != start && r[1][0] != r[2][0];
        Some(program)
    }

    fn store_buffering(&self, write: Order, read: Order) -> Option<Program> {
        let thread = |ours: usize| {
            Some(vec![self.flag(self.signal.write, write, ours)?, self.load(read, 1 - ours)?])
        };
        Some(Program {
            name: format!("store buffering, {write} and {read}"),
            threads: vec![thread(0)?, thread(1)?],
            is_strong: write == SeqCst,
            is_weak: |start, r| r.iter().all(|thread| thread.last() == Some(&start)),
        })
    }

    fn fenced_store_buffering(&self, fence: Order) -> Option<Program> {
        let mut program = self.store_buffering(Relaxed, Relaxed)?;
        for thread in &mut program.threads {
            thread.insert(1, self.fence(fence)?);
        }
        Some(Program {
            name: format!("store buffering, {fence} fences"),
            is_strong: fence == SeqCst,
            ..program
        })
    }

    /// Independent reads of independent writes: two readers see them in opposite orders.
    fn iriw(&self, write: Order, read: Order) -> Option<Program> {
        let writer = |cell| Some(vec![self.flag(self.signal.write, write, cell)?]);
        let reader =
            |first: usize| Some(vec![self.load(read, first)?, self.load(read, 1 - first)?]);
        Some(Program {
            name: format!("IRIW, {write} and {read}"),
            threads: vec![writer(0)?, writer(1)?, reader(0)?, reader(1)?],
            is_strong: write == SeqCst,
            is_weak: |start, r| {
                r[2..].iter().all(|reader| reader[0] != start && reader[1] == start)
            },
        })
    }
}

/// Thread 1 saw the flag, but not the data.
fn misses_data(start: u128, results: &[Vec<u128>]) -> bool {
    results[1][0] != start && results[1].last() == Some(&0)
}
