//! All of `atomscope-kernel`, less two extras that are slow to compile: `f16` and `bf16` as
//! parameters, which are the feature `half`, and the derives of [`bytemuck`].
//!
//! The macros write paths that start with `atomscope_kernel`, so depend on it by that name:
//! `atomscope-kernel = { package = "atomscope-kernel-base", ... }`. Start at [`kernel`] for what a
//! kernel can take, [`Ctx`] for what it can do, and [`Executor`] for launching it.
//!
//! This crate owns what a kernel sees and how it is launched. It depends on `atomscope` and, on
//! the host only, on the simulator, rayon and cudarc. Building it needs no CUDA toolkit.

#![cfg_attr(atomscope_device, no_std, feature(asm_experimental_arch, repr_simd))]
#![cfg_attr(target_arch = "nvptx64", feature(stdarch_nvptx))]
#![cfg_attr(target_arch = "amdgpu", feature(core_float_math, core_intrinsics, stdarch_amdgpu))]
#![cfg_attr(target_arch = "amdgpu", allow(internal_features, unused_features))]

// This file alone picks the vendor, since a crate's unstable features can be named nowhere else.
#[cfg_attr(not(atomscope_device), path = "thread/host/mod.rs")]
#[cfg_attr(all(atomscope_device, target_arch = "nvptx64"), path = "thread/cuda/mod.rs")]
#[cfg_attr(all(atomscope_device, target_arch = "amdgpu"), path = "thread/amd/mod.rs")]
mod backend;

#[cfg(any(
    all(atomscope_device, not(any(target_arch = "nvptx64", target_arch = "amdgpu"))),
    all(any(target_arch = "nvptx64", target_arch = "amdgpu"), not(atomscope_device)),
))]
compile_error!(
    "atomscope-kernel's GPU targets are nvptx64-nvidia-cuda and amdgcn-amd-amdhsa, with \
     `--cfg atomscope_device`: let atomscope-build compile for the device"
);

#[cfg(not(target_pointer_width = "64"))]
compile_error!(
    "atomscope-kernel needs a 64-bit host: pointers and `usize` go to the GPU as they are"
);

mod dim;
#[cfg(not(atomscope_device))]
mod launch;
mod macros;
mod param;
#[cfg(not(atomscope_device))]
mod platforms;
mod thread;

pub use atomscope;
pub use bytemuck;
pub use dim::Dim3;
pub use libm;
pub use macros::{Param, Writable, embed_ptx, kernel};
pub use param::peers::{MAX_PEERS, Peers};
pub use param::{Instance, Param, Plain};
pub use thread::cluster::ClusterShared;
pub use thread::ctx::Ctx;
pub use thread::math::FloatMath;
pub use thread::slot::{Slot, Writable};
pub use thread::stride::Stride;
pub use thread::vectors::Vectors;
pub use thread::wait::{AtomicWait, Waiter};
pub use thread::warp::Warp;
#[cfg(not(atomscope_device))]
pub use {
    atomscope_sim::{Counters, Coverage, Finding, FindingKind},
    cudarc,
    launch::arguments::Arg,
    launch::buffer::Buffer,
    launch::call::Call,
    launch::devices::Devices,
    launch::error::{Error, ErrorKind, ThreadId},
    launch::executor::{Executor, Timing},
    launch::grid::Grid,
    launch::info::{DeviceInfo, Place},
    launch::module::Module,
    launch::raw::RawCall,
    launch::target::Target,
    launch::view::{Cells, View, ViewMut},
    platforms::cuda::gpus,
    platforms::hip::amd_gpus,
    platforms::sim::{Checking, Simulator},
    thread::wait::OsThread,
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
    pub use crate::{AtomicWait, Ctx, FloatMath, Param, Peers, Slot, Warp, kernel};
    #[cfg(not(atomscope_device))]
    pub use crate::{Buffer, Devices, Executor, Grid, Place};
}

/// For the code that the macros write. Not covered by semantic versioning.
#[doc(hidden)]
pub mod __private {
    pub use crate::__builds as builds;
    #[cfg(target_arch = "amdgpu")]
    pub use crate::backend::{Argument, Choose, Chunk, chunk};
    pub use crate::param::block::FixedBlock;
    pub use crate::param::wire::{Pair, Wire};
    pub use crate::thread::cluster::{Departures, depart};
    pub use crate::thread::shared::SharedMemory;
    #[cfg(atomscope_device)]
    pub use crate::{
        __entry as entry,
        thread::entry::{Lent, address, aligned_address, enter},
    };
    #[cfg(not(atomscope_device))]
    pub use crate::{
        backend::block::Runner,
        launch::arguments::{Arguments, Sent},
        launch::module::embed,
        param::wire::Reader,
        thread::entry::{rounds, run_threads},
    };

    pub type Head<P> = <P as crate::Param>::Head;
    pub type Tail<P> = <P as crate::Param>::Tail;
}
