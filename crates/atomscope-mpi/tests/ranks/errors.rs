//! Mistakes that come back as errors, after which the job goes on.

use std::fmt::Debug;

use atomscope_mpi::prelude::*;
use atomscope_mpi::{ErrorKind, Memory, Result};
use mpi::ffi;
use mpi::topology::InterCommunicator;
use mpi::traits::*;

use crate::job::{Sample, in_processes, on_ranks, start, team_of, world};

#[track_caller]
fn fails<T: Debug>(result: Result<T>, kind: ErrorKind, phrase: &str) {
    let error = result.unwrap_err();
    assert!(
        error.kind() == kind && error.to_string().contains(phrase),
        "{:?}: {error}",
        error.kind()
    );
}

#[test]
fn bad_arguments() {
    on_ranks(Sample { shared: 1, tcp: 2 }, |team| {
        use ErrorKind::*;
        let (ranks, len) = (team.size(), 2 * team.size() as usize);
        let window = Window::<i64>::new(team, len, 9).unwrap();
        fails(window.cell(len), OutOfRange, &format!("index {len} is outside a window of {len}"));
        fails(window.cell(usize::MAX), OutOfRange, "outside a window");
        fails(window.cell_on(0, 2), OutOfRange, "index 2 is outside the 2 elements on rank 0");
        // The negative ones are `MPI_PROC_NULL` in one MPI or the other, which would do nothing.
        for rank in [-2, -1, ranks, i32::MAX] {
            fails(window.cell_on(rank, 0), OutOfRange, &format!("there is no rank {rank}"));
            fails(window.part(rank), OutOfRange, "there is no rank");
        }
        fails(window.read(..=len), OutOfRange, "is not a range");
        fails(window.read(..=usize::MAX), OutOfRange, "is not a range");
        fails(window.read(len..1), OutOfRange, "is not a range");
        fails(window.cell(0).unwrap().div(0, Relaxed), Invalid, "divided by zero");
        fails(window.cell(0).unwrap().fetch_rem(0, Relaxed), Invalid, "divided by zero");
        fails(Window::<u64>::new(team, usize::MAX, 0), OutOfMemory, "do not fit in memory");
        fails(Window::<u32>::new(team, 1 << 58, 0), OutOfMemory, "do not fit in memory");
        assert_eq!(window.read(..).unwrap(), vec![9; len]);

        let on_another_thread = std::thread::spawn(|| Team::new(&world()).map(drop));
        fails(on_another_thread.join().unwrap(), Invalid, "not the thread that started MPI");
    });
}

#[test]
fn ranks_that_disagree() {
    on_ranks(Sample { shared: 3, tcp: 2 }, |team| {
        let last = team.size() - 1;
        let odd = team.rank() == last;
        let failed = team.agree(if odd { Err("no such file") } else { Ok(()) });
        fails(failed, ErrorKind::RankFailed, &format!("rank {last}: no such file"));
        assert_eq!(team.agree(Ok::<_, String>(team.rank())).unwrap(), team.rank());
        if last == 0 {
            return;
        }

        let differ = |result: Result<()>, first: &str, other: &str| {
            let phrase = format!("rank 0 {first}, but rank {last} {other}");
            fails(result, ErrorKind::Disagreement, &phrase);
        };
        let usual = || Window::<u32, op::Add>::new(team, 8, 0).map(drop);
        let made = "made a `Window<u32, Add>` of 8 elements";
        let unusual: [(&dyn Fn() -> Result<()>, _); 5] = [
            (
                &|| Window::<u32, op::Add>::new(team, 9, 0).map(drop),
                "made a `Window<u32, Add>` of 9",
            ),
            (&|| Window::<f32, op::Add>::new(team, 8, 0.0).map(drop), "made a `Window<f32, Add>`"),
            (&|| Window::<u32, Mixed>::new(team, 8, 0).map(drop), "made a `Window<u32, Mixed>`"),
            (&|| Mutex::new(team).map(drop), "made a mutex"),
            (&|| team.barrier(), "came to a barrier"),
        ];
        for (call, described) in unusual {
            differ(if odd { call() } else { usual() }, made, described);
        }
        let counter = Counter::new(team, 5 + u64::from(odd)).map(drop);
        differ(counter, "made a counter of 5", "made a counter of 6");
        let sum =
            if odd { team.exact_sum([1f32]).map(drop) } else { team.exact_sum([1f64]).map(drop) };
        differ(sum, "made 1 exact sums of `f64`", "made 1 exact sums of `f32`");
        let other = Team::with_memory(&world(), if odd { Memory::Own } else { Memory::Mpi });
        differ(other.map(drop), "made a team with `Memory::Mpi`", "made a team with `Memory::Own`");

        let windows = [(); 2].map(|()| Window::<u32>::new(team, 4, 0).unwrap());
        let scattered = windows[usize::from(odd)].scatter_together(op::Add, [(0, 1)]);
        let into = "scattered together into window";
        differ(scattered, &format!("{into} 0, with `Add`"), &format!("{into} 1"));
        assert_eq!(windows.map(|window| window.read(..).unwrap()), [[0; 4]; 2]);

        // MPICH serves no reads while it makes an intercommunicator.
        team.barrier().unwrap();
        if team.rank() == 0 || odd {
            // SAFETY: the first and the last rank each name the other, and the result has a place.
            let between = unsafe {
                let (mut raw, other) = (ffi::RSMPI_COMM_NULL, last - team.rank());
                ffi::MPI_Intercomm_create(
                    ffi::RSMPI_COMM_SELF,
                    0,
                    world().as_raw(),
                    other,
                    7,
                    &mut raw,
                );
                InterCommunicator::from_raw(raw)
            };
            fails(Team::new(&between), ErrorKind::Invalid, "intercommunicator");
        }
    });
}

/// As a rank does that returns an error from `main`.
#[test]
fn a_rank_that_leaves_early_hangs_no_collective_call() {
    in_processes(Sample { shared: 3, tcp: 2 }, || {
        let _universe = start();
        let team = team_of(&world());
        let window = Window::<i32, op::Add>::new(&team, 1, 0).unwrap();
        if team.rank() > 0 {
            fails(
                team.barrier(),
                ErrorKind::Disagreement,
                "rank 0 dropped the team, but rank 1 came",
            );
            fails(team.exact_sum([1.0f32]), ErrorKind::Disagreement, "rank 0 dropped the team");
            assert!(window.cell(0).unwrap().add_fetch(1, Relaxed).unwrap() > 0);
        }
    });
}

#[test]
fn calls_before_mpi_starts_and_after_it_ends() {
    in_processes(Sample { shared: 2, tcp: 2 }, || {
        fails(Team::new(&world()), ErrorKind::Invalid, "MPI has not started");
        let universe = start();
        let team = team_of(&world());
        let (window, mutex) =
            (Window::<u32>::new(&team, 4, 0).unwrap(), Mutex::new(&team).unwrap());
        let guard = mutex.try_lock().unwrap();
        team.barrier().unwrap();
        drop(universe);
        fails(window.cell(0).unwrap().inc(Release), ErrorKind::Invalid, "MPI has ended");
        fails(window.read(..), ErrorKind::Invalid, "MPI has ended");
        fails(team.barrier(), ErrorKind::Invalid, "MPI has ended");
        fails(Team::new(&world()), ErrorKind::Invalid, "MPI has ended");
        drop(guard);
    });
}
