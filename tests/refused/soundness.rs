use atomscope::{Custom, prelude::*};

fn is_sync<T: Sync>() {}

fn shared_memory_stays_on_its_thread() {
    is_sync::<Atomic<u32, Shared>>(); //~ cannot be shared between threads safely
    is_sync::<Locked<u32, Shared>>(); //~ cannot be shared between threads safely
}

fn only_unsafe_code_names_a_space() {
    Atomic::<u32, Global>::new(0); //~ no function or associated item named `new`
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Padded(u8, u16);

#[rustfmt::skip]
impl Custom for Padded { type Bits = u32; } //~ Pod

#[derive(Clone, Copy, Debug, Default)]
struct Warp;

impl Scope for Warp {} //~ sealed

fn any_byte_is_no_std_bool(ours: &Atomic<bool>) {
    let _: &std::sync::atomic::AtomicBool = ours.as_ref(); //~ AsRef
}

fn shared_memory_is_no_std_atomic(ours: &Atomic<u32, Shared>) {
    let _: &std::sync::atomic::AtomicU32 = ours.as_ref(); //~ AsRef
}

fn zeros_name_no_space() {
    <Atomic<u32, Shared> as atomscope::bytemuck::Zeroable>::zeroed(); //~ Zeroable
}
