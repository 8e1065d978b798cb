//! The version of CUDA that the driver claims, and what an old one refuses.

use std::sync::LazyLock;

use super::report;
use crate::abi::{Code, Result};
use crate::harness::Settings;

/// The version whose interface this is.
const NEWEST: u32 = 13_000;

/// Read apart from the other settings, since a program can ask before `cuInit`.
static CHOSEN: LazyLock<Option<u32>> = LazyLock::new(|| Settings::from_environment()?.driver);

pub(crate) fn claimed() -> u32 {
    CHOSEN.unwrap_or(NEWEST)
}

fn dotted(version: u32) -> String {
    format!("{}.{}", version / 1000, version % 1000 / 10)
}

/// An old driver has no such symbol at all. Ours cannot hide one, so the call fails.
pub(crate) fn require_call(name: &str, since: u32) -> Result {
    if since <= claimed() {
        return Ok(());
    }
    let (since, claimed) = (dotted(since), dotted(claimed()));
    let reason = format!("{name} came with CUDA {since}, but the driver is that of CUDA {claimed}");
    Err(report::refuse(Code::CALL_REQUIRES_NEWER_DRIVER, reason))
}

/// The newest PTX that a driver compiles, such as 84 for 8.4, by the PTX ISA's release history.
fn newest_ptx(driver: u32) -> u32 {
    match (driver / 1000, driver % 1000 / 10) {
        (..=10, minor) => 63 + minor,
        (12, minor @ 6..) => 79 + minor,
        (major, minor) => 10 * (major - 4) + minor,
    }
}

/// Why the chosen driver would not compile PTX of this version.
pub(crate) fn objection_to_ptx(version: u32) -> Option<String> {
    let driver = CHOSEN.filter(|&driver| newest_ptx(driver) < version)?;
    let [has, most] = [version, newest_ptx(driver)].map(|v| format!("{}.{}", v / 10, v % 10));
    Some(format!(
        "it is PTX {has}, but the driver of CUDA {} takes at most PTX {most}; use a newer driver \
         or an older compiler",
        dotted(driver)
    ))
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_driver_takes_the_ptx_of_its_toolkit() {
        let drivers = [10_020, 11_000, 11_080, 12_000, 12_050, 12_060, 12_080, 12_090, 13_000];
        assert_eq!(drivers.map(super::newest_ptx), [65, 70, 78, 80, 85, 85, 87, 88, 90]);
    }
}
