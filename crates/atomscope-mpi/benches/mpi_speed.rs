//! `cargo xtask bench mpi`: the crate beside raw MPI calls, on two ranks.
//!
//! Rank 0 works on rank 1's elements, while that rank waits in MPI. Contenders take turns, and a
//! ratio is the median of those in each repeat. A missed target is reported; a wrong result fails.
//! Run as a test, it does all the same on a little data, and its figures mean nothing.

use std::ffi::c_int;
use std::hint::black_box;
use std::time::Instant;
use std::{env, fs, ptr};

use atomscope_mpi::Memory;
use atomscope_mpi::prelude::*;
use atomscope_mpi_launch::{Mpi, Transport, YIELDING};
use mpi::ffi::{self, MPI_Win};

/// In a rank, `tcp` or `shared`.
const TRANSPORT: &str = "ATOMSCOPE_MPI_BENCH_TRANSPORT";

fn main() {
    let is_timed = env::args().any(|argument| argument == "--bench");
    match env::var(TRANSPORT) {
        Ok(transport) => Bench::run(transport == "tcp", is_timed),
        Err(_) => Transport::ALL.into_iter().for_each(|transport| launch(transport, is_timed)),
    }
}

fn launch(transport: Transport, is_timed: bool) {
    let mpi = Mpi::from_version(&mpi::environment::library_version().unwrap());
    let mut job = mpi.mpiexec(transport, 2, &env::current_exe().unwrap()).unwrap();
    job.env(TRANSPORT, if transport == Transport::Tcp { "tcp" } else { "shared" });
    job.env("MPIEXEC_TIMEOUT", "600");
    if is_timed {
        // Yielding slows each single call, which would flatter the scatters.
        job.envs(YIELDING.map(|name| (name, "0")));
        println!("\n{mpi}, {transport}\n\n| Measure | Ours | Peer | Theirs | Ratio | Target | |");
        println!("|---|---|---|---|---|---|---|");
        job.arg("--bench");
    }
    assert!(job.status().unwrap().success());
}

struct Bench {
    team: Team,
    is_tcp: bool,
    is_timed: bool,
}

impl Bench {
    fn run(is_tcp: bool, is_timed: bool) {
        let universe = mpi::initialize().unwrap();
        let memory = if is_tcp { Memory::Own } else { Memory::Mpi };
        let team = Team::with_memory(&universe.world(), memory).unwrap();
        if is_timed {
            pin_to_processor(team.rank() as usize);
        }
        let bench = Self { team, is_tcp, is_timed };
        bench.single_operations();
        if is_tcp {
            bench.scatters();
        }
    }

    fn size(&self, timed: usize, tested: usize) -> usize {
        if self.is_timed { timed } else { tested }
    }

    /// Prints a row. A target is the least ratio, or if negative the most.
    fn row(
        &self,
        measure: &str,
        ours: &str,
        (peer, theirs): (&str, &str),
        ratio: f64,
        target: f64,
    ) {
        let (sign, is_met) =
            if target > 0.0 { ('≥', ratio >= target) } else { ('≤', ratio <= -target) };
        let (target, verdict) = (target.abs(), if is_met { "met" } else { "MISSED" });
        if self.is_timed && self.team.rank() == 0 {
            println!(
                "| {measure} | {ours} | {peer} | {theirs} | {ratio:.3} | {sign} {target} | {verdict} |"
            );
        }
    }

    fn single_operations(&self) {
        let sums = Window::<u64, op::Add>::new(&self.team, 2, 0).unwrap();
        let mixed = Window::<u64>::new(&self.team, 2, 0).unwrap();
        let raw = Raw::new(self.is_tcp);
        if self.team.rank() == 0 {
            let (sum, any) = (sums.cell(1).unwrap(), mixed.cell(1).unwrap());
            let ours = |_| sum.fetch_add(1, Relaxed).unwrap();
            let mut added = self.compare("`fetch_add`", ours, |_| raw.fetch_add());
            let ours = |_| sum.fetch_add(1, AcqRel).unwrap();
            added +=
                self.compare("`fetch_add`, `AcqRel`", ours, |_| raw.synced(|| raw.fetch_add()));
            added += self.compare("`add`", |_| sum.add(1, Relaxed).unwrap(), |_| raw.add());
            assert_eq!((sum.load(Relaxed).unwrap(), raw.fetch_add()), (added, added));
            let ours = |i| any.compare_exchange(i, i + 1, Relaxed, Relaxed).unwrap();
            let swapped = self.compare("`compare_exchange`", ours, |i| raw.compare_and_swap(i));
            assert_eq!((any.load(Relaxed).unwrap(), raw.compare_and_swap(0)), (swapped, swapped));
        }
        self.team.barrier().unwrap();
        raw.free();
    }

