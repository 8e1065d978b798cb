//! Parameters. A kernel's are memory. Those of a device function and of a call are kept in rows,
//! eight bytes to each, so that a call only copies rows.

use rustc_hash::FxHashSet;

use super::scopes::Symbol;
use super::{Decoder, Result, Signature};
use crate::ptx::alu::{bits, convert};
use crate::ptx::isa::{Reg, Space, Src, Type};
use crate::ptx::limits;
use crate::ptx::program::{Access, Kernel, Op, Parameter, Rows};
use crate::ptx::syntax::{Declaration, Function, Operand, Statement};

/// The rows of a parameter of `size` bytes.
pub(super) fn parameter_rows(first: Reg, size: u64) -> impl Iterator<Item = Reg> {
    (first.0..).take(size.div_ceil(8) as usize).map(Reg)
}

impl<'a> Decoder<'a> {
    pub(super) fn signature(&mut self, function: &Function<'a>) -> Result<Signature> {
        let mut row_types = |declarations: &[Declaration<'a>]| {
            let mut types = Vec::new();
            for &Declaration { space, ty, elements, size, count, .. } in declarations {
                if ty == Type::Pred || count.is_some() {
                    return Err(self.error("a parameter must be one value", "pass it as a .b32"));
                }
                self.check_parameter_size(size)?;
                let rows = match space {
                    None => usize::from(elements) * ty.size().div_ceil(8),
                    Some(_) => size.div_ceil(8) as usize,
                };
                self.count_instructions(rows)?;
                types.resize(types.len() + rows, ty);
            }
            Ok(types)
        };
        let parameters = row_types(&function.parameters)?;
        let results = row_types(&function.results)?.len();
        Ok(Signature { parameters, results, is_kernel: function.is_kernel })
    }

    fn check_parameter_size(&self, size: u64) -> Result<()> {
        if size > limits::PARAMETER_BYTES {
            return Err(self.over_limit("bytes of parameters", limits::PARAMETER_BYTES));
        }
        Ok(())
    }

    pub(super) fn kernel_header(&mut self, source: &Function<'a>) -> Result<()> {
        let mut kernel = Kernel::default();
        for &Declaration { name, line, ty, align, size, .. } in &source.parameters {
            self.at_line(line);
            let offset = (kernel.parameter_size as u64).next_multiple_of(align);
            self.check_parameter_size(offset + size)?;
            self.declare(name, None, Symbol::KernelParameter(offset))?;
            let (offset, size) = (offset as usize, size as usize);
            kernel.parameters.push(Parameter { name: name.to_owned(), ty, offset, size });
            kernel.parameter_size = offset + size;
        }
        for &(name, values) in &source.directives {
            match name {
                "maxntid" => kernel.max_threads = values.into_iter().reduce(u32::saturating_mul),
                "reqntid" => kernel.required_block = Some(values),
                "reqnctapercluster" => kernel.required_cluster = Some(values),
                "explicitcluster" => kernel.explicit_cluster = true,
                "maxclusterrank" => kernel.max_cluster_blocks = Some(values[0]),
                // The rest only tune ptxas.
                _ => {}
            }
        }
        self.body.function.kernel = Some(kernel);
        Ok(())
    }

