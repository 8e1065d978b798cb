//! Numbers and constant expressions, which follow C's rules on 64-bit values.

use super::Literal::{self, Double, Signed, Single, Unsigned};
use super::lexer::Token;
use super::parser::{Parser, Result};
use crate::ptx::error::LoadError;

/// Binary operators and how tightly they bind. A longer one comes before its prefix.
#[rustfmt::skip]
const OPERATORS: [(&str, u8); 18] = [
    ("||", 1), ("&&", 2), ("|", 3), ("^", 4), ("&", 5), ("==", 6), ("!=", 6),
    ("<<", 8), (">>", 8), ("<=", 7), (">=", 7), ("<", 7), (">", 7),
    ("+", 9), ("-", 9), ("*", 10), ("/", 10), ("%", 10),
];

impl Parser<'_> {
    /// One integer token, where an expression may not stand.
    pub(super) fn number_bits(&mut self) -> Result<u64> {
        let value = match self.token {
            Token::Number(text) => number(text).and_then(integer_bits),
            _ => None,
        };
        let value = value.ok_or_else(|| self.expected("an integer"))?;
        self.advance()?;
        Ok(value)
    }

    pub(super) fn small_number(&mut self) -> Result<u32> {
        let (line, value) = (self.line(), self.number_bits()?);
        u32::try_from(value)
            .map_err(|_| LoadError::at(line, format!("{value} is too large"), "stay below 2^32"))
    }

    pub(super) fn integer(&mut self) -> Result<i64> {
        let bits = integer_bits(self.expression()?);
        Ok(bits.ok_or_else(|| self.error("this must be an integer", "remove its fraction"))? as i64)
    }

    /// The `+ 4` or `- 4` that may follow a name.
    pub(super) fn offset(&mut self) -> Result<i64> {
        if matches!(self.token, Token::Symbol(b'+' | b'-')) { self.integer() } else { Ok(0) }
    }

    pub(super) fn expression(&mut self) -> Result<Literal> {
        let condition = self.binary(0)?;
        if !self.eat(b'?')? {
            return Ok(condition);
        }
        let when_true = self.nested(Self::expression)?;
        self.expect(b':')?;
        let when_false = self.nested(Self::expression)?;
        Ok(if integer_bits(condition) == Some(0) { when_false } else { when_true })
    }

    /// Operands joined by operators that bind more tightly than `floor`.
    fn binary(&mut self, floor: u8) -> Result<Literal> {
        let mut left = self.unary()?;
        while let Some((operator, strength)) = self.operator().filter(|found| found.1 > floor) {
            for _ in 0..operator.len() {
                self.advance()?;
            }
            let right = self.nested(|parser| parser.binary(strength))?;
            left = apply(operator, left, right).ok_or_else(|| {
                let cause = format!("`{operator}` has no value for these operands");
                self.error(cause, "check for a float, or a division by zero")
            })?;
        }
        Ok(left)
    }

    fn operator(&self) -> Option<(&'static str, u8)> {
        let Token::Symbol(symbol) = self.token else { return None };
        if b",;]})".contains(&symbol) {
            return None;
        }
        let rest = &self.lexer.text[self.lexer.start..];
        OPERATORS.into_iter().find(|(operator, _)| rest.starts_with(operator))
    }

    fn unary(&mut self) -> Result<Literal> {
        let value = match self.token {
            Token::Number(text) => number(text),
            Token::Word("WARP_SZ") => Some(Signed(32)),
            Token::Symbol(b'(') => return self.nested(Self::parenthesised),
            Token::Symbol(operator @ (b'+' | b'-' | b'!' | b'~')) => {
                self.advance()?;
                let operand = self.nested(Self::unary)?;
                let error = || self.error("this operator needs an integer", "remove the fraction");
                return prefix(operator, operand).ok_or_else(error);
            }
            _ => return Err(self.expected("an operand")),
        };
        let value = value.ok_or_else(|| self.expected("a number of at most 64 bits"))?;
        self.advance()?;
        Ok(value)
    }

    /// `(expression)`, or a cast such as `(.u64) -1`.
    fn parenthesised(&mut self) -> Result<Literal> {
        self.advance()?;
        let Token::Directive(ty @ ("s64" | "u64")) = self.token else {
            let value = self.expression()?;
            return self.expect(b')').map(|()| value);
        };
        self.advance()?;
        self.expect(b')')?;
        let bits = integer_bits(self.unary()?).ok_or_else(|| self.expected("an integer"))?;
        Ok(if ty == "s64" { Signed(bits as i64) } else { Unsigned(bits) })
    }
}

