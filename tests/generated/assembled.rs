//! Assembles and disassembles every instruction string, and asserts its order and scope.
//!
//! Each entry makes calls of one order, scope and space, so one rule holds for all its accesses.

use crate::{emitter, from_rust};
use atomscope::emit::{Order, Scope, Space};
use atomscope_testkit::{cuda, needs};
use std::collections::BTreeSet;

/// What one entry's calls are.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Entry {
    pub order: Order,
    pub scope: Scope,
    pub space: Space,
    pub kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    /// Every native form in both `atom` and `red`, `exch`, `cas`, and a loop.
    Modify,
    /// Operations on the word that contains a byte.
    Word,
    Load,
    Store,
    Fence,
}

impl Entry {
    pub(crate) fn all() -> Vec<Self> {
        let mut entries = Vec::new();
        for kind in [Kind::Modify, Kind::Word, Kind::Load, Kind::Store, Kind::Fence] {
            for (&order, &scope) in
                Order::ALL.iter().flat_map(|o| Scope::ALL.iter().map(move |s| (o, s)))
            {
                let is_legal = !matches!(
                    (kind, order),
                    (Kind::Load, Order::Release | Order::AcqRel)
                        | (Kind::Store, Order::Acquire | Order::AcqRel)
                        | (Kind::Fence, Order::Relaxed)
                );
                // At `Thread` scope the order changes nothing.
                let is_new = scope != Scope::Thread || order == Order::SeqCst;
                let spaces = if kind == Kind::Fence { &[Space::Generic] } else { Space::ALL };
                entries.extend(spaces.iter().filter(|_| is_legal && is_new).map(|&space| Self {
                    order,
                    scope,
                    space,
                    kind,
                }));
            }
        }
        entries
    }

    pub(crate) fn name(self) -> String {
        format!("{:?}_{}_{}_{}", self.kind, self.order, self.scope, self.space).to_lowercase()
    }

