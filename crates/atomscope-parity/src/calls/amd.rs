//! The harness on AMD, whose code cannot be cut up and joined as PTX is. One code object has every
//! call, and the host names one by where its function is.

use super::{Call, matrix};
use atomscope::prelude::{Acquire, Block, Release, fence};
use core::arch::amdgpu;

/// A function's place is its distance from this, which is the same on every device.
static ORIGIN: u8 = 0;

/// The entries that are left to fill, each with a key and a place.
pub(super) struct List(core::slice::IterMut<'static, [u32; 2]>);

impl List {
    #[inline(never)]
    pub(super) fn push(&mut self, key: u32, call: Call) {
        let place = (call as usize).wrapping_sub((&raw const ORIGIN).addr());
        *self.0.next().expect("the host left room") = [key, place as u32];
    }
}

/// One thread lists every call.
#[unsafe(no_mangle)]
unsafe extern "gpu-kernel" fn parity_list(entries: *mut [u32; 2], len: usize) {
    // SAFETY: the host lends that many.
    matrix::list(&mut List(unsafe { core::slice::from_raw_parts_mut(entries, len) }.iter_mut()));
}

#[derive(Clone, Copy)]
#[repr(C, align(16))]
struct Slot([u64; 4]);

fn barrier() {
    fence(Release, Block);
    amdgpu::s_barrier();
    fence(Acquire, Block);
}

/// Does what `harness.ptx` does, but a step has its call's place for a key.
#[unsafe(no_mangle)]
unsafe extern "gpu-kernel" fn parity(
    steps: *const [u128; 3],
    results: *mut u128,
    cells: *mut u8,
    first_block: u32,
    steps_each: u32,
    memory: u32,
    block_bytes: u32,
) {
    let (block, thread) = (first_block + amdgpu::workgroup_id_x(), amdgpu::workitem_id_x());
    let (is_shared, is_stack) = (memory == 1, memory == 2);
    let (start, own) = ((block * block_bytes) as usize, thread as usize * size_of::<Slot>());
    let copies = is_shared && own < block_bytes as usize;
    let shared = atomscope_amd::dynamic_shared();
    // SAFETY: the host gives each thread that many steps and results. Each step has a place from
    // the list, and a cell in its block's slots.
    unsafe {
        let first = ((block * atomscope_amd::block_size(0) + thread) * steps_each) as usize;
        let home = cells.wrapping_add(start + own).cast::<Slot>();
        let copy = shared.wrapping_add(own).cast::<Slot>();
        if copies {
            *copy = *home;
        }
        barrier();
        for index in first..first + steps_each as usize {
            let (step, result) = (&*steps.add(index), &mut *results.add(index));
            let (place, offset) = (step[0] as i32, (step[0] >> 32) as u32 as usize);
            if place == 0 {
                continue;
            }
            let call: Call =
                core::mem::transmute((&raw const ORIGIN).wrapping_offset(place as isize));
            if is_stack {
                let slot = cells.add(offset - offset % size_of::<Slot>()).cast::<Slot>();
                let mut stack = *slot;
                call(step, (&raw mut stack).cast::<u8>().add(offset % size_of::<Slot>()), result);
                *slot = stack;
            } else {
                let cell = if is_shared { shared.add(offset - start) } else { cells.add(offset) };
                call(step, cell, result);
            }
        }
        barrier();
        if copies {
            *home = *copy;
        }
    }
}
