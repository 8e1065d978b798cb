//! What every subcommand has in common.

use crate::{atomscope, exits_with};

#[test]
fn bad_usage_is_status_2_and_says_so_on_standard_error() {
    for line in ["", "no-such-command", "setup --no-such-option"] {
        let (stdout, stderr) = exits_with(2, &mut atomscope(line));
        assert!(stdout.is_empty() && stderr.contains("Usage:"), "{stderr}");
    }
}
