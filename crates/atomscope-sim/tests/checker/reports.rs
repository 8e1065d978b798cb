//! What a report of a race says.

use crate::*;

#[test]
fn a_report_has_both_accesses_the_reason_the_mend_and_the_seed() {
    let add = ".loc 1 7 5\natom.relaxed.cta.add.u32 %r0, [x], 1;";
    let test =
        Test::actors(&[(FIRST, add), (NEXT_BLOCK, ".loc 1 9 1\nld.acquire.gpu.u32 %r0, [x];")]);
    let test = test.with(|test| test.globals = ".file 1 \"src/lib.rs\"");
    let run = test.runs(20).find(|run| run.findings[0].places[0].action.contains("add")).unwrap();
    let seed = run.findings[0].seed;
    assert_eq!(
        run.findings[0].to_string(),
        format!(
            "race: a write and a read of byte 0 of the buffer are not synchronised
  (1) Relaxed atomic add at Block scope by thread 0 of block 0 in `test`
      at src/lib.rs:7:5
      PTX line 18: atom.relaxed.cta.add.u32 %r0, [%m], 1;
  (2) Acquire load at Device scope by thread 0 of block 1 in `test`
      at src/lib.rs:9:1
      PTX line 24: ld.acquire.gpu.u32 %r0, [%m];
  why: (1) has Block scope, but the threads are in blocks 0 and 1
  mend: use Device scope for (1)
  replay: seed {seed}"
        )
    );
    assert_eq!(test.run(&test.module(), "test", seed).findings, run.findings);
}

#[test]
fn there_is_one_report_for_each_pair_of_places() {
    let test = Test::new(8, 128, "st.u32 [%m], %g;\nld.u32 %r0, [%m+4];\nst.u32 [%m+4], 0;");
    for run in test.runs(5) {
        let mut pairs: Vec<_> =
            run.findings.iter().map(|f| [0, 1].map(|i| f.places[i].ptx_line)).collect();
        pairs.iter_mut().for_each(|pair| pair.sort_unstable());
        pairs.sort_unstable();
        assert_eq!(pairs, [[12, 12], [13, 14]]);
    }
}

#[test]
fn an_unrolled_race_with_no_line_info_is_one_report_for_each_buffer() {
    let stores = |to: &str| String::from_iter((0..8).map(|i| format!("st{to}+{}], %g;\n", 4 * i)));
    let test = Test::new(2, 64, &(stores(".u32 [%m") + &stores(".shared.u32 [s")));
    for run in test.runs(5) {
        assert_eq!(run.findings.len(), 2, "{:#?}", run.findings);
    }
}

#[test]
fn a_broken_hand_over_names_its_weak_end() {
    let cases = [
        ("st.relaxed.gpu", "acquire.gpu", "", ["does not release (1)", "make that write Release"]),
        ("st.release.gpu", "relaxed.gpu", "", ["nothing acquires", "make that read Acquire"]),
        (
            "st.release.gpu",
            "relaxed.gpu",
            "fence.acq_rel.cta;",
            ["in blocks 0 and 1", "Acquire fence after it, at Device scope"],
        ),
        (
            "fence.acq_rel.cta; st.relaxed.gpu",
            "acquire.gpu",
            "",
            ["release before it has Block scope", "use Device scope"],
        ),
        (
            "st.release.cta",
            "acquire.gpu",
            "",
            [
                "Block scope, but the threads are in blocks 0 and 1",
                "use Device scope for the write",
            ],
        ),
        ("st", "acquire.gpu", "", ["plain store", "make it a Release store"]),
    ];
    for (store, load, fence, words) in cases {
        let receive = format!(
            "wait: ld.{load}.u32 %r0, [y]; setp.eq.u32 %p, %r0, 0; @%p bra wait; {fence}\nld.u32 \
             %r1, [x];"
        );
        let test = Test::actors(&[
            (FIRST, &format!("st.u32 [x], 1;\n{store}.u32 [y], 1;")),
            (NEXT_BLOCK, &receive),
        ]);
        for run in test.runs(10) {
            assert_says(
                run.findings.iter().find(|finding| finding.message.contains("byte 0 ")).unwrap(),
                &words,
            );
        }
    }
}

#[test]
fn the_mend_suits_the_distance() {
    for (other, words) in [
        (NEXT_LANE, ["in one warp of block 0", "a warp or block barrier"]),
        (At(0, 0, 64), ["in warps", "put a barrier between them"]),
        (NEXT_BLOCK, ["in blocks", "a Release and an Acquire at Device scope"]),
        (NEXT_DEVICE, ["on devices", "System scope"]),
    ] {
        let test = Test::actors(&[(FIRST, "st.u32 [x], 1;"), (other, "st.u32 [x], 2;")]);
        assert_says(test.finds(FindingKind::Race), &words);
    }
}

#[test]
fn a_place_in_a_function_names_its_callers_and_memory_names_its_variable() {
    let globals = ".file 1 \"user.cu\"\n.file 2 \"/opt/cuda/include/cuda/std/atomic\"\n\
        .func set(.param .u32 value) {\n.reg .b32 %v;\n.loc 2 100 1\nld.param.u32 %v, [value]; st.shared.u32 [s+8], %v; ret; }";
    let test =
        Test::new(1, 2, ".loc 1 12 3\n{ .param .u32 a; st.param.u32 [a], %t; call set, (a); }");
    let finding = test.with(|test| test.globals = globals).finds(FindingKind::Race);
    assert_says(&finding, &["byte 8 of the shared variable `s`", "at user.cu:12:3"]);
    assert_eq!(
        finding.places[0].sources.iter().map(|source| source.line).collect::<Vec<_>>(),
        [100, 12]
    );
}
