//! `atomscope explain`: what one call becomes. For NVIDIA that is its PTX, alone or as a kernel.

use atomscope::emit::{Operation, Order, Registers, Request, Scope, Snippet, Space, Syntax, Type};
use atomscope_build::internal::Gfx;

use crate::Status;

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:\n  atomscope explain fetch_add f32 seq_cst device\n  \
                        atomscope explain fetch_max u8 relaxed block --space global --kernel > max.ptx\n  \
                        atomscope explain fetch_max f16 acq_rel device --syntax cuda")]
pub(crate) struct Args {
    /// A method of `Atomic`, such as fetch_add, add_fetch, add, load or compare_exchange; or fence
    #[arg(value_name = "OP", value_parser = operation)]
    operation: Operation,
    /// Such as u32, i128, f16, f32x4, bool or ptr
    #[arg(value_name = "TYPE")]
    ty: Type,
    /// relaxed, acquire, release, acq_rel or seq_cst
    order: Order,
    /// thread, block, cluster, device or system
    scope: Scope,
    /// generic, global or shared
    #[arg(long, default_value = "generic")]
    space: Space,
    /// The architecture, such as sm_80 or gfx942
    #[arg(long, default_value = "sm_90", value_parser = architecture)]
    arch: Architecture,
    /// Print only a module whose entry takes (dest, value, out), does the operation on *dest, and
    /// writes each thread's result to out. A compare_exchange expects zero
    #[arg(long)]
    kernel: bool,
    /// Print a statement of inline assembly for rust (asm!), cuda (C++) or cubecl (gpu_asm!)
    #[arg(long, conflicts_with = "kernel")]
    syntax: Option<Syntax>,
}

#[derive(Clone, Copy, Debug)]
enum Architecture {
    Nvidia(u32),
    Amd(Gfx),
}

fn architecture(name: &str) -> Result<Architecture, String> {
    if name.starts_with("gfx") {
        return Gfx::new(name).map(Architecture::Amd).map_err(|error| error.0);
    }
    crate::arch::parse(name).map(Architecture::Nvidia)
}

fn operation(name: &str) -> Result<Operation, String> {
    if matches!(name.trim_start_matches("atomic_"), "update" | "try_update") {
        return Err(
            "it is a loop of a load and a compare_exchange around your closure, so it has \
                    no PTX of its own: explain those two"
                .into(),
        );
    }
    if matches!(name, "fetch_ptr_add" | "fetch_ptr_sub") {
        return Err(
            "it multiplies by the size of the pointer's target: explain fetch_byte_add or \
                    fetch_byte_sub"
                .into(),
        );
    }
    name.parse().map_err(|error: atomscope::emit::Error| error.to_string())
}

pub(crate) fn run(args: &Args) -> anyhow::Result<Status> {
    let Args { operation, ty, order, scope, space, arch, kernel, syntax } = *args;
    let request = Request::new(operation, ty, order, scope).space(space);
    let first = if matches!(operation, Operation::RaiseTo | Operation::LowerTo) {
        "a load, then if need be "
    } else {
        ""
    };
    let arch = match arch {
        Architecture::Nvidia(capability) => capability,
        Architecture::Amd(gfx) => return on_amd(args, request, gfx, first),
    };
    let request = request.arch(arch);
    let lowering = request.lowering()?;
    let [value, current, outcome] =
        [("value", operand(args)), ("current", ty), ("result", result(args))].map(|(name, ty)| {
            registers(name, ty).map(|(name, _)| name).collect::<Vec<_>>().join(", ")
        });
    let snippet = request.emit(&Registers {
        address: "%dest",
        value: &value,
        current: &current,
        result: &outcome,
    })?;
    if kernel {
        outln!("{}", module(args, arch, &snippet));
        return Ok(Status::Clean);
    }

    let (major, minor) = snippet.ptx_version();
    outln!("// {operation} {ty} {order} {scope}, {space} address, sm_{arch}, PTX {major}.{minor}");
    outln!("// This is {first}{lowering}.");
    if snippet.text().contains("isspacep.local") {
        outln!(
            "// The branch serves an address on the stack. `--space global` or `shared` has none."
        );
    }
    let text = match syntax {
        Some(syntax) => inline(args, request, syntax)?,
        None => snippet.to_string(),
    };
    outln!("{}", text.trim_end());
    Ok(Status::Clean)
}

/// LLVM writes AMD's code, so this says what it makes of the call, and what it is asked for.
fn on_amd(args: &Args, request: Request, gfx: Gfx, first: &str) -> anyhow::Result<Status> {
    let Args { operation, ty, order, scope, space, kernel, syntax, .. } = *args;
    anyhow::ensure!(
        !kernel && syntax.is_none(),
        "--kernel and --syntax print PTX, which {gfx} does not run: leave them out, or use sm_90"
    );
    let lowering = |coarse_grained| request.lowering_on_amd(&gfx.to_string(), coarse_grained);
    let (usual, promised) = (lowering(false)?, lowering(true)?);
    outln!("// {operation} {ty} {order} {scope}, {space} address, {gfx}");
    outln!("// This is {first}{usual}.");
    if promised != usual {
        outln!("// With `Kernels::assume_coarse_grained` it is {first}{promised}.");
    }
    let reach = match scope {
        Scope::Thread => return Ok(Status::Clean),
        Scope::Block => "workgroup",
        Scope::System => "system",
        _ => "agent",
    };
    outln!("// Its cache controls and waits are LLVM's for {order} at {reach} scope.");
    Ok(Status::Clean)
}

