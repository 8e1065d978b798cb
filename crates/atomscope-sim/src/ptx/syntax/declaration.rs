//! Declarations of registers, parameters and variables, and their initialisers.

use super::lexer::Token;
use super::parser::{Parser, Result};
use super::{Declaration, InitialAddress, Initializer, refusals};
use crate::ptx::error::{LoadError, excerpt};
use crate::ptx::isa::{Space, Type};
use crate::ptx::limits;

/// What the names of one declaration share.
#[derive(Clone, Copy)]
struct Head {
    space: Option<Space>,
    is_extern: bool,
    ty: Type,
    elements: u8,
    align: u64,
}

impl<'a> Parser<'a> {
    /// A whole declaration, from its state space to its semicolon.
    pub(super) fn declarations(&mut self, is_extern: bool) -> Result<Vec<Declaration<'a>>> {
        let head = self.head(is_extern)?;
        let declarations = self.separated(|parser| parser.declarator(head))?;
        self.expect(b';')?;
        Ok(declarations)
    }

    /// A list of parameters or results, which may be absent.
    pub(super) fn parameters(&mut self) -> Result<Vec<Declaration<'a>>> {
        if !self.eat(b'(')? || self.eat(b')')? {
            return Ok(Vec::new());
        }
        let parameters = self.separated(|parser| {
            if !matches!(parser.token, Token::Directive("param" | "reg")) {
                return Err(parser.expected("`.param`"));
            }
            let head = parser.head(false)?;
            parser.declarator(head)
        })?;
        self.expect(b')')?;
        Ok(parameters)
    }

    /// Skips `.attribute(.managed)` and the like: all simulated memory is unified.
    pub(super) fn attribute(&mut self) -> Result<()> {
        if self.token != Token::Directive("attribute") {
            return Ok(());
        }
        self.advance()?;
        self.expect(b'(')?;
        self.advance()?;
        if self.eat(b'(')? {
            self.skip_past(b')')?;
        }
        self.expect(b')')
    }

    fn head(&mut self, is_extern: bool) -> Result<Head> {
        let space = match self.token {
            Token::Directive("global") => Some(Space::Global),
            Token::Directive("const") => Some(Space::Const),
            Token::Directive("shared") => Some(Space::Shared),
            Token::Directive("local") => Some(Space::Local),
            Token::Directive("param") => Some(Space::Param),
            Token::Directive("reg") => None,
            _ => return Err(refusals::textures(self.line(), ".tex")),
        };
        self.advance()?;
        let (mut ty, mut elements, mut align, mut is_pointer) = (None, 1, 1, false);
        while let Token::Directive(name) = self.token {
            if name == "attribute" {
                self.attribute()?;
                continue;
            }
            match (name, Type::from_name(name)) {
                (_, Some(named)) if ty.is_none() => ty = Some(named),
                ("v2", _) => elements = 2,
                ("v4", _) => elements = 4,
                ("ptr", _) => is_pointer = true,
                ("global" | "shared" | "const" | "local", _) if is_pointer => {}
                ("align", _) => {}
                ("texref" | "samplerref" | "surfref", _) => {
                    return Err(refusals::textures(self.line(), &format!(".{name}")));
                }
                _ => return Err(self.expected("a type or a name")),
            }
            self.advance()?;
            if name == "align" {
                // After `.ptr` it describes what the parameter points to.
                let given = self.alignment()?;
                align = if is_pointer { align } else { given };
            }
        }
        let ty = ty.ok_or_else(|| self.expected("a type"))?;
        let align = align.max(ty.size() as u64 * u64::from(elements));
        Ok(Head { space, is_extern, ty, elements, align })
    }

    fn alignment(&mut self) -> Result<u64> {
        let align = u64::from(self.small_number()?);
        if !align.is_power_of_two() || align > limits::ALIGNMENT {
            let remedy = format!("use a power of two up to {}", limits::ALIGNMENT);
            return Err(self.error(format!("{align} is not a valid alignment"), &remedy));
        }
        Ok(align)
    }

    fn declarator(&mut self, head: Head) -> Result<Declaration<'a>> {
        self.count_statement()?;
        let Head { space, is_extern, ty, elements, align } = head;
        let line = self.line();
        let name = self.word()?;
        let mut count = None;
        if space.is_none() && self.eat(b'<')? {
            count = Some(self.small_number()?);
            self.expect(b'>')?;
        }
        let mut lengths = Vec::new();
        while space.is_some() && lengths.len() < limits::NESTING as usize && self.eat(b'[')? {
            let is_open = lengths.is_empty() && self.token == Token::Symbol(b']');
            lengths.push(if is_open { 0 } else { self.integer()? as u64 });
            self.expect(b']')?;
        }
        lengths.extend((elements > 1).then_some(u64::from(elements)));
        let mut size = array_size(ty, &lengths, line)?;

        let mut initializer = Initializer::default();
        if matches!(space, Some(Space::Global | Space::Const)) && self.eat(b'=')? {
            let given = self.initial_value(ty, &lengths, 0, &mut initializer)?;
            if lengths.first() == Some(&0) {
                lengths[0] = given;
                size = array_size(ty, &lengths, line)?;
            }
            if initializer.bytes.len() as u64 > size {
                let cause = format!("`{}` has more initial values than elements", excerpt(name));
                return Err(LoadError::at(line, cause, "remove some, or enlarge it"));
            }
        }
        Ok(Declaration {
            name,
            line,
            space,
            is_extern,
            ty,
            elements,
            align,
            size,
            count,
            initializer,
        })
    }

    /// Parses the value of an array with these `lengths` at `offset`, and counts its items.
    fn initial_value(
        &mut self,
        ty: Type,
        lengths: &[u64],
        offset: u64,
        out: &mut Initializer<'a>,
    ) -> Result<u64> {
        let Some((_, inner)) = lengths.split_first() else {
            return self.initial_element(ty, offset, out).map(|()| 1);
        };
        let stride = array_size(ty, inner, self.line())?;
        self.expect(b'{')?;
        let mut items = 0u64;
        while self.token != Token::Symbol(b'}') {
            let offset = offset.saturating_add(items.saturating_mul(stride));
            self.nested(|parser| parser.initial_value(ty, inner, offset, out))?;
            items += 1;
            if !self.eat(b',')? {
                break;
            }
        }
        self.expect(b'}')?;
        Ok(items)
    }

    fn initial_element(&mut self, ty: Type, offset: u64, out: &mut Initializer<'a>) -> Result<()> {
        let Some(padding) = offset.checked_sub(out.bytes.len() as u64) else {
            return Err(self.error("a row has more initial values than elements", "remove some"));
        };
        let added = usize::try_from(padding).unwrap_or(usize::MAX).saturating_add(ty.size());
        self.initial_bytes = self.initial_bytes.saturating_add(added);
        if self.initial_bytes > limits::INITIAL_BYTES {
            let what = "bytes of initial values";
            return Err(LoadError::over_limit(self.line(), what, limits::INITIAL_BYTES));
        }
        let offset = offset as usize;
        out.bytes.resize(offset + ty.size(), 0);
        let width = ty.size().min(8);
        match self.token {
            Token::Word(_) => out.addresses.push(self.initial_address(offset, 0..width)?),
            // `0xFF00(name)` is the second byte of an address.
            Token::Number(_) if self.lexer.ahead(0) == b'(' => {
                let byte = self.number_bits()?.trailing_zeros().min(63) as usize / 8;
                self.expect(b'(')?;
                match self.token {
                    Token::Word(_) => {
                        out.addresses.push(self.initial_address(offset, byte..byte + 1)?)
                    }
                    _ => out.bytes[offset] = self.integer()?.to_le_bytes()[byte],
                }
                self.expect(b')')?;
            }
            _ => {
                let bits = self.expression()?.bits(ty);
                let cause = || format!("a float cannot initialise a .{}", ty.name());
                let bits =
                    bits.ok_or_else(|| self.error(cause(), "give its bits as an integer"))?;
                out.bytes[offset..][..width].copy_from_slice(&bits.to_le_bytes()[..width]);
            }
        }
        Ok(())
    }

    fn initial_address(
        &mut self,
        offset: usize,
        bytes: std::ops::Range<usize>,
    ) -> Result<InitialAddress<'a>> {
        self.count_statement()?;
        let mut name = self.word()?;
        let generic = name == "generic" && self.eat(b'(')?;
        if generic {
            name = self.word()?;
            self.expect(b')')?;
        }
        Ok(InitialAddress { offset, name, addend: self.offset()?, generic, bytes })
    }
}

fn array_size(ty: Type, lengths: &[u64], line: u32) -> Result<u64> {
    let size = lengths.iter().fold(ty.size() as u64, |size, &length| size.saturating_mul(length));
    if size > limits::VARIABLE_BYTES {
        return Err(LoadError::over_limit(line, "bytes in a variable", limits::VARIABLE_BYTES));
    }
    Ok(size)
}
