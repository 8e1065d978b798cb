//! Each file in `tests/refused` must fail to compile, on exactly the lines that end in
//! `//~ phrase`, with that phrase in an error there.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// The library as cargo has just built it, which saves building it and its dependencies again.
fn library(deps: &Path) -> PathBuf {
    let files = fs::read_dir(deps).unwrap().map(|entry| entry.unwrap().path());
    let is_ours = |path: &PathBuf| {
        let name = path.file_name().unwrap().to_string_lossy();
        name.starts_with("libatomscope_kernel-") && name.ends_with(".rlib")
    };
    files.filter(is_ours).max_by_key(|path| path.metadata().unwrap().modified().unwrap()).unwrap()
}

fn check(name: &str) {
    let deps = env::current_exe().unwrap().parent().unwrap().to_owned();
    let file = format!("tests/refused/{name}.rs");
    let output = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()))
        .args([&file, "--edition=2024", "--crate-type=lib", "--emit=metadata", "-Awarnings"])
        .args(["--error-format=short", "--out-dir", env!("CARGO_TARGET_TMPDIR")])
        .arg(format!("-Ldependency={}", deps.display()))
        .arg(format!("--extern=atomscope_kernel={}", library(&deps).display()))
        .env_remove("ATOMSCOPE_PTX")
        .output()
        .unwrap();
    let report = String::from_utf8(output.stderr).unwrap();
    let errors = Vec::from_iter(report.lines().filter_map(|error| {
        let line = error.strip_prefix(&file)?.split(':').nth(1)?;
        Some((line.parse::<usize>().ok()?, error))
    }));

    let source = fs::read_to_string(&file).unwrap();
    let expected =
        (1..).zip(source.lines()).filter_map(|(n, line)| Some((n, line.split_once("//~ ")?.1)));
    for (line, phrase) in expected.clone() {
        let found = errors.iter().any(|&(at, error)| at == line && error.contains(phrase));
        assert!(found, "no `{phrase}` on line {line}:\n{report}");
    }
    let lines = |errors: Vec<(usize, &str)>| BTreeSet::from_iter(errors.into_iter().map(|e| e.0));
    assert_eq!(lines(errors), lines(expected.collect()), "{report}");
}

#[test]
fn a_signature_that_cannot_be_a_kernels_is_explained() {
    check("signatures");
}

#[test]
fn wrong_or_aliased_arguments_do_not_compile() {
    check("arguments");
}

#[test]
fn nothing_outlives_a_launch_or_leaves_its_block() {
    check("escapes");
}

#[test]
fn two_kernels_cannot_share_an_entry_name() {
    check("names");
}

#[test]
fn a_missing_module_names_the_remedy() {
    check("no_module");
}
