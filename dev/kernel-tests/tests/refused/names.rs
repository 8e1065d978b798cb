use atomscope_kernel::prelude::*;

atomscope_kernel::embed_ptx!();

#[kernel]
fn twice(_: Ctx) {}

mod inner {
    #[super::kernel] //~ KernelNamesMustDiffer
    fn twice(_: super::Ctx) {}
}
