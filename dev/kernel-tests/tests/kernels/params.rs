//! What a kernel can take.

use atomscope_kernel::{libm, prelude::*};
use atomscope_kernel_tests::params::*;
use atomscope_testkit::on_executors;

use crate::{alone, under_seeds};

#[on_executors]
fn scalars_arrive_whole(exec: &Executor) {
    let mut out = exec.zeros(1).unwrap();
    let call = scalars(200, -300, true, Block, -4.5, (-7 << 64) + 6, 1 << 40, -8, &mut out);
    exec.launch(alone(), call).unwrap();
    assert_eq!(out.download().unwrap(), [[200, -300, 1, -4, 6, -7, 1 << 40, -8]]);
}

#[on_executors]
fn a_plain_struct_arrives_whole(exec: &Executor) {
    let mut out = exec.zeros(1).unwrap();
    let (wide, list) = ((3 << 64) + 2, [0.0, 0.0, 6.0]);
    let mixed = Mixed { small: 1, wide, pair: Both(-4, 5), list, flag: true };
    exec.launch(alone(), fields(mixed, 8, &mut out)).unwrap();
    assert_eq!(out.download().unwrap(), [[1, 2, 3, -4, 5, 6, 1, 8]]);
}

#[on_executors]
fn generic_structs_nest(exec: &Executor) {
    let (mut byte, mut float) = (exec.zeros(1).unwrap(), exec.zeros(1).unwrap());
    exec.launch(alone(), last::<u8, 1>(Nested([Both(1, 2)]), &mut byte)).unwrap();
    let nested = Nested([Both(0.0, 1.0), Both(2.0, 3.0), Both(4.0, 5.0)]);
    exec.launch(alone(), last::<f64, 3>(nested, &mut float)).unwrap();
    assert_eq!((byte.download().unwrap()[0], float.download().unwrap()[0]), (2, 5.0));
}

#[on_executors]
fn structs_hold_buffers(exec: &Executor) {
    for len in [0, 1, 1000] {
        let values = exec.upload(&Vec::from_iter(0..len)).unwrap();
        let (offset, mut total) = (exec.upload(&[7]).unwrap(), exec.zeros(1).unwrap());
        let input = WeightedArgs { values: &values, weight: 3 };
        let call = weigh(JobArgs { input, offset: &offset, total: &mut total });
        exec.launch(Grid::for_items(values.len()), call).unwrap();
        assert_eq!(total.download().unwrap(), [(0..len).map(|value| value * 3 + 7).sum::<u32>()]);
    }
}

#[on_executors]
fn a_generic_kernel_has_an_entry_for_each_instance(exec: &Executor) {
    let (keys, grid) = (exec.upload(&[1; 32]).unwrap(), Grid::new(2, 16));
    let (mut bytes, mut longs) = (exec.zeros(2).unwrap(), exec.zeros(2).unwrap());
    let mut floats = exec.zeros(2).unwrap();
    exec.launch(grid, add_times::<u8, Device, 1>(&keys, 1, &mut bytes)).unwrap();
    exec.launch(grid, add_times::<i64, Device, 3>(&keys, -1, &mut longs)).unwrap();
    let call = add_times::<f32, System, 2>(&keys, 0.25, &mut floats);
    assert_eq!(call.entry(), "add_times_f32_System_2");
    exec.launch(grid, call).unwrap();
    assert_eq!(bytes.download().unwrap(), [0, 32]);
    assert_eq!(longs.download().unwrap(), [0, -96]);
    assert_eq!(floats.download().unwrap(), [0.0, 16.0]);
}

#[on_executors]
fn threads_update_their_own_elements(exec: &Executor) {
    let at = |steps: u32| {
        let particle =
            |i: u32| Particle { position: (i * steps) as f32, velocity: i as f32, steps };
        Vec::from_iter((0..700).map(particle))
    };
    let mut particles = exec.upload(&at(0)).unwrap();
    for grid in [Grid::for_items(700), Grid::new(3, 33), exec.strided_grid(700)] {
        exec.launch(grid, advance(&mut particles)).unwrap();
    }
    assert_eq!(particles.download().unwrap(), at(3));
}

