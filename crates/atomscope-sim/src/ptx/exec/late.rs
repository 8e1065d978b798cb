//! Writes that land after their instruction: `cp.async`, and now and then a relaxed write whose
//! result is unused, which the thread's later accesses then overtake.

use super::frame::Frame;
use super::request::Request;
use super::slice::{Next, Pace, Slice};
use super::warp::{Group, Late};
use crate::Error;
use crate::ptx::analysis::sources;
use crate::ptx::isa::{LaneMask, Order, Space, Src, WARP_SIZE, lanes, mask_where};
use crate::ptx::program::{Copies, Op};
use crate::ptx::{kernel, windows};

/// How many copies a warp may have under way. The oldest then lands.
const MAX_COPIES: usize = 256;
/// For how many turns of the others a warp may sleep on an overtaken write.
const NAPS: [u32; 4] = [0, 64, 1 << 20, 1 << 20];

impl Slice<'_> {
    /// Keeps what the running instruction needs to be executed later.
    fn keep(&mut self, op: &Op, active: LaneMask) -> Late {
        // Its site is numbered now, while the calls that led to it are still there.
        self.site();
        let frame = self.frame();
        let rows = sources(op).into_iter().filter_map(Src::reg);
        let rows =
            rows.map(|row| (row, frame.rows[row.index()], frame.taint(row.into()))).collect();
        let (function, path, pc) = (frame.function, frame.path, self.group.pc);
        Late { function, path, pc, lanes: active, rows, ages: [0; WARP_SIZE], is_overtaken: false }
    }

    /// Executes a kept instruction for these lanes, in a frame of its own.
    fn land(&mut self, late: &Late, mask: LaneMask) -> Result<(), Error> {
        let function = &self.kernel.program().functions[late.function];
        let Some(request) = Request::of(&function.code[late.pc as usize].op) else { return Ok(()) };
        let used = late.rows.iter().map(|(row, ..)| row).chain(request.dst);
        let rows = vec![[0; WARP_SIZE]; used.map(|row| row.index() + 1).max().unwrap_or(0)];
        let mut frame =
            Frame { function: late.function, path: late.path, rows, ..Frame::default() };
        for &(row, values, taint) in &late.rows {
            frame.rows[row.index()] = values;
            frame.set_taint(row, mask, taint);
        }
        self.warp.frames.push(frame);
        let group =
            Group { frame: self.warp.frames.len() - 1, pc: late.pc, lanes: mask, ..self.group };
        let running = std::mem::replace(&mut self.group, group);
        self.access_now(&Request { is_early: false, ..request }, mask)?;
        self.warp.frames.pop();
        self.group = running;
        Ok(())
    }

    /// Notes a copy that has started. Until it is waited for, its destination counts as unwritten.
    pub(super) fn start_copy(&mut self, op: &Op, active: LaneMask) -> Result<(), Error> {
        if self.warp.copies.len() == MAX_COPIES {
            let oldest = self.warp.copies.remove(0);
            self.land(&oldest, oldest.lanes)?;
        }
        let copy = self.keep(op, active);
        self.warp.copies.push(copy);
        Ok(())
    }

    pub(super) fn follow_copies(&mut self, step: Copies, active: LaneMask) -> Result<(), Error> {
        let mut copies = std::mem::take(&mut self.warp.copies);
        for copy in &mut copies {
            let mask = copy.lanes & active;
            let done = match step {
                Copies::Commit => {
                    lanes(mask)
                        .for_each(|lane| copy.ages[lane] = copy.ages[lane].saturating_add(1));
                    0
                }
                Copies::WaitForGroups { but } => mask_where(mask, |lane| copy.ages[lane] > but),
                Copies::WaitForAll => mask,
            };
            if done != 0 {
                self.land(copy, done)?;
                copy.lanes &= !done;
            }
        }
        copies.retain(|copy| copy.lanes != 0);
        self.warp.copies = copies;
        Ok(())
    }

    /// Holds back a relaxed write to global memory that nothing waits for, if the toss says so.
    pub(super) fn holds_back(&mut self, op: &Op, request: &Request<'_>, active: LaneMask) -> bool {
        let access = request.access;
        let is_relaxed =
            request.writes() && matches!(access.order, Order::Relaxed | Order::Volatile);
        if !is_relaxed || self.warp.late.is_some() || self.world.napper.is_some() {
            return false;
        }
        let (liveness, next) = (self.kernel.liveness(self.frame().function), self.group.pc + 1);
        let addresses = self.addresses(access.address, windows::start(access.space));
        let is_global = |lane: usize| windows::space_of(addresses[lane]) == Space::Global;
        let holds = !request.dst.iter().any(|&row| liveness.matters(next, row))
            && lanes(active).all(is_global)
            && self.world.rng.bool();
        if holds {
            let places = lanes(active)
                .map(|lane| addresses[lane])
                .map(|at| at..at.saturating_add(access.size() as u64))
                .collect();
            self.warp.late = Some(Box::new((self.keep(op, active), places)));
        }
        holds
    }

    /// Comes before each instruction, but for arithmetic, while a write is held back. Lands that if
    /// the instruction must follow it. Returns a pause if the warp first sleeps.
    pub(super) fn catch_up(&mut self, op: &Op, active: LaneMask) -> Result<Option<Next>, Error> {
        let Some(mut held) = self.warp.late.take() else { return Ok(None) };
        let (late, places) = &mut *held;
        let must_follow = match op {
            _ if let Some(request) = Request::of(op) => {
                let access = request.access;
                let addresses = self.addresses(access.address, windows::start(access.space));
                let is_near = |lane: usize| {
                    let (start, size) = (addresses[lane], access.size() as u64);
                    places.iter().any(|at| start < at.end && at.start < start.saturating_add(size))
                };
                let follows = kernel::releases(access.order)
                    || kernel::acquires(access.order)
                    || lanes(active).any(is_near);
                late.is_overtaken |= !follows && request.writes() && access.order != Order::Weak;
                follows
            }
            Op::Branch { target } => {
                *target <= self.group.pc && (self.group.polled || self.is_overdue())
            }
            Op::Special { .. }
            | Op::ToGeneric { .. }
            | Op::FromGeneric { .. }
            | Op::IsSpace { .. } => false,
            Op::Alu(_) | Op::ActiveMask { .. } | Op::Shuffle { .. } | Op::Vote { .. } => false,
            _ => true,
        };
        let is_probing = matches!(self.pace, Pace::Probing);
        if !must_follow && !is_probing {
            self.warp.late = Some(held);
        } else if std::mem::take(&mut late.is_overtaken)
            && !is_probing
            && self.world.napper.is_none()
        {
            self.world.napper =
                Some((self.warp.first_thread, NAPS[self.world.rng.usize(..NAPS.len())]));
            self.warp.late = Some(held);
            return Ok(Some(Next::Pause));
        } else {
            self.land(late, late.lanes)?;
        }
        Ok(None)
    }
}
