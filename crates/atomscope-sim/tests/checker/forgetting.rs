//! What the checker drops it owns up to, and a longer history finds what that hid.

use crate::*;

fn once(test: &Test, history: u32) -> Run {
    test.clone().with(|test| test.config.history = history).runs(1).next().unwrap()
}

#[test]
fn ordinary_kernels_forget_nothing() {
    let histogram = "and.b32 %r0, %g, 7; mad.wide.u32 %d0, %r0, 4, %m; red.add.u32 [%d0], 1;";
    let broadcast =
        "setp.eq.u32 %p, %t, 0; @%p st.shared.u32 [s], 1; bar.sync 0; ld.shared.u32 %r0, [s];
                     bar.sync 0; @%p st.shared.u32 [s], 2;";
    for body in [histogram, broadcast] {
        let run = once(&Test::new(200, 256, body), 1);
        assert_eq!(run.forgot, [""; 0], "{body}");
        run.clean();
    }
}

#[test]
fn a_race_with_any_one_of_many_readers_is_found() {
    for absent in [1, 5, 17, 30] {
        let body = format!(
            "ld.u32 %r0, [%m]; setp.eq.u32 %p, %t, {absent}; @%p bra out; bar.warp.sync {};
             setp.eq.u32 %p, %t, 0; @%p st.u32 [%m], 1; ret;
             out: ld.relaxed.gpu.u32 %r1, [%m+4]; setp.eq.u32 %p, %r1, 0; @%p bra out;",
            !(1u32 << absent)
        );
        let body = body.replace("ret;", "st.relaxed.gpu.u32 [%m+4], 1; ret;");
        assert!(Test::new(1, 32, &body).runs(3).all(|run| !run.findings.is_empty()), "{absent}");
    }
}

#[test]
fn a_stale_read_after_many_writes_is_told_of_or_shown() {
    let test = Test::actors(&[
        (FIRST, "more: st.relaxed.gpu.u32 [z], %r1; add.u32 %r1, %r1, 1; setp.lt.u32 %p, %r1, 40000; @%p bra more;
                 red.add.u32 [x], 1; st.relaxed.gpu.u32 [y], 1;"),
        (NEXT_WARP, "wait: ld.relaxed.gpu.u32 %r0, [y]; setp.eq.u32 %p, %r0, 0; @%p bra wait; ld.relaxed.gpu.u32 %r1, [x];"),
    ]);
    assert_says(once(&test, 1).forgot.join("; "), &["after 32768 contended writes", "--history"]);
    let longer = test.with(|test| test.config.history = 2);
    assert!(longer.runs(12).any(|run| run.forgot.is_empty() && run.words[result(1, 1)] == 0));
}

#[test]
fn releases_at_many_places_are_told_of_or_kept_apart() {
    let releases =
        String::from_iter((0..20).map(|n| format!("st.release.gpu.u32 [z+{}], 1;", 4 * n)));
    let test = Test::actors(&[
        (FIRST, &format!("st.u32 [x], 1; {releases} st.relaxed.gpu.u32 [y], 1;")),
        (
            NEXT_WARP,
            "wait: ld.acquire.gpu.u32 %r0, [y]; setp.eq.u32 %p, %r0, 0; @%p bra wait; ld.u32 %r1, [x];",
        ),
    ]);
    assert_says(once(&test, 1).forgot.join("; "), &["past 16", "--history"]);
    let run = once(&test, 2);
    assert_eq!((run.forgot.len(), run.findings.len()), (0, 1));
}

#[test]
fn a_race_with_the_first_of_many_fills_is_found() {
    let (test, mut machine) =
        (Test::new(1, 1, "red.add.u32 [%m], 1;"), Machine::new(Config::default()).unwrap());
    let (buffer, module) =
        (machine.alloc(0, 4096).unwrap(), machine.load(0, &test.module()).unwrap());
    let [first, second] = [(); 2].map(|()| machine.create_stream(0).unwrap());
    (0..1000).for_each(|word| machine.fill(first, buffer + 4 * word, &[0], 4).unwrap());
    machine.launch(second, module, "test", &test.launch, &parameters(buffer, 0)).unwrap();
    machine.synchronize(Work::All).unwrap();
    assert_says(&machine.take_findings()[0], &["queued fill"]);
}

#[test]
fn the_checker_s_memory_has_a_limit() {
    let test = Test::new(80, 256, "mad.wide.u32 %d0, %g, 128, %m; st.u8 [%d0], 1;");
    let test =
        test.with(|test| (test.bytes, test.config.checker_memory_limit) = (80 << 15, 1 << 20));
    let error = once(&test, 1).result.unwrap_err();
    assert!(matches!(error, Error::Limit(_)));
    assert_says(error, &["the checker's records", "1048576 bytes"]);
}
