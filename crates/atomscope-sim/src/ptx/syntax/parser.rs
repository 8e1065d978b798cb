//! The parser's state, and the directives of a module.

use super::lexer::{Lexer, Token};
use super::{Function, Module};
use crate::ptx::error::{LoadError, excerpt};
use crate::ptx::limits;

pub(super) type Result<T> = std::result::Result<T, LoadError>;

/// The major versions of PTX that are read.
const VERSIONS: std::ops::RangeInclusive<u32> = 6..=9;

pub(crate) fn parse(text: &str) -> Result<Module<'_>> {
    let mut lexer = Lexer::new(text);
    let token = lexer.next_token()?;
    Parser { lexer, token, depth: 0, statements: 0, initial_bytes: 0 }.module()
}

pub(super) struct Parser<'a> {
    pub lexer: Lexer<'a>,
    /// The next token, which the lexer has just read.
    pub token: Token<'a>,
    depth: u32,
    statements: usize,
    pub initial_bytes: usize,
}

impl<'a> Parser<'a> {
    pub(super) fn line(&self) -> u32 {
        self.lexer.line
    }

    pub(super) fn advance(&mut self) -> Result<()> {
        self.token = self.lexer.next_token()?;
        Ok(())
    }

    pub(super) fn eat(&mut self, symbol: u8) -> Result<bool> {
        let found = self.token == Token::Symbol(symbol);
        if found {
            self.advance()?;
        }
        Ok(found)
    }

    pub(super) fn expect(&mut self, symbol: u8) -> Result<()> {
        if self.eat(symbol)? { Ok(()) } else { Err(self.expected(Token::Symbol(symbol))) }
    }

