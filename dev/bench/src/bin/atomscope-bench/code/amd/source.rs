//! The same kernels in Rust and in HIP C++: each thread makes one call on a cell of its own.
//!
//! LLVM drops a wait for which nothing is under way, and on most architectures a release is only a
//! wait. So a thread first writes to global and to shared memory, or it would not show.

use anyhow::{Result, anyhow};
use atomscope::emit::{Op, Operation, Scope, Space, Type};
use atomscope_testkit::clang;
use atomscope_testkit::device::{Gfx, Scratch};

use crate::code::cell::Cell;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Call {
    pub(super) cell: Cell,
    pub(super) space: Space,
    /// It leaves those two writes out.
    pub(super) is_bare: bool,
}

impl Call {
    pub(super) fn new(cell: Cell, space: Space) -> Self {
        Self { cell, space, is_bare: false }
    }

    /// The call of this order, scope and space that is one instruction everywhere.
    pub(super) fn plain(self) -> Self {
        Self::new(Cell { operation: Operation::Swap, ty: Type::U32, ..self.cell }, self.space)
    }

    pub(super) fn entry(self) -> String {
        let bare = if self.is_bare { " bare" } else { "" };
        format!("{} {}{bare}", self.space, self.cell).replace(' ', "_")
    }

    fn rust(self) -> String {
        let Self { cell, space, is_bare } = self;
        let (entry, ty, word) = (self.entry(), cell.rust_type(), cell.word());
        let call = match cell.operation {
            Operation::Fence => format!("fence({:?}, {:?})", cell.order, cell.scope),
            _ => cell.rust(),
        };
        let keep = if cell.operation.returns() { "*io.add(t) = bits" } else { "" };
        let cells =
            if space == Space::Shared { "atomscope_amd::dynamic_shared()" } else { "cells" };
        let publish = if is_bare { "" } else { "publish(io, t, word);" };
        format!(
            "#[unsafe(no_mangle)] pub unsafe extern \"gpu-kernel\" fn \
             {entry}(cells: *mut {ty}, io: *mut {word}, other: {word}) {{
                let t = core::arch::amdgpu::workitem_id_x() as usize;
                let p = <Atomic<{ty}, {space:?}>>::from_ptr({cells}.cast::<{ty}>().add(t));
                let word = *io.add(t);
                let (v, c): ({ty}, {ty}) = (bits(word), bits(other));
                {publish}
                {keep}({call});
            }}"
        )
    }

    /// clang's built-in, if it has one. One that only moves bits takes their word.
    pub(super) fn built_in(self) -> Option<String> {
        let Cell { operation, ty, order, scope } = self.cell;
        let scope = match scope {
            Scope::Block => "WRKGRP",
            Scope::Cluster => "CLUSTR",
            Scope::Device => "DEVICE",
            Scope::System => "SYSTEM",
            _ => return None,
        };
        let how = format!("__ATOMIC_{}", order.name().to_uppercase());
        let with =
            |call: &str| Some(format!("__scoped_atomic_{call}{how}, __MEMORY_SCOPE_{scope})"));
        let is_integer = Operation::Op(Op::Shl).applies_to(ty);
        let is_float = matches!(ty, Type::F16 | Type::Bf16 | Type::F32 | Type::F64);
        let (name, operand) = match (operation, operation.op()) {
            _ if ty.size() > 8 || ty == Type::Bool => return None,
            (Operation::Fence, _) => return with("thread_fence("),
            (Operation::Load, _) => return with("load_n(p, "),
            (Operation::Store, _) => return with("store_n(p, v, "),
            (Operation::Swap, _) => return with("exchange_n(p, v, "),
            (Operation::CompareExchange, _) => {
                return Some(format!(
                    "(__scoped_atomic_compare_exchange_n(p, &c, v, false, {how}, \
                     __ATOMIC_RELAXED, __MEMORY_SCOPE_{scope}), c)"
                ));
            }
            (_, Some(op @ (Op::Add | Op::Sub | Op::Min | Op::Max))) if is_float => (op.name(), "v"),
            _ if !is_integer => return None,
            (Operation::OpFetch(_), Some(Op::IncMod | Op::DecMod)) => return None,
            (_, Some(Op::Inc)) => ("add", "1"),
            (_, Some(Op::Dec)) => ("sub", "1"),
            (_, Some(Op::IncMod)) => ("uinc", "v"),
            (_, Some(Op::DecMod)) => ("udec", "v"),
            (_, Some(op @ (Op::Add | Op::Sub | Op::Min | Op::Max))) => (op.name(), "v"),
            (_, Some(op @ (Op::And | Op::Or | Op::Xor | Op::Nand))) => (op.name(), "v"),
            _ => return None,
        };
        match operation {
            Operation::Op(_) | Operation::FetchOp(_) => {
                with(&format!("fetch_{name}(p, {operand}, "))
            }
            Operation::OpFetch(_) => with(&format!("{name}_fetch(p, {operand}, ")),
            _ => None,
        }
    }

    /// By default clang promises coarse-grained, local memory, at any scope. We do only if asked,
    /// and never at `System` scope, so there clang is told not to.
    fn hip(self, coarse_grained: bool) -> Option<String> {
        let Self { cell, space, is_bare } = self;
        let (entry, ty, word, call) =
            (self.entry(), cell.cuda_type(), cell.word(), self.built_in()?);
        let cells = if space == Space::Shared { "(T*)shared" } else { "cells" };
        let statement = match cell.operation.returns() {
            true => format!("io[t] = __builtin_bit_cast({word}, (T){call});"),
            false => format!("{call};"),
        };
        let memory = match coarse_grained && cell.scope != Scope::System {
            true => "",
            false => "[[clang::atomic(fine_grained_memory, remote_memory)]]",
        };
        let publish = if is_bare { "" } else { "publish(io, t, word);" };
        Some(format!(
            "extern \"C\" __attribute__((global)) void {entry}({ty}* cells, {word}* io, {word} other) {{
                using T = {ty};
                usize t = __builtin_amdgcn_workitem_id_x();
                T* p = {cells} + t;
                auto word = io[t];
                T v = __builtin_bit_cast(T, word), c = __builtin_bit_cast(T, other);
                {publish}
                {memory} {{ {statement} }}
            }}"
        ))
    }
}

