//! The symbols of `libcudart`. They are in the driver's file, so that the two share one state.

#[macro_use]
mod export;

mod table;
mod unsupported;
