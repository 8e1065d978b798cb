//! Write a kernel once, in safe Rust. Run it on the CPU, on a PTX simulator that checks it for
//! races, or on an NVIDIA or AMD GPU.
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
//! All of it is re-exported from `atomscope-kernel-base`. This crate adds `f16` and `bf16` as
//! parameters, and the derives of [`bytemuck`].

#![no_std]

#[doc(inline)]
pub use atomscope_kernel_base::*;
