//! The exhaustive search: what it proves, what it finds, and when it says that it is no proof.

use crate::*;

impl Searched {
    /// Asserts a proof with no finding, and returns what these words end with.
    #[track_caller]
    pub(crate) fn proves<const N: usize>(&self, words: [usize; N]) -> BTreeSet<[u32; N]> {
        assert!(self.findings.is_empty(), "{}", self.findings[0]);
        assert!(self.coverage.exhaustive, "{}", self.coverage);
        self.states.iter().map(|state| words.map(|word| state[word])).collect()
    }

    #[track_caller]
    fn finds(&self, kind: FindingKind) -> &Finding {
        self.findings
            .iter()
            .find(|finding| finding.kind == kind)
            .unwrap_or_else(|| panic!("{self:?}"))
    }
}

/// Adds 1 to word 1 under the lock in word 0, and backs off for longer after each try.
fn lock(blocks: u32, threads: u32, take: &str, give: &str) -> Test {
    let body = format!(
        "spin: {take} setp.eq.u32 %p, %r0, 0; @%p bra held; add.u32 %r2, %r2, 1; nanosleep.u32 %r2; \
         bra spin; held: ld.u32 %r1, [%m+4]; add.u32 %r1, %r1, 1; st.u32 [%m+4], %r1; {give}"
    );
    Test::new(blocks, threads, &body)
}

const TAKE: &str = "atom.acquire.gpu.cas.b32 %r0, [%m], 0, 1;";
const GIVE: &str = "st.release.gpu.u32 [%m], 0;";

#[test]
fn a_lock_is_proved_in_each_order_of_its_threads() {
    for take in [TAKE, "atom.acquire.gpu.exch.b32 %r0, [%m], 1;"] {
        let found = lock(2, 2, take, GIVE).search();
        assert_eq!(found.proves([0, 1]), [[0, 4]].into());
        assert_eq!(found.coverage.executions, 24);
    }
}

#[test]
fn a_broken_lock_races_or_hangs() {
    lock(2, 1, &TAKE.replace("acquire", "relaxed"), GIVE).search().finds(FindingKind::Race);
    lock(2, 1, TAKE, &GIVE.replace("gpu", "cta")).search().finds(FindingKind::Race);
    let keeps = format!("setp.eq.u32 %p, %r1, %g; @%p ret; {GIVE}");
    lock(1, 3, TAKE, &keeps).search().finds(FindingKind::Deadlock);
}

#[test]
fn a_spin_hangs_whatever_its_thread_read_just_before_it() {
    let waiter = "atom.exch.b32 %r0, [y], 1; again: ld.relaxed.gpu.u32 %r1, [x];
                  setp.eq.u32 %p, %r1, 0; @%p bra again;";
    let sometimes = "ld.relaxed.gpu.u32 %r0, [y]; st.relaxed.gpu.u32 [x], %r0;";
    Test::actors(&[(FIRST, waiter), (NEXT_BLOCK, sometimes)]).search().finds(FindingKind::Deadlock);
}

#[test]
fn barriers_and_sums_that_commute_take_one_run() {
    let body =
        "st.shared.u32 [%sown], %t; bar.sync 0; xor.b32 %r0, %sown, 132; ld.shared.u32 %r1, [%r0];
                bar.sync 0; st.shared.u32 [%sown], %r1; bar.warp.sync -1; xor.b32 %r0, %sown, 4;
                ld.shared.u32 %r1, [%r0]; atom.add.u32 %r2, [%m], %r1;";
    let found = Test::new(20, 64, body).search();
    assert_eq!(found.proves([0]), [[20 * 63 * 32]].into());
    assert_eq!((found.coverage.executions, found.coverage.abandoned), (1, 0));
}

#[test]
fn sums_that_are_read_in_between_are_put_in_every_order() {
    let test = Test::actors(&[
        (FIRST, "red.add.u32 [x], 1;"),
        (NEXT_LANE, "red.add.u32 [x], 2;"),
        (NEXT_BLOCK, "ld.relaxed.gpu.u32 %r0, [x];"),
    ]);
    assert_eq!(test.search().proves([result(2, 0)]), [[0], [1], [2], [3]].into());
}

