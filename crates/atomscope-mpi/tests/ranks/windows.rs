//! Where elements lie, and when windows are freed.

use atomscope_mpi::Memory;
use atomscope_mpi::prelude::*;
use mpi::topology::Color;
use mpi::traits::*;

use crate::job::{Sample, on_ranks, team_of, world};
use crate::spy;

#[test]
fn both_ways_of_naming_an_element_agree() {
    on_ranks(Sample { shared: 4, tcp: 3 }, |team| {
        for len in [0, 1, 5, 12] {
            let window = Window::<usize, op::Max>::from_fn(team, len, |index| index * 10).unwrap();
            let parts = Vec::from_iter((0..team.size()).map(|rank| window.part(rank).unwrap()));
            assert!(parts.iter().cloned().flatten().eq(0..len));
            assert_eq!(parts[0].len(), len.div_ceil(parts.len()));
            for (rank, part) in (0..).zip(parts) {
                assert!(window.cell_on(rank, part.len()).is_err());
                for (offset, index) in part.enumerate() {
                    assert_eq!(window.cell(index).unwrap().rank(), rank);
                    assert_eq!(
                        window.cell_on(rank, offset).unwrap().load(Relaxed).unwrap(),
                        index * 10
                    );
                }
            }
            let from = len / 3;
            assert!(
                window.read(from..).unwrap().into_iter().eq((from..len).map(|index| index * 10))
            );
            assert_eq!((window.len(), window.is_empty()), (len, len == 0));
        }
    });
}

/// Zeros in the program's own memory cost only the pages that are touched.
#[test]
fn elements_past_2_to_the_31_are_addressed_rightly() {
    on_ranks(Sample { shared: 1, tcp: 2 }, |_| {
        const FAR: usize = 1 << 31;
        let team = Team::with_memory(&world(), Memory::Own).unwrap();
        let (ranks, last) = (team.size() as usize, team.size() - 1);
        let sums = Window::<u32, op::Add>::new(&team, ranks * (FAR + 64), 0).unwrap();
        let first = sums.part(last).unwrap().start;
        assert_eq!(first, (ranks - 1) * (FAR + 64));

        sums.cell_on(last, FAR).unwrap().add(1, Relaxed).unwrap();
        sums.cell(first + FAR + 1).unwrap().fetch_add(2, Relaxed).unwrap();
        // One message whose two blocks lie 8 GiB apart, and one that begins far out.
        sums.scatter(op::Add, [(first + 2, 3), (first + FAR + 2, 3)]).unwrap();
        sums.scatter(op::Add, [(first + FAR + 3, 4), (first + FAR + 4, 5)]).unwrap();
        sums.scatter_together(op::Add, [(first + FAR + 5, 6)]).unwrap();

        let times_ranks = |each: [u32; 6]| each.map(|each| each * ranks as u32);
        let six_from = |offset| sums.read(first + offset..first + offset + 6).unwrap();
        assert_eq!(six_from(FAR), times_ranks([1, 2, 3, 4, 5, 6]));
        // An index or a distance in bytes that had lost its upper bits would land here.
        assert_eq!(six_from(0), times_ranks([0, 0, 3, 0, 0, 0]));
        drop(sums);

        let mixed = Window::<i32>::new(&team, ranks * (FAR + 64), 0).unwrap();
        mixed.cell_on(last, FAR).unwrap().dec(Relaxed).unwrap();
        team.barrier().unwrap();
        let load = |offset| mixed.cell_on(last, offset).unwrap().load(Relaxed).unwrap();
        assert_eq!((load(0), load(FAR)), (0, -team.size()));
    });
}

#[test]
fn a_window_is_freed_once_every_rank_has_dropped_it() {
    on_ranks(Sample { shared: 3, tcp: 2 }, |team| {
        let [a, b] = [1, 2].map(|value| Window::<u32>::new(team, 8, value).unwrap());
        let (kept, dropped, value) = if team.rank() == 0 { (a, b, 1) } else { (b, a, 2) };
        drop(dropped);
        let alone = usize::from(team.size() == 1);
        assert_eq!(spy::count("Win_free", || team.barrier()), alone);
        assert_eq!(kept.read(..).unwrap(), [value; 8]);
        drop(kept);
        assert_eq!(spy::count("Win_free", || Window::<u32>::new(team, 1, 0)), 2 - alone);
    });
}

#[test]
fn a_team_takes_any_communicator_and_may_outlive_it() {
    on_ranks(Sample { shared: 3, tcp: 4 }, |all| {
        let parity = all.rank() % 2;
        let half = world().split_by_color(Color::with_value(parity)).unwrap();
        let window = Window::<i32, op::Add>::new(&team_of(&half), 1, 0).unwrap();
        drop(half);
        window.cell(0).unwrap().add(all.rank() + 1, Relaxed).unwrap();
        window.team().barrier().unwrap();
        let sum: i32 = (1 + parity..=all.size()).step_by(2).sum();
        assert_eq!((window.team().rank(), window.read(..).unwrap()), (all.rank() / 2, vec![sum]));
    });
}
