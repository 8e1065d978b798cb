//! A snippet as a statement of inline assembly, in another language's own syntax.

use super::{
    Error, Operation, Registers, Request, Snippet, Space, Type,
    names::parse,
    text::{LABEL, RESERVED},
};
use alloc::{format, string::String, vec::Vec};
use core::{fmt, str::FromStr};

/// A language with inline PTX. It displays and parses as `rust`, `cuda` or `cubecl`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Syntax {
    /// Rust's `asm!`, which goes in an `unsafe` block.
    Rust,
    /// CUDA C++'s `asm volatile`, for nvcc and NVRTC.
    Cuda,
    /// CubeCL's `gpu_asm!`, on its C++ back end. It has one output, so a result of several
    /// registers goes to one vector.
    CubeCl,
}

impl Syntax {
    /// Every value.
    pub const ALL: &[Self] = &[Self::Rust, Self::Cuda, Self::CubeCl];

    /// The type of each of the variables that hold a `ty`. [`Type::registers`] counts them.
    pub const fn variable_type(self, ty: Type) -> &'static str {
        let (rust, cuda, _) = variable(ty);
        if matches!(self, Self::Cuda) { cuda } else { rust }
    }
}

/// Its type in Rust and in C++, and C++'s constraint for it.
const fn variable(ty: Type) -> (&'static str, &'static str, char) {
    match (ty, ty.registers().1) {
        (Type::F32 | Type::F32x2 | Type::F32x4, _) => ("f32", "float", 'f'),
        (Type::F64, _) => ("f64", "double", 'd'),
        (_, 16) => ("u16", "unsigned short", 'h'),
        (_, 32) => ("u32", "unsigned", 'r'),
        _ => ("u64", "unsigned long long", 'l'),
    }
}

/// An expression of the caller's, which fills one register.
struct Operand<'a> {
    /// What stands for it in the snippet.
    register: String,
    expression: &'a str,
    ty: Type,
}

/// The `count` expressions in `given`, between the commas that are in no brackets.
fn operands<'a>(
    role: &'static str,
    given: &'a str,
    ty: Option<Type>,
    count: impl Fn(Type) -> usize,
) -> Result<Vec<Operand<'a>>, Error> {
    let Some(ty) = ty else { return Ok(Vec::new()) };
    let mut depth = 0;
    let is_between = |c| {
        depth += i32::from("([{".contains(c)) - i32::from(")]}".contains(c));
        c == ',' && depth == 0
    };
    let expressions: Vec<_> = given.split(is_between).map(str::trim).collect();
    if expressions.len() != count(ty) || expressions.contains(&"") || depth != 0 {
        return Err(Error::Operand { role, count: count(ty), given: given.into() });
    }
    let operand = |(i, expression)| Operand { register: format!("%{role}_{i}"), expression, ty };
    Ok(expressions.into_iter().enumerate().map(operand).collect())
}

