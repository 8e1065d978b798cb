//! Executes a warp's instructions, all active lanes at a time.
//!
//! The lanes of a warp that are at one instruction of one call form a group. Groups split at a
//! branch and merge where they meet. One that spins gives way to the others, as on sm_70 and later.

mod access;
mod address;
mod barrier;
mod block;
mod builtin;
mod cluster;
mod cluster_barrier;
mod collective;
mod control;
mod frame;
mod lane;
mod late;
mod misuse;
mod region;
mod request;
mod scatter;
mod slice;
mod solo;
mod special;
mod taint;
mod warp;
mod whole;
mod world;

pub(crate) use cluster::Cluster;
pub(crate) use slice::Pace;
pub(crate) use solo::GUARDED;
pub(crate) use world::{Solo, World};
