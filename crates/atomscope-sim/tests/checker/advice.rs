//! Each kind of advice, followed: the mended kernel is proved, and has the right result.

use crate::*;

/// `test` has `FIX` in it. With `wrong` there, the race on word 0 gets `advice`; `right` follows that
/// advice, and then every execution leaves these words with these values.
#[track_caller]
fn follow<const N: usize>(
    test: Test,
    [wrong, advice, right]: [&str; 3],
    words: [usize; N],
    values: [u32; N],
) {
    let with = |fix| test.clone().with(|test| test.body = test.body.replace("FIX", fix));
    let racy = with(wrong);
    let findings = racy.runs(20).flat_map(|run| run.findings).chain(racy.search().findings);
    let remedies: Vec<_> =
        findings.filter(|f| f.message.contains("byte 0 ")).map(|f| f.remedy).collect();
    assert!(
        !remedies.is_empty() && remedies.iter().all(|remedy| remedy.contains(advice)),
        "{remedies:#?}"
    );
    assert_eq!(with(right).search().proves(words), [values].into());
}

const WAIT: &str = "wait: ld.acquire.gpu.u32 %r0, [y]; setp.eq.u32 %p, %r0, 0; @%p bra wait;";
const READ: usize = result(1, 1);

fn hand_over(publish: &str, wait: &str) -> Test {
    Test::actors(&[(FIRST, publish), (NEXT_BLOCK, &format!("{wait}\nld.u32 %r1, [x];"))])
}

#[test]
fn a_wider_scope() {
    let test = Test::new(2, 1, "red.relaxed.FIX.add.u32 [%m], 1;");
    follow(test, ["cta", "use Device scope for both", "gpu"], [0], [2]);
    let test = hand_over("st.u32 [x], 7; fence.acq_rel.FIX;\nst.relaxed.gpu.u32 [y], 1;", WAIT);
    follow(test, ["cta", "use Device scope for the release", "gpu"], [READ], [7]);
}

#[test]
fn a_release_or_an_acquire() {
    let test = || hand_over("st.u32 [x], 7;\nFIX.u32 [y], 1;", WAIT);
    follow(test(), ["st.relaxed.gpu", "make that write Release", "st.release.gpu"], [READ], [7]);
    follow(
        test(),
        ["st.relaxed.gpu", "Release fence just before it", "fence.release.gpu; st.relaxed.gpu"],
        [READ],
        [7],
    );
    follow(test(), ["st", "make it a Release store", "st.release.gpu"], [READ], [7]);
    let test =
        hand_over("st.u32 [x], 7;\nst.release.gpu.u32 [y], 1;", &WAIT.replace("acquire", "FIX"));
    follow(test, ["relaxed", "make that read Acquire", "acquire"], [READ], [7]);
}

#[test]
fn a_release_after_its_data() {
    let (data, flag) = ("st.u32 [%m], 7;\n", "st.release.gpu.u32 [%m+16], 1;\n");
    let fixes = [&format!("{flag}{data}"), "move that store after", &format!("{data}{flag}")];
    follow(hand_over("FIX", WAIT), fixes, [READ], [7]);
}

#[test]
fn a_barrier_before_a_release_or_a_release_after_a_barrier() {
    let test = |own: &str, other: &str| {
        let read = format!("{WAIT}\nld.u32 %r1, [x];");
        Test::actors(&[(FIRST, own), (NEXT_BLOCK, &read), (NEXT_WARP, other)])
    };
    let fenced =
        test("barrier.sync 0; FIX\nst.relaxed.gpu.u32 [y], 1;", "st.u32 [x], 7; barrier.sync 0;");
    follow(fenced, ["", "Release fence just before it", "fence.acq_rel.gpu;"], [READ], [7]);

    let late = "again: ld.relaxed.gpu.u32 %r0, [z]; setp.eq.u32 %p, %r0, 0; @%p bra again;";
    let parted = test(
        &format!("{late} FIX\nst.release.gpu.u32 [y], 1;"),
        "st.u32 [x], 7; st.relaxed.gpu.u32 [z], 1; FIX",
    );
    let with = |fix| parted.clone().with(|test| test.body = test.body.replace("FIX", fix));
    assert_says(with("").finds(FindingKind::Race), &["put a barrier between (1) and the release"]);
    assert_eq!(with("barrier.sync 0;").search().proves([READ]), [[7]].into());
}

