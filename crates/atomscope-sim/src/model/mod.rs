//! The PTX memory model, as a checker of one execution.
//!
//! It follows the chapter "Memory Consistency Model" of the PTX ISA. Causality is kept in vector
//! clocks ([`clock`]), which releases hand to acquires through the writes that link them
//! ([`heads`], [`sync`]). Each cell of memory remembers its recent accesses ([`shadow`]), and its
//! recent writes in coherence order ([`history`]). A new access races with a remembered one unless
//! that precedes it or the two are morally strong, and a read may take any write that is not
//! hidden.
//!
//! Every record is bounded, and what is forgotten is taken to precede everything. So the checker
//! can miss a race or an allowed outcome, but it reports no race between ordered accesses and shows
//! no forbidden outcome. It departs from the ISA in these ways:
//!
//! - Strong accesses of different widths are morally strong on the bytes that they share.
//! - A 32-bit atomic may stand for an 8- or 16-bit one, so it does not conflict with narrower
//!   accesses to bytes that it leaves alone.
//! - Past its first writes a launch keeps only the last of a cell's morally strong updates.
//! - A thread that has exited counts as having arrived at its block's barriers.
//! - Below sm_70 a warp runs in lockstep, which orders its instructions.
//! - No read takes a write from the future, so load buffering never shows.

mod access;
mod checker;
mod clock;
pub(crate) mod graph;
mod heads;
mod history;
mod lanes;
mod page;
mod shadow;
mod stamp;
mod sync;

pub(crate) use access::{Accessor, Conflict, Ledger, Vantage};
pub(crate) use checker::{Checker, Link, Semantics};
pub(crate) use clock::Clock;
pub(crate) use heads::{Heads, Residents};
pub(crate) use lanes::{LaneMask, TEAM, lanes};
pub(crate) use shadow::Shadow;
pub(crate) use stamp::{Level, LevelSet, SiteId, Stamp, ThreadId};
pub(crate) use sync::{Gathering, TeamClocks};
