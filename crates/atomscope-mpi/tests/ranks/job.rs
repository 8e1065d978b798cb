//! Runs a test's body on every rank of a job.
//!
//! The test starts `mpiexec` on this program, with its own name as the filter. In each rank the
//! test then starts again, finds [`SETUP`] set, and runs the body.

use std::sync::{Mutex, PoisonError};
use std::time::Instant;
use std::{env, fs};

use atomscope_mpi::{Memory, Team};
use atomscope_mpi_launch::{Mpi, Transport};
use atomscope_testkit::full;
use mpi::Threading;
use mpi::topology::SimpleCommunicator;
use mpi::traits::*;

/// In a rank, the index of its setup.
const SETUP: &str = "ATOMSCOPE_MPI_TEST_SETUP";

/// The last is only for `--full`.
const SETUPS: [(Transport, Memory); 3] = [
    (Transport::Shared, Memory::Mpi),
    (Transport::Tcp, Memory::Own),
    (Transport::Shared, Memory::Own),
];

/// Far more than any job takes, even on a crowded machine.
const TIMEOUT_SECONDS: u64 = 300;

const FINISHED: &str = "this rank has finished";
const SHARED_FILE: &str = "this rank has mapped ";

/// The number of ranks on each transport, unless the whole matrix is run.
#[derive(Clone, Copy)]
pub(crate) struct Sample {
    pub(crate) shared: usize,
    pub(crate) tcp: usize,
}

/// Runs `body` on each rank, with a team of them all.
pub(crate) fn on_ranks<F: Fn(&Team)>(sample: Sample, body: F) {
    in_processes_of::<F>(sample, || with_team(|team| body(&team)));
}

/// Runs `body` on each rank. It starts MPI itself.
pub(crate) fn in_processes<F: Fn()>(sample: Sample, body: F) {
    in_processes_of::<F>(sample, body);
}

fn in_processes_of<F>(sample: Sample, body: impl Fn()) {
    if is_rank() {
        body();
        return println!("{FINISHED}");
    }
    for job in jobs::<F>(sample, 1) {
        assert!(
            job.succeeded && job.printed.matches(FINISHED).count() == job.ranks,
            "{}",
            job.printed
        );
    }
}

/// Runs `body` on each of at least 2 ranks. The job must fail by itself, and print each of
/// `phrases`.
pub(crate) fn ends_the_job<F: Fn(Team)>(sample: Sample, phrases: &[&str], body: F) {
    if is_rank() {
        return with_team(|team| {
            name_shared_files();
            team.barrier().unwrap();
            body(team);
        });
    }
    for job in jobs::<F>(sample, 2) {
        for line in job.printed.lines().filter_map(|line| line.split_once(SHARED_FILE)) {
            // Several ranks may name the same one.
            let _ = fs::remove_file(line.1);
        }
        assert!(!job.succeeded, "{}", job.printed);
        for phrase in phrases {
            assert!(job.printed.contains(phrase), "no `{phrase}` in {}", job.printed);
        }
    }
}

/// MPICH leaves these behind when a job is aborted.
fn name_shared_files() {
    let maps = fs::read_to_string("/proc/self/maps").unwrap();
    let names = maps.lines().filter_map(|line| line.split_once(" /dev/shm/mpich_"));
    names.for_each(|(_, name)| println!("{SHARED_FILE}/dev/shm/mpich_{name}"));
}

pub(crate) fn start() -> mpi::environment::Universe {
    mpi::initialize_with_threading(Threading::Funneled).unwrap().0
}

fn with_team(body: impl FnOnce(Team)) {
    let _universe = start();
    body(team_of(&world()));
}

pub(crate) fn team_of(communicator: &SimpleCommunicator) -> Team {
    Team::with_memory(communicator, setup().1).unwrap()
}

pub(crate) fn world() -> SimpleCommunicator {
    SimpleCommunicator::world()
}

fn is_rank() -> bool {
    env::var_os(SETUP).is_some()
}

pub(crate) fn setup() -> (Transport, Memory) {
    SETUPS[env::var(SETUP).unwrap().parse::<usize>().unwrap()]
}

/// `direct` where ranks reach each other's memory, and `by_message` where each operation is slow.
pub(crate) fn scaled(direct: usize, by_message: usize) -> usize {
    if setup().1 == Memory::Mpi { direct } else { by_message }
}

/// Every rank's words, in the order of the ranks. Each has as many.
pub(crate) fn gather(mine: &[u64]) -> Vec<u64> {
    let mut all = vec![0; mine.len() * world().size() as usize];
    world().all_gather_into(mine, &mut all[..]);
    all
}

struct Ended {
    ranks: usize,
    succeeded: bool,
    printed: String,
}

/// Runs the test in which the closure `F` stands, in each setup and on each number of ranks.
fn jobs<F>(sample: Sample, least: usize) -> impl Iterator<Item = Ended> {
    let path = std::any::type_name::<F>();
    let test = path.strip_prefix("ranks::").and_then(|path| path.strip_suffix("::{{closure}}"));
    let test = test.expect("the body is a closure in the test");
    let all = (0..SETUPS.len()).flat_map(|setup| (least..=4).map(move |ranks| (setup, ranks)));
    let chosen = if full() { all.collect() } else { vec![(0, sample.shared), (1, sample.tcp)] };
    chosen.into_iter().map(move |(setup, ranks)| launch(test, setup, ranks))
}

fn launch(test: &str, setup: usize, ranks: usize) -> Ended {
    // Ranks that wait take processor time from those that work.
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _turn = ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner);

    let mpi = Mpi::from_version(&mpi::environment::library_version().unwrap());
    let (transport, memory) = SETUPS[setup];
    let mut mpiexec = mpi.mpiexec(transport, ranks, &env::current_exe().unwrap()).unwrap();
    mpiexec.args([test, "--exact", "--nocapture", "--include-ignored"]);
    mpiexec.env(SETUP, setup.to_string()).env("MPIEXEC_TIMEOUT", TIMEOUT_SECONDS.to_string());
    let start = Instant::now();
    let output = mpiexec.output().expect("mpiexec, which `cargo xtask setup` installs");
    let took = start.elapsed();

    let job = format!("{test}: {ranks} ranks of {mpi}, {transport}, {memory:?} memory, {took:.1?}");
    println!("{job}");
    let printed = [output.stdout, output.stderr].concat();
    let printed = format!("{job}, {}:\n{}", output.status, String::from_utf8_lossy(&printed));
    assert!(took.as_secs() < TIMEOUT_SECONDS - 1, "it hung: {printed}");
    Ended { ranks, succeeded: output.status.success(), printed }
}
