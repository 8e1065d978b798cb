//! Loads, stores, exchanges, and the compare-and-swap loop.

use super::{Access, Sequence, Space, Target, put, space};
use crate::{
    backends::cuda::lowering::{Strategy, is_on_word},
    enums::Scope,
};
use alloc::{format, string::String};

/// Puts `#h_new` in its field of the word `#r_seen`, as `#r_next`.
const INSERT: &str = "cvt.u32.u16 #r_next, #h_new; bfi.b32 #r_next, #r_next, #r_seen, #r_shift,";

impl Sequence<'_> {
    /// The type of an `ld` or `st`, and our value `name` as its operand.
    fn moved(&self, name: &str) -> (&'static str, String) {
        match self.ty.size() {
            1 => ("u8", format!("#h_{name}")),
            16 => ("v2.b64", format!("{{#d_{name}, #d_{name}_hi}}")),
            _ => ("bW", format!("#w_{name}")),
        }
    }

    pub(super) fn weak_load(&mut self) {
        let (ty, old) = self.moved("old");
        put!(self.text, "ld{}.{ty} {old}, [#d_at];", space(self.access));
    }

    pub(super) fn weak_store(&mut self, guard: &str, name: &str) {
        let (ty, value) = self.moved(name);
        put!(self.text, "{guard}st{}.{ty} [#d_at], {value};", space(self.access));
    }

    /// One strong instruction at the value's width. It reads our values `inputs`, and with `output`
    /// writes `old`.
    fn strong(&mut self, opcode: &str, access: Access, op: &str, output: bool, inputs: &[&str]) {
        let is_wide = self.ty.size() == 16;
        let (class, ty) = if is_wide { ('q', "b128") } else { ('w', self.moved("").0) };
        let mut operands = if output { format!("#{class}_old, [#d_at]") } else { "[#d_at]".into() };
        for name in inputs {
            operands += &format!(", #{class}_{name}");
            if is_wide {
                put!(self.text, "mov.b128 #q_{name}, {{#d_{name}, #d_{name}_hi}};");
            }
        }
        let qualifiers = self.qualifiers(access);
        put!(self.text, "{opcode}{qualifiers}{op}.{ty} {operands};");
        if is_wide {
            self.text.needs(if access.scope == Scope::System { Target::WIDE.ptx } else { 83 });
        }
        if is_wide && output {
            self.text.put("mov.b128 {#d_old, #d_old_hi}, #q_old;");
        }
    }

    pub(super) fn load(&mut self, access: Access) {
        self.strong("ld", access.reading(), "", true, &[]);
    }

    pub(super) fn store(&mut self) {
        self.strong("st", self.access.writing(), "", false, &["v"]);
    }

    pub(super) fn swap(&mut self) {
        if Strategy::of_swap(self.ty.size()) == Strategy::Loop {
            return self.looped(false, |this| this.text.put("mov.b16 #h_new, #h_v;"));
        }
        self.strong("atom", self.access.reading(), ".exch", true, &["v"]);
    }

    pub(super) fn compare_exchange(&mut self) {
        if Strategy::of_compare_exchange(self.ty.size(), self.target) == Strategy::Native {
            self.text.needs(if self.ty.size() == 2 { Target::CAS_16.ptx } else { 0 });
            return self.strong("atom", self.access.reading(), ".cas", true, &["current", "v"]);
        }
        self.looped(true, |this| {
            this.compare_with_current();
            this.text.put("@!#p_same bra ^differs; mov.b16 #h_new, #h_v;");
        });
        self.text.put("^differs:");
    }

    /// The loop. `next` computes `new` from `old`, or if it `can_decline` may branch out.
    pub(super) fn looped(&mut self, can_decline: bool, next: impl FnOnce(&mut Self)) {
        if is_on_word(self.ty.size()) {
            return self.looped_on_word(can_decline, next);
        }
        self.load(self.access.first_load(can_decline));
        self.text.put("^retry:");
        next(self);
        self.text.put("mov.bW #w_seen, #w_old;");
        if self.ty.size() == 16 {
            self.text.put("mov.b64 #d_seen_hi, #d_old_hi;");
        }
        self.strong("atom", self.access.reading(), ".cas", true, &["seen", "new"]);
        self.compare("old", "seen");
        self.text.put("@!#p_same bra ^retry;");
    }

    fn looped_on_word(&mut self, can_decline: bool, next: impl FnOnce(&mut Self)) {
        let (word, access) = self.containing_word();
        let load = self.qualifiers(access.first_load(can_decline).reading());
        put!(self.text, "ld{load}.b32 #r_found, [{word}]; ^retry: mov.b32 #r_seen, #r_found;");
        self.extract();
        next(self);
        let exchange = self.qualifiers(access.reading());
        put!(
            self.text,
            "{INSERT} {};
             atom{exchange}.cas.b32 #r_found, [{word}], #r_seen, #r_next;
             setp.eq.b32 #p_same, #r_found, #r_seen; @!#p_same bra ^retry;",
            8 * self.ty.size()
        );
    }

    /// Sets `#r_shift` to the cell's place in its word. Returns the word's address, and its access.
    pub(super) fn containing_word(&mut self) -> (&'static str, Access) {
        // `cvt` takes a register wider than its source type, so either width of address will do.
        self.text.put("cvt.u32.u32 #r_low, #d_at; and.b32 #r_shift, #r_low, 3; shl.b32 #r_shift, #r_shift, 3;");
        let (word, align) = match self.access.space {
            Space::Shared => ("#r_word", "and.b32 #r_word, #r_low, -4;"),
            _ => ("#d_word", "and.b64 #d_word, #d_at, -4;"),
        };
        self.text.put(align);
        (word, self.access.on_word())
    }

    /// Takes `#h_old` from its field of the word `#r_found`.
    pub(super) fn extract(&mut self) {
        let bits = 8 * self.ty.size();
        put!(
            self.text,
            "bfe.u32 #r_field, #r_found, #r_shift, {bits}; cvt.u16.u32 #h_old, #r_field;"
        );
    }
}
