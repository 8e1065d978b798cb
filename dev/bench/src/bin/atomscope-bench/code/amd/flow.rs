//! The paths through a kernel: its hot loop, and what it waits for on the way to an atomic.

use std::collections::BTreeSet;

use super::listing::{Code, is_atomic, is_wait, mnemonic};

/// The counters that a write can be under. A wait names one, or before gfx12 several.
const COUNTERS: [&str; 5] = ["vmcnt", "lgkmcnt", "vscnt", "storecnt", "dscnt"];

/// What can only lead out of a loop is no part of it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Loop {
    /// What a thread loads from global memory in a turn.
    pub(super) bytes: usize,
    pub(super) instructions: usize,
}

pub(super) struct Flow<'a> {
    lines: &'a [&'a str],
    /// For each line, those that may come next.
    successors: Vec<Vec<usize>>,
}

fn global_bytes(line: &str) -> usize {
    match mnemonic(line).strip_prefix("global_load_") {
        None => 0,
        Some(width) if width.contains("byte") => 1,
        Some(width) if width.contains("short") => 2,
        Some(width) => 4 * width.strip_prefix("dwordx").and_then(|n| n.parse().ok()).unwrap_or(1),
    }
}

fn is_store(line: &str) -> bool {
    ["global_store", "flat_store", "ds_store", "ds_write"].iter().any(|name| line.starts_with(name))
}

fn empties(line: &str, counter: &str) -> bool {
    is_wait(line)
        && (line.contains(&format!("{counter}(0)"))
            || (mnemonic(line).contains(counter) && line.ends_with(" 0x0")))
}

impl<'a> Flow<'a> {
    pub(super) fn of(code: &'a Code<'a>) -> Self {
        let address = |line: &str| {
            i64::from_str_radix(line.split_once("//")?.1.split_once(':')?.0.trim(), 16).ok()
        };
        let addresses: Vec<_> = code.text.lines().filter_map(address).collect();
        let successors = code.lines.iter().enumerate().map(|(at, line)| {
            // A branch counts words from the next instruction, and is shown without its sign.
            let words = line.split_once(' ').filter(|(name, _)| name.contains("branch"));
            let jump = words.map(|(_, words)| {
                let words = words.parse().map(u16::cast_signed).expect("a branch has an offset");
                let to = addresses.binary_search(&(addresses[at] + 4 + 4 * i64::from(words)));
                to.expect("a branch stays in its kernel")
            });
            let ends = matches!(mnemonic(line), "s_branch" | "s_endpgm" | "s_trap");
            let next = jump.into_iter().chain((!ends).then_some(at + 1));
            next.filter(|&next| next < code.len()).collect()
        });
        Self { lines: &code.lines, successors: successors.collect() }
    }

    /// All that can follow `start` by way of the lines that it `passes`.
    fn after(&self, start: usize, passes: impl Fn(&str) -> bool) -> BTreeSet<usize> {
        let (mut seen, mut pending) = (BTreeSet::new(), vec![start]);
        while let Some(at) = pending.pop() {
            let next = self.successors[at].iter().copied();
            pending.extend(next.filter(|&next| passes(self.lines[next]) && seen.insert(next)));
        }
        seen
    }

    /// The loop that loads the most, if any loads.
    pub(super) fn hottest(&self) -> Option<Loop> {
        let after: Vec<_> = (0..self.lines.len()).map(|at| self.after(at, |_| true)).collect();
        let loops = after.iter().enumerate().map(|(at, later)| {
            let body = later.iter().filter(|&&other| after[other].contains(&at));
            let bytes = body.clone().map(|&other| global_bytes(self.lines[other])).sum();
            Loop { bytes, instructions: body.count() }
        });
        loops.filter(|found| found.bytes > 0).max()
    }

    /// The counters that run down to zero on every path from the two opening stores to an atomic, or
    /// with no atomic to another store. With the write-backs, that is the release.
    pub(super) fn drained(&self) -> BTreeSet<&'static str> {
        let mut stores = (0..self.lines.len()).filter(|&at| is_store(self.lines[at]));
        let start = stores.nth(1).expect("the kernel opens with two stores");
        let is_call =
            if self.lines.iter().any(|line| is_atomic(line)) { is_atomic } else { is_store };
        let is_drained = |counter: &&str| {
            let early = self.after(start, |line| !empties(line, counter));
            !early.iter().any(|&at| is_call(self.lines[at]))
        };
        COUNTERS.into_iter().filter(is_drained).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::super::listing::kernels;
    use super::*;

    /// Each instruction has one word.
    fn listing(code: &[&str]) -> String {
        let lines = code.iter().enumerate().map(|(i, it)| format!("\t{it} // {:X}: 0\n", 4 * i));
        format!("0 <k>:\n{}", String::from_iter(lines))
    }

    #[test]
    fn the_hot_loop_loads_the_most_and_leaves_out_its_trap() {
        let listing = listing(&[
            "global_load_ushort v0, v1, off",
            "s_cbranch_execnz 65534",
            "global_load_dwordx4 v[0:3], v1, off",
            "s_cbranch_execz 1",
            "s_trap 2",
            "v_add_u32_e32 v0, v0, v1",
            "s_cbranch_execnz 65531",
            "s_endpgm",
        ]);
        let hottest = Flow::of(&kernels(&listing)["k"]).hottest();
        assert_eq!(hottest, Some(Loop { bytes: 16, instructions: 4 }));
    }

    #[test]
    fn a_wait_counts_only_if_no_path_goes_round_it() {
        let listing = listing(&[
            "global_store_b32 v0, v1, off",
            "ds_store_b32 v0, v1",
            "s_waitcnt vmcnt(1) lgkmcnt(0)",
            "s_cbranch_execz 1",
            "s_waitcnt_vscnt null, 0x0",
            "global_atomic_add_u32 v0, v1, off",
            "s_waitcnt vmcnt(0)",
        ]);
        assert_eq!(Flow::of(&kernels(&listing)["k"]).drained(), ["lgkmcnt"].into());
    }
}