    /// Each is given the number of its call. Returns how often each was called.
    fn compare<A, B>(&self, name: &str, ours: impl Fn(u64) -> A, raw: impl Fn(u64) -> B) -> u64 {
        // Turns are short, so that most are not interrupted.
        let (calls, repeats) = (self.size(if self.is_tcp { 2 } else { 100 }, 5), self.size(501, 1));
        let time = |repeat: usize, call: &dyn Fn(std::ops::Range<u64>)| {
            let range = (repeat * calls) as u64..((repeat + 1) * calls) as u64;
            seconds(|| call(range)) / calls as f64
        };
        let ours = |calls: std::ops::Range<u64>| calls.for_each(|i| drop(black_box(ours(i))));
        let raw = |calls: std::ops::Range<u64>| calls.for_each(|i| drop(black_box(raw(i))));
        let [ours, raw, ratio] =
            medians(repeats, |repeat| [time(repeat, &ours), time(repeat, &raw)]);
        self.row(name, &show(ours), ("raw calls", &show(raw)), ratio, 0.95);
        (calls * repeats) as u64
    }

    fn scatters(&self) {
        let updates = self.size(1_000_000, 1000);
        for (is_together, power) in [(false, 16), (false, 20), (true, 20), (true, 24)] {
            let len = self.size(1 << power, 1 << (power - 8));
            let window = Window::<u32, op::Add>::new(&self.team, len, 0).unwrap();
            let (theirs, is_origin) = (window.part(1).unwrap(), self.team.rank() == 0);
            let sent = std::cell::Cell::new(0);
            let indices = |count: usize| {
                let mut rng = fastrand::Rng::with_seed(sent.replace(sent.get() + count as u64));
                let theirs = theirs.clone();
                (0..if is_origin { count } else { 0 }).map(move |_| rng.usize(theirs.clone()))
            };
            // The seconds for each update.
            let timed = |count: usize, work: &dyn Fn(usize)| {
                self.team.barrier().unwrap();
                let each = seconds(|| work(count)) / count as f64;
                self.team.barrier().unwrap();
                each
            };
            let scatter = |count| {
                let updates = indices(count).map(|index| (index, 1));
                match is_together {
                    true => window.scatter_together(op::Add, updates).unwrap(),
                    false => window.scatter(op::Add, updates).unwrap(),
                }
            };
            // The median leaves out the calls that were interrupted, which only helps the peer.
            let one_call = || {
                let call = |index| seconds(|| window.cell(index).unwrap().inc(Relaxed).unwrap());
                let mut each = Vec::from_iter(indices(self.size(201, 5)).map(call));
                each.sort_by(f64::total_cmp);
                each.get(each.len() / 2).copied().unwrap_or_default()
            };

            let name = if is_together { "scatter_together" } else { "scatter" };
            let name = format!("`{name}` into 2^{power}");
            let [ours, single, ratio] =
                medians(self.size(5, 1), |_| [timed(updates, &scatter), one_call()]);
            self.row(&name, &show(ours), ("one call each", &show(single)), ratio, 50.0);

            // One of these combines in a private copy, and the other by sorting.
            if [(false, 20), (true, 24)].contains(&(is_together, power)) {
                self.growth(|times| timed(times * updates, &scatter));
            }

            self.team.barrier().unwrap();
            if !is_origin {
                let counts = window.read(theirs.clone()).unwrap();
                assert_eq!(counts.into_iter().map(u64::from).sum::<u64>(), sent.get());
            }
        }
    }

    /// `scatter` takes a multiple of the usual updates, and gives the seconds for each.
    fn growth(&self, scatter: impl Fn(usize) -> f64) {
        let mut peaks = [0.0f64; 2];
        let [more, fewer, ratio] = medians(self.size(3, 1), |_| {
            [0, 1].map(|i| {
                // This resets the peak.
                fs::write("/proc/self/clear_refs", "5").unwrap();
                let each = scatter([10, 1][i]);
                peaks[i] = peaks[i].max(peak_mebibytes());
                each
            })
        });
        let peer = "a million";
        self.row("… ten times the updates", &show(more), (peer, &show(fewer)), 1.0 / ratio, -1.2);
        let [more, fewer] = peaks.map(|peak| format!("{peak:.0} MiB"));
        self.row("… its peak memory", &more, (peer, &fewer), peaks[0] / peaks[1], -1.2);
    }
}

