//! `mbarrier`, which `cuda::barrier` uses in shared memory, built from atomics.
//!
//! The object is opaque, so its layout is ours: the count that a phase expects in the top bits, and
//! below them all arrivals so far. The phase is their quotient. An arrival is then one releasing
//! add, and a wait is an acquiring load. Transaction counts belong to bulk copies, and are refused.

use super::{Decoder, Result};
use crate::ptx::alu::{Mode, bits, convert, integer, predicate};
use crate::ptx::isa::{AtomicOp, Order, Reg, Scope, Src, Type};
use crate::ptx::program::{Access, Atomic, Op, Rows};
use crate::ptx::syntax::Operand;

const ARRIVAL_BITS: u64 = 44;

impl Decoder<'_> {
    pub(super) fn mbarrier(&mut self) -> Result<()> {
        self.require("`mbarrier`", 80, 70)?;
        self.expect("b64")?;
        if self.take("init") {
            let [address, count] = self.operands()?;
            let sources = [self.source(count, Type::U32)?, self.number(ARRIVAL_BITS)];
            let state = self.compute(bits::shl, Type::B64, &sources)?;
            let access = self.barrier_access(address, Order::Weak)?;
            self.emit(Op::Store { access, src: Rows::from_elem(state, 1) })
        } else if self.take("inval") {
            let [address] = self.operands()?;
            self.barrier_access(address, Order::Weak).map(drop)
        } else if self.take("arrive") {
            self.take("noComplete");
            let count = match self.current.operands.len() {
                3 => self.last_operand().and_then(|count| self.source(count, Type::U32))?,
                _ => self.number(1),
            };
            let [state, address] = self.operands()?;
            let state = self.destination(state, Type::B64)?;
            self.arrive(Rows::from_elem(state, 1), address, count)
        } else if self.take_any(&["test_wait", "try_wait"]) {
            self.test_phase()
        } else {
            Err(self.unknown_instruction())
        }
    }

    /// `cp.async.mbarrier.arrive`. The copies are done, so only `.noinc` changes the count.
    pub(super) fn arrive_after_copies(&mut self) -> Result<()> {
        self.expect("arrive")?;
        self.expect("b64")?;
        let count = self.take("noinc").into();
        let ([address], count) = (self.operands()?, self.number(count));
        self.arrive(Rows::new(), address, count)
    }

    fn barrier_access(&mut self, address: &Operand<'_>, mut order: Order) -> Result<Access> {
        if order != Order::Weak {
            let named = if order == Order::Release { "release" } else { "acquire" };
            order = self.pick(&[(named, order), ("relaxed", Order::Relaxed)]).unwrap_or(order);
        }
        let (scope, space) = (self.take_scope()?.unwrap_or(Scope::Cta), self.take_space()?);
        let (address, space) = self.address(address, space)?;
        Ok(Access { order, scope, ..Access::weak(address, space, Type::U64) })
    }

    fn arrive(&mut self, dst: Rows<Reg>, address: &Operand<'_>, count: Src) -> Result<()> {
        let access = self.barrier_access(address, Order::Release)?;
        let count = self.compute(convert::integer, Type::U32, &[count])?;
        let (op, operand) = (AtomicOp::Add, Rows::from_elem(count, 1));
        self.emit(Op::Atomic(Box::new(Atomic { access, op, dst, operand, expected: Rows::new() })))
    }

    fn test_phase(&mut self) -> Result<()> {
        let by_parity = self.take("parity");
        if self.current.operands.len() == 4 {
            // How long `try_wait` may suspend the thread.
            self.last_operand().and_then(|limit| self.source(limit, Type::U32))?;
        }
        let [done, address, awaited] = self.operands()?;
        let (done, state) =
            (self.destination(done, Type::Pred)?, self.new_registers(Type::B64, 1)?);
        let access = self.barrier_access(address, Order::Acquire)?;
        self.emit(Op::Load { access, dst: Rows::from_elem(state, 1) })?;
        let phase = self.phase(state.into())?;
        let sources = if by_parity {
            let sources = [phase, self.source(awaited, Type::U32)?];
            let sources = [self.compute(bits::xor, Type::B64, &sources)?, self.number(1)];
            [self.compute(bits::and, Type::B64, &sources)?, self.number(0)]
        } else {
            let awaited = self.source(awaited, Type::B64)?;
            [phase, self.phase(awaited)?]
        };
        let mode = Mode { variant: predicate::GREATER, ..Type::U64.into() };
        self.emit_alu(predicate::compare_integers(mode.ty), mode, done, &sources)
    }

    fn phase(&mut self, state: Src) -> Result<Src> {
        let (mask, shift) = (self.number((1 << ARRIVAL_BITS) - 1), self.number(ARRIVAL_BITS));
        let arrivals = self.compute(bits::and, Type::B64, &[state, mask])?;
        let expected = self.compute(bits::shr, Type::B64, &[state, shift])?;
        self.compute(integer::div, Type::U64, &[arrivals, expected])
    }
}
