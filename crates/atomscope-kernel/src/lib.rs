//! Write a kernel once, in safe Rust. Run it on the CPU, on a PTX simulator that checks it for
//! races, or on an NVIDIA GPU.
//!
//! ```standalone_crate
//! use atomscope_kernel::prelude::*;
//!
//! atomscope_kernel::embed_ptx!();
//!
//! #[kernel]
//! pub fn histogram(t: Ctx, bytes: &[u8], bins: &[Atomic<u32, Global>]) {
//!     for i in t.stride(bytes.len()) {
//!         bins[usize::from(bytes[i])].inc(Relaxed, Device);
//!     }
//! }
//!
//! # fn main() -> Result<(), atomscope_kernel::Error> {
//! let exec = Executor::host(); // or `sim()`, `gpu(0)` or `auto()`
//! let bytes = exec.upload(b"banana")?;
//! let mut bins = exec.zeros(256)?;
//! exec.launch(Grid::for_items(bytes.len()), histogram(&bytes, &mut bins))?;
//! assert_eq!(bins.download()?[usize::from(b'a')], 3);
//! # Ok(()) }
//! ```
//!
//! For the simulator and a GPU, the kernel is in a library whose `build.rs` calls
//! `atomscope_build::build()`. Start at [`kernel`] for what a kernel can take, [`Ctx`] for what it
//! can do, and [`Executor`] for launching it.
//!
//! This crate owns what a kernel sees and how it is launched. It depends on `atomscope` and, on
//! the host only, on the simulator, rayon and cudarc. Building it needs no CUDA toolkit.

#![cfg_attr(atomscope_device, no_std, feature(asm_experimental_arch, stdarch_nvptx))]

#[cfg(not(target_pointer_width = "64"))]
compile_error!(
    "atomscope-kernel needs a 64-bit host: pointers and `usize` go to the GPU as they are"
);

mod ctx;
mod dim;
mod macros;
mod math;
mod param;
mod peers;
mod shared;
mod signature;
mod slot;
mod warp;

pub use atomscope;
pub use bytemuck;
pub use ctx::{Ctx, Stride};
pub use dim::Dim3;
pub use libm;
pub use macros::{Param, embed_ptx, kernel};
pub use math::FloatMath;
pub use param::{Instance, Param, Plain};
pub use peers::{MAX_PEERS, Peers};
pub use slot::{Slot, Writable};
pub use warp::Warp;

#[cfg(atomscope_device)]
mod device;
#[cfg(not(atomscope_device))]
mod gpu;
#[cfg(not(atomscope_device))]
mod host;
#[cfg(atomscope_device)]
mod print;
#[cfg(not(atomscope_device))]
mod run;
#[cfg(not(atomscope_device))]
mod sim;

#[cfg(atomscope_device)]
use device as backend;
#[cfg(not(atomscope_device))]
use host as backend;
#[cfg(not(atomscope_device))]
pub use {
    atomscope_sim::{Counters, Finding, FindingKind},
    cudarc,
    gpu::gpus,
    run::arguments::Arg,
    run::buffer::{Buffer, Cells},
    run::call::{Call, RawCall},
    run::devices::Devices,
    run::error::{Error, ErrorKind, ThreadId},
    run::executor::{Executor, Timing},
    run::grid::Grid,
    run::info::{DeviceInfo, Place},
    run::module::Module,
    sim::{Checking, Simulator},
};

/// What most kernels and their launches need, with all of `atomscope`'s prelude.
///
/// On the device it also has `println!`, `dbg!` and their kin, which print nothing there.
pub mod prelude {
    pub use atomscope::prelude::*;

    #[cfg(atomscope_device)]
    pub use crate::{
        __dbg as dbg, __print as eprint, __print as eprintln, __print as print, __print as println,
    };
    #[cfg(not(atomscope_device))]
    pub use crate::{Buffer, Devices, Executor, Grid, Place};
    pub use crate::{Ctx, FloatMath, Param, Peers, Slot, Warp, kernel};
}

/// For the code that the macros write. Not covered by semantic versioning.
#[doc(hidden)]
pub mod __private {
    #[cfg(atomscope_device)]
    pub use crate::device::enter;
    pub use crate::param::{Pair, Wire};
    pub use crate::shared::SharedMemory;
    #[cfg(not(atomscope_device))]
    pub use crate::{
        host::Runner,
        run::arguments::{Arguments, Reader, Sent},
        run::module::embed,
    };

    pub type Head<P> = <P as crate::Param>::Head;
    pub type Tail<P> = <P as crate::Param>::Tail;
}
