//! Read-modify-writes, by each [`Strategy`].

use super::{Access, Answer, Op, Operation, Sequence, Space, Type, arithmetic, put};
use crate::backends::{
    bools,
    cuda::lowering::{self, Form, NAMED_SPACES, Negation, Strategy, instruction_op},
    float_bits::FloatBits,
};
use alloc::{format, vec::Vec};

impl Sequence<'_> {
    /// Sets `old` if the operation returns anything, and `new` if it returns that.
    pub(super) fn modify(&mut self, op: Op, operation: Operation) {
        let (returns, needs_new) =
            (operation.returns(), matches!(operation, Operation::OpFetch(_)));
        let ty = self.ty;
        let by_loop =
            |this: &mut Self| this.looped(false, |this| arithmetic::apply(this.text, op, ty));
        match Strategy::of_arithmetic(op, Some(ty), self.target) {
            Strategy::Loop => return by_loop(self),
            Strategy::Vector => return self.vector(op, returns, needs_new),
            Strategy::Native => {
                let (form, operand) = (self.form(op, ty), self.addend(op));
                self.issue(form, self.access, returns.then_some("#w_old"), "#d_at", operand);
                if form.sum.is_some() && needs_new {
                    return self.sum(form, "#w_new", "#w_old", operand);
                }
            }
            Strategy::FloatBits => self.float_bits(op),
            Strategy::MaskedWordThenLoop => {
                self.masked(op, true);
                self.text.put("setp.le.u16 #p_valid, #h_old, 1; @#p_valid bra ^flipped;");
                by_loop(self);
                self.text.put("^flipped:");
            }
            Strategy::MaskedWord => self.masked(op, returns),
        }
        if needs_new {
            arithmetic::apply(self.text, op, ty);
        }
    }

    fn form(&self, op: Op, ty: Type) -> Form {
        lowering::form(instruction_op(op), ty, self.target)
            .expect("the strategy was chosen from this table")
    }

    /// An `atom` or a `red`, with a branch for each space if they differ. `address` is a register.
    fn issue(
        &mut self,
        form: Form,
        access: Access,
        result: Option<&str>,
        address: &str,
        operand: &str,
    ) {
        if !access.reading().depends_on_space(form.ty) {
            return self.issue_in_space(form, access, result, address, operand);
        }
        let end = self.text.label("located");
        for space in NAMED_SPACES {
            let next = self.text.label("elsewhere");
            put!(
                self.text,
                "isspacep.{space} #p_within, {address}; @!#p_within bra {next};
                 cvta.to.{space}.u64 #d_within, {address};"
            );
            self.issue_in_space(form, access.in_space(space), result, "#d_within", operand);
            put!(self.text, "bra {end}; {next}:");
        }
        self.issue_in_space(form, access, result, address, operand);
        put!(self.text, "{end}:");
    }

    /// An `atom`, or a `red` if there is no `result` and the order allows.
    fn issue_in_space(
        &mut self,
        form: Form,
        access: Access,
        result: Option<&str>,
        address: &str,
        operand: &str,
    ) {
        self.text.needs(form.needs.ptx);
        let (instruction, qualifiers) = (form.instruction, self.qualifiers(access.reading()));
        let (before, after) = access.reading().fences_around(form.ty);
        let fence = format!("fence.acq_rel.{};", self.scope(access));
        self.text.put(if before { &fence } else { "" });
        match result {
            None if access.allows_red() => {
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

    /// The operand of the instruction, which for a subtraction is the negation.
    fn addend(&mut self, op: Op) -> &'static str {
        if !matches!(op, Op::Sub | Op::Dec) {
            return "#w_v";
        }
        match Negation::of(self.ty) {
            Negation::Integer => self.text.put("neg.sW #w_v_negated, #w_v;"),
            Negation::Float(ty) => put!(self.text, "neg.{ty} #w_v_negated, #w_v;"),
            Negation::Signs(signs) => put!(self.text, "xor.bW #w_v_negated, #w_v, {signs:#x};"),
        }
        "#w_v_negated"
    }

    /// What a native float add stored.
    fn sum(&mut self, form: Form, new: &str, old: &str, operand: &str) {
        let instruction = form.sum.expect("the form is a float add");
        let operands = format!("{new}, {old}, {operand}");
        match (lowering::flushes_in_global(form.ty), self.access.is_global()) {
            (true, Answer::Yes) => put!(self.text, "add.rn.ftz.f32 {operands};"),
            (true, Answer::Test) => put!(
                self.text,
                "isspacep.global #p_global, #d_at;
                 @#p_global add.rn.ftz.f32 {operands}; @!#p_global {instruction} {operands};"
            ),
            _ => put!(self.text, "{instruction} {operands};"),
        }
    }

    /// The neighbours get the operation's identity.
    fn masked(&mut self, op: Op, returns: bool) {
        let (word, access) = self.containing_word();
        self.text.put("cvt.u32.u16 #r_v_word, #h_v;");
        if bools::fills_operand(op, Some(self.ty)) {
            self.text.put("neg.s32 #r_v_word, #r_v_word;");
        }
        let (identity, bits) = (lowering::identity(op).cast_signed(), 8 * self.ty.size());
        put!(self.text, "bfi.b32 #r_v_word, #r_v_word, {identity}, #r_shift, {bits};");
        self.issue(
            self.form(op, Type::U32),
            access,
            returns.then_some("#r_found"),
            word,
            "#r_v_word",
        );
        if returns {
            self.extract();
        }
    }

    fn float_bits(&mut self, op: Op) {
        let FloatBits { positive, negative, infinity, winning_sign, losing_nan, .. } =
            FloatBits::of(op, self.ty.size());
        put!(
            self.text,
            "setp.num.fW #p_number, #w_v, #w_v; selp.bW #w_bits, #w_v, {losing_nan:#x}, #p_number;
             setp.lt.sW #p_negative, #w_bits, 0; ^again: @#p_negative bra ^negative;"
        );
        self.issue(
            self.form(positive.0, positive.1),
            self.access,
            Some("#w_old"),
            "#d_at",
            "#w_bits",
        );
        self.text.put("bra ^issued; ^negative:");
        self.issue(
            self.form(negative.0, negative.1),
            self.access,
            Some("#w_old"),
            "#d_at",
            "#w_bits",
        );
        let qualifiers = self.qualifiers(self.access.reading());
        put!(
            self.text,
            "^issued: xor.bW #w_found, #w_old, {winning_sign:#x};
             setp.gt.and.sW #p_survived, #w_found, {infinity:#x}, #p_number; @!#p_survived bra ^settled;
             atom{qualifiers}.cas.bW #w_found, [#d_at], #w_old, #w_bits;
             setp.eq.bW #p_same, #w_found, #w_old; @!#p_same bra ^again; ^settled:"
        );
    }

    /// A vector's add: whole in global memory if the target can, and else 4 bytes at a time.
    fn vector(&mut self, op: Op, returns: bool, needs_new: bool) {
        let part = lowering::vector_part(self.ty).expect("the strategy is for vectors");
        let parts = 0..self.ty.size() / 4;
        arithmetic::unpack(self.text, self.ty, "v");
        if let (Op::Sub, Negation::Signs(signs)) = (op, Negation::of(self.ty)) {
            for i in parts.clone() {
                put!(self.text, "xor.b32 #r_v{i}, #r_v{i}, {:#x};", signs as u32);
            }
        }
        let is_whole = match lowering::form(Op::Add, self.ty, self.target) {
            Some(_) => self.access.is_global(),
            None => Answer::No,
        };
        let if_tested = |text| if is_whole == Answer::Test { text } else { "" };
        if is_whole != Answer::No {
            let list = |name| {
                let names: Vec<_> = parts.clone().map(|i| format!("#r_{name}{i}")).collect();
                format!("{{{}}}", names.join(", "))
            };
            self.text.put(if_tested(
                "isspacep.global #p_global, #d_at; @!#p_global bra ^by_element;
                 cvta.to.global.u64 #d_within, #d_at;",
            ));
            let address = if is_whole == Answer::Test { "#d_within" } else { "#d_at" };
            let (form, access) = (self.form(Op::Add, self.ty), self.access.in_space(Space::Global));
            self.issue(form, access, returns.then_some(&list("old")), address, &list("v"));
            self.text.put(if_tested("bra ^added; ^by_element:"));
        }
        let form = lowering::form(Op::Add, part, self.target);
        for i in parts.clone().filter(|_| is_whole != Answer::Yes) {
            let address = if self.access.space == Space::Generic {
                put!(self.text, "add.u64 #d_part, #d_at, {};", 4 * i);
                "#d_part".into()
            } else {
                format!("#d_at+{}", 4 * i)
            };
            let old = format!("#r_old{i}");
            match form {
                Some(form) => self.issue(
                    form,
                    self.access,
                    returns.then_some(&old),
                    &address,
                    &format!("#r_v{i}"),
                ),
                None => self.add_by_loop(part, i, &address),
            }
        }
        self.text.put(if_tested("^added:"));
        if let (Some(form), true) = (form, needs_new) {
            for i in parts {
                self.sum(form, &format!("#r_new{i}"), &format!("#r_old{i}"), &format!("#r_v{i}"));
            }
        }
        if returns {
            arithmetic::pack(self.text, self.ty, if needs_new { "new" } else { "old" });
        }
    }

    /// Adds to the vector's part number `i`, and sets that part of `old` and of `new`.
    fn add_by_loop(&mut self, part: Type, i: usize, address: &str) {
        let load = self.qualifiers(self.access.first_load(false).reading());
        let (exchange, retry) = (self.qualifiers(self.access.reading()), self.text.label("retry"));
        put!(
            self.text,
            "ld{load}.b32 #r_old{i}, [{address}]; {retry}: mov.b32 #r_seen, #r_old{i};"
        );
        arithmetic::apply_to_part(self.text, Op::Add, part, &format!("{i}"));
        put!(
            self.text,
            "atom{exchange}.cas.b32 #r_old{i}, [{address}], #r_seen, #r_new{i};
             setp.eq.b32 #p_same, #r_old{i}, #r_seen; @!#p_same bra {retry};"
        );
    }
}
