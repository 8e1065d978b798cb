//! A PTX parser, interpreter and checker.

#![allow(dead_code, unused_imports)]

mod alu;
mod api;
mod program;

pub use api::*;
pub use program::LoadError;
