//! Filling, copying and viewing buffers, and structs of cells in them.

use std::ops::Bound;

use atomscope_kernel::prelude::*;
use atomscope_kernel::{Error, ErrorKind};
use atomscope_kernel_tests::cells::*;
use atomscope_kernel_tests::faults::shared_slot;
use atomscope_testkit::on_executors;
use bytemuck::Pod;

use crate::{alone, assert_fails, two_or_more_gpus};

fn check_fill<T: Pod + PartialEq + std::fmt::Debug>(exec: &Executor, value: T) {
    // On both sides of what is sent from the host, and of twice that.
    let seed = (1usize << 16).div_ceil(size_of::<T>());
    for len in [0, 1, 7, seed, seed + 1, 2 * seed, 5 * seed + 3] {
        let mut buffer = exec.zeros::<T>(len + 2).unwrap();
        buffer.view_mut(1..=len).unwrap().fill(value).unwrap();
        let expected = [&[T::zeroed()][..], &vec![value; len], &[T::zeroed()]].concat();
        assert!(buffer.download().unwrap() == expected, "{len} of {value:?}");
    }
}

#[on_executors]
fn a_fill_sets_its_range_and_no_more(exec: &Executor) {
    check_fill(exec, u32::MAX);
    check_fill(exec, -0.0f64);
    check_fill(exec, [1u8, 2, 3]);
    let mut nothing = exec.zeros::<()>(3).unwrap();
    nothing.fill(()).unwrap();
    assert_eq!(nothing.download().unwrap(), [(); 3]);
}

#[on_executors]
fn copies_fills_and_launches_take_effect_in_order(exec: &Executor) {
    let run = || -> Result<_, Error> {
        let (mut a, mut b) = (exec.zeros(6)?, exec.zeros(6)?);
        a.fill(4)?;
        exec.launch(Grid::new(2, 2), successors(&a, &mut b))?;
        a.view_mut(..2)?.copy_from(b.view(4..)?)?;
        a.view_mut(5..)?.upload(&[9])?;
        b.copy_from(&a)?;
        a.fill(0)?;
        b.download()
    };
    assert_eq!(run().unwrap(), [5, 5, 4, 4, 4, 9]);
}

#[on_executors]
fn a_kernel_takes_views(exec: &Executor) {
    let run = || -> Result<_, Error> {
        let (input, mut out) = (exec.upload(&[10, 20, 30, 40])?, exec.zeros(5)?);
        exec.launch(Grid::new(1, 2), successors(input.view(1..)?.view(1..)?, out.view_mut(1..3)?))?;
        exec.launch(alone(), successors(input.view(4..)?, out.view_mut(5..)?))?;
        let mut last = out.view_mut(4..)?;
        exec.launch(alone(), shared_slot(&mut last))?;
        exec.launch(alone(), shared_slot(last.cells()))?;
        let mut flags = exec.zeros(4)?;
        exec.launch(Grid::new(1, 2), raise(flags.view_mut(1..3)?))?;
        Ok((out.download()?, flags.download()?))
    };
    assert_eq!(run().unwrap(), (vec![0, 31, 41, 0, 2], vec![0, 1, 1, 0]));
}

#[on_executors]
fn a_range_or_a_source_that_does_not_fit_is_refused(exec: &Executor) {
    let refused = |result, phrase| assert_fails(result, ErrorKind::InvalidArgument, &[phrase]);
    let (mut buffer, short) = (exec.upload(&[1, 2, 3]).unwrap(), exec.zeros(2).unwrap());
    refused(buffer.view(1..4).map(drop), "1..4 is not a range within 3 elements");
    refused(buffer.view_mut(4..).map(drop), "4..3");
    refused(buffer.view(..=usize::MAX).map(drop), "0..18446744073709551616");
    refused(buffer.view((Bound::Excluded(usize::MAX), Bound::Unbounded)).map(drop), "within 3");
    refused(buffer.copy_from(&short), "cannot copy 2 elements to a buffer of 3");
    refused(buffer.copy_from(&Executor::host().zeros(3).unwrap()), "another executor");
    assert_eq!(buffer.download().unwrap(), [1, 2, 3]);
}

/// Each copy must follow the launch that wrote its source, and precede the fill that clears it.
fn copy_round(devices: &Devices) -> Result<(), Error> {
    let mut last = devices[0].upload(&[0; 300])?;
    for device in devices.iter().cycle().skip(1).take(devices.len()) {
        let (mut copy, mut next) = (device.zeros(300)?, device.zeros(300)?);
        copy.copy_from(&last)?;
        last.fill(0)?;
        device.launch(Grid::for_items(300), successors(&copy, &mut next))?;
        last = next;
    }
    assert_eq!(last.download()?, [devices.len() as u32; 300]);
    Ok(())
}

#[on_executors(host, sim)]
fn a_peers_buffer_is_copied(exec: &Executor) {
    copy_round(&Devices::new(exec.place(), 3).unwrap()).unwrap();
}

#[test]
#[ignore = "needs two GPUs; `cargo xtask test` runs it on the simulated driver"]
fn a_peers_buffer_is_copied_on_gpus() {
    copy_round(&two_or_more_gpus()).unwrap();
}

#[on_executors]
fn a_derived_struct_of_cells_is_in_buffers_and_shared_memory(exec: &Executor) {
    let values = exec.upload(&Vec::from_iter((0..200).map(|i| (i * 37 + 5) % 200 + 3))).unwrap();
    let mut all = exec.upload(&[[0, u32::MAX, 0]]).unwrap();
    exec.launch(Grid::new(3, 40), gather(&values, &mut all)).unwrap();
    assert_eq!(all.download().unwrap(), [[200, 3, 202]]);
}
