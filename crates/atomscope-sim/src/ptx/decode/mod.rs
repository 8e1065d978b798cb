//! From the syntax tree to a [`Program`]: resolves names, checks each instruction's modifiers and
//! operands, and refuses what it does not know.
//!
//! [`Decoder::dispatch`] is the table of opcodes. Each family of instructions has a file.

mod allocate;
mod arithmetic;
mod atomic;
mod compare;
mod control;
mod convert;
mod float;
mod function;
mod mbarrier;
mod memory;
mod modifiers;
mod module;
mod movement;
mod operands;
mod parameters;
mod scopes;
mod special;
mod visit;
mod warp;

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub(super) use self::module::decode;
use self::scopes::Scopes;
use crate::ptx::alu::{Alu, Mode, Operation};
use crate::ptx::error::{LoadError, excerpt};
use crate::ptx::isa::{Reg, Src, Type};
use crate::ptx::limits;
use crate::ptx::program::{
    Constant, Function, Guard, Instruction, LocationId, Op, Program, VariableId,
};
use crate::ptx::syntax::{self, Operand, Position};

type Result<T> = std::result::Result<T, LoadError>;

const SEE_THE_ISA: &str = "check it against the PTX ISA, or assemble the file with ptxas";

#[derive(Default)]
struct Decoder<'a> {
    program: Program,
    scopes: Scopes<'a>,
    files: FxHashMap<u32, Arc<str>>,
    /// For each function with a body.
    signatures: Vec<Signature>,
    /// Totals for the module, held to the limits.
    registers: usize,
    instructions: usize,
    /// The variable behind `%reserved_smem_offset_1`, once that has been read.
    reserved_shared: Option<VariableId>,
    body: Body,
    current: Current<'a>,
}

/// The type of each row of a function's parameters, and the count of its results' rows.
#[derive(Clone, Default)]
struct Signature {
    parameters: Vec<Type>,
    results: usize,
    is_kernel: bool,
}

/// The function being decoded.
#[derive(Default)]
struct Body {
    function: Function,
    /// For each virtual register.
    is_predicate: Vec<bool>,
    constants: FxHashMap<Constant, Src>,
    /// Where each label is. Until the function ends, a branch's target is an index into this.
    labels: Vec<u32>,
    /// The hidden register of `add.cc` and its kin.
    carry: Option<Reg>,
    location: Option<LocationId>,
    /// The latest location at each position, which is the one that `inlined_at` means.
    locations: FxHashMap<Position, LocationId>,
}

/// The statement being decoded.
#[derive(Default)]
struct Current<'a> {
    line: u32,
    guard: Option<Guard>,
    mnemonic: &'a str,
    /// Those not yet taken. One that is left at the end is an error.
    modifiers: SmallVec<[&'a str; 8]>,
    operands: &'a [Operand<'a>],
}

impl<'a> Decoder<'a> {
    fn instruction(&mut self, instruction: &'a syntax::Instruction<'a>) -> Result<()> {
        let syntax::Instruction { line, guard, mnemonic, ref operands } = *instruction;
        let mut parts = mnemonic.split('.').map(str::trim_ascii);
        let opcode = parts.next().unwrap_or_default();
        self.current =
            Current { line, guard: None, mnemonic, modifiers: parts.collect(), operands };
        if let Some((name, negated)) = guard {
            let predicate = self.destination(&Operand::Name(name, 0), Type::Pred)?;
            self.current.guard = Some(Guard { predicate, negated });
        }
        self.dispatch(opcode)?;
        self.no_more_modifiers()
    }

    fn dispatch(&mut self, opcode: &str) -> Result<()> {
        match opcode {
            "mov" => self.mov(),
            "ld" | "ldu" => self.load(opcode == "ldu"),
            "st" => self.store(),
            "atom" | "red" => self.atomic(opcode == "atom"),
            "fence" => self.fence(),
            "membar" => self.membar(),
            "cvta" => self.cvta(),
            "isspacep" => self.isspacep(),
            "mapa" => self.mapa(),
            "getctarank" => self.getctarank(),
            "cp" => self.async_copy(),
            "mbarrier" => self.mbarrier(),
            "griddepcontrol" => self.grid_dependency(),
            "prefetch" | "prefetchu" | "applypriority" | "createpolicy" | "pmevent"
            | "setmaxnreg" => self.hint(opcode),

            "add" | "sub" | "mul" | "mad" | "fma" | "div" | "rem" | "abs" | "neg" | "min"
            | "max" | "addc" | "subc" | "madc" | "mul24" | "mad24" | "sad" | "rcp" | "sqrt"
            | "rsqrt" | "sin" | "cos" | "lg2" | "ex2" | "tanh" | "copysign" => {
                self.arithmetic(opcode)
            }
            "dp4a" | "dp2a" => self.dot_product(opcode == "dp4a"),
            "and" | "or" | "xor" | "not" | "cnot" | "lop3" | "shl" | "shr" | "shf" | "popc"
            | "clz" | "brev" | "bfind" | "fns" | "bfe" | "bfi" | "bmsk" | "szext" | "prmt" => {
                self.bitwise(opcode)
            }
            "vabsdiff4" => self.byte_distances(),
            "cvt" => self.cvt(),
            "setp" => self.setp(),
            "set" => self.set(),
            "selp" => self.selp(),
            "slct" => self.slct(),
            "testp" => self.testp(),

            "bar" | "barrier" => self.barrier(opcode == "bar"),
            "shfl" => self.shuffle(),
            "vote" => self.vote(),
            "match" => self.match_lanes(),
            "redux" => self.redux(),
            "elect" => self.elect(),
            "activemask" => self.activemask(),

            "bra" => self.branch(),
            "brx" => self.branch_table(),
            "call" => self.call(),
            "nanosleep" => self.nanosleep(),
            "ret" => self.leave(Op::Return),
            "exit" => self.leave(Op::Exit),
            "trap" | "brkpt" => self.trap(),
            _ => Err(self.unknown_instruction()),
        }
    }