#[on_executors]
fn slots_hold_wide_values(exec: &Executor) {
    let mut pairs = exec.upload(&[[0xab << 120 | 1 << 60, 7]; 3]).unwrap();
    exec.launch(Grid::new(1, 2), rotate_wide(&mut pairs)).unwrap();
    assert_eq!(pairs.download().unwrap(), [[7, 1 << 68 | 0xab]; 3]);
}

#[on_executors]
fn threads_write_slots_that_they_claim(exec: &Executor) {
    under_seeds(exec, || {
        let input = exec.upload(&Vec::from_iter(0..301))?;
        let (mut count, mut kept, mut marks) =
            (exec.zeros(1)?, exec.zeros(150)?, exec.zeros::<u8>(301)?);
        exec.launch(Grid::new(3, 40), keep_odd(&input, &mut count, &mut kept, &mut marks))?;
        let mut kept = kept.download()?;
        kept.sort_unstable();
        assert_eq!(kept, Vec::from_iter((1..301).step_by(2)));
        assert_eq!(marks.download()?, Vec::from_iter((0..301).map(|i| (i % 2) as u8)));
        Ok(())
    });
}

#[on_executors]
fn cells_lend_one_buffer_to_two_parameters(exec: &Executor) {
    let mut total = exec.zeros(1).unwrap();
    let cells = total.cells();
    exec.launch(Grid::new(2, 3), add_twice(cells, cells)).unwrap();
    assert_eq!(total.download().unwrap(), [66]);
}

#[on_executors]
fn locked_values_are_in_buffers_and_shared_memory(exec: &Executor) {
    let mut totals = exec.upload_locked(&[[9; 5], [1; 5]]).unwrap();
    exec.launch(Grid::new(3, 10), add_locked(&mut totals)).unwrap();
    assert_eq!(totals.download_locked().unwrap(), [[9; 5], [31, 61, 91, 121, 151]]);
}

#[on_executors]
fn locked_integers_of_sixteen_bytes_have_one_layout(exec: &Executor) {
    let mut wide = exec.upload_locked(&[0, 4]).unwrap();
    let mut pairs = exec.upload_locked(&[[0, 0], [10, 20]]).unwrap();
    let mut words = exec.upload_locked(&[[0, 0], [10, 20]]).unwrap();
    exec.launch(Grid::new(2, 4), add_locked_wide(&mut wide, &mut pairs, &mut words)).unwrap();
    assert_eq!(wide.download_locked().unwrap(), [(4 << 64) - 4, 4 << 64]);
    assert_eq!(pairs.download_locked().unwrap(), [[-4, 8], [6, 28]]);
    assert_eq!(words.download_locked().unwrap(), [[4, 8], [14, 28]]);
}

#[on_executors]
fn an_unsafe_kernel_takes_pointers(exec: &Executor) {
    let (from, mut to) = (exec.upload(&[1, 2, 3]).unwrap(), exec.zeros(4).unwrap());
    // SAFETY: both have at least three elements.
    exec.launch(Grid::for_items(3), unsafe { double(&from, &mut to, 3) }).unwrap();
    assert_eq!(to.download().unwrap(), [2, 4, 6, 0]);
    // SAFETY: each has one element there, and outlives the download.
    let call = unsafe { double(from.as_ptr().cast_const(), to.as_ptr().wrapping_add(3), 1) };
    exec.launch(alone(), call).unwrap();
    assert_eq!(to.download().unwrap(), [2, 4, 6, 2]);
}

#[on_executors]
fn a_kernel_calls_other_crates(exec: &Executor) {
    let keys = [0, 27, 1000, u32::MAX];
    let (input, mut out) = (exec.upload(&keys).unwrap(), exec.zeros(4).unwrap());
    exec.launch(Grid::for_items(4), call_other_crates(&input, &mut out)).unwrap();
    let expected = |key| example_hash_table::hash(key) ^ libm::cbrtf(key as f32).to_bits();
    assert_eq!(out.download().unwrap(), keys.map(expected));
}
