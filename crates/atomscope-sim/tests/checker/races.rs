//! Racy kernels and their correct twins.

use crate::*;

/// `body` has a `FIX` in it, which `wrong` and `right` stand in for.
#[track_caller]
fn twins(test: &Test, wrong: &str, right: &str) -> Vec<u32> {
    let with = |fix| test.clone().with(|test| test.body = test.body.replace("FIX", fix));
    with(wrong).finds(FindingKind::Race);
    with(right).is_clean()
}

/// Reads the shared word of the thread whose index differs in these bits.
fn exchange(threads: u32, bits: u32) -> Test {
    let partner = format!("xor.b32 %r0, %sown, {}; ld.volatile.shared.u32 %r1, [%r0];", 4 * bits);
    Test::new(
        1,
        threads,
        &format!(
            "st.shared.u32 [%sown], 0; bar.sync 0; st.shared.u32 [%sown], %t; FIX {partner} \
             st.u32 [%own], %r1;"
        ),
    )
}

#[test]
fn a_block_needs_its_barrier() {
    assert_eq!(twins(&exchange(64, 32), "bar.warp.sync -1;", "bar.sync 0;")[1], 33);
}

#[test]
fn a_warp_needs_its_barrier_which_a_shuffle_or_a_vote_is_not() {
    for wrong in ["", "shfl.sync.idx.b32 %r2, %t, 0, 31, -1;", "vote.sync.ballot.b32 %r2, %p, -1;"]
    {
        assert_eq!(twins(&exchange(32, 1), wrong, "bar.warp.sync -1;")[4], 5);
    }
    let halves = "setp.lt.u32 %p, %t, 16; selp.b32 %r2, 0xffff, 0xffff0000, %p; bar.warp.sync %r2;";
    twins(&exchange(32, 16), halves, "bar.warp.sync -1;");
    twins(&exchange(32, 8), "", halves);
}

#[test]
fn below_sm_70_a_warp_is_ordered_and_a_block_is_not() {
    let old = |bits| {
        exchange(64, bits)
            .with(|test| (test.target, test.body) = (60, test.body.replace("FIX", "")))
    };
    assert_eq!(old(1).is_clean()[4], 5);
    old(32).finds(FindingKind::Race);
}

#[test]
fn a_write_must_follow_every_reader() {
    let body = "ld.u32 %r0, [%m]; FIX setp.eq.u32 %p, %t, 0; @%p st.u32 [%m], 1;";
    twins(&Test::new(1, 256, body), "bar.warp.sync -1;", "bar.sync 0;");
}

#[test]
fn arriving_at_a_barrier_only_publishes() {
    let test = Test::actors(&[
        (FIRST, "st.u32 [x], 1; barrier.sync 1, 64;"),
        (NEXT_WARP, "barrier.FIX 1, 64; ld.u32 %r0, [x];"),
    ]);
    twins(&test, "arrive", "sync");
    let test = Test::actors(&[
        (FIRST, "st.u32 [x], 1; barrier.arrive 1, 64;"),
        (NEXT_WARP, "FIX ld.u32 %r0, [x];"),
    ]);
    assert_eq!(twins(&test, "barrier.sync 2, 32;", "barrier.sync 1, 64;")[result(1, 0)], 1);
}

#[test]
fn a_thread_that_exits_has_arrived() {
    let test = Test::actors(&[(FIRST, "st.u32 [x], 1;"), (NEXT_WARP, "FIX ld.u32 %r0, [x];")]);
    assert_eq!(twins(&test, "", "barrier.sync 0;")[result(1, 0)], 1);
}

#[test]
fn atomics_race_outside_their_scope() {
    let add = "red.relaxed.FIX.add.u32 [%m], 1;";
    assert_eq!(twins(&Test::new(2, 64, add), "cta", "gpu")[0], 128);
    assert_eq!(twins(&Test::new(2, 64, add).in_clusters_of(2), "cta", "cluster")[0], 128);
    assert_eq!(twins(&Test::new(4, 64, add).in_clusters_of(2), "cluster", "gpu")[0], 256);
    assert_eq!(
        twins(&Test::new(1, 64, add).with(|test| test.config.devices = 2), "gpu", "sys")[0],
        128
    );
}