    /// Adds a step that only the threads which pass the guard take.
    fn emit(&mut self, op: Op) -> Result<()> {
        self.push(op, self.current.guard)
    }

    fn push(&mut self, op: Op, guard: Option<Guard>) -> Result<()> {
        self.count_instructions(1)?;
        let (line, location) = (self.current.line, self.body.location);
        self.body.function.code.push(Instruction { op, guard, line, location });
        Ok(())
    }

    fn count_instructions(&mut self, count: usize) -> Result<()> {
        self.instructions += count;
        if self.instructions > limits::INSTRUCTIONS {
            return Err(self.over_limit("instructions", limits::INSTRUCTIONS));
        }
        Ok(())
    }

    fn emit_alu(
        &mut self,
        run: Operation,
        mode: impl Into<Mode>,
        dst: Reg,
        src: &[Src],
    ) -> Result<()> {
        self.emit(Op::Alu(Alu::new(run, mode.into(), dst, src)))
    }

    /// Computes a value into a register of its own. With no guard, that needs its row only briefly.
    fn compute(&mut self, run: Operation, mode: impl Into<Mode>, src: &[Src]) -> Result<Src> {
        self.temporary(Type::B64, |dst| Op::Alu(Alu::new(run, mode.into(), dst, src)))
    }

    /// As [`Self::compute`], for a predicate.
    fn test(&mut self, run: Operation, mode: impl Into<Mode>, src: &[Src]) -> Result<Src> {
        self.temporary(Type::Pred, |dst| Op::Alu(Alu::new(run, mode.into(), dst, src)))
    }

    fn temporary(&mut self, ty: Type, op: impl FnOnce(Reg) -> Op) -> Result<Src> {
        let dst = self.new_registers(ty, 1)?;
        self.push(op(dst), None)?;
        Ok(dst.into())
    }

    /// The first of `rows` new virtual registers.
    fn new_registers(&mut self, ty: Type, rows: usize) -> Result<Reg> {
        let first = self.body.is_predicate.len();
        self.registers = self.registers.saturating_add(rows);
        if rows > limits::FUNCTION_REGISTERS - first {
            return Err(self.over_limit("registers in a function", limits::FUNCTION_REGISTERS));
        }
        if self.registers > limits::MODULE_REGISTERS {
            return Err(self.over_limit("registers in the module", limits::MODULE_REGISTERS));
        }
        self.body.is_predicate.resize(first + rows, ty == Type::Pred);
        Ok(Reg(first as u32))
    }

    fn constant(&mut self, constant: Constant) -> Src {
        let pool = &mut self.body.function.constants;
        *self.body.constants.entry(constant).or_insert_with(|| {
            pool.push(constant);
            Src::constant(pool.len() - 1)
        })
    }

    fn number(&mut self, bits: u64) -> Src {
        self.constant(Constant::Bits(bits))
    }

    /// Refuses a form that the module's `.target` or `.version` lacks, as ptxas does.
    fn require(&self, what: &str, target: u32, version: u32) -> Result<()> {
        let Program { target: has_target, version: has_version, .. } = self.program;
        let dotted = |version: u32| format!("{}.{}", version / 10, version % 10);
        let (needed, found) = if has_target < target {
            (format!("sm_{target}"), format!("sm_{has_target}"))
        } else if has_version < version {
            (format!("PTX {}", dotted(version)), format!("PTX {}", dotted(has_version)))
        } else {
            return Ok(());
        };
        let remedy = format!("compile for sm_{target} and PTX {} or later", dotted(version));
        Err(self.invalid_because(
            &format!("{what} needs {needed}, but the module is for {found}"),
            &remedy,
        ))
    }

    fn error(&self, cause: impl Into<String>, remedy: &str) -> LoadError {
        LoadError::at(self.current.line, cause, remedy)
    }

    fn over_limit(&self, what: &str, limit: impl std::fmt::Display) -> LoadError {
        LoadError::over_limit(self.current.line, what, limit)
    }

    /// A fault in the current instruction.
    fn invalid(&self, fault: &str) -> LoadError {
        self.invalid_because(fault, SEE_THE_ISA)
    }

    fn invalid_because(&self, fault: &str, remedy: &str) -> LoadError {
        self.error(format!("in `{}`, {fault}", excerpt(self.current.mnemonic)), remedy)
    }

    fn unknown_instruction(&self) -> LoadError {
        let cause = format!("unknown instruction `{}`", excerpt(self.current.mnemonic));
        self.error(
            cause,
            "check its spelling; if ptxas takes it, the simulator does not support it",
        )
    }
}