const RUST_PRELUDE: &str = "
#![allow(warnings)]
use atomscope::prelude::*;
use half::{bf16, f16};

#[inline(always)]
fn bits<From: Copy, To>(from: From) -> To { unsafe { core::mem::transmute_copy(&from) } }

#[inline(always)]
unsafe fn publish<W: Copy>(io: *mut W, t: usize, word: W) {
    *io.add(t + 64) = word;
    core::arch::amdgpu::sched_barrier::<0>();
    *atomscope_amd::dynamic_shared().cast::<W>().add(t + 64) = word;
    core::arch::amdgpu::sched_barrier::<0>();
}
";

/// The barriers are no instructions. They keep the scheduler from mixing the writes with the call.
const HIP_PUBLISH: &str = "
template <class W> __attribute__((device)) inline void publish(W* io, usize t, W word) {
    io[t + 64] = word;
    __builtin_amdgcn_sched_barrier(0);
    ((W*)shared)[t + 64] = word;
    __builtin_amdgcn_sched_barrier(0);
}
";

pub(super) const HIP_PRELUDE: &str = "
using u8 = unsigned char; using u16 = unsigned short; using u32 = unsigned; using u64 = unsigned long;
using i8 = signed char; using i16 = short; using i32 = int; using i64 = long;
using usize = u64; using isize = i64;
using f16 = _Float16; using bf16 = __bf16; using f32 = float; using f64 = double;
extern __attribute__((shared, aligned(16))) char shared[];
";

/// The listing of our code. Builds that may run at once need different names.
pub(super) fn ours(name: &str, calls: &[Call], gfx: Gfx, coarse_grained: bool) -> Result<String> {
    let source: Vec<_> = calls.iter().map(|call| call.rust()).collect();
    let scratch = Scratch::new(name, &format!("{RUST_PRELUDE}{}", source.join("\n")))
        .uses("atomscope", &["half"])
        .uses("atomscope-amd", &[])
        .dependency(r#"half = { version = "2", default-features = false }"#);
    let object = scratch.compile_amd(gfx, coarse_grained).map_err(|printed| anyhow!(printed))?;
    Ok(clang::objdump(&object))
}

/// The listing of clang's, for those calls that it has.
pub(super) fn theirs(calls: &[Call], gfx: Gfx, coarse_grained: bool) -> String {
    let source: Vec<_> = calls.iter().filter_map(|call| call.hip(coarse_grained)).collect();
    let (source, options) = (
        [HIP_PRELUDE, HIP_PUBLISH, &source.join("\n")].concat(),
        ["-w", "-mcode-object-version=5"],
    );
    clang::objdump(&clang::hip(&source, &gfx.to_string(), &options))
}
