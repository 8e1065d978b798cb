//! Builds small crates with cargo, as a user would.

mod building;
mod compilers;
mod failures;
mod lines;
mod linking;
mod packaging;
mod project;
