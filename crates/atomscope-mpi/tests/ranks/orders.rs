//! What the orders promise, and the MPI calls that keep it.

use atomscope_mpi::prelude::*;
use atomscope_mpi::{Mode, Result};

use crate::job::{Sample, on_ranks, scaled};
use crate::spy::{self, calls};

const CELLS: usize = 4;

#[test]
fn a_message_arrives_before_its_flag() {
    on_ranks(Sample { shared: 3, tcp: 3 }, |team| {
        for is_lazy in [false, true] {
            spy::LAZY.set(is_lazy);
            let waits = |flag: Remote<'_, u32, _>, turn| flag.wait_until(Acquire, |v| v == turn);
            relay::<Swap>(team, |flag, turn| flag.store(turn, Release), waits);
            relay::<op::Add>(
                team,
                |flag, _| flag.inc(Release),
                |flag, turn| flag.wait_until(Acquire, |v| v == turn),
            );
            relay::<Mixed>(
                team,
                |flag, turn| flag.swap(turn, AcqRel).map(drop),
                |flag, turn| {
                    while flag.compare_exchange(turn, turn, Acquire, Relaxed)?.is_err() {
                        team.progress()?;
                        std::thread::yield_now();
                    }
                    Ok(turn)
                },
            );
        }
    });
}

/// The ranks take turns. Each checks the messages of all earlier turns, though it has heard only
/// from the last, and adds its own. They lie in other windows than the flag, and on every rank.
fn relay<M: Mode>(
    team: &Team,
    release: impl Fn(Remote<'_, u32, M>, u32) -> Result<()>,
    acquire: impl Fn(Remote<'_, u32, M>, u32) -> Result<u32>,
) {
    let (ranks, turns) = (team.size() as usize, scaled(120, 24));
    let flags = Window::<u32, M>::new(team, 1, 0).unwrap();
    let letters = Window::<u64, Swap>::new(team, turns, 0).unwrap();
    let sums = Window::<u32, op::Add>::new(team, CELLS * ranks, 0).unwrap();
    let (flag, place) = (flags.cell(0).unwrap(), |turn: usize| turn * 7 % turns);
    for turn in (team.rank() as usize..turns).step_by(ranks) {
        acquire(flag, turn as u32).unwrap();
        let mut expected = vec![0; turns];
        (0..turn).for_each(|earlier| expected[place(earlier)] = earlier as u64 + 1);
        assert_eq!(letters.read(..).unwrap(), expected);
        assert_eq!(sums.read(..).unwrap(), vec![turn as u32; sums.len()]);

        sums.histogram(0..sums.len()).unwrap();
        letters.cell(place(turn)).unwrap().store(turn as u64 + 1, Relaxed).unwrap();
        release(flag, turn as u32 + 1).unwrap();
    }
    team.barrier().unwrap();
}

#[test]
fn each_call_is_mpis_own_operation_and_is_complete() {
    on_ranks(Sample { shared: 2, tcp: 1 }, |team| {
        const SYNC: &str = "Win_sync";
        const FLUSH: &str = "Win_flush";
        const FETCH: &str = "Fetch_and_op";
        const CAS: &str = "Compare_and_swap";
        let (ranks, me) = (team.size() as usize, team.rank());
        let sums = Window::<f64, op::Add>::new(team, ranks, 0.0).unwrap();
        let peaks = Window::<f32, op::Max>::new(team, ranks, 0.0).unwrap();
        let mixed = Window::<f64>::new(team, ranks, 0.0).unwrap();
        let sum = sums.cell_on(me, 0).unwrap();
        let (peak, any) = (peaks.cell_on(me, 0).unwrap(), mixed.cell_on(me, 0).unwrap());

        assert_eq!(calls(|| sum.add(1.0, Relaxed)), ["Accumulate", FLUSH]);
        assert_eq!(calls(|| sum.sub(1.0, Release)), [SYNC, "Accumulate", FLUSH]);
        assert_eq!(calls(|| sum.add(1.0, Acquire)), [FETCH, FLUSH, SYNC]);
        assert_eq!(calls(|| sum.fetch_add(1.0, AcqRel)), [SYNC, FETCH, FLUSH, SYNC]);
        assert_eq!(calls(|| sum.load(Acquire)), [FETCH, FLUSH, SYNC]);
        // It writes even though that changes nothing.
        assert_eq!(calls(|| peak.max(f32::NAN, Release)), [SYNC, "Accumulate", FLUSH]);
        assert_eq!(calls(|| any.max(-1.0, Release)), [SYNC, FETCH, FLUSH, CAS, FLUSH]);
        assert_eq!(calls(|| any.raise_to(-1.0, Relaxed)), [FETCH, FLUSH]);
        assert_eq!(calls(|| any.compare_exchange(5.0, 1.0, Relaxed, Acquire)), [CAS, FLUSH, SYNC]);
    });
}
