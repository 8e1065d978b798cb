//! The host's side of a machine: loaded modules, streams of queued work, and the scheduler that
//! interleaves that work.

mod modules;
mod scheduler;
mod stall;
mod streams;
mod transfer;

pub(crate) use modules::Modules;
pub(crate) use scheduler::{Queued, Scheduler};
pub(crate) use streams::Command;
pub(crate) use transfer::Transfer;
