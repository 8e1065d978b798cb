//! What the driver tells the user on standard error, and the harness in its journal.
//! Each thing is said once in a process, however often it happens.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, Write};
use std::sync::LazyLock;

use atomscope_sim::Finding;
use parking_lot::Mutex;

use crate::abi::Code;
use crate::harness::{FORGOT, FOUND, JOURNAL_VARIABLE, LAUNCHED, STARTED, UNCHECKED, UNSUPPORTED};

/// Tells the user, unless it has been said. Returns whether it was new.
fn say_once(message: &str) -> bool {
    static SAID: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    let is_new = SAID.lock().insert(message.to_owned());
    if is_new {
        say(message);
    }
    is_new
}

pub(crate) fn say(message: &str) {
    // One write, so that processes do not mix their lines. If it fails, there is no one to tell.
    let _ = io::stderr().write_all(format!("atomscope: {message}\n").as_bytes());
}

/// Written at once, so that a crash loses nothing.
fn record(event: &str, detail: &str) {
    static JOURNAL: LazyLock<Option<io::Result<File>>> = LazyLock::new(|| {
        Some(File::options().append(true).open(std::env::var_os(JOURNAL_VARIABLE)?))
    });
    let Some(journal) = &*JOURNAL else { return };
    let line = format!("{event} {detail}\n");
    if !journal.as_ref().is_ok_and(|mut file| file.write_all(line.as_bytes()).is_ok()) {
        say_once(
            "cannot write to the run's temporary directory, so its summary will be incomplete",
        );
    }
}

pub(super) fn started() {
    record(STARTED, "");
}

pub(crate) fn launched() {
    record(LAUNCHED, "");
}

/// What kernels printed goes to standard output, after what C's own buffers hold.
pub(super) fn output(text: &str) {
    if !text.is_empty() {
        // SAFETY: null means every open stream.
        unsafe { libc::fflush(std::ptr::null_mut()) };
        let mut stdout = io::stdout().lock();
        // A GPU's printf cannot fail either.
        let _ = stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush());
    }
}

pub(super) fn findings(findings: Vec<Finding>, notes: Vec<Finding>) {
    static SEEN: Mutex<[Vec<Finding>; 2]> = Mutex::new([Vec::new(), Vec::new()]);
    let mut seen = SEEN.lock();
    for ((new, is_note), seen) in [(findings, false), (notes, true)].into_iter().zip(&mut *seen) {
        for finding in new {
            if seen.iter().any(|earlier| earlier.is_same_as(&finding)) {
                continue;
            }
            if is_note {
                say(&format!("note, not counted: {finding}"));
            } else {
                problem(finding.kind.name(), &finding.to_string());
            }
            seen.push(finding);
        }
    }
}

/// Something that makes the run fail.
pub(super) fn problem(kind: &str, message: &str) {
    if say_once(message) {
        record(FOUND, kind);
    }
}

/// Gives the reason for an error code.
pub(crate) fn refuse(code: Code, reason: impl Display) -> Code {
    say_once(&reason.to_string());
    code
}

pub(crate) fn unsupported(what: &str) -> Code {
    if say_once(&format!("{what} is not supported by the simulated driver")) {
        record(UNSUPPORTED, what);
    }
    if what.starts_with("cuLinkCreate") {
        unchecked(
            "it needs the driver's linker, which makes machine code; load the PTX itself, or in \
             Numba use `cuda.compile_ptx` and then `atomscope check`",
        );
    }
    Code::NOT_SUPPORTED
}

/// Some code cannot be run at all, which a program may well ignore. The reason has the remedy.
pub(crate) fn unchecked(reason: impl Display) {
    let reason = reason.to_string().replace('\n', " ");
    if say_once(&format!("cannot run the program's code: {reason}")) {
        record(UNCHECKED, &reason);
    }
}

/// After a panic, whose own message has been printed. The run cannot count as clean.
pub(crate) fn bug(call: &str) -> Code {
    problem("internal-error", &format!("internal error in {call}: this is a bug in atomscope"));
    Code::UNKNOWN
}

/// Keeps what the checker has forgotten for the summary, once each.
pub(super) fn forgotten(all: Vec<String>) {
    static SEEN: Mutex<Vec<String>> = Mutex::new(Vec::new());
    let mut seen = SEEN.lock();
    for what in all {
        if !seen.contains(&what) {
            record(FORGOT, &what);
            seen.push(what);
        }
    }
}
