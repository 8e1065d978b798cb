//! Portable scoped atomics: one generic call is the best instruction on an NVIDIA or AMD GPU, and a
//! std atomic on the host.
//!
//! ```
//! use atomscope::prelude::*;
//!
//! let hits = Atomic::new(0u32);
//! assert_eq!(hits.fetch_add(1, Relaxed, Device), 0);
//!
//! let peak = Atomic::new(-1.0f32);
//! peak.max(511.0, Release, Block);
//! assert_eq!(peak.load(Acquire, Block), 511.0);
//!
//! let mut total = 5u64;
//! // SAFETY: `total` is aligned to its size and nothing else uses it.
//! let old = unsafe { atomic_fetch_or(&raw mut total, 2, AcqRel, System) };
//! assert_eq!((old, total), (5, 7));
//! ```
//!
//! Every call names an [order] (what else it makes visible) and a [scope] (to which threads). An
//! [`Atomic`] also has an address [space]. All three are types, so the choice of instruction is
//! made at compile time. An order or a scope may be strengthened, never weakened.
//!
//! | To | Use |
//! |---|---|
//! | share a value of 1 to 16 bytes | [`Atomic`], or the `atomic_*` functions over raw pointers |
//! | share a larger one | [`Locked`] |
//! | use your own type | [`Custom`], and [`op::Supports`] for arithmetic |
//! | convert and compute with `f16` and `bf16` | the trait `Half`, behind the feature `half` |
//! | be generic over the type | [`Value`], [`Number`], [`Integer`], [`Unsigned`], [`Float`] |
//! | generate PTX as text | the `emit` module, behind the feature of that name |
//!
//! # Host and device
//!
//! They agree bit for bit, with two exceptions: which NaN arithmetic or a conversion gives, and
//! `f32` add and sub on a global address, where the GPU flushes subnormal inputs and results to zero.
//!
//! On the host this is plain stable Rust. For the device, compile with unstable features allowed
//! and `--target nvptx64-nvidia-cuda -Ctarget-cpu=sm_90 -Ctarget-feature=+ptx84` (sm_70 at least),
//! or let `atomscope-build` do so.
//!
//! # Features
//!
//! - `half`: `f16` and `bf16` from the `half` crate, vectors of them, and the trait `Half`.
//! - `num-complex`: `Complex<f32>` and `Complex<f64>`.
//! - `emit`: PTX as text, at run time. Needs `alloc`, and is left out of device code.
//!
//! This crate owns the operations and their lowering. It is `no_std`, and depends on no other
//! crate of the project.

#![no_std]
// rustc follows calls to a fraction of this depth when it inlines. A method whose calls go deeper is
// itself inlined early, and the error for a refused call then loses its place in the user's code.
#![recursion_limit = "256"]
// Only a crate's root can ask for these. `backends` picks the vendor.
#![cfg_attr(target_arch = "nvptx64", feature(asm_experimental_arch, link_llvm_intrinsics))]
#![cfg_attr(target_arch = "nvptx64", allow(internal_features))]
#![cfg_attr(target_arch = "amdgpu", feature(specialization, stdarch_amdgpu))]
#![cfg_attr(target_arch = "amdgpu", allow(incomplete_features))]
#![cfg_attr(all(target_arch = "amdgpu", feature = "half"), feature(f16))]

mod access;
mod atomic;
mod backends;
mod dispatch;
mod enums;
mod functions;
#[cfg(feature = "half")]
mod halves;
mod locked;
mod marker;
pub mod op;
pub mod order;
pub mod scope;
pub mod space;
mod value;

pub use atomic::Atomic;
/// The crate whose `Pod` marks a user's type as plain data.
pub use bytemuck;
pub use functions::*;
#[cfg(feature = "half")]
pub use halves::Half;
pub use locked::Locked;
/// The crate whose traits give a [`Number`] its `zero`, `one` and bounds.
pub use num_traits;
pub use value::{Custom, Float, Integer, Number, Summable, Unsigned, Value, Word};

// A GPU has no allocator, and a kernel crate has the same features there as on the host.
#[cfg(feature = "emit")]
backends::on_host! {
    extern crate alloc;
    pub use backends::cuda::emit;
}

/// All that most code needs: `use atomscope::prelude::*`.
pub mod prelude {
    #[doc(no_inline)]
    pub use crate::{
        Atomic, Float, Integer, Locked, Number, Unsigned, Value, functions::*, order::*, scope::*,
        space::*,
    };
}
