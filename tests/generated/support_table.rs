//! Keeps the tables in `docs/support.md` true.

use crate::{
    assembled::{Entry, Kind, section},
    emitter,
    positions::Flow,
};
use atomscope::emit::{Error, Lowering, Op, Operation, Order, Request, Scope, Space, Type};
use atomscope_testkit::{cuda, needs};

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/support.md");

/// How one architecture lowers a request.
type Lower<'a> = &'a dyn Fn(Request) -> Result<Lowering, Error>;

fn cell(operation: Operation, ty: Type, lower: Lower<'_>) -> &'static str {
    match lower(Request::new(operation, ty, Order::SeqCst, Scope::Device).space(Space::Global)) {
        Ok(Lowering::Instruction) => "**one**",
        Ok(Lowering::MaskedWord) => "**word**",
        Ok(Lowering::FloatBits) => "**bits**",
        Ok(Lowering::PerElement) => "each",
        Ok(Lowering::Loop) => "loop",
        Err(Error::TooWide { .. } | Error::TooWideForAmd { .. }) => "refused",
        Err(Error::Type { .. }) => "",
        other => panic!("the page has no word for {other:?}"),
    }
}

/// Groups the items that have equal keys, in order of first appearance.
fn grouped<T, K: PartialEq>(items: impl Iterator<Item = T>, key: impl Fn(&T) -> K) -> Vec<Vec<T>> {
    let mut groups: Vec<Vec<T>> = Vec::new();
    for item in items {
        match groups.iter_mut().find(|group| key(&group[0]) == key(&item)) {
            Some(group) => group.push(item),
            None => groups.push(vec![item]),
        }
    }
    groups
}

fn table(lower: Lower<'_>) -> String {
    let moves = [Operation::Load, Operation::Store, Operation::Swap, Operation::CompareExchange];
    let operations = moves.into_iter().chain(Op::ALL.iter().map(|&op| Operation::Op(op)));
    let column = |operation: &Operation| {
        Type::ALL.iter().map(|&ty| cell(*operation, ty, lower)).collect::<Vec<_>>()
    };
    let columns = grouped(operations, column);
    let row = |ty: &Type| {
        columns.iter().map(|group| cell(group[0], *ty, lower)).collect::<Vec<_>>().join(" | ")
    };
    fn names(group: &[impl ToString]) -> String {
        group.iter().map(ToString::to_string).collect::<Vec<_>>().join(" ")
    }
    let heads: Vec<_> = columns.iter().map(|group| names(group)).collect();
    let mut table = format!("| | {} |\n|{}\n", heads.join(" | "), "---|".repeat(heads.len() + 1));
    for types in grouped(Type::ALL.iter().copied(), row) {
        table += &format!("| {} | {} |\n", names(&types), row(&types[0]));
    }
    table
}

#[test]
fn the_page_has_the_table_of_every_architecture() {
    let page = std::fs::read_to_string(PAGE).unwrap().replace("\r\n", "\n");
    for (heading, archs) in
        [("sm_70 to sm_89", [70, 75, 80, 89]), ("sm_90 and newer", [90, 100, 103, 120])]
    {
        for section in
            archs.map(|arch| format!("## {heading}\n\n{}\n", table(&|r| r.arch(arch).lowering())))
        {
            assert!(page.contains(&section), "docs/support.md should have:\n\n{section}");
        }
    }
}

#[test]
fn the_page_has_the_tables_of_amd() {
    let page = std::fs::read_to_string(PAGE).unwrap().replace("\r\n", "\n");
    let headings = [
        ("gfx942 and gfx1201", ["gfx942", "gfx1201"].as_slice()),
        ("gfx90a, gfx1030 and gfx1100", &["gfx90a", "gfx1030", "gfx1100"]),
    ];
    for (heading, archs) in headings {
        // Only gfx942 adds `f64`s, which the page says below the table.
        let lower = |arch: &str, request: Request| request.lowering_on_amd(arch, false);
        let table_of = |arch| table(&|request| lower(arch, request));
        let section = format!("## {heading}\n\n{}\n", table_of(archs[0]));
        assert!(page.contains(&section), "docs/support.md should have:\n\n{section}");
        for operation in Operation::all() {
            for (&ty, arch) in Type::ALL.iter().flat_map(|ty| archs.iter().map(move |a| (ty, a))) {
                let on = |arch| cell(operation, ty, &|request| lower(arch, request));
                let is_f64_add =
                    ty == Type::F64 && matches!(operation.op(), Some(Op::Add | Op::Sub));
                let expected = if is_f64_add && *arch == "gfx1201" { "loop" } else { on(archs[0]) };
                if operation.takes(Order::SeqCst) && operation.applies_to(ty) {
                    assert_eq!(on(arch), expected, "{operation} {ty} on {arch}");
                }
            }
        }
    }
}

/// Of the calls that are one instruction, those whose machine code has a loop.
fn loops(space: Space, arch: u32) -> String {
    let entry = Entry { order: Order::Relaxed, scope: Scope::Device, space, kind: Kind::Modify };
    let mut calls = emitter::calls(entry, arch);
    let request = |operation, ty| {
        Request::new(operation, ty, entry.order, entry.scope).space(space).arch(arch)
    };
    calls.retain(|&(operation, ty)| {
        operation.returns() && request(operation, ty).lowering() == Ok(Lowering::Instruction)
    });
    calls.sort_by_key(|&(operation, ty)| {
        (Operation::all().position(|it| it == operation), ty as u8)
    });
    let kernel = |&(operation, ty): &(Operation, Type)| {
        (format!("{operation}_{ty}"), vec![(request(operation, ty), operation, ty)])
    };
    let sass = cuda::sass(&emitter::module_of(arch, calls.iter().map(kernel)), arch);
    calls.retain(|(operation, ty)| {
        Flow::of(section(&sass, &format!("\n.text.{operation}_{ty}:"), "\n//-")).has_loop()
    });
    let operations = calls.chunk_by(|a, b| a.0 == b.0).map(|calls| {
        let types: Vec<_> = calls.iter().map(|(_, ty)| ty.name()).collect();
        format!("`{}` {}", calls[0].0.to_string().trim_end_matches("_fetch"), types.join(" "))
    });
    operations.collect::<Vec<_>>().join("; ")
}

#[needs(cuda_tools)]
#[test]
fn the_page_lists_the_instructions_that_become_loops() {
    let page = std::fs::read_to_string(PAGE).unwrap().replace("\r\n", "\n");
    let row = |arch| {
        format!("| sm_{arch} | {} | {} |\n", loops(Space::Global, arch), loops(Space::Shared, arch))
    };
    let table =
        format!("| | Global memory | Shared memory |\n|---|---|---|\n{}{}", row(80), row(90));
    assert!(page.contains(&table), "docs/support.md should have:\n\n{table}");
}
