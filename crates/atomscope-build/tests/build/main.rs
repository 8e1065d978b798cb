//! Builds small crates with cargo, as a user would.

mod amd;
mod building;
mod compilers;
mod failures;
mod lines;
mod linking;
mod packaging;
mod project;
