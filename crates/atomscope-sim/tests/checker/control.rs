//! Divergence: where lanes meet again, and operations that they reach by different paths.

use crate::*;

const ODD: &str = "and.b32 %r0, %t, 1; setp.eq.u32 %p, %r0, 1;";

#[test]
fn lanes_meet_again_after_a_branch_a_loop_and_a_call() {
    for body in [
        "@%p bra cold; join: activemask.b32 %r1; bra end; cold: add.u32 %r2, %t, 1; bra join; end:",
        "bra test_; done: activemask.b32 %r1; bra end; step: add.u32 %r2, %r2, 1; test_: \
         setp.lt.u32 %q, %r2, %t; @%q bra step; bra done; end:",
        "@%p call f; activemask.b32 %r1;",
        "again: ld.relaxed.gpu.u32 %r2, [%m+252]; add.u32 %r3, %r2, 1; atom.cas.b32 %r3, [%m+252], %r2, %r3; \
         setp.ne.u32 %q, %r2, %r3; @%q bra again; activemask.b32 %r1;",
    ] {
        let test = Test::new(1, 32, &format!("{ODD} {body} st.u32 [%own], %r1;"));
        let test =
            test.with(|test| (test.globals, test.config.races) = (".func f() { ret; }", false));
        assert_eq!(test.is_clean()[..32], [u32::MAX; 32], "{body}");
    }
}

#[test]
fn warp_operations_meet_by_mask_across_branches_and_calls() {
    let globals = ".func (.param .b32 out) swap(.param .b32 in) { .reg .b32 %v; ld.param.b32 %v, [in]; \
                   shfl.sync.bfly.b32 %v, %v, 1, 31, -1; st.param.b32 [out], %v; ret; }";
    let body = format!(
        "{ODD} @%p bra odd; add.u32 %r1, %t, 100; shfl.sync.bfly.b32 %r1, %r1, 1, 31, -1; bra end;
         odd: {{ .param .b32 a, b; st.param.b32 [a], %t; call (b), swap, (a); ld.param.b32 %r1, [b]; }}
         end: st.u32 [%own], %r1;"
    );
    let words = Test::new(1, 32, &body).with(|test| test.globals = globals).is_clean();
    assert_eq!(words[..4], [1, 100, 3, 102]);
}

#[test]
fn a_mask_does_not_wait_for_lanes_that_exit() {
    let body =
        format!("{ODD} @!%p bra out; vote.sync.ballot.b32 %r1, %p, -1; st.u32 [%own], %r1; out:");
    assert_eq!(Test::new(1, 8, &body).is_clean()[..2], [0, 0xAA]);
}

#[test]
fn copies_of_a_barrier_are_one_barrier_and_count_together() {
    let count = "barrier.red.popc.u32 %r1, 0, %p;";
    let body = format!("{ODD} @%p bra odd; {count} bra end; odd: {count} end: st.u32 [%own], %r1;");
    assert_eq!(Test::new(1, 70, &body).is_clean(), [35; 70]);
}

#[test]
fn each_lane_takes_its_own_entry_of_a_branch_table() {
    let body = "rem.u32 %r0, %t, 3; table: .branchtargets a, b, c; brx.idx %r0, table;
                a: add.u32 %r1, %r1, 1; b: add.u32 %r1, %r1, 1; c: st.u32 [%own], %r1;";
    assert_eq!(Test::new(1, 6, body).is_clean()[..6], [2, 1, 0, 2, 1, 0]);
    Test::new(1, 6, &body.replace("%t, 3", "%t, 4")).finds(FindingKind::OutOfBounds);
}