    pub(super) fn function_header(
        &mut self,
        source: &Function<'a>,
        body: &[Statement<'a>],
    ) -> Result<()> {
        let mut addressed = FxHashSet::default();
        find_addressed(body, &mut addressed);
        for declaration in &source.parameters {
            let rows = self.declare_formal(declaration, addressed.contains(declaration.name))?;
            self.body.function.parameters.extend(rows);
        }
        for declaration in &source.results {
            let rows = self.declare_formal(declaration, false)?;
            self.body.function.results.extend(rows);
        }
        Ok(())
    }

    /// A parameter whose address is taken is copied to local memory, as the ISA says.
    fn declare_formal(
        &mut self,
        declaration: &Declaration<'a>,
        is_addressed: bool,
    ) -> Result<Vec<Reg>> {
        let &Declaration { name, line, space, size, align, .. } = declaration;
        self.at_line(line);
        if space.is_none() {
            return Ok(self.declare_registers(declaration)?.rows().collect());
        }
        let first = self.new_registers(Type::B64, size.div_ceil(8) as usize)?;
        let mut symbol = Symbol::Parameter { first, size };
        if is_addressed {
            let offset = self.new_local(size.next_multiple_of(8), align.max(8))?;
            for (row, offset) in parameter_rows(first, size).zip((offset as i64..).step_by(8)) {
                let access = Access::weak(self.local_address(offset)?, Space::Local, Type::B64);
                self.emit(Op::Store { access, src: Rows::from_elem(row.into(), 1) })?;
            }
            symbol = Symbol::Local(offset);
        }
        self.declare(name, None, symbol)?;
        Ok(parameter_rows(first, size).collect())
    }

    pub(super) fn declare_call_parameter(&mut self, declaration: &Declaration<'a>) -> Result<()> {
        let &Declaration { name, ty, size, .. } = declaration;
        self.check_parameter_size(size)?;
        let first = self.new_registers(Type::B64, size.div_ceil(8) as usize)?;
        // An array is written piece by piece. Clearing it first shows where its rows' use starts.
        if size > ty.size() as u64 {
            let zero = self.number(0);
            for row in parameter_rows(first, size) {
                self.emit_alu(bits::mov, Type::B64, row, &[zero])?;
            }
        }
        self.declare(name, None, Symbol::Parameter { first, size })
    }

    /// If `address` is in a parameter that is kept in rows, where each of `count` values of `ty` is.
    pub(super) fn parameter_fields(
        &self,
        address: &Operand<'_>,
        ty: Type,
        count: usize,
    ) -> Result<Option<Vec<Field>>> {
        let &Operand::Address(Some(name), offset) = address else { return Ok(None) };
        let Some(Symbol::Parameter { first, size }) = self.scopes.find(name) else {
            return Ok(None);
        };
        let width = ty.size().min(8) as u64;
        let end = (offset as u64).saturating_add(width * count as u64);
        if end > size || !(offset as u64).is_multiple_of(width) {
            return Err(self.invalid("the access is misaligned or outside its parameter"));
        }
        let field = |at: u64| Field {
            row: Reg(first.0 + (at / 8) as u32),
            shift: 8 * (at % 8),
            ty: if ty == Type::B128 { Type::B64 } else { ty },
            fills_row: at.is_multiple_of(8) && width == (size - at).min(8),
        };
        Ok(Some((offset as u64..end).step_by(width as usize).map(field).collect()))
    }

    pub(super) fn read_field(&mut self, field: Field, dst: Reg) -> Result<()> {
        let mut value = field.row.into();
        if field.shift != 0 {
            let shift = self.number(field.shift);
            value = self.compute(bits::shr, Type::B64, &[value, shift])?;
        }
        self.emit_alu(convert::integer, field.ty, dst, &[value])
    }

    pub(super) fn write_field(&mut self, field: Field, value: Src) -> Result<()> {
        if field.fills_row {
            return self.emit_alu(bits::mov, Type::B64, field.row, &[value]);
        }
        let (position, length) = (self.number(field.shift), self.number(field.ty.bits().into()));
        self.emit_alu(bits::bfi, Type::B64, field.row, &[value, field.row.into(), position, length])
    }
}

/// Part of a parameter's row.
#[derive(Clone, Copy)]
pub(super) struct Field {
    row: Reg,
    shift: u64,
    ty: Type,
    /// Whether the row holds nothing else.
    fills_row: bool,
}

/// Collects the names, other than registers', that stand as a bare operand.
fn find_addressed<'a>(statements: &[Statement<'a>], names: &mut FxHashSet<&'a str>) {
    for statement in statements {
        match statement {
            Statement::Block(inner) => find_addressed(inner, names),
            Statement::Instruction(instruction) => {
                if let [_, Operand::Name(name, _)] = instruction.operands[..]
                    && !name.starts_with('%')
                {
                    names.insert(name);
                }
            }
            _ => {}
        }
    }
}
