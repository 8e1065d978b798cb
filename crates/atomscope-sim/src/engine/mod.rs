//! The scheduler, and what it interleaves: streams of queued work, from loaded modules.

mod census;
mod epoch;
mod modules;
mod pick;
mod scheduler;
mod stall;
mod starts;
mod streams;
mod times;
mod transfer;

pub(crate) use modules::Modules;
pub(crate) use scheduler::{Queued, Scheduler};
pub(crate) use streams::Command;
pub(crate) use transfer::Transfer;