#[test]
fn three_lanes_with_two_tickets_each_have_ninety_executions() {
    let body = "atom.add.u32 %r0, [%m+252], 1; atom.add.u32 %r1, [%m+252], 1; \
                mad.lo.u32 %r0, %r0, 10, %r1; st.u32 [%own], %r0;";
    let test = Test::new(1, 3, body);
    let found = test.search();
    assert_eq!((found.proves([0, 1, 2]).len(), found.coverage.executions), (90, 90));
}

#[test]
fn a_block_does_not_go_on_with_its_last_ticket_while_it_waits_for_the_next() {
    let body = "again: setp.eq.u32 %q, %t, 0; @!%q bra taken; atom.add.u32 %r0, [%m], 1;
                st.shared.u32 [s], %r0; taken: bar.sync 0; ld.shared.u32 %r1, [s]; bar.sync 0;
                setp.ge.u32 %p, %r1, 2; @%p ret;
                mad.wide.u32 %d0, %r1, 4, %m; @%q st.u32 [%d0+4], %b; bra again;";
    let mut search = Search::default();
    search.step_limit = 1_000_000;
    let found = Test::new(2, 2, body).search_with(search);
    assert_eq!(found.proves([0, 1, 2]), [[4, 0, 0], [4, 0, 1], [4, 1, 0], [4, 1, 1]].into());
}

/// Each of two threads reads one cell into `%r0`, and then runs `rest` to write 1 to `[OTHER]`.
fn load_buffering(rest: &str) -> Test {
    let side =
        |own, other| format!("ld.relaxed.gpu.u32 %r0, [{own}]; {}", rest.replace("OTHER", other));
    let globals = ".func (.param .b32 out) same(.param .b32 in) { .reg .b32 %v; ld.param.b32 %v, [in]; \
                   st.param.b32 [out], %v; ret; }";
    Test::actors(&[(FIRST, &side("x", "y")), (NEXT_BLOCK, &side("y", "x"))])
        .with(|test| test.globals = globals)
}

#[test]
fn a_read_takes_a_later_write_unless_that_depends_on_it() {
    let uses = [
        "add.u32 %r1, %r0, 0;",
        ".local .b32 spill; st.local.u32 [spill], %r0; ld.local.u32 %r1, [spill];",
        "{ .param .b32 a, b; st.param.b32 [a], %r0; call (b), same, (a); ld.param.b32 %r1, [b]; }",
        "shfl.sync.idx.b32 %r1, %r0, 0, 31, 1;",
        "st.shared.u32 [s], %r0; bar.sync 0; ld.shared.u32 %r1, [s];",
    ];
    for usage in uses {
        for (value, outcomes) in [("1", 4), ("%r2", 3)] {
            let rest = format!("{usage} or.b32 %r2, %r1, 1; st.relaxed.gpu.u32 [OTHER], {value};");
            let found = load_buffering(&rest).search().proves([result(0, 1), result(1, 1)]);
            assert_eq!((found.len(), found.contains(&[1, 1])), (outcomes, outcomes == 4), "{rest}");
        }
    }
    let fenced = load_buffering("fence.acq_rel.gpu; st.relaxed.gpu.u32 [OTHER], 1;");
    assert!(!fenced.search().proves([result(0, 0), result(1, 0)]).contains(&[1, 1]));
    let free = load_buffering("st.relaxed.gpu.u32 [OTHER], 1;");
    assert!(free.outcomes([result(0, 0), result(1, 0)]).contains(&[1, 1]), "sampling shows it too");
}

/// The last block to take a ticket checks the total.
pub(crate) fn last_block(blocks: u32, fence: &str) -> Test {
    let body = format!(
        "atom.add.u32 %r3, [%m], 1; {fence} atom.add.u32 %r0, [%m+4], 1; setp.ne.u32 %p, %r0, {}; @%p ret;
         {fence} atom.add.u32 %r1, [%m], 0; setp.ne.u32 %p, %r1, {blocks}; @%p trap;",
        blocks - 1
    );
    Test::new(blocks, 1, &body)
}

