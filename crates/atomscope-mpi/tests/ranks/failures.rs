//! One rank fails while the others wait for it, and the whole job ends.

use atomscope_mpi::ErrorKind;
use atomscope_mpi::prelude::*;
use mpi::traits::*;

use crate::job::{Sample, ends_the_job, world};
use crate::spy;

const PANICKED: [&str; 2] = ["the mesh is torn", "ending the job: rank 1 panicked"];
const DYING: &str = "rank 1 dies here";

/// Rank 1 runs `fail`, and all others wait for a flag that it never sets.
fn while_the_others_wait(team: &Team, fail: impl FnOnce(Remote<'_, u32>)) {
    let window = Window::<u32>::new(team, team.size() as usize, 0).unwrap();
    let flag = window.cell_on(team.rank(), 0).unwrap();
    if team.rank() == 1 {
        fail(flag);
    } else {
        flag.wait_until(Acquire, |flag| flag == 1).unwrap();
    }
}

#[test]
fn a_panic() {
    ends_the_job(Sample { shared: 3, tcp: 2 }, &PANICKED, |team| {
        while_the_others_wait(&team, |_| panic!("the mesh is torn"));
    });
}

#[test]
fn a_panic_under_the_lock() {
    ends_the_job(Sample { shared: 2, tcp: 3 }, &PANICKED, |team| {
        let mutex = Mutex::new(&team).unwrap();
        // Even if it is caught, what the lock protects may be half changed.
        let _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            let _guard = mutex.lock().unwrap();
            assert!(team.rank() != 1, "the mesh is torn");
        }));
        team.barrier().unwrap();
    });
}

#[test]
fn a_panic_after_the_team_has_ended() {
    ends_the_job(Sample { shared: 2, tcp: 2 }, &PANICKED, |team| {
        drop(team);
        assert!(world().rank() != 1, "the mesh is torn");
        world().barrier();
    });
}

#[test]
fn a_rank_is_killed() {
    ends_the_job(Sample { shared: 3, tcp: 2 }, &[DYING], |team| {
        while_the_others_wait(&team, |_| {
            // What the launcher says depends on whether it or another rank notices first.
            eprintln!("{DYING}");
            std::thread::sleep(std::time::Duration::from_millis(100));
            // SAFETY: it only ends this process.
            unsafe { libc::raise(libc::SIGKILL) };
        });
    });
}

#[test]
fn a_rank_exits() {
    let phrases = ["ending the job: rank 1 exited without dropping MPI's `Universe`"];
    ends_the_job(Sample { shared: 2, tcp: 3 }, &phrases, |team| {
        while_the_others_wait(&team, |_| std::process::exit(3));
    });
}

#[test]
fn a_rank_exits_as_if_all_were_well() {
    ends_the_job(Sample { shared: 3, tcp: 2 }, &["rank 1 exited"], |team| {
        while_the_others_wait(&team, |_| std::process::exit(0));
    });
}

#[test]
fn an_error_from_mpi_is_a_result_and_then_ends_the_job() {
    let phrases = ["it was a result", "rank 1 cannot go on, since MPI_Fetch_and_op failed: "];
    ends_the_job(Sample { shared: 2, tcp: 2 }, &phrases, |team| {
        while_the_others_wait(&team, |cell| {
            spy::MISAIM.set(true);
            let error = cell.load(Relaxed).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Mpi);
            assert!(error.to_string().to_lowercase().contains("invalid rank"), "{error}");
            assert_eq!(team.barrier().unwrap_err().to_string(), error.to_string());
            eprintln!("it was a result");
        });
    });
}
