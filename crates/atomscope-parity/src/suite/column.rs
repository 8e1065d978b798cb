//! The device code under test: rustc's PTX and the emitter's, each as a module with the harness.

use super::{amd::Object, built::Built, case::Case};
use atomscope::emit::{Registers, Snippet, Type};
use atomscope_kernel::Module;
use std::{
    collections::{BTreeMap, HashMap},
    fmt::{self, Write},
    sync::Arc,
};

const HARNESS: &str = include_str!("harness.ptx");

/// A source of device code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Column {
    /// The host's Rust source, compiled for the device by rustc. It needs the device toolchain at build time.
    Rustc,
    /// The snippets of `atomscope::emit`.
    Emitter,
}

impl fmt::Display for Column {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Rustc => "rustc",
            Self::Emitter => "emitter",
        })
    }
}

/// Where a column's code comes from.
pub(super) enum Source {
    Rustc(Built),
    Amd(Object),
    Emitter,
}

impl Source {
    pub(super) fn column(&self) -> Column {
        match self {
            Self::Rustc(_) | Self::Amd(_) => Column::Rustc,
            Self::Emitter => Column::Emitter,
        }
    }

    pub(super) fn has(&self, case: &Case, arch: u32) -> bool {
        !case.is_refused(arch) && (self.column() == Column::Rustc || case.request(arch).is_some())
    }

    /// A module with these cases, after `tamper` has edited them.
    pub(super) fn code<'a>(
        &self,
        arch: u32,
        cases: impl Iterator<Item = &'a Case>,
        tamper: fn(String) -> String,
    ) -> Code {
        let calls = match self {
            Self::Amd(Object { module, places }) => {
                let (module, places) = (Arc::clone(module), Some(Arc::clone(places)));
                return Code { column: self.column(), arch, module, places };
            }
            Self::Rustc(built) => compiled(built, cases),
            Self::Emitter => emitted(arch, cases),
        };
        Code {
            column: self.column(),
            arch,
            module: Module::from_ptx(tamper(calls + "\n" + HARNESS)).into(),
            places: None,
        }
    }
}

/// Some of one column's calls, for one architecture.
pub(super) struct Code {
    pub column: Column,
    pub arch: u32,
    pub module: Arc<Module>,
    /// On AMD, what the harness takes in place of each key.
    pub places: Option<Arc<HashMap<u32, u32>>>,
}

impl Code {
    /// The case's PTX, less comments, line info and mangled names.
    pub(super) fn ptx(&self, case: &Case) -> String {
        let text = self.module.ptx(self.arch).unwrap_or_default();
        let (_, rest) = text.split_once(&format!("// call {};", case.key)).unwrap_or_default();
        let end = if self.column == Column::Rustc { "\n}" } else { "// end" };
        let lines = rest.split(end).next().unwrap_or_default().lines().map(str::trim);
        let is_code =
            |line: &&str| !line.is_empty() && !line.starts_with("//") && !line.starts_with(".loc");
        let shorten = |line: &str| match (line.split_once("[_"), line.rsplit_once("_param_")) {
            (Some((before, _)), Some((_, after))) => format!("{before}[param_{after}\n"),
            _ => format!("{line}\n"),
        };
        lines.filter(is_code).map(shorten).collect()
    }
}

const PARAMETERS: &str = "(.param .b64 step, .param .b64 cell, .param .b64 result)";

/// rustc's functions for the cases, and `parity_call` to pick one.
fn compiled<'a>(built: &Built, cases: impl Iterator<Item = &'a Case>) -> String {
    let functions: BTreeMap<_, _> =
        cases.map(|case| (case.key, built.function(case.key))).collect();
    let mut text = built.keep(functions.values().flatten().copied().collect());
    let arm = |(key, name): (u32, Option<&str>)| (key, name.map_or("trap;\n".into(), call));
    function(&mut text, "call", &functions.into_iter().map(arm).collect::<Vec<_>>());
    text
}

/// Passes a function's parameters on to another.
fn call(name: &str) -> String {
    format!(
        "{{ .param .b64 a; .param .b64 b; .param .b64 c;\n\
         st.param.b64 [a], %step; st.param.b64 [b], %cell; st.param.b64 [c], %result;\n\
         call {name}, (a, b, c); }}\n"
    )
}

