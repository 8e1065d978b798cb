//! The caller's registers, and their passage to and from the snippet's own: `#d_at` for the
//! address, `#w_v` for the value, `#w_current`, and `#w_old` and `#w_new` for the result.

use super::{
    Error, Op, Operation, Type,
    text::{RESERVED, Text, put},
};
use crate::backends::cuda::lowering::vector_part;
use alloc::{format, vec::Vec};

/// The names of the registers that a snippet works on. Those that the operation does not use may be
/// empty.
///
/// A value takes the registers that [`Type::registers`] gives. Several are written with commas, the
/// lowest first: `"%lo, %hi"`. A byte is the low half of a 16-bit register; in a result, the high
/// half is zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Registers<'a> {
    /// The address within the request's space: 64 bits, or for `Shared` either 32 or 64.
    pub address: &'a str,
    /// The operand, or the value to write. A shift's count and a bit's number have 32 bits.
    pub value: &'a str,
    /// The value that a compare-and-swap expects.
    pub current: &'a str,
    /// Where the result goes.
    pub result: &'a str,
}

impl Type {
    /// How many PTX registers hold a value, and the bits in each.
    pub const fn registers(self) -> (usize, usize) {
        match (self, self.size()) {
            (_, size) if vector_part(self).is_some() => (size / 4, 32),
            (_, 16) => (2, 64),
            (_, 1) => (1, 16),
            (_, size) => (1, 8 * size),
        }
    }
}

/// The `count` names in `given`, which may stand in braces.
pub(super) fn names<'a>(
    role: &'static str,
    given: &'a str,
    count: usize,
) -> Result<Vec<&'a str>, Error> {
    if count == 0 {
        return Ok(Vec::new());
    }
    let list = given.trim();
    let list = list.strip_prefix('{').and_then(|list| list.strip_suffix('}')).unwrap_or(list);
    let names: Vec<_> = list.split(',').map(str::trim).collect();
    if names.len() == count && names.iter().all(|name| is_register(name)) {
        return Ok(names);
    }
    Err(Error::Register { role, count, given: given.into() })
}

fn is_register(name: &str) -> bool {
    let tail = name.strip_prefix(['%', '$', '_']);
    let starts_well = tail.map_or(name.starts_with(char::is_alphabetic), |tail| !tail.is_empty());
    let is_symbol = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '$';
    starts_well && tail.unwrap_or(name).chars().all(is_symbol) && !name.starts_with(RESERVED)
}

/// The registers that one operation uses, checked.
pub(super) struct Bound<'a> {
    operation: Operation,
    ty: Type,
    address: Vec<&'a str>,
    value: Vec<&'a str>,
    current: Vec<&'a str>,
    result: Vec<&'a str>,
    /// Whether instructions can name the caller's registers, with no copies. That needs each to
    /// have the value's type, since PTX lets no integer instruction name a float register.
    is_direct: bool,
}

impl<'a> Bound<'a> {
    pub(super) fn new(
        registers: &Registers<'a>,
        operation: Operation,
        ty: Type,
        is_one_instruction: bool,
    ) -> Result<Self, Error> {
        let count = |ty: Option<Type>| ty.map_or(0, |ty| ty.registers().0);
        let compared = (operation == Operation::CompareExchange).then_some(ty);
        let mut bound = Self {
            operation,
            ty,
            address: names(
                "address",
                registers.address,
                usize::from(operation != Operation::Fence),
            )?,
            value: names("value", registers.value, count(operation.operand(ty)))?,
            current: names("current", registers.current, count(compared))?,
            result: names("result", registers.result, count(operation.result(ty)))?,
            is_direct: is_one_instruction && ty.registers().0 == 1 && ty.size() > 1,
        };
        let inputs = [&bound.address, &bound.value, &bound.current];
        bound.is_direct &= !operation.is_on_bit() && operation.op() != Some(Op::Neg);
        bound.is_direct &= !inputs.into_iter().flatten().any(|name| bound.result.contains(name));
        Ok(bound)
    }

