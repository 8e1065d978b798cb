use atomscope_testkit::{cuda, needs};
use serde_json::{Value, json};

use crate::{atomscope, exits_with};

fn explain(line: &str) -> String {
    exits_with(0, &mut atomscope(&format!("explain {line}"))).0
}

#[test]
fn it_prints_the_ptx_and_says_what_it_is() {
    let text = explain("fetch_add f32 seq_cst device --space global");
    let expected = "// fetch_add f32 seq_cst device, global address, sm_90, PTX 7.8\n\
                    // This is one instruction.\n\
                    fence.sc.gpu;\n\
                    atom.acquire.gpu.global.add.f32 %result, [%dest], %value;\n";
    assert_eq!(text, expected);
    assert!(explain("fetch_add bf16 relaxed device").contains("one instruction"));
    assert!(
        explain("fetch_add bf16 relaxed device --arch sm_80").contains("a compare-and-swap loop")
    );
    assert!(explain("add u32 Release Cluster --arch 80").contains("red.release.gpu.add.u32"));
}

#[test]
fn it_knows_amd() {
    let text = explain("fetch_max u32 acq_rel cluster --arch gfx1100");
    let expected = "// fetch_max u32 acq_rel cluster, generic address, gfx1100\n\
                    // This is a compare-and-swap loop.\n\
                    // With `Kernels::assume_coarse_grained` it is one instruction.\n\
                    // Its cache controls and waits are LLVM's for acq_rel at agent scope.\n";
    assert_eq!(text, expected);
    assert!(explain("add f32 relaxed device --arch gfx942").contains("This is one instruction."));
    for (line, remedy) in [
        ("swap u128 relaxed device --arch gfx942", "`Locked<T>`"),
        ("swap u32 relaxed device --arch gfx942 --kernel", "print PTX"),
        ("swap u32 relaxed device --arch gfx900", "gfx90a, gfx942"),
    ] {
        assert!(exits_with(2, &mut atomscope(&format!("explain {line}"))).1.contains(remedy));
    }
}

#[test]
fn a_misspelt_name_gets_the_valid_ones() {
    for (line, valid) in [
        ("fetch_ad u32 relaxed device", "fetch_add, add_fetch, add"),
        ("load int relaxed device", "u8, i8, u16"),
        ("load u32 consume device", "relaxed, acquire, release, acq_rel, seq_cst"),
        ("load u32 relaxed gpu", "thread, block, cluster, device, system"),
        ("load u32 relaxed device --space local", "generic, global, shared"),
        ("load u32 release device", "relaxed, acquire, seq_cst"),
        ("fetch_and f32 relaxed device", "bool"),
        ("swap u128 relaxed device --arch sm_80", "Locked"),
        ("swap u32 relaxed device --arch sm_60", "sm_70"),
        ("fetch_ptr_add ptr relaxed device", "fetch_byte_add"),
        ("update u32 relaxed device", "compare_exchange"),
    ] {
        let (stdout, stderr) = exits_with(2, &mut atomscope(&format!("explain {line}")));
        assert!(stdout.is_empty() && stderr.contains(valid), "{line}: {stderr}");
    }
}

/// The buffers after `atomscope check` has run the kernel.
fn run(call: &str, options: &str) -> Value {
    let path = format!("{}/{}.ptx", env!("CARGO_TARGET_TMPDIR"), call.replace(' ', "_"));
    std::fs::write(&path, explain(&format!("{call} --kernel"))).unwrap();
    let (stdout, _) = exits_with(0, atomscope(&format!("check --json {options}")).arg(path));
    serde_json::from_str::<Value>(&stdout).unwrap()["outcomes"][0]["buffers"].take()
}

#[test]
fn the_kernel_writes_each_thread_s_result_in_its_own_place() {
    for (space, grid) in [
        ("generic", "2,1,2 --block 2,3"),
        ("global", "1,4 --block 3,1,2"),
        ("shared", "1 --block 4,6"),
    ] {
        let call = format!("fetch_add u8 acq_rel device --space {space}");
        let buffers = run(&call, &format!("--grid {grid} --arg u8[]=1,9 --arg u8=2 --arg u8[24]"));
        let mut olds: Vec<_> =
            buffers[1].as_array().unwrap().iter().map(|old| old.as_u64().unwrap()).collect();
        olds.sort();
        assert_eq!((&buffers[0], olds), (&json!([49, 9]), (1..49).step_by(2).collect()));
    }
    let options = "--grid 1 --block 1 --arg f64[]=-1 --arg f64=2.5 --arg f64[1]";
    assert_eq!(run("fetch_max f64 seq_cst system", options), json!([[2.5], [-1.0]]));
}

#[needs(cuda_tools)]
#[test]
fn kernels_of_every_shape_assemble() {
    for (operation, ty) in [
        ("load", "bool"),
        ("store", "ptr"),
        ("fence", "u32"),
        ("fetch_inc", "i8"),
        ("shl_fetch", "u128"),
        ("compare_exchange", "f16"),
        ("fetch_sub", "f32x2"),
        ("add_fetch", "f32x4"),
        ("raise_to", "f32"),
    ] {
        for space in ["generic", "shared"] {
            let ptx = explain(&format!("{operation} {ty} seq_cst block --space {space} --kernel"));
            assert!(cuda::sass(&ptx, 90).contains("MEMBAR.SC"), "{ptx}");
        }
    }
}

#[test]
fn a_statement_comes_with_the_types_of_its_variables() {
    let call = "fetch_add f32x2 relaxed device --space global --syntax";
    for (syntax, types, operand) in [
        ("rust", "// result0, result1: f32", "out(reg32) result1,"),
        ("cuda", "// result0, result1: float", r#""l"(dest), "f"(value0), "f"(value1)"#),
        ("cubecl", "// result: a vector of 2 f32", "out(_) result,"),
    ] {
        let text = explain(&format!("{call} {syntax}"));
        assert!(text.contains(types) && text.contains(operand), "{text}");
    }
    let refusal = exits_with(2, &mut atomscope(&format!("explain {call} hip"))).1;
    assert!(refusal.contains("rust, cuda, cubecl"), "{refusal}");
}

#[test]
fn the_kernel_of_a_bit_operation_writes_a_byte_for_each_thread() {
    let options = "--grid 1 --block 2 --arg u64[]=1 --arg u32=65 --arg u8[2]";
    let buffers = run("bit_toggle u64 relaxed device", options);
    assert!([json!([[1], [0, 1]]), json!([[1], [1, 0]])].contains(&buffers), "{buffers}");
}
