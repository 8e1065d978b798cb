//! A call as the suite sees it: what it is, where it can run, and the host's result.

use crate::calls::{self, Call, Label};
use atomscope::emit::{Op, Operation, Order, Request, Scope, Space, Type};
use std::{collections::HashSet, fmt, sync::LazyLock};

/// The bytes set aside for one cell, with its lock or its neighbours.
pub(super) const SLOT: usize = 32;

/// Memory that holds cells.
pub(super) type Slot = [u128; SLOT / 16];

/// Stands for the compute capability of an AMD GPU, which has nothing that needs one.
pub(super) const AMD: u32 = 0;

/// Where a cell is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Memory {
    Global,
    Shared,
    Stack,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Case {
    pub key: u32,
    pub subject: &'static str,
    pub size: usize,
    pub method: &'static str,
    /// `None` for a user's type or a `Locked`.
    pub ty: Option<Type>,
    /// `None` for a method that takes a closure, or that needs the size of a pointer's target.
    pub operation: Option<Operation>,
    pub order: Order,
    pub failure: Order,
    pub scope: Scope,
    pub space: Space,
    call: Call,
}

/// Every case, once.
pub(super) static ALL: LazyLock<Vec<Case>> = LazyLock::new(|| {
    let mut names = HashSet::new();
    let cases = calls::all().into_iter().map(|(label, call)| Case::new(label, call));
    cases.filter(|case| names.insert(case.to_string())).collect()
});

impl Case {
    fn new(label: Label, call: Call) -> Self {
        const MARKER: &str = "a marker has the name of its value";
        Self {
            key: label.key(),
            subject: label.subject,
            size: label.size,
            method: label.method,
            ty: label.subject.parse().ok(),
            operation: label.method.parse().ok(),
            order: label.order.parse().expect(MARKER),
            failure: label.failure.parse().expect(MARKER),
            scope: label.scope.parse().expect(MARKER),
            space: label.space.parse().expect(MARKER),
            call,
        }
    }

    pub(super) fn op(&self) -> Option<Op> {
        self.operation?.op()
    }

    pub(super) fn is_locked(&self) -> bool {
        self.subject.starts_with("locked")
    }

    /// The float that the subject is made of, if any.
    pub(super) fn float(&self) -> Option<Type> {
        match self.subject {
            "f16" | "f16x2" | "f16x4" | "f16x8" => Some(Type::F16),
            "bf16" | "bf16x2" | "bf16x4" | "bf16x8" => Some(Type::Bf16),
            "f32" | "f32x2" | "f32x4" | "complex32" => Some(Type::F32),
            "f64" | "complex64" => Some(Type::F64),
            _ => None,
        }
    }

    /// Whether it adds to a vector, or subtracts.
    pub(super) fn is_by_element(&self) -> bool {
        self.ty.is_some_and(|ty| self.float().is_some_and(|element| element != ty))
            && self.op().is_some()
    }

    /// Ones in every bit of a value.
    pub(super) fn mask(&self) -> u128 {
        u128::MAX >> (128 - 8 * self.size)
    }

    /// The memories that its space takes.
    pub(super) fn memories(&self) -> &'static [Memory] {
        match self.space {
            Space::Global => &[Memory::Global],
            Space::Shared => &[Memory::Shared],
            _ => &[Memory::Global, Memory::Shared, Memory::Stack],
        }
    }

    /// The same call for the emitter, if it has one.
    pub(super) fn request(&self, arch: u32) -> Option<Request> {
        let request = Request::new(self.operation?, self.ty?, self.order, self.scope);
        Some(request.failure(self.failure).space(self.space).arch(arch))
    }

    /// Whether it fails to compile for `arch`, by design.
    pub(super) fn is_refused(&self, arch: u32) -> bool {
        arch < 90 && self.size == 16 && !self.is_locked() && (arch == AMD || !self.is_by_element())
    }

    /// Makes the call on the host, on the cell `offset` bytes into `slot`.
    pub(super) fn on_host(
        &self,
        slot: &mut Slot,
        offset: usize,
        value: u128,
        current: u128,
    ) -> u128 {
        // SAFETY: the slot is ours alone.
        unsafe { self.on_shared_slot(slot, offset, value, current) }
    }

    /// # Safety
    ///
    /// `slot` is valid, and other threads use it only through this case, in no `Shared` space.
    pub(super) unsafe fn on_shared_slot(
        &self,
        slot: *mut Slot,
        offset: usize,
        value: u128,
        current: u128,
    ) -> u128 {
        assert!(self.offsets().any(|allowed| allowed == offset));
        let mut result = 0;
        // SAFETY: the cell is aligned and inside the slot, and the caller vouches for that.
        unsafe { (self.call)(&[0, value, current], slot.cast::<u8>().add(offset), &mut result) };
        result
    }

    /// Where in a slot the cell can be.
    pub(super) fn offsets(&self) -> impl Iterator<Item = usize> + Clone + use<> {
        (0..SLOT).step_by(if self.is_locked() { SLOT } else { self.size })
    }

    /// The value of the cell at `offset`.
    pub(super) fn get(&self, slot: &Slot, offset: usize) -> u128 {
        slot[offset / 16] >> (offset % 16 * 8) & self.mask()
    }

    pub(super) fn set(&self, slot: &mut Slot, offset: usize, bits: u128) {
        let (word, shift) = (&mut slot[offset / 16], offset % 16 * 8);
        *word = *word & !(self.mask() << shift) | (bits & self.mask()) << shift;
    }

    /// What the host returns and stores, from `old`.
    pub(super) fn apply(&self, old: u128, value: u128, current: u128) -> (u128, u128) {
        let mut slot = Slot::default();
        self.set(&mut slot, 0, old);
        (self.on_host(&mut slot, 0, value, current), self.get(&slot, 0))
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} {}", self.method, self.subject, self.order)?;
        if self.operation == Some(Operation::CompareExchange) {
            write!(f, " {}", self.failure)?;
        }
        write!(f, " {} {}", self.scope, self.space)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_differ() {
        assert_eq!(ALL.iter().map(|case| case.key).collect::<HashSet<_>>().len(), ALL.len());
    }

    #[test]
    fn every_operation_type_and_space_is_a_case() {
        let cases: HashSet<_> =
            ALL.iter().map(|case| (case.operation, case.ty, case.space)).collect();
        for operation in Operation::all().filter(|&operation| operation != Operation::Fence) {
            for (&ty, &space) in
                Type::ALL.iter().flat_map(|ty| Space::ALL.iter().map(move |s| (ty, s)))
            {
                let is_case = cases.contains(&(Some(operation), Some(ty), space));
                assert_eq!(is_case, operation.applies_to(ty), "{operation} {ty} {space}");
            }
        }
    }

    #[test]
    fn every_lowering_has_every_order_and_scope() {
        let lowered = |arch| {
            ALL.iter().filter_map(move |case| Some((case.request(arch)?.lowering().ok()?, case)))
        };
        let seen: HashSet<_> =
            lowered(70).map(|(way, case)| (way, case.order, case.scope)).collect();
        for (way, _) in
            lowered(70).chain(lowered(90)).filter(|(_, case)| case.scope != Scope::Thread)
        {
            for (&order, &scope) in
                Order::ALL.iter().flat_map(|o| Scope::ALL[1..].iter().map(move |s| (o, s)))
            {
                assert!(seen.contains(&(way, order, scope)), "{way:?} {order} {scope}");
            }
        }
    }
}
