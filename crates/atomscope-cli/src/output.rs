//! Standard output and standard error: no panic on a closed pipe, and colour and progress bars
//! only on a terminal.

use std::fmt::{Arguments, Display};
use std::io::{self, Write};
use std::sync::OnceLock;

use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressStyle};

/// Prints a line of results to standard output.
macro_rules! outln {
    () => { outln!("") };
    ($($arg:tt)*) => { $crate::output::result_line(format_args!($($arg)*)) };
}

/// Prints a line of progress or diagnostics to standard error.
macro_rules! errln {
    () => { errln!("") };
    ($($arg:tt)*) => { $crate::output::diagnostic_line(format_args!($($arg)*)) };
}

/// The first failure to write a result. Nothing is written after it.
static FAILURE: OnceLock<io::Error> = OnceLock::new();

pub(crate) fn result_line(line: Arguments<'_>) {
    if FAILURE.get().is_none()
        && let Err(error) = writeln!(anstream::stdout(), "{line}")
    {
        FAILURE.get_or_init(|| error);
    }
}

pub(crate) fn diagnostic_line(line: Arguments<'_>) {
    // There is nowhere left to report a failure of standard error.
    let _ = writeln!(anstream::stderr(), "{line}");
}

/// Fails if results were lost. A reader that left early, as `head` does, lost nothing that it
/// wanted, and the exit status should still say what the command found.
pub(crate) fn finish() -> anyhow::Result<()> {
    match FAILURE.get() {
        Some(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            anyhow::bail!("cannot write to standard output: {error}")
        }
        _ => Ok(()),
    }
}

/// `text` in green. `outln!` and `errln!` drop colour off a terminal, and under `NO_COLOR`.
pub(crate) fn good(text: impl Display) -> String {
    paint(AnsiColor::Green.on_default(), text)
}

/// `text` in bold red.
pub(crate) fn bad(text: impl Display) -> String {
    paint(AnsiColor::Red.on_default().bold(), text)
}

fn paint(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}

/// A bar of `steps` steps on standard error, which is hidden unless that is a terminal.
pub(crate) fn progress(steps: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {wide_msg}");
    ProgressBar::new(steps).with_style(style.expect("the template is valid"))
}