/// A function for each subject, with all its snippets, and `parity_call` to pick the function.
fn emitted<'a>(arch: u32, cases: impl Iterator<Item = &'a Case>) -> String {
    let mut cases: Vec<_> = cases.filter_map(|case| Some((case, snippet(case, arch)?))).collect();
    cases.sort_by_key(|(case, _)| case.key);
    cases.dedup_by_key(|(case, _)| case.key);
    let version = cases.iter().map(|(_, snippet)| snippet.ptx_version()).max();
    let (major, minor) = version.unwrap_or((9, 0));
    let mut text = format!(".version {major}.{minor}\n.target sm_{arch}\n.address_size 64\n");

    let subjects: Vec<_> = cases.chunk_by(|(a, _), (b, _)| a.subject == b.subject).collect();
    for cases in &subjects {
        let arms: Vec<_> =
            cases.iter().map(|(case, snippet)| (case.key, arm(case, snippet))).collect();
        function(&mut text, cases[0].0.subject, &arms);
    }
    let firsts = subjects.iter().map(|cases| cases[0].0);
    let arms: Vec<_> =
        firsts.map(|case| (case.key, call(&format!("parity_{}", case.subject)))).collect();
    function(&mut text, "call", &arms);
    text
}

/// A function that runs the last arm whose key is not above the step's.
fn function(text: &mut String, name: &str, arms: &[(u32, String)]) {
    fn search(text: &mut String, arms: &[(u32, String)]) -> fmt::Result {
        let (low, high) = arms.split_at(arms.len() / 2);
        match (low, high) {
            (_, []) => writeln!(text, "trap;"),
            ([], [(_, body)]) => writeln!(text, "{body}ret;"),
            (_, [(key, _), ..]) => {
                writeln!(text, "setp.ge.u32 %p, %key, {key}; @%p bra $from{key};")?;
                search(text, low)?;
                writeln!(text, "$from{key}:")?;
                search(text, high)
            }
        }
    }
    *text += &format!(
        ".func parity_{name}{PARAMETERS}\n{{\n\
         .reg .pred %p; .reg .b32 %key; .reg .b64 %step, %cell, %result;\n\
         .reg .b16 %v16_<1>, %c16_<1>, %r16_<1>; .reg .b32 %v32_<4>, %c32_<4>, %r32_<4>;\n\
         .reg .b64 %v64_<2>, %c64_<2>, %r64_<2>;\n\
         ld.param.b64 %step, [step]; ld.param.b64 %cell, [cell]; ld.param.b64 %result, [result];\n\
         ld.u32 %key, [%step];\n"
    );
    search(text, arms).expect("a `String` takes any write");
    *text += "}\n";
}

/// The registers that hold a `ty`: each one's name, bits, and offset in memory.
fn registers(prefix: char, ty: Option<Type>) -> Vec<(String, usize, usize)> {
    let (count, bits) = ty.map_or((0, 0), Type::registers);
    (0..count).map(|i| (format!("%{prefix}{bits}_{i}"), bits, i * bits / 8)).collect()
}

fn snippet(case: &Case, arch: u32) -> Option<Snippet> {
    let names = |prefix, ty| {
        registers(prefix, ty).into_iter().map(|(name, ..)| name).collect::<Vec<_>>().join(", ")
    };
    let (operation, ty) = (case.operation?, case.ty?);
    let (value, current, result) =
        (names('v', operation.operand(ty)), names('c', case.ty), names('r', operation.result(ty)));
    let registers =
        Registers { address: "%cell", value: &value, current: &current, result: &result };
    case.request(arch)?.emit(&registers).ok()
}

/// Loads the operands, runs the snippet and stores its result.
fn arm(case: &Case, snippet: &Snippet) -> String {
    let operation = case.operation.expect("it has a snippet");
    let operand = case.ty.and_then(|ty| operation.operand(ty));
    let mut lines = Vec::new();
    for (prefix, ty, at) in [('v', operand, 16), ('c', case.ty, 32)] {
        let load = |(name, bits, offset)| format!("ld.b{bits} {name}, [%step+{}];", at + offset);
        lines.extend(registers(prefix, ty).into_iter().map(load));
    }
    if case.memories().len() == 1 {
        lines.push(format!("cvta.to.{}.u64 %cell, %cell;", case.space));
    }
    lines.push(format!("// call {};\n{snippet}// end", case.key));
    let store = |(name, bits, offset)| format!("st.b{bits} [%result+{offset}], {name};");
    lines
        .extend(registers('r', case.ty.and_then(|ty| operation.result(ty))).into_iter().map(store));
    lines.join("\n") + "\n"
}
