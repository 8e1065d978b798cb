//! What sampling varies: the order of lanes and of blocks, and when a write lands.

use crate::search::last_block;
use crate::*;

/// The runs that the scheduler makes. The others are graphs.
fn scheduled(test: &Test, seeds: u64) -> impl Iterator<Item = Run> {
    let module = test.module();
    (0..seeds).filter(|seed| seed % 4 != 3).map(move |seed| test.run(&module, "test", seed))
}

#[test]
fn the_atomics_of_lanes_interleave_in_every_order() {
    let body = "atom.add.u32 %r0, [%m+252], 1; atom.add.u32 %r1, [%m+252], 1; \
                mad.lo.u32 %r0, %r0, 10, %r1; st.u32 [%own], %r0;";
    let test = Test::new(1, 3, body);
    let seen: BTreeSet<_> = scheduled(&test, 12_000).map(|run| run.words[..3].to_vec()).collect();
    assert_eq!(seen.len(), 90);
}

#[test]
fn lanes_that_were_parted_meet_before_they_ask_who_is_there() {
    let body = "atom.add.u32 %r0, [%m+252], 1; red.add.u32 [%m+248], %r0; activemask.b32 %r1; st.u32 [%own], %r1;";
    assert!(Test::new(1, 32, body).runs(20).all(|run| run.clean()[..32] == [u32::MAX; 32]));
}

#[test]
fn the_last_block_needs_its_fence_in_a_launch_of_any_size() {
    for blocks in [2, 300] {
        assert!(scheduled(&last_block(blocks, ""), 60).any(|run| run.result.is_err()), "{blocks}");
        assert_eq!(last_block(blocks, "membar.gl;").is_clean()[0], blocks);
    }
}

#[test]
fn a_late_block_can_start_before_an_early_one_and_a_scan_still_ends() {
    let far = "setp.eq.u32 %p, %b, 0; @%p st.u32 [%m], 1; membar.gl; setp.eq.u32 %p, %b, 199; @%p ld.u32 %r0, [%m];";
    Test::new(200, 1, far).finds(FindingKind::Race);
    let scan = "setp.eq.u32 %p, %b, 0; @%p bra go; wait: ld.acquire.gpu.u32 %r0, [%own+-4]; setp.eq.u32 %p, %r0, 0;
                @%p bra wait; go: add.u32 %r0, %r0, 1; st.release.gpu.u32 [%own], %r0;";
    for run in Test::new(70, 1, scan).with(|test| test.config.resident_blocks = 16).runs(8) {
        assert_eq!(run.notes, []);
        assert_eq!(run.clean()[69], 70);
    }
}

#[test]
fn a_wait_for_a_later_block_is_a_note_unless_the_launch_is_cooperative() {
    let body = "red.add.u32 [%m], 1; wait: ld.relaxed.gpu.u32 %r0, [%m]; setp.lt.u32 %p, %r0, 5; @%p bra wait;";
    let notes = |is_cooperative| {
        let test = Test::new(5, 1, body).with(|test| test.launch.cooperative = is_cooperative);
        test.runs(1).flat_map(|run| run.notes).collect::<Vec<_>>()
    };
    assert_says(&notes(false)[0], &["waits for a later one", "launch cooperatively"]);
    assert_eq!(notes(true), []);
}

#[test]
fn a_marked_grid_barrier_needs_a_cooperative_launch_or_one_cluster() {
    const MARK: &str = "{ .reg .pred atomscope_grid_barrier; }";
    let finding = Test::new(2, 1, MARK).finds(FindingKind::Barrier);
    assert_says(finding, &["grid barrier", "not cooperative"]);
    assert_eq!(Test::new(2, 1, MARK).search().findings.len(), 1);
    Test::new(2, 1, MARK).with(|test| test.launch.cooperative = true).is_clean();
    Test::new(2, 1, MARK).in_clusters_of(2).is_clean();
    Test::new(2, 1, &format!("setp.lt.u32 %p, %b, 2; @%p bra past; {MARK} past:")).is_clean();
}

#[test]
fn lanes_that_count_on_being_in_step_get_a_note() {
    let notes = |between| {
        let body = format!(
            "st.volatile.shared.u32 [%sown], %t; {between} xor.b32 %r0, %sown, 4; ld.volatile.shared.u32 %r1, [%r0];"
        );
        Test::new(1, 32, &body).runs(3).flat_map(|run| run.notes).collect::<Vec<_>>()
    };
    assert_says(&notes("")[0], &["need not run in step", "warp barrier"]);
    assert_eq!(notes("bar.warp.sync -1;"), []);
}

#[test]
fn a_shuffle_passes_on_what_its_source_acquired() {
    let test = |order| {
        let wait =
            format!("wait: ld.{order}.gpu.u32 %r0, [y]; setp.eq.u32 %p, %r0, 0; @%p bra wait;");
        let shuffle = "shfl.sync.idx.b32 %r0, %r0, 0, 31, 3;";
        Test::actors(&[
            (NEXT_BLOCK, "st.u32 [x], 1; st.release.gpu.u32 [y], 1;"),
            (FIRST, &format!("{wait} {shuffle}")),
            (NEXT_LANE, &format!("{shuffle} ld.u32 %r1, [x];")),
        ])
    };
    assert_eq!(test("acquire").is_clean()[result(2, 1)], 1);
    test("relaxed").finds(FindingKind::Race);
}
