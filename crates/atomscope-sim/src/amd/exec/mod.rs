//! Executing one wave for a while.

mod access;
mod complaint;
mod lanes;
mod scalar;
mod vector;
mod wave;

pub(super) use complaint::{Complaint, Lanes};
use rustc_hash::FxHashSet;
pub(super) use wave::{LEFTOVER, Wave};

use super::alu::Type;
use super::dispatch::Dispatch;
use super::memory::Memory;
use super::program::{Control, Op};
use crate::{Counters, FindingKind};

/// The most instructions in one turn.
const TURN_STEPS: u32 = 1024;

/// What all waves share.
#[derive(Debug)]
pub(super) struct World {
    pub memory: Memory,
    pub counters: Counters,
    pub random: fastrand::Rng,
    /// What has been found in this turn, and did not end it.
    pub complaints: Vec<Complaint>,
    /// The address of each instruction that has had such a complaint.
    pub blamed: FxHashSet<u64>,
}

/// When a turn ends, if the wave does not stop first.
#[derive(Clone, Copy, Debug)]
pub(super) enum Pace {
    /// After this many accesses to memory, or at a sleep.
    Accesses(u32),
    /// At the first jump backwards.
    OneLoop,
}

/// Why a turn ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stop {
    Yielded,
    AtBarrier,
    Ended,
}

type Outcome<T = ()> = Result<T, Box<Complaint>>;

pub(super) struct Turn<'a> {
    pub wave: &'a mut Wave,
    pub shared: &'a mut [u8],
    pub dispatch: &'a Dispatch,
    pub world: &'a mut World,
}

impl Turn<'_> {
    pub(super) fn run(&mut self, mut pace: Pace) -> Outcome<Stop> {
        let instructions = &self.dispatch.module.program.instructions;
        for _ in 0..TURN_STEPS {
            let Some(instruction) = instructions.get(self.wave.next) else {
                return Err(self.astray("past the last instruction".into()));
            };
            self.wave.at = self.wave.next;
            self.wave.next += 1;
            self.wave.reserve(instruction.registers.into());
            self.world.counters.steps += 1;
            self.world.counters.instructions += u64::from(self.wave.active().count_ones());
            match instruction.op {
                Op::Nothing => {}
                Op::Control(control) => {
                    if let Some(stop) = self.control(control, pace)? {
                        return Ok(stop);
                    }
                }
                Op::Scalar(ref scalar) => self.wave.scalar(scalar),
                Op::ScalarLoad { to, words, base, offset, added } => {
                    self.scalar_load(to, words, base, offset, added)?;
                }
                Op::Clock { to } => {
                    // A wave that waits for the clock is not stuck.
                    self.world.counters.changes += 1;
                    self.wave.set(to, Type::U64, self.world.counters.steps);
                }
                Op::MoveRelative { to, from, words, is_source_relative } => {
                    self.wave.move_relative(to, from, words, is_source_relative);
                }
                Op::IndexRegisters { index, operands } => {
                    self.wave.index_registers(index, operands)
                }
                Op::Vector(ref vector) => self.wave.vector(vector),
                Op::Pair(ref pair) => self.wave.vector_pair(pair),
                Op::ReadLane { to, from, lane } => self.wave.read_lane(to, from, lane),
                Op::WriteLane { to, from, lane } => self.wave.write_lane(to, from, lane),
                Op::Permute { to, from, route } => self.permute(to, from, route),
                Op::WarpMark => self.meet_warp(),
                Op::Access(ref access) => {
                    self.access(access)?;
                    match &mut pace {
                        Pace::Accesses(0 | 1) => break,
                        Pace::Accesses(left) => *left -= 1,
                        Pace::OneLoop => {}
                    }
                }
            }
        }
        Ok(Stop::Yielded)
    }

    fn control(&mut self, control: Control, pace: Pace) -> Outcome<Option<Stop>> {
        let module = &self.dispatch.module;
        match control {
            Control::Branch { when, target } => {
                if when.is_none_or(|(test, wanted)| (self.wave.uniform(test) == 1) == wanted) {
                    self.wave.next = target as usize;
                }
            }
            Control::Link { save, jump } => {
                let target = jump.map(|pair| self.wave.pair(pair));
                if let Some(pair) = save {
                    self.wave.set(pair, Type::U64, self.address() + 4);
                }
                if let Some(target) = target {
                    let index = module.program.index_at(target.wrapping_sub(module.base));
                    self.wave.next = index.ok_or_else(|| self.astray(format!("to {target:#x}")))?;
                }
            }
            Control::Barrier => {
                self.meet_barrier();
                return Ok(Some(Stop::AtBarrier));
            }
            Control::Sleep => return Ok(matches!(pace, Pace::Accesses(_)).then_some(Stop::Yielded)),
            Control::Trap => {
                let message = "the kernel trapped, as a panic or a failed assertion does";
                let complaint = self.complaint(FindingKind::Trap, "trap", message.into());
                return Err(complaint.mend("run it on the host, which prints a panic's message"));
            }
            Control::End => return Ok(Some(Stop::Ended)),
        }
        let has_looped = matches!(pace, Pace::OneLoop) && self.wave.next <= self.wave.at;
        Ok(has_looped.then_some(Stop::Yielded))
    }

    /// The address of the instruction being executed.
    fn address(&self) -> u64 {
        let module = &self.dispatch.module;
        module.base + u64::from(module.program.instructions[self.wave.at].offset)
    }

    /// A complaint about this instruction and its first active lane.
    fn complaint(&self, kind: FindingKind, action: &str, message: String) -> Box<Complaint> {
        Complaint::new(kind, message).at(action, self.wave.at, self.wave.first_active())
    }

    fn astray(&self, whither: String) -> Box<Complaint> {
        let message = format!("a jump {whither}, where there is no code");
        self.complaint(FindingKind::OutOfBounds, "jump", message)
    }
}
