//! Every call into MPI, with its error turned into a `Result`.

mod comm;
mod state;
mod win;

pub(crate) use comm::{Comm, Merge};
pub(crate) use state::{abort, abort_if_doomed, before_finalize, is_finalized};
pub(crate) use win::{Block, OwnMemory, Win, is_sound};

/// Calls an MPI function, unless MPI has ended or has failed before.
macro_rules! call {
    ($function:ident $arguments:tt) => {
        $crate::raw::state::usable().and_then(|()| call!(usable $function $arguments))
    };
    // For a caller that has just made sure of that.
    (usable $function:ident $arguments:tt) => {
        $crate::raw::state::check(stringify!($function), mpi::ffi::$function $arguments)
    };
}
use call;
