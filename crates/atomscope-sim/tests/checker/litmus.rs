//! The exact sets of outcomes of the classic shapes: all that the model allows, and no other.

use std::collections::BTreeSet;

use crate::*;

const X: usize = 0;
const Y: usize = 4;

/// Every combination of `N` bits, but for the `forbidden` ones.
fn all_but<const N: usize>(forbidden: &[[u32; N]]) -> BTreeSet<[u32; N]> {
    let all = (0..1 << N).map(|bits: u32| std::array::from_fn(|i| bits >> i & 1));
    all.filter(|outcome| !forbidden.contains(outcome)).collect()
}

/// Asserts that `weak` is the only outcome that can go missing, and does exactly if `is_forbidden`.
#[track_caller]
fn assert_weak<const N: usize>(test: &Test, words: [usize; N], weak: [u32; N], is_forbidden: bool) {
    let forbidden = if is_forbidden { &[weak][..] } else { &[] };
    assert_eq!(test.outcomes(words), all_but(forbidden), "{}", test.body);
}

fn message_passing(publish: &str, reader: At, receive: &str) -> Test {
    Test::actors(&[
        (FIRST, &format!("st.u32 [x], 1; {publish}")),
        (reader, &format!("{receive} ld.u32 %r1, [x];")),
    ])
}

#[track_caller]
fn assert_hands_over(test: &Test, does: bool) {
    assert_weak(test, [result(1, 0), result(1, 1)], [1, 0], does);
}

#[test]
fn message_passing_needs_both_scopes_to_include_both_threads() {
    let scopes = ["cta", "cluster", "gpu", "sys"];
    for (distance, reader) in
        [NEXT_WARP, NEXT_BLOCK, THIRD_BLOCK, NEXT_DEVICE].into_iter().enumerate()
    {
        for (release, acquire) in [(0, 0), (1, 1), (2, 2), (3, 3), (0, 3), (3, 0), (1, 2), (3, 2)] {
            let publish = format!("st.release.{}.u32 [y], 1;", scopes[release]);
            let receive = format!("ld.acquire.{}.u32 %r0, [y];", scopes[acquire]);
            let test = message_passing(&publish, reader, &receive).in_clusters_of(2);
            assert_hands_over(&test, release.min(acquire) >= distance);
        }
    }
}

#[test]
fn message_passing_needs_a_release_and_an_acquire() {
    let publishers = [
        ("st.release.gpu.u32 [y], 1;", true),
        ("red.release.gpu.add.u32 [y], 1;", true),
        ("fence.acq_rel.gpu; st.relaxed.gpu.u32 [y], 1;", true),
        ("fence.release.gpu; atom.exch.b32 %r0, [y], 1;", true),
        ("membar.gl; st.volatile.u32 [y], 1;", true),
        ("st.release.gpu.u32 [y], 0; st.relaxed.gpu.u32 [y], 1;", true),
        ("st.relaxed.gpu.u32 [y], 1;", false),
        ("fence.acquire.gpu; st.relaxed.gpu.u32 [y], 1;", false),
        ("fence.acq_rel.cta; st.relaxed.gpu.u32 [y], 1;", false),
        ("fence.acq_rel.gpu; st.relaxed.cta.u32 [y], 1;", false),
        ("fence.acq_rel.gpu; st.u32 [y], 1;", false),
        ("st.release.gpu.u32 [z], 1; st.relaxed.gpu.u32 [y], 1;", false),
    ];
    for (publish, releases) in publishers {
        assert_hands_over(
            &message_passing(publish, NEXT_BLOCK, "ld.acquire.gpu.u32 %r0, [y];"),
            releases,
        );
    }
    let receivers = [
        ("atom.acquire.gpu.or.b32 %r0, [y], 0;", true),
        ("atom.acquire.gpu.cas.b32 %r0, [y], 7, 8;", true),
        ("ld.relaxed.gpu.u32 %r0, [y]; fence.acq_rel.gpu;", true),
        ("ld.relaxed.gpu.u32 %r0, [y]; ld.acquire.gpu.u32 %r2, [y];", true),
        ("ld.relaxed.gpu.u32 %r0, [y];", false),
        ("ld.relaxed.gpu.u32 %r0, [y]; fence.release.gpu;", false),
        ("ld.relaxed.gpu.u32 %r0, [y]; fence.acq_rel.cta;", false),
        ("ld.relaxed.gpu.u32 %r0, [y]; ld.acquire.gpu.u32 %r2, [z];", false),
        ("ld.u32 %r0, [y]; fence.acq_rel.gpu;", false),
    ];
    for (receive, acquires) in receivers {
        assert_hands_over(
            &message_passing("st.release.gpu.u32 [y], 1;", NEXT_BLOCK, receive),
            acquires,
        );
    }
}