    fn result_name(&self) -> &'static str {
        if matches!(self.operation, Operation::OpFetch(_)) { "new" } else { "old" }
    }

    pub(super) fn read(&self, text: &mut Text) {
        if let [address] = self.address[..] {
            text.alias("#d_at", address);
        }
        match (self.operation.op(), &self.value[..]) {
            (Some(Op::Inc | Op::Dec), _) => self.constant(text, 1),
            (Some(Op::Not), _) if self.ty == Type::Bool => self.constant(text, 1),
            (Some(Op::Not), _) => self.constant(text, u128::MAX >> (128 - 8 * self.ty.size())),
            (Some(Op::Neg), _) => {
                if let Some(bit) = Op::Neg.flips(Some(self.ty)) {
                    self.constant(text, bit);
                }
            }
            (Some(op), [bit]) if self.operation.is_on_bit() => self.read_bit(text, op, bit),
            (Some(Op::Shl | Op::Shr), [count]) => {
                put!(text, "and.b32 #r_count, {count}, {};", 8 * self.ty.size() - 1);
            }
            (_, value) => self.read_value(text, "v", value),
        }
        self.read_value(text, "current", &self.current);
        if let ([result], true) = (&self.result[..], self.is_direct) {
            text.alias(&format!("#w_{}", self.result_name()), result);
        }
    }

    fn constant(&self, text: &mut Text, value: u128) {
        let literal = |bits: u64| if bits < 10 { format!("{bits}") } else { format!("{bits:#x}") };
        put!(text, "mov.bW #w_v, {};", literal(value as u64));
        if self.ty.size() == 16 {
            put!(text, "mov.b64 #d_v_hi, {};", literal((value >> 64) as u64));
        }
    }

    /// Sets `#w_bit` to the one bit, and the operand to that or, for `and`, to all the others.
    fn read_bit(&self, text: &mut Text, op: Op, number: &str) {
        let bits = 8 * self.ty.size();
        let flip = if op == Op::And { u64::MAX >> 64usize.saturating_sub(bits) } else { 0 };
        put!(text, "and.b32 #r_count, {number}, {};", bits - 1);
        put!(text, "shl.bW #w_bit, 1, #r_count; xor.bW #w_v, #w_bit, {flip:#x};");
        if bits == 128 {
            // A count of 64 or more, which a negative one is too, shifts the bit out.
            text.put("sub.u32 #r_count, #r_count, 64; shl.b64 #d_bit_hi, 1, #r_count;");
            put!(text, "xor.b64 #d_v_hi, #d_bit_hi, {flip:#x};");
        }
    }

    fn read_value(&self, text: &mut Text, ours: &str, theirs: &[&str]) {
        match theirs {
            [name] if self.is_direct => text.alias(&format!("#w_{ours}"), name),
            [name] if self.ty.size() == 1 => put!(text, "and.b16 #h_{ours}, {name}, 255;"),
            [name] => put!(text, "mov.bW #w_{ours}, {name};"),
            _ => {
                for (half, theirs) in self.halves(theirs) {
                    put!(text, "mov.b64 #d_{ours}{half}, {theirs};");
                }
            }
        }
        if self.ty == Type::Bool && !theirs.is_empty() {
            put!(text, "min.u16 #h_{ours}, #h_{ours}, 1;");
        }
    }

    pub(super) fn write(&self, text: &mut Text) {
        let ours = self.result_name();
        match self.result[..] {
            [_] if self.is_direct => {}
            [name] if self.operation.is_on_bit() => {
                text.put("and.bW #w_bit, #w_bit, #w_old;");
                if self.ty.size() == 16 {
                    text.put("and.b64 #d_bit_hi, #d_bit_hi, #d_old_hi; or.b64 #d_bit, #d_bit, #d_bit_hi;");
                }
                put!(text, "setp.ne.bW #p_set, #w_bit, 0; selp.b16 {name}, 1, 0, #p_set;");
            }
            [name] if self.ty == Type::Bool => put!(text, "min.u16 {name}, #h_{ours}, 1;"),
            [name] => put!(text, "mov.bW {name}, #w_{ours};"),
            _ => {
                for (half, theirs) in self.halves(&self.result) {
                    put!(text, "mov.b64 {theirs}, #d_{ours}{half};");
                }
            }
        }
    }

    /// Several registers as 64-bit operands, each with the suffix of our register for that half.
    fn halves(&self, names: &[&str]) -> Vec<(&'static str, alloc::string::String)> {
        let operands = names.chunks(64 / self.ty.registers().1).map(|names| match names {
            [low, high] => format!("{{{low}, {high}}}"),
            names => names.concat(),
        });
        ["", "_hi"].into_iter().zip(operands).collect()
    }
}
