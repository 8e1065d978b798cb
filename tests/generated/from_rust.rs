//! Device code from the macros: a crate that uses every instruction string, and what is refused.

use crate::{assembled::Entry, emitter};
use atomscope::emit::{Operation, Type};
use atomscope_testkit::{device::Scratch, needs};
use std::sync::OnceLock;

fn compile(name: &str, source: &str, arch: u32) -> Result<String, String> {
    let source = format!("use atomscope::prelude::*;\n{source}");
    let half = r#"half = { version = "2", default-features = false }"#;
    Scratch::new(name, &source).uses("atomscope", &["half"]).dependency(half).compile(arch)
}

/// The emitter's calls for the entry, as Rust statements.
pub(crate) fn calls(entry: Entry, arch: u32) -> Vec<String> {
    let Entry { order, scope, space, .. } = entry;
    let statement = |(operation, ty): (Operation, Type)| {
        let ty = match ty {
            Type::F16 | Type::Bf16 => format!("half::{ty}"),
            Type::F16x2 => "[half::f16; 2]".into(),
            Type::Bf16x2 => "[half::bf16; 2]".into(),
            Type::F32x2 | Type::F32x4 => format!("[f32; {}]", ty.size() / 4),
            _ => ty.to_string(),
        };
        let value = format!("io.cast::<{ty}>().read()");
        let arguments = match operation {
            Operation::Fence => return format!("fence({order:?}, {scope:?});"),
            Operation::Load => format!("{order:?}"),
            Operation::CompareExchange => format!("{value}, {value}, {order:?}, Relaxed"),
            _ => format!("{value}, {order:?}"),
        };
        let unwrap =
            if operation == Operation::CompareExchange { ".unwrap_or_else(|old| old)" } else { "" };
        let call = format!(
            "Atomic::<{ty}, {space:?}>::from_ptr(cell.cast()).{operation}({arguments}, {scope:?})"
        );
        format!("put(io, {call}{unwrap});")
    };
    emitter::calls(entry, arch).into_iter().map(statement).collect()
}

/// Every entry, compiled for sm_70 or sm_90.
pub(crate) fn module(arch: u32) -> &'static str {
    static MODULES: [OnceLock<String>; 2] = [const { OnceLock::new() }; 2];
    MODULES[usize::from(arch == 90)].get_or_init(|| {
        let mut source = String::from(
            "#[inline(always)] unsafe fn put<T>(io: *mut u8, value: T) { unsafe { io.cast::<T>().write(value) } }\n",
        );
        for entry in Entry::all() {
            // The cell's address comes from memory, so that its space stays unknown.
            source += &format!(
                "#[unsafe(no_mangle)] #[allow(unused)]\n\
                 unsafe extern \"ptx-kernel\" fn {}(cell: &*mut u8, io: *mut u8) {{ unsafe {{\n\
                 let cell = *cell;\n{}\n}} }}\n",
                entry.name(),
                calls(entry, arch).join("\n")
            );
        }
        compile(&format!("every-string-{arch}"), &source, arch).unwrap_or_else(|error| panic!("{error}"))
    })
}

#[needs(device)]
#[test]
fn sixteen_bytes_below_sm_90_are_refused_at_the_call() {
    let source = "#[unsafe(no_mangle)] extern \"ptx-kernel\" fn k(cell: &Atomic<u128, Global>) {\n\
                  cell.fetch_add(1, Relaxed, Device);\n}";
    let error = compile("too-wide", source, 70).unwrap_err();
    for part in ["needs sm_90", "Locked<T>", "cell.fetch_add(1, Relaxed, Device)"] {
        assert!(error.contains(part), "no `{part}` in:\n{error}");
    }
    assert!(compile("too-wide", source, 90).unwrap().contains("atom.relaxed.gpu.global.cas.b128"));
}

#[needs(device)]
#[test]
fn a_visible_space_leaves_one_instruction_and_no_test() {
    let source = "#[unsafe(no_mangle)] unsafe extern \"ptx-kernel\" fn k(cell: *mut f32, out: &mut f32) {\n\
                  *out = unsafe { atomic_fetch_add(cell, 1.0, AcqRel, System) };\n}";
    let ptx = compile("visible-space", source, 70).unwrap();
    assert_eq!(ptx.matches("atom.").count(), 1, "{ptx}");
    assert!(ptx.contains("atom.acq_rel.sys.global.add.f32") && !ptx.contains("isspacep"), "{ptx}");
}

#[needs(device)]
#[test]
fn sm_60_is_refused_in_plain_words() {
    assert!(compile("too-old", "", 60).unwrap_err().contains("sm_70"));
}
