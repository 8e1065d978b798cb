//! Stands between the crate and MPI, through the standard's profiling interface.
//!
//! It can list the calls, have MPI refuse one, or be as lazy as the standard allows.

use std::cell::{Cell, RefCell};
use std::ffi::{c_int, c_void};

use mpi::ffi::{self, MPI_Aint, MPI_Comm, MPI_Datatype, MPI_Op, MPI_Win};

type Put = (MPI_Win, Box<dyn FnOnce() -> c_int>);

thread_local! {
    static CALLS: RefCell<Option<Vec<&'static str>>> = const { RefCell::new(None) };
    static HELD_BACK: RefCell<Vec<Put>> = const { RefCell::new(Vec::new()) };
    /// Holds back each accumulate until its window is flushed. Neither real MPI waits so long.
    pub(crate) static LAZY: Cell<bool> = const { Cell::new(false) };
    /// Aims each fetch at a rank that does not exist.
    pub(crate) static MISAIM: Cell<bool> = const { Cell::new(false) };
}

/// The calls that `work` makes, without the `MPI_` of their names.
pub(crate) fn calls<R>(work: impl FnOnce() -> atomscope_mpi::Result<R>) -> Vec<&'static str> {
    CALLS.set(Some(Vec::new()));
    work().unwrap();
    CALLS.take().unwrap()
}

/// How often `work` makes the call with that name.
pub(crate) fn count<R>(name: &str, work: impl FnOnce() -> atomscope_mpi::Result<R>) -> usize {
    calls(work).iter().filter(|call| **call == name).count()
}

fn note(function: &'static str) {
    let name = &function["MPI_".len()..];
    CALLS.with_borrow_mut(|calls| calls.iter_mut().for_each(|calls| calls.push(name)));
}

fn catch_up(win: MPI_Win) {
    let due =
        HELD_BACK.with_borrow_mut(|all| Vec::from_iter(all.extract_if(.., |put| put.0 == win)));
    due.into_iter().for_each(|put| assert_eq!(put.1(), 0));
}

/// Each row is a function, the name under which MPI still has it, and what to do first.
macro_rules! spy_on {
    ($($function:ident = $real:ident($($argument:ident: $type:ty),*) $first:block)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $function($($argument: $type),*) -> c_int {
            note(stringify!($function));
            $first
            // SAFETY: these are the caller's own arguments.
            unsafe { ffi::$real($($argument),*) }
        }
    )*};
}

spy_on! {
    MPI_Win_sync = PMPI_Win_sync(win: MPI_Win) {}
    MPI_Win_free = PMPI_Win_free(win: *mut MPI_Win) {}
    MPI_Win_flush = PMPI_Win_flush(rank: c_int, win: MPI_Win) { catch_up(win) }
    MPI_Win_flush_all = PMPI_Win_flush_all(win: MPI_Win) { catch_up(win) }
    MPI_Compare_and_swap = PMPI_Compare_and_swap(
        new: *const c_void, expected: *const c_void, old: *mut c_void, word: MPI_Datatype,
        rank: c_int, at: MPI_Aint, win: MPI_Win
    ) {}
    MPI_Fetch_and_op = PMPI_Fetch_and_op(
        from: *const c_void, old: *mut c_void, word: MPI_Datatype, rank: c_int, at: MPI_Aint,
        op: MPI_Op, win: MPI_Win
    ) {
        if MISAIM.get() {
            // SAFETY: MPI checks the rank.
            return unsafe { ffi::PMPI_Fetch_and_op(from, old, word, 1000, at, op, win) };
        }
    }
    MPI_Accumulate = PMPI_Accumulate(
        from: *const c_void, len: c_int, word: MPI_Datatype, rank: c_int, at: MPI_Aint,
        shapes: c_int, shape: MPI_Datatype, op: MPI_Op, win: MPI_Win
    ) {
        // The caller may free a shape of its own at once.
        if LAZY.get() && shape == word {
            // SAFETY: the caller must keep the buffer as it is until the flush.
            let put = move || unsafe {
                ffi::PMPI_Accumulate(from, len, word, rank, at, shapes, shape, op, win)
            };
            HELD_BACK.with_borrow_mut(|all| all.push((win, Box::new(put))));
            return 0;
        }
    }
    MPI_Alltoallv = PMPI_Alltoallv(
        from: *const c_void, sent: *const c_int, sent_from: *const c_int, word: MPI_Datatype,
        to: *mut c_void, received: *const c_int, received_at: *const c_int, same: MPI_Datatype,
        comm: MPI_Comm
    ) {}
}
