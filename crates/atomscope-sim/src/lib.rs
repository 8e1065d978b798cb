//! A PTX parser, interpreter and checker.

mod alu;
mod program;

pub use program::LoadError;
