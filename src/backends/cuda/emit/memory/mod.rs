//! The accesses of each operation, on the registers that [`super::registers`] describes.

mod modify;
mod moves;

use super::{
    Op, Operation, Order, Space, Type, arithmetic,
    text::{Text, put},
};
use crate::{
    access::Access,
    backends::cuda::lowering::{Answer, Level, Target},
};
use alloc::{format, string::String};

/// Writes one operation.
pub(super) struct Sequence<'a> {
    pub text: &'a mut Text,
    pub ty: Type,
    pub access: Access,
    pub target: Target,
}

impl Sequence<'_> {
    pub(super) fn operation(&mut self, operation: Operation) {
        let op = operation.op();
        if self.ty.is_integer() && matches!(op, Some(Op::Div | Op::Rem)) {
            arithmetic::trap_on_zero(self.text, self.ty);
        }
        match self.access.is_private() {
            Answer::Yes => self.private(operation),
            Answer::Test if operation != Operation::Fence => {
                self.text.put("isspacep.local #p_stack, #d_at; @#p_stack bra ^stack;");
                self.atomic(operation);
                self.text.put("bra ^done; ^stack:");
                self.private(operation);
                self.text.put("^done:");
            }
            _ => self.atomic(operation),
        }
    }

    fn private(&mut self, operation: Operation) {
        if !matches!(operation, Operation::Store | Operation::Fence) {
            self.weak_load();
        }
        match (operation, operation.op()) {
            (Operation::Store | Operation::Swap, _) => self.weak_store("", "v"),
            (Operation::CompareExchange, _) => {
                self.compare_with_current();
                self.weak_store("@#p_same ", "v");
            }
            (Operation::RaiseTo | Operation::LowerTo, Some(op)) => {
                arithmetic::apply(self.text, op, self.ty);
                self.compare("old", "new");
                self.weak_store("@!#p_same ", "new");
            }
            (_, Some(op)) => {
                arithmetic::apply(self.text, op, self.ty);
                self.weak_store("", "new");
            }
            _ => {}
        }
    }

    fn atomic(&mut self, operation: Operation) {
        let is_fence = operation == Operation::Fence;
        if is_fence || self.access.needs_fence() {
            // Not `fence.acquire` or `fence.release`, which ptxas miscompiles below sm_90.
            let order = if self.access.needs_fence() { "sc" } else { "acq_rel" };
            let scope = self.scope(self.access);
            put!(self.text, "fence.{order}.{scope};");
        }
        match (operation, operation.op()) {
            (Operation::Load, _) => self.load(self.access),
            (Operation::Store, _) => self.store(),
            (Operation::Swap, _) => self.swap(),
            (Operation::CompareExchange, _) => self.compare_exchange(),
            (Operation::RaiseTo | Operation::LowerTo, Some(op)) => {
                self.load(self.access.first_load(true));
                arithmetic::apply(self.text, op, self.ty);
                self.compare("old", "new");
                self.text.put("@#p_same bra ^unchanged;");
                self.modify(op, Operation::FetchOp(op));
                self.text.put("^unchanged:");
            }
            (_, Some(op)) => self.modify(op, operation),
            _ => {}
        }
    }

    /// Sets `#p_same` if two of our values have the same bits.
    fn compare(&mut self, a: &str, b: &str) {
        put!(self.text, "setp.eq.bW #p_same, #w_{a}, #w_{b};");
        if self.ty.size() == 16 {
            put!(self.text, "setp.eq.and.b64 #p_same, #d_{a}_hi, #d_{b}_hi, #p_same;");
        }
    }

    /// Sets `#p_same` if a compare-and-swap should write. `true` equals every byte but zero.
    fn compare_with_current(&mut self) {
        if self.ty == Type::Bool {
            self.text.put("min.u16 #h_old, #h_old, 1;");
        }
        self.compare("old", "current");
    }

    fn scope(&mut self, access: Access) -> &'static str {
        let level = self.target.level(access.scope);
        self.text.needs(if level == Level::Cluster { Target::CLUSTERS.ptx } else { 0 });
        level.name()
    }

    /// The order, scope and space of an instruction, each after a dot.
    fn qualifiers(&mut self, access: Access) -> String {
        debug_assert_ne!(access.order, Order::SeqCst);
        format!(".{}.{}{}", access.order, self.scope(access), space(access))
    }
}

fn space(access: Access) -> &'static str {
    match access.space {
        Space::Generic => "",
        Space::Global => ".global",
        Space::Shared => ".shared",
    }
}
