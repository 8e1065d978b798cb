//! Loads, stores and atomics: checks their addresses, and sorts the lanes by what they point into.

use super::address::{Target, TargetKind};
use super::frame::Taint;
use super::region::{Action, Element, Lanes, Update};
use super::request::{Request, valid_lanes};
use super::slice::{Next, Slice};
use super::warp::State;
use crate::memory::Bytes;
use crate::model::{Checker, Level, Stamp, Vantage};
use crate::ptx::isa::{LaneMask, Order, Row, Space, Src};
use crate::ptx::program::{Access, Op};
use crate::ptx::windows;
use crate::report::Complaint;
use crate::{Error, FindingKind};

/// What the lanes of one instruction did.
#[derive(Default)]
struct Effects {
    changed: bool,
    /// Whether it touched memory that other threads can reach.
    is_public: bool,
    /// For each result, the lanes that read uninitialised memory.
    unwritten: [LaneMask; 8],
}

impl Slice<'_> {
    pub(super) fn access(&mut self, op: &Op, active: LaneMask) -> Result<Next, Error> {
        let Some(request) = Request::of(op) else { return Ok(self.advance()) };
        let (access, size) = (request.access, request.access.size());
        let addresses = self.addresses(access.address, windows::start(access.space));
        let mut effects = Effects::default();
        let mut left = active;
        while left != 0 {
            let first = left & left.wrapping_neg();
            let address = addresses[first.trailing_zeros() as usize];
            let target = self.target(address, access.space);
            let lanes = target.map_or(0, |target| left & valid_lanes(&addresses, target, &request));
            let Some(target) = target.filter(|_| lanes & first != 0) else {
                return Err(self.bad_address(first, address, size, access.space));
            };
            self.access_target(&request, target, &addresses, lanes, &mut effects)?;
            left &= !lanes;
        }

        let taint = if effects.unwritten == [0; 8] {
            Taint::default()
        } else {
            Taint { lanes: 0, origin: self.site() }
        };
        let frame = &mut self.warp.frames[self.group.frame];
        for ((&dst, row), lanes) in
            request.dst.iter().zip(&*self.world.scratch).zip(effects.unwritten)
        {
            frame.registers(self.kernel).write(dst, active, row);
            frame.set_taint(dst, active, Taint { lanes, ..taint });
        }
        Ok(self.after_access(&request, active, &effects))
    }

    fn after_access(&mut self, request: &Request<'_>, active: LaneMask, effects: &Effects) -> Next {
        if request.atomic.is_some() {
            self.world.counters.atomics += u64::from(active.count_ones());
        }
        if !effects.is_public {
            return self.advance();
        }
        let is_strong = request.access.order != Order::Weak;
        self.group.polled |= is_strong && !request.dst.is_empty();
        let next = self.advance_and_toss();
        if !effects.changed {
            return next;
        }
        self.world.counters.changes += 1;
        self.group.changed = true;
        self.warp.idle = 0;
        let mut woken = false;
        for group in
            self.warp.groups.iter_mut().filter(|group| is_strong && group.state == State::Polling)
        {
            group.state = State::Ready;
            woken = true;
        }
        if woken && next == Next::Continue { Next::Regroup } else { next }
    }

    #[cold]
    pub(super) fn bad_address(
        &mut self,
        lane: LaneMask,
        address: u64,
        size: usize,
        space: Space,
    ) -> Error {
        if address.is_multiple_of(size as u64)
            || !self.target(address, space).is_some_and(|t| t.holds(address))
        {
            let complaint = self.out_of_bounds(address, size, space);
            return self.fault(FindingKind::OutOfBounds, lane, complaint);
        }
        let shown = address.wrapping_sub(windows::start(space));
        let complaint = Complaint::new(
            format!("an access of {size} bytes at {shown:#x}, which is not a multiple of {size}"),
            "a GPU faults unless an access is aligned to its whole size",
            "align the data, or access it in smaller parts",
        );
        self.fault(FindingKind::Misaligned, lane, complaint)
    }

    fn access_target(
        &mut self,
        request: &Request<'_>,
        target: Target,
        addresses: &Row,
        lanes: LaneMask,
        effects: &mut Effects,
    ) -> Result<(), Error> {
        let is_public = matches!(target.kind, TargetKind::Global | TargetKind::Shared(_));
        effects.is_public |= is_public;
        self.check_target(request, target.kind, lanes)?;
        let stamp = (is_public && self.world.config.races).then(|| self.stamp(request.access));
        let start = if request.writes() && is_public { self.world.rng.u32(..) } else { 0 };
        let rows = request.access.ty.size().div_ceil(8);
        for index in 0..usize::from(request.access.elements) {
            let base = target.base.wrapping_sub((index * request.access.ty.size()) as u64);
            let lanes = Lanes { mask: lanes, start, addresses, base };
            let outcome = self.access_element(request, target, &lanes, index * rows, stamp);
            effects.changed |= outcome.changed && is_public;
            if outcome.overhanging != 0 {
                let address = addresses[outcome.overhanging.trailing_zeros() as usize];
                return Err(self.bad_address(
                    outcome.overhanging,
                    address,
                    4,
                    request.access.space,
                ));
            }
            if let TargetKind::Shared(rank) = target.kind {
                let unwritten = self.track_initialisation(request, rank, &lanes, index * rows);
                effects.unwritten[index * rows..][..rows]
                    .iter_mut()
                    .for_each(|mask| *mask |= unwritten);
            }
        }
        if !self.world.ledger.conflicts.is_empty() {
            self.report_conflicts(target);
        }
        Ok(())
    }

    /// Checks what depends on the kind of memory.
    #[inline]
    pub(super) fn check_target(
        &mut self,
        request: &Request<'_>,
        kind: TargetKind,
        lanes: LaneMask,
    ) -> Result<(), Error> {
        match kind {
            TargetKind::Constant | TargetKind::Parameters if request.writes() => {
                let what = if kind == TargetKind::Constant {
                    "constant memory"
                } else {
                    "the kernel's parameters"
                };
                let message = format!("a write to {what}, which a kernel can only read");
                let complaint =
                    Complaint::new(message, "", "write to a copy in global or local memory");
                return Err(self.fault(FindingKind::OutOfBounds, lanes, complaint));
            }
            TargetKind::Local if request.atomic.is_some() => {
                self.complain(FindingKind::StackAtomic, lanes, stack_atomic);
            }
            TargetKind::Shared(_) if request.atomic.is_some() => {
                self.world.counters.shared_atomics += u64::from(lanes.count_ones());
            }
            TargetKind::Global if !self.frame().taints.is_empty() => {
                request
                    .values
                    .iter()
                    .for_each(|&value| self.check_taint(value, lanes, "reaches global memory"));
            }
            _ => {}
        }
        Ok(())
    }

    /// The record of lane 0's access.
    fn stamp(&mut self, access: &Access) -> Stamp {
        let level =
            if access.order == Order::Weak { Level::Thread } else { self.grid.level(access.scope) };
        let stamp = Stamp::new(self.warp.first_thread, self.tick(), self.site(), level);
        if access.non_coherent { stamp.non_coherent() } else { stamp }
    }

    /// Accesses the element whose operands and results start at `row`.
    #[inline]
    fn access_element(
        &mut self,
        request: &Request<'_>,
        target: Target,
        lanes: &Lanes<'_>,
        row: usize,
        stamp: Option<Stamp>,
    ) -> super::region::Outcome {
        let (world, warp, access) = (&mut *self.world, &mut *self.warp, request.access);
        let registers = warp.frames[self.group.frame].registers(self.kernel);
        let last = row + access.ty.size().div_ceil(8) - 1;
        let rows = |sources: &[Src]| {
            (last < sources.len()).then(|| [row, last].map(|i| registers.row(sources[i])))
        };
        let action = match (request.atomic, rows(request.values)) {
            (_, None) => Action::Load,
            (None, Some(values)) => Action::Store(values),
            (Some(op), Some(operands)) => {
                let in_global = target.kind == TargetKind::Global;
                Action::Update(Update { op, in_global, operands, expected: rows(request.expected) })
            }
        };
        let on_containing_word = request.may_be_on_containing_word();
        let out = &mut world.scratch[row..=last];
        let element = Element { ty: access.ty, action, on_containing_word, len: target.len, out };

        let (own, blocks) = (warp.rank, &mut *self.blocks);
        let mut vantage = Vantage {
            synced_at: blocks[own].synced_at,
            lockstep: self.grid.is_lockstep(),
            ..Vantage::default()
        };
        let mut links = std::mem::take(&mut blocks[own].links);
        let region = match target.kind {
            TargetKind::Local => Err(element.on_stacks(lanes, &mut warp.stacks)),
            TargetKind::Parameters => Err(element.on_parameters(lanes, &self.grid.parameters)),
            TargetKind::Shared(rank) => {
                vantage.private = blocks.len() == 1;
                Ok((element, &mut blocks[rank].shared))
            }
            TargetKind::Global | TargetKind::Constant => world
                .memory
                .nearest_mut(target.base)
                .map(|region| (element, region))
                .ok_or_else(Default::default),
        };
        let outcome = region.map_or_else(std::convert::identity, |(element, region)| {
            let Some(stamp) = stamp else { return element.unchecked(lanes, &mut region.bytes) };
            vantage.volatile = matches!(region.bytes, Bytes::Host(_));
            let checker = Checker {
                semantics: request.semantics(),
                vantage,
                base: region.base,
                shadow: &mut region.shadow,
                ledger: &mut world.ledger,
                clocks: &mut warp.clocks,
                residents: &world.residents,
                links: &mut links,
            };
            element.checked(lanes, &mut region.bytes, checker, stamp)
        });
        self.blocks[own].links = links;
        outcome
    }

    #[cold]
    fn report_conflicts(&mut self, target: Target) {
        let world = &mut *self.world;
        for conflict in std::mem::take(&mut world.ledger.conflicts) {
            let memory = match target.kind {
                TargetKind::Shared(_) => self
                    .kernel
                    .describe_shared(conflict.offset, world.memory.shared_arrays(self.grid.device)),
                _ => world.memory.describe(target.base, conflict.offset),
            };
            world.reporter.race(&conflict, &memory, &self.blocks[self.warp.rank].links);
        }
    }
}

fn stack_atomic() -> Complaint {
    Complaint::new(
        "an atomic instruction on the thread's own stack",
        "`atom` and `red` take only global and shared addresses, and a GPU may fault on others",
        "use a plain read and write, or test the address with `isspacep.local` first",
    )
}
