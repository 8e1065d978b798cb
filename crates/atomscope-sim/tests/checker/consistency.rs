//! Random programs, against a reference that enumerates interleavings.
//!
//! The model promises sequential consistency in two cases: with `fence.sc` between all accesses,
//! and for morally strong accesses to one location.

use std::collections::BTreeSet;

use crate::*;

#[derive(Clone, Copy, Debug)]
enum Step {
    Load(usize),
    Store(usize, u32),
    Add(usize, u32),
}

/// The two cells, and then what each step of each thread read.
type State = [u32; 2 + 3 * 3];

fn interleavings(
    threads: &[Vec<Step>],
    next: [usize; 3],
    state: State,
    found: &mut BTreeSet<State>,
) {
    let runnable: Vec<_> = (0..3).filter(|&thread| next[thread] < threads[thread].len()).collect();
    if runnable.is_empty() {
        found.insert(state);
    }
    for thread in runnable {
        let (mut state, mut next) = (state, next);
        let read = 2 + 3 * thread + next[thread];
        match threads[thread][next[thread]] {
            Step::Load(cell) => state[read] = state[cell],
            Step::Store(cell, value) => state[cell] = value,
            Step::Add(cell, value) => {
                (state[read], state[cell]) = (state[cell], state[cell] + value)
            }
        }
        next[thread] += 1;
        interleavings(threads, next, state, found);
    }
}

fn assert_sequentially_consistent(cells: usize, separator: &str) {
    let mut rng = fastrand::Rng::with_seed(cells as u64);
    for _ in 0..40 {
        let mut step = |value| {
            let cell = rng.usize(..cells);
            [Step::Load(cell), Step::Store(cell, value), Step::Add(cell, value)][rng.usize(..3)]
        };
        let threads: Vec<Vec<_>> =
            (0..3).map(|thread| (0..3).map(|n| step(1 << (3 * thread + n))).collect()).collect();
        let mut allowed = BTreeSet::new();
        interleavings(&threads, [0; 3], State::default(), &mut allowed);

        let code = |steps: &Vec<Step>| {
            let lines = steps.iter().enumerate().map(|(n, step)| match *step {
                Step::Load(cell) => format!("ld.relaxed.gpu.u32 %r{n}, [x+{}];", 4 * cell),
                Step::Store(cell, value) => {
                    format!("st.relaxed.gpu.u32 [x+{}], {value};", 4 * cell)
                }
                Step::Add(cell, value) => format!("atom.add.u32 %r{n}, [x+{}], {value};", 4 * cell),
            });
            lines.collect::<Vec<_>>().join(separator)
        };
        let [a, b, c] = [0, 1, 2].map(|thread| code(&threads[thread]));
        for run in Test::actors(&[(FIRST, &a), (NEXT_WARP, &b), (NEXT_BLOCK, &c)]).runs(200) {
            let words = run.clean();
            let state = std::array::from_fn(|i| {
                words[if i < 2 { i } else { result((i - 2) / 3, (i - 2) % 3) }]
            });
            assert!(allowed.contains(&state), "{threads:?} gave {state:?}");
        }
    }
}

#[test]
fn fenced_programs_are_sequentially_consistent() {
    assert_sequentially_consistent(2, " fence.sc.gpu; ");
}

#[test]
fn one_location_is_sequentially_consistent() {
    assert_sequentially_consistent(1, " ");
}