#[test]
fn a_barrier_after_an_acquire() {
    let test = Test::actors(&[
        (FIRST, &format!("{WAIT} st.relaxed.gpu.u32 [z], 1; FIX")),
        (
            NEXT_WARP,
            "again: ld.relaxed.gpu.u32 %r0, [z]; setp.eq.u32 %p, %r0, 0; @%p bra again; FIX\nld.u32 %r1, [x];",
        ),
        (NEXT_BLOCK, "st.u32 [x], 7;\nst.release.gpu.u32 [y], 1;"),
    ]);
    let with = |fix| test.clone().with(|test| test.body = test.body.replace("FIX", fix));
    assert_says(with("").finds(FindingKind::Race), &["put a barrier between that read and (2)"]);
    assert_eq!(with("barrier.sync 0;").search().proves([READ]), [[7]].into());
}

#[test]
fn a_barrier_and_never_atomics_for_an_exchange() {
    for (other, advice, barrier) in [
        (NEXT_LANE, "put a warp or block barrier between them", "bar.warp.sync 3;"),
        (NEXT_WARP, "put a barrier between them", "barrier.sync 0;"),
        (
            NEXT_BLOCK,
            "put the cluster's barrier between them",
            "barrier.cluster.arrive; barrier.cluster.wait;",
        ),
    ] {
        let test = Test::actors(&[(FIRST, "st.u32 [x], 7; FIX"), (other, "FIX ld.u32 %r1, [x];")])
            .in_clusters_of(2);
        let racy = test.clone().with(|test| test.body = test.body.replace("FIX", ""));
        assert_eq!(racy.finds(FindingKind::Race).remedy, advice);
        follow(test, ["", advice, barrier], [READ], [7]);
    }
}

#[test]
fn a_grid_barrier_for_blocks_that_work_in_rounds() {
    // In each round a block reads the other's word or writes its own, and takes a ticket.
    let body = "xor.b64 %d0, %own, 4; round: setp.eq.u32 %q, %r3, 0; @%q st.u32 [%own], 7;
        @!%q ld.u32 %r1, [%d0];
        atom.add.u32 %r0, [%m+32], 1; bar.sync 0; FIX add.u32 %r3, %r3, 1; setp.lt.u32 %p, %r3, 2; @%p bra round;
        st.u32 [%own+8], %r1;";
    let grid =
        "@!%q bra over; red.release.gpu.add.u32 [%m+48], 1; wait: ld.acquire.gpu.u32 %r2, [%m+48];
        setp.lt.u32 %p, %r2, 2; @%p bra wait; over:";
    follow(Test::new(2, 1, body), ["", "use a grid barrier", grid], [2, 3], [7, 7]);
}

#[test]
fn one_atomic_for_a_lost_update_and_no_note_that_excuses_it() {
    let plain = "ld.u32 %r0, [%m];\nadd.u32 %r0, %r0, 1;\nst.u32 [%m], %r0;";
    let fixes = [plain, "one atomic operation, such as an add, at Device", "red.add.u32 [%m], 1;"];
    follow(Test::new(2, 1, "FIX"), fixes, [0], [2]);
    assert!(Test::new(2, 32, plain).runs(20).all(|run| run.notes.is_empty()));
}

#[test]
fn an_atomic_flag_a_hand_over_and_a_place_for_each() {
    let flag = |store, load| {
        let wait = format!("wait: {load}.u32 %r1, [x]; setp.eq.u32 %p, %r1, 0; @%p bra wait;");
        Test::actors(&[(FIRST, &format!("{store}.u32 [x], 1;")), (NEXT_BLOCK, &wait)])
    };
    assert_says(flag("st", "ld").finds(FindingKind::Race), &["make the flag atomic"]);
    assert_eq!(flag("st.release.gpu", "ld.acquire.gpu").search().proves([READ]), [[1]].into());

    let advice = "hand over with a Release and an Acquire at Device scope";
    assert_eq!(hand_over("st.u32 [x], 7;", "").finds(FindingKind::Race).remedy, advice);
    let mended = hand_over("st.u32 [x], 7; st.release.gpu.u32 [y], 1;", WAIT);
    assert_eq!(mended.search().proves([READ]), [[7]].into());

    follow(
        Test::new(2, 1, "st.u32 [FIX], %g;"),
        ["%m", "a place of its own", "%own"],
        [0, 1],
        [0, 1],
    );
}

#[test]
fn two_outcomes_name_the_read_where_they_part() {
    let test =
        Test::new(2, 1, "ld.u32 %r1, [%m+16];\natom.add.u32 %r0, [%m+8], 1;\nst.u32 [%own], %r0;");
    let record = |seed| {
        let mut machine = Machine::new(Config::default()).unwrap();
        machine.reseed(seed);
        machine.record_reads();
        (test.run_on(&mut machine, &test.module(), "test").words, machine.take_reads())
    };
    let (words, first) = record(3);
    let (_, other) = (0..20).map(record).find(|(its, _)| *its != words).unwrap();
    let finding = other.parting(&first);
    assert_eq!(finding.kind, FindingKind::Outcomes);
    assert_says(&finding, &["atom.add.u32", "with seed 3"]);
}
