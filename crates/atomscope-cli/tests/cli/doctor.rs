//! `atomscope doctor`.

use atomscope_testkit::needs;

use crate::{atomscope, exits_with};

/// The report's line about `what`, with single spaces.
#[track_caller]
fn line(report: &str, what: &str) -> String {
    let found = report.lines().find(|line| line.get(8..).is_some_and(|l| l.starts_with(what)));
    let found = found.unwrap_or_else(|| panic!("nothing about {what} in:\n{report}"));
    found.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[needs(device, cuda_tools)]
#[test]
fn it_reports_each_tool() {
    let (report, _) = exits_with(0, &mut atomscope("doctor"));
    assert!(line(&report, "compiler").starts_with("ok compiler rustc 1."));
    assert!(line(&report, "device toolchain").starts_with("ok "));
    assert!(line(&report, "ptxas").starts_with("ok ptxas CUDA 1"));
    line(&report, "driver");
}

#[test]
fn a_missing_toolchain_is_a_finding_with_its_command() {
    let (report, _) = exits_with(1, atomscope("doctor").env("ATOMSCOPE_SYSROOT", "none"));
    let toolchain = line(&report, "device toolchain");
    assert!(toolchain.starts_with("missing ") && toolchain.contains("`atomscope setup`"));
}

#[test]
fn a_missing_compiler_does_not_end_the_report() {
    let (report, _) = exits_with(1, atomscope("doctor").env("RUSTC", "no-such-rustc"));
    assert!(line(&report, "compiler").starts_with("missing "));
    line(&report, "driver");
}

#[cfg(target_os = "linux")]
#[test]
fn each_device_of_the_simulated_driver_is_listed_as_simulated() {
    for (arch, wide_atomics) in [("sm_80", "no  16-byte atomics"), ("sm_90", "yes 16-byte atomics")]
    {
        let mut doctor = atomscope(&format!("run --devices 2 --arch {arch} --"));
        doctor.args([env!("CARGO_BIN_EXE_atomscope"), "doctor"]).env("ATOMSCOPE_SYSROOT", "none");
        let (report, _) = exits_with(1, &mut doctor);
        assert_eq!(line(&report, "driver"), "ok driver atomscope's simulator");
        assert!(line(&report, "simulated GPU 1").contains(arch), "{report}");
        assert_eq!(report.matches(wide_atomics).count(), 2, "{report}");
    }
}
