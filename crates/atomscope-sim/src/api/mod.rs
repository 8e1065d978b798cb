//! The public interface.

mod config;
mod error;
mod finding;
mod launch;
mod machine;
mod module;

pub use config::Config;
pub use error::Error;
pub use finding::{Finding, FindingKind, Place, SourceLine, Thread};
pub use launch::Launch;
pub use machine::{Allocation, Counters, Event, Machine, ModuleId, Progress, Stream, Work};
pub use module::{Entry, Module, Parameter};
