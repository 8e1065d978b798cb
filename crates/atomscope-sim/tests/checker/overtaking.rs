//! Executions that a search sees only if it lets an access overtake a read, or a spin go on.

use crate::axioms::Thin;
use crate::programs::{OVERTAKINGS, Program};
use crate::*;

#[test]
fn each_known_overtaking_is_found_whichever_thread_runs_first() {
    let [a, b, c] = [FIRST, NEXT_BLOCK, THIRD_BLOCK];
    for (index, text) in OVERTAKINGS.into_iter().enumerate() {
        let thin = if index + 1 == OVERTAKINGS.len() { Thin::Optional } else { Thin::Required };
        for places in [[a, b, c], [a, c, b], [b, a, c], [b, c, a], [c, a, b], [c, b, a]] {
            Program::parse(text, places).assert_searched(thin);
        }
    }
}

const FIRST_THREAD: &str =
    "st.u32 [y], 2; atom.acq_rel.sys.exch.b32 %r0, [y], 4; st.release.sys.u32 [x], 5;";

/// Searches `middle` between a load and a store that may overtake it, in either order of the threads.
fn around(middle: &str) -> [Searched; 2] {
    let code = format!("ld.u32 %r0, [x]; {middle} st.relaxed.sys.u32 [y], 8;");
    let globals = ".func (.param .b32 out) same(.param .b32 in) { .reg .b32 %v; \
                   ld.param.b32 %v, [in]; st.param.b32 [out], %v; ret; }";
    [[FIRST, NEXT_BLOCK], [NEXT_BLOCK, FIRST]].map(|[first, second]| {
        let test = Test::actors(&[(first, FIRST_THREAD), (second, &code)]);
        test.with(|test| test.globals = globals).search()
    })
}

fn has_overtaken(found: &Searched) -> bool {
    found.states.iter().any(|words| [words[result(0, 0)], words[result(1, 0)]] == [8, 5])
}

#[test]
fn a_store_overtakes_the_load_that_leaves_a_fence_out_however_the_value_gets_there() {
    let ways = [
        "mov.u32 %r1, %r0;",
        "setp.eq.u32 %q, %r0, 5; @%q mov.u32 %r1, 1;",
        ".local .b32 spill; st.local.u32 [spill], %r0; ld.local.u32 %r1, [spill];",
        ".local .b32 spill; st.local.u32 [spill], 0; setp.eq.u32 %q, %r0, 5; \
         @%q st.local.u32 [spill], 1; ld.local.u32 %r1, [spill];",
        "{ .param .b32 a, b; st.param.b32 [a], %r0; call (b), same, (a); ld.param.b32 %r1, [b]; }",
        "shfl.sync.idx.b32 %r1, %r0, 0, 31, 1;",
        "st.shared.u32 [s], %r0; ld.shared.u32 %r1, [s];",
    ];
    for way in ways {
        for found in around(&format!("{way} setp.eq.u32 %p, %r1, 0; @%p fence.acq_rel.sys;")) {
            assert!(found.coverage.exhaustive && has_overtaken(&found), "{way}");
        }
    }
    for found in around("setp.ne.u32 %p, %r0, 0; @%p fence.acq_rel.sys;") {
        assert!(found.coverage.exhaustive && !has_overtaken(&found));
    }
}

/// Two lanes of one warp run `pair`, and another block passes on what they write to `[y]` to `[x]`.
fn with_a_pair(pair: &str) -> Searched {
    let echo = "ld.acquire.gpu.u32 %r0, [y]; st.relaxed.gpu.u32 [x], %r0;";
    Test::actors(&[(FIRST, pair), (NEXT_LANE, pair), (NEXT_BLOCK, echo)]).search()
}

#[test]
fn a_lane_s_read_is_overtaken_in_another_lane() {
    let read = "setp.eq.u32 %q, %t, 0; @%q ld.relaxed.gpu.u32 %r0, [x];";
    // Lane 1 leaves a fence out by what lane 0 reads, and else follows that read.
    let fenced = "bar.warp.sync 3; shfl.sync.idx.b32 %r1, %r0, 0, 31, 3; setp.eq.u32 %p, %r1, 0; \
                  @%p fence.acq_rel.gpu; @!%q st.relaxed.gpu.u32 [y], 7;";
    assert_eq!(with_a_pair(&format!("{read} {fenced}")).proves([result(0, 0)]), [[0], [7]].into());
    // Lane 0 takes a value that is known, for one that is not.
    let swapped = "@!%q mov.u32 %r0, 7; shfl.sync.idx.b32 %r1, %r0, 1, 31, 3; \
                   @%q st.relaxed.gpu.u32 [y], %r1;";
    let found = with_a_pair(&format!("{read} {swapped}"));
    assert_eq!(found.proves([result(0, 0)]), [[0], [7]].into());
}

