//! The names that a module defines, and its variables' initial values.

use super::scopes::Symbol;
use super::{Decoder, Result};
use crate::ptx::error::excerpt;
use crate::ptx::isa::Space;
use crate::ptx::program::{
    Builtin, FIRST_FUNCTION_ADDRESS, Program, Relocation, Variable, VariableId,
};
use crate::ptx::syntax::{Declaration, Module};

pub(crate) fn decode(module: &Module<'_>) -> Result<Program> {
    let mut decoder = Decoder {
        program: Program { version: module.version, target: module.target, ..Program::default() },
        files: module.files.iter().map(|(number, path)| (*number, path.as_str().into())).collect(),
        ..Decoder::default()
    };
    decoder.declare_functions(module)?;
    // Definitions come first, so that an `.extern` of the same name adds nothing.
    let (externs, definitions): (Vec<_>, Vec<_>) =
        module.variables.iter().partition(|v| v.is_extern);
    let mut defined = Vec::new();
    for declaration in definitions.into_iter().chain(externs) {
        defined.extend(decoder.declare_variable(declaration)?.map(|id| (id, declaration)));
    }
    for (id, declaration) in defined {
        decoder.initialize(id, declaration)?;
    }
    for function in &module.functions {
        if let Some(body) = &function.body {
            decoder.function(function, body)?;
        }
    }
    Ok(decoder.program)
}

impl<'a> Decoder<'a> {
    pub(super) fn declare(
        &mut self,
        name: &'a str,
        count: Option<u32>,
        symbol: Symbol<'a>,
    ) -> Result<()> {
        if self.scopes.declare(name, count, symbol) {
            return Ok(());
        }
        Err(self.error(format!("`{}` is defined twice", excerpt(name)), "rename or remove one"))
    }

    pub(super) fn find(&self, name: &str) -> Result<Symbol<'a>> {
        match self.scopes.find(name) {
            Some(Symbol::External) => {
                let cause =
                    format!("`{}` is declared, but not defined in this module", excerpt(name));
                Err(self.error(cause, "compile the whole program into one module"))
            }
            Some(symbol) => Ok(symbol),
            None => {
                let cause = format!("`{}` is not declared", excerpt(name));
                Err(self.error(cause, "check its spelling, and that it is declared in this scope"))
            }
        }
    }

    fn declare_functions(&mut self, module: &'a Module<'a>) -> Result<()> {
        for function in module.functions.iter().filter(|function| function.body.is_some()) {
            self.current.line = function.line;
            self.declare(function.name, None, Symbol::Function(self.signatures.len()))?;
            let signature = self.signature(function)?;
            self.signatures.push(signature);
        }
        for &(name, function, line) in &module.aliases {
            self.current.line = line;
            self.declare(name, None, self.find(function)?)?;
        }
        for function in &module.functions {
            if self.scopes.find(function.name).is_none() {
                let symbol = match function.name {
                    "vprintf" => Symbol::Builtin(Builtin::Printf),
                    "__assertfail" => Symbol::Builtin(Builtin::AssertFail),
                    "malloc" => Symbol::Builtin(Builtin::Malloc),
                    "free" => Symbol::Builtin(Builtin::Free),
                    _ => Symbol::External,
                };
                self.declare(function.name, None, symbol)?;
            }
        }
        Ok(())
    }

    /// Declares a global, constant or shared variable, and gives its id if this makes a new one.
    pub(super) fn declare_variable(
        &mut self,
        declaration: &Declaration<'a>,
    ) -> Result<Option<VariableId>> {
        let &Declaration { name, line, is_extern, size, align, .. } = declaration;
        let space = declaration.space.unwrap_or(Space::Global);
        self.current.line = line;
        if is_extern
            && matches!(self.scopes.find(name), Some(Symbol::Variable(_) | Symbol::External))
        {
            return Ok(None);
        }
        if is_extern && space != Space::Shared {
            return self.declare(name, None, Symbol::External).map(|()| None);
        }
        let id = self.program.variables.len();
        self.declare(name, None, Symbol::Variable(id))?;
        let variable = Variable::new(name, space, if is_extern { 0 } else { size }, align);
        self.program.variables.push(Variable { dynamic: is_extern, ..variable });
        Ok(Some(id))
    }

    pub(super) fn initialize(
        &mut self,
        id: VariableId,
        declaration: &Declaration<'a>,
    ) -> Result<()> {
        self.current.line = declaration.line;
        let mut initial = declaration.initializer.bytes.clone();
        let mut relocations = Vec::new();
        for address in &declaration.initializer.addresses {
            let (offset, addend, bytes) = (address.offset, address.addend, address.bytes.clone());
            match self.find(address.name)? {
                Symbol::Function(function) => {
                    let pointer = (FIRST_FUNCTION_ADDRESS + function as u64).to_le_bytes();
                    initial[offset..][..bytes.len()].copy_from_slice(&pointer[bytes]);
                }
                Symbol::Variable(target)
                    if self.program.variables[target].space != Space::Shared =>
                {
                    let generic = address.generic;
                    relocations.push(Relocation { offset, target, addend, generic, bytes });
                }
                _ => {
                    let cause =
                        format!("`{}` has no address before a launch", excerpt(address.name));
                    return Err(
                        self.error(cause, "name a function, or a global or constant variable")
                    );
                }
            }
        }
        let variable = &mut self.program.variables[id];
        (variable.initial, variable.relocations) = (initial, relocations);
        Ok(())
    }
}
