//! What every subcommand has in common.

use std::process::Command;
use std::{fs, io};

use atomscope_testkit::device::workspace;

use crate::{atomscope, exits_with};

#[test]
fn bad_usage_is_status_2_and_says_so_on_standard_error() {
    for line in ["", "no-such-command", "setup --no-such-option"] {
        let (stdout, stderr) = exits_with(2, &mut atomscope(line));
        assert!(stdout.is_empty() && stderr.contains("Usage:"), "{stderr}");
    }
}

/// A command that prints results, and whose status is 1 on any machine.
fn with_a_finding() -> Command {
    let mut doctor = atomscope("doctor");
    doctor.env("ATOMSCOPE_SYSROOT", "none").env_remove("CLICOLOR_FORCE").env_remove("NO_COLOR");
    doctor
}

#[test]
fn a_closed_pipe_leaves_the_status_alone() {
    let closed = || io::pipe().unwrap().1;
    assert_eq!(exits_with(1, with_a_finding().stdout(closed())).1, "");
    exits_with(0, atomscope("--help").stdout(closed()));
    exits_with(2, atomscope("setup").env("ATOMSCOPE_SYSROOT", "none").stderr(closed()));
}

#[cfg(target_os = "linux")]
#[test]
fn lost_results_are_an_error() {
    let full = fs::File::create("/dev/full").unwrap();
    let (_, stderr) = exits_with(2, with_a_finding().stdout(full));
    assert!(stderr.starts_with("error: cannot write to standard output"), "{stderr}");
}

#[test]
fn a_pipe_gets_no_colour_unless_it_is_forced() {
    assert!(!exits_with(1, &mut with_a_finding()).0.contains('\x1b'));
    assert!(exits_with(1, with_a_finding().env("CLICOLOR_FORCE", "1")).0.contains('\x1b'));
}

#[test]
fn the_manual_has_every_command_and_option() {
    let manual = fs::read_to_string(workspace().join("docs/cli.md")).unwrap();
    let help = |line: &str| exits_with(0, &mut atomscope(line)).0;
    let overview = help("--help");
    let commands = overview.lines().skip_while(|line| *line != "Commands:").skip(1);
    let commands = commands.map_while(|line| line.split_whitespace().next());
    let commands: Vec<_> = commands.filter(|command| *command != "help").collect();
    assert!(commands.contains(&"doctor"), "{overview}");
    for command in commands {
        let section = manual.split("\n## ").find(|text| text.starts_with(command)).expect(command);
        let help = help(&format!("{command} -h"));
        let options = help.lines().filter_map(|line| line.split_whitespace().next());
        for option in options.filter(|word| word.starts_with("--")) {
            assert!(section.contains(&format!("`{option}")), "{command} {option} is not in cli.md");
        }
    }
}