#[test]
fn a_plain_write_races_with_atomics_however_many_its_thread_puts_between() {
    let own = "red.add.u32 [x], 1;".repeat(20);
    let test = Test::actors(&[
        (FIRST, &format!("st.u32 [x], 1; {own} st.FIX.gpu.u32 [y], 1;")),
        (
            NEXT_BLOCK,
            "wait: ld.acquire.gpu.u32 %r0, [y]; setp.eq.u32 %p, %r0, 0; @%p bra wait; \
             red.add.u32 [x], 1;",
        ),
    ]);
    assert_eq!(twins(&test, "relaxed", "release")[0], 22);
}

#[test]
fn a_fence_pairs_with_an_atom_but_not_with_a_red() {
    let test = Test::actors(&[
        (FIRST, "st.u32 [x], 1; st.release.gpu.u32 [y], 1; st.relaxed.gpu.u32 [z], 1;"),
        (
            NEXT_BLOCK,
            "wait: ld.relaxed.gpu.u32 %r0, [z]; setp.eq.u32 %p, %r0, 0; @%p bra wait;
                      FIX [y], 1; fence.acq_rel.gpu; setp.eq.u32 %p, %r0, 1; @%p ld.u32 %r1, [x];",
        ),
    ]);
    let words = twins(&test, "red.add.u32", "atom.add.u32 %r0,");
    assert_eq!(words[result(1, 1)], words[result(1, 0)]);
}

#[test]
fn the_last_to_count_may_reset_the_counter() {
    let body = "atom.add.u32 %r0, [%m], 1; setp.eq.u32 %p, %r0, FIX; @%p st.u32 [%m], 0;";
    assert_eq!(twins(&Test::new(4, 64, body), "100", "255")[0], 0);
}

#[test]
fn a_lock_needs_both_orders_and_a_warp_that_contends_for_it_finishes() {
    let lock = |acquire: &str, release: &str| {
        let body = format!(
            "spin: atom.{acquire}.gpu.cas.b32 %r0, [%m], 0, 1; setp.ne.u32 %p, %r0, 0; @%p bra spin;
             ld.u32 %r1, [%m+4]; add.u32 %r1, %r1, 1; st.u32 [%m+4], %r1; st.{release}.gpu.u32 [%m], 0;"
        );
        Test::new(2, 48, &body)
    };
    assert_eq!(twins(&lock("FIX", "release"), "relaxed", "acquire")[..2], [0, 96]);
    twins(&lock("acquire", "FIX"), "relaxed", "release");
}

#[test]
fn a_cluster_needs_its_barrier_for_its_shared_memory() {
    let sync = "barrier.cluster.arrive; barrier.cluster.wait;";
    let body = format!(
        "st.shared.u32 [%sown], 0; {sync} st.shared.u32 [%sown], %g; FIX barrier.cluster.wait;
         xor.b32 %r0, %b, 1; mapa.shared::cluster.u32 %r0, %sown, %r0;
         ld.shared::cluster.u32 %r1, [%r0]; st.u32 [%own], %r1; {sync}"
    );
    let test = Test::new(2, 40, &body).in_clusters_of(2);
    let relaxed = "barrier.cluster.arrive.relaxed;";
    assert_eq!(twins(&test, relaxed, "barrier.cluster.arrive;")[3], 43);
    twins(
        &test,
        &format!("fence.acq_rel.cta; {relaxed}"),
        &format!("fence.acq_rel.cluster; {relaxed}"),
    );
}

#[test]
fn a_read_only_load_races_with_any_write_of_its_launch() {
    twins(&Test::new(1, 1, "st.u32 [%m], 1; ld.globalFIX.u32 %r0, [%m];"), ".nc", "");
    twins(
        &Test::new(1, 1, "ld.globalFIX.u32 %r0, [%m]; ld.u32 %r1, [%m]; st.u32 [%m], 1;"),
        ".nc",
        "",
    );
}

