//! Twins in CUDA C++, as nvcc compiles them.

use atomscope_testkit::{cuda, needs};

use crate::*;

const SOURCE: &str = include_str!("twins.cu");

#[needs(cuda_tools)]
#[test]
fn each_mistake_is_reported_at_its_line_and_its_twin_is_clean() {
    let compile =
        |options: &[&str]| Module::parse(cuda::nvcc(SOURCE, 90, options).as_bytes()).unwrap();
    let (right, wrong) = (compile(&["-lineinfo"]), compile(&["-lineinfo", "-DBUG"]));
    let test = Test::new(3, 64, "");
    assert_eq!(right.entries().count(), 6);
    for entry in right.entries() {
        let name = entry.name();
        for seed in 0..5 {
            assert_eq!(test.run(&right, name, seed).clean()[0], 192, "{name}");
        }
        let marked =
            1 + SOURCE.lines().position(|line| line.ends_with(&format!("// {name}"))).unwrap();
        let findings: Vec<_> =
            (0..5).flat_map(|seed| test.run(&wrong, name, seed).findings).collect();
        let races = findings.iter().filter(|finding| finding.kind == FindingKind::Race);
        let mut lines = races.flat_map(|race| &race.places).filter_map(|place| place.source());
        assert!(lines.any(|source| source.line as usize == marked), "{name}: {findings:#?}");
    }
}
