//! The statements of a function, and their operands.

use super::lexer::Token;
use super::parser::{Parser, Result};
use super::{Instruction, Literal, Operand, Position, Statement, refusals};

impl<'a> Parser<'a> {
    /// `{`, statements and `}`.
    pub(super) fn block(&mut self) -> Result<Vec<Statement<'a>>> {
        self.expect(b'{')?;
        let mut statements = Vec::new();
        while !self.eat(b'}')? {
            self.count_statement()?;
            self.statement(&mut statements)?;
        }
        Ok(statements)
    }

    fn statement(&mut self, out: &mut Vec<Statement<'a>>) -> Result<()> {
        match self.token {
            Token::Symbol(b'{') => out.push(Statement::Block(self.nested(Self::block)?)),
            Token::Symbol(b';') => self.advance()?,
            Token::Directive("pragma") => self.pragma()?,
            Token::Directive("loc") => out.push(self.loc()?),
            Token::Directive(
                name @ ("reg" | "param" | "local" | "shared" | "global" | "const" | "extern"),
            ) => {
                let is_extern = name == "extern";
                if is_extern {
                    self.advance()?;
                }
                let declarations = self.declarations(is_extern)?.into_iter();
                out.extend(declarations.map(|one| Statement::Declaration(Box::new(one))));
            }
            Token::Symbol(b'@') | Token::Word(_) => out.extend(self.label_or_instruction()?),
            _ => return Err(self.expected("an instruction or `}`")),
        }
        Ok(())
    }

    fn loc(&mut self) -> Result<Statement<'a>> {
        self.advance()?;
        let position = self.position()?;
        let mut inlined_at = None;
        while self.eat(b',')? {
            match self.token {
                Token::Word("inlined_at") => {
                    self.advance()?;
                    inlined_at = Some(self.position()?);
                }
                Token::Word("function_name") => {
                    // A label or a section of the debug information, which is not read.
                    self.advance()?;
                    self.advance()?;
                    self.offset()?;
                }
                _ => return Err(self.expected("`function_name` or `inlined_at`")),
            }
        }
        Ok(Statement::Loc { position, inlined_at })
    }

    fn position(&mut self) -> Result<Position> {
        let (file, line) = (self.small_number()?, self.small_number()?);
        Ok(Position { file, line, column: self.small_number()? })
    }

    fn label_or_instruction(&mut self) -> Result<Option<Statement<'a>>> {
        let mut guard = None;
        if self.eat(b'@')? {
            let negated = self.eat(b'!')?;
            guard = Some((self.word()?, negated));
        }
        let (line, start, mut end) = (self.line(), self.lexer.start, self.lexer.end);
        let word = self.word()?;
        if guard.is_none() && self.eat(b':')? {
            return self.labelled(word, line);
        }
        // Blanks may stand between modifiers.
        while let Token::Directive(_) = self.token {
            end = self.lexer.end;
            self.advance()?;
        }
        let mnemonic = &self.lexer.text[start..end];
        refusals::check(line, mnemonic)?;
        let is_call = word == "call" || word.starts_with("call.");
        let operands = match self.token {
            Token::Symbol(b';') => Vec::new(),
            _ => self.separated(|parser| parser.operand(is_call))?,
        };
        self.expect(b';')?;
        Ok(Some(Statement::Instruction(Instruction { line, guard, mnemonic, operands })))
    }

    fn labelled(&mut self, name: &'a str, line: u32) -> Result<Option<Statement<'a>>> {
        match self.token {
            Token::Directive("branchtargets") => {
                self.advance()?;
                let labels = self.separated(Self::word)?;
                self.expect(b';')?;
                Ok(Some(Statement::BranchTargets { name, line, labels }))
            }
            // A call through a pointer is checked against the function that it really reaches.
            Token::Directive("callprototype" | "calltargets") => {
                self.skip_past(b';').map(|()| None)
            }
            _ => Ok(Some(Statement::Label { name, line })),
        }
    }

    fn operand(&mut self, in_call: bool) -> Result<Operand<'a>> {
        if self.eat(b'[')? {
            return self.address();
        }
        if self.eat(b'{')? {
            return self.group(b'}').map(Operand::Vector);
        }
        if in_call && self.eat(b'(')? {
            return self.group(b')').map(Operand::List);
        }
        let first = self.scalar()?;
        Ok(if self.eat(b'|')? { Operand::Pair(Box::new([first, self.scalar()?])) } else { first })
    }

    fn group(&mut self, close: u8) -> Result<Vec<Operand<'a>>> {
        if self.eat(close)? {
            return Ok(Vec::new());
        }
        let operands = self.separated(Self::scalar)?;
        self.expect(close)?;
        Ok(operands)
    }

    fn scalar(&mut self) -> Result<Operand<'a>> {
        match self.token {
            Token::Word(name) if name != "WARP_SZ" => {
                self.advance()?;
                Ok(Operand::Name(name, self.offset()?))
            }
            Token::Symbol(b'!') => {
                self.advance()?;
                match self.token {
                    Token::Word(_) => self.word().map(Operand::Negated),
                    _ => Ok(Operand::Literal(Literal::Signed((self.integer()? == 0).into()))),
                }
            }
            _ => self.expression().map(Operand::Literal),
        }
    }

    fn address(&mut self) -> Result<Operand<'a>> {
        let address = match self.token {
            Token::Word(_) => Operand::Address(Some(self.word()?), self.offset()?),
            _ => Operand::Address(None, self.integer()?),
        };
        self.expect(b']')?;
        Ok(address)
    }
}
