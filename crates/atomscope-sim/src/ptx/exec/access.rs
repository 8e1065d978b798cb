//! Loads, stores and atomics: checks their addresses, and sorts the lanes by what they point into.

use super::address::{Target, TargetKind};
use super::frame::Taint;
use super::region::{Action, Element, Lanes, Outcome, Update};
use super::request::{Request, valid_lanes};
use super::slice::{Next, Pace, Slice};
use super::warp::State;
use crate::Error;
use crate::memory::Bytes;
use crate::model::{Checker, Level, Stamp, Vantage};
use crate::ptx::isa::{LaneMask, Order, Row, Src, Type, WARP_SIZE, lanes};
use crate::ptx::program::{Access, Op};
use crate::ptx::windows;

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
    pub(super) fn access(&mut self, op: &Op, mut active: LaneMask) -> Result<Next, Error> {
        let Some(request) = Request::of(op) else { return Ok(self.advance()) };
        if request.is_early {
            self.start_copy(op, active)?;
        }
        let Pace::Random { scatters, delays, .. } = self.pace else {
            return self.access_now(&request, active);
        };
        let scatters = scatters && request.access.order != Order::Weak;
        let together = self.group.lanes;
        if scatters {
            active = self.leave_some_behind(active);
        }
        let next = if delays && self.holds_back(op, &request, active) {
            self.advance()
        } else {
            self.access_now(&request, active)?
        };
        let next = if next == Next::Continue && self.group.lanes != together {
            Next::Regroup
        } else {
            next
        };
        Ok(if scatters { self.change_places(next) } else { next })
    }

    #[inline]
    pub(super) fn access_now(
        &mut self,
        request: &Request<'_>,
        active: LaneMask,
    ) -> Result<Next, Error> {
        let effects = if request.is_whole_vector() {
            self.access_whole(request, active)?
        } else {
            self.access_lanes(request, active)?
        };
        if effects.is_public && self.world.reporter.reads.is_some() && !request.dst.is_empty() {
            self.record_reads(request, active);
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
        Ok(self.after_access(request, active, &effects))
    }

    /// Accesses a vector as one value, and leaves its elements in the scratch rows.
    #[inline(never)]
    fn access_whole(&mut self, request: &Request<'_>, active: LaneMask) -> Result<Effects, Error> {
        let (ty, mut packed) = (request.access.ty, [[0; WARP_SIZE]; 2]);
        let place = |nth: usize| (nth * ty.size() / 8, nth * ty.bits() as usize % 64);
        let registers = self.registers();
        for ((row, shift), &value) in (0..).map(place).zip(request.values) {
            packed[row]
                .iter_mut()
                .zip(registers.row(value))
                .for_each(|(all, &one)| *all |= ty.truncate(one) << shift);
        }
        let whole = Type::untyped(8 * request.access.size() as u32);
        let access = &Access { ty: whole, elements: 1, ..*request.access };
        let mut effects =
            self.access_lanes(&Request { access, packed: Some(&packed), ..*request }, active)?;
        effects.unwritten = [effects.unwritten[0]; 8];
        let read = [self.world.scratch[0], self.world.scratch[1]];
        for ((row, shift), out) in (0..request.dst.len()).map(place).zip(&mut *self.world.scratch) {
            *out = read[row].map(|bits| ty.extend(bits >> shift));
        }
        Ok(effects)
    }

    #[cold]
    fn record_reads(&mut self, request: &Request<'_>, active: LaneMask) {
        let site = self.site();
        for (lane, row) in
            lanes(active).flat_map(|lane| (0..request.dst.len()).map(move |row| (lane, row)))
        {
            let value = request.access.ty.truncate(self.world.scratch[row][lane]);
            self.world.reporter.record_read(site, self.warp.first_thread.plus(lane), value);
        }
    }

    /// Leaves what is read in the scratch rows.
    #[inline(always)]
    fn access_lanes(&mut self, request: &Request<'_>, active: LaneMask) -> Result<Effects, Error> {
        let (access, size) = (request.access, request.access.size());
        let addresses = self.addresses(access.address, windows::start(access.space));
        let mut effects = Effects::default();
        let mut left = active;
        while left != 0 {
            let first = left & left.wrapping_neg();
            let address = addresses[first.trailing_zeros() as usize];
            let target = self.target(address, access.space);
            let lanes = target.map_or(0, |target| left & valid_lanes(&addresses, target, request));
            let Some(target) = target.filter(|_| lanes & first != 0) else {
                return Err(self.bad_address(first, address, size, access.space));
            };
            self.access_target(request, target, &addresses, lanes, &mut effects)?;
            left &= !lanes;
        }

        Ok(effects)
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
            if outcome.is_tracked {
                let unwritten = self.track_initialisation(request, target, &lanes, index * rows);
                effects.unwritten[index * rows..][..rows]
                    .iter_mut()
                    .for_each(|mask| *mask |= unwritten);
            }
        }
        if request.access.order == Order::Volatile
            && let Some(stamp) = stamp
        {
            self.look_for_lockstep(stamp, lanes);
        }
        if !self.world.ledger.conflicts.is_empty() {
            self.report_conflicts(target);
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
    ) -> Outcome {
        let (world, warp, access) = (&mut *self.world, &mut *self.warp, request.access);
        let registers = warp.frames[self.group.frame].registers(self.kernel);
        let last = row + access.ty.size().div_ceil(8) - 1;
        let rows = |sources: &[Src]| {
            (last < sources.len()).then(|| [row, last].map(|i| registers.row(sources[i])))
        };
        let action = match (
            request.atomic,
            request
                .packed
                .filter(|_| request.writes())
                .map(|packed| packed.each_ref())
                .or(rows(request.values)),
        ) {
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
            TargetKind::Global | TargetKind::Constant => {
                let region = if stamp.is_some() {
                    world.memory.checked_mut(target.base)
                } else {
                    world.memory.nearest_mut(target.base)
                };
                region.map(|region| (element, region)).ok_or_else(Default::default)
            }
        };
        let is_tracked = region.as_ref().is_ok_and(|(_, region)| region.written.is_some());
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
                shared: None,
            };
            element.checked(lanes, &mut region.bytes, checker, stamp)
        });
        self.blocks[own].links = links;
        Outcome { is_tracked, ..outcome }
    }
}
