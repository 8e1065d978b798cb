//! Each instruction's result on the values where it is easiest to get wrong.

use std::fmt::Write;

use atomscope_testkit::{cuda, needs};

use crate::{Run, kernel, parse};

fn cases() -> Vec<(&'static str, u64)> {
    let lines = include_str!("arithmetic.txt").lines();
    let rows = lines.filter(|line| !line.is_empty() && !line.starts_with('#'));
    let rows = rows.map(|line| line.split_once(" => ").expect(line));
    rows.map(|(code, bits)| (code, u64::from_str_radix(bits, 16).expect(code))).collect()
}

/// A kernel in which each thread writes the result of every case.
fn module() -> String {
    let mut body =
        format!("mov.u32 %r0, %tid.x; mad.wide.u32 %out, %r0, {}, %out;\n", 8 * cases().len());
    for (offset, (code, _)) in (0..).step_by(8).zip(cases()) {
        let last = code.rsplit(';').next().unwrap();
        let store = match &last[last.find('%').unwrap()..][..3] {
            "%p0" => "selp.u32 %r0, 1, 0, %p0; st.u32 @, %r0",
            "%h0" => "st.u16 @, %h0",
            "%r0" => "st.u32 @, %r0",
            _ => "st.u64 @, %d0",
        };
        writeln!(body, "{{ {code}; {}; }}", store.replace('@', &format!("[%out+{offset}]")))
            .unwrap();
    }
    kernel("", &body)
}

#[test]
fn results_follow_the_isa_in_full_and_partial_warps() {
    let (cases, module) = (cases(), parse(&module()));
    let output = Run::new(&module, "test", 1, 33).output::<u64>(&[0u8], 33 * cases.len());
    let mut wrong: Vec<_> = (output.iter().zip(cases.iter().cycle()))
        .filter(|(found, (_, expected))| *found != expected)
        .map(|(found, (code, expected))| format!("{code} gave {found:x}, not {expected:x}"))
        .collect();
    wrong.sort();
    wrong.dedup();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[needs(cuda_tools)]
#[test]
fn the_cases_are_real_ptx() {
    cuda::ptxas(&module(), 100).unwrap_or_else(|error| panic!("{error}"));
}

/// What an atomic leaves in a cell that held `old`.
fn after_atomic(space: &str, instruction: &str, old: u32, operand: u32) -> u32 {
    let cell = if space == "global" { "[%out]" } else { "[cell]" };
    let body = format!(
        "st.{space}.u32 {cell}, {old}; mov.b32 %r1, {operand};
         atom.{space}.{instruction} %r0, {cell}, %r1;
         ld.{space}.u32 %r0, {cell}; st.u32 [%out], %r0;"
    );
    Run::new(&parse(&kernel(".shared .u32 cell;", &body)), "test", 1, 1).output(&[0u8], 1)[0]
}

#[test]
fn a_float_add_flushes_subnormals_only_in_global_memory() {
    assert_eq!(after_atomic("shared", "add.f32", 0, 1), 1);
    assert_eq!(after_atomic("global", "add.f32", 0, 1), 0);
    assert_eq!(after_atomic("global", "add.f32", 0x8080_0001, 0x0080_0000), 0x8000_0000);
    assert_eq!(after_atomic("global", "add.noftz.f16x2", 0x0001_3C00, 0x0001_3C00), 0x0002_4000);
}

#[test]
fn increments_and_decrements_wrap_at_their_operand() {
    assert_eq!([4, 5, 9].map(|old| after_atomic("global", "inc.u32", old, 5)), [5, 0, 0]);
    assert_eq!([0, 5, 9].map(|old| after_atomic("global", "dec.u32", old, 5)), [5, 4, 5]);
}

#[test]
fn integers_compare_lane_by_lane_whatever_lies_above_them() {
    let edges = [0, 1, 0x7FFF, 0x8000, 0xFFFF_FFFF, 0x1_8000_0000, 1 << 63, u64::MAX];
    let pairs: Vec<[u64; 2]> = edges.iter().flat_map(|&a| edges.map(|b| [a, b])).collect();
    for (bits, names) in [(16, "%h"), (32, "%r"), (64, "%d")] {
        for (sign, (relation, holds)) in ["u", "s"].into_iter().flat_map(|sign| {
            [("lt", -1..0), ("le", -1..1), ("eq", 0..1), ("gt", 1..2), ("ge", 0..2)]
                .map(|r| (sign, r))
        }) {
            let body = format!(
                "mov.u32 %r0, %tid.x; ld.param.u64 %d0, [in]; mad.wide.u32 %d0, %r0, 16, %d0;
                 mad.wide.u32 %out, %r0, 4, %out; ld.v2.u64 {{%d1, %d2}}, [%d0];
                 cvt.s{bits}.u64 {names}1, %d1; cvt.u{bits}.u64 {names}2, %d2;
                 setp.{relation}.{sign}{bits} %p0, {names}1, {names}2; @%p0 st.u32 [%out], 1;"
            );
            let key = |value: u64| value << (64 - bits) ^ u64::from(sign == "s") << 63;
            let expected =
                |&[a, b]: &[u64; 2]| u32::from(holds.contains(&(key(a).cmp(&key(b)) as i8)));
            let found =
                Run::new(&parse(&kernel("", &body)), "test", 1, 64).output::<u32>(&pairs, 64);
            assert_eq!(found, Vec::from_iter(pairs.iter().map(expected)), "{body}");
        }
    }
}