#[test]
fn accesses_of_different_widths_race_on_their_common_bytes() {
    let test = Test::actors(&[(FIRST, "st.u64 [x], 1;"), (NEXT_BLOCK, "ld.u8 %r0, [x+FIX];")]);
    twins(&test, "7", "8");
    let test =
        Test::actors(&[(FIRST, "st.v4.u8 [x], {1, 2, 3, 4};"), (NEXT_BLOCK, "st.u16 [x+FIX], 9;")]);
    twins(&test, "2", "4");
}

/// Adds 1 to the byte at `x` through its word.
const BYTE_ADD: &str = "ld.relaxed.gpu.u32 %r0, [x];
    again: add.u32 %r1, %r0, 1; bfi.b32 %r1, %r1, %r0, 0, 8; atom.cas.b32 %r1, [x], %r0, %r1;
    setp.ne.u32 %p, %r1, %r0; mov.u32 %r0, %r1; @%p bra again;";

#[test]
fn an_atomic_on_a_containing_word_races_only_on_its_own_byte() {
    for atomic in
        [BYTE_ADD, "red.or.b32 [x], 1;", "red.xor.b32 [x], 1; red.and.b32 [x], 0xffffff01;"]
    {
        for plain in ["st.u8 [x+FIX], 7;", "st.relaxed.cta.u8 [x+FIX], 7;"] {
            let neighbour = format!("{plain} ld.u8 %r0, [x+FIX];");
            let test = Test::actors(&[(FIRST, atomic), (NEXT_BLOCK, &neighbour)]);
            twins(&test, "0", "1");
            let test = test.with(|test| test.body = test.body.replace("FIX", "1"));
            assert_eq!(test.outcomes([0, result(1, 0)]), [[0x0701, 7]].into());
        }
    }
}

#[test]
fn a_plain_seed_and_equal_writes_are_notes() {
    let seeded = BYTE_ADD.replace("ld.relaxed.gpu", "ld").replace("[x", "[%m");
    for (body, value, reason) in [(&*seeded, 64, "seeds"), ("st.u32 [%m], 5;", 5, "same value")] {
        let test = Test::new(2, 32, body);
        assert_eq!(test.is_clean()[0], value);
        assert_says(test.runs(20).flat_map(|run| run.notes).next().unwrap(), &[reason]);
    }
    Test::new(2, 32, "st.u32 [%m], %b;").finds(FindingKind::Race);
    Test::new(2, 32, &seeded.replace("again:", "st.u32 [%own+4], %r0; again:"))
        .with(|test| test.bytes += 4)
        .finds(FindingKind::Race);
}

#[test]
fn a_plain_read_and_write_loses_updates_even_with_races_off() {
    let test = Test::new(4, 1, "ld.u32 %r0, [%m]; add.u32 %r0, %r0, 1; st.u32 [%m], %r0;");
    assert_eq!(
        test.with(|test| test.config.races = false).outcomes([0]),
        [[1], [2], [3], [4]].into()
    );
}

/// Past its first writes a launch keeps briefer records, and most blocks never run together.
#[test]
fn one_race_is_found_in_a_large_launch() {
    let counted = "and.b32 %r0, %g, 15; mad.wide.u32 %d0, %r0, 4, %m; red.add.u32 [%d0], 1;
                   setp.ge.u32 %q, %g, 16; @%q st.u32 [%own], %g; setp.eq.u32 %p, %g, 40000;";
    let run =
        |last: &str| Test::new(200, 256, &format!("{counted} {last}")).runs(1).next().unwrap();
    assert_eq!(run("").clean()[0], 3200);
    for last in [
        "@%p ld.u32 %r0, [%m+4000];",
        "@%p ld.u32 %r0, [%m];",
        "@%p red.relaxed.cta.add.u32 [%m], 1;",
    ] {
        let findings = run(last).findings;
        assert_eq!(
            findings.iter().map(|finding| finding.kind).collect::<Vec<_>>(),
            [FindingKind::Race],
            "{last}"
        );
    }
}