#[test]
fn message_passing_works_through_a_flag_of_any_width() {
    for (order, hands_over) in [("release", true), ("relaxed", false)] {
        for (publish, receive) in [
            ("st.ORDER.gpu.u8 [y], 1;", "ld.acquire.gpu.u8 %r0, [y];"),
            ("atom.ORDER.gpu.or.b32 %r0, [y], 0x10000;", "ld.acquire.gpu.u16 %r0, [y+2];"),
            ("st.ORDER.gpu.u8 [y], 1;", "ld.acquire.gpu.u32 %r0, [y];"),
            ("st.ORDER.gpu.u64 [y], 1;", "ld.acquire.gpu.u64 %d0, [y]; cvt.u32.u64 %r0, %d0;"),
        ] {
            assert_hands_over(
                &message_passing(&publish.replace("ORDER", order), NEXT_BLOCK, receive),
                hands_over,
            );
        }
    }
}

#[test]
fn a_release_sequence_runs_through_morally_strong_updates_only() {
    for (middle, continues) in [
        ("atom.relaxed.gpu.cas.b32 %r0, [y], 1, 2;", true),
        ("atom.relaxed.cta.cas.b32 %r0, [y], 1, 2;", false),
        (
            "ld.relaxed.gpu.u32 %r0, [y]; setp.eq.u32 %p, %r0, 1; @%p st.relaxed.gpu.u32 [y], 2;",
            false,
        ),
    ] {
        let test = Test::actors(&[
            (FIRST, "st.u32 [x], 1; st.release.gpu.u32 [y], 1;"),
            (NEXT_BLOCK, middle),
            (THIRD_BLOCK, "ld.acquire.gpu.u32 %r0, [y]; shr.u32 %r0, %r0, 1; ld.u32 %r1, [x];"),
        ]);
        assert_weak(&test, [result(2, 0), result(2, 1)], [1, 0], continues);
    }
}

#[test]
fn a_hand_over_in_a_block_and_then_across_the_device_is_cumulative() {
    for (order, is_cumulative) in [("acquire", true), ("relaxed", false)] {
        let test = Test::actors(&[
            (FIRST, "st.u32 [x], 1; st.release.cta.u32 [y], 1;"),
            (NEXT_WARP, &format!("ld.{order}.cta.u32 %r0, [y]; st.release.gpu.u32 [z], %r0;")),
            (NEXT_BLOCK, "ld.acquire.gpu.u32 %r0, [z]; ld.u32 %r1, [x];"),
        ]);
        assert_weak(&test, [result(2, 0), result(2, 1)], [1, 0], is_cumulative);
    }
}

const FENCES: [(&str, bool); 4] =
    [("fence.sc.gpu;", true), ("fence.sc.cta;", false), ("fence.acq_rel.gpu;", false), ("", false)];

#[test]
fn store_buffering_needs_sequentially_consistent_fences() {
    for (fence, is_enough) in FENCES {
        let side = |own, other| {
            format!("st.release.gpu.u32 [{own}], 1; {fence} ld.acquire.gpu.u32 %r0, [{other}];")
        };
        let test = Test::actors(&[(FIRST, &side("x", "y")), (NEXT_BLOCK, &side("y", "x"))]);
        assert_weak(&test, [result(0, 0), result(1, 0)], [0, 0], is_enough);
    }
}

