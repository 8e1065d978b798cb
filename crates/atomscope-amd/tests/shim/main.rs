//! The bitcode that ships is what its source assembles to.

mod source;

use std::fs::{self, File};
use std::path::Path;

use atomscope_testkit::{clang, needs};

/// Runs one of LLVM's tools as a filter, so that no file's name gets into the result.
fn filter(tool: &str, input: &Path) -> Vec<u8> {
    let output = clang::tool(tool).stdin(File::open(input).unwrap()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

#[needs(clang)]
#[test]
fn the_bitcode_is_made_from_its_source() {
    let (shipped, folder) = (Path::new("shim.bc"), tempfile::tempdir().unwrap());
    let (text, fresh) = (folder.path().join("shim.ll"), folder.path().join("shim.bc"));
    fs::write(&text, source::assembly()).unwrap();
    fs::write(&fresh, filter("llvm-as", &text)).unwrap();
    if std::env::var_os("ATOMSCOPE_REGENERATE").is_some() {
        fs::copy(&fresh, shipped).unwrap();
    }
    // Not the bytes, which name the release of the assembler.
    let is_same = filter("llvm-dis", shipped) == filter("llvm-dis", &fresh);
    assert!(is_same, "shim.bc is out of date: run this test with ATOMSCOPE_REGENERATE=1");
}
