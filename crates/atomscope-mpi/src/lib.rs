//! Atomics across the ranks of an MPI job, on MPI's one-sided operations.
//!
//! ```standalone_crate
//! use atomscope_mpi::prelude::*;
//!
//! let universe = mpi::initialize().unwrap();
//! let team = Team::new(&universe.world())?; // or any other communicator
//!
//! let counts = Window::<u64, op::Add>::new(&team, 256, 0)?;
//! counts.cell(0)?.fetch_add(1, Relaxed)?;
//! counts.histogram(*b"banana")?;
//!
//! team.barrier()?;
//! assert_eq!(counts.read(97..99)?, [3 * team.size() as u64, team.size() as u64]);
//! # Ok::<(), atomscope_mpi::Error>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | spread an array over the ranks | [`Window`], with a [`Mode`] that names its operations |
//! | change one element, or wait for it | [`Remote`] |
//! | change many | [`Window::scatter`], [`Window::scatter_together`], [`Window::histogram`] |
//! | the same from a device | [`Window::scatter_buffers`], [`Window::histogram_buffer`] |
//! | sum floats alike on any number of ranks | [`Team::exact_sum`], [`Team::merge_exact`] |
//! | hand out work | [`Counter`] |
//! | exclude | [`Mutex`] |
//! | fail together | [`Team::agree`] |
//!
//! Any call can return an [`ErrorKind::Mpi`]. Once a rank has made a [`Team`], its panic ends the
//! whole job. No type here can pass between threads.
//!
//! This crate is the only one of the project that needs MPI. It takes its arithmetic from
//! `atomscope`, and its kernels and exact sums from `atomscope-patterns`.

mod bulk;
mod cell;
mod counter;
mod element;
mod encoding;
mod error;
mod layout;
mod mode;
mod mutex;
mod order;
mod raw;
mod sum;
mod team;
mod window;

/// The crate whose orders, operations and classes of numbers these are.
pub use atomscope;
pub use cell::Remote;
pub use counter::Counter;
pub use element::Element;
pub use error::{Error, ErrorKind, Result};
pub use mode::{Allows, Mixed, Mode, Replaces, Swap};
/// The crate whose communicators a [`Team`] takes.
pub use mpi;
pub use mutex::{Mutex, MutexGuard};
pub use order::RemoteOrder;
pub use team::{Memory, Team};
pub use window::Window;

/// All that most code needs: `use atomscope_mpi::prelude::*`.
pub mod prelude {
    #[doc(no_inline)]
    pub use atomscope::{
        op,
        order::{AcqRel, Acquire, Relaxed, Release},
    };

    #[doc(no_inline)]
    pub use crate::{Counter, Mixed, Mutex, Remote, Swap, Team, Window};
}

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
