//! The same kernels in Rust and in CUDA C++, generated and compiled to PTX.
//!
//! Every kernel takes `cells` and `io`. A thread reads its operand from `io`, and writes there what
//! the call returned. `other` is what a compare-and-swap expects, or in a timed kernel what the
//! operand grows by in each round.

use anyhow::{Result, anyhow};
use atomscope::emit::{Lowering, Scope, Space, Type};
use atomscope_testkit::{cuda, device::Scratch};

use super::cell::Cell;

/// The threads in a block of a timed kernel.
pub(crate) const THREADS: usize = 256;

/// How a kernel comes by its cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    /// A pointer parameter, as `Atomic<T, Global>`.
    Global,
    /// A pointer parameter, as `Atomic<T>`.
    Generic,
    /// Shared memory, as `Atomic<T, Shared>`.
    Shared,
    /// A slice parameter of a `#[kernel]`, with its bounds checks.
    Kernel,
    /// A `#[shared]` array of a `#[kernel]`, with its bounds checks.
    KernelShared,
    /// For timing: every thread calls `rounds` times on one cell.
    OneAddress,
    /// For timing: each thread calls `rounds` times on its own cell.
    Spread,
    /// For timing: the same in shared memory.
    SpreadShared,
}

/// Whose code it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Maker {
    Ours,
    BuiltIn,
    Libcu,
}

impl Maker {
    pub(crate) const ALL: [Self; 3] = [Self::Ours, Self::BuiltIn, Self::Libcu];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Ours => "atomscope",
            Self::BuiltIn => "the built-in",
            Self::Libcu => "libcu++",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Kernel {
    pub(crate) cell: Cell,
    pub(crate) shape: Shape,
}

impl Shape {
    pub(crate) fn space(self) -> Space {
        match self {
            Self::Generic => Space::Generic,
            Self::Shared | Self::KernelShared | Self::SpreadShared => Space::Shared,
            _ => Space::Global,
        }
    }
}

impl Kernel {
    /// In shared memory the scope becomes `Block`.
    pub(crate) fn new(cell: Cell, shape: Shape) -> Self {
        let scope = if shape.space() == Space::Shared { Scope::Block } else { cell.scope };
        Self { cell: Cell { scope, ..cell }, shape }
    }

    pub(crate) fn entry(self) -> String {
        format!("{:?} {}", self.shape, self.cell).to_lowercase().replace(' ', "_")
    }

    pub(crate) fn is_made_by(self, maker: Maker, arch: u32) -> bool {
        let lowering = self.cell.lowering(self.shape.space(), arch);
        match maker {
            Maker::Ours => lowering.is_some(),
            Maker::BuiltIn => lowering == Some(Lowering::Instruction),
            Maker::Libcu => self.cell.libcu().is_some(),
        }
    }

