//! A load, a store or an atomic, as the executor takes it.

use super::address::{Target, TargetKind};
use crate::model::Semantics;
use crate::ptx::isa::{AtomicOp, LaneMask, Order, Reg, Row, Src, mask_where};
use crate::ptx::kernel;
use crate::ptx::program::{Access, Op};

/// A load, a store or an atomic, taken apart.
#[derive(Clone, Copy)]
pub(super) struct Request<'a> {
    pub access: &'a Access,
    pub atomic: Option<AtomicOp>,
    pub dst: &'a [Reg],
    /// Empty for a load.
    pub values: &'a [Src],
    pub expected: &'a [Src],
    /// The values of a vector that is stored whole, in place of `values`' own rows.
    pub packed: Option<&'a [Row; 2]>,
    /// Whether it is the start of an asynchronous copy, which leaves nothing that may be used.
    pub is_early: bool,
}

impl<'a> Request<'a> {
    #[inline(always)]
    pub(super) fn of(op: &'a Op) -> Option<Self> {
        let (access, atomic, dst, values, expected) = match op {
            Op::Load { access, dst } => (access, None, &dst[..], &[][..], &[][..]),
            Op::Store { access, src } => (access, None, &[][..], &src[..], &[][..]),
            Op::Atomic(a) => (&a.access, Some(a.op), &a.dst[..], &a.operand[..], &a.expected[..]),
            _ => return None,
        };
        Some(Self {
            access,
            atomic,
            dst,
            values,
            expected,
            packed: None,
            is_early: access.is_async,
        })
    }

    pub(super) fn writes(&self) -> bool {
        !self.values.is_empty()
    }

    pub(super) fn semantics(&self) -> Semantics {
        let discards = self.atomic.is_some() && self.dst.is_empty();
        Semantics { discards, ..kernel::semantics(self.access.order) }
    }

    /// Whether it is a strong vector of at most 16 bytes. The ISA lets that tear, but CUB needs it
    /// whole, as GPUs keep it.
    pub(super) fn is_whole_vector(&self) -> bool {
        let access = self.access;
        (access.elements > 1 && access.size() <= 16)
            && (access.order != Order::Weak && self.atomic.is_none())
    }

    /// Whether it leaves a value that owes nothing to what was there. Cooperative groups clear a
    /// word bit by bit; any other atomic makes garbage from garbage.
    pub(super) fn overwrites(&self) -> bool {
        self.writes() && matches!(self.atomic, None | Some(AtomicOp::Exch | AtomicOp::And))
    }

    /// Whether this may be part of an 8- or 16-bit atomic that is done on its containing word.
    pub(super) fn may_be_on_containing_word(&self) -> bool {
        let kind = match self.atomic {
            Some(op) => matches!(op, AtomicOp::Cas | AtomicOp::And | AtomicOp::Or | AtomicOp::Xor),
            None => !self.writes() && self.access.order != Order::Weak,
        };
        kind && self.access.ty.size() == 4 && self.access.elements == 1
    }
}

/// The lanes whose accesses are aligned and inside the target.
#[inline]
pub(super) fn valid_lanes(addresses: &Row, target: Target, request: &Request<'_>) -> LaneMask {
    valid_among(LaneMask::MAX, addresses, target, request)
}

/// The same, among some.
#[inline(always)]
pub(super) fn valid_among(
    lanes: LaneMask,
    addresses: &Row,
    target: Target,
    request: &Request<'_>,
) -> LaneMask {
    let size = request.access.size() as u64;
    let is_padded = !target.len.is_multiple_of(4)
        && request.may_be_on_containing_word()
        && target.kind != TargetKind::Parameters;
    let len = if is_padded { target.len.next_multiple_of(4) } else { target.len };
    let Some(last) = ((len - target.first) as u64).checked_sub(size) else { return 0 };
    // An offset that is negative or too large leaves the top bit set here.
    let outside = |address: u64| {
        let offset = address.wrapping_sub(target.base + target.first as u64);
        offset | last.wrapping_sub(offset)
    };
    let is_valid = |outside: u64, address: u64| outside >> 63 | address & (size - 1) == 0;
    if !lanes.is_power_of_two() {
        let (any_outside, all_bits) =
            addresses.iter().fold((0, 0), |(any, all), &at| (any | outside(at), all | at));
        if is_valid(any_outside, all_bits) {
            return lanes;
        }
    }
    mask_where(lanes, |lane| is_valid(outside(addresses[lane]), addresses[lane]))
}
