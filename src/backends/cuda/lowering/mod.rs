//! How each operation becomes PTX. The asm asks at compile time and the emitter at run time, and
//! neither decides anything for itself.
//!
//! Orders follow NVIDIA's atomics ABI, so that this code and CUDA C++ can share memory:
//!
//! | | `Relaxed` to `AcqRel` | `SeqCst` |
//! |---|---|---|
//! | load | `ld.relaxed`, `ld.acquire` | `fence.sc; ld.acquire` |
//! | store | `st.relaxed`, `st.release` | `fence.sc; st.relaxed` |
//! | read-modify-write | `atom` with the order | `fence.sc; atom.acquire` |
//! | fence | `fence.acq_rel` | `fence.sc` |

#![allow(dead_code, reason = "the asm and the emitter each use most of it, and never meet")]

mod access;
mod forms;
mod strategy;
mod target;

pub(super) use access::{Answer, NAMED_SPACES};
pub(super) use forms::*;
pub(super) use strategy::*;
pub(super) use target::{Level, Target};
