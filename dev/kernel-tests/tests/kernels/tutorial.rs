//! Follows `docs/tutorial.md` in an empty folder.
//!
//! A block after a line such as `` `src/lib.rs`: `` is that file, or a change to it. A `console`
//! block is a command and lines that it must print, in which `...` stands for any text.

use std::fs;
use std::path::Path;
use std::process::Command;

use atomscope_testkit::device::{target_dir, workspace};
use atomscope_testkit::needs;

#[needs(device)]
#[test]
fn the_tutorial_works_as_written() {
    let folder = target_dir().join("scratch/tutorial");
    let _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(folder.join("src")).unwrap();
    fs::copy(workspace().join("Cargo.lock"), folder.join("Cargo.lock")).unwrap();

    let page = fs::read_to_string(workspace().join("docs/tutorial.md")).unwrap();
    let parts = Vec::from_iter(page.split("```"));
    let mut commands = 0;
    for [prose, block] in parts.as_chunks().0 {
        let file =
            || folder.join(prose.trim_end().lines().last().unwrap().trim_matches(['`', ':']));
        match block.split_once('\n').unwrap() {
            // `cargo xtask installs` runs it, outside the checkout.
            ("sh", _) => {}
            ("toml", text) => fs::write(file(), manifest(text)).unwrap(),
            ("rust", text) => fs::write(file(), text).unwrap(),
            ("diff", text) => apply(&file(), text),
            ("console", text) => {
                run(&folder, text);
                commands += 1;
            }
            (other, _) => panic!("nothing would check a `{other}` block"),
        }
    }
    assert_eq!(commands, 5);
}

/// Points at this checkout.
fn manifest(text: &str) -> String {
    let text = text.replace("../atomscope", &workspace().to_string_lossy().replace('\\', "/"));
    format!("{text}\n[workspace]\n")
}

fn apply(file: &Path, diff: &str) {
    let (old, new) = diff.strip_prefix('-').unwrap().split_once("\n+").unwrap();
    let text = fs::read_to_string(file).unwrap();
    assert!(text.contains(old), "`{old}` is not in the file");
    fs::write(file, text.replace(old, new.trim_end())).unwrap();
}

fn run(folder: &Path, session: &str) {
    let (line, expected) = session.strip_prefix("$ ").unwrap().split_once('\n').unwrap();
    let (settings, arguments) = line.split_once("cargo ").unwrap();
    let output = Command::new(env!("CARGO"))
        .args(arguments.split(' '))
        .arg("--offline")
        .envs(settings.split_whitespace().map(|setting| setting.split_once('=').unwrap()))
        .env("CARGO_TARGET_DIR", target_dir())
        .current_dir(folder)
        .output()
        .unwrap();
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert_eq!(output.status.success(), !expected.contains("FAILED"), "{printed}");
    for phrase in expected.lines().flat_map(|line| line.split("...")) {
        assert!(printed.contains(phrase), "`{phrase}` is not in:\n{printed}");
    }
}
