//! Loads, stores, fences and asynchronous copies.

use super::operands::Fit;
use super::{Decoder, Result};
use crate::ptx::alu::bits;
use crate::ptx::isa::{Order, Reg, Scope, Space, Src, Type};
use crate::ptx::program::{Access, Address, Copies, Op, Rows};
use crate::ptx::syntax::{Literal, Operand};

const LOAD_CACHING: [&str; 5] = ["ca", "cg", "cs", "lu", "cv"];
const STORE_CACHING: [&str; 4] = ["wb", "cg", "cs", "wt"];
#[rustfmt::skip]
const CACHE_HINTS: [&str; 11] = [
    "L1::evict_normal", "L1::evict_unchanged", "L1::evict_first", "L1::evict_last", "L1::no_allocate",
    "L2::evict_normal", "L2::evict_first", "L2::evict_last", "L2::64B", "L2::128B", "L2::256B",
];

impl Decoder<'_> {
    pub(super) fn take_space(&mut self) -> Result<Space> {
        if self.take("shared::cluster") {
            return self.require("`.shared::cluster`", 90, 78).map(|()| Space::SharedCluster);
        }
        if self.take("shared::cta") {
            return self.require("`.shared::cta`", 0, 78).map(|()| Space::Shared);
        }
        let space = self.pick(&[
            ("global", Space::Global),
            ("shared", Space::Shared),
            ("local", Space::Local),
            ("const", Space::Const),
            ("param", Space::Param),
            ("param::entry", Space::Param),
            ("param::func", Space::Param),
        ]);
        Ok(space.unwrap_or(Space::Generic))
    }

    pub(super) fn take_scope(&mut self) -> Result<Option<Scope>> {
        if self.take("cluster") {
            return self.require("`.cluster`", 90, 78).map(|()| Some(Scope::Cluster));
        }
        Ok(self.pick(&[("cta", Scope::Cta), ("gpu", Scope::Gpu), ("sys", Scope::Sys)]))
    }

    fn needed_scope(&mut self) -> Result<Scope> {
        self.take_scope()?.ok_or_else(|| self.missing(["cta", "cluster", "gpu", "sys"]))
    }

    pub(super) fn take_order(&mut self, allowed: &[(&str, Order)]) -> Result<Option<Order>> {
        let order = self.pick(allowed);
        order.map_or(Ok(()), |_| self.require("a memory order", 70, 60)).map(|()| order)
    }

    /// Drops the modifiers and the operand that only tune caches.
    pub(super) fn drop_cache_hints(&mut self) -> Result<()> {
        while self.take_any(&CACHE_HINTS) {}
        if self.take("L2::cache_hint") {
            let policy = self.last_operand()?;
            self.source(policy, Type::B64)?;
        }
        Ok(())
    }

    /// The modifiers of `ld` or `st`, whose own order is `ordered`. The address is left to fill in.
    fn access(&mut self, ordered: (&str, Order), caching: &[&str]) -> Result<Access> {
        let (space, elements, ty) =
            (self.take_space()?, self.take_elements(), self.take_any_type()?);
        let mut access = Access { elements, ..Access::weak(self.no_address(), space, ty) };
        let is_mmio = self.take("mmio");
        if let Some(order) = self.take_order(&[("relaxed", Order::Relaxed), ordered])? {
            (access.order, access.scope) = (order, self.needed_scope()?);
        } else if self.take("volatile") {
            access.order = Order::Volatile;
        } else {
            self.take("weak");
            self.take_any(caching);
        }
        self.drop_cache_hints()?;

        if is_mmio && (access.order, access.scope) != (Order::Relaxed, Scope::Sys) {
            return Err(self.invalid("`.mmio` needs `.relaxed.sys`"));
        }
        let is_shared_or_global = !matches!(space, Space::Local | Space::Const | Space::Param);
        if !is_shared_or_global && !matches!(access.order, Order::Weak | Order::Volatile) {
            return Err(self.invalid("a memory order applies only to global and shared memory"));
        }
        if ty == Type::Pred || access.size() > 32 || ty == Type::B128 && elements > 1 {
            return Err(self.wrong_type(ty));
        }
        if access.size() > 16 {
            self.require("a 256-bit access", 100, 88)?;
        }
        if ty == Type::B128 {
            let is_system = access.scope == Scope::Sys
                && !matches!(access.order, Order::Weak | Order::Volatile);
            self.require("`.b128`", 70, if is_system { 84 } else { 83 })?;
        }
        Ok(access)
    }

    fn no_address(&mut self) -> Address {
        Address { base: self.number(0), offset: 0, mask: 0 }
    }

    pub(super) fn load(&mut self, is_uniform: bool) -> Result<()> {
        let mut access = self.access(("acquire", Order::Acquire), &LOAD_CACHING)?;
        let may_be_non_coherent = access.space == Space::Global && access.order == Order::Weak;
        access.non_coherent = is_uniform || may_be_non_coherent && self.take("nc");
        let [dst, address] = self.operands()?;
        let dst = self.destinations(dst, access.ty, access.elements, Fit::OrWider)?;
        if access.space == Space::Param
            && let Some(fields) = self.parameter_fields(address, access.ty, dst.len())?
        {
            return fields
                .into_iter()
                .zip(dst)
                .try_for_each(|(field, dst)| self.read_field(field, dst));
        }
        (access.address, access.space) = self.address(address, access.space)?;
        self.emit(Op::Load { access, dst })
    }

    pub(super) fn store(&mut self) -> Result<()> {
        let mut access = self.access(("release", Order::Release), &STORE_CACHING)?;
        self.no_more_modifiers()?;
        let [address, src] = self.operands()?;
        let src = self.sources(src, access.ty, access.elements, Fit::OrWider)?;
        if access.space == Space::Param
            && let Some(fields) = self.parameter_fields(address, access.ty, src.len())?
        {
            return fields
                .into_iter()
                .zip(src)
                .try_for_each(|(field, src)| self.write_field(field, src));
        }
        (access.address, access.space) = self.address(address, access.space)?;
        if matches!(access.space, Space::Const | Space::Param) {
            return Err(self.invalid("constant memory and a kernel's parameters are read-only"));
        }
        self.emit(Op::Store { access, src })
    }

    pub(super) fn fence(&mut self) -> Result<()> {
        self.require("`fence`", 70, 60)?;
        if self.take("proxy") {
            return self.proxy_fence();
        }
        let orders = [
            ("sc", Order::SeqCst),
            ("acq_rel", Order::AcqRel),
            ("acquire", Order::Acquire),
            ("release", Order::Release),
        ];
        let (order, scope) = (self.pick(&orders).unwrap_or(Order::AcqRel), self.needed_scope()?);
        // A fence for some accesses only is taken as one for all, which can only hide a race.
        if self.take_any(&[
            "mbarrier_init",
            "sync_restrict::shared::cta",
            "sync_restrict::shared::cluster",
        ]) {
            self.require("a restricted fence", 90, 80)?;
        } else if matches!(order, Order::Acquire | Order::Release) {
            // Below sm_90 ptxas takes these, but writes an illegal instruction.
            self.require("a one-way fence", 90, 86)?;
        }
        let [] = self.operands()?;
        self.emit(Op::Fence { order, scope })
    }

    pub(super) fn membar(&mut self) -> Result<()> {
        if self.take("proxy") {
            return self.proxy_fence();
        }
        let scope = self.choose(&[("cta", Scope::Cta), ("gl", Scope::Gpu), ("sys", Scope::Sys)])?;
        let [] = self.operands()?;
        self.emit(Op::Fence { order: Order::SeqCst, scope })
    }

    /// Every simulated access goes through one proxy, so there is nothing to order.
    fn proxy_fence(&mut self) -> Result<()> {
        self.choose(&[("alias", ()), ("async", ())])?;
        self.take_space()?;
        self.operands().map(|[]| ())
    }

    /// Instructions that tune caches or scheduling, and change no value.
    pub(super) fn hint(&mut self, opcode: &str) -> Result<()> {
        const KNOWN: [&str; 13] = [
            "L1",
            "L2",
            "L2::evict_unchanged",
            "fractional",
            "range",
            "cvt",
            "b64",
            "u32",
            "mask",
            "inc",
            "dec",
            "sync",
            "aligned",
        ];
        self.take_space()?;
        while self.take_any(&KNOWN) || self.take_any(&CACHE_HINTS) {}
        if let ("createpolicy", [policy, ..]) = (opcode, self.current.operands) {
            let (policy, zero) = (self.destination(policy, Type::B64)?, self.number(0));
            self.emit_alu(bits::mov, Type::B64, policy, &[zero])?;
        }
        Ok(())
    }

    /// `cp.async` is a load, and a store that is not over until it is waited for.
    pub(super) fn async_copy(&mut self) -> Result<()> {
        self.expect("async")?;
        self.require("`cp.async`", 80, 70)?;
        if let Some(step) =
            self.pick(&[("commit_group", Copies::Commit), ("wait_all", Copies::WaitForAll)])
        {
            return self.emit(Op::Copies(step));
        }
        if self.take("wait_group") {
            let [Operand::Literal(Literal::Signed(but @ 0..))] = self.operands()? else {
                return Err(self.invalid("a count of groups is needed"));
            };
            return self.emit(Op::Copies(Copies::WaitForGroups {
                but: u16::try_from(*but).unwrap_or(u16::MAX),
            }));
        }
        if self.take("mbarrier") {
            self.emit(Op::Copies(Copies::WaitForAll))?;
            return self.arrive_after_copies();
        }
        self.choose(&[("ca", ()), ("cg", ())])?;
        self.choose(&[("shared", ()), ("shared::cta", ())])?;
        self.expect("global")?;
        self.drop_cache_hints()?;
        let (to, from, size, read) = match self.current.operands {
            [to, from, Operand::Literal(Literal::Signed(size @ (4 | 8 | 16))), read @ ..]
                if read.len() < 2 =>
            {
                (to, from, *size, read.first())
            }
            _ => return Err(self.invalid("two addresses and a size of 4, 8 or 16 are needed")),
        };
        let elements = size as u8 / 4;
        let first = self.new_registers(Type::B32, elements.into())?;
        let words: Rows<Reg> = (first.0..).take(elements.into()).map(Reg).collect();
        let whole =
            |(address, space)| Access { elements, ..Access::weak(address, space, Type::B32) };
        let source = whole(self.address(from, Space::Global)?);
        match read {
            Some(read) if !matches!(read, Operand::Literal(Literal::Signed(n)) if *n == size) => {
                self.load_prefix(source, read, &words)?;
            }
            _ => self.emit(Op::Load { access: source, dst: words.clone() })?,
        }
        let access = Access { is_async: true, ..whole(self.address(to, Space::Shared)?) };
        self.emit(Op::Store { access, src: words.into_iter().map(Src::from).collect() })
    }

    /// Loads the first `length` bytes of `source` into `words`, and fills the rest with zeros.
    fn load_prefix(&mut self, source: Access, length: &Operand<'_>, words: &[Reg]) -> Result<()> {
        let (zero, eight, guard) = (self.number(0), self.number(8), self.current.guard);
        let length = self.source(length, Type::U32)?;
        for (&word, start) in words.iter().zip((0..).step_by(4)) {
            self.emit_alu(bits::mov, Type::B32, word, &[zero])?;
            for byte in 0..4 {
                let index = self.number(start + byte);
                let is_read = self.less_than(Type::U32, index, length)?;
                self.narrow_guard(is_read)?;
                let mut access = Access::weak(source.address, source.space, Type::U8);
                access.address.offset = access.address.offset.wrapping_add_unsigned(start + byte);
                let (value, position) = (self.new_registers(Type::B32, 1)?, self.number(8 * byte));
                self.emit(Op::Load { access, dst: Rows::from_elem(value, 1) })?;
                self.emit_alu(
                    bits::bfi,
                    Type::B32,
                    word,
                    &[value.into(), word.into(), position, eight],
                )?;
                self.current.guard = guard;
            }
        }
        Ok(())
    }
}
