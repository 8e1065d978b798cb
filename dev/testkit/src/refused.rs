//! Compile-fail tests, against the libraries that cargo has just built.
//!
//! trybuild would build every dev-dependency again, kernels included.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// Asserts that `tests/refused/NAME.rs`, which may use `libraries`, fails to compile on exactly the
/// lines that end in `//~ phrase`, each with that phrase in its error.
pub fn check(name: &str, libraries: &[&str]) {
    let deps = env::current_exe().unwrap().parent().unwrap().to_owned();
    let (file, output) = (format!("tests/refused/{name}.rs"), tempfile::tempdir().unwrap());
    let library = |name: &&str| format!("--extern={name}={}", newest(&deps, name).display());
    // An object file, since some refusals come only when code is generated.
    let output = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()))
        .args([&file, "--edition=2024", "--crate-type=lib", "--emit=obj", "-Awarnings"])
        .arg("--check-cfg=cfg(test)")
        .arg(format!("--out-dir={}", output.path().display()))
        .arg(format!("-Ldependency={}", deps.display()))
        .args(libraries.iter().map(library))
        .env_remove("ATOMSCOPE_PTX")
        .output()
        .unwrap();
    let report = format!("\n{}", String::from_utf8(output.stderr).unwrap());
    let place = format!("--> {file}:");
    let errors = Vec::from_iter(report.split("\nerror").filter_map(|error| {
        let line = error.split_once(&place)?.1.split(':').next()?;
        // Without the quoted source, which holds the phrase too.
        let own = error.lines().filter(|line| !line.contains("//~"));
        Some((line.parse::<usize>().ok()?, own.collect::<String>()))
    }));

    let source = fs::read_to_string(&file).unwrap();
    let expected =
        (1..).zip(source.lines()).filter_map(|(n, line)| Some((n, line.split_once("//~ ")?.1)));
    for (line, phrase) in expected.clone() {
        let found = errors.iter().any(|(at, error)| *at == line && error.contains(phrase));
        assert!(found, "no `{phrase}` on line {line}:{report}");
    }
    let lines = BTreeSet::from_iter(errors.iter().map(|error| error.0));
    assert_eq!(lines, BTreeSet::from_iter(expected.map(|(line, _)| line)), "{report}");
    assert!(!lines.is_empty(), "{file} expects no error");
}

fn newest(deps: &Path, library: &str) -> PathBuf {
    let files = fs::read_dir(deps).unwrap().map(|entry| entry.unwrap().path());
    let is_ours = |path: &PathBuf| {
        let name = path.file_name().unwrap().to_string_lossy();
        name.starts_with(&format!("lib{library}-")) && name.ends_with(".rlib")
    };
    files.filter(is_ours).max_by_key(|path| path.metadata().unwrap().modified().unwrap()).unwrap()
}
