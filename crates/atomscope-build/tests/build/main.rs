//! Builds small crates with cargo, as a user would.

mod building;
mod failures;
mod lines;
mod packaging;
mod project;