#[test]
fn what_cannot_be_overtaken_is_no_proof() {
    let guarded = [
        "@%p bar.sync 0;",
        "@%p bar.warp.sync 1;",
        "{ .param .b32 a, b; @%p call (b), same, (a); }",
        "@%p shfl.sync.idx.b32 %r1, %r0, 0, 31, 1;",
    ];
    for instruction in guarded {
        for found in around(&format!("setp.eq.u32 %p, %r0, 0; {instruction}")) {
            assert_says(found.coverage, &["no proof", "guards a barrier"]);
        }
    }
    let indexed = ".local .b32 two[2]; st.local.u32 [two], 0; mov.u64 %d0, two; \
                   setp.eq.u32 %p, %r0, 0; selp.b64 %d1, 4, 0, %p; add.u64 %d0, %d0, %d1; \
                   st.local.u32 [%d0], 1; ld.local.u32 %r1, [two];";
    for found in around(indexed) {
        assert_says(found.coverage, &["no proof", "its stack"]);
    }
    // With 0 the laps change nothing, and with any other value there is no end of outcomes.
    let summing = "ld.relaxed.gpu.u32 %r0, [x]; again: add.u32 %r1, %r1, %r0; \
                   ld.relaxed.gpu.u32 %r2, [z]; setp.eq.u32 %p, %r2, 0; @%p bra again; \
                   st.relaxed.gpu.u32 [y], 1;";
    let echo =
        "st.relaxed.gpu.u32 [z], 1; ld.relaxed.gpu.u32 %r0, [y]; st.relaxed.gpu.u32 [x], %r0;";
    let found = Test::actors(&[(FIRST, summing), (NEXT_BLOCK, echo)]).search();
    assert_says(found.coverage, &["no proof", "taken to change nothing"]);
}

#[test]
fn a_guard_from_memory_that_no_one_writes_costs_no_proof() {
    let body = "ld.u32 %r0, [%m+252]; setp.eq.u32 %p, %r0, 0; st.shared.u32 [%sown], %t; \
                @%p bar.sync 0; xor.b32 %r0, %sown, 4; ld.shared.u32 %r1, [%r0]; st.u32 [%own], %r1;";
    let found = Test::new(1, 40, body).search();
    assert_eq!(found.proves([0, 39]), [[1, 38]].into());
    assert_eq!((found.coverage.executions, found.coverage.abandoned), (1, 0));
}

#[test]
fn a_lap_that_only_waits_races_with_what_follows_the_wait() {
    let test = |order: &str, idle: &str| {
        let waiter = format!(
            "again: ld.acquire.gpu.u32 %r0, [x]; setp.ne.u32 %p, %r0, 0; @%p bra over; {idle} \
             bra again; over: st.{order}.gpu.u32 [y], 1;"
        );
        let other = "st.release.gpu.u32 [x], 1; again: ld.acquire.gpu.u32 %r0, [y]; \
                     setp.eq.u32 %p, %r0, 0; @%p bra again; st.u32 [z], 9;";
        Test::actors(&[(FIRST, &waiter), (NEXT_BLOCK, other)])
    };
    for idle in ["ld.u32 %r1, [z]; nanosleep.u32 %r1;", "atom.relaxed.gpu.or.b32 %r1, [z], 0;"] {
        assert_eq!(test("release", idle).search().proves([8]), [[9]].into());
        let racy = test("relaxed", idle);
        let found = racy.search();
        assert_eq!(found.findings[0].kind, FindingKind::Race);
        let mut search = Search::default();
        search.replay.clone_from(&found.findings[0].choices);
        assert_eq!(racy.search_with(search).findings, found.findings[..1]);
    }
}

#[test]
fn such_a_lap_lacks_what_the_last_one_acquires() {
    let waiter = "again: ld.acquire.gpu.u32 %r0, [x]; ld.u32 %r4, [x+4]; setp.eq.u32 %p, %r0, 0; \
                  @%p bra again; st.relaxed.gpu.u32 [y], 1;";
    let echo = "ld.relaxed.gpu.u32 %r0, [y]; st.relaxed.gpu.u32 [z], %r0;";
    let writer = "ld.relaxed.gpu.u32 %r0, [z]; setp.ne.u32 %p, %r0, 0; @%p st.u32 [x+4], 9; \
                  st.release.gpu.u32 [x], 1;";
    let found =
        Test::actors(&[(FIRST, waiter), (NEXT_BLOCK, echo), (THIRD_BLOCK, writer)]).search();
    assert_eq!(found.findings[0].kind, FindingKind::Race);
}

#[test]
fn a_relaxed_arrival_publishes_nothing_where_its_fence_is_left_out() {
    let reader = "ld.relaxed.gpu.u32 %r0, [x]; setp.eq.u32 %p, %r0, 0; @%p fence.acq_rel.cluster; \
                  barrier.cluster.arrive.relaxed;";
    let writer = "barrier.cluster.arrive; barrier.cluster.wait; st.relaxed.gpu.u32 [x], 1;";
    let body = format!(
        "setp.eq.u32 %q, %b, 0; @%q bra reader; {writer} ret; reader: {reader} \
                        @!%p trap;"
    );
    let found = Test::new(2, 1, &body.replace("[x", "[%m")).in_clusters_of(2).search();
    assert_eq!(found.findings[0].kind, FindingKind::Trap);
}
