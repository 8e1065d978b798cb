//! Splitting a module into its functions and constants, and dropping those that nothing uses.

use std::collections::{HashMap, HashSet};

/// A prototype, one of rustc's private functions or constants, or else any single line.
pub(super) struct Item<'a, 'b> {
    /// The name, if the item may be dropped when nothing refers to it.
    pub(super) name: Option<&'a str>,
    pub(super) lines: &'b [&'a str],
}

/// Splits a module that has no comments outside inline assembly.
pub(super) fn split<'a, 'b>(mut lines: &'b [&'a str]) -> Vec<Item<'a, 'b>> {
    let mut items = Vec::new();
    while let Some(first) = lines.first() {
        let (name, length) = match function_name(first).and_then(|f| Some((f, length(lines)?))) {
            Some((name, length)) => (Some(name), length),
            None => (constant_name(first), 1),
        };
        items.push(Item { name, lines: &lines[..length] });
        lines = &lines[length..];
    }
    items
}

/// The items that the kernels refer to, directly or through other items.
pub(super) fn reachable<'a, 'b>(lines: &'b [&'a str]) -> Vec<Item<'a, 'b>> {
    let mut items = split(lines);
    let mut unused: HashMap<_, Vec<&str>> = HashMap::new();
    let mut pending: Vec<&str> = Vec::new();
    for item in &items {
        item.name.map_or(&mut pending, |name| unused.entry(name).or_default()).extend(item.lines);
    }
    let mut used = HashSet::new();
    while let Some(line) = pending.pop().filter(|_| !unused.is_empty()) {
        for (name, lines) in words(line).filter_map(|word| unused.remove_entry(word)) {
            used.insert(name);
            pending.extend(lines);
        }
    }
    items.retain(|item| item.name.is_none_or(|name| used.contains(name)));
    items
}

/// The name of the external or mangled function that starts here. One from `global_asm!` is left
/// alone, since it may be laid out in any way.
fn function_name(line: &str) -> Option<&str> {
    let external = line.strip_prefix(".extern .func ");
    let rest = external.or_else(|| line.strip_prefix(".func "))?.trim_start();
    let after_result = if rest.starts_with('(') { rest.split_once(')')?.1 } else { rest };
    let is_mangled = |name: &str| name.starts_with("_R") || name.starts_with("_ZN");
    words(after_result).next().filter(|name| external.is_some() || is_mangled(name))
}

/// The name of the constant that a line declares, such as a panic's message or a vtable.
fn constant_name(line: &str) -> Option<&str> {
    let declaration = line.strip_prefix(".global ")?.strip_suffix(';')?.split('=').next()?;
    words(declaration).find(|word| word.starts_with("anon_$_") || word.starts_with("vtable_$_"))
}

/// How many lines the prototype or definition at the start has.
fn length(lines: &[&str]) -> Option<usize> {
    let header = lines.iter().position(|line| *line == "{" || line.ends_with(';'))?;
    if lines[header] != "{" {
        return Some(header + 1);
    }
    let mut in_asm = false;
    let end = lines.iter().position(|line| {
        in_asm =
            (in_asm || line.ends_with("begin inline asm")) && !line.ends_with("end inline asm");
        !in_asm && *line == "}"
    });
    Some(end? + 1)
}

pub(super) fn words(line: &str) -> impl Iterator<Item = &str> {
    let is_separator = |c: char| !(c.is_ascii_alphanumeric() || c == '_' || c == '$');
    line.split(is_separator).filter(|word| !word.is_empty())
}
