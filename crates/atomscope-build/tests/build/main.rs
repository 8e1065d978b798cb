//! Builds small crates with cargo, as a user would.

mod building;
mod failures;
mod lines;
mod linking;
mod packaging;
mod project;