    pub(super) fn word(&mut self) -> Result<&'a str> {
        let Token::Word(word) = self.token else { return Err(self.expected("a name")) };
        self.advance()?;
        Ok(word)
    }

    pub(super) fn expected(&self, what: impl std::fmt::Display) -> LoadError {
        let remedy = match self.token {
            Token::End => "the file looks truncated: copy or build it again",
            Token::Symbol(b'#') => "run the C preprocessor on the file first",
            _ => "correct the syntax there",
        };
        self.error(format!("expected {what}, found {}", self.token), remedy)
    }

    pub(super) fn error(&self, cause: impl Into<String>, remedy: &str) -> LoadError {
        LoadError::at(self.line(), cause, remedy)
    }

    /// Bounds the parser's recursion, and so that of all that walks the tree.
    pub(super) fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == limits::NESTING {
            let cause = format!("nesting is deeper than the limit of {}", limits::NESTING);
            return Err(self.error(cause, "flatten it"));
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    /// Counts one more thing that the tree holds.
    pub(super) fn count_statement(&mut self) -> Result<()> {
        self.statements += 1;
        if self.statements > limits::INSTRUCTIONS {
            return Err(LoadError::over_limit(self.line(), "statements", limits::INSTRUCTIONS));
        }
        Ok(())
    }

    /// One or more items with commas between them.
    pub(super) fn separated<T>(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::with_capacity(4);
        loop {
            if items.len() == limits::OPERANDS {
                return Err(LoadError::over_limit(
                    self.line(),
                    "items in a list",
                    limits::OPERANDS,
                ));
            }
            items.push(item(self)?);
            if !self.eat(b',')? {
                return Ok(items);
            }
        }
    }

    /// Skips what means nothing to a simulator, up to and including `symbol`.
    pub(super) fn skip_past(&mut self, symbol: u8) -> Result<()> {
        while !self.eat(symbol)? {
            if self.token == Token::End {
                return self.expect(symbol);
            }
            self.advance()?;
        }
        Ok(())
    }

    pub(super) fn pragma(&mut self) -> Result<()> {
        self.advance()?;
        self.separated(Self::string)?;
        self.expect(b';')
    }

    fn string(&mut self) -> Result<&'a str> {
        let Token::Text(text) = self.token else { return Err(self.expected("a string")) };
        self.advance()?;
        Ok(text)
    }

    fn module(&mut self) -> Result<Module<'a>> {
        let mut module = Module { version: self.version()?, ..Module::default() };
        module.target = self.target()?;
        while self.token != Token::End {
            self.count_statement()?;
            match self.token {
                Token::Directive("address_size") => self.address_size()?,
                Token::Directive("file") => module.files.push(self.file()?),
                Token::Directive("section") => self.skip_past(b'}')?,
                Token::Directive("pragma") => self.pragma()?,
                Token::Directive("alias") => module.aliases.push(self.alias()?),
                Token::Symbol(b';') => self.advance()?,
                _ => self.definition(&mut module)?,
            }
        }
        Ok(module)
    }

    fn version(&mut self) -> Result<u32> {
        if self.token != Token::Directive("version") {
            let cause = format!("PTX starts with `.version`, but this starts with {}", self.token);
            return Err(self.error(cause, "pass a PTX file, such as `nvcc -ptx` writes"));
        }
        self.advance()?;
        let numbers = match self.token {
            Token::Number(text) => text.split_once('.'),
            _ => None,
        };
        let Some((Ok(major), Ok(minor @ 0..10))) = numbers.map(|(a, b)| (a.parse(), b.parse()))
        else {
            return Err(self.expected("a version such as 8.0"));
        };
        if !VERSIONS.contains(&major) {
            let cause = format!("PTX {major}.{minor} is not supported");
            return Err(self.error(cause, "compile for a version from 6.0 to 9.0"));
        }
        self.advance()?;
        Ok(10 * major + minor)
    }

    fn target(&mut self) -> Result<u32> {
        if self.token != Token::Directive("target") {
            return Err(self.expected("`.target`"));
        }
        let line = self.line();
        self.advance()?;
        let words = self.separated(Self::word)?;
        let number = |word: &&str| {
            let suffix = word.strip_prefix("sm_").or_else(|| word.strip_prefix("compute_"))?;
            suffix.trim_end_matches(['a', 'f']).parse().ok()
        };
        words.iter().find_map(number).ok_or_else(|| {
            let cause = format!("`{}` is not an architecture", excerpt(words[0]));
            LoadError::at(line, cause, "name one such as sm_80")
        })
    }

    fn address_size(&mut self) -> Result<()> {
        let line = self.line();
        self.advance()?;
        match self.small_number()? {
            64 => Ok(()),
            bits => {
                let cause = format!("{bits}-bit addresses are not supported");
                Err(LoadError::at(line, cause, "compile for 64 bits"))
            }
        }
    }

    /// `.file 1 "path"`, perhaps with a directory first, or a time and a size after.
    fn file(&mut self) -> Result<(u32, String)> {
        self.advance()?;
        let number = self.small_number()?;
        let mut path = unescape(self.string()?);
        if let Token::Text(_) = self.token {
            let name = unescape(self.string()?);
            let stands_alone = path.is_empty() || name.starts_with('/');
            path = if stands_alone { name } else { format!("{path}/{name}") };
        }
        while self.eat(b',')? {
            self.integer()?;
        }
        Ok((number, path))
    }

    fn alias(&mut self) -> Result<(&'a str, &'a str, u32)> {
        let line = self.line();
        self.advance()?;
        let name = self.word()?;
        self.expect(b',')?;
        let function = self.word()?;
        self.expect(b';')?;
        Ok((name, function, line))
    }

    /// A function or variables, with their linkage.
    fn definition(&mut self, module: &mut Module<'a>) -> Result<()> {
        let is_extern = self.token == Token::Directive("extern");
        if let Token::Directive("extern" | "visible" | "weak" | "common") = self.token {
            self.advance()?;
        }
        match self.token {
            Token::Directive("entry" | "func") => module.functions.push(self.function()?),
            Token::Directive("global" | "const" | "shared" | "tex") => {
                module.variables.extend(self.declarations(is_extern)?);
            }
            _ => return Err(self.expected("a function, or a global, constant or shared variable")),
        }
        Ok(())
    }

    fn function(&mut self) -> Result<Function<'a>> {
        let (line, is_kernel) = (self.line(), self.token == Token::Directive("entry"));
        self.advance()?;
        self.attribute()?;
        let results = if is_kernel { Vec::new() } else { self.parameters()? };
        let name = self.word()?;
        let parameters = self.parameters()?;
        let directives = self.tuning_directives()?;
        let body = if self.eat(b';')? { None } else { Some(self.block()?) };
        Ok(Function { name, line, is_kernel, results, parameters, directives, body })
    }

    fn tuning_directives(&mut self) -> Result<Vec<(&'a str, [u32; 3])>> {
        let mut directives = Vec::new();
        loop {
            let mut values = [1; 3];
            match self.token {
                Token::Directive("pragma") => self.pragma()?,
                Token::Directive(name @ ("noreturn" | "explicitcluster")) => {
                    self.advance()?;
                    directives.push((name, values));
                }
                Token::Directive(
                    name @ ("maxntid"
                    | "reqntid"
                    | "minnctapersm"
                    | "maxnctapersm"
                    | "maxnreg"
                    | "reqnctapercluster"
                    | "maxclusterrank"
                    | "abi_preserve"
                    | "abi_preserve_control"),
                ) => {
                    self.advance()?;
                    let given = self.separated(Self::small_number)?;
                    values.iter_mut().zip(given).for_each(|(value, given)| *value = given);
                    directives.push((name, values));
                }
                _ => return Ok(directives),
            }
        }
    }
}

/// Compilers write a path's backslashes and quotes as in C, and its other bytes in octal.
fn unescape(text: &str) -> String {
    let mut bytes = Vec::with_capacity(text.len());
    let mut rest = text.as_bytes();
    while !rest.is_empty() {
        let (byte, length) = match *rest {
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', ..] => {
                ((a - b'0') << 6 | (b - b'0') << 3 | (c - b'0'), 4)
            }
            [b'\\', escaped @ (b'\\' | b'"'), ..] => (escaped, 2),
            _ => (rest[0], 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
