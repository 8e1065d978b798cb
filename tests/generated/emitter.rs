//! Device code from the emitter. Parity checks what it computes; this checks its form.

use crate::assembled::{Entry, Kind};
use atomscope::emit::{
    Error, Lowering, Op, Operation, Order, Registers, Request, Scope, Snippet, Space, Type,
};
use atomscope_kernel::{Executor, Grid, Module};
use atomscope_testkit::{cuda, needs};
use std::collections::BTreeMap;

fn request(operation: Operation, ty: Type) -> Request {
    Request::new(operation, ty, Order::SeqCst, Scope::Device).space(Space::Global).arch(90)
}

/// One call for each instruction string of the entry's kind.
pub(crate) fn calls(entry: Entry, arch: u32) -> Vec<(Operation, Type)> {
    use {Operation::*, Type::*};
    let widths = [U8, U16, U32, U64, U128];
    let mut calls: Vec<_> = match entry.kind {
        Kind::Load => widths.map(|ty| (Load, ty)).into(),
        Kind::Store => widths.map(|ty| (Store, ty)).into(),
        Kind::Fence => vec![(Fence, U32)],
        Kind::Word => vec![(FetchOp(self::Op::Add), U8), (Op(self::Op::Or), U16), (Swap, U16)],
        Kind::Modify => {
            // One operation and type for each native form, found by its text.
            let mut forms = BTreeMap::new();
            for (&op, &ty) in
                self::Op::ALL.iter().flat_map(|op| Type::ALL.iter().map(move |ty| (op, ty)))
            {
                if request(Op(op), ty).arch(arch).lowering() == Ok(Lowering::Instruction) {
                    let text = snippet(request(Op(op), ty), Op(op), ty).to_string();
                    let opcode =
                        text.split_whitespace().find(|word| word.starts_with("atom.")).unwrap();
                    forms.entry(opcode.to_owned()).or_insert((op, ty));
                }
            }
            assert_eq!(forms.len(), if arch < 90 { 22 } else { 30 });
            let natives =
                forms.into_values().flat_map(|(op, ty)| [(OpFetch(op), ty), (Op(op), ty)]);
            let exchanges =
                [U32, U64, U128].into_iter().flat_map(|ty| [(Swap, ty), (CompareExchange, ty)]);
            natives
                .chain(exchanges)
                .chain([(CompareExchange, U16), (FetchOp(self::Op::Mul), U32)])
                .collect()
        }
    };
    calls.retain(|&(_, ty)| ty != U128 || arch >= 90);
    calls
}

/// The request on registers that [`module_of`] declares, of the types that a generator would use.
fn snippet(request: Request, operation: Operation, ty: Type) -> Snippet {
    let value = registers("value", operation.operand(ty).unwrap_or(ty)).join(", ");
    let (current, result) = (
        registers("current", ty).join(", "),
        registers("result", operation.result(ty).unwrap_or(ty)).join(", "),
    );
    request
        .emit(&Registers { address: "%cell", value: &value, current: &current, result: &result })
        .unwrap()
}

fn register_type(ty: Type) -> String {
    let kind = match ty {
        Type::F32 | Type::F64 | Type::F32x2 | Type::F32x4 => 'f',
        Type::F16 | Type::Bf16 | Type::F16x2 | Type::Bf16x2 => 'b',
        Type::F16x4 | Type::F16x8 | Type::Bf16x4 | Type::Bf16x8 => 'b',
        _ => 'u',
    };
    format!("{kind}{}", ty.registers().1)
}

fn registers(role: &str, ty: Type) -> Vec<String> {
    (0..ty.registers().0).map(|i| format!("%{role}_{}_{i}", register_type(ty))).collect()
}

type Call = (Request, Operation, Type);

/// A module of exactly the PTX version that its snippets say they need.
pub(crate) fn module_of(
    arch: u32,
    entries: impl IntoIterator<Item = (String, Vec<Call>)>,
) -> String {
    let (mut text, mut version) = (String::new(), (0, 0));
    for (name, calls) in entries {
        text += &format!(
            ".visible .entry {name}(.param .u64 at, .param .u64 io)\n{{\n.reg .u64 %cell, %io;\n\
             ld.param.u64 %cell, [at]; ld.global.u64 %cell, [%cell]; ld.param.u64 %io, [io];\n"
        );
        for ty in ["b16", "b32", "u16", "u32", "u64", "f32", "f64"] {
            text += &format!(".reg .{ty} %value_{ty}_<4>, %current_{ty}_<4>, %result_{ty}_<4>;\n");
        }
        for (request, operation, ty) in calls {
            for (role, ty) in [("value", operation.operand(ty).unwrap_or(ty)), ("current", ty)] {
                for name in registers(role, ty) {
                    text += &format!("ld.global.{} {name}, [%io];\n", register_type(ty));
                }
            }
            let snippet = snippet(request, operation, ty);
            version = version.max(snippet.ptx_version());
            text += snippet.text();
            let ty = operation.result(ty).unwrap_or(ty);
            for (i, name) in
                registers("result", ty).iter().enumerate().filter(|_| operation.returns())
            {
                text += &format!("st.global.{} [%io+{}], {name};\n", register_type(ty), 8 * i);
            }
        }
        text += "ret;\n}\n";
    }
    format!(".version {}.{}\n.target sm_{arch}\n.address_size 64\n{text}", version.0, version.1)
}

