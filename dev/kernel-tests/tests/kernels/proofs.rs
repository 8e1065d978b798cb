//! `Executor::prove`.

use std::collections::BTreeSet;

use atomscope_kernel::prelude::*;
use atomscope_kernel::{ErrorKind, Simulator};
use atomscope_kernel_tests::cells::pay_one;
use atomscope_kernel_tests::faults::*;
use atomscope_kernel_tests::params::add_locked;
use atomscope_kernel_tests::waiting::{relay, wait_for_ever, wait_relaxed};
use atomscope_testkit::{needs, on_executors};

use crate::assert_fails;

#[on_executors(ptx)]
fn a_test_sees_every_outcome_of_each_of_its_launches(exec: &Executor) {
    let mut seen = BTreeSet::new();
    let test = || {
        let (mut first, mut second) = (exec.zeros(1)?, exec.zeros(1)?);
        exec.launch(Grid::new(1, 3), first_come(&mut first))?;
        exec.launch(Grid::new(2, 1), first_come(&mut second))?;
        assert!(seen.insert((first.download()?[0], second.download()?[0])));
        Ok(())
    };
    let coverage = exec.prove(test).unwrap();
    assert_eq!((coverage.exhaustive, coverage.outcomes), (true, 6));
    assert_eq!(Vec::from_iter(seen), [(1, 1), (1, 2), (2, 1), (2, 2), (3, 1), (3, 2)]);
}

#[on_executors(ptx)]
fn a_finding_fails_a_proof_and_names_its_choices(exec: &Executor) {
    let prove = |blocks| {
        exec.prove(|| exec.launch(Grid::new(blocks, 2), narrow_scope(&mut exec.zeros(1)?)))
    };
    assert_fails(prove(2).map(drop), ErrorKind::Finding, &["race", "ATOMSCOPE_REPLAY="]);
    assert_eq!(prove(1).unwrap().executions, 1);
}

#[needs(device)]
#[test]
fn what_is_no_proof_is_an_error() {
    let prove = |exec: Executor, threads| {
        exec.prove(|| exec.launch(Grid::new(1, threads), first_come(&mut exec.zeros(1)?))).map(drop)
    };
    let hurried = Simulator::new().search_limit(2000).executor().unwrap();
    assert_fails(prove(hurried, 8), ErrorKind::Limit, &["no proof", "2000 steps"]);
    assert_fails(prove(Executor::host(), 2), ErrorKind::InvalidArgument, &["only the simulator"]);

    let exec = Executor::sim().unwrap();
    let mut threads = 2..;
    let changing = exec.prove(|| {
        exec.launch(Grid::new(1, threads.next().unwrap()), first_come(&mut exec.zeros(1)?))
    });
    assert_fails(changing.map(drop), ErrorKind::InvalidArgument, &["when it ran again"]);
}

#[on_executors(ptx)]
fn a_locked_value_loses_no_update(exec: &Executor) {
    for (blocks, threads) in [(1, 2), (2, 1)] {
        let test = || {
            let mut totals = exec.upload_locked(&[[9; 5], [1; 5]])?;
            exec.launch(Grid::new(blocks, threads), add_locked(&mut totals))?;
            assert_eq!(totals.download_locked()?, [[9; 5], [3, 5, 7, 9, 11]]);
            Ok(())
        };
        assert!(exec.prove(test).unwrap().executions >= 2);
    }
}

#[on_executors(ptx)]
fn nor_does_one_that_more_threads_add_to(exec: &Executor) {
    let many = atomscope_testkit::full().then_some((2, 2));
    for (blocks, threads) in [(1, 3), (3, 1)].into_iter().chain(many) {
        let test = || {
            let mut account = exec.upload_locked(&[9])?;
            exec.launch(Grid::new(blocks, threads), pay_one(&mut account))?;
            assert_eq!(account.download_locked()?, [9 + u64::from(blocks * threads)]);
            Ok(())
        };
        assert!(exec.prove(test).unwrap().executions >= 6);
    }
}

#[on_executors(ptx)]
fn each_wait_ends_and_sees_what_came_before_its_notice(exec: &Executor) {
    for grid in [Grid::new(3, 1), Grid::new(2, 2)] {
        let threads = (grid.blocks().count() * grid.threads().count()) as u32;
        let test = || {
            let (mut turns, mut note) = (exec.zeros::<u32>(threads as usize)?, exec.zeros(1)?);
            exec.launch(grid.cooperative(), relay(&mut turns, &mut note))?;
            assert_eq!(note.download()?, [(0..threads).rev().fold(0, |note, id| 3 * note + id)]);
            Ok(())
        };
        let coverage = exec.prove(test).unwrap();
        // Some runs are given up because a waiter would only poll again.
        assert!(coverage.outcomes == 1 && coverage.abandoned > 0, "{coverage:?}");
    }
}

#[on_executors(ptx)]
fn a_wait_that_is_too_weak_or_has_no_notice_is_not_proved(exec: &Executor) {
    let pair = Grid::new(2, 1).cooperative();
    let weak =
        exec.prove(|| exec.launch(pair, wait_relaxed(&mut exec.zeros(1)?, &mut exec.zeros(1)?)));
    assert_fails(weak.map(drop), ErrorKind::Finding, &["race", "`note`"]);
    let endless = exec.prove(|| exec.launch(pair, wait_for_ever(&mut exec.zeros(1)?)));
    assert_fails(endless.map(drop), ErrorKind::Deadlock, &["threads spin"]);
}
