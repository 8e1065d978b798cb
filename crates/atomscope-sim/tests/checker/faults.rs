//! The findings other than races, and the limits.

use FindingKind::{Barrier, Deadlock, Misaligned, OutOfBounds, StackAtomic, Trap, Uninitialized};

use crate::*;

#[track_caller]
fn assert_ends(test: &Test, kind: FindingKind, words: &[&str]) {
    for run in test.runs(5) {
        let Err(Error::Fault(finding)) = run.result else {
            panic!("{:?} from {}", run.result, test.body)
        };
        assert_eq!(finding.kind, kind, "{finding}");
        assert_eq!(run.findings.last(), Some(&*finding));
        assert_says(finding, words);
    }
}

#[test]
fn bad_addresses_end_the_launch() {
    let cases: [(&str, FindingKind, &[&str]); 12] = [
        (
            "ld.u32 %r0, [%own+4];",
            OutOfBounds,
            &["offset 256 of the buffer, which has 256 bytes", "thread 63"],
        ),
        ("st.u8 [%m+-1], 0;", OutOfBounds, &["offset -1 of the buffer"]),
        ("mov.u64 %d0, 0; red.add.u32 [%d0], 1;", OutOfBounds, &["null"]),
        ("st.shared.u32 [s+1024], 0;", OutOfBounds, &["offset 1024 of the shared variable `s`"]),
        ("ld.shared.u32 %r0, [%m];", OutOfBounds, &[]),
        ("cvta.shared.u64 %d0, s; ld.global.u32 %r0, [%d0];", OutOfBounds, &["state space"]),
        ("{ .local .b32 a[2]; st.local.u32 [a+8], 0; }", OutOfBounds, &["the thread's stack"]),
        ("cvta.const.u64 %d0, c; st.u32 [%d0], 0;", OutOfBounds, &["constant memory"]),
        ("ld.const.u32 %r0, [c+4];", OutOfBounds, &["the constant `c`"]),
        (
            "mapa.shared::cluster.u32 %r0, %sown, 1; st.shared::cluster.u32 [%r0], 0;",
            OutOfBounds,
            &["no block"],
        ),
        ("ld.u32 %r0, [%m+2];", Misaligned, &["not a multiple of 4"]),
        ("ld.shared.v4.u32 {%r0, %r1, %r2, %r3}, [s+8];", Misaligned, &["16 bytes"]),
    ];
    for (body, kind, words) in cases {
        assert_ends(
            &Test::new(1, 64, body).with(|test| test.globals = ".const .u32 c;"),
            kind,
            words,
        );
    }
}

#[test]
fn only_an_atomic_on_the_last_bytes_may_reach_past_them() {
    let on_five_bytes = |body| Test::new(1, 1, body).with(|test| test.bytes = 5);
    on_five_bytes(
        "ld.relaxed.gpu.u32 %r0, [%m+4]; atom.cas.b32 %r0, [%m+4], 0, 9; red.or.b32 [%m+4], 0xff;",
    )
    .is_clean();
    for body in [
        "ld.u32 %r0, [%m+4];",
        "red.add.u32 [%m+4], 1;",
        "red.or.b32 [%m+4], 0x100;",
        "red.or.b32 [%m+8], 1;",
    ] {
        assert_ends(&on_five_bytes(body), OutOfBounds, &["which has 5 bytes"]);
    }
}

#[test]
fn a_blocks_shared_memory_ends_with_it() {
    let write = "barrier.cluster.arrive; barrier.cluster.wait; mapa.shared::cluster.u32 %r0, %sown, 1; st.shared::cluster.u32 [%r0], 0;";
    assert_ends(&Test::actors(&[(FIRST, write)]).in_clusters_of(2), OutOfBounds, &["has exited"]);
}

