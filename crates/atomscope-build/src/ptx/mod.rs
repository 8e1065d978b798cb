//! Turning rustc's assembly into the module that ships. This stands in for a linker.

mod bounds;
mod items;
mod lines;
mod link;
mod traps;

pub(crate) use self::lines::MARK;
use crate::error::Result;

/// Finishes the module of `package`. `is_users` says which files line info may point at.
pub(crate) fn finish(
    package: &str,
    assembly: &str,
    is_users: impl Fn(&str) -> bool,
) -> Result<String> {
    let ptx = lines::rewrite(assembly, is_users);
    let ptx = traps::inline(&ptx.lines().collect::<Vec<_>>());
    let lines: Vec<_> = ptx.lines().collect();
    link::resolve(package, &items::reachable(&lines)).map(|ptx| bounds::declare(&ptx))
}
