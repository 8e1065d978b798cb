//! `atomscope setup`, where it has nothing to download.

use atomscope_testkit::needs;

use crate::{atomscope, exits_with};

#[needs(device)]
#[test]
fn it_does_nothing_the_second_time() {
    let (stdout, stderr) = exits_with(0, &mut atomscope("setup"));
    assert!(stdout.starts_with("ready: rustc 1.") && stderr.is_empty(), "{stdout}{stderr}");
}

#[test]
fn it_does_not_claim_success_while_a_setting_hides_the_toolchain() {
    let (_, stderr) = exits_with(2, atomscope("setup").env("ATOMSCOPE_SYSROOT", "none"));
    assert!(stderr.starts_with("error: ATOMSCOPE_SYSROOT is `none`. Unset it"), "{stderr}");
}

#[test]
fn with_no_compiler_it_says_how_to_get_one() {
    let (_, stderr) = exits_with(2, atomscope("setup").env("RUSTC", "no-such-rustc"));
    assert!(stderr.contains("cannot run no-such-rustc") && stderr.contains("rustup"), "{stderr}");
}
