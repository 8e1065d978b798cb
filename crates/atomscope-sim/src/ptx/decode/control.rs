//! Branches, calls and returns.

use super::parameters::parameter_rows;
use super::scopes::Symbol;
use super::{Decoder, Result, Signature};
use crate::ptx::error::excerpt;
use crate::ptx::isa::{Reg, Src, Type};
use crate::ptx::program::{Builtin, Call, Callee, Op};
use crate::ptx::syntax::Operand;

fn builtin_signature(builtin: Builtin) -> Signature {
    let (parameters, results) = match builtin {
        Builtin::Printf => (2, 1),
        Builtin::AssertFail => (5, 0),
        Builtin::Malloc => (1, 1),
        Builtin::Free => (1, 0),
    };
    Signature { parameters: vec![Type::B64; parameters], results, is_kernel: false }
}

impl Decoder<'_> {
    fn label(&self, name: &str) -> Result<u32> {
        match self.find(name)? {
            Symbol::Label(label) => Ok(label),
            _ => Err(self.invalid(&format!("`{}` is not a label", excerpt(name)))),
        }
    }

    pub(super) fn branch(&mut self) -> Result<()> {
        self.take("uni");
        let [Operand::Name(name, 0)] = self.operands()? else {
            return Err(self.invalid("a label is needed"));
        };
        self.emit(Op::Branch { target: self.label(name)? })
    }

    pub(super) fn branch_table(&mut self) -> Result<()> {
        self.expect("idx")?;
        self.take("uni");
        if let [index, Operand::Name(table, 0)] = self.operands()?
            && let Symbol::BranchTargets(names) = self.find(table)?
        {
            self.count_instructions(names.len())?;
            let targets = names.iter().map(|name| self.label(name)).collect::<Result<_>>()?;
            let index = self.source(index, Type::U32)?;
            return self.emit(Op::BranchTable { index, targets });
        }
        Err(self.invalid("a list of `.branchtargets` is needed"))
    }

    pub(super) fn leave(&mut self, op: Op) -> Result<()> {
        self.take("uni");
        let [] = self.operands()?;
        self.emit(op)
    }

    /// `atomscope-build` declares these registers round the trap of a bounds check.
    pub(super) fn trap(&mut self) -> Result<()> {
        let mut bounds = Vec::new();
        for name in ["%bad_index", "%bad_end", "%bad_length"] {
            if let Some(Symbol::Register(register)) = self.scopes.find(name) {
                bounds.push(register.first.into());
            }
        }
        self.leave(Op::Trap { bounds: bounds.into() })
    }

    pub(super) fn nanosleep(&mut self) -> Result<()> {
        self.require("`nanosleep`", 70, 62)?;
        let (ty, [time]) = (self.take_type(&[Type::U32])?, self.operands()?);
        let nanoseconds = self.source(time, ty)?;
        self.emit(Op::Sleep { nanoseconds })
    }

    /// `call (results), function, (arguments), prototype`, of which only the function is needed.
    pub(super) fn call(&mut self) -> Result<()> {
        self.take("uni");
        let (results, rest) = match self.current.operands {
            [Operand::List(results), rest @ ..] => (&results[..], rest),
            rest => (&[][..], rest),
        };
        let (target, arguments) = match rest {
            [target] | [target, Operand::Name(..)] => (target, &[][..]),
            [target, Operand::List(list)] | [target, Operand::List(list), _] => (target, &list[..]),
            _ => return Err(self.invalid("a function and its arguments in parentheses are needed")),
        };
        let (callee, signature) = self.callee(target)?;

        let mut call = Call { callee, arguments: Vec::new(), results: Vec::new() };
        for result in results {
            let rows = self.call_rows(result)?;
            call.results.extend(
                rows.ok_or_else(|| self.invalid("a result needs a register or a `.param`"))?,
            );
        }
        for argument in arguments {
            let ty = signature.as_ref().and_then(|s| s.parameters.get(call.arguments.len()));
            match self.call_rows(argument)? {
                Some(rows) => call.arguments.extend(rows.into_iter().map(Src::from)),
                None => {
                    call.arguments.push(self.source(argument, ty.copied().unwrap_or(Type::B64))?)
                }
            }
        }
        let found = (call.arguments.len(), call.results.len());
        if signature.is_some_and(|s| found != (s.parameters.len(), s.results)) {
            return Err(self.invalid("the arguments or results do not match the function's"));
        }
        self.emit(Op::Call(Box::new(call)))
    }

    fn callee(&mut self, target: &Operand<'_>) -> Result<(Callee, Option<Signature>)> {
        let &Operand::Name(name, 0) = target else {
            return Err(self.invalid("a function is needed"));
        };
        match self.find(name)? {
            Symbol::Function(id) if !self.signatures[id].is_kernel => {
                Ok((Callee::Function(id), Some(self.signatures[id].clone())))
            }
            Symbol::Builtin(builtin) => {
                Ok((Callee::Builtin(builtin), Some(builtin_signature(builtin))))
            }
            Symbol::Register(_) => Ok((Callee::Pointer(self.source(target, Type::B64)?), None)),
            _ => Err(self.invalid(&format!("`{}` is not a device function", excerpt(name)))),
        }
    }

    /// The rows of an argument or a result, if it is a `.param` or a register.
    fn call_rows(&mut self, operand: &Operand<'_>) -> Result<Option<Vec<Reg>>> {
        let &Operand::Name(name, 0) = operand else { return Ok(None) };
        let rows: Vec<_> = match self.find(name)? {
            Symbol::Parameter { first, size } => parameter_rows(first, size).collect(),
            Symbol::Register(register) if register.ty != Type::Pred => register.rows().collect(),
            _ => {
                return Err(
                    self.invalid(&format!("`{}` cannot be passed in a call", excerpt(name)))
                );
            }
        };
        self.count_instructions(rows.len())?;
        Ok(Some(rows))
    }
}
