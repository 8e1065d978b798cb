//! Shuffles, votes, matches, reductions and `bar.warp.sync`.
//!
//! Lanes meet by their mask and the kind of operation, not by its instruction, so they may come
//! from different branches and even different functions.

use std::mem::discriminant;

use super::frame::Taint;
use super::slice::{Next, Slice};
use super::warp::{Group, State};
use crate::FindingKind;
use crate::model::Clock;
use crate::ptx::alu::{read_modify_write, shuffle_source};
use crate::ptx::isa::{LaneMask, Registers, Row, WARP_SIZE, lanes, mask_where};
use crate::ptx::program::{Op, VoteMode};
use crate::report::Complaint;

/// What each lane brings.
struct Inputs {
    /// The lanes that it names and that have not exited.
    members: [LaneMask; WARP_SIZE],
    values: Row,
    predicates: LaneMask,
    taint: Taint,
    /// The lanes that it names, exited or not.
    named: [LaneMask; WARP_SIZE],
}

fn is_alike(a: &Op, b: &Op) -> bool {
    match (a, b) {
        (Op::Shuffle { mode: a, .. }, Op::Shuffle { mode: b, .. }) => a == b,
        (Op::Vote { mode: a, .. }, Op::Vote { mode: b, .. }) => a == b,
        (Op::Match { all: a, ty: s, .. }, Op::Match { all: b, ty: t, .. }) => (a, s) == (b, t),
        (Op::Redux { op: a, ty: s, .. }, Op::Redux { op: b, ty: t, .. }) => (a, s) == (b, t),
        _ => discriminant(a) == discriminant(b),
    }
}

impl Slice<'_> {
    pub(super) fn collective(&mut self, op: &Op, active: LaneMask) -> Next {
        let group = Group { lanes: active, ..self.group };
        let mut inputs = Inputs::default();
        let outsiders = self.gather(&mut inputs, op, &group);
        if outsiders != 0 {
            self.complain(FindingKind::Barrier, outsiders, || {
                Complaint::new(
                    "a thread executes a warp operation whose mask leaves it out",
                    "PTX leaves the result undefined",
                    "name every lane that executes it in the mask",
                )
            });
        }
        if inputs.members.iter().fold(0, |all, members| all | members) & !active == 0 {
            self.scatter(&inputs, op, &group);
            self.order_members(&inputs, op, active);
            return self.advance();
        }
        self.split_off_inactive(active);
        self.warp.groups.push(Group { state: State::AtCollective, ..self.group });
        self.group.lanes = 0;
        self.resume_collectives();
        Next::Regroup
    }

    /// Completes each operation at which all the lanes of its mask now wait.
    pub(super) fn resume_collectives(&mut self) {
        let kernel = self.kernel;
        let waiting = self.warp.groups.iter().filter(|group| group.state == State::AtCollective);
        let waiting: Vec<_> =
            waiting.map(|group| (*group, &self.warp.instruction(group, kernel).op)).collect();
        if waiting.is_empty() {
            return;
        }
        let mut inputs = Inputs::default();
        for (group, op) in &waiting {
            self.gather(&mut inputs, op, group);
        }

        let mut done = 0;
        for (group, op) in &waiting {
            let alike: LaneMask =
                waiting.iter().filter(|(_, other)| is_alike(op, other)).map(|(g, _)| g.lanes).sum();
            let complete = mask_where(group.lanes, |lane| {
                let members = inputs.members[lane];
                members & !alike == 0
                    && lanes(members).all(|other| inputs.members[other] == members)
            });
            if complete != 0 {
                let group = Group { lanes: complete, ..*group };
                self.scatter(&inputs, op, &group);
                self.order_members(&inputs, op, complete & !done);
                self.warp.groups.push(group.resumed());
                done |= lanes(complete).fold(0, |all, lane| all | inputs.members[lane]);
            }
        }
        self.warp.groups.retain_mut(|group| {
            if group.state == State::AtCollective {
                group.lanes &= !done;
            }
            group.lanes != 0
        });
    }

    /// Reads a group's operands. Returns the lanes that their own masks leave out.
    fn gather(&mut self, inputs: &mut Inputs, op: &Op, group: &Group) -> LaneMask {
        let (members, value) = match *op {
            Op::WarpSync { members } => (Some(members), None),
            Op::Shuffle { members, value, .. } => (members, Some(value)),
            Op::Vote { members, .. } => (members, None),
            Op::Match { members, value, .. } | Op::Redux { members, value, .. } => {
                (Some(members), Some(value))
            }
            _ => (None, None),
        };
        let (live, frame) = (self.warp.live, &mut self.warp.frames[group.frame]);
        if let Some(value) = value {
            inputs.taint = inputs.taint.or(frame.taint(value).within(group.lanes));
        }
        let registers = frame.registers(self.kernel);
        if let Some(row) = value.map(|value| registers.row(value)) {
            lanes(group.lanes).for_each(|lane| inputs.values[lane] = row[lane]);
        }
        if let Op::Vote { predicate, .. } = *op {
            inputs.predicates |= registers.predicate(predicate) & group.lanes;
        }
        let masks = members.map(|members| registers.row(members));
        let mut outsiders = 0;
        for lane in lanes(group.lanes) {
            let mask = masks.map_or(group.lanes, |masks| masks[lane] as LaneMask);
            inputs.named[lane] = mask;
            outsiders |= 1 << lane & !mask;
            inputs.members[lane] = if mask >> lane & 1 == 0 { 1 << lane } else { mask & live };
        }
        outsiders
    }

    /// Writes a group's results.
    fn scatter(&mut self, inputs: &Inputs, op: &Op, group: &Group) {
        let frame = &mut self.warp.frames[group.frame];
        let from = inputs.compute(op, group.lanes, &mut frame.registers(self.kernel));
        let is_shuffle = matches!(op, Op::Shuffle { .. });
        if let Op::Shuffle { dst, .. } = *op {
            let tainted = mask_where(group.lanes, |lane| inputs.taint.lanes >> from[lane] & 1 != 0);
            let absent =
                mask_where(group.lanes, |lane| inputs.members[lane] >> from[lane] & 1 == 0);
            let mut taint = Taint { lanes: tainted, ..inputs.taint };
            if absent != 0 {
                let origin = self.warp.site(group, self.kernel, &mut self.world.reporter);
                taint = taint.or(Taint { lanes: absent, origin });
            }
            self.warp.frames[group.frame].set_taint(dst, group.lanes, taint);
            if let Some(solo) = &mut self.world.solo
                && absent == 0
                && self.kernel.acquires()
            {
                let source = 1 << from[group.lanes.trailing_zeros() as usize];
                for (from, to) in
                    self.warp.points(source & !group.lanes).zip(self.warp.points(group.lanes))
                {
                    solo.graph.pass_on(from, (to.0, to.1 + 1));
                }
            }
            if !self.warp.clocks.is_plain() {
                // Cooperative groups' wide tiles pass an acquire on so.
                let time = self.tick();
                lanes(group.lanes & !absent)
                    .for_each(|lane| self.warp.clocks.pass_on(from[lane].into(), lane, time));
            }
        }
        if self.world.solo.is_some() {
            let lane = group.lanes.trailing_zeros() as usize;
            let taken = if is_shuffle { 1 << from[lane] } else { LaneMask::MAX };
            self.take_offers(op, group, taken & inputs.members[lane]);
        }
    }

    /// Orders the memory accesses of each mask that a lane of `complete` names, if `op` does that.
    fn order_members(&mut self, inputs: &Inputs, op: &Op, mut complete: LaneMask) {
        if !matches!(op, Op::WarpSync { .. }) {
            return;
        }
        if let Some(solo) = &mut self.world.solo
            && let Some(lane) = lanes(complete).next()
        {
            let (members, exited) = (inputs.members[lane], inputs.named[lane] & !self.warp.live);
            solo.meet(self.warp.points(members | exited).collect(), self.warp.points(members));
        }
        if !self.world.config.races || self.grid.is_lockstep() {
            return;
        }
        let (published_at, joined_at) = (self.tick(), self.tick());
        while let Some(lane) = lanes(complete).next() {
            let (members, live) = (inputs.members[lane], self.warp.live);
            let mut clock = Clock::default();
            self.warp.clocks.publish(members | !live, published_at, &mut clock);
            self.warp.clocks.adopt(members, live, &clock, joined_at);
            complete &= !members;
        }
    }
}

