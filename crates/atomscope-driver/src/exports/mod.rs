//! The symbols that the library exports.

#[macro_use]
mod symbol;

mod lookup;
mod runtime;
mod table;
mod unsupported;
