//! The size of the machine code that a GPU would run, ours beside CUDA's.

use std::collections::HashMap;

use anyhow::{Context, Result};
use atomscope::emit::{Op, Operation, Order, Scope, Type};
use atomscope_testkit::cuda;
use rayon::prelude::*;

use super::cell::Cell;
use super::source::{self, Kernel, Maker, Shape};
use crate::report::{Row, Target};

const SHAPES: [(Shape, &str); 5] = [
    (Shape::Global, "`Global`"),
    (Shape::Generic, "`Generic`"),
    (Shape::Shared, "`Shared`"),
    (Shape::Kernel, "`#[kernel]`"),
    (Shape::KernelShared, "`#[kernel]`, shared"),
];

/// One kernel's instructions, by maker.
#[derive(Debug)]
pub(crate) struct Sizes {
    kernel: Kernel,
    ours: usize,
    built_in: usize,
    libcu: Option<usize>,
}

/// Every native cell in every shape, and one of each kind of instruction at every order and scope.
fn kernels(arch: u32) -> Vec<Kernel> {
    let mut kernels: Vec<_> =
        Cell::all().flat_map(|cell| SHAPES.map(|(shape, _)| Kernel::new(cell, shape))).collect();
    let is_sample =
        |cell: &Cell| cell.ty == Type::U32 && cell.operation.op().is_none_or(|op| op == Op::Add);
    for cell in Cell::all().filter(is_sample) {
        for &order in Order::ALL {
            let scopes = [Scope::Block, Scope::Cluster, Scope::Device, Scope::System];
            let cells = scopes.map(|scope| Cell { order, scope, ..cell }).into_iter();
            let others = cells.filter(|&c| c != cell && (c.scope != Scope::Cluster || arch >= 90));
            kernels.extend(others.map(|cell| Kernel::new(cell, Shape::Global)));
        }
    }
    // Neither a `bool` nor a pointer is `Pod`, so no buffer holds them for a `#[kernel]`.
    kernels.retain(|kernel| {
        let needs_pod = matches!(kernel.shape, Shape::Kernel | Shape::KernelShared);
        let is_pod = !matches!(kernel.cell.ty, Type::Bool | Type::Ptr);
        kernel.is_made_by(Maker::BuiltIn, arch) && (is_pod || !needs_pod)
    });
    kernels
}

/// Each entry's instructions, less the padding and the endless branch that follow its end.
fn count(sass: &str) -> HashMap<&str, usize> {
    let functions = sass.split("\n.text.").skip(1).filter_map(|text| text.split_once(':'));
    let size = |body: &str| {
        let lines = body.lines().filter(|line| line.trim_start().starts_with("/*"));
        let instructions: Vec<_> = lines.filter(|line| line.contains(';')).collect();
        instructions.iter().rposition(|line| !line.contains(" NOP")).unwrap_or(0)
    };
    functions.map(|(entry, body)| (entry, size(body))).collect()
}

/// Compiles and disassembles each maker's kernels for sm_`arch`.
pub(crate) fn measure(arch: u32) -> Result<Vec<Sizes>> {
    let kernels = kernels(arch);
    // libcu++ has one way to reach global memory and one for shared, and is slow to compile.
    let is_plain = |kernel: &&Kernel| matches!(kernel.shape, Shape::Global | Shape::Shared);
    let plain: Vec<_> = kernels.iter().filter(is_plain).copied().collect();
    let listings = Maker::ALL.into_par_iter().map(|maker| {
        let kernels = if maker == Maker::Libcu { &plain } else { &kernels };
        Ok(cuda::sass(&source::compile("sizes", kernels, maker, arch)?, arch))
    });
    let listings = listings.collect::<Result<Vec<_>>>()?;
    let [ours, built_in, libcu] = [0, 1, 2].map(|maker| count(&listings[maker]));
    let sizes = |kernel: Kernel| {
        let size = |sizes: &HashMap<_, _>| sizes.get(kernel.entry().as_str()).copied();
        let (ours, built_in) = (size(&ours)?, size(&built_in)?);
        Some(Sizes { kernel, ours, built_in, libcu: size(&libcu) })
    };
    let missing = |kernel: Kernel| format!("nvdisasm lists no `{}`", kernel.entry());
    kernels.into_iter().map(|kernel| sizes(kernel).with_context(|| missing(kernel))).collect()
}

/// For each shape, the cell that compares worst with its built-in; then the totals beside libcu++.
pub(crate) fn rows(sizes: &[Sizes]) -> Vec<Row> {
    let of = |shape| sizes.iter().filter(move |sizes| sizes.kernel.shape == shape);
    let row = |name: String, ours: usize, (peer, theirs): (Maker, usize), target| {
        Row::new(name, "instr.", &[ours as f64], (peer.name(), &[theirs as f64]), target)
    };
    let mut rows = Vec::new();
    for (shape, name) in SHAPES {
        let worse = |a: &&Sizes, b: &&Sizes| (a.ours * b.built_in).cmp(&(b.ours * a.built_in));
        rows.extend(of(shape).min_by(|a, b| worse(b, a)).map(|worst| {
            let name = format!("{name}, worst of {} cells", of(shape).count());
            row(name, worst.ours, (Maker::BuiltIn, worst.built_in), Target::AtMost(1.0))
        }));
    }
    for (shape, name) in SHAPES {
        let pairs = of(shape).filter_map(|sizes| Some((sizes.ours, sizes.libcu?)));
        let (ours, theirs): (Vec<_>, Vec<_>) = pairs.unzip();
        if !ours.is_empty() {
            let name = format!("{name}, sum of {} cells", ours.len());
            rows.push(row(
                name,
                ours.iter().sum(),
                (Maker::Libcu, theirs.iter().sum()),
                Target::None,
            ));
        }
    }
    let is_float_add = |sizes: &&Sizes| {
        (sizes.kernel.cell.operation, sizes.kernel.cell.ty)
            == (Operation::FetchOp(Op::Add), Type::F32)
    };
    rows.extend(of(Shape::Global).find(is_float_add).and_then(|sizes| {
        let name = "`Global`, f32 `fetch_add`".into();
        Some(row(name, sizes.ours, (Maker::Libcu, sizes.libcu?), Target::None))
    }));
    rows
}

#[cfg(test)]
mod tests {
    use atomscope_testkit::needs;

    use super::*;
    use crate::report::Section;

    #[test]
    fn padding_and_the_final_branch_are_not_counted() {
        let sass = "\n.text.k:\n /*0000*/ MOV R1, R2 ;\n /*0010*/ NOP ;\n /*0020*/ EXIT ;\n\
                    .L_x_0:\n /*0030*/ BRA `(.L_x_0);\n /*0040*/ NOP;\n";
        assert_eq!(count(sass), HashMap::from([("k", 3)]));
    }

    #[needs(device, cuda_tools)]
    #[test]
    fn no_native_cell_is_larger_than_its_built_in() {
        let sizes = measure(super::super::ARCH).unwrap();
        println!("{}", Section { title: "SASS", setting: "sm_90".into(), rows: rows(&sizes) });
        assert!(sizes.len() > 1000 && sizes.iter().all(|sizes| sizes.ours > 3));
        let larger: Vec<_> = sizes
            .iter()
            .filter(|sizes| sizes.ours > sizes.built_in)
            .map(|s| format!("{}: {} against {}", s.kernel.entry(), s.ours, s.built_in))
            .collect();
        assert!(larger.is_empty(), "{}", larger.join("\n"));
    }
}