pub(crate) fn module(arch: u32) -> String {
    let entry = |entry: Entry| {
        let call = |(operation, ty)| {
            let request =
                Request::new(operation, ty, entry.order, entry.scope).failure(Order::Relaxed);
            (request.space(entry.space).arch(arch), operation, ty)
        };
        (entry.name(), calls(entry, arch).into_iter().map(call).collect())
    };
    module_of(arch, Entry::all().into_iter().map(entry))
}

/// Every operation on every type, so all the arithmetic, in a module for each version reported.
#[needs(cuda_tools)]
#[test]
fn every_operation_assembles_at_the_version_that_it_reports() {
    for (target, archs) in [(70, [75, 80]), (90, [90, 100])] {
        let mut modules = BTreeMap::<_, BTreeMap<_, Vec<Call>>>::new();
        for (operation, &ty) in
            Operation::all().flat_map(|op| Type::ALL.iter().map(move |ty| (op, ty)))
        {
            // The form that returns the new value has all that the other two have.
            let request = request(operation, ty).arch(target);
            if request.lowering().is_ok()
                && !matches!(operation, Operation::FetchOp(_) | Operation::Op(_))
            {
                let module =
                    modules.entry(snippet(request, operation, ty).ptx_version()).or_default();
                module.entry(format!("on_{ty}")).or_default().push((request, operation, ty));
            }
        }
        assert!(modules.len() >= 2);
        for ptx in modules.into_values().map(|entries| module_of(target, entries)) {
            archs
                .into_iter()
                .for_each(|arch| assert!(cuda::sass(&ptx, arch).contains("STRONG.GPU")));
        }
    }
}

#[test]
fn snippets_repeat_and_may_return_into_an_input() {
    let registers = Registers { address: "%cell", value: "%x", result: "%x", ..Default::default() };
    let snippets = [Op::Mul, Op::Mul, Op::Add, Op::Sub].map(|op| {
        let request =
            Request::new(Operation::OpFetch(op), Type::U32, Order::Relaxed, Scope::Device);
        request.emit(&registers).unwrap().to_string()
    });
    let module = Module::from_ptx(format!(
        ".version 6.0\n.target sm_70\n.address_size 64\n.entry k(.param .u64 cell) {{\n\
         .reg .b64 %cell; .reg .b32 %x; ld.param.u64 %cell, [cell]; mov.b32 %x, 3;\n{}\
         st.u32 [%cell+4], %x; ret; }}",
        snippets[..3].concat() + "mov.b32 %x, 2;\n" + &snippets[3]
    ));
    let sim = Executor::sim().unwrap();
    let mut cells = sim.upload(&[2u32, 0]).unwrap();
    // SAFETY: the kernel takes one pointer, and writes two words.
    sim.launch(Grid::new(1, 1), unsafe { module.call("k").output(&mut cells).finish() }).unwrap();
    assert_eq!(cells.download().unwrap(), [70, 70]);
}

#[test]
fn an_impossible_request_is_a_typed_error_with_a_remedy() {
    use Operation::{CompareExchange, FetchOp, Load, Swap};
    let refusal = |request: Request, remedy: &str| {
        let error = request.emit(&Registers::default()).unwrap_err();
        assert!(error.to_string().contains(remedy), "{error}");
        error
    };
    assert_eq!(
        refusal(request(Swap, Type::U8).arch(60), "sm_70"),
        Error::Architecture { arch: 60 }
    );
    assert_eq!(
        refusal(request(Swap, Type::U8).arch(95), "sm_90"),
        Error::Architecture { arch: 95 }
    );
    assert_eq!(
        refusal(request(Swap, Type::I128).arch(80), "Locked"),
        Error::TooWide { ty: Type::I128, arch: 80 }
    );
    let and = FetchOp(Op::And);
    assert_eq!(
        refusal(request(and, Type::F32), "bool"),
        Error::Type { operation: and, ty: Type::F32 }
    );
    let load = Request::new(Load, Type::U32, Order::Release, Scope::Device);
    assert_eq!(refusal(load, "acquire"), Error::Order { operation: Load, order: Order::Release });
    let compare = request(CompareExchange, Type::U32).failure(Order::AcqRel);
    assert_eq!(refusal(compare, "seq_cst"), Error::FailureOrder { order: Order::AcqRel });
}

#[test]
fn a_bad_register_is_refused_by_its_role() {
    let good = Registers { address: "%rd1", value: "{%a, b}", current: "", result: "%c,%d" };
    assert!(request(Operation::Swap, Type::U128).emit(&good).is_ok());
    for value in ["", "%a", "%a, %b, %c", "%a, 5", "%a, %", "%a, %b; trap", "%a, %as_d_v", "%a, é"]
    {
        let error = request(Operation::Swap, Type::U128).emit(&Registers { value, ..good });
        assert_eq!(error, Err(Error::Register { role: "value", count: 2, given: value.into() }));
    }
}

#[test]
fn every_name_parses_back() {
    for operation in Operation::all() {
        assert_eq!(format!("atomic_{operation}").parse(), Ok(operation));
    }
    assert_eq!("SeqCst".parse(), Ok(Order::SeqCst));
    let error = "gpu".parse::<Scope>().unwrap_err().to_string();
    assert_eq!(error, "no scope is named `gpu`: use one of thread, block, cluster, device, system");
}