impl Request {
    /// The request as one statement of inline assembly, to paste into a kernel's source.
    ///
    /// Each field of `operands` holds expressions in that language, with commas between, and of the
    /// type that [`Syntax::variable_type`] gives. The address is an ordinary pointer in every space.
    ///
    /// ```
    /// use atomscope::emit::{Order, Registers, Request, Scope, Space, Syntax, Type};
    ///
    /// let request = Request::new("fetch_add".parse()?, Type::F32, Order::Acquire, Scope::Device);
    /// let operands =
    ///     Registers { address: "&sums[i]", value: "x * 2", result: "old", ..Default::default() };
    /// let statement = request.space(Space::Global).inline(Syntax::Cuda, &operands)?;
    /// assert!(statement.text().contains(r#": "l"(&sums[i]), "f"(x * 2)"#));
    /// # Ok::<(), atomscope::emit::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the request is impossible, or an operand that it needs is missing.
    pub fn inline(&self, syntax: Syntax, operands: &Registers<'_>) -> Result<Snippet, Error> {
        self.lowering()?;
        let Self { operation, ty, space, .. } = *self;
        let is_packed = syntax == Syntax::CubeCl;
        let count = |ty: Type| ty.registers().0;
        let pointer = (operation != Operation::Fence).then_some(Type::Ptr);
        let compared = (operation == Operation::CompareExchange).then_some(ty);
        let result = operation.result(ty);
        let outputs = self::operands("result", operands.result, result, |ty| {
            if is_packed { 1 } else { count(ty) }
        })?;
        let address = self::operands("address", operands.address, pointer, count)?;
        let value = self::operands("value", operands.value, operation.operand(ty), count)?;
        let current = self::operands("current", operands.current, compared, count)?;

        // The compiler may give an output the register of an input, so the snippet works on copies.
        let (mut before, mut after) = (Vec::new(), Vec::new());
        let mut at = registers(&address);
        if pointer.is_some() && space != Space::Generic {
            before.extend([".reg .b64 as_at;".into(), format!("cvta.to.{space}.u64 as_at, {at};")]);
            at = "as_at".into();
        }
        let mut results = registers(&outputs);
        if let (true, Some((count @ 2.., bits))) = (is_packed, result.map(Type::registers)) {
            let parts: Vec<_> = (0..count).map(|i| format!("as_part{i}")).collect();
            let parts = parts.join(", ");
            before.push(format!(".reg .b{bits} {parts};"));
            after.push(format!("mov.v{count}.b{bits} {results}, {{{parts}}};"));
            results = parts;
        }
        let (values, currents) = (registers(&value), registers(&current));
        let names =
            Registers { address: &at, value: &values, current: &currents, result: &results };
        let snippet = self.write(&names, false)?;

        // C++ and CubeCL take `%` and `$` for operands. rustc refuses a label that has no `$`.
        let label = if syntax == Syntax::Rust { LABEL } else { "as_" };
        let body = snippet.text().lines().map(str::trim).filter(|line| !["{", "}"].contains(line));
        let body = body.map(|line| line.replace(RESERVED, "as_").replace(LABEL, label));
        let indent = |line: String| if line.ends_with(':') { line } else { format!("    {line}") };
        let lines = before.into_iter().chain(body).chain(after).map(indent);
        let lines: Vec<_> = ["{".into()].into_iter().chain(lines).chain(["}".into()]).collect();
        let inputs: Vec<_> = [address, value, current].into_iter().flatten().collect();
        Ok(snippet.with_text(statement(syntax, &lines, &outputs, &inputs)))
    }
}

fn registers(operands: &[Operand<'_>]) -> String {
    operands.iter().map(|operand| &*operand.register).collect::<Vec<_>>().join(", ")
}

/// No syntax is told that memory stays as it is, so no compiler moves an access across it.
fn statement(
    syntax: Syntax,
    lines: &[String],
    outputs: &[Operand<'_>],
    inputs: &[Operand<'_>],
) -> String {
    let quote = |line: &String| {
        let operands = outputs.iter().chain(inputs).enumerate();
        if syntax == Syntax::Cuda {
            let line = operands
                .fold(line.clone(), |line, (i, it)| line.replace(&it.register, &format!("%{i}")));
            return format!("    \"{line}\\n\"\n");
        }
        let line = line.replace('{', "{{").replace('}', "}}");
        let line =
            operands.fold(line, |line, (i, it)| line.replace(&it.register, &format!("{{{i}}}")));
        format!("    \"{line}\",\n")
    };
    let template: String = lines.iter().map(quote).collect();
    let list = |operands: &[Operand<'_>], is_output: bool| {
        let (direction, sign) = if is_output { ("out", "=") } else { ("in", "") };
        let each = operands.iter().map(|Operand { expression, ty, .. }| match syntax {
            Syntax::Rust => format!("    {direction}(reg{}) {expression},\n", ty.registers().1),
            Syntax::CubeCl => format!("    {direction}(_) {expression},\n"),
            Syntax::Cuda => format!(" \"{sign}{}\"({expression})", variable(*ty).2),
        });
        each.collect::<Vec<_>>().join(if syntax == Syntax::Cuda { "," } else { "" })
    };
    let (outputs, inputs) = (list(outputs, true), list(inputs, false));
    match syntax {
        Syntax::Rust => {
            format!("core::arch::asm!(\n{template}{outputs}{inputs}    options(nostack),\n);\n")
        }
        Syntax::CubeCl => format!("gpu_asm!(\n{template}{outputs}{inputs});\n"),
        Syntax::Cuda => {
            format!("asm volatile(\n{template}    :{outputs}\n    :{inputs}\n    : \"memory\");\n")
        }
    }
}

impl fmt::Display for Syntax {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Rust => "rust",
            Self::Cuda => "cuda",
            Self::CubeCl => "cubecl",
        })
    }
}

impl FromStr for Syntax {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        parse("syntax", name, Self::ALL.iter().copied())
    }
}
