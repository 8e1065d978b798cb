//! The emitter's inline assembly: compiled as it stands by rustc and by nvcc, and then run.

use atomscope::emit::{Error, Operation, Order, Registers, Request, Scope, Space, Syntax, Type};
use atomscope_kernel::{Executor, Grid, Module};
use atomscope_testkit::{cuda, device::Scratch, needs};

const ONE_TWO: u128 = 0x4000_0000_3f80_0000;

/// A call, the cell and the value, and then what it returns and stores. A compare-and-swap expects
/// the cell's value.
#[rustfmt::skip]
const CALLS: [(&str, Type, [u128; 4]); 13] = [
    ("load", Type::U8, [0x1ff, 0, 0xff, 0x1ff]),
    ("store", Type::U64, [1, 7, 0, 7]),
    ("fence", Type::U32, [1, 0, 0, 1]),
    ("fetch_add", Type::U64, [u32::MAX as u128, 1, u32::MAX as u128, 1 << 32]),
    ("sub_fetch", Type::I16, [0x7_0001, 2, 0xffff, 0x7_ffff]),
    ("fetch_max", Type::F32, [0x3f80_0000, 0x4000_0000, 0x3f80_0000, 0x4000_0000]),
    ("mul_fetch", Type::F16, [0x4000, 0x4200, 0x4600, 0x4600]),
    ("raise_to", Type::F64, [0, 1 << 62, 0, 1 << 62]),
    ("compare_exchange", Type::U128, [3 << 64 | 4, 5 << 64 | 6, 3 << 64 | 4, 5 << 64 | 6]),
    ("fetch_add", Type::F32x4, [ONE_TWO, ONE_TWO << 64, ONE_TWO, ONE_TWO << 64 | ONE_TWO]),
    ("add", Type::Bf16x4, [0x3f80, 0x3f80 << 48, 0, 0x3f80 << 48 | 0x3f80]),
    ("bit_toggle", Type::U32, [6, 33, 1, 4]),
    ("neg", Type::I32, [1, 0, 0, 0xffff_ffff]),
];

fn cases() -> impl Iterator<Item = (String, Operation, Type, Space, [u128; 4])> {
    let each = |&space| {
        CALLS.map(|(name, ty, bits)| {
            (format!("{name}_{ty}_{space}"), name.parse().unwrap(), ty, space, bits)
        })
    };
    Space::ALL.iter().flat_map(each)
}

/// Kernels over four `u128`s: the cell, the value, the expected value and the result. In shared
/// memory they work on a copy of the cell.
fn source(syntax: Syntax) -> String {
    let is_rust = syntax == Syntax::Rust;
    let kernel = |(name, operation, ty, space, _): (String, Operation, Type, Space, _)| {
        let places = |at: usize, ty: Option<Type>| {
            let Some(ty) = ty else { return String::new() };
            let each = syntax.variable_type(ty);
            let place = |i| match is_rust {
                true => format!("*io.add({at}).cast::<{each}>().add({i})"),
                false => format!("(({each} *)(io + {at}))[{i}]"),
            };
            (0..ty.registers().0).map(place).collect::<Vec<_>>().join(", ")
        };
        let (value, current) = (places(1, operation.operand(ty)), places(2, Some(ty)));
        let result = places(3, operation.result(ty));
        let operands =
            Registers { address: "cell", value: &value, current: &current, result: &result };
        let request =
            Request::new(operation, ty, Order::SeqCst, Scope::Device).space(space).arch(90);
        let statement = request.inline(syntax, &operands).unwrap();
        let is_shared = space == Space::Shared;
        if is_rust {
            return format!(
                "#[unsafe(no_mangle)] unsafe extern \"ptx-kernel\" fn {name}(io: *mut u128) {{ unsafe {{\n\
                 let mut cell = io;\n\
                 if {is_shared} {{ core::arch::asm!(\".shared .align 16 .b8 copy[16]; cvta.shared.u64 {{}}, copy;\", out(reg64) cell) }}\n\
                 *cell = *io;\n{statement}*io = *cell;\n}} }}\n"
            );
        }
        format!(
            "extern \"C\" __global__ void {name}(uint4 *io) {{\n\
             __shared__ uint4 copy; uint4 *cell = {is_shared} ? &copy : io;\n\
             *cell = *io;\n{statement}*io = *cell;\n}}\n"
        )
    };
    cases().map(kernel).collect()
}

fn run(ptx: String) {
    assert!(cuda::sass(&ptx, 90).contains("MEMBAR.SC"));
    let (module, sim) = (Module::from_ptx(ptx), Executor::sim().unwrap());
    for (name, .., [cell, value, returned, stored]) in cases() {
        let mut io = sim.upload(&[cell, value, cell, 0]).unwrap();
        // SAFETY: the kernel takes one pointer, to these four values.
        sim.launch(Grid::new(1, 1), unsafe { module.call(&name).output(&mut io).finish() })
            .unwrap();
        assert_eq!(io.download().unwrap(), [stored, value, cell, returned], "{name}");
    }
}

#[needs(device, cuda_tools)]
#[test]
fn rust_s_statements_compile_and_give_the_right_values() {
    let scratch = Scratch::new("inline-rust", &source(Syntax::Rust));
    run(scratch.compile(90).unwrap_or_else(|error| panic!("{error}")));
}

#[needs(cuda_tools)]
#[test]
fn cuda_s_statements_compile_and_give_the_right_values() {
    run(cuda::nvcc(&source(Syntax::Cuda), 90, &[]));
}

/// CubeCL takes a format string, pastes it into C++, and allows one output.
#[test]
fn cubecl_s_statement_has_no_percent_sign_and_one_output() {
    let request = Request::new(Operation::Load, Type::F32x2, Order::Acquire, Scope::Device);
    let operands = Registers { address: "at(i, j)", result: "pair", ..Default::default() };
    let expected = r#"gpu_asm!(
    "{{",
    "    .reg .b64 as_at;",
    "    cvta.to.global.u64 as_at, {1};",
    "    .reg .b32 as_part0, as_part1;",
    "    .reg .b64 as_d_old;",
    "    ld.acquire.gpu.global.b64 as_d_old, [as_at];",
    "    mov.b64 {{as_part0, as_part1}}, as_d_old;",
    "    mov.v2.b32 {0}, {{as_part0, as_part1}};",
    "}}",
    out(_) pair,
    in(_) at(i, j),
);
"#;
    let statement = request.space(Space::Global).inline(Syntax::CubeCl, &operands).unwrap();
    assert_eq!(statement.text(), expected);
}

#[test]
fn a_missing_or_broken_operand_is_refused_by_its_role() {
    let request = Request::new(Operation::Store, Type::F32x2, Order::Relaxed, Scope::Device);
    for value in ["", "a", "a,", "a, b, c", "f(a, b)", "a, (b"] {
        let operands = Registers { address: "p", value, ..Default::default() };
        let error = request.inline(Syntax::Cuda, &operands).unwrap_err();
        assert_eq!(error, Error::Operand { role: "value", count: 2, given: value.into() });
    }
}