#[test]
fn unwritten_shared_memory_is_a_finding_only_where_it_matters() {
    let read = |then: &str| {
        let body = format!(
            "setp.lt.u32 %q, %t, 31; @%q st.shared.u32 [%sown], 0; ld.shared.u32 %r0, \
             [%sown];\n{then}"
        );
        Test::new(1, 32, &body)
    };
    for (then, effect) in [
        ("add.u32 %r0, %r0, 1; st.u32 [%own], %r0;", "reaches global memory"),
        ("setp.eq.u32 %p, %r0, 0; @%p bra end; end:", "decides a branch"),
        (
            "and.b32 %r0, %r0, 4; mad.wide.u32 %d0, %r0, 1, %m; ld.u32 %r1, [%d0];",
            "is used as an address",
        ),
        (
            "shfl.sync.idx.b32 %r0, %r0, 31, 31, -1; @%q st.u32 [%own], %r0;",
            "reaches global memory",
        ),
        (
            "st.shared.u32 [%sown+512], %r0; red.shared.add.u32 [%sown+512], 1; ld.shared.u32 \
             %r1, [%sown+512]; st.u32 [%own], %r1;",
            "global",
        ),
    ] {
        assert_says(read(then).finds(Uninitialized), &[effect, "ld.shared.u32"]);
    }
    for then in [
        "@%q st.u32 [%own], %r0;",
        "selp.b32 %r0, %r0, 0, %q; st.u32 [%own], %r0;",
        "@!%q mov.u32 %r0, 1; st.u32 [%own], %r0;",
        "setp.eq.u32 %p, %r0, 0; and.pred %p, %p, %q; @%p bra end; end:",
        "shfl.sync.idx.b32 %r0, %r0, 0, 31, -1; st.u32 [%own], %r0;",
    ] {
        read(then).is_clean();
    }
}

#[test]
fn an_atomic_on_the_stack_is_reported_and_done() {
    let test = Test::new(
        1,
        2,
        "{ .local .b32 a; cvta.local.u64 %d0, a; } st.u32 [%d0], 4; red.add.u32 [%d0], 1; ld.u32 \
         %r0, [%d0]; st.u32 [%own], %r0;",
    );
    test.finds(StackAtomic);
    assert_eq!(test.runs(1).next().unwrap().words[..2], [5, 5]);
}

#[test]
fn barriers_that_cannot_work_end_the_launch() {
    let cases: [(&str, FindingKind, &str); 9] = [
        ("mov.u32 %r0, 16; barrier.sync %r0;", Barrier, "no barrier 16"),
        ("mov.u32 %r0, 48; barrier.sync 0, %r0;", Barrier, "multiple of 32"),
        ("barrier.sync 0, 128;", Barrier, "from 32 to 96"),
        ("@%q barrier.sync 0, 64; @!%q barrier.sync 0;", Barrier, "in another warp"),
        ("@%q barrier.arrive 1, 64; @%q barrier.arrive 1, 64;", Barrier, "again"),
        ("barrier.cluster.wait;", Barrier, "has not arrived"),
        ("@%q barrier.sync 0; @!%q barrier.sync 1;", Deadlock, "32 threads wait at barrier 0"),
        ("@%q barrier.sync 3, 64;", Deadlock, "barrier 3 for 64 threads"),
        (
            "setp.eq.u32 %p, %t, 0; @%p bar.warp.sync 3; barrier.sync 0;",
            Deadlock,
            "1 thread waits for the rest of a mask",
        ),
    ];
    for (body, kind, words) in cases {
        assert_ends(&Test::new(1, 96, &format!("setp.lt.u32 %q, %t, 32; {body}")), kind, &[words]);
    }
}

#[test]
fn only_an_aligned_barrier_minds_being_copied() {
    let copied = |barrier: &str| {
        Test::new(
            1,
            32,
            &format!("setp.lt.u32 %p, %t, 7; @%p bra other;\n{barrier} ret; other:\n{barrier}"),
        )
    };
    copied("barrier.sync 0;").is_clean();
    assert_says(copied("bar.sync 0;").finds(Barrier), &["use `barrier.sync`"]);
    assert_says(
        Test::new(1, 32, "vote.sync.any.pred %p, %q, 0xffff;").finds(Barrier),
        &["leaves it out"],
    );
}

const POLL: &str = "ld.relaxed.gpu.u32 %r0, [%m]; setp.eq.u32 %p, %r0, 0;";

