//! Read-modify-writes, in each of the ways that [`crate::lowering`] chooses.

use super::{How, Op, Operation, Order, Sequence, Space, Type, arithmetic, put};
use crate::lowering::{self, Form, Way, instruction_op};
use alloc::{format, vec::Vec};

impl Sequence<'_> {
    /// Sets `old` if the operation returns anything, and `new` if it returns that.
    pub(super) fn modify(&mut self, op: Op, operation: Operation) {
        let (returns, needs_new) =
            (operation.returns(), matches!(operation, Operation::OpFetch(_)));
        let ty = self.ty;
        let by_loop = |this: &mut Self| {
            this.looped(Order::Relaxed, |this| arithmetic::apply(this.text, op, ty))
        };
        match lowering::way(op, ty, self.target) {
            Way::Loop => return by_loop(self),
            Way::Vector => return self.vector(op, returns, needs_new),
            Way::Native => {
                let (form, operand) = (self.form(op, ty), self.addend(op));
                self.issue(form, self.how, returns.then_some("#w_old"), "#d_at", operand);
                if let (Some(sum), true) = (form.sum, needs_new) {
                    return self.sum(sum, "#w_new", "#w_old", operand);
                }
            }
            Way::FloatBits => self.float_bits(op),
            // The instruction leaves a byte above 1 true, which changes nothing.
            Way::MaskedWord if (op, ty) == (Op::Xor, Type::Bool) => {
                self.masked(op, true);
                self.text.put("setp.le.u16 #p_valid, #h_old, 1; @#p_valid bra ^flipped;");
                by_loop(self);
                self.text.put("^flipped:");
            }
            Way::MaskedWord => self.masked(op, returns),
        }
        if needs_new {
            arithmetic::apply(self.text, op, ty);
        }
    }

    fn form(&self, op: Op, ty: Type) -> Form {
        lowering::form(instruction_op(op), ty, self.target)
            .expect("the way was chosen from this table")
    }

    /// An `atom`, or a `red` if there is no `result` and the order allows.
    fn issue(&mut self, form: Form, how: How, result: Option<&str>, address: &str, operand: &str) {
        self.text.needs(form.needs.ptx);
        let (instruction, qualifiers) = (form.instruction, self.qualifiers(how.reading()));
        let (before, after) = how.reading().fences_around(form.ty);
        let fence = format!("fence.acq_rel.{};", self.scope(how));
        self.text.put(if before { &fence } else { "" });
        match result {
            None if how.allows_red() => {
                put!(self.text, "red{qualifiers}.{instruction} [{address}], {operand};")
            }
            // The operand's shape, with every register named `unused`.
            _ => {
                let unused = operand.replace("_v", "_unused");
                let result = result.unwrap_or(&unused);
                put!(self.text, "atom{qualifiers}.{instruction} {result}, [{address}], {operand};");
            }
        }
        self.text.put(if after { &fence } else { "" });
    }

    /// The instruction's operand. PTX cannot subtract atomically, so that adds the negation.
    fn addend(&mut self, op: Op) -> &'static str {
        match (op, lowering::sign_bits(self.ty)) {
            (Op::Sub | Op::Dec, 0) => self.text.put("neg.sW #w_v_negated, #w_v;"),
            (Op::Sub, signs) => put!(self.text, "xor.bW #w_v_negated, #w_v, {signs:#x};"),
            _ => return "#w_v",
        }
        "#w_v_negated"
    }

    /// What a native float add stored. For `f32` in global memory, it flushes subnormals.
    fn sum(&mut self, instruction: &str, new: &str, old: &str, operand: &str) {
        let operands = format!("{new}, {old}, {operand}");
        match (instruction, self.how.space) {
            ("add.rn.f32", Space::Global) => put!(self.text, "add.rn.ftz.f32 {operands};"),
            ("add.rn.f32", Space::Generic) => put!(
                self.text,
                "isspacep.global #p_global, #d_at;
                 @#p_global add.rn.ftz.f32 {operands}; @!#p_global add.rn.f32 {operands};"
            ),
            _ => put!(self.text, "{instruction} {operands};"),
        }
    }

    /// The neighbours get the operation's identity.
    fn masked(&mut self, op: Op, returns: bool) {
        let (word, how) = self.containing_word();
        self.text.put("cvt.u32.u16 #r_v_word, #h_v;");
        if (op, self.ty) == (Op::And, Type::Bool) {
            // `true` must keep every bit of a true byte.
            self.text.put("neg.s32 #r_v_word, #r_v_word;");
        }
        let (identity, bits) = (if op == Op::And { -1 } else { 0 }, 8 * self.ty.size());
        put!(self.text, "bfi.b32 #r_v_word, #r_v_word, {identity}, #r_shift, {bits};");
        self.issue(self.form(op, Type::U32), how, returns.then_some("#r_found"), word, "#r_v_word");
        if returns {
            self.extract();
        }
    }

    /// The steps of `float_bits` in the CUDA back end, which explains them.
    fn float_bits(&mut self, op: Op) {
        let (signed, unsigned, infinity) = match self.ty {
            Type::F32 => (Type::I32, Type::U32, f32::INFINITY.to_bits().into()),
            _ => (Type::I64, Type::U64, f64::INFINITY.to_bits()),
        };
        let sign = lowering::sign_bits(self.ty);
        let (reversed, winning_sign) = if op == Op::Max { (Op::Min, 0) } else { (Op::Max, sign) };
        let losing_nan = (2 * sign - 1) ^ winning_sign;
        put!(
            self.text,
            "setp.num.fW #p_number, #w_v, #w_v; selp.bW #w_bits, #w_v, {losing_nan:#x}, #p_number;
             setp.lt.sW #p_negative, #w_bits, 0; ^again: @#p_negative bra ^negative;"
        );
        self.issue(self.form(op, signed), self.how, Some("#w_old"), "#d_at", "#w_bits");
        self.text.put("bra ^issued; ^negative:");
        self.issue(self.form(reversed, unsigned), self.how, Some("#w_old"), "#d_at", "#w_bits");
        let qualifiers = self.qualifiers(self.how.reading());
        put!(
            self.text,
            "^issued: xor.bW #w_found, #w_old, {winning_sign:#x};
             setp.gt.and.sW #p_survived, #w_found, {infinity:#x}, #p_number; @!#p_survived bra ^settled;
             atom{qualifiers}.cas.bW #w_found, [#d_at], #w_old, #w_bits;
             setp.eq.bW #p_same, #w_found, #w_old; @!#p_same bra ^again; ^settled:"
        );
    }

    fn vector(&mut self, op: Op, returns: bool, needs_new: bool) {
        let elements = 0..self.ty.size() / 4;
        arithmetic::unpack(self.text, self.ty, "v");
        for i in elements.clone().filter(|_| op == Op::Sub) {
            put!(self.text, "xor.b32 #r_v{i}, #r_v{i}, 0x80000000;");
        }
        let scalar = self.form(Op::Add, Type::F32);
        let whole = lowering::form(Op::Add, self.ty, self.target)
            .filter(|_| self.how.space != Space::Shared);
        let is_generic = self.how.space == Space::Generic;
        if let Some(form) = whole {
            let list = |name| {
                let names: Vec<_> = elements.clone().map(|i| format!("#r_{name}{i}")).collect();
                format!("{{{}}}", names.join(", "))
            };
            self.text.put(if is_generic {
                "isspacep.global #p_global, #d_at; @!#p_global bra ^by_element;"
            } else {
                ""
            });
            self.issue(form, self.how, returns.then_some(&list("old")), "#d_at", &list("v"));
            self.text.put(if is_generic { "bra ^added; ^by_element:" } else { "" });
        }
        for i in elements.clone().filter(|_| whole.is_none() || is_generic) {
            let (old, address) = (format!("#r_old{i}"), format!("#d_at+{}", 4 * i));
            self.issue(scalar, self.how, returns.then_some(&old), &address, &format!("#r_v{i}"));
        }
        self.text.put(if whole.is_some() && is_generic { "^added:" } else { "" });
        if needs_new {
            for i in elements {
                self.sum(
                    "add.rn.f32",
                    &format!("#r_new{i}"),
                    &format!("#r_old{i}"),
                    &format!("#r_v{i}"),
                );
            }
        }
        if returns {
            arithmetic::pack(self.text, self.ty, if needs_new { "new" } else { "old" });
        }
    }
}
