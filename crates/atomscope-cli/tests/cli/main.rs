//! Runs the `atomscope` command, with a module for each subcommand.

mod check;
mod compiled;
mod conventions;
mod doctor;
mod explain;
mod images;
mod libcudacxx;
mod parity;
#[cfg(shared_driver)]
mod record;
#[cfg(shared_driver)]
mod run;
mod search;
mod setup;

use std::process::Command;

/// The command, with these words as its arguments.
fn atomscope(line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_atomscope"));
    command.args(line.split_whitespace());
    command
}

/// Runs a command, asserts its exit status, and returns its standard output and error.
#[track_caller]
fn exits_with(status: i32, command: &mut Command) -> (String, String) {
    let output = command.output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|s| String::from_utf8(s).unwrap());
    assert_eq!(output.status.code(), Some(status), "{command:?} printed:\n{stdout}{stderr}");
    (stdout, stderr)
}
