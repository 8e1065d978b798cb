//! Weakens each instruction that has an order or a scope, by itself, in the PTX of the containers,
//! the scans and the waits. Some execution of a small case must then have a finding.

use atomscope_kernel::Module;
use atomscope_kernel::prelude::*;
use atomscope_patterns::{Error, QueueBuffer};
use atomscope_patterns_tests::PTX;
use atomscope_testkit::needs;

use crate::code::only;
use crate::collecting::{run_appends, run_bits};
use crate::map::{Checked, run_sums};
use crate::proofs::{apart, run_publish};
use crate::queue::{as_host, run_plan};
use crate::scan::run_thin_out;
use crate::waits::{run_closure, run_desks, run_latch};
use crate::weakened::kernel_error;

/// What an order becomes. A fence has no weaker one, so it goes.
fn weaker_orders(line: &str) -> Vec<String> {
    if line.contains("fence.") {
        return vec![String::new()];
    }
    let steps = [
        (".acquire", ".relaxed"),
        (".release", ".relaxed"),
        (".acq_rel", ".acquire"),
        (".acq_rel", ".release"),
    ];
    let steps = steps.into_iter().filter(|(strong, _)| line.contains(strong));
    steps.map(|(strong, weak)| line.replace(strong, weak)).collect()
}

/// Checks that there are at least this many ways to weaken one order, and that a search finds each.
/// The scope is narrowed everywhere at once.
#[track_caller]
fn assert_each_caught(
    entry: &str,
    orders: usize,
    run: impl Fn(&Executor, Option<&Module>) -> Result<(), Error>,
) {
    assert_each_fails(entry, orders, |exec, module| {
        exec.prove(|| run(exec, Some(module)).map_err(kernel_error)).map(drop)
    });
}

#[track_caller]
fn assert_each_fails(
    entry: &str,
    orders: usize,
    check: impl Fn(&Executor, &Module) -> Result<(), atomscope_kernel::Error>,
) {
    let original = only(&PTX, entry);
    let is_found = |text: String| match check(&Executor::sim().unwrap(), &Module::from_ptx(text)) {
        Ok(()) => false,
        Err(error) if error.findings().is_empty() => panic!("{error}"),
        Err(_) => true,
    };
    assert!(!is_found(original.clone()), "`{entry}` has a finding as it is");
    let narrowed = original.replace(".gpu", ".cta").replace(".sys", ".cta");
    assert!(is_found(narrowed), "`{entry}` does with a block's scope");

    let (lines, mut missed, mut tried) = (Vec::from_iter(original.lines()), Vec::new(), 0);
    for (at, line) in lines.iter().enumerate() {
        for weak in weaker_orders(line) {
            tried += 1;
            if !is_found([&lines[..at], &[&weak], &lines[at + 1..]].concat().join("\n")) {
                missed.push(format!("line {}: `{}` as `{}`", at + 1, line.trim(), weak.trim()));
            }
        }
    }
    assert!(missed.is_empty(), "in `{entry}`, these went unnoticed: {missed:#?}");
    assert!(tried >= orders, "`{entry}` has only {tried} orders");
}

#[needs(device)]
#[test]
fn in_the_map() {
    assert_each_caught("sum_by_key", 3, |exec, ptx| {
        // Among these pairs are some that collide.
        for keys in (4..8).map(|other| [3, other, other]) {
            run_sums(exec, apart(3), (&keys, &[1, 10, 100]), ptx)?;
        }
        Ok(())
    });
}

#[needs(device)]
#[test]
fn in_the_map_s_other_phases() {
    assert_each_caught("erase_u32_u32", 0, |exec, ptx| {
        let mut map = Checked::new(exec, 1)?;
        map.insert(apart(1), &[7u32], &[8u32])?;
        map.edited = ptx;
        map.erase(apart(2), &[7, 7])
    });
    let module = Module::from_ptx(only(&PTX, "publish_by_key").replace(".acquire", ".relaxed"));
    let exec = Executor::sim().unwrap();
    let error = exec.prove(|| run_publish(&exec, Some(&module)).map(drop).map_err(kernel_error));
    assert!(!error.unwrap_err().findings().is_empty());
}

#[needs(device)]
#[test]
fn in_the_queue() {
    assert_each_caught("follow_plan", 4, |exec, ptx| {
        let mut queue = QueueBuffer::new(exec, 1, &[])?;
        run_plan(exec, apart(2), &mut queue, &[1, 2, 0, 0], ptx).map(drop)
    });
}

/// These orders prevent a wrong answer and no race, so the checker has nothing to find.
#[needs(device)]
#[test]
fn the_host_s_tickets_need_their_orders_for_a_pop_after_a_push_to_succeed() {
    let can_fail = |text: String| {
        let (exec, module, mut failed) = (Executor::sim().unwrap(), Module::from_ptx(text), false);
        let run = || {
            let mut queue = QueueBuffer::new(&exec, 2, &[]).map_err(kernel_error)?;
            let moved = run_plan(&exec, apart(2), &mut queue, &[1, 0, 2, 0], Some(&module));
            failed |= moved.map_err(kernel_error)?.contains(&0);
            Ok(())
        };
        exec.prove(run).unwrap();
        failed
    };
    assert!(!can_fail(as_host()));
    assert!(can_fail(as_host().replace("atom.release", "atom.relaxed")));
}

#[needs(device)]
#[test]
fn in_the_append_buffer_and_the_bitset() {
    assert_each_caught("part_by_parity", 0, |exec, ptx| {
        run_appends(exec, apart(2), (&[1, 3], 2), ptx)
    });
    assert_each_caught("change_bits", 0, |exec, ptx| run_bits(exec, apart(2), [&[1, 2], &[]], ptx));
}

#[needs(device)]
#[test]
fn in_the_scans() {
    // A select in place has every order that a scan has. It is too long to search, so this samples.
    assert_each_fails("thin_out", 5, |exec, ptx| {
        (0..200).try_for_each(|seed| {
            exec.set_seed(seed);
            // Every survivor moves back by one tile, or by four.
            let dropped = [8, 32][seed as usize % 2];
            let firsts = Vec::from_iter((0..128).map(|at| 300 - at + u32::from(at >= dropped)));
            run_thin_out(exec, Grid::new(6, 2), &firsts, Some(ptx)).map_err(kernel_error)
        })
    });
}

#[needs(device)]
#[test]
fn in_the_waits() {
    assert_each_caught("meet_at_latch", 2, |exec, ptx| run_latch(exec, apart(2), ptx));
    assert_each_caught("share_desks", 2, |exec, ptx| run_desks(exec, apart(2), 1, ptx));
    assert_each_caught("take_tickets_within", 2, |exec, ptx| run_closure(exec, apart(2), ptx));
}
