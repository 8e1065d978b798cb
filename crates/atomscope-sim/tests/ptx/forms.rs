//! The memory instructions that load are exactly those that ptxas assembles.

use std::collections::BTreeSet;

use atomscope_sim::Module;
use atomscope_testkit::{cuda, needs};

#[rustfmt::skip]
const TYPES: [(&str, &str); 16] = [
    ("u16", "h"), ("b16", "h"), ("f16", "h"), ("bf16", "h"), ("b32", "r"), ("u32", "r"), ("s32", "r"),
    ("f32", "r"), ("f16x2", "r"), ("bf16x2", "r"), ("b64", "d"), ("u64", "d"), ("s64", "d"),
    ("f64", "d"), ("b128", "q"), ("s16", "h"),
];

fn forms() -> Vec<String> {
    let mut forms = Vec::new();
    for op in ["add", "min", "max", "and", "inc", "exch", "cas"] {
        for (ty, register) in TYPES {
            let noftz = if ty.contains("f16") { ".noftz" } else { "" };
            for (vector, value) in
                [("", register.to_owned()), (".v2", format!("{{{register}, {register}}}"))]
            {
                let operands =
                    if op == "cas" { format!("{value}, {value}") } else { value.clone() };
                forms.push(format!(
                    "atom.global.{op}{noftz}{vector}.{ty} {value}, [d], {operands};"
                ));
            }
        }
    }
    for order in ["relaxed", "acquire", "release", "acq_rel"] {
        for scope in ["cta", "cluster", "gpu", "sys"] {
            forms.push(format!("red.{order}.{scope}.add.u32 [d], r;"));
            forms.push(format!("atom.{order}.{scope}.exch.b128 q, [d], q;"));
            forms.push(format!("ld.{order}.{scope}.b128 q, [d];"));
            forms.push(format!("st.{order}.{scope}.shared.u8 [d], h;"));
        }
    }
    forms.extend(["red.exch.b32 [d], r;", "atom.local.add.u32 r, [d], r;"].map(String::from));
    forms.extend(
        ["ld.relaxed.u32 r, [d];", "atom.shared.add.v2.f32 {r, r}, [d], {r, r};"].map(String::from),
    );
    forms
}

/// Each form stands on the line that is its index plus two.
fn module(target: u32, version: &str, forms: &[String]) -> String {
    let registers = ".reg .b16 h; .reg .b32 r; .reg .b64 d;";
    let wide = if version >= "8.3" { ".reg .b128 q;" } else { "" };
    format!(
        ".version {version} .target sm_{target} .address_size 64 .entry k() {{ {registers} {wide}\n{}\n}}",
        forms.join("\n")
    )
}

#[needs(cuda_tools)]
#[test]
fn atomic_forms_are_refused_where_ptxas_refuses_them() {
    let forms = forms();
    for (target, version) in
        [(60, "6.2"), (70, "6.3"), (80, "8.3"), (90, "7.8"), (90, "8.1"), (90, "8.3"), (90, "8.4")]
    {
        let errors = cuda::ptxas(&module(target, version, &forms), 90).unwrap_err();
        let line_of = |error: &str| error.split_once("line ")?.1.split_once(';')?.0.parse().ok();
        let refused: BTreeSet<usize> = errors.lines().filter_map(line_of).collect();
        let loads = |form| {
            Module::parse(module(target, version, std::slice::from_ref(form)).as_bytes()).is_ok()
        };
        let disagreements: Vec<_> = (forms.iter().zip(2..))
            .filter(|(form, line)| loads(form) == refused.contains(line))
            .map(|(form, _)| (form, loads(form)))
            .collect();
        assert!(disagreements.is_empty(), "sm_{target}, PTX {version}: {disagreements:?}");
    }
}
