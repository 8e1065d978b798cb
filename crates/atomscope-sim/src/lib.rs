//! A PTX parser, interpreter and checker.

#![allow(dead_code, unused_imports)]

mod alu;
mod api;
mod program;
mod syntax;
mod text;

pub use api::*;
pub use program::LoadError;
