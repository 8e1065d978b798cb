//! The scheduler, and what it interleaves: streams of queued work, from loaded modules.

mod modules;
mod scheduler;
mod stall;
mod streams;
mod transfer;

pub(crate) use modules::Modules;
pub(crate) use scheduler::{Queued, Scheduler};
pub(crate) use streams::Command;
pub(crate) use transfer::Transfer;
