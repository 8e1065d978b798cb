//! One lane's loads, stores and atomics, as events of a graph.

use std::ops::Range;

use smallvec::SmallVec;

use crate::Error;
use crate::model::graph::{Action, Answer, Origin, Span, Update, Value};
use crate::model::{Level, Stamp, ThreadId};
use crate::ptx::alu::Change;
use crate::ptx::exec::address::{Target, TargetKind};
use crate::ptx::exec::frame::Taint;
use crate::ptx::exec::request::{Request, valid_lanes};
use crate::ptx::exec::slice::Slice;
use crate::ptx::exec::warp::State;
use crate::ptx::isa::{Order, Src, WARP_SIZE};
use crate::ptx::windows;

const STRAY: &str = "a thread wrote to its stack at an address that it read from a later write, and \
                     was taken to write elsewhere";

/// Some elements of an access that are one event.
struct Part {
    /// The rows of its operands and results.
    rows: Range<usize>,
    /// How many bits each of those holds.
    bits: u32,
    offset: usize,
    size: usize,
}

/// Those of an access that starts at this offset.
fn parts(request: &Request<'_>, start: usize) -> impl Iterator<Item = Part> + use<> {
    let access = request.access;
    let size = if request.is_whole_vector() { access.size() } else { access.ty.size() };
    let bits = access.ty.bits().min(64);
    let rows = 8 * size / bits as usize;
    (0..access.size() / size).map(move |index| {
        let (rows, offset) = (index * rows..(index + 1) * rows, start + index * size);
        Part { rows, bits, offset, size }
    })
}