fn number(text: &str) -> Option<Literal> {
    let (digits, is_unsigned) = text.strip_suffix('U').map_or((text, false), |rest| (rest, true));
    let (digits, radix) = match digits.as_bytes() {
        [b'0', b'f' | b'F', rest @ ..] if rest.len() == 8 => {
            return u32::from_str_radix(&digits[2..], 16).ok().map(Single);
        }
        [b'0', b'd' | b'D', rest @ ..] if rest.len() == 16 => {
            return u64::from_str_radix(&digits[2..], 16).ok().map(f64::from_bits).map(Double);
        }
        [b'0', b'x' | b'X', ..] => (&digits[2..], 16),
        [b'0', b'b' | b'B', ..] => (&digits[2..], 2),
        _ if text.contains(['.', 'e', 'E']) => return text.parse().ok().map(Double),
        [b'0', _, ..] => (digits, 8),
        _ => (digits, 10),
    };
    let value = u64::from_str_radix(digits, radix).ok()?;
    Some(i64::try_from(value).ok().filter(|_| !is_unsigned).map_or(Unsigned(value), Signed))
}

fn integer_bits(value: Literal) -> Option<u64> {
    match value {
        Signed(value) => Some(value as u64),
        Unsigned(value) => Some(value),
        Single(_) | Double(_) => None,
    }
}

fn prefix(operator: u8, value: Literal) -> Option<Literal> {
    Some(match (operator, value) {
        (b'+', _) => value,
        (b'-', Signed(value)) => Signed(value.wrapping_neg()),
        (b'-', Unsigned(value)) => Unsigned(value.wrapping_neg()),
        (b'-', Single(bits)) => Single(bits ^ 1 << 31),
        (b'-', Double(value)) => Double(-value),
        (b'!', _) => Signed((integer_bits(value)? == 0).into()),
        _ => Unsigned(!integer_bits(value)?),
    })
}

fn apply(operator: &str, left: Literal, right: Literal) -> Option<Literal> {
    if let (Double(a), Double(b)) = (left, right) {
        return match operator {
            "+" => Some(Double(a + b)),
            "-" => Some(Double(a - b)),
            "*" => Some(Double(a * b)),
            "/" => Some(Double(a / b)),
            _ => compare(operator, a, b),
        };
    }
    let is_shift = matches!(operator, "<<" | ">>");
    let is_signed = matches!(left, Signed(_)) && (is_shift || matches!(right, Signed(_)));
    let widen = |bits: u64| if is_signed { i128::from(bits as i64) } else { i128::from(bits) };
    let (a, b) = (widen(integer_bits(left)?), widen(integer_bits(right)?));
    let value = match operator {
        "+" => a + b,
        "-" => a - b,
        "*" => a.wrapping_mul(b),
        "/" => a.checked_div(b)?,
        // PTX takes the remainder of unsigned values, unlike C.
        "%" => (a as u64).checked_rem(b as u64)?.into(),
        "<<" => a << (b as u32).min(64),
        ">>" => a >> (b as u32).min(64),
        "&" => a & b,
        "|" => a | b,
        "^" => a ^ b,
        "&&" => return Some(Signed((a != 0 && b != 0).into())),
        "||" => return Some(Signed((a != 0 || b != 0).into())),
        _ => return compare(operator, a, b),
    };
    Some(if is_signed { Signed(value as i64) } else { Unsigned(value as u64) })
}

fn compare<T: PartialOrd>(operator: &str, a: T, b: T) -> Option<Literal> {
    let holds = match operator {
        "==" => a == b,
        "!=" => a != b,
        "<" => a < b,
        "<=" => a <= b,
        ">" => a > b,
        ">=" => a >= b,
        _ => return None,
    };
    Some(Signed(holds.into()))
}
