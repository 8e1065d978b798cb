//! Whether MPI may still be called, and ending the job when one rank cannot go on.
//!
//! Left to itself, a rank that panics unwinds into `MPI_Finalize`, and waits there for ranks that
//! are waiting for it. MPI deletes the attributes of `MPI_COMM_SELF` before that wait, so one of
//! them is how we hear of it.
//!
//! A rank that exits without `MPI_Finalize` should be the launcher's to notice. MPICH's misses one
//! now and then: if it collects the process before it sees the rank's socket close, it ends the job
//! only for a death by a signal. So such a rank dies by one.

use std::ffi::{c_int, c_void};
use std::fmt::Display;
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Once, OnceLock};
use std::{io, process, ptr, thread};

use mpi::Threading;
use mpi::ffi::{self, MPI_Comm};
use mpi::topology::{Communicator, SimpleCommunicator};

use crate::error::{Error, ErrorKind, Result};

/// Rust's own exit status for a panic.
const PANICKED: c_int = 101;

/// Set with either of the two below, so that each call reads only one.
static UNUSABLE: AtomicBool = AtomicBool::new(false);
static FINALIZED: AtomicBool = AtomicBool::new(false);
/// The job is being ended already. MPICH's `MPI_Abort` runs the exit handlers.
static ENDING: AtomicBool = AtomicBool::new(false);
static FIRST_ERROR: OnceLock<Error> = OnceLock::new();
static BEFORE_FINALIZE: OnceLock<fn()> = OnceLock::new();
/// The id of this process, which a forked child does not share, and its rank.
static IDENTITY: OnceLock<(u32, c_int)> = OnceLock::new();

/// Has `MPI_Finalize` call this first, while MPI still works.
pub(crate) fn before_finalize(tidy: fn()) {
    BEFORE_FINALIZE.get_or_init(|| tidy);
}

/// Checks that this thread may call MPI, and from now on watches for MPI's end.
pub(super) fn enter() -> Result<()> {
    if !mpi::is_initialized() {
        return Err(Error::invalid("MPI has not started: call `mpi::initialize` first"));
    }
    if mpi::is_finalized() {
        return Err(ended());
    }
    usable()?;
    let mut is_main = 0;
    // SAFETY: MPI has started, and any thread may ask this.
    check("MPI_Is_thread_main", unsafe { ffi::MPI_Is_thread_main(&mut is_main) })?;
    if is_main == 0 && mpi::environment::threading_support() != Threading::Multiple {
        return Err(Error::invalid(
            "this is not the thread that started MPI: make the team there, or start MPI with \
             `Threading::Multiple`",
        ));
    }
    static WATCHING: Once = Once::new();
    let mut result = Ok(());
    WATCHING.call_once(|| result = watch());
    result
}

fn watch() -> Result<()> {
    let world = SimpleCommunicator::world();
    // Nobody waits for a lone rank, so it keeps its exit status.
    if world.size() > 1 {
        IDENTITY.get_or_init(|| (process::id(), world.rank()));
        // SAFETY: the handler does not call `exit`, or MPI.
        if unsafe { libc::atexit(on_exit) } != 0 {
            return Err(Error::invalid("the C library has no room for another exit handler"));
        }
    }
    let (mut key, null) = (0, ptr::null_mut());
    // SAFETY: this thread may call MPI, and the callbacks read none of the null pointers.
    unsafe {
        let made = ffi::MPI_Comm_create_keyval(Some(never_copy), Some(on_finalize), &mut key, null);
        check("MPI_Comm_create_keyval", made)?;
        check("MPI_Comm_set_attr", ffi::MPI_Comm_set_attr(ffi::RSMPI_COMM_SELF, key, null))
    }
}

unsafe extern "C" fn never_copy(
    _: MPI_Comm,
    _: c_int,
    _: *mut c_void,
    _: *mut c_void,
    _: *mut c_void,
    copied: *mut c_int,
) -> c_int {
    // SAFETY: MPI passes a place for the answer.
    unsafe { copied.write(0) };
    0
}

extern "C" fn on_finalize(_: MPI_Comm, _: c_int, _: *mut c_void, _: *mut c_void) -> c_int {
    abort_if_doomed();
    if let Some(tidy) = BEFORE_FINALIZE.get() {
        tidy();
    }
    FINALIZED.store(true, Relaxed);
    UNUSABLE.store(true, Relaxed);
    0
}

/// Any thread may exit, so this cannot call `MPI_Abort`.
extern "C" fn on_exit() {
    let Some(&(id, rank)) = IDENTITY.get() else { return };
    if id != process::id() || is_finalized() || ENDING.load(Relaxed) {
        return;
    }
    announce_end(rank, "exited without dropping MPI's `Universe`");
    // SAFETY: it only signals this process.
    unsafe { libc::raise(libc::SIGTERM) };
    // The program handles or ignores that signal.
    process::abort()
}

pub(crate) fn is_finalized() -> bool {
    FINALIZED.load(Relaxed)
}

#[inline(always)]
pub(super) fn usable() -> Result<()> {
    if UNUSABLE.load(Relaxed) { Err(why_unusable()) } else { Ok(()) }
}

#[cold]
fn why_unusable() -> Error {
    FIRST_ERROR.get().cloned().unwrap_or_else(ended)
}

fn ended() -> Error {
    Error::invalid("MPI has ended: keep its `Universe` until the last team and window are dropped")
}

#[inline(always)]
pub(super) fn check(function: &'static str, code: c_int) -> Result<()> {
    if code == 0 { Ok(()) } else { Err(failed(function, code)) }
}

#[cold]
fn failed(function: &str, code: c_int) -> Error {
    let (mut text, mut len) = ([0u8; ffi::MPI_MAX_ERROR_STRING as usize], 0);
    // SAFETY: the buffer has the size that MPI asks for, and MPI returned the code.
    unsafe { ffi::MPI_Error_string(code, text.as_mut_ptr().cast(), &mut len) };
    let text = String::from_utf8_lossy(&text[..(len as usize).min(text.len())]);
    let error = Error::new(ErrorKind::Mpi, format_args!("{function} failed: {}", text.trim()));
    let first = FIRST_ERROR.get_or_init(|| error).clone();
    UNUSABLE.store(true, Relaxed);
    first
}

/// Ends the job if this thread is panicking or MPI has failed: others may be waiting for us.
pub(crate) fn abort_if_doomed() {
    if is_finalized() {
        return;
    }
    if thread::panicking() {
        abort("panicked", PANICKED);
    }
    if let Some(error) = FIRST_ERROR.get() {
        abort(format_args!("cannot go on, since {error}"), 1);
    }
}

/// Ends every rank of the job. MPI must not have ended.
pub(crate) fn abort(cause: impl Display, status: c_int) -> ! {
    let mut rank = -1;
    // SAFETY: MPI has started and has not ended.
    unsafe { ffi::MPI_Comm_rank(ffi::RSMPI_COMM_WORLD, &mut rank) };
    announce_end(rank, cause);
    // SAFETY: as above.
    unsafe { ffi::MPI_Abort(ffi::RSMPI_COMM_WORLD, status) };
    process::abort()
}

fn announce_end(rank: c_int, cause: impl Display) {
    ENDING.store(true, Relaxed);
    let message = format!("atomscope-mpi: ending the job: rank {rank} {cause}\n");
    // A failure to say so must not keep the job alive.
    let _ = io::stderr().write_all(message.as_bytes());
    // A launcher that ends a job drops what it has not yet read.
    thread::sleep(std::time::Duration::from_millis(100));
}
