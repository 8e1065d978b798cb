//! No build script has declared `atomscope_device`, so the macros must not write it.
#![deny(unexpected_cfgs)]

use atomscope_kernel::prelude::*;

atomscope_kernel::embed_ptx!();

#[derive(Param)]
pub struct Input<'a> {
    values: &'a [u32],
}

#[kernel]
pub fn first(_: Ctx, input: Input<'_>, out: &Slot<u32>) {
    out.set(input.values[0]);
}

#[cfg(not(target_arch = "nvptx64"))]
pub fn on_the_host() {}

#[cfg(not(atomscope_device))] //~ unexpected `cfg`
pub fn undeclared() {}
