use atomscope_kernel::prelude::*;

atomscope_kernel::embed_ptx!();

#[kernel(block = 0)] //~ from 1 to 1024 threads
pub fn empty(_: Ctx) {}

#[kernel(block = (64, 32))] //~ from 1 to 1024 threads
pub fn too_many(_: Ctx) {}

#[kernel(block = (1, 1, 65))] //~ at most 64 along z
pub fn too_deep(_: Ctx) {}
