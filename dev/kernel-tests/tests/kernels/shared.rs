//! Shared memory and block barriers.

use atomscope_kernel::prelude::*;
use atomscope_kernel_tests::{PTX, shared::*};
use atomscope_testkit::{cuda, needs, on_executors};

use crate::under_seeds;

#[on_executors]
fn shared_memory_is_sized_at_launch(exec: &Executor) {
    // The last is 56 KiB, for which a GPU needs to be asked.
    for (threads, len) in [(1, 0), (7, 1), (33, 100), (1024, 1500), (64, 7168)] {
        let mut values = exec.upload(&Vec::from_iter(0..2 * len)).unwrap();
        exec.launch(Grid::new(2, threads), reverse(&mut values, len as usize)).unwrap();
        let expected: Vec<u64> = (0..len).rev().chain((len..2 * len).rev()).collect();
        assert_eq!(values.download().unwrap(), expected);
    }
}

#[on_executors]
fn shared_parameters_start_at_zero_and_do_not_overlap(exec: &Executor) {
    under_seeds(exec, || {
        let mut sums = exec.zeros(5)?;
        let call = parts(17, &mut sums, 9);
        assert_eq!(call.shared_bytes(), 16 + 16 + 32 + 32);
        exec.launch(Grid::new(5, (3, 2)), call)?;
        assert_eq!(sums.download()?, [[17 * 6, 2 * 6, 9 * 3 * 6, 3 * 4 * 6]; 5]);
        Ok(())
    });
}

#[on_executors(host, ptx, nvidia)]
fn threads_meet_at_copies_of_a_barrier(exec: &Executor) {
    under_seeds(exec, || {
        let (grid, mut out) = (Grid::new(2, 70), exec.zeros(140)?);
        let each = |value: fn(u32, bool) -> u32| {
            Vec::from_iter((0..140).map(|id| value(id / 70, id % 70 % 3 == 0)))
        };
        exec.launch(grid, duplicated_barrier(&mut out))?;
        assert_eq!(out.download()?, each(|block, first| block + if first { 41 } else { 1041 }));
        out.upload(&[0; 140])?;
        exec.launch(grid, threaded_barrier(&mut out))?;
        assert_eq!(out.download()?, each(|_, chosen| if chosen { 24 } else { 0 }));
        Ok(())
    });
}

/// Without this, the tests of copies could pass because the optimiser had merged them.
#[needs(device)]
#[test]
fn the_copies_are_in_the_ptx_and_tolerate_divergence() {
    let ptx = PTX.ptx(90).unwrap();
    let count = |entry: &str, instruction: &str| {
        let body = ptx.split_once(&format!(".entry {entry}(")).unwrap().1;
        body.split_once("\n}").unwrap().0.matches(instruction).count()
    };
    assert_eq!(count("duplicated_barrier", "barrier.sync 0;"), 2);
    for instruction in ["shfl.sync", "vote.sync", "match.any.sync"] {
        // Each has a form for a whole warp and one for any other.
        assert_eq!(count("duplicated_exchange", instruction), 2 * 2, "{instruction}");
    }
    assert!(!ptx.contains("bar.sync") && !ptx.contains(".aligned"));
}

#[needs(device, cuda_tools)]
#[test]
fn nvidias_assembler_takes_every_kernel() {
    for capability in [75, 90] {
        let cubin = cuda::ptxas(PTX.ptx(capability).unwrap(), capability).unwrap();
        cuda::nvdisasm(&cubin).unwrap();
    }
}
