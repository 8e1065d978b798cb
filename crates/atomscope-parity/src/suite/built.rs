//! The PTX that rustc made of the calls, and the part of it that some of them need.
//!
//! ptxas takes worse than quadratic time in the size of a call graph, so a GPU's driver would need
//! many minutes for the whole module.

use std::collections::{HashMap, HashSet};

static BUILT: Result<&[(u32, &str)], &str> = include!(env!("ATOMSCOPE_PTX"));

/// A module, cut before each function's declaration and each one's definition.
pub(super) struct Built {
    parts: Vec<Part>,
    /// The function of each call, by its key.
    calls: HashMap<u32, &'static str>,
    callees: HashMap<&'static str, Vec<&'static str>>,
}

struct Part {
    text: &'static str,
    /// `None` for what every module needs.
    function: Option<&'static str>,
}

/// The name in a function's heading or in a call, after the result's if there is one.
fn name_in(line: &str) -> Option<&str> {
    let rest = line.trim_start().split_once([' ', '\t'])?.1.trim_start();
    let rest = if rest.starts_with('(') { rest.split_once(')')?.1 } else { rest };
    rest.split([' ', '\t', '\n', ',', '(', ';']).find(|word| !word.is_empty())
}

impl Built {
    /// The best for `arch`, or why there is none.
    pub(super) fn for_arch(arch: u32) -> Result<Self, &'static str> {
        let (_, ptx) =
            BUILT?.iter().rfind(|(built, _)| *built <= arch).ok_or("no PTX is that old")?;
        // What follows the last function stands with the rest that is never cut.
        let starts = ["\n.func", "\n.visible", "\n\t.file", "\n.global"];
        let cuts = ptx.match_indices('\n').map(|(at, _)| at);
        let cuts = cuts.filter(|&at| starts.iter().any(|start| ptx[at..].starts_with(start)));
        let bounds: Vec<_> = [0].into_iter().chain(cuts).chain([ptx.len()]).collect();
        let mut built = Self { parts: Vec::new(), calls: HashMap::new(), callees: HashMap::new() };
        for text in bounds.windows(2).map(|bounds| &ptx[bounds[0]..bounds[1]]) {
            let heading = text.trim_start().trim_start_matches(".visible ");
            let function = heading.starts_with(".func").then(|| name_in(heading)).flatten();
            built.parts.push(Part { text, function });
            let Some(function) = function else { continue };
            let marker = text.split_once("// call ").and_then(|(_, rest)| rest.split_once(';'));
            built.calls.extend(marker.and_then(|(key, _)| Some((key.parse().ok()?, function))));
            let calls = text.lines().filter(|line| line.trim_start().starts_with("call"));
            built.callees.entry(function).or_default().extend(calls.filter_map(name_in));
        }
        Ok(built)
    }

    /// The name of the function that makes the call with this key.
    pub(super) fn function(&self, key: u32) -> Option<&'static str> {
        self.calls.get(&key).copied()
    }

    /// The module with only these functions and those that they call, each unchanged.
    pub(super) fn keep(&self, mut wanted: Vec<&'static str>) -> String {
        let mut kept = HashSet::new();
        while let Some(function) = wanted.pop() {
            if kept.insert(function) {
                wanted.extend(self.callees.get(function).into_iter().flatten());
            }
        }
        let is_kept = |part: &&Part| part.function.is_none_or(|name| kept.contains(name));
        self.parts.iter().filter(is_kept).map(|part| part.text).collect::<String>() + "\n"
    }
}
