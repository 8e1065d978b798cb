//! PTX text to a syntax tree that borrows from it. What instructions mean is the decoder's matter.

mod body;
mod declaration;
mod expression;
mod lexer;
mod parser;
mod refusals;

pub(crate) use parser::parse;

use crate::ptx::isa::{Space, Type};

#[derive(Debug, Default)]
pub(crate) struct Module<'a> {
    pub version: u32,
    pub target: u32,
    pub variables: Vec<Declaration<'a>>,
    pub functions: Vec<Function<'a>>,
    /// `.file`: its number and its path.
    pub files: Vec<(u32, String)>,
    /// `.alias`: the new name, the function that it stands for, and the line.
    pub aliases: Vec<(&'a str, &'a str, u32)>,
}

#[derive(Debug)]
pub(crate) struct Function<'a> {
    pub name: &'a str,
    pub line: u32,
    pub is_kernel: bool,
    pub results: Vec<Declaration<'a>>,
    pub parameters: Vec<Declaration<'a>>,
    /// Such as `.maxntid 256, 1, 1`. A number that is left out is 1.
    pub directives: Vec<(&'a str, [u32; 3])>,
    /// `None` for a prototype.
    pub body: Option<Vec<Statement<'a>>>,
}

/// One name of a declaration, which may list several.
#[derive(Debug)]
pub(crate) struct Declaration<'a> {
    pub name: &'a str,
    pub line: u32,
    /// `None` for `.reg`.
    pub space: Option<Space>,
    pub is_extern: bool,
    pub ty: Type,
    /// 1, or the length of a vector type.
    pub elements: u8,
    pub align: u64,
    /// In bytes, arrays included.
    pub size: u64,
    /// The `N` of `%r<N>`.
    pub count: Option<u32>,
    pub initializer: Initializer<'a>,
}

/// An initial value, laid out in bytes.
#[derive(Debug, Default)]
pub(crate) struct Initializer<'a> {
    pub bytes: Vec<u8>,
    pub addresses: Vec<InitialAddress<'a>>,
}

/// An element of an initialiser that is an address, or one byte of an address.
#[derive(Debug)]
pub(crate) struct InitialAddress<'a> {
    pub offset: usize,
    pub name: &'a str,
    pub addend: i64,
    pub generic: bool,
    pub bytes: std::ops::Range<usize>,
}

#[derive(Debug)]
pub(crate) enum Statement<'a> {
    Instruction(Instruction<'a>),
    Label { name: &'a str, line: u32 },
    Declaration(Box<Declaration<'a>>),
    Block(Vec<Statement<'a>>),
    Loc { position: Position, inlined_at: Option<Position> },
    BranchTargets { name: &'a str, line: u32, labels: Vec<&'a str> },
}

/// The numbers of a `.loc`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Position {
    pub file: u32,
    pub line: u32,
    pub column: u32,
}

#[derive(Debug)]
pub(crate) struct Instruction<'a> {
    pub line: u32,
    /// The predicate, and whether it is negated.
    pub guard: Option<(&'a str, bool)>,
    /// The opcode with its modifiers, such as `ld.global.u32`.
    pub mnemonic: &'a str,
    pub operands: Vec<Operand<'a>>,
}

#[derive(Debug)]
pub(crate) enum Operand<'a> {
    /// A register, a variable, a function, a label or the sink `_`, plus an offset.
    Name(&'a str, i64),
    /// `!p`
    Negated(&'a str),
    Literal(Literal),
    /// `[name + offset]` or `[offset]`
    Address(Option<&'a str>, i64),
    /// `{a, b}`
    Vector(Vec<Operand<'a>>),
    /// `(a, b)`, in a call.
    List(Vec<Operand<'a>>),
    /// `d|p`
    Pair(Box<[Operand<'a>; 2]>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Literal {
    Signed(i64),
    Unsigned(u64),
    /// `0f` and eight digits, which keeps its exact bits.
    Single(u32),
    Double(f64),
}

impl Literal {
    /// The bits that this stands for as a value of `ty`, if it can be one.
    pub(crate) fn bits(self, ty: Type) -> Option<u64> {
        Some(match (self, ty) {
            (Self::Single(bits), Type::F32 | Type::B32) => bits.into(),
            (Self::Single(bits), Type::F64) => f64::from(f32::from_bits(bits)).to_bits(),
            (Self::Double(value), Type::F32 | Type::B32) => (value as f32).to_bits().into(),
            (Self::Double(value), Type::F64 | Type::B64) => value.to_bits(),
            (Self::Single(_) | Self::Double(_), _) => return None,
            (Self::Signed(value), Type::F32 | Type::F64) => Self::Double(value as f64).bits(ty)?,
            (Self::Unsigned(value), Type::F32 | Type::F64) => {
                Self::Double(value as f64).bits(ty)?
            }
            (Self::Signed(value), _) => Self::Unsigned(value as u64).bits(ty)?,
            (Self::Unsigned(value), Type::Pred) => u64::from(value != 0).wrapping_neg(),
            (Self::Unsigned(value), _) => ty.truncate(value),
        })
    }
}
