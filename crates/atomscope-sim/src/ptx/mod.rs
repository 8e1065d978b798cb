//! NVIDIA's PTX: how it is read, decoded and executed.
//!
//! Bytes go through `text`, `syntax` and `decode` to a `program`. `exec` runs its warps with `alu`
//! and `analysis`. Each of these imports only from those before it, and from `isa`.

mod alu;
mod analysis;
mod decode;
mod error;
pub(crate) mod exec;
pub(crate) mod grid;
pub(crate) mod isa;
pub(crate) mod kernel;
mod limits;
mod module;
pub(crate) mod program;
mod sites;
mod syntax;
mod text;
pub(crate) mod windows;

pub use error::LoadError;
pub use module::{Entry, Module, Parameter};