    fn rust(self) -> String {
        let Self { cell, shape } = self;
        let (entry, ty, word) = (self.entry(), cell.rust_type(), cell.word());
        let (atomic, call) = (format!("Atomic<{ty}, {:?}>", shape.space()), cell.rust());
        let value = if cell.ty == Type::Bool { "0 != " } else { "bits" };
        let keep = |how: &str| match cell.operation.returns() {
            true => format!("{how}(bits::<{ty}, {word}>({call}));"),
            false => format!("{call};"),
        };
        let operands =
            |v: &str, c: &str| format!("let (v, c): ({ty}, {ty}) = ({value}({v}), {value}({c}));");
        let cells = if shape.space() == Space::Shared { "shared()" } else { "cells" };
        let raw = |body: String| {
            format!(
                "#[unsafe(no_mangle)] pub unsafe extern \"ptx-kernel\" fn \
                 {entry}(cells: *mut {ty}, io: *mut {word}, other: {word}, rounds: u32) {{
                    let cell = |i: usize| <{atomic}>::from_ptr({cells}.cast::<{ty}>().add(i));
                    let t = _thread_idx_x() as u32 as usize;
                    {body}
                }}"
            )
        };
        let safe = |cells: String, index: &str| {
            let operands = operands("io[i].load(Relaxed, Thread)", "other");
            let keep = keep("(|old| io[i].store(old, Relaxed, Thread))");
            format!(
                "#[kernel] pub fn {entry}(t: Ctx, 
                    io: &[Atomic<{word}, Global>], other: {word}, {cells}) {{
                    let i = t.global_idx().x;
                    let (p, _) = (&cells[{index}], &io[i]);
                    {operands} {keep}
                }}"
            )
        };
        let timed = |index: &str, first: &str| {
            let operands = operands("operand", "last");
            let keep = keep("(|old| { last = old; all ^= old })");
            raw(format!(
                "let i = (_block_idx_x() as u32 * {THREADS} + t as u32) as usize;
                 let (p, mut operand) = (cell({index}), *io.add(i));
                 let (mut last, mut all): ({word}, {word}) = (0, 0);
                 {first}
                 let mut round = 0;
                 while round < rounds {{
                     {operands} {keep} operand = operand.wrapping_add(other); round = next(round);
                 }}
                 *io.add(i) = all;"
            ))
        };
        match shape {
            Shape::Global | Shape::Generic | Shape::Shared => {
                let (operands, keep) = (operands("*io.add(t)", "other"), keep("io.add(t).write"));
                raw(format!("let p = cell(t); {operands} {keep}"))
            }
            Shape::Kernel => safe(format!("cells: &[{atomic}]"), "i"),
            Shape::KernelShared => safe(
                format!("#[shared(uninit)] cells: &[{atomic}; {THREADS}]"),
                "t.thread_idx().x as usize",
            ),
            Shape::OneAddress => timed("0", ""),
            Shape::Spread => timed("i", ""),
            Shape::SpreadShared => {
                timed("t", "p.store(bits(all), Relaxed, Thread); _syncthreads();")
            }
        }
    }

    fn cuda(self, call: &str) -> String {
        let Self { cell, shape } = self;
        let (entry, ty, word) = (self.entry(), cell.cuda_type(), cell.word());
        let keep = |how: &str| match cell.operation.returns() {
            true => format!("{how} bits<{word}, T>({call});"),
            false => format!("{call};"),
        };
        let value = if cell.ty == Type::Bool { "0 != ".into() } else { format!("bits<T, {word}>") };
        let operands = |v: &str, c: &str| format!("T v = {value}({v}), c = {value}({c});");
        let cells = if shape.space() == Space::Shared { "(T*)shared" } else { "cells" };
        let kernel = |parameters: String, body: String| {
            format!(
                "extern \"C\" __global__ void {entry}({parameters}) {{ using T = {ty}; {body} }}"
            )
        };
        let raw = |body| kernel(format!("{ty}* cells, {word}* io, {word} other, u32 rounds"), body);
        let checked = |index: &str, len: &str| {
            let (operands, keep) = (operands("io[i]", "other"), keep("io[i] ="));
            kernel(
                format!("{word}* io, usize io_len, {word} other, {ty}* cells, usize len"),
                format!(
                    "usize i = (usize)blockIdx.x * blockDim.x + threadIdx.x;
                     if ({index} >= {len}) __trap();
                     if (i >= io_len) __trap();
                     T* p = {cells} + {index}; {operands} {keep}"
                ),
            )
        };
        let timed = |index: &str, first: &str| {
            let (operands, keep) = (operands("operand", "last"), keep("all ^= last ="));
            raw(format!(
                "u32 i = blockIdx.x * {THREADS} + threadIdx.x;
                 T* p = {cells} + {index};
                 {word} operand = io[i], last = 0, all = 0;
                 {first}
                 _Pragma(\"unroll 1\")
                 for (u32 round = 0; round < rounds; round++) {{ {operands} {keep} operand += other; }}
                 io[i] = all;"
            ))
        };
        match shape {
            Shape::Global | Shape::Generic | Shape::Shared => {
                let (operands, keep) = (operands("io[t]", "other"), keep("io[t] ="));
                raw(format!("u32 t = threadIdx.x; T* p = {cells} + t; {operands} {keep}"))
            }
            Shape::Kernel => checked("i", "len"),
            Shape::KernelShared => checked("threadIdx.x", &THREADS.to_string()),
            Shape::OneAddress => timed("0", ""),
            Shape::Spread => timed("i", ""),
            Shape::SpreadShared => {
                timed("threadIdx.x", &format!("*({word}*)p = 0; __syncthreads();"))
            }
        }
    }
}

const RUST_PRELUDE: &str = r#"
#![allow(warnings)]
use core::arch::{asm, nvptx::*};
use atomscope_kernel::prelude::*;
use half::{bf16, f16};
atomscope_kernel::embed_ptx!();

#[inline(always)]
fn bits<From: Copy, To>(from: From) -> To { unsafe { core::mem::transmute_copy(&from) } }

/// `round + 1`. LLVM cannot see how often a loop that counts so will run, and does not unroll it.
#[inline(always)]
unsafe fn next(mut round: u32) -> u32 {
    asm!("add.u32 {0}, {0}, 1;", inout(reg32) round, options(pure, nomem, nostack));
    round
}

#[inline(always)]
unsafe fn shared() -> *mut u8 {
    let (window, offset): (*mut u8, usize);
    asm!("cvta.shared.u64 {}, 0;", out(reg64) window, options(pure, nomem, nostack));
    asm!("mov.u64 {}, atomscope_shared;", out(reg64) offset, options(pure, nomem, nostack));
    window.wrapping_add(offset)
}
"#;

/// The PTX of those of `kernels` that `maker` has. Builds that may run at once need different names.
pub(crate) fn compile(name: &str, kernels: &[Kernel], maker: Maker, arch: u32) -> Result<String> {
    let kernels = kernels.iter().filter(|kernel| kernel.is_made_by(maker, arch));
    let source = |kernel: &Kernel| match maker {
        Maker::Ours => kernel.rust(),
        Maker::BuiltIn => kernel.cuda(&kernel.cell.built_in()),
        Maker::Libcu => kernel.cuda(&kernel.cell.libcu().unwrap_or_default()),
    };
    let source = kernels.map(source).collect::<Vec<_>>().join("\n");
    if maker == Maker::Ours {
        let scratch = Scratch::new(&format!("{name}-{arch}"), &format!("{RUST_PRELUDE}{source}"))
            .uses("atomscope", &["half"])
            .uses("atomscope-kernel", &[])
            .dependency(r#"half = { version = "2", default-features = false }"#);
        return scratch.compile(arch).map_err(|printed| anyhow!(printed));
    }
    let library = if maker == Maker::Libcu { "#include <cuda/atomic>\n" } else { "" };
    Ok(nvcc(&format!("{library}{source}"), arch))
}

/// Compiles CUDA C++ that may use `prelude.cuh`, as a release build would.
pub(crate) fn nvcc(source: &str, arch: u32) -> String {
    cuda::nvcc(&format!("{}{source}", include_str!("prelude.cuh")), arch, &["-DNDEBUG", "-w"])
}
