//! A user's crate, whose program prints what its build script embedded.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use atomscope_testkit::device::{target_dir, write_if_changed};

pub(crate) const BUILD_SM_70: &str =
    "fn main() { atomscope_build::Kernels::new().archs([70]).build() }";

/// A library with one kernel, which stores what `value` evaluates to.
pub(crate) fn library(value: &str) -> String {
    format!(
        r#"#[cfg(not(atomscope_device))]
pub static PTX: Result<&[(u32, &str)], &str> = include!(env!("ATOMSCOPE_PTX"));

#[cfg(atomscope_root)]
#[unsafe(no_mangle)]
unsafe extern "ptx-kernel" fn kernel(out: *mut u32) {{
    unsafe {{ *out = {value} }}
}}

#[cfg(atomscope_root)]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {{ loop {{}} }}
"#
    )
}

/// A `main.rs` that prints the PTX of the library called `name`.
pub(crate) fn program(name: &str) -> String {
    format!(
        r#"fn main() {{
    match {name}::PTX {{
        Ok(all) => all.iter().for_each(|(arch, ptx)| println!("for {{arch}}:\n{{ptx}}")),
        Err(why) => println!("none: {{why}}"),
    }}
}}"#
    )
}

pub(crate) struct Project {
    name: String,
    pub(crate) directory: PathBuf,
}

/// What a cargo command did.
pub(crate) struct Outcome {
    succeeded: bool,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Project {
    pub(crate) fn new(name: &str, value: &str) -> Self {
        // A space, to show that paths may have one.
        let directory = target_dir().join("build tests").join(name);
        let _ = fs::remove_dir_all(&directory);
        let project = Self { name: name.into(), directory };
        project.manifest("").write("build.rs", BUILD_SM_70);
        project.write("src/lib.rs", &library(value)).write("src/main.rs", &program(name));
        project
    }

    /// Writes `Cargo.toml`, with `rest` after the keys of `[package]`.
    pub(crate) fn manifest(&self, rest: &str) -> &Self {
        let manifest = format!(
            "[workspace]\n[build-dependencies]\n\
             atomscope-build = {{ version = {:?}, path = {:?} }}\n\
             [package]\nname = {:?}\nversion = \"1.0.0\"\nedition = \"2024\"\n{rest}",
            env!("CARGO_PKG_VERSION"),
            env!("CARGO_MANIFEST_DIR"),
            self.name
        );
        self.write("Cargo.toml", &manifest)
    }

    /// Adds a plain library called `helper` in the folder of that name.
    pub(crate) fn helper(&self, source: &str) -> &Self {
        let manifest = "[package]\nname = \"helper\"\nedition = \"2024\"\n";
        let unique = format!(
            "{manifest}version = \"0.0.0-{}\"\n[features]\nx = []\n",
            self.name.replace('_', "-")
        );
        self.write("helper/Cargo.toml", &unique).write("helper/src/lib.rs", source)
    }

    pub(crate) fn write(&self, file: &str, text: &str) -> &Self {
        write_if_changed(&self.directory.join(file), text);
        self
    }

    /// Runs cargo with these words. Leading ones like `NAME=value` go in its environment.
    pub(crate) fn cargo(&self, line: &str) -> Outcome {
        self.cargo_in(".", line)
    }

    pub(crate) fn cargo_in(&self, folder: &str, line: &str) -> Outcome {
        self.cargo_with(&[], folder, line)
    }

    pub(crate) fn cargo_with(
        &self,
        settings: &[(&str, &str)],
        folder: &str,
        line: &str,
    ) -> Outcome {
        let shared = self.directory.with_file_name("target");
        let mut cargo = Command::new(env!("CARGO"));
        cargo.current_dir(self.directory.join(folder)).env_remove("ATOMSCOPE_REQUIRE_DEVICE");
        cargo.env("CARGO_TARGET_DIR", &shared).env("CARGO_BUILD_BUILD_DIR", &shared);
        cargo.env("CARGO_TERM_COLOR", "never").env("CARGO_TERM_QUIET", "false");
        cargo.env("CARGO_NET_OFFLINE", "true").env("CARGO_PROFILE_DEV_DEBUG", "false");
        cargo.env_remove("RUSTC_WRAPPER").env_remove("RUSTC_WORKSPACE_WRAPPER");
        cargo.env_remove("ATOMSCOPE_AMD").envs(settings.iter().copied());
        let mut words = line.split(' ').peekable();
        while let Some(setting) = words.next_if(|word| word.contains('=')) {
            cargo.envs(setting.split_once('='));
        }
        let output = cargo.args(words).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        let succeeded = output.status.success();
        Outcome { succeeded, stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

impl Outcome {
    /// Asserts that it succeeded, with each of `texts` on standard output.
    #[track_caller]
    pub(crate) fn prints(self, texts: &[&str]) -> Self {
        assert!(self.succeeded, "{}", self.stderr);
        assert_has(&self.stdout, texts);
        self
    }

    /// Asserts that it failed, with each of `texts` on standard error.
    #[track_caller]
    pub(crate) fn fails_with(self, texts: &[&str]) {
        assert!(!self.succeeded && !self.stderr.contains("panicked"), "{}", self.stderr);
        assert_has(&self.stderr, texts);
    }
}

#[track_caller]
pub(crate) fn assert_has(output: &str, texts: &[&str]) {
    for text in texts {
        assert!(output.contains(text), "no {text:?} in:\n{output}");
    }
}
