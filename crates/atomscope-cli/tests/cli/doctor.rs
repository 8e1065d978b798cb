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
fn an_amd_toolchain_is_missing_only_if_it_is_asked_for() {
    for (wanted, start) in [("", "absent AMD toolchain"), ("gfx1100", "missing AMD toolchain")] {
        let mut doctor = atomscope("doctor");
        doctor.env("ATOMSCOPE_SYSROOT", "none").env("ATOMSCOPE_AMD", wanted);
        let (report, _) = exits_with(1, doctor.env("ATOMSCOPE_HIP_LIBRARY", "/no/such/library"));
        let toolchain = line(&report, "AMD toolchain");
        assert!(toolchain.starts_with(start) && toolchain.contains("`atomscope setup gfx"));
        assert!(line(&report, "HIP").starts_with("absent HIP ATOMSCOPE_HIP_LIBRARY names"));
    }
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

#[cfg(unix)]
#[test]
fn an_nvcc_that_cudarc_does_not_know_gets_the_remedy() {
    use std::os::unix::fs::PermissionsExt;
    let report = |release: &str, version: Option<&str>| {
        let folder = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("nvcc").join(release);
        let (nvcc, script) =
            (folder.join("nvcc"), format!("#!/bin/sh\necho release {release}, V\n"));
        atomscope_testkit::device::write_if_changed(&nvcc, &script);
        std::fs::set_permissions(nvcc, std::fs::Permissions::from_mode(0o755)).unwrap();
        let mut doctor = atomscope("doctor");
        doctor.env("PATH", folder).env("RUSTC", "no-such-rustc").env_remove("CUDARC_CUDA_VERSION");
        exits_with(1, doctor.envs(version.map(|version| ("CUDARC_CUDA_VERSION", version)))).0
    };
    for release in ["11.2", "13.5"] {
        let unknown = report(release, None);
        assert!(line(&unknown, "cudarc").starts_with("missing ") && unknown.contains(release));
        assert!(unknown.contains("CUDARC_CUDA_VERSION=12040"), "{unknown}");
        assert!(!report(release, Some("12040")).contains("cudarc"));
    }
    assert!(!report("11.5", None).contains("cudarc"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_driver_too_old_for_kernels_is_named() {
    let mut doctor = atomscope("run --driver 12.2 --");
    doctor.args([env!("CARGO_BIN_EXE_atomscope"), "doctor"]).env("ATOMSCOPE_SYSROOT", "none");
    let (report, _) = exits_with(1, doctor.env_remove("ATOMSCOPE_ON"));
    assert!(line(&report, "usable GPU").contains("CUDA 12.2"), "{report}");
}
