//! Takes an instruction's modifiers, in any order.

use super::{Decoder, Result};
use crate::ptx::alu::Rounding;
use crate::ptx::error::{LoadError, excerpt};
use crate::ptx::isa::Type;

pub(super) const ROUNDINGS: [(&str, Rounding); 4] = [
    ("rn", Rounding::Nearest),
    ("rz", Rounding::Zero),
    ("rm", Rounding::Down),
    ("rp", Rounding::Up),
];

/// The type of an arithmetic instruction: one value, or a pair of them in one register.
#[derive(Clone, Copy)]
pub(super) struct Number {
    pub element: Type,
    pub is_pair: bool,
}

impl Number {
    fn from_name(name: &str) -> Option<Self> {
        let pair =
            name.strip_suffix("x2").filter(|e| ["f16", "bf16", "f32", "s16", "u16"].contains(e));
        Some(Self { element: Type::from_name(pair.unwrap_or(name))?, is_pair: pair.is_some() })
    }

    /// The type of the register.
    pub(super) fn whole(self) -> Type {
        if self.is_pair { Type::untyped(2 * self.element.bits()) } else { self.element }
    }
}

impl Decoder<'_> {
    /// Takes the first modifier that `meaning` knows.
    pub(super) fn take_with<T>(&mut self, meaning: impl Fn(&str) -> Option<T>) -> Option<T> {
        let modifiers = &mut self.current.modifiers;
        let (at, value) =
            modifiers.iter().enumerate().find_map(|(at, m)| Some((at, meaning(m)?)))?;
        modifiers.remove(at);
        Some(value)
    }

    pub(super) fn take(&mut self, name: &str) -> bool {
        self.take_any(&[name])
    }

    pub(super) fn take_any(&mut self, names: &[&str]) -> bool {
        self.take_with(|modifier| names.contains(&modifier).then_some(())).is_some()
    }

    pub(super) fn pick<T: Copy>(&mut self, table: &[(&str, T)]) -> Option<T> {
        self.take_with(|modifier| table.iter().find(|row| row.0 == modifier).map(|row| row.1))
    }

    /// As [`Self::pick`], where the instruction must have one.
    pub(super) fn choose<T: Copy>(&mut self, table: &[(&str, T)]) -> Result<T> {
        self.pick(table).ok_or_else(|| self.missing(table.iter().map(|row| row.0)))
    }

    pub(super) fn expect(&mut self, name: &str) -> Result<()> {
        self.choose(&[(name, ())])
    }

    /// Takes the first type, which must be among `allowed`.
    pub(super) fn take_type(&mut self, allowed: &[Type]) -> Result<Type> {
        let ty = self.take_with(Type::from_name).filter(|ty| allowed.contains(ty));
        ty.ok_or_else(|| self.missing(allowed.iter().map(|ty| ty.name())))
    }

    pub(super) fn take_any_type(&mut self) -> Result<Type> {
        self.take_with(Type::from_name).ok_or_else(|| self.no_type())
    }

    pub(super) fn take_number(&mut self) -> Result<Number> {
        self.take_with(Number::from_name).ok_or_else(|| self.no_type())
    }

    pub(super) fn take_elements(&mut self) -> u8 {
        self.pick(&[("v2", 2), ("v4", 4), ("v8", 8)]).unwrap_or(1)
    }

    pub(super) fn no_more_modifiers(&self) -> Result<()> {
        match self.current.modifiers.first() {
            Some(name) => {
                Err(self.invalid(&format!("`.{}` is unknown or does not apply", excerpt(name))))
            }
            None => Ok(()),
        }
    }

    pub(super) fn no_type(&self) -> LoadError {
        self.invalid("the type is missing or unknown")
    }

    pub(super) fn wrong_type(&self, ty: Type) -> LoadError {
        self.invalid(&format!("the type .{} does not apply", ty.name()))
    }

    pub(super) fn missing<'n>(&self, names: impl IntoIterator<Item = &'n str>) -> LoadError {
        let names: Vec<_> = names.into_iter().map(|name| format!(".{name}")).collect();
        let one_of = if names.len() > 1 { "one of " } else { "" };
        self.invalid(&format!("{one_of}{} is needed", names.join(" ")))
    }
}
