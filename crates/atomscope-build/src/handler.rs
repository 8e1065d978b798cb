//! A panic handler for a crate that has none.
//!
//! `atomscope-kernel` has one behind a default feature, which a library cannot turn on without
//! refusing every user who has their own. So where nobody has chosen, the build links this one.

use std::path::Path;
use std::process::Output;

use crate::error::Result;
use crate::home::write;
use crate::process::{capture, rustc};
use crate::target::Target;

const SOURCE: &str = "#![no_std]
#![feature(core_intrinsics)]
#![allow(internal_features)]

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    core::intrinsics::abort()
}
";

/// Whether a build failed for want of one.
pub(crate) fn is_missing(output: &Output) -> bool {
    String::from_utf8_lossy(&output.stderr).contains("`#[panic_handler]` function required")
}

/// Compiles it with the `flags` of every crate. Returns those that link it into the root crate.
pub(crate) fn provide(target_dir: &Path, target: Target, flags: &[String]) -> Result<Vec<String>> {
    let source = target_dir.join("handler/atomscope_handler.rs");
    let library = source.with_file_name(format!("libatomscope_handler_{target}.rlib"));
    write(&source, SOURCE)?;
    let mut compile = rustc();
    compile.env("RUSTC_BOOTSTRAP", "1").arg(&source).args(flags).arg("-o").arg(&library);
    compile.args(["--crate-type=rlib", "--edition=2024", "-Copt-level=3", "-Cpanic=abort"]);
    capture(compile.args(["--target", target.triple()]))?;
    let linked = format!("--extern=force:atomscope_handler={}", library.display());
    Ok(vec!["-Zunstable-options".into(), linked])
}
