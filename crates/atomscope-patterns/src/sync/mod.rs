//! Making threads wait for each other.

mod grid_barrier;
mod mutex;
mod peer_barrier;

pub use grid_barrier::GridBarrier;
pub use mutex::{Mutex, MutexGuard};
pub use peer_barrier::{MissingRank, PeerBarrier};
