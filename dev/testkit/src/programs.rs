//! What nvcc builds, kept in the target directory since that takes seconds. Needs `cuda_tools`.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;

use atomscope_build::internal::capture;

use crate::cuda::{library_directory, tool};
use crate::device::target_dir;

/// The options that `atomscope run` asks for.
pub const RUNNABLE: [&str; 3] = ["-cudart=shared", "-arch=compute_90", "-lineinfo"];

/// The algorithms that [`cub`] runs.
pub const CUB_ALGORITHMS: [&str; 5] = ["reduce", "scan", "select", "sort", "histogram"];

/// The file that nvcc makes, with these options, of files that are given by name and text. Those
/// that end in `.cu` are compiled.
pub fn build(files: &[(&str, &str)], options: &[&str]) -> PathBuf {
    let mut key = DefaultHasher::new();
    (files, options, library_directory()).hash(&mut key);
    let directory = target_dir().join(format!("nvcc/{:016x}", key.finish()));
    fs::create_dir_all(&directory).unwrap();
    let lock = File::create(directory.join("lock")).unwrap();
    lock.lock().unwrap();

    let made = directory.join("made");
    if !made.exists() {
        files.iter().for_each(|(name, text)| fs::write(directory.join(name), text).unwrap());
        // NVIDIA's Python package has the runtime only under its versioned name.
        let runtime = library_directory().join("libcudart.so.13");
        fs::write(directory.join("libcudart.so"), format!("INPUT({runtime:?})")).unwrap();
        let mut nvcc = tool("nvcc");
        nvcc.current_dir(&directory).args(["-L.", "-L"]).arg(library_directory()).args(options);
        nvcc.args(files.iter().map(|(name, _)| name).filter(|name| name.ends_with(".cu")));
        capture(nvcc.args(["-o", "partial"])).unwrap_or_else(|error| panic!("{}", error.0));
        fs::rename(directory.join("partial"), &made).unwrap();
    }
    made
}

/// A program that takes one of [`CUB_ALGORITHMS`] and a count of items, and exits with 0 only if
/// CUB's result is right.
pub fn cub() -> PathBuf {
    build(&[("cub.cu", include_str!("cub.cu"))], &RUNNABLE)
}