    /// The scope in PTX: of a fence, or of an access.
    fn ptx_scope(self, arch: u32, is_fence: bool) -> &'static str {
        let is_widened = self.kind == Kind::Word && self.space != Space::Shared && !is_fence;
        match self.scope {
            Scope::Block if !is_widened => "cta",
            Scope::Cluster if !is_widened && arch >= 90 => "cluster",
            Scope::System => "sys",
            _ => "gpu",
        }
    }

    /// The opcodes and orders that NVIDIA's ABI calls for. A loop starts with a relaxed load.
    fn ptx_orders(self) -> BTreeSet<String> {
        let order = self.order;
        let names = match (self.kind, order) {
            _ if self.scope == Scope::Thread => String::new(),
            (Kind::Fence, Order::SeqCst) => "fence.sc".into(),
            (Kind::Fence, _) => "fence.acq_rel".into(),
            (Kind::Load, Order::SeqCst) => "fence.sc ld.acquire".into(),
            (Kind::Load, _) => format!("ld.{order}"),
            (Kind::Store, Order::SeqCst) => "fence.sc st.relaxed".into(),
            (Kind::Store, _) => format!("st.{order}"),
            (_, Order::SeqCst) => "fence.sc atom.acquire ld.relaxed".into(),
            (_, Order::Relaxed | Order::Release) => format!("atom.{order} red.{order} ld.relaxed"),
            _ => format!("atom.{order} ld.relaxed"),
        };
        names.split_whitespace().map(String::from).collect()
    }

    /// `calls` is how many calls the entry makes.
    fn check_ptx(self, ptx: &str, arch: u32, calls: usize) {
        let mut orders = BTreeSet::new();
        for opcode in ptx.split_whitespace() {
            let parts: Vec<_> = opcode.trim_end_matches(';').split('.').collect();
            let is_strong = match parts[..] {
                ["atom" | "red" | "fence" | "membar", ..] => true,
                ["ld" | "st", order, ..] => {
                    ["relaxed", "acquire", "release", "volatile"].contains(&order)
                }
                _ => false,
            };
            if is_strong {
                let is_fence = parts[0] == "fence";
                orders.insert(parts[..2].join("."));
                assert_eq!(parts[2], self.ptx_scope(arch, is_fence), "{opcode} in {self:?}");
                let has_space =
                    is_fence || self.space == Space::Generic || parts[3] == self.space.name();
                assert!(has_space, "{opcode} in {self:?}");
            }
        }
        // These make up for an order that ptxas drops, which the machine code must show.
        if self.kind == Kind::Modify && self.space != Space::Global && self.order != Order::Relaxed
        {
            orders.remove("fence.acq_rel");
        }
        assert_eq!(orders, self.ptx_orders(), "{self:?}");
        if self.order == Order::SeqCst && self.scope != Scope::Thread {
            assert!(ptx.matches("fence.sc").count() >= calls, "a call in {self:?} has no fence");
        }
    }

    fn check_sass(self, sass: &str, arch: u32, calls: usize) {
        let opcodes: Vec<_> =
            sass.split_whitespace().map(|word| word.trim_end_matches(';')).collect();
        let with =
            |prefix: &'static str| opcodes.iter().filter(move |opcode| opcode.starts_with(prefix));
        if self.scope == Scope::Thread {
            assert_eq!(
                with("ATOM").chain(with("RED")).chain(with("MEMBAR")).count(),
                0,
                "{self:?}"
            );
            return;
        }
        // The hardware has no level for a cluster, and calls a block's either.
        let levels = |is_fence| match self.ptx_scope(70, is_fence) {
            "cta" => &["CTA", "SM"][..],
            "gpu" => &["GPU"],
            _ => &["SYS"],
        };
        let is_at =
            |opcode: &str, is_fence| levels(is_fence).iter().any(|level| opcode.ends_with(level));
        let strong: Vec<_> = opcodes.iter().filter(|opcode| opcode.contains(".STRONG.")).collect();
        if self.space != Space::Shared && self.kind != Kind::Fence {
            let count = strong.iter().filter(|opcode| is_at(opcode, false)).count();
            assert!(
                count >= calls,
                "{count} of {calls} accesses have the scope in {self:?}: {strong:?}"
            );
        }

        let barriers = with(if self.order == Order::SeqCst { "MEMBAR.SC" } else { "MEMBAR" });
        let barriers = barriers.filter(|opcode| is_at(opcode, self.order == Order::SeqCst)).count();
        match (self.kind, self.order) {
            (_, Order::Relaxed) => {
                assert_eq!(with("MEMBAR").chain(with("CCTL.IVALL")).count(), 0, "{self:?}")
            }
            (kind, Order::Acquire) if kind != Kind::Fence => {}
            _ => assert!(barriers >= calls, "{barriers} barriers for {calls} calls in {self:?}"),
        }
        // Beyond a block, acquiring empties the multiprocessor's cache. Before clusters, no one
        // beyond it could write shared memory.
        let acquires =
            !matches!(self.order, Order::Relaxed | Order::Release) && self.kind != Kind::Store;
        if acquires && self.scope != Scope::Block && (self.space != Space::Shared || arch >= 90) {
            assert!(with("CCTL.IVALL").count() >= calls, "a call in {self:?} does not acquire");
        }
    }
}

/// The text from the end of `start` to the next `end`.
pub(crate) fn section<'a>(text: &'a str, start: &str, end: &str) -> &'a str {
    let (_, rest) = text.split_once(start).unwrap_or_else(|| panic!("there is no `{start}`"));
    rest.split(end).next().unwrap()
}

/// `ptx` was written for `target`. `calls` counts an entry's calls.
fn check(ptx: &str, target: u32, arch: u32, calls: impl Fn(Entry) -> usize) {
    let sass = cuda::sass(ptx, arch);
    for entry in Entry::all() {
        let name = entry.name();
        entry.check_ptx(section(ptx, &format!(".entry {name}("), ".entry "), target, calls(entry));
        entry.check_sass(
            section(&sass, &format!("\n.text.{name}:"), "\n.text."),
            arch,
            calls(entry),
        );
    }
}

macro_rules! architectures {
    ($($arch:literal from $target:literal),*) => {paste::paste! {$(
        #[needs(device, cuda_tools)]
        #[test]
        fn [<every_string_of_the_macros_on_sm_ $arch>]() {
            check(from_rust::module($target), $target, $arch, |entry| from_rust::calls(entry, $target).len());
        }

        #[needs(cuda_tools)]
        #[test]
        fn [<every_string_of_the_emitter_on_sm_ $arch>]() {
            check(&emitter::module($arch), $arch, $arch, |entry| emitter::calls(entry, $arch).len());
        }
    )*}};
}

// The macros write the same atomics for sm_70 to sm_89, and from sm_90 on.
architectures!(75 from 70, 80 from 70, 90 from 90, 100 from 90);
