use atomscope_kernel::prelude::*;

#[kernel] //~ __add_embed_ptx_to_the_crate_root
fn nothing(_: Ctx) {}
