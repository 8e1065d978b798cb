//! Making threads wait for each other.

mod grid_barrier;
mod latch;
mod mutex;
mod peer_barrier;
mod retry;
mod semaphore;

pub use grid_barrier::GridBarrier;
pub use latch::Latch;
pub use mutex::{Mutex, MutexGuard};
pub use peer_barrier::{MissingRank, PeerBarrier};
pub(crate) use retry::{backoff, retry, stand_back};
pub use semaphore::Semaphore;
