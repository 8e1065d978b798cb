//! Whether a program was built with CUDA 12 or 13. A few calls kept their names and changed their
//! arguments.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use crate::abi::{Pointer, Result};
use crate::image::links_to;

/// One file serves under both libraries' names, so the answer is in what the loaded files ask for.
/// That file itself names both.
static IS_CUDA_12: LazyLock<bool> = LazyLock::new(|| {
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap_or_default();
    let code = maps.lines().filter(|line| line.contains(" r-xp "));
    let files: BTreeSet<_> = code.filter_map(|line| Some(&line[line.find('/')?..])).collect();
    files.iter().any(|file| {
        links_to(file.as_ref(), "libcudart.so.12") && !links_to(file.as_ref(), "libcudart.so.13")
    })
});

pub(crate) fn is_cuda_12() -> bool {
    *IS_CUDA_12
}

pub(crate) fn of_runtime() -> u32 {
    if is_cuda_12() { 12_090 } else { 13_000 }
}

pub(crate) fn write(out: Pointer<u32>) -> Result {
    out.write(of_runtime())
}