/// Two ranks that spin on one processor take a time slice for each operation.
fn pin_to_processor(nth: usize) {
    // SAFETY: a set may be all zeros, and each call is given its size.
    unsafe {
        let (mut allowed, mut only) = std::mem::zeroed::<(libc::cpu_set_t, libc::cpu_set_t)>();
        assert_eq!(libc::sched_getaffinity(0, size_of_val(&allowed), &mut allowed), 0);
        let mut all = (0..libc::CPU_SETSIZE as usize).filter(|&cpu| libc::CPU_ISSET(cpu, &allowed));
        libc::CPU_SET(all.nth(nth).expect("the benchmark needs two processors"), &mut only);
        assert_eq!(libc::sched_setaffinity(0, size_of_val(&only), &only), 0);
    }
}

fn seconds(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64()
}

/// The median of the first figure, of the second, and of the second over the first.
fn medians(repeats: usize, measure: impl FnMut(usize) -> [f64; 2]) -> [f64; 3] {
    let mut rows = Vec::from_iter((0..repeats).map(measure).map(|[a, b]| [a, b, b / a]));
    [0, 1, 2].map(|i| rows.select_nth_unstable_by(repeats / 2, |a, b| a[i].total_cmp(&b[i])).1[i])
}

fn show(seconds: f64) -> String {
    match seconds * 1e9 {
        nanoseconds @ ..1000.0 => format!("{nanoseconds:.0} ns"),
        nanoseconds => format!("{:.1} µs", nanoseconds / 1000.0),
    }
}

/// The most that this process has had resident, MPI's own buffers included.
fn peak_mebibytes() -> f64 {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let kibibytes = status.split_once("VmHWM:").unwrap().1.split_whitespace().next().unwrap();
    kibibytes.parse::<f64>().unwrap() / 1024.0
}

/// The peer: a window of two words on each rank, and MPI's calls with no check of any kind.
struct Raw(MPI_Win);

impl Raw {
    fn new(is_own: bool) -> Self {
        // SAFETY: the memory has 16 bytes, is never freed, and is zeroed before the barrier.
        unsafe {
            let (mut win, info, world) =
                (ffi::RSMPI_WIN_NULL, ffi::RSMPI_INFO_NULL, ffi::RSMPI_COMM_WORLD);
            let mut base = ptr::from_mut(Box::leak(Box::new([0u64; 2])));
            if is_own {
                ffi::MPI_Win_create(base.cast(), 16, 8, info, world, &mut win);
            } else {
                ffi::MPI_Win_allocate(16, 8, info, world, (&raw mut base).cast(), &mut win);
                base.write([0; 2]);
            }
            ffi::MPI_Win_lock_all(ffi::MPI_MODE_NOCHECK as c_int, win);
            ffi::MPI_Win_sync(win);
            ffi::MPI_Barrier(world);
            Self(win)
        }
    }

    fn fetch_add(&self) -> u64 {
        let (one, mut old) = (1u64, 0u64);
        let (from, to) = ((&raw const one).cast(), (&raw mut old).cast());
        // SAFETY: both words outlive the flush.
        unsafe {
            ffi::MPI_Fetch_and_op(from, to, ffi::RSMPI_UINT64_T, 1, 0, ffi::RSMPI_SUM, self.0);
            ffi::MPI_Win_flush(1, self.0);
        }
        old
    }

    fn add(&self) {
        // SAFETY: the word is a constant.
        unsafe {
            let (one, word) = (ptr::from_ref(&1u64).cast(), ffi::RSMPI_UINT64_T);
            ffi::MPI_Accumulate(one, 1, word, 1, 0, 1, word, ffi::RSMPI_SUM, self.0);
            ffi::MPI_Win_flush(1, self.0);
        }
    }

    /// Replaces `expected` with the next number.
    fn compare_and_swap(&self, expected: u64) -> u64 {
        let (new, mut old) = (expected + 1, 0u64);
        let [new, expected] = [&new, &expected].map(|word| ptr::from_ref(word).cast());
        // SAFETY: the words outlive the flush.
        unsafe {
            let to = (&raw mut old).cast();
            ffi::MPI_Compare_and_swap(new, expected, to, ffi::RSMPI_UINT64_T, 1, 1, self.0);
            ffi::MPI_Win_flush(1, self.0);
        }
        old
    }

    fn synced(&self, operation: impl FnOnce() -> u64) -> u64 {
        // SAFETY: the window is live.
        let sync = || unsafe { ffi::MPI_Win_sync(self.0) };
        sync();
        let old = operation();
        sync();
        old
    }

    fn free(mut self) {
        // SAFETY: both ranks are done with it.
        unsafe {
            ffi::MPI_Win_unlock_all(self.0);
            ffi::MPI_Win_free(&mut self.0);
        }
    }
}
