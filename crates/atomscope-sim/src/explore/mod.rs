//! Runs launches as execution graphs: all of them, one at random, or one again.

mod run;
mod sample;
mod session;
mod tree;

pub(crate) use sample::sample;
pub(crate) use session::Session;
