//! The scoped memory model, as a checker of one execution. It knows no instruction set.
//!
//! It follows the chapter "Memory Consistency Model" of the PTX ISA, in two forms. [`graph`] holds
//! the axioms themselves, forgets nothing, and serves searches and small launches. The rest checks
//! a launch of any size as the scheduler runs it.
//!
//! There causality is kept in vector clocks ([`clock`]), which releases hand to acquires through
//! the writes that link them ([`heads`], [`sync`]). Each cell of memory remembers its recent
//! accesses ([`shadow`]), and its recent writes in coherence order ([`history`]). A new access races
//! with a remembered one unless that precedes it or the two are morally strong, and a read may take
//! any write that is not hidden. Every record is bounded ([`limits`]), and what is forgotten is
//! taken to precede everything and is owned up to. So it can miss a race or an allowed outcome, but
//! it reports no race between ordered accesses and shows no forbidden outcome.
//!
//! Both forms depart from the ISA in these ways:
//!
//! - Strong accesses of different widths are morally strong on the bytes that they share.
//! - A 32-bit atomic may stand for an 8- or 16-bit one, so it does not conflict with narrower
//!   accesses to bytes that it leaves alone.
//! - A thread that has exited counts as having arrived at its block's barriers.
//! - A shuffle passes on what its source has acquired, or released by a write.
//! - Where a team runs in lockstep, that orders its instructions.

mod access;
mod checker;
mod clock;
mod crowd;
pub(crate) mod graph;
mod heads;
mod history;
mod lanes;
mod limits;
mod page;
mod shadow;
mod stamp;
mod sweeps;
mod sync;

pub(crate) use access::{Accessor, Conflict, Ledger, Vantage};
pub(crate) use checker::{Before, Checker, Link, Semantics};
pub(crate) use clock::Clock;
pub(crate) use heads::{Heads, Residents};
pub(crate) use lanes::{LaneMask, TEAM, lanes};
pub(crate) use limits::{Limits, Loss, Losses};
pub(crate) use shadow::Shadow;
pub(crate) use stamp::{Level, LevelSet, SiteId, Stamp, ThreadId};
pub(crate) use sync::{Gathering, TeamClocks};
