//! Reading llvm-objdump's listing of a code object.

use std::collections::{BTreeSet, HashMap};

/// One kernel's instructions, without the padding after its end.
pub(crate) struct Code<'a> {
    pub(crate) lines: Vec<&'a str>,
    /// Its part of the listing, which has the addresses.
    pub(super) text: &'a str,
}

/// What fills the space between kernels. The last two are how one word of zeroes is shown.
const PADDING: [&str; 4] =
    ["s_nop 0", "s_code_end", "v_illegal", "v_cndmask_b32_e32 v0, s0, v0, vcc"];

/// Each kernel of a listing, by name.
pub(crate) fn kernels(listing: &str) -> HashMap<&str, Code<'_>> {
    let functions = listing.split("\n\n").filter_map(|text| text.split_once(">:\n"));
    let read = functions.filter_map(|(head, body)| {
        let mut lines: Vec<_> = body
            .lines()
            .filter_map(|line| line.split_once("//"))
            .map(|line| line.0.trim())
            .collect();
        while lines.pop_if(|line| PADDING.contains(line)).is_some() {}
        Some((head.rsplit_once('<')?.1, Code { lines, text: body }))
    });
    read.collect()
}

pub(super) fn mnemonic(line: &str) -> &str {
    line.split(' ').next().unwrap_or(line)
}

fn is_memory(line: &str) -> bool {
    ["global_", "flat_", "ds_", "buffer_"].iter().any(|name| line.starts_with(name))
}

pub(super) fn is_wait(line: &str) -> bool {
    line.starts_with("s_wait") && !line.starts_with("s_wait_alu")
}

fn is_write_back(line: &str) -> bool {
    line.starts_with("buffer_wbl2") || line.starts_with("global_wb")
}

fn is_invalidation(line: &str) -> bool {
    ["buffer_inv", "buffer_gl", "buffer_wbinv", "global_inv"]
        .iter()
        .any(|name| line.starts_with(name))
}

pub(super) fn is_atomic(line: &str) -> bool {
    let is_move =
        ["ds_read", "ds_write", "ds_load", "ds_store"].iter().any(|m| line.starts_with(m));
    line.contains("_atomic_") || (line.starts_with("ds_") && !is_move)
}

impl Code<'_> {
    pub(crate) fn len(&self) -> usize {
        self.lines.len()
    }

    /// Whether it has the release that the core does apart from the write, so as to keep its wait.
    pub(super) fn writes_back(&self) -> bool {
        self.lines.iter().any(|line| line.starts_with("buffer_wbl2"))
    }

    /// How many instructions have a name that starts so.
    pub(super) fn count(&self, prefix: &str) -> usize {
        self.lines.iter().filter(|line| line.starts_with(prefix)).count()
    }

    /// One more than the highest that it names, as `v7` or in a range such as `v[4:7]`.
    pub(super) fn vector_registers(&self) -> usize {
        let operands = self.lines.iter().flat_map(|line| line.split([' ', ',', '|', '-']).skip(1));
        let last = |name: &str| {
            name.strip_prefix('v')?.trim_end_matches(']').rsplit(':').next()?.parse().ok()
        };
        operands.filter_map::<usize, _>(last).max().unwrap_or(0) + 1
    }

    /// The atomic read-modify-write instructions.
    pub(super) fn atomics(&self) -> Vec<&str> {
        self.lines.iter().filter(|line| is_atomic(line)).map(|line| mnemonic(line)).collect()
    }

    /// Whether a branch goes backwards, which the listing shows as a large 16-bit offset.
    pub(super) fn loops(&self) -> bool {
        let branches = self.lines.iter().filter(|line| line.contains("branch"));
        branches
            .filter_map(|line| line.rsplit(' ').next()?.parse::<u16>().ok())
            .any(|to| to > 0x7fff)
    }

    /// What makes an order and a scope, in its order: each cache control, each wait for memory, and
    /// each access with the bits that say how far it goes.
    pub(super) fn ordering(&self) -> Vec<String> {
        let steps = self.lines.iter().filter_map(|&line| {
            if is_write_back(line) || is_invalidation(line) || is_wait(line) {
                return Some(line.to_owned());
            }
            let is_reach = |word: &&str| {
                matches!(*word, "sc0" | "sc1" | "nt" | "glc" | "slc" | "dlc")
                    || word.starts_with("scope:")
                    || word.starts_with("th:")
            };
            let reach: Vec<_> = line.split(' ').filter(is_reach).collect();
            is_memory(line).then(|| format!("{} {}", mnemonic(line), reach.join(" ")))
        });
        steps.collect()
    }

    /// The code with a wait after each write-back that lacks one. LLVM 22 drops some by mistake.
    pub(super) fn mended(&self) -> Self {
        let mut lines = Vec::new();
        for (at, &line) in self.lines.iter().enumerate() {
            lines.push(line);
            let mut next = self.lines[at + 1..].iter().take_while(|line| !is_memory(line));
            if line.starts_with("buffer_wbl2") && !next.any(|line| line.contains("vmcnt(0)")) {
                lines.push("s_waitcnt vmcnt(0)");
            }
        }
        Self { lines, text: self.text }
    }

    /// The order and scope of code of another shape, such as an instruction beside a loop. For each
    /// write: the write-backs before it, its scope, and what invalidates after it, with the wait.
    pub(super) fn around_writes(&self) -> BTreeSet<Vec<String>> {
        let steps = self.ordering();
        let has_atomic = steps.iter().any(|step| is_atomic(step));
        let is_write = |step: &str| {
            if has_atomic { is_atomic(step) } else { !is_wait(step) && !step.contains("load") }
        };
        let writes = steps.iter().enumerate().filter(|(_, step)| is_write(step));
        let around = writes.map(|(at, write)| {
            let mut all: Vec<_> =
                steps[..at].iter().filter(|s| is_write_back(s)).cloned().collect();
            // On an atomic, these ask for the old value.
            let is_scope =
                |bit: &&str| !has_atomic || !matches!(*bit, "sc0" | "glc" | "th:TH_ATOMIC_RETURN");
            all.push(write.split(' ').skip(1).filter(is_scope).collect());
            let after = steps[at + 1..].iter().take_while(|s| is_wait(s) || is_invalidation(s));
            all.extend(after.map(|step| if is_wait(step) { "wait".into() } else { step.clone() }));
            // A wait that nothing follows is for the result.
            while all.pop_if(|step| step == "wait").is_some() {}
            all.dedup();
            all
        });
        around.collect()
    }
}
