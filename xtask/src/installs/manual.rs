//! Runs the manual's lines for installing, beside a repository called `atomscope`.

use atomscope_build::internal::{Error, Result, read};

use super::user::User;
use crate::workspace::root;

/// The `sh` blocks of a page, which must have `N` of them, so that none goes unrun.
fn blocks<const N: usize>(page: &str) -> Result<[String; N]> {
    let text = read(&root().join(page))?;
    let blocks = text.split("```sh\n").skip(1).filter_map(|rest| rest.split("```").next());
    let blocks: Vec<_> = blocks.map(String::from).collect();
    blocks.try_into().map_err(|_| Error(format!("{page} should have {N} `sh` blocks")))
}

pub(super) fn install_from_git(user: &User) -> Result<()> {
    let [from_git, ..] = blocks::<4>("docs/install.md")?;
    user.install_by(&from_git)
}

/// The command from a checkout, the tutorial's first step, and each way to add the libraries.
pub(super) fn the_rest(user: &User) -> Result<()> {
    let [_, from_path, add_from_git, add_from_path] = blocks("docs/install.md")?;
    user.install_by(&from_path)?;
    user.atomscope("explain fetch_add u32 relaxed device").succeeds()?;

    let [start] = blocks("docs/tutorial.md")?;
    let resolves = "cargo tree --edges=normal,build --depth=1 | grep -c ' atomscope-' | grep -x 3";
    user.shell(&format!("{start}{add_from_path}{resolves}"))?;
    user.shell(&format!("cargo new --lib by-git\ncd by-git\n{add_from_git}{resolves}"))
}