#[test]
fn a_spin_that_nothing_can_end_is_a_deadlock() {
    for body in [
        "spin: bra spin;".into(),
        format!("spin: {POLL} @%p bra spin;"),
        format!(
            "spin: add.u32 %r1, %r1, 1; nanosleep.u32 %r1; {POLL} @%p bra spin; st.u32 [%own], %r1;"
        ),
        format!("spin: {POLL} barrier.sync 0; @%p bra spin;"),
        format!(
            "spin: mov.u32 %r1, 100; pause: sub.u32 %r1, %r1, 1; setp.ne.u32 %q, %r1, 0; @%q bra \
             pause; {POLL} @%p bra spin;"
        ),
        "spin: atom.exch.b32 %r0, [%m], 1; setp.ne.u32 %p, %r0, 0; @%p bra spin;".into(),
    ] {
        assert_ends(&Test::new(2, 40, &body), Deadlock, &["spin"]);
    }
}

#[test]
fn a_spin_that_counts_its_tries_to_back_off_is_a_deadlock_too() {
    let body = ".reg .b32 %nap, %none; st.u32 [%m], 1; spin: add.u32 %r2, %r2, 1; and.b32 %nap, %r2, 255; nanosleep.u32 %nap;
                mov.u32 %none, 0; atom.cas.b32 %r0, [%m], %none, 1; setp.ne.u32 %p, %r0, 0; @%p bra spin;";
    Test::new(1, 1, body).with(|test| test.config.step_limit = 1_000_000).finds(Deadlock);
}

#[test]
fn a_long_wait_that_ends_is_no_deadlock() {
    let wait = format!("spin: {POLL} @%p bra spin;");
    for delay in [
        "work: add.u32 %r1, %r1, 1; setp.lt.u32 %p, %r1, 30000; @%p bra work;",
        "work: mov.u64 %d0, %clock64; setp.lt.u64 %p, %d0, 1000000; @%p bra work;",
        "work: ld.relaxed.gpu.u32 %r0, [y]; add.u32 %r1, %r1, 1; setp.lt.u32 %p, %r1, 3000; @%p \
         bra work;",
    ] {
        for other in [NEXT_LANE, NEXT_BLOCK] {
            let test = Test::actors(&[
                (FIRST, &wait),
                (other, &format!("{delay} st.relaxed.gpu.u32 [x], 1;")),
            ]);
            test.runs(2).for_each(|run| assert_eq!(run.clean()[0], 1));
        }
    }
}

#[test]
fn blocks_that_wait_for_each_other_must_be_resident() {
    let body = "red.add.u32 [%m], 1; spin: ld.relaxed.gpu.u32 %r0, [%m]; setp.lt.u32 %p, %r0, 100; @%p bra spin;";
    let test = Test::new(100, 1, body);
    assert_eq!(test.is_clean()[0], 100);
    assert_ends(
        &test.with(|test| test.config.resident_blocks = 60),
        Deadlock,
        &["40 blocks cannot start"],
    );
}

#[test]
fn below_sm_70_a_lock_within_a_warp_hangs() {
    let body = "spin: atom.cas.b32 %r0, [%m], 0, 1; setp.ne.u32 %p, %r0, 0; @%p bra spin; atom.exch.b32 %r0, [%m], 0;";
    Test::new(1, 2, body).is_clean();
    assert_ends(
        &Test::new(1, 2, body).with(|test| test.target = 60),
        Deadlock,
        &["build for sm_70"],
    );
}

#[test]
fn a_trap_names_its_thread() {
    assert_ends(
        &Test::new(3, 64, "setp.eq.u32 %p, %g, 133; @%p trap;"),
        Trap,
        &["thread 5 of block 2 in `test`"],
    );
}

#[test]
fn a_kernel_past_a_limit_gets_the_cause_and_the_line() {
    let endless = Test::new(1, 1, "spin: red.add.u32 [%m], 1; bra spin;")
        .with(|test| test.config.step_limit = 10_000);
    let recursive = |globals| Test::new(1, 1, "call f;").with(|test| test.globals = globals);
    for (test, words) in [
        (endless, ["limit of 10000 steps", "PTX line 12"]),
        (recursive(".func f() { call f; ret; }"), ["calls nest deeper", "PTX line 5"]),
        (
            recursive(".func f() { .local .b8 a[9000]; st.local.u8 [a], 0; call f; ret; }"),
            ["local memory", "PTX line 5"],
        ),
    ] {
        let Err(Error::Limit(text)) = test.runs(1).next().unwrap().result else {
            panic!("{words:?}")
        };
        assert_says(text, &words);
    }
}