impl Default for Inputs {
    fn default() -> Self {
        Self {
            members: [0; _],
            values: [0; _],
            predicates: 0,
            taint: Taint::default(),
            named: [0; _],
        }
    }
}

impl Inputs {
    /// Returns the lane that each took its value from, in a shuffle.
    fn compute(&self, op: &Op, active: LaneMask, registers: &mut Registers<'_>) -> [u8; WARP_SIZE] {
        let (mut out, mut sources) = ([0; WARP_SIZE], [0; WARP_SIZE]);
        let (dst, flag, flags) = match *op {
            Op::Shuffle { mode, dst, in_range, lane: from, clamp, .. } => {
                let (from, clamp) = (registers.row(from), registers.row(clamp));
                let mut flags = 0;
                for lane in lanes(active) {
                    let (source, is_in_range) = shuffle_source(mode, lane, from[lane], clamp[lane]);
                    out[lane] = self.values[source];
                    flags |= LaneMask::from(is_in_range) << lane;
                    sources[lane] = source as u8;
                }
                (Some(dst), in_range, flags)
            }
            Op::Vote { mode: VoteMode::Ballot, dst, .. } => {
                out = self.members.map(|members| (members & self.predicates).into());
                (Some(dst), None, 0)
            }
            Op::Vote { mode, dst, .. } => {
                let holds = |lane: usize| {
                    let (members, ayes) =
                        (self.members[lane], self.members[lane] & self.predicates);
                    match mode {
                        VoteMode::All => ayes == members,
                        VoteMode::Uniform => ayes == members || ayes == 0,
                        VoteMode::Any | VoteMode::Ballot => ayes != 0,
                    }
                };
                (None, Some(dst), mask_where(active, holds))
            }
            Op::Match { all, ty, dst, all_equal, .. } => {
                let value = |lane: usize| ty.truncate(self.values[lane]);
                let mut flags = 0;
                for lane in lanes(active) {
                    let same = mask_where(self.members[lane], |other| value(other) == value(lane));
                    let is_whole = same == self.members[lane];
                    out[lane] = if all && !is_whole { 0 } else { same.into() };
                    flags |= LaneMask::from(is_whole) << lane;
                }
                (Some(dst), all_equal, flags)
            }
            Op::Redux { op, ty, dst, .. } => {
                let mut left = active;
                while let Some(lane) = lanes(left).next() {
                    let values = lanes(self.members[lane]).map(|other| self.values[other]);
                    let total = values.reduce(|a, b| read_modify_write(op, ty, false, a, b));
                    let same = mask_where(left, |other| self.members[other] == self.members[lane]);
                    lanes(same).for_each(|other| out[other] = total.unwrap_or_default());
                    left &= !same;
                }
                (Some(dst), None, 0)
            }
            _ => (None, None, 0),
        };
        if let Some(dst) = dst {
            registers.write(dst, active, &out);
        }
        if let Some(flag) = flag {
            registers.write_predicate(flag, active, flags);
        }
        sources
    }
}
