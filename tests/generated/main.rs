//! The PTX that the macros and the emitter write, held to rules.

mod assembled;
mod emitter;
mod from_rust;
mod inline;
mod positions;
mod support_table;
mod targets;