#[test]
fn the_last_block_needs_its_fence_and_the_failure_replays() {
    assert_eq!(last_block(3, "membar.gl;").search().proves([0, 1]), [[3, 3]].into());
    let test = last_block(2, "");
    let trap = test.search().finds(FindingKind::Trap).clone();
    let mut search = Search::default();
    search.replay.clone_from(&trap.choices);
    let again = test.search_with(search.clone());
    assert_eq!((&again.findings[..], again.coverage.executions), (&[trap][..], 1));
    assert!(!again.coverage.exhaustive);

    search.replay = Some("999:1".into());
    let mut machine = Machine::new(Config::default()).unwrap();
    machine.start_search(search).unwrap();
    let refusal = test.run_on(&mut machine, &test.module(), "test").result.unwrap_err();
    assert_says(refusal, &["not those of an execution"]);
}

#[test]
fn narrow_atomics_on_one_word_lose_nothing() {
    let add = |shift| {
        format!(
        "ld.relaxed.gpu.u32 %r0, [x]; again: add.u32 %r1, %r0, {}; atom.cas.b32 %r1, [x], %r0, %r1;
         setp.ne.u32 %p, %r1, %r0; mov.u32 %r0, %r1; @%p bra again;", 1 << shift)
    };
    let test =
        Test::actors(&[(FIRST, &add(0)), (NEXT_LANE, &add(8)), (NEXT_BLOCK, "st.u8 [x+3], 7;")]);
    assert_eq!(test.search().proves([0]), [[0x0700_0101]].into());
}

#[test]
fn what_is_no_proof_says_why() {
    let doubt = |test: Test, steps, words| {
        let mut search = Search::default();
        search.step_limit = steps;
        let coverage = test.search_with(search).coverage;
        assert!(!coverage.exhaustive, "{words}");
        assert_says(coverage, &["no proof", words]);
    };
    doubt(lock(2, 2, TAKE, GIVE), 5000, "limit of 5000 steps");
    doubt(Test::new(1, 1, "again: red.add.u32 [%m], 1; bra again;"), 100_000, "limit");
    doubt(Test::new(1, 2, "activemask.b32 %r0; st.u32 [%own], %r0;"), 5000, "`activemask`");
    doubt(Test::new(1, 1, "mov.u32 %r0, %clock; st.u32 [%m], %r0;"), 5000, "clock");
    doubt(Test::new(1, 128, "barrier.sync 1, 64;"), 50_000, "which warps meet");
}

#[test]
fn faults_of_barriers_and_of_unwritten_memory_are_found() {
    let split =
        "setp.eq.u32 %p, %t, 0; @%p barrier.sync 1; setp.eq.u32 %p, %t, 32; @%p barrier.sync 2;";
    Test::new(1, 33, split).search().finds(FindingKind::Deadlock);
    let unwritten = "ld.shared.u32 %r0, [%sown]; st.u32 [%own], %r0;";
    Test::new(1, 1, unwritten).search().finds(FindingKind::Uninitialized);
    Test::new(1, 1, "st.u32 [%m+256], 1;").search().finds(FindingKind::OutOfBounds);
}

#[test]
fn a_cluster_s_barrier_orders_what_it_releases() {
    let test = |arrive| {
        let body = format!(
            "st.u32 [%own], 1; {arrive} barrier.cluster.wait; xor.b64 %d0, %own, 4; ld.u32 %r0, [%d0]; \
             st.u32 [%own+8], %r0;"
        );
        Test::new(2, 1, &body).in_clusters_of(2).search()
    };
    for arrive in
        ["barrier.cluster.arrive;", "fence.acq_rel.cluster; barrier.cluster.arrive.relaxed;"]
    {
        assert_eq!(test(arrive).proves([2, 3]), [[1, 1]].into());
    }
    test("barrier.cluster.arrive.relaxed;").finds(FindingKind::Race);
}

#[test]
fn a_large_launch_with_only_barriers_is_proved_by_one_run() {
    let test = |barrier| {
        Test::new(
            400,
            256,
            &format!(
                "st.shared.u32 [%sown], %t; {barrier} xor.b32 %r0, %sown, 128; ld.shared.u32 %r1, [%r0]; st.u32 [%own], %r1;"
            ),
        )
    };
    let found = test("bar.sync 0;").search();
    assert_eq!((found.proves([0, 102_399]), found.coverage.executions), ([[32, 223]].into(), 1));
    let racy = test("").search();
    racy.finds(FindingKind::Race);
    assert!(!racy.coverage.exhaustive);
}
