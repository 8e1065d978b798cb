//! A function's blocks, declarations, labels and source locations.

use super::allocate::allocate;
use super::scopes::{Register, Symbol};
use super::{Body, Current, Decoder, Result};
use crate::ptx::error::excerpt;
use crate::ptx::isa::Space;
use crate::ptx::limits;
use crate::ptx::program::{Function, Location, LocationId, Op, Special};
use crate::ptx::syntax::{self, Declaration, Position, Statement};

impl<'a> Decoder<'a> {
    pub(super) fn function(
        &mut self,
        source: &'a syntax::Function<'a>,
        statements: &'a [Statement<'a>],
    ) -> Result<()> {
        let (name, line) = (source.name.to_owned(), source.line);
        let function = Function { name, line, local_align: 1, ..Function::default() };
        self.body = Body { function, ..Body::default() };
        self.at_line(line);
        self.scopes.enter();
        if source.is_kernel {
            self.kernel_header(source)?;
        } else {
            self.function_header(source, statements)?;
        }
        self.block(statements)?;
        self.scopes.leave();
        self.push(Op::Return, None)?;

        let Body { mut function, is_predicate, labels, .. } = std::mem::take(&mut self.body);
        for instruction in &mut function.code {
            match &mut instruction.op {
                Op::Branch { target } => *target = labels[*target as usize],
                Op::BranchTable { targets, .. } => {
                    targets.iter_mut().for_each(|target| *target = labels[*target as usize]);
                }
                _ => {}
            }
        }
        allocate(&mut function, &is_predicate);
        if function.rows.max(function.constants.len()) > limits::LIVE_REGISTERS {
            self.at_line(line);
            return Err(self.over_limit("live registers or constants", limits::LIVE_REGISTERS));
        }
        self.program.functions.push(function);
        Ok(())
    }

    /// Starts on a statement that is not an instruction.
    pub(super) fn at_line(&mut self, line: u32) {
        self.current = Current { line, ..Current::default() };
    }

    fn block(&mut self, statements: &'a [Statement<'a>]) -> Result<()> {
        self.scopes.enter();
        // A label can be named before it appears.
        let mut next_label = self.body.labels.len();
        for statement in statements {
            if let Statement::Label { name, line } = *statement {
                self.at_line(line);
                self.declare(name, None, Symbol::Label(self.body.labels.len() as u32))?;
                self.body.labels.push(0);
            }
        }
        for statement in statements {
            match statement {
                Statement::Instruction(instruction) => self.instruction(instruction)?,
                Statement::Label { .. } => {
                    self.body.labels[next_label] = self.body.function.code.len() as u32;
                    next_label += 1;
                }
                Statement::Declaration(declaration) => self.declaration(declaration)?,
                Statement::Block(inner) => self.block(inner)?,
                Statement::Loc { position, inlined_at } => self.loc(*position, *inlined_at),
                Statement::BranchTargets { name, line, labels } => {
                    self.at_line(*line);
                    self.declare(name, None, Symbol::BranchTargets(labels))?;
                }
            }
        }
        self.scopes.leave();
        Ok(())
    }

    fn declaration(&mut self, declaration: &Declaration<'a>) -> Result<()> {
        self.at_line(declaration.line);
        match declaration.space {
            // No pragma passes ptxas in silence, but a register that is never used does.
            None if declaration.name == "atomscope_grid_barrier" => {
                self.read(Special::Cooperation).map(drop)
            }
            None => self.declare_registers(declaration).map(drop),
            Some(Space::Param) => self.declare_call_parameter(declaration),
            Some(Space::Local) => {
                let offset = self.new_local(declaration.size, declaration.align)?;
                self.declare(declaration.name, None, Symbol::Local(offset))
            }
            Some(_) => match self.declare_variable(declaration)? {
                Some(id) => self.initialize(id, declaration),
                None => Ok(()),
            },
        }
    }

    pub(super) fn declare_registers(&mut self, declaration: &Declaration<'a>) -> Result<Register> {
        let &Declaration { name, ty, elements, count, .. } = declaration;
        if name.contains('.') {
            return Err(self.error(format!("`{}` is not a name", excerpt(name)), "remove its dot"));
        }
        let rows = usize::from(elements) * ty.size().div_ceil(8);
        let first = self.new_registers(ty, rows.saturating_mul(count.unwrap_or(1) as usize))?;
        let register = Register { first, ty, elements };
        self.declare(name, count, Symbol::Register(register))?;
        Ok(register)
    }

    /// Sets aside local memory, and gives its offset in the frame.
    pub(super) fn new_local(&mut self, size: u64, align: u64) -> Result<u64> {
        let function = &mut self.body.function;
        let offset = function.local_size.next_multiple_of(align);
        function.local_size = offset + size;
        function.local_align = function.local_align.max(align);
        if function.local_size > limits::LOCAL_BYTES {
            return Err(self.over_limit("bytes of local memory", limits::LOCAL_BYTES));
        }
        Ok(offset)
    }

    fn loc(&mut self, position: Position, inlined_at: Option<Position>) {
        let caller = inlined_at.and_then(|position| match self.body.locations.get(&position) {
            Some(&id) => Some(id),
            None => self.new_location(position, None),
        });
        self.body.location = self.new_location(position, caller).or(caller);
        self.body.locations.extend(self.body.location.map(|id| (position, id)));
    }

    /// Line 0 marks code that the compiler made up.
    fn new_location(
        &mut self,
        position: Position,
        inlined_at: Option<LocationId>,
    ) -> Option<LocationId> {
        let Position { file, line, column } = position;
        let file = self.files.get(&file).filter(|_| line != 0)?.clone();
        self.program.locations.push(Location { file, line, column, inlined_at });
        Some(self.program.locations.len() as LocationId - 1)
    }
}