impl Slice<'_> {
    pub(super) fn address_alone(&mut self, request: &Request<'_>) -> u64 {
        let (access, lane) = (request.access, self.lane_index());
        let base = self.registers().row(access.address.base)[lane];
        access.address.resolve(base).wrapping_add(windows::start(access.space))
    }

    /// The global or shared memory that an access is to, if it is valid there.
    fn public_target(&self, request: &Request<'_>, address: u64) -> Option<Target> {
        let is_public = |t: &Target| matches!(t.kind, TargetKind::Global | TargetKind::Shared(_));
        let is_valid = |t: &Target| valid_lanes(&[address; WARP_SIZE], *t, request) != 0;
        self.target(address, request.access.space).filter(is_public).filter(is_valid)
    }

    /// Notes a write that is left for a later pass, and `is_sure` to be executed there. One whose
    /// address is unknown is taken to miss the stack, and it is a doubt if it does not.
    pub(super) fn skip_write(&mut self, request: &Request<'_>, is_sure: bool) {
        self.lane().put_off();
        let (address, access) = (self.address_alone(request), request.access);
        let point = (self.thread(self.group.lanes), self.lane().time);
        if self.is_unknown(access.address.base) {
            self.solo().strays.insert(point);
        } else if self.target(address, access.space).is_some_and(|t| t.kind == TargetKind::Local) {
            self.lane().unknown_stack.extend(address..address + access.size() as u64);
        } else if is_sure && let Some(target) = self.public_target(request, address) {
            for (index, part) in (0..).zip(parts(request, (address - target.base) as usize)) {
                self.promise(request, target, &part, index);
            }
        }
    }

    fn promise(&mut self, request: &Request<'_>, target: Target, part: &Part, index: u32) {
        if request.expected.is_empty() {
            let point = (self.thread(self.group.lanes), self.lane().time + index);
            let (span, _) = self.span(target, part);
            self.solo().graph.promise(point, span);
        }
    }

    pub(super) fn access_alone(&mut self, request: &Request<'_>) -> Result<(), Error> {
        let (access, own) = (request.access, self.group.lanes);
        let address = self.address_alone(request);
        let Some(target) = self.public_target(request, address) else {
            self.access_now(request, own)?;
            let (point, solo) = ((self.thread(own), self.lane().time), self.solo());
            solo.doubts.extend(solo.strays.contains(&point).then_some(STRAY));
            let mut bytes = address..address + access.size() as u64;
            let stack = &mut self.lane().unknown_stack;
            if request.dst.is_empty() {
                stack.retain(|byte| !bytes.contains(byte));
            } else if bytes.any(|byte| stack.contains(&byte)) {
                self.set_unknown(request.dst, true);
            }
            return Ok(());
        };
        self.solo()
            .doubts
            .extend(access.is_async.then_some("each `cp.async` was taken to copy at once"));
        let counters = self.world.counters;
        self.check_target(request, target.kind, own)?;
        if matches!(target.kind, TargetKind::Shared(rank) if rank != self.warp.rank) {
            self.solo()
                .doubts
                .insert("when a block exits, and its shared memory ends, was not varied");
        }

        let mut reads = SmallVec::<[_; 2]>::new();
        for (index, part) in (0..).zip(parts(request, (address - target.base) as usize)) {
            match self.access_part(request, target, &part, index)? {
                Some((Answer::Done { read, has_effect }, origin)) => {
                    reads.push((part, Some(read), origin));
                    if has_effect {
                        self.lane().had_effect();
                    }
                }
                Some((Answer::Passes, origin)) => {
                    if request.writes() {
                        self.lane().put_off();
                        self.promise(request, target, &part, index);
                    }
                    reads.push((part, None, origin));
                }
                Some((Answer::Waits, _)) | None => self.group.state = State::Held,
            }
        }
        if self.group.state == State::Held {
            self.world.counters = counters;
            return Ok(());
        }
        self.world.counters.atomics += u64::from(request.atomic.is_some());
        self.lane().polled |= access.order != Order::Weak && !request.dst.is_empty();
        for (part, read, origin) in reads.into_iter().filter(|_| !request.dst.is_empty()) {
            self.take_result(request, &part, read);
            self.add_origins(&request.dst[part.rows], origin);
        }
        self.advance();
        Ok(())
    }

    fn take_result(&mut self, request: &Request<'_>, part: &Part, read: Option<Value>) {
        let (own, lane, rows) =
            (self.group.lanes, self.lane_index(), &request.dst[part.rows.clone()]);
        self.set_unknown(rows, read.is_none());
        let Value { bits, is_garbage } = read.unwrap_or_default();
        let taint =
            if is_garbage { Taint { lanes: own, origin: self.site() } } else { Taint::default() };
        for (nth, &row) in (0..).zip(rows) {
            self.registers().row_mut(row)[lane] =
                request.access.ty.extend((bits >> (nth * part.bits)) as u64);
            self.warp.frames[self.group.frame].set_taint(row, own, taint);
            if self.world.reporter.reads.is_some() {
                let (site, thread) = (self.site(), self.thread(own));
                let value = request.access.ty.truncate(self.registers().row(row.into())[lane]);
                self.world.reporter.record_read(site, thread, value);
            }
        }
    }

    /// The value of a part's operands, if it has such.
    fn operand(&mut self, rows: &[Src], part: &Part) -> Option<Value> {
        let (lane, mut value) = (self.lane_index(), Value::default());
        for (nth, &row) in (0..).zip(rows.get(part.rows.clone())?) {
            let bits = self.registers().row(row)[lane] & u64::MAX >> (64 - part.bits);
            value.bits |= u128::from(bits) << (nth * part.bits);
            value.is_garbage |= self.frame().taint(row).lanes & self.group.lanes != 0;
        }
        Some(value)
    }

    /// `None` if the run has stopped.
    fn access_part(
        &mut self,
        request: &Request<'_>,
        target: Target,
        part: &Part,
        index: u32,
    ) -> Result<Option<(Answer, Origin)>, Error> {
        let (access, in_global) = (request.access, target.kind == TargetKind::Global);
        let level =
            if access.order == Order::Weak { Level::Thread } else { self.grid.level(access.scope) };
        let time = self.lane().time + index;
        let mut stamp = Stamp::new(self.thread(self.group.lanes), time, self.site(), level);
        stamp = if access.non_coherent { stamp.non_coherent() } else { stamp }
            .spanning(part.offset, part.size);

        let value = self.operand(request.values, part);
        // Garbage is reported as it reaches global memory, and goes no further.
        let value =
            value.map(|value| Value { is_garbage: value.is_garbage && !in_global, ..value });
        let expected = self.operand(request.expected, part).map(|expected| expected.bits);
        let change = request.atomic.zip(value).map(|(op, value)| Change {
            op,
            ty: access.ty,
            in_global,
            operand: value.bits,
            expected,
        });
        if request.may_be_on_containing_word() {
            let (touched, inside) = (change.map_or(0, Change::touched), target.len - part.offset);
            if inside < 4 && touched >> (8 * inside) != 0 {
                let address = target.base + part.offset as u64;
                return Err(self.bad_address(self.group.lanes, address, 4, access.space));
            }
            stamp = stamp.on_containing_word(touched);
        }
        let action = match (change, value) {
            (Some(change), Some(value)) => Action::Update(self.update(request, change, value)),
            (_, Some(value)) => Action::Store(value),
            _ => Action::Load,
        };
        let (place, steering) = (self.span(target, part), self.lane().steering);
        let solo = self.solo();
        if solo.stop.is_some() {
            return Ok(None);
        }
        let answer = solo.graph.access((stamp, steering), request.semantics(), place, action);
        solo.stop = answer.err();
        Ok(answer.ok())
    }

    fn update(&self, request: &Request<'_>, change: Change, operand: Value) -> Update {
        let (liveness, next) = (self.kernel.liveness(self.frame().function), self.group.pc + 1);
        // An acquire could pair with the read of an `atom`, even if its value is unused.
        let is_blind = request.dst.is_empty()
            || !self.kernel.acquires()
                && !request.dst.iter().any(|&row| liveness.matters(next, row));
        let overwrites = request.overwrites();
        let apply = move |old: Value| {
            let is_garbage = if overwrites { operand.is_garbage } else { old.is_garbage };
            change.apply(old.bits).map(|bits| Value { bits, is_garbage })
        };
        let tag = (change.op as u32) << 8 | change.ty as u32;
        Update { apply: Box::new(apply), commutes: (is_blind && change.commutes()).then_some(tag) }
    }

    /// Where a part is, and what its bytes held at the launch.
    fn span(&self, target: Target, part: &Part) -> (Span, Value) {
        let (owner, base, region) = match target.kind {
            TargetKind::Shared(rank) => {
                let owner = self.grid.sibling(self.warp.first_thread, rank as u32);
                (owner, 0, Some(&self.blocks[rank].shared))
            }
            _ => (ThreadId::default(), target.base, self.world.memory.at_or_before(target.base)),
        };
        let mut bytes = [0; 16];
        region.iter().for_each(|region| region.bytes.read(part.offset, &mut bytes[..part.size]));
        let span = Span { owner, address: base + part.offset as u64, size: part.size as u8 };
        (span, Value { bits: u128::from_le_bytes(bytes), is_garbage: !span.is_global() })
    }
}
