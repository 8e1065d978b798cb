//! The plain types of the public interface.

mod array;
mod config;
mod error;
mod finding;
mod handles;
mod launch;
mod search;

pub use array::Array;
pub use config::Config;
pub use error::Error;
pub(crate) use finding::Index;
pub use finding::{Finding, FindingKind, Place, SourceLine, Thread};
pub use handles::{Allocation, Counters, Event, ModuleId, Progress, Stream, Work};
pub use launch::Launch;
pub use search::{Coverage, Outcome, Search};
