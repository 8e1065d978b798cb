//! Loads, stores and atomics: checks their addresses, and sorts the lanes by what they point into.

use super::address::{Target, TargetKind};
use super::block::Block;
use super::frame::Taint;
use super::region::{Action, Element, Lanes, Outcome, Update};
use super::request::{Request, valid_among};
use super::slice::{Next, Pace, Slice};
use super::warp::State;
use crate::Error;
use crate::memory::Bytes;
use crate::model::{Checker, Level, Stamp, Vantage};
use crate::ptx::isa::{LaneMask, Order, Row, Src, Type, WARP_SIZE, lanes};
use crate::ptx::program::{Access, Op};
use crate::ptx::windows;

/// What other threads can notice of one instruction.
#[derive(Clone, Copy, Default)]
pub(super) struct Reach {
    /// Whether it touched memory that they can reach, and whether it changed that.
    pub is_public: bool,
    pub changed: bool,
}

/// What the lanes of one instruction did.
#[derive(Default)]
struct Effects {
    reach: Reach,
    /// The lanes that read uninitialised memory: for any result, and for each.
    any_unwritten: LaneMask,
    unwritten: [LaneMask; 8],
}

impl Slice<'_> {
    pub(super) fn access(&mut self, op: &Op, active: LaneMask) -> Result<Next, Error> {
        if active == LaneMask::MAX
            && let Some(request) = Request::of(op)
            && let Some((done, reach)) = self.access_quickly(&request)
        {
            return match done {
                LaneMask::MAX => Ok(self.after_access(&request, active, reach)),
                _ => self.access_rest(op, !done, reach),
            };
        }
        self.access_at_pace(op, active)
    }

    /// Ends an access of a whole warp, which only the lanes that are `left` have yet to make.
    #[inline(never)]
    fn access_rest(&mut self, op: &Op, left: LaneMask, reach: Reach) -> Result<Next, Error> {
        let Some(request) = Request::of(op) else { return Ok(self.advance()) };
        let reach = self.access_in_general(&request, left, reach)?;
        Ok(self.after_access(&request, LaneMask::MAX, reach))
    }

    #[inline(never)]
    fn access_at_pace(&mut self, op: &Op, mut active: LaneMask) -> Result<Next, Error> {
        let Some(request) = Request::of(op) else { return Ok(self.advance()) };
        if request.is_early {
            self.start_copy(op, active)?;
        }
        let (scatters, delays) = match self.pace {
            Pace::Random { scatters, delays, .. }
                if (scatters || delays) && request.access.order != Order::Weak =>
            {
                (scatters, delays)
            }
            _ => return self.access_now(&request, active),
        };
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

    pub(super) fn access_now(
        &mut self,
        request: &Request<'_>,
        active: LaneMask,
    ) -> Result<Next, Error> {
        let reach = self.access_in_general(request, active, Reach::default())?;
        Ok(self.after_access(request, active, reach))
    }

    fn access_in_general(
        &mut self,
        request: &Request<'_>,
        active: LaneMask,
        reach: Reach,
    ) -> Result<Reach, Error> {
        let effects = &mut Effects { reach, ..Effects::default() };
        if request.is_whole_vector() {
            self.access_whole(request, active, effects)?;
        } else {
            self.access_lanes(request, active, effects)?;
        }
        if effects.reach.is_public && self.world.reporter.reads.is_some() && !request.dst.is_empty()
        {
            self.record_reads(request, active);
        }
        let origin = if effects.any_unwritten == 0 { 0 } else { self.site() };
        let frame = &mut self.warp.frames[self.group.frame];
        for (row, &dst) in request.dst.iter().enumerate() {
            frame.registers(self.kernel).write(dst, active, &self.world.scratch[row]);
            frame.set_taint(dst, active, Taint { lanes: effects.unwritten[row], origin });
        }
        Ok(effects.reach)
    }

    /// Accesses a vector as one value, and leaves its elements in the scratch rows.
    #[inline(never)]
    fn access_whole(
        &mut self,
        request: &Request<'_>,
        active: LaneMask,
        effects: &mut Effects,
    ) -> Result<(), Error> {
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
        self.access_lanes(&Request { access, packed: Some(&packed), ..*request }, active, effects)?;
        effects.unwritten = [effects.unwritten[0]; 8];
        let read = [self.world.scratch[0], self.world.scratch[1]];
        for ((row, shift), out) in (0..request.dst.len()).map(place).zip(&mut *self.world.scratch) {
            *out = read[row].map(|bits| ty.extend(bits >> shift));
        }
        Ok(())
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
    fn access_lanes(
        &mut self,
        request: &Request<'_>,
        active: LaneMask,
        effects: &mut Effects,
    ) -> Result<(), Error> {
        let (access, size) = (request.access, request.access.size());
        let addresses = self.addresses(access.address, windows::start(access.space));
        let mut left = active;
        while left != 0 {
            let first = left & left.wrapping_neg();
            let address = addresses[first.trailing_zeros() as usize];
            let Some(target) = self.target(address, access.space) else {
                return Err(self.bad_address(first, address, size, access.space));
            };
            let lanes = valid_among(left, &addresses, target, request);
            if lanes & first == 0 {
                return Err(self.bad_address(first, address, size, access.space));
            }
            self.access_target(request, target, &addresses, lanes, effects)?;
            left &= !lanes;
        }
        Ok(())
    }

    #[inline(always)]
    fn after_access(&mut self, request: &Request<'_>, active: LaneMask, reach: Reach) -> Next {
        if request.atomic.is_some() {
            self.world.counters.atomics += u64::from(active.count_ones());
        }
        if !reach.is_public {
            return self.advance();
        }
        let is_strong = request.access.order != Order::Weak;
        self.group.polled |= is_strong && !request.dst.is_empty();
        let next = self.advance_and_toss();
        if !reach.changed {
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

    #[inline(always)]
    fn access_target(
        &mut self,
        request: &Request<'_>,
        target: Target,
        addresses: &Row,
        lanes: LaneMask,
        effects: &mut Effects,
    ) -> Result<(), Error> {
        let is_public = matches!(target.kind, TargetKind::Global | TargetKind::Shared(_));
        effects.reach.is_public |= is_public;
        self.check_target(request, target.kind, lanes)?;
        let stamp = (is_public && self.world.config.races).then(|| self.stamp(request.access));
        let start = if request.writes() && is_public { self.world.rng.u32(..) } else { 0 };
        let rows = request.access.ty.size().div_ceil(8);
        for index in 0..usize::from(request.access.elements) {
            let base = target.base.wrapping_sub((index * request.access.ty.size()) as u64);
            let lanes = Lanes { mask: lanes, start, addresses, base };
            let outcome = self.access_element(request, target, &lanes, index * rows, stamp);
            effects.reach.changed |= outcome.changed && is_public;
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
                effects.any_unwritten |= unwritten;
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
    #[inline(always)]
    fn access_element(
        &mut self,
        request: &Request<'_>,
        target: Target,
        lanes: &Lanes<'_>,
        row: usize,
        stamp: Option<Stamp>,
    ) -> Outcome {
        let (world, warp, access) = (&mut *self.world, &mut *self.warp, request.access);
        let last = row + access.ty.size().div_ceil(8) - 1;
        let registers = warp.frames[self.group.frame].registers(self.kernel);
        let rows = |sources: &[Src]| [registers.row(sources[row]), registers.row(sources[last])];
        let action = match (request.atomic, request.packed) {
            _ if !request.writes() => Action::Load,
            (None, Some(packed)) => Action::Store(packed.each_ref()),
            (None, None) => Action::Store(rows(request.values)),
            (Some(op), _) => Action::Update(Update {
                op,
                in_global: target.kind == TargetKind::Global,
                operands: rows(request.values),
                expected: (!request.expected.is_empty()).then(|| rows(request.expected)),
            }),
        };
        let on_containing_word = request.may_be_on_containing_word();
        let out = &mut world.scratch[row..=last];
        let element =
            &mut Element { ty: access.ty, action, on_containing_word, len: target.len, out };

        let (own, blocks) = (warp.rank, &mut *self.blocks);
        let (synced_at, is_alone) = (blocks[own].synced_at, blocks.len() == 1);
        let (region, links) = match target.kind {
            TargetKind::Local => return element.on_stacks(lanes, &mut warp.stacks),
            TargetKind::Parameters => return element.on_parameters(lanes, &self.grid.parameters),
            TargetKind::Shared(rank) => match blocks.get_disjoint_mut([rank, own]) {
                Ok([other, own]) => (&mut other.shared, &mut own.links),
                Err(_) => {
                    let Block { shared, links, .. } = &mut blocks[own];
                    (shared, links)
                }
            },
            TargetKind::Global | TargetKind::Constant => {
                (world.memory.numbered(target.region, stamp.is_some()), &mut blocks[own].links)
            }
        };
        let is_tracked = region.written.is_some();
        let Some(stamp) = stamp else {
            return Outcome { is_tracked, ..element.unchecked(lanes, &mut region.bytes) };
        };
        let checker = &mut Checker {
            semantics: request.semantics(),
            vantage: Vantage {
                synced_at,
                lockstep: self.grid.is_lockstep(),
                private: is_alone && matches!(target.kind, TargetKind::Shared(_)),
                volatile: matches!(region.bytes, Bytes::Host(_)),
            },
            base: region.base,
            shadow: &mut region.shadow,
            ledger: &mut world.ledger,
            clocks: &mut warp.clocks,
            residents: &world.residents,
            links,
            shared: None,
        };
        Outcome { is_tracked, ..element.checked(lanes, &mut region.bytes, checker, stamp) }
    }
}
