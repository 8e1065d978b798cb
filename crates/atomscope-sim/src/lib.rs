//! A PTX parser, interpreter and checker.

mod alu;
mod analysis;
mod api;
mod exec;
mod host;
mod memory;
mod model;
mod program;
mod report;
mod syntax;
mod text;

pub use api::*;
pub use program::LoadError;
