//! What one kernel's SASS costs: as a whole, and along the path where its time goes.

use std::collections::{BTreeSet, HashMap, VecDeque};

/// The instructions that reach global, shared or local memory. Constants are left out.
const MEMORY: [&str; 13] =
    ["LD", "ST", "LDG", "STG", "LDS", "STS", "LDL", "STL", "ATOM", "ATOMG", "ATOMS", "RED", "REDG"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Cost {
    pub(super) instructions: usize,
    /// Less the copies of shuffles and barriers that ptxas adds for a warp that has diverged.
    pub(super) converged: usize,
    /// Those of the loop that loads the most from global memory, or 0 if none loads.
    pub(super) hot: usize,
    /// The bytes that a thread loads in one turn of that loop.
    pub(super) bytes_per_turn: usize,
    /// Among those for a converged warp.
    pub(super) memory: usize,
    pub(super) spills: usize,
}

struct Instruction<'a> {
    /// With its modifiers, as in `LDG.E.128`.
    opcode: &'a str,
    is_conditional: bool,
    label: Option<&'a str>,
}

impl<'a> Instruction<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let mut words = text.split([' ', ';']).filter(|word| !word.is_empty());
        let opcode = words.find(|word| !word.starts_with('@'))?;
        let label = text.split_once("`(").and_then(|(_, rest)| Some(rest.split_once(')')?.0));
        // A branch's own condition is an operand before its label.
        Some(Self { opcode, is_conditional: text.starts_with('@') || text.contains(','), label })
    }

    fn name(&self) -> &str {
        self.opcode.split('.').next().unwrap_or_default()
    }

    fn global_bytes(&self) -> usize {
        let width = |modifier| match modifier {
            "U8" | "S8" => Some(1),
            "U16" | "S16" => Some(2),
            "64" => Some(8),
            "128" => Some(16),
            _ => None,
        };
        if self.name() == "LDG" { self.opcode.split('.').find_map(width).unwrap_or(4) } else { 0 }
    }
}

pub(super) struct Kernel<'a> {
    code: Vec<Instruction<'a>>,
    labels: HashMap<&'a str, usize>,
}

impl<'a> Kernel<'a> {
    /// Finds `entry` in nvdisasm's listing.
    pub(super) fn find(sass: &'a str, entry: &str) -> Option<Self> {
        let (_, rest) = sass.split_once(&format!("\n.text.{entry}:"))?;
        rest.split("\n.text.").next().map(Self::parse)
    }

    fn parse(body: &'a str) -> Self {
        let (mut code, mut labels) = (Vec::new(), HashMap::new());
        for line in body.lines().map(str::trim) {
            if let Some(label) = line.strip_suffix(':') {
                labels.insert(label, code.len());
            } else if let Some((_, text)) = line.split_once("*/").filter(|_| line.ends_with(';')) {
                code.extend(Instruction::parse(text.trim()));
            }
        }
        // After the end come an endless branch and padding.
        code.truncate(code.iter().rposition(|last| last.opcode != "NOP").unwrap_or(0));
        Self { code, labels }
    }

    /// Where a warp that has not diverged may go next.
    fn successors(&self, at: usize) -> impl Iterator<Item = usize> {
        let this = &self.code[at];
        let target = this.label.and_then(|label| self.labels.get(label).copied());
        let (jumps, ends) = match (this.opcode, this.name()) {
            ("BRA.DIV", _) => (false, false),
            ("BRA.CONV", _) => (true, true),
            (_, "BRA") => (true, !this.is_conditional),
            (_, "CALL") => (true, false),
            (_, "EXIT" | "BPT" | "RET") => (false, !this.is_conditional),
            _ => (false, false),
        };
        let next = [target.filter(|_| jumps), (!ends).then_some(at + 1)];
        next.into_iter().flatten().filter(|&next| next < self.code.len())
    }

    /// All that can follow the instruction at `start`, which is among them only if it is in a loop.
    fn after(&self, start: usize) -> BTreeSet<usize> {
        let (mut seen, mut pending) = (BTreeSet::new(), vec![start]);
        while let Some(at) = pending.pop() {
            pending.extend(self.successors(at).filter(|&next| seen.insert(next)));
        }
        seen
    }

