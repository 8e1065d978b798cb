//! What each name means, in nested scopes.

use rustc_hash::FxHashMap;

use crate::ptx::isa::{Reg, Type};
use crate::ptx::program::{Builtin, FunctionId, VariableId};

#[derive(Clone, Copy)]
pub(super) enum Symbol<'a> {
    Register(Register),
    /// A device function's or a call's `.param`, kept in rows of eight bytes.
    Parameter {
        first: Reg,
        size: u64,
    },
    /// Its offset among the kernel's parameters.
    KernelParameter(u64),
    /// Its offset in the frame's local memory.
    Local(u64),
    Variable(VariableId),
    Function(FunctionId),
    Builtin(Builtin),
    /// Declared here, and defined in some other module.
    External,
    Label(u32),
    BranchTargets(&'a [&'a str]),
}

/// A scalar or vector register, in consecutive rows.
#[derive(Clone, Copy)]
pub(super) struct Register {
    pub first: Reg,
    pub ty: Type,
    pub elements: u8,
}

impl Register {
    pub(super) fn row_count(self) -> usize {
        usize::from(self.elements) * self.ty.size().div_ceil(8)
    }

    pub(super) fn rows(self) -> impl Iterator<Item = Reg> {
        (self.first.0..).take(self.row_count()).map(Reg)
    }

    /// The register that is `index` places after this one.
    fn nth(self, index: u32) -> Self {
        Self { first: Reg(self.first.0 + index * self.row_count() as u32), ..self }
    }
}

/// A name, and whether it is the prefix of a numbered family such as `%r<8>`.
type Key<'a> = (&'a str, bool);

struct Entry<'a> {
    key: Key<'a>,
    symbol: Symbol<'a>,
    /// The size of a numbered family.
    count: u32,
    /// The entry with the same key in an outer scope.
    shadows: Option<usize>,
}

#[derive(Default)]
pub(super) struct Scopes<'a> {
    entries: Vec<Entry<'a>>,
    innermost: FxHashMap<Key<'a>, usize>,
    /// Where each open scope starts in `entries`.
    starts: Vec<usize>,
}

impl<'a> Scopes<'a> {
    pub(super) fn enter(&mut self) {
        self.starts.push(self.entries.len());
    }

    pub(super) fn leave(&mut self) {
        for entry in self.entries.drain(self.starts.pop().unwrap_or(0)..) {
            match entry.shadows {
                Some(outer) => self.innermost.insert(entry.key, outer),
                None => self.innermost.remove(&entry.key),
            };
        }
    }

    /// Declares a name, or `count` numbered registers. False if this scope has it already.
    pub(super) fn declare(
        &mut self,
        name: &'a str,
        count: Option<u32>,
        symbol: Symbol<'a>,
    ) -> bool {
        let key = (name, count.is_some());
        let shadows = self.innermost.insert(key, self.entries.len());
        self.entries.push(Entry { key, symbol, count: count.unwrap_or(0), shadows });
        shadows.is_none_or(|other| other < self.starts.last().copied().unwrap_or(0))
    }

    pub(super) fn find(&self, name: &str) -> Option<Symbol<'a>> {
        if let Some((vector, component)) = name.split_once('.') {
            return self.component(vector, component).map(Symbol::Register);
        }
        let named = self.innermost.get(&(name, false)).map(|&at| (at, self.entries[at].symbol));
        let digits = name.bytes().rev().take(10).take_while(u8::is_ascii_digit).count();
        let numbered = (name.len() - digits..name.len()).find_map(|end| self.numbered(name, end));
        named.into_iter().chain(numbered).max_by_key(|&(at, _)| at).map(|(_, symbol)| symbol)
    }

    fn numbered(&self, name: &str, prefix: usize) -> Option<(usize, Symbol<'a>)> {
        let mut at = *self.innermost.get(&(&name[..prefix], true))?;
        let index: u32 = name[prefix..].parse().ok()?;
        while index >= self.entries[at].count {
            at = self.entries[at].shadows?;
        }
        let Symbol::Register(family) = self.entries[at].symbol else { return None };
        Some((at, Symbol::Register(family.nth(index))))
    }

    fn component(&self, vector: &str, component: &str) -> Option<Register> {
        let Symbol::Register(vector) = self.find(vector)? else { return None };
        let index =
            ["x", "y", "z", "w", "r", "g", "b", "a"].iter().position(|&c| c == component)? % 4;
        let has_it = vector.elements > 1 && index < vector.elements.into();
        has_it.then(|| Register { elements: 1, ..vector }.nth(index as u32))
    }
}
