use atomscope_kernel::{Writable, prelude::*};

atomscope_kernel::embed_ptx!();

#[derive(Writable)]
pub struct Unordered(Atomic<u32, Global>); //~ add `#[repr(C)]`

#[derive(Writable)]
#[repr(C, packed)] //~ remove `packed`
pub struct Packed(Slot<u8>, Slot<u32>);

#[derive(Writable)]
#[repr(C)]
pub enum Either { //~ only a struct
    Left,
}

#[derive(Writable)]
#[writable(value = [u8; 5])] //~ count its padding too
#[repr(C)]
pub struct Padded(Atomic<u32, Global>, Atomic<u8, Global>);

#[derive(Writable)]
#[writable(value = u32)]
#[repr(C)]
pub struct InGlobal(Atomic<u32, Global>);

#[kernel]
pub fn wrong_space(_: Ctx, #[shared] _cell: &InGlobal) {} //~ cannot write

#[derive(Writable)]
#[writable(value = u32)]
#[repr(C)]
pub struct Racy(core::cell::Cell<u32>);

#[kernel]
pub fn racy(_: Ctx, _cell: &Racy) {}

pub fn lend(buffer: &mut Buffer<u32>) {
    let _ = racy(buffer); //~ cannot write
}

#[kernel]
pub fn copy(_: Ctx, _from: &[u32], _to: &[Slot<u32>]) {}

pub fn alias(buffer: &mut Buffer<u32>) {
    let _ = copy(buffer.view(..1).unwrap(), buffer.view_mut(1..).unwrap()); //~ cannot borrow
}

pub fn write_to_a_view(buffer: &Buffer<u32>) {
    let _ = copy(buffer, buffer.view(..).unwrap()); //~ cannot be passed
}

#[kernel]
pub fn unmarked(_: Ctx, _bins: atomscope_kernel::ClusterShared<'_, Atomic<u32>>) {} //~ `#[shared]`

#[kernel] //~ cannot write
pub fn own_space(_: Ctx, #[shared] _bins: atomscope_kernel::ClusterShared<'_, Slot<u32, Shared>>) {}
