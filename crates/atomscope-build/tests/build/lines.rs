//! Line info points at the user's call, and costs little.

use atomscope_testkit::device::Scratch;
use atomscope_testkit::{cuda, needs};

/// The loop is unrolled, so the two calls in it interleave.
const SOURCE: &str = r#"use atomscope::prelude::*;
fn helper(cell: &Atomic<u32, Global>) -> u32 {
    cell.fetch_xor(5, AcqRel, Block)
}
#[unsafe(no_mangle)]
extern "ptx-kernel" fn kernel(a: &Atomic<u32, Global>, b: &Atomic<u32, Global>, out: &mut [u32; 2]) {
    for i in 0..2 {
        out[i] = a.fetch_add(1, Relaxed, Device);
        out[i] += b.fetch_add(2, Relaxed, Device);
    }
    b.store(helper(a), Release, System);
}"#;

fn ptx() -> String {
    Scratch::new("line-info", SOURCE).uses("atomscope", &[]).compile(90).unwrap()
}

/// The source line of each chosen instruction.
fn lines_of(ptx: &str, is_chosen: impl Fn(&str) -> bool) -> Vec<&str> {
    let (mut line, mut found) = ("", Vec::new());
    for text in ptx.lines() {
        if let Some(place) = text.strip_prefix("\t.loc\t1 ") {
            line = place.split(' ').next().unwrap();
        } else if is_chosen(text) {
            found.push(line);
        }
    }
    found
}

fn is_line_info(line: &str) -> bool {
    line.starts_with("\t.loc\t") || line.starts_with("\t.file\t")
}

#[needs(device)]
#[test]
fn each_atomic_has_the_line_of_the_users_call() {
    let ptx = ptx();
    let found = lines_of(&ptx, |text| text.contains("atom.") || text.contains("st.release"));
    assert_eq!(found, ["8", "9", "8", "9", "3", "11"], "{ptx}");
    let files: Vec<_> = ptx.lines().filter(|line| line.starts_with("\t.file")).collect();
    assert_eq!(files, ["\t.file\t1 \"line-info/src/lib.rs\""]);
}

#[needs(device, cuda_tools)]
#[test]
fn line_info_is_small_and_leaves_the_machine_code_alone() {
    let ptx = ptx();
    let bare: String = ptx.split_inclusive('\n').filter(|line| !is_line_info(line)).collect();
    assert!(bare.len() < ptx.len(), "no line info:\n{ptx}");
    assert!(ptx.len() * 4 < bare.len() * 5, "more than a quarter larger:\n{ptx}");
    assert!(!ptx.contains("debug") && !ptx.contains("$L__tmp"), "{ptx}");
    assert_eq!(cuda::sass(&ptx, 90), cuda::sass(&bare, 90));
}

#[needs(device, cuda_tools)]
#[test]
fn a_panic_is_a_trap_on_the_users_line() {
    let source = r#"#[unsafe(no_mangle)]
extern "ptx-kernel" fn kernel(out: &mut [u32; 8], from: usize, to: usize, by: u32) {
    out[to] = 1;
    out[from..to].fill(2);
    out[0] /= by;
}"#;
    let ptx = Scratch::new("traps", source).compile(90).unwrap();
    let mut lines = lines_of(&ptx, |text| text.trim() == "trap;");
    lines.sort_unstable();
    assert_eq!(lines, ["3", "4", "5"], "{ptx}");
    assert!(!ptx.contains(".func") && !ptx.contains("anon_"), "{ptx}");
    assert!(!cuda::sass(&ptx, 90).contains("CALL"));
}
