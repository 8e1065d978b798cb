//! Device code from the macros: a crate that uses every instruction string, and what is refused.

use crate::{
    assembled::{Entry, section},
    emitter,
};
use atomscope::emit::{Operation, Type};
use atomscope_testkit::{device::Scratch, needs};
use std::sync::OnceLock;

pub(crate) fn compile(name: &str, source: &str, arch: u32) -> Result<String, String> {
    let source = format!("use atomscope::prelude::*;\n{source}");
    let half = r#"half = { version = "2", default-features = false }"#;
    Scratch::new(name, &source).uses("atomscope", &["half"]).dependency(half).compile(arch)
}

/// The emitter's calls for the entry, as Rust statements.
pub(crate) fn calls(entry: Entry, arch: u32) -> Vec<String> {
    emitter::calls(entry, arch)
        .into_iter()
        .map(|(operation, ty)| statement(entry, operation, ty))
        .collect()
}

pub(crate) fn statement(entry: Entry, operation: Operation, ty: Type) -> String {
    let Entry { order, scope, space, .. } = entry;
    let (element, count) = ty.name().split_once('x').unzip();
    let element = element.unwrap_or(ty.name());
    let path = if element.ends_with("f16") { "half::" } else { "" };
    let ty = count.map_or(format!("{path}{element}"), |n| format!("[{path}{element}; {n}]"));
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
}

/// Compiles entries, each of a name and statements.
pub(crate) fn module_of(
    name: &str,
    arch: u32,
    entries: impl Iterator<Item = (String, String)>,
) -> String {
    let mut source = String::from(
        "#[inline(always)] unsafe fn put<T>(io: *mut u8, value: T) { unsafe { io.cast::<T>().write(value) } }\n",
    );
    for (name, statements) in entries {
        // The cell's address comes from memory, so that its space stays unknown.
        source += &format!(
            "#[unsafe(no_mangle)] #[allow(unused)]\n\
             unsafe extern \"ptx-kernel\" fn {name}(cell: &*mut u8, io: *mut u8) {{ unsafe {{\n\
             let cell = *cell;\n{statements}\n}} }}\n",
        );
    }
    compile(name, &source, arch).unwrap_or_else(|error| panic!("{error}"))
}

/// Every entry, compiled for sm_70 or sm_90.
pub(crate) fn module(arch: u32) -> &'static str {
    static MODULES: [OnceLock<String>; 2] = [const { OnceLock::new() }; 2];
    MODULES[usize::from(arch == 90)].get_or_init(|| {
        let entries = Entry::all().into_iter().map(|it| (it.name(), calls(it, arch).join("\n")));
        module_of(&format!("every-string-{arch}"), arch, entries)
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

#[needs(device)]
#[test]
fn eight_halves_take_one_instruction_on_sm_90() {
    let source = "use half::bf16;\n\
        #[unsafe(no_mangle)] extern \"ptx-kernel\" fn whole(cell: &Atomic<[bf16; 8], Global>, v: &[bf16; 8]) {\n\
        cell.add(*v, Relaxed, Device);\n}\n\
        #[unsafe(no_mangle)] extern \"ptx-kernel\" fn apart(cells: &[Atomic<bf16, Global>; 8], v: &[bf16; 8]) {\n\
        Atomic::add_elements(cells, *v, Relaxed, Device);\n}";
    let ptx = compile("eight-halves", source, 90).unwrap();
    let (vector, scalar) = ("red.relaxed.gpu.global.add.noftz.v4.bf16x2", "add.noftz.bf16 ");
    for (entry, scalars) in [("whole", 0), ("apart", 8)] {
        let text = section(&ptx, &format!(".entry {entry}("), ".entry ");
        assert_eq!([vector, scalar].map(|it| text.matches(it).count()), [1, scalars], "{text}");
    }
}
