//! Splits PTX text into tokens, one at a time.

use std::fmt;

use crate::ptx::error::{LoadError, excerpt};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Token<'a> {
    /// A name, with any dotted parts that touch it: `%r1`, `%tid.x`, `ld.shared::cta.u32`.
    Word(&'a str),
    /// A dot and a name, without the dot.
    Directive(&'a str),
    Number(&'a str),
    /// Without its quotes. Escapes are still in it.
    Text(&'a str),
    Symbol(u8),
    End,
}

impl fmt::Display for Token<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Word(text) | Self::Number(text) => write!(f, "`{}`", excerpt(text)),
            Self::Directive(name) => write!(f, "`.{}`", excerpt(name)),
            Self::Text(_) => f.write_str("a string"),
            Self::Symbol(symbol) => write!(f, "`{}`", char::from(symbol)),
            Self::End => f.write_str("the end of the file"),
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Lexer<'a> {
    pub text: &'a str,
    /// Where the latest token starts.
    pub start: usize,
    /// Where it ends.
    pub end: usize,
    /// Its line.
    pub line: u32,
}

fn continues_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$'
}

impl<'a> Lexer<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        Self { text, start: 0, end: 0, line: 1 }
    }

    /// The byte this far past the latest token, or 0 at the end of the text.
    pub(super) fn ahead(&self, distance: usize) -> u8 {
        self.text.as_bytes().get(self.end + distance).copied().unwrap_or(0)
    }

    pub(super) fn next_token(&mut self) -> Result<Token<'a>, LoadError> {
        self.skip_blanks()?;
        self.start = self.end;
        let first = self.ahead(0);
        if self.end == self.text.len() {
            return Ok(Token::End);
        }
        self.end += 1;
        Ok(match first {
            b'0'..=b'9' => self.number(),
            b'.' if self.ahead(0).is_ascii_digit() => self.number(),
            b'.' if continues_name(self.ahead(0)) => {
                self.skip_modifier();
                Token::Directive(&self.lexeme()[1..])
            }
            b'%' if continues_name(self.ahead(0)) => self.word(),
            b'"' => self.string()?,
            _ if continues_name(first) => self.word(),
            _ if first.is_ascii_punctuation() => Token::Symbol(first),
            _ => {
                let found = self.text[self.start..].chars().next().unwrap_or_default();
                let cause = format!("the character {found:?} cannot be part of PTX");
                return Err(LoadError::at(self.line, cause, "remove it, or put it in a comment"));
            }
        })
    }

    fn lexeme(&self) -> &'a str {
        &self.text[self.start..self.end]
    }

    fn skip_while(&mut self, accept: impl Fn(u8) -> bool) {
        self.end += self.text.as_bytes()[self.end..].iter().take_while(|&&b| accept(b)).count();
    }

    fn skip_blanks(&mut self) -> Result<(), LoadError> {
        loop {
            match self.ahead(0) {
                b' ' | b'\t' | 0x0B | 0x0C => self.end += 1,
                b'\n' => (self.end, self.line) = (self.end + 1, self.line + 1),
                b'/' if self.ahead(1) == b'/' => self.skip_while(|byte| byte != b'\n'),
                b'/' if self.ahead(1) == b'*' => {
                    let Some((comment, _)) = self.text[self.end + 2..].split_once("*/") else {
                        return Err(self.unclosed("comment"));
                    };
                    self.line += comment.matches('\n').count() as u32;
                    self.end += comment.len() + 4;
                }
                _ => return Ok(()),
            }
        }
    }

    /// A modifier may have parts, as in `shared::cta`.
    fn skip_modifier(&mut self) {
        self.skip_while(continues_name);
        while self.ahead(0) == b':' && self.ahead(1) == b':' {
            self.end += 2;
            self.skip_while(continues_name);
        }
    }

    fn word(&mut self) -> Token<'a> {
        self.skip_while(continues_name);
        while self.ahead(0) == b'.' && continues_name(self.ahead(1)) {
            self.end += 1;
            self.skip_modifier();
        }
        Token::Word(self.lexeme())
    }

    fn number(&mut self) -> Token<'a> {
        self.skip_while(|byte| byte.is_ascii_alphanumeric() || byte == b'.');
        let ends_in_exponent = (self.lexeme().strip_suffix(['e', 'E']))
            .is_some_and(|digits| digits.bytes().all(|b| b.is_ascii_digit() || b == b'.'));
        if ends_in_exponent && matches!(self.ahead(0), b'+' | b'-') {
            self.end += 1;
            self.skip_while(|byte| byte.is_ascii_digit());
        }
        Token::Number(self.lexeme())
    }

    fn string(&mut self) -> Result<Token<'a>, LoadError> {
        loop {
            match self.ahead(0) {
                0 | b'\n' => return Err(self.unclosed("string")),
                b'\\' if matches!(self.ahead(1), b'"' | b'\\') => self.end += 2,
                b'"' => break,
                _ => self.end += 1,
            }
        }
        self.end += 1;
        Ok(Token::Text(&self.text[self.start + 1..self.end - 1]))
    }

    fn unclosed(&self, what: &str) -> LoadError {
        let remedy = "close it, and check that the file is not truncated";
        LoadError::at(self.line, format!("this {what} never ends"), remedy)
    }
}
