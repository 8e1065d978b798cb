//! Shuffles, votes and matches.

use atomscope_kernel::prelude::*;
use atomscope_kernel_tests::warps::*;
use atomscope_testkit::on_executors;

use crate::under_seeds;

/// What `exchange` should give one lane, from the keys of its warp.
fn exchanged(keys: &[u32], mask: u32, lane: usize) -> [u32; 10] {
    let present = |lane: usize| lane < keys.len() && mask >> lane & 1 == 1;
    if !present(lane) {
        return [0; 10];
    }
    let from = |source: usize| keys[if present(source) { source } else { lane }];
    let lanes = |test: &dyn Fn(u32) -> bool| -> u32 {
        (0..32).filter(|&lane| present(lane) && test(keys[lane])).map(|lane| 1 << lane).sum()
    };
    [
        from(5),
        from(37),
        from(lane.wrapping_sub(3)),
        from(lane + 2),
        from(lane ^ 17),
        lanes(&|key| key % 2 == 1),
        u32::from(lanes(&|key| key == 6) != 0),
        u32::from(lanes(&|key| key >= 6) == 0),
        lanes(&|key| key == keys[lane]),
        u32::from(lanes(&|key| key / 6 != keys[lane] / 6) == 0),
    ]
}

#[on_executors]
fn each_operation_is_right_for_any_mask_and_block(exec: &Executor) {
    let mut random = fastrand::Rng::with_seed(9);
    for threads in [1, 6, 32, 45, 96] {
        for mask in [u32::MAX, 1, 0x8000_0021, random.u32(..), random.u32(..)] {
            let keys = Vec::from_iter((0..2 * threads).map(|_| random.u32(..7)));
            let (input, mut out) = (exec.upload(&keys).unwrap(), exec.zeros(keys.len()).unwrap());
            exec.launch(Grid::new(2, threads), exchange(mask, &input, &mut out)).unwrap();
            let warps = keys.chunks(threads as usize).flat_map(|block| block.chunks(32));
            let expected =
                warps.flat_map(|warp| (0..warp.len()).map(move |lane| exchanged(warp, mask, lane)));
            assert_eq!(out.download().unwrap(), Vec::from_iter(expected), "{threads}, {mask:#x}");
        }
    }
}

#[on_executors]
fn values_of_any_size_are_exchanged(exec: &Executor) {
    let mut wide = exec.upload(&[7, 7 | 1 << 40, 8, 7]).unwrap();
    let mut odd = exec.upload(&[*b"first", *b"other", *b"third", *b"forth"]).unwrap();
    let mut matches = exec.zeros(4).unwrap();
    exec.launch(Grid::new(1, 4), exchange_wide(&mut wide, &mut odd, &mut matches)).unwrap();
    assert_eq!(matches.download().unwrap(), [0b1001, 0b0010, 0b0100, 0b1001]);
    assert_eq!(wide.download().unwrap(), [7 | 1 << 40, 7, 7, 8]);
    assert_eq!(odd.download().unwrap(), [*b"other", *b"first", *b"forth", *b"third"]);
}

#[on_executors(host, ptx, nvidia)]
fn lanes_meet_at_copies_of_an_operation(exec: &Executor) {
    under_seeds(exec, || {
        let (mut even, mut odd) = (exec.zeros(64)?, exec.zeros(64)?);
        exec.launch(Grid::new(1, 64), duplicated_exchange(&mut even, &mut odd))?;
        let (even, odd) = (even.download()?, odd.download()?);
        for id in (0..64).step_by(2) {
            let (lane, same) = (id as u32 % 32, 0xf << (id % 32 / 4 * 4));
            assert_eq!(even[id], [lane + 101, 0b11111, same]);
            assert_eq!(odd[id + 1], lane + 0b11111 + same);
        }
        Ok(())
    });
}

#[on_executors]
fn sync_orders_memory_within_a_warp(exec: &Executor) {
    under_seeds(exec, || {
        let mut out = exec.zeros(64)?;
        exec.launch(Grid::new(1, 64), pass_on(&mut out))?;
        assert_eq!(out.download()?, Vec::from_iter((0..64).map(|id| id ^ 1)));
        Ok(())
    });
}

#[on_executors]
fn active_lanes_work_in_divergent_code(exec: &Executor) {
    under_seeds(exec, || {
        let mut total = exec.zeros(1)?;
        exec.launch(Grid::new(2, 50), count_active(&mut total))?;
        assert_eq!(total.download()?, [34]);
        Ok(())
    });
}

#[on_executors]
fn a_vote_does_not_wait_for_lanes_that_have_returned(exec: &Executor) {
    let mut out = exec.zeros(35).unwrap();
    exec.launch(Grid::new(1, 96), vote_after_returns(&mut out)).unwrap();
    assert_eq!(out.download().unwrap(), [&[u32::MAX; 32][..], &[0b111; 3]].concat());
}