    pub(super) fn cost(&self) -> Cost {
        let after: Vec<_> = (0..self.code.len()).map(|at| self.after(at)).collect();
        let loops = after.iter().enumerate().map(|(at, later)| {
            let body = later.iter().filter(|&&other| after[other].contains(&at));
            (body.clone().map(|&other| self.code[other].global_bytes()).sum(), body.count())
        });
        let (bytes_per_turn, hot) = loops.filter(|&(bytes, _)| bytes > 0).max().unwrap_or_default();
        let mut converged = after[0].clone();
        converged.insert(0);
        Cost {
            instructions: self.code.len(),
            converged: converged.len(),
            hot,
            bytes_per_turn,
            memory: converged.iter().filter(|&&at| MEMORY.contains(&self.code[at].name())).count(),
            spills: self.code.iter().filter(|it| matches!(it.name(), "LDL" | "STL")).count(),
        }
    }

    /// The fewest instructions from a 16-byte load round to itself, by way of so many atomics on
    /// global memory. It measures a loop that has slower paths too, for data that needs them.
    pub(super) fn shortest_turn(&self, atomics: usize) -> Option<usize> {
        let from = |load: usize| {
            let (mut seen, mut pending) = (BTreeSet::new(), VecDeque::from([(load, 0, 0)]));
            while let Some((at, passed, steps)) = pending.pop_front() {
                if (at, passed) == (load, atomics) {
                    return Some(steps);
                }
                let passed = passed + usize::from(matches!(self.code[at].name(), "RED" | "REDG"));
                let is_new = |&next: &usize| passed <= atomics && seen.insert((next, passed));
                let ahead = self.successors(at).filter(|&next| next != load || passed == atomics);
                pending.extend(ahead.filter(is_new).map(|next| (next, passed, steps + 1)));
            }
            None
        };
        (0..self.code.len()).filter(|&at| self.code[at].global_bytes() == 16).filter_map(from).min()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn listing(lines: &[&str]) -> String {
        let line = |line: &&str| match line.ends_with(':') {
            true => format!("{line}\n"),
            false => format!("  /*0000*/  {line} ;\n"),
        };
        let body: String = lines.iter().map(line).collect();
        format!("\n.text.k:\n{body}.E:\n /*0*/ BRA `(.E);\n /*0*/ NOP;\n\n.text.next:\n")
    }

    #[test]
    fn the_hot_loop_is_the_one_that_loads_most_less_its_exits() {
        let sass = listing(&[
            ".A:",
            "LDG.E.U16 R0, [R2.64]",
            "@P0 BRA `(.A)",
            ".B:",
            "LDG.E.128 R4, [R2.64]",
            "@!P1 BRA `(.C)",
            "BPT.TRAP 0x1",
            ".C:",
            "@P2 BRA `(.D)",
            "STL [R1], R4",
            ".D:",
            "REDUX.SUM UR4, R4",
            "@P0 BRA `(.B)",
            "RED.E.ADD [R2.64], R4",
            "@P0 BRA `(.B)",
            "EXIT",
        ]);
        let kernel = Kernel::find(&sass, "k").unwrap();
        let Cost { instructions, hot, bytes_per_turn, memory, spills, .. } = kernel.cost();
        assert_eq!([instructions, hot, bytes_per_turn, memory, spills], [12, 8, 16, 4, 1]);
        assert_eq!([1, 2].map(|atomics| kernel.shortest_turn(atomics)), [Some(7), None]);
    }

    #[test]
    fn a_copy_for_a_diverged_warp_is_counted_apart_and_is_no_loop() {
        let sass = listing(&[
            "BRA.DIV UR4, `(.SLOW)",
            ".BACK:",
            "LDG.E R0, [R2.64]",
            "EXIT",
            ".SLOW:",
            "STS [R3], R0",
            "BRA `(.BACK)",
        ]);
        let cost = Kernel::find(&sass, "k").unwrap().cost();
        assert_eq!([cost.instructions, cost.converged, cost.hot, cost.memory], [5, 3, 0, 1]);
    }
}
