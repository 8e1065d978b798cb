//! The suite of `atomscope parity`, and proof that it can fail.

use atomscope_kernel::Place;
use atomscope_parity::{Column, Mismatch, Report, Suite, Verdict};
use atomscope_testkit::{cuda, needs};

fn on_sim(suite: Suite) -> Report {
    suite.on(Place::Sim).run(|_, _| {}).unwrap()
}

#[track_caller]
fn assert_agrees(report: &Report, least_cases: usize) {
    let shown: Vec<_> = report.mismatches.iter().take(5).map(Mismatch::to_string).collect();
    assert!(shown.is_empty(), "{} mismatches:\n{}", report.mismatches.len(), shown.join("\n"));
    assert!(report.cases >= least_cases, "only {} cases ran", report.cases);
}

#[needs(device)]
#[test]
fn everything_agrees_on_sm_90() {
    let report = on_sim(Suite::new().arch(90));
    assert_agrees(&report, 20_000);
    assert_eq!(
        (report.device.place, &report.columns[..]),
        (Place::Sim, &[Column::Rustc, Column::Emitter][..])
    );
    assert_eq!(report.verdict("add", "u128"), Some(Verdict::Agrees));
}

#[needs(device)]
#[test]
fn everything_agrees_on_sm_75() {
    let report = on_sim(Suite::new().arch(75).seed(1));
    assert_agrees(&report, 17_000);
    assert_eq!(report.verdict("add", "u128"), Some(Verdict::Refused));
    assert_eq!(report.verdict("add", "f32x4"), Some(Verdict::Agrees));
}

#[test]
fn the_emitter_s_column_needs_no_toolchain() {
    let report = on_sim(Suite::new().filter("fetch_max").seed(2));
    assert_agrees(&report, 300);
    assert!(report.columns.contains(&Column::Emitter));
}

#[needs(cuda_tools)]
#[test]
fn the_modules_that_a_gpu_would_get_assemble() {
    let assemble = |ptx: String| {
        assert!(cuda::sass(&ptx, 90).contains("ATOMG.E.CAS"));
        ptx
    };
    assert_agrees(&on_sim(Suite::new().filter("fetch_rem device alone").tamper(assemble)), 16);
}

/// Asserts that the planted fault is caught in every column, and returns the first report.
#[track_caller]
fn caught(filter: &str, plant: fn(String) -> String) -> Mismatch {
    assert_agrees(&on_sim(Suite::new().filter(filter)), 1);
    let mut report = on_sim(Suite::new().filter(filter).tamper(plant));
    for &column in &report.columns {
        let is_caught = report.mismatches.iter().any(|mismatch| mismatch.column == Some(column));
        assert!(is_caught, "the {column} column passed with the fault");
    }
    report.mismatches.swap_remove(0)
}

#[test]
fn unsigned_for_signed_is_caught() {
    let mismatch = caught("fetch_min i32 relaxed device alone", |ptx| {
        ptx.replace("global.min.s32", "global.min.u32")
    });
    let text = mismatch.to_string();
    for part in [
        "cell 0x00000000, value 0x80000000",
        "stored 0x80000000",
        "stored 0x00000000",
        "global.min.u32",
        "seed",
    ] {
        assert!(text.contains(part), "no `{part}` in:\n{text}");
    }
}

#[test]
fn a_plain_read_and_write_for_an_atomic_is_caught() {
    fn plant(ptx: String) -> String {
        let line = |line: &str| match line.trim().strip_prefix("atom.relaxed.gpu.global.add.u32 ") {
            Some(operands) => {
                let [old, at, value] =
                    operands.trim_end_matches(';').split(", ").collect::<Vec<_>>()[..]
                else {
                    panic!("unexpected operands in {line}")
                };
                format!(
                    "{{ .reg .b32 %sum; ld.global.u32 {old}, {at}; add.u32 %sum, {old}, {value}; \
                     st.global.u32 {at}, %sum; }}\n"
                )
            }
            None => format!("{line}\n"),
        };
        ptx.lines().map(line).collect()
    }
    // By the values alone, not by the checker's report of a race.
    let mismatch = caught("fetch_add u32 relaxed device global contended", plant);
    assert!(mismatch.expected.contains("some order of the calls"), "{mismatch}");
}

#[test]
fn a_damaged_neighbour_is_caught() {
    let mismatch = caught("store u8 relaxed device alone", |ptx| {
        ptx.replace("st.relaxed.gpu.global.u8", "st.relaxed.gpu.global.u16")
    });
    assert!(
        mismatch.found.contains("neighbour") || mismatch.found.contains("misaligned"),
        "{mismatch}"
    );
}

#[test]
fn add_fetch_may_return_another_nan_than_it_stored() {
    // As if the adder in registers gave a NaN of its own.
    fn plant(ptx: String) -> String {
        let line = |line: &str| match line.trim().strip_prefix("add.rn.f64 ") {
            Some(operands) => {
                let sum = operands.split(',').next().unwrap();
                format!(
                    "{line}\n{{ .reg .pred %nan; setp.nan.f64 %nan, {sum}, {sum}; \
                     @%nan mov.b64 {sum}, 0xfff8000000000123; }}\n"
                )
            }
            None => format!("{line}\n"),
        };
        assert!(ptx.contains("add.rn.f64 "));
        ptx.lines().map(line).collect()
    }
    let filter = "add_fetch f64 relaxed device global alone";
    assert_agrees(&on_sim(Suite::new().filter(filter).tamper(plant)), 1);
    caught(filter, |ptx| ptx.replace("add.rn.f64 ", "sub.rn.f64 "));
}

#[test]
fn a_bit_that_two_threads_both_win_is_caught() {
    let mismatch = caught("bit_set u32 relaxed device global contended", |ptx| {
        let line = |line: &str| match line.trim().strip_prefix("atom.relaxed.gpu.global.or.b32 ") {
            Some(operands) => {
                format!("{line}\nmov.b32 {}, 0;\n", operands.split(',').next().unwrap())
            }
            None => format!("{line}\n"),
        };
        ptx.lines().map(line).collect()
    });
    assert!(mismatch.expected.contains("some order of the calls"), "{mismatch}");
}

/// The sample is of the first release, made on the simulator, with one input kept for each call.
#[test]
fn a_stored_record_opens_whole_and_replays() {
    let text = include_str!("first.record").replace("\r\n", "\n");
    let record: atomscope_parity::Record = text.parse().unwrap();
    assert_eq!(
        (record.to_string(), record.inputs()),
        (text.clone(), text.matches("call ").count())
    );
    assert_eq!(record.replay().unwrap(), [""; 0]);
}

#[test]
fn a_dropped_order_is_caught() {
    caught("litmus fetch_or u8 device, message", |ptx| {
        ptx.replace("atom.release.", "atom.relaxed.")
    });
    caught("litmus compare_exchange u8 device, message", |ptx| {
        ptx.replace("ld.acquire.", "ld.relaxed.")
    });
    caught("litmus store u32 device, buffering", |ptx| ptx.replace("fence.sc.", "fence.acq_rel."));
}

#[test]
fn a_narrowed_scope_is_caught() {
    caught("litmus fetch_max f32 system,", |ptx| ptx.replace(".sys.global.max", ".gpu.global.max"));
}

#[test]
fn an_outcome_that_should_show_and_does_not_is_caught() {
    let mismatch = caught("litmus swap u32 device, message relaxed", |ptx| {
        ptx.replace("atom.relaxed.", "atom.release.")
    });
    assert!(mismatch.expected.contains("at least once"), "{mismatch}");
}
