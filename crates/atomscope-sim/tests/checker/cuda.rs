//! Twins in CUDA C++, as nvcc compiles them.

use atomscope_sim::{Entry, SourceLine};
use atomscope_testkit::{cuda, needs};

use crate::*;

const SOURCE: &str = include_str!("twins.cu");

#[needs(cuda_tools)]
#[test]
fn each_mistake_is_reported_at_its_line_and_its_twin_is_clean() {
    check_twins("-lineinfo");
}

#[needs(cuda_tools)]
#[test]
fn the_same_holds_in_a_debug_build() {
    check_twins("-G");
}

fn check_twins(option: &str) {
    let compile =
        |options: &[&str]| Module::parse(cuda::nvcc(SOURCE, 90, options).as_bytes()).unwrap();
    let (right, wrong) = (compile(&[option]), compile(&[option, "-DBUG"]));
    let test = Test::new(3, 64, "");
    let is_twin = |entry: &Entry| !entry.name().starts_with("_Z");
    assert_eq!(right.entries().filter(is_twin).count(), 7);
    for entry in right.entries().filter(is_twin) {
        let name = entry.name();
        for seed in 0..5 {
            assert_eq!(test.run(&right, name, seed).clean()[0], 192, "{name}");
        }
        let marked =
            1 + SOURCE.lines().position(|line| line.ends_with(&format!("// {name}"))).unwrap();
        // A `__threadfence` that happens to come first hides a race, so one seed is not enough.
        let findings: Vec<_> =
            (0..20).flat_map(|seed| test.run(&wrong, name, seed).findings).collect();
        let races = findings.iter().filter(|finding| finding.kind == FindingKind::Race);
        let mut lines = races.flat_map(|race| &race.places).filter_map(|place| place.source());
        // A debug build does not say where CUB's functions were inlined.
        let is_in_cub = (name, option) == ("storage_reused", "-G");
        let is_marked = |at: &SourceLine| {
            if is_in_cub { at.file.contains("block_reduce") } else { at.line as usize == marked }
        };
        assert!(lines.any(is_marked), "{name}: {findings:#?}");
    }
}

#[needs(cuda_tools)]
#[test]
fn a_tile_of_several_warps_is_clean() {
    let source = r#"
        #include <cooperative_groups.h>
        #include <cooperative_groups/reduce.h>
        namespace cg = cooperative_groups;
        extern "C" __global__ void wide(unsigned *total, unsigned) {
          auto tile = cg::tiled_partition<64>(cg::this_thread_block());
          unsigned sum = cg::reduce(tile, 1u, cg::plus<unsigned>());
          tile.sync();
          sum += tile.shfl(sum, 40);
          if (tile.thread_rank() == 0) atomicAdd(total, sum);
        }"#;
    let module = Module::parse(cuda::nvcc(source, 90, &[]).as_bytes()).unwrap();
    for seed in 0..40 {
        assert_eq!(Test::new(2, 128, "").run(&module, "wide", seed).clean()[0], 512);
    }
}
