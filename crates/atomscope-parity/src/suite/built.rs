//! The PTX that rustc made of the calls, and the part of it that some of them need.
//!
//! ptxas takes worse than quadratic time in the size of a call graph, so a GPU's driver would need
//! many minutes for the whole module.

use std::collections::HashSet;

static BUILT: Result<&[(u32, &str)], &str> = include!(env!("ATOMSCOPE_PTX"));

/// A module, cut before each function's declaration and each one's definition.
pub(super) struct Built(Vec<Part>);

struct Part {
    text: &'static str,
    /// Empty for what comes before the first function.
    function: &'static str,
    /// The key, if this defines a call.
    key: Option<u32>,
    callees: Vec<&'static str>,
}

/// The first mangled name in `text`.
fn name_in(text: &str) -> Option<&str> {
    text.split([' ', '\t', '\n', ',', '(', ';']).find(|word| word.starts_with('_'))
}

fn callee(line: &str) -> Option<&str> {
    line.trim_start().strip_prefix("call").and_then(name_in)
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
        let part = |bounds: &[usize]| {
            let text = &ptx[bounds[0]..bounds[1]];
            let marker = text.split_once("// call ").and_then(|(_, rest)| rest.split_once(';'));
            Part {
                text,
                function: text.strip_prefix("\n.func").and_then(name_in).unwrap_or_default(),
                key: marker.and_then(|(key, _)| key.parse().ok()),
                callees: text.lines().filter_map(callee).collect(),
            }
        };
        Ok(Self(bounds.windows(2).map(part).collect()))
    }

    /// The module with only the calls that have these keys, each unchanged. Any other call traps.
    pub(super) fn keep(&self, keys: &HashSet<u32>) -> String {
        let functions = |is_picked: &dyn Fn(u32) -> bool| -> HashSet<_> {
            let picked = self.0.iter().filter(|part| part.key.is_some_and(is_picked));
            picked.map(|part| part.function).collect()
        };
        let mut gone = functions(&|key| !keys.contains(&key));
        // A key starts with its subject. Where none of a subject's calls stays, their choosers go too.
        let subjects: HashSet<_> = keys.iter().map(|key| key >> 24).collect();
        let strangers = functions(&|key| !subjects.contains(&(key >> 24)));
        let is_idle = |part: &&Part| part.callees.iter().any(|callee| strangers.contains(callee));
        let idle = self.0.iter().filter(is_idle).map(|part| part.function);
        gone.extend(idle.filter(|function| !function.is_empty()));

        let kept = self.0.iter().filter(|part| !gone.contains(part.function));
        without_calls(&kept.map(|part| part.text).collect::<String>(), &gone)
    }
}

/// Puts a trap in place of each call of a function that is `gone`.
///
/// The braces around a call go with it: ptxas crashes on arguments that no call takes.
fn without_calls(ptx: &str, gone: &HashSet<&str>) -> String {
    let (mut text, mut opened, mut is_skipping) = (String::new(), 0, false);
    for line in ptx.split_inclusive('\n') {
        if is_skipping {
            is_skipping = !line.trim_start().starts_with('}');
        } else if callee(line).is_some_and(|name| gone.contains(name)) {
            text.replace_range(opened.., "trap;\n");
            is_skipping = true;
        } else {
            if line.trim_start().starts_with('{') {
                opened = text.len();
            }
            text += line;
        }
    }
    text
}