#[test]
fn readers_of_independent_writes_agree_only_with_sequentially_consistent_fences() {
    for (fence, is_enough) in FENCES {
        let reader =
            |a, b| format!("ld.acquire.gpu.u32 %r0, [{a}]; {fence} ld.acquire.gpu.u32 %r1, [{b}];");
        let test = Test::actors(&[
            (FIRST, "st.relaxed.gpu.u32 [x], 1;"),
            (NEXT_BLOCK, "st.relaxed.gpu.u32 [y], 1;"),
            (THIRD_BLOCK, &reader("x", "y")),
            (FOURTH_BLOCK, &reader("y", "x")),
        ]);
        assert_weak(
            &test,
            [result(2, 0), result(2, 1), result(3, 0), result(3, 1)],
            [1, 0, 1, 0],
            is_enough,
        );
    }
}

#[test]
fn two_pairs_of_writes_can_each_end_with_its_first() {
    for (fence, is_enough) in FENCES {
        let side =
            |a, b| format!("st.relaxed.gpu.u32 [{a}], 0; {fence} st.relaxed.gpu.u32 [{b}], 1;");
        assert_weak(
            &Test::actors(&[(FIRST, &side("x", "y")), (NEXT_BLOCK, &side("y", "x"))]),
            [X, Y],
            [0, 0],
            is_enough,
        );
    }
}

#[test]
fn only_morally_strong_reads_are_coherent() {
    for (load, is_coherent) in [("ld.relaxed.gpu", true), ("ld.relaxed.cta", false), ("ld", false)]
    {
        let reads = format!("{load}.u32 %r0, [x]; {load}.u32 %r1, [x];");
        let test = Test::actors(&[(FIRST, "st.relaxed.gpu.u32 [x], 1;"), (NEXT_BLOCK, &reads)]);
        assert_weak(&test, [result(1, 0), result(1, 1)], [1, 0], is_coherent);
    }
}

#[test]
fn atomics_lose_an_update_only_outside_their_scope() {
    for (scope, sums) in [("gpu", &[[2]][..]), ("cta", &[[1], [2]])] {
        let add = format!("red.relaxed.{scope}.add.u32 [x], 1;");
        let outcomes = Test::actors(&[(FIRST, &add), (NEXT_BLOCK, &add)]).outcomes([X]);
        assert_eq!(outcomes, sums.iter().copied().collect());
    }
}

#[test]
fn only_a_plain_vector_tears() {
    let pair = |write: &str, read: &str| {
        // The byte makes the checker keep its records of this page by the byte.
        let test = Test::actors(&[(FIRST, &format!("st.u8 [z], 1; {write}")), (NEXT_BLOCK, read)]);
        test.outcomes([result(1, 0), result(1, 1)])
    };
    let whole = pair(
        "st.relaxed.gpu.u64 [x], 0x100000001;",
        "ld.relaxed.gpu.u64 %d0, [x]; mov.b64 {%r0, %r1}, %d0;",
    );
    assert_eq!(whole, all_but(&[[0, 1], [1, 0]]));
    let vector =
        pair("st.relaxed.gpu.v2.u32 [x], {1, 1};", "ld.relaxed.gpu.v2.u32 {%r0, %r1}, [x];");
    assert_eq!(vector, whole);
    assert_eq!(pair("st.v2.u32 [x], {1, 1};", "ld.v2.u32 {%r0, %r1}, [x];"), all_but(&[]));
}

#[test]
fn with_races_off_no_read_is_stale() {
    let test = message_passing("st.u32 [y], 1;", NEXT_BLOCK, "ld.u32 %r0, [y];")
        .with(|test| test.config.races = false);
    assert_hands_over(&test, true);
    test.is_clean();
}
