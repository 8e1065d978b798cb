//! `atomscope check`: searches, replays, outcomes, limits and NumPy's files.

use std::fs;

use serde_json::json;

use crate::check::{HAND_OVER, ONE_THREAD, PTX, check, json_of, seen};
use crate::exits_with;

fn mended() -> String {
    PTX.replace(".cta.", ".gpu.")
        .replace("ld.u32 %data", "setp.ne.u32 %p, %flag, 0; @%p ld.u32 %data")
}

#[test]
fn a_search_lists_every_outcome_and_each_replays() {
    let report = json_of(1, "search", PTX.as_bytes(), &format!("{HAND_OVER} --exhaustive"));
    assert_eq!(seen(&report), ["[0,0]", "[0,1]", "[1,0]", "[1,1]"]);
    assert_eq!((&report["exhaustive"], &report["forgot"]), (&json!(true), &json!([])));
    for outcome in report["outcomes"].as_array().unwrap() {
        let options = format!("{HAND_OVER} --replay {}", outcome["choices"].as_str().unwrap());
        let again = json_of(1, "search", PTX.as_bytes(), &options);
        assert_eq!(seen(&again), [outcome["buffers"][1].to_string()]);
        assert_eq!(again["exhaustive"], false);
    }
    let garbled = &mut check("search", PTX.as_bytes(), &format!("{HAND_OVER} --replay x"));
    assert!(exits_with(2, garbled).1.contains("copy them from a report"));
}

#[test]
fn a_proof_says_what_it_covers_and_a_search_that_stops_short_is_status_2() {
    let options = format!("{HAND_OVER} --exhaustive");
    let (text, _) = exits_with(0, &mut check("proof", mended().as_bytes(), &options));
    assert!(
        text.contains("allows 2 executions with 2 outcomes, and the search visited all"),
        "{text}"
    );
    let short = json_of(2, "proof", mended().as_bytes(), &format!("{options} --max-steps 20"));
    assert_eq!(short["exhaustive"], false);
    assert!(short["forgot"][0].as_str().unwrap().contains("limit of 20 steps"));
    let sampled = json_of(0, "proof", mended().as_bytes(), HAND_OVER);
    assert_eq!((&sampled["exhaustive"], &sampled["forgot"]), (&json!(false), &json!([])));
}

#[test]
fn two_outcomes_are_a_finding_on_request() {
    for how in ["--runs 40", "--exhaustive"] {
        let options = format!("{HAND_OVER} {how} --one-outcome");
        let finding = &json_of(1, "one", mended().as_bytes(), &options)["findings"][0];
        assert_eq!(finding["kind"], "outcomes");
        assert!(finding["places"][0]["instruction"].as_str().unwrap().contains("ld.acquire"));
    }
    let sum = "--entry add --grid 2 --block 3 --arg u32[1] --arg device --arg u32=1 --runs 40";
    json_of(0, "one", PTX.as_bytes(), &format!("{sum} --one-outcome"));
}

#[test]
fn the_report_is_the_same_on_one_core() {
    let report = |memory| {
        json_of(
            1,
            "cores",
            PTX.as_bytes(),
            &format!("{HAND_OVER} --runs 3000 --max-memory {memory}"),
        )
    };
    // Little memory leaves room for one run at a time.
    assert_eq!(report(1 << 30), report(16));
}

#[test]
fn an_endless_kernel_is_ended_by_a_run_with_no_checks() {
    let options = "--entry forever --grid 1 --block 32 --arg u32[1] --max-steps 1000000";
    let (_, error) = exits_with(2, &mut check("endless", PTX.as_bytes(), options));
    assert!(error.contains("1000000 steps, even with no checks"), "{error}");
}

#[test]
fn a_numpy_file_gives_its_array_or_its_fault() {
    let run = |status, header: &str, values: &[u8]| {
        let options = format!("--entry idle {ONE_THREAD} --arg u16[]=@x.npy --arg f32=1");
        let mut command = check("numpy", PTX.as_bytes(), &options);
        let file = [b"\x93NUMPY\x01\x00", &[header.len() as u8, 0][..], header.as_bytes(), values];
        fs::write(command.get_current_dir().unwrap().join("x.npy"), file.concat()).unwrap();
        let (stdout, stderr) = exits_with(status, &mut command);
        stdout + &stderr
    };
    let header = "{'descr': '<u2', 'fortran_order': False, 'shape': (2,), }   \n";
    assert!(run(0, header, &[7, 0, 0, 1]).contains("u16[2] = 7, 256"));
    assert!(run(2, header, &[7, 0]).contains("NumPy .npy file: it is cut short"));
    assert!(run(2, &header.replace("<u2", "<f8"), &[0; 16]).contains("its type is `<f8`"));
    assert!(run(2, &header.replace("False", "True"), &[0; 4]).contains("Fortran order"));
}
