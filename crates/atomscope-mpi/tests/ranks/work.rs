//! The counter, the lock and the waits.

use std::time::Duration;

use atomscope_mpi::ErrorKind;
use atomscope_mpi::prelude::*;

use crate::job::{Sample, gather, on_ranks, scaled};
use crate::spy;

#[test]
fn the_counter_hands_out_each_number_once() {
    on_ranks(Sample { shared: 4, tcp: 3 }, |team| {
        for total in [0, 1, scaled(5001, 301)] {
            let counter = Counter::new(team, total as u64).unwrap();
            let mut times = vec![0; total + 1];
            while let Some(claimed) = counter.claim(team.rank() as u64 + 2).unwrap() {
                assert!(!claimed.is_empty());
                claimed.for_each(|number| times[number as usize] += 1);
            }
            assert_eq!(counter.claim(1).unwrap(), None);
            let all = gather(&times);
            let times = |number| all.iter().skip(number).step_by(total + 1).sum::<u64>();
            assert!((0..total).all(|number| times(number) == 1) && times(total) == 0);
        }

        // The greediest claims on the largest counter do not wrap it around.
        let most = u64::MAX / (team.size() as u64 + 1);
        let counter = Counter::new(team, most).unwrap();
        let claims = (0..9).filter_map(|_| counter.claim(u64::MAX).unwrap());
        let mine = claims.map(|claimed| claimed.end - claimed.start).sum();
        assert_eq!(gather(&[mine]).iter().sum::<u64>(), most);
        assert_eq!(counter.claim(0).unwrap_err().kind(), ErrorKind::Invalid);
        assert_eq!(Counter::new(team, most + 1).unwrap_err().kind(), ErrorKind::Invalid);
    });
}

#[test]
fn the_lock_excludes_and_orders() {
    on_ranks(Sample { shared: 4, tcp: 3 }, |team| {
        spy::LAZY.set(true);
        let (mutex, rounds) = (Mutex::new(team).unwrap(), scaled(200, 30));
        let window = Window::<usize, Swap>::new(team, team.size() as usize, 0).unwrap();
        let cell = window.cell(window.len() - 1).unwrap();
        for round in 0..rounds {
            let guard = match round % 5 {
                0 => std::iter::repeat_with(|| mutex.try_lock().unwrap())
                    .inspect(|_| std::thread::yield_now())
                    .find_map(|guard| guard)
                    .unwrap(),
                _ => mutex.lock().unwrap(),
            };
            let seen = cell.load(Relaxed).unwrap();
            std::thread::yield_now();
            cell.store(seen + 1, Relaxed).unwrap();
            if round % 2 == 0 {
                guard.unlock().unwrap();
            }
        }
        team.barrier().unwrap();
        assert_eq!(cell.load(Relaxed).unwrap(), rounds * team.size() as usize);

        let guard = (team.rank() == 0).then(|| mutex.lock().unwrap());
        team.barrier().unwrap();
        assert!(mutex.try_lock().unwrap().is_none());
        if guard.is_some() {
            assert_eq!(mutex.lock().unwrap_err().kind(), ErrorKind::Invalid);
        }
        team.barrier().unwrap();
    });
}

/// Where an operation needs its target's help, nothing but the wait can give it here.
#[test]
fn a_rank_that_waits_on_its_own_cell_serves_the_others() {
    on_ranks(Sample { shared: 2, tcp: 4 }, |team| {
        let (flags, others) = (Window::<i32, op::Add>::new(team, 1, 0).unwrap(), team.size() - 1);
        let table = Window::<u32>::new(team, 1, 0).unwrap();
        let (flag, cell) = (flags.cell(0).unwrap(), table.cell(0).unwrap());
        if team.rank() == 0 {
            assert_eq!(flag.wait_until(Acquire, |done| done == others).unwrap(), others);
            assert_eq!(cell.load(Relaxed).unwrap(), 10 * others as u32);
        } else {
            (0..10).for_each(|_| cell.inc(Relaxed).unwrap());
            flag.inc(Release).unwrap();
        }
        team.barrier().unwrap();
        let wait = |timeout, wanted| flag.wait_timeout(Acquire, timeout, |v| v == wanted).unwrap();
        assert_eq!(wait(Duration::from_millis(5), -1), None);
        assert_eq!(wait(Duration::ZERO, others), Some(others));
        assert_eq!(wait(Duration::MAX, others), Some(others));
    });
}
