//! Whole warps have quicker ways through memory and the checker, which must miss nothing.

use crate::*;

fn unchecked(test: Test) -> Test {
    test.with(|test| test.config.races = false)
}

#[test]
fn a_write_races_with_the_one_lane_of_a_warp_that_read_its_element() {
    for (ty, register, size) in [("u32", "%r0", 4), ("u64", "%d1", 8)] {
        for (byte, reader) in [(1, 0), (size * 21 + 3, 21), (size * 32 - 1, 31)] {
            // Every warp of block 0 reads twice. The last block starts when that has ended.
            let read = format!("ld.{ty} {register}, [%d0];");
            let body = format!(
                "mad.wide.u32 %d0, %t, {size}, %m; setp.eq.u32 %p, %b, 0; @%p {read} @%p {read}
                 setp.eq.u32 %p, %g, 1500; @%p st.u8 [%m+{byte}], 1;"
            );
            for run in Test::new(47, 32, &body).runs(2) {
                let read = &run.findings[0].places[0];
                assert_eq!(read.action, "plain load");
                assert_eq!(read.thread.unwrap().thread, [reader, 0, 0]);
            }
        }
    }
}

#[test]
fn a_second_warp_s_read_does_not_hide_the_first_one_s() {
    let body = "and.b32 %r1, %t, 31; mad.wide.u32 %d0, %r1, 4, %m; ld.u32 %r0, [%d0];
        bar.warp.sync -1; setp.eq.u32 %p, %t, 40; @%p st.u32 [%d0], 1;";
    for run in Test::new(1, 64, body).runs(20) {
        assert_eq!(run.findings[0].kind, FindingKind::Race);
    }
    Test::new(1, 64, &body.replace("bar.warp.sync -1", "bar.sync 0")).is_clean();
}

#[test]
fn a_fill_races_with_a_warp_s_read_on_another_stream() {
    for is_ordered in [false, true] {
        let mut machine = Machine::new(Config::default()).unwrap();
        let (test, buffer) =
            (Test::new(1, 32, "ld.u32 %r0, [%own];"), machine.alloc(0, 256).unwrap());
        let module = machine.load(0, &test.module()).unwrap();
        let streams = [0, 0].map(|device| machine.create_stream(device).unwrap());
        machine.launch(streams[0], module, "test", &test.launch, &parameters(buffer, 0)).unwrap();
        machine.run(u64::MAX).unwrap();
        machine.fill(streams[usize::from(!is_ordered)], buffer + 100, &[1], 1).unwrap();
        machine.synchronize(Work::All).unwrap();
        assert_eq!(machine.take_findings().is_empty(), is_ordered);
    }
}

#[test]
fn counting_still_races_with_a_plain_access_after_very_many_updates() {
    for access in ["ld.u32 %r0, [%m+4];", "st.u32 [%m+4], 0;", "red.cta.add.u32 [%m+4], 1;"] {
        // Word 64 uses up the full histories, and then one block strays before the others count.
        let body = format!(
            "setp.eq.u32 %p, %g, {}; @%p {access} red.add.u32 [%m+256], 1;
             setp.ge.u32 %p, %b, 170; @%p red.add.u32 [%m+4], 1;",
            150 * 256
        );
        let run = Test::new(200, 256, &body).runs(1).next().unwrap();
        assert_eq!((run.findings[0].kind, run.words[64]), (FindingKind::Race, 200 * 256));
    }
}

#[test]
fn one_odd_lane_is_a_fault_with_no_checks_too() {
    let accesses = ["ld.u32 %r0, [%own];", "st.u32 [%own], 1;", "red.add.u32 [%own], 1;"];
    for (step, kind) in [(2, FindingKind::Misaligned), (256, FindingKind::OutOfBounds)] {
        for access in accesses {
            let body = format!("setp.eq.u32 %p, %t, 9; @%p add.u64 %own, %own, {step}; {access}");
            let finding = unchecked(Test::new(1, 32, &body)).finds(kind);
            assert_eq!(finding.places[0].thread.unwrap().thread, [9, 0, 0]);
        }
    }
    let body = "setp.ne.u32 %p, %t, 9; @%p st.shared.u32 [%sown], 1; bar.sync 0;
        ld.shared.u32 %r0, [%sown]; st.u32 [%own], %r0;";
    unchecked(Test::new(1, 32, body)).finds(FindingKind::Uninitialized);
}

#[test]
fn each_lane_acts_once_when_a_warp_points_into_two_spaces() {
    for update in
        ["red.add.s32 [%d0], -3;", "atom.add.s32 %r0, [%d0], -3;", "red.min.s32 [%d0], -3;"]
    {
        let body = format!(
            "st.shared.u32 [%sown], 0; cvt.u64.u32 %d0, %sown; cvta.shared.u64 %d0, %d0;
             setp.lt.u32 %p, %t, 20; @%p mov.u64 %d0, %own; {update}
             ld.s32 %d1, [%d0]; shr.u64 %d1, %d1, 1; st.u32 [%own+128], %d1;"
        );
        let words = unchecked(Test::new(1, 32, &body)).is_clean();
        assert_eq!(words[32..], [-2i32 as u32; 32]);
    }
}

#[test]
fn a_grid_barrier_orders_what_comes_before_it_and_no_more() {
    let barrier = |goal: u32| {
        format!(
            "bar.sync 0; setp.ne.u32 %q, %t, 0; @%q bra past{goal}; red.release.gpu.add.u32 [%m], 1;
             wait{goal}: ld.acquire.gpu.u32 %r0, [%m]; setp.lt.u32 %p, %r0, {goal}; @%p bra wait{goal};
             past{goal}: bar.sync 0;"
        )
    };
    let (write, read) = (
        "st.u32 [%own+4], %g;",
        "xor.b32 %r1, %g, 80; mad.wide.u32 %d0, %r1, 4, %m; ld.u32 %r1, [%d0+4];",
    );
    let test = |steps: &[&str]| {
        Test::new(32, 16, &steps.concat())
            .with(|test| (test.launch.cooperative, test.bytes) = (true, 4096))
    };
    let [first, second, third] = [32, 64, 96].map(barrier);
    test(&[write, &first, read, &second, write, &third, read]).is_clean();
    test(&[write, &first, read, &second, write, read, &third]).finds(FindingKind::Race);
}