/// The statement, after a comment that gives the type of each variable that it uses.
fn inline(args: &Args, request: Request, syntax: Syntax) -> anyhow::Result<String> {
    let Args { operation, ty, .. } = *args;
    let mut comment = String::new();
    if operation != Operation::Fence {
        comment += "// dest: a pointer\n";
    }
    let compared = (operation == Operation::CompareExchange).then_some(ty);
    let roles =
        [("value", operation.operand(ty)), ("current", compared), ("result", operation.result(ty))];
    let [value, current, result] = roles.map(|(role, ty)| {
        let Some(ty) = ty else { return String::new() };
        let (count, each) = (ty.registers().0, syntax.variable_type(ty));
        if syntax == Syntax::CubeCl && role == "result" && count > 1 {
            comment += &format!("// {role}: a vector of {count} {each}\n");
            return role.into();
        }
        let names = registers(role, ty).map(|(name, _)| name.replace('%', ""));
        let names = names.collect::<Vec<_>>().join(", ");
        comment += &format!("// {names}: {each}\n");
        names
    });
    let operands = Registers { address: "dest", value: &value, current: &current, result: &result };
    Ok(comment + request.inline(syntax, &operands)?.text())
}

/// The type of the kernel's results, which it has even if the operation gives none.
fn result(args: &Args) -> Type {
    args.operation.result(args.ty).unwrap_or(args.ty)
}

/// The type of the kernel's `value`, which it has even if the operation takes none.
fn operand(args: &Args) -> Type {
    args.operation.operand(args.ty).unwrap_or(args.ty)
}

/// The registers that hold a `ty`, each with its offset in memory.
fn registers(name: &str, ty: Type) -> impl Iterator<Item = (String, usize)> {
    let (count, bits) = ty.registers();
    (0..count).map(move |i| {
        (if count == 1 { format!("%{name}") } else { format!("%{name}{i}") }, i * bits / 8)
    })
}

/// One statement for each register of a `ty`, from its name, its width in memory and its offset.
fn each(name: &str, ty: Type, statement: impl Fn(&str, usize, usize) -> String) -> String {
    let bits = ty.registers().1.min(8 * ty.size());
    registers(name, ty).map(|(name, offset)| statement(&name, bits, offset) + "\n").collect()
}

fn module(args: &Args, arch: u32, snippet: &Snippet) -> String {
    let ty = args.ty;
    let (operand, result) = (operand(args), result(args));
    let size = result.size();
    let declare = |name, ty: Type| {
        each(name, ty, |name, _, _| format!(".reg .b{} {name};", ty.registers().1))
    };
    let copy = |to: &str, from: &str| {
        each("copy", ty, |name, bits, at| {
            format!(
                "@%first ld.b{bits} {name}, [{from}+{at}];\n@%first st.b{bits} [{to}+{at}], {name};"
            )
        })
    };

    let mut body =
        [declare("value", operand), declare("current", ty), declare("result", result)].concat();
    body += ".reg .b32 %n;\n.reg .b64 %dest, %out, %index, %wide;\n\
             ld.param.u64 %dest, [dest];\nld.param.u64 %out, [out];\n";
    body +=
        &each("value", operand, |name, bits, at| format!("ld.param.b{bits} {name}, [value+{at}];"));
    body += &each("current", ty, |name, _, _| format!("mov.b{} {name}, 0;", ty.registers().1));
    match args.space {
        Space::Global => body += &format!("cvta.to.global.u64 %dest, %dest;\n{snippet}"),
        Space::Shared => {
            body += &format!(
                "// Each block works on a copy of *dest, so launch one block.\n\
                 .shared .align 16 .b8 cell[16];\n.reg .pred %first;\n.reg .b64 %home, %cell;\n{}\
                 mov.u64 %home, %dest;\nmov.u64 %dest, cell;\ncvta.shared.u64 %cell, %dest;\n\
                 mov.u64 %index, 0;\n{}setp.eq.u64 %first, %index, 0;\n\
                 {}barrier.sync 0;\n{snippet}barrier.sync 0;\n{}",
                declare("copy", ty),
                flatten("tid"),
                copy("%cell", "%home"),
                copy("%home", "%cell"),
            );
        }
        _ => body += snippet.text(),
    }
    if args.operation.returns() {
        body += &format!(
            "mov.u64 %index, 0;\n{}{}mad.lo.u64 %out, %index, {size}, %out;\n",
            flatten("ctaid"),
            flatten("tid")
        );
        body +=
            &each("result", result, |name, bits, at| format!("st.b{bits} [%out+{at}], {name};"));
    }

    let (major, minor) = snippet.ptx_version();
    let value = match (operand, operand.size()) {
        (Type::F32 | Type::F64, _) => format!(".{operand} value"),
        (_, size @ ..=8) => format!(".b{} value", 8 * size),
        _ => ".align 16 .b8 value[16]".to_owned(),
    };
    let body: String = body.lines().map(|line| format!("    {line}\n")).collect();
    format!(
        ".version {major}.{minor}\n.target sm_{arch}\n.address_size 64\n\n\
         .visible .entry atomic_{}(.param .u64 dest, .param {value}, .param .u64 out)\n{{\n{body}    ret;\n}}",
        args.operation
    )
}

/// Folds the three dimensions of `%tid` or `%ctaid` into `%index`, with x varying fastest.
fn flatten(id: &str) -> String {
    let axis = |axis| {
        format!(
            "mov.u32 %n, %n{id}.{axis};\ncvt.u64.u32 %wide, %n;\nmul.lo.u64 %index, %index, %wide;\n\
             mov.u32 %n, %{id}.{axis};\nmad.wide.u32 %index, %n, 1, %index;\n"
        )
    };
    ['z', 'y', 'x'].map(axis).concat()
}
