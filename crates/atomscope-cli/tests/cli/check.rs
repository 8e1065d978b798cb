//! `atomscope check`.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::{atomscope, exits_with};

pub(crate) const PTX: &str = include_str!("check.ptx");
pub(crate) const HAND_OVER: &str = "--entry hand_over --grid 2 --block 1 --arg u32[2] --arg u32[2]";
pub(crate) const ONE_THREAD: &str = "--grid 1 --block 1";

/// The command on a file of these bytes, which is in its working directory.
pub(crate) fn check(name: &str, bytes: &[u8], options: &str) -> Command {
    let directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join("check").join(name);
    fs::create_dir_all(&directory).unwrap();
    fs::write(directory.join("kernel.ptx"), bytes).unwrap();
    fs::write(directory.join("six.bin"), [1, 0, 2, 0, 0xFF, 0xFF]).unwrap();
    let mut command = atomscope(&format!("check kernel.ptx {options}"));
    command.current_dir(directory);
    command
}

#[track_caller]
pub(crate) fn json_of(status: i32, name: &str, bytes: &[u8], options: &str) -> Value {
    serde_json::from_str(&exits_with(status, check(name, bytes, options).arg("--json")).0).unwrap()
}

pub(crate) fn seen(report: &Value) -> Vec<String> {
    let mut seen: Vec<_> = report["outcomes"]
        .as_array()
        .unwrap()
        .iter()
        .map(|o| o["buffers"][1].to_string())
        .collect();
    seen.sort();
    seen
}

#[test]
fn a_narrow_scope_shows_as_a_race_and_as_a_stale_outcome() {
    let report = json_of(1, "narrow", PTX.as_bytes(), &format!("{HAND_OVER} --runs 300"));
    assert_eq!(seen(&report), ["[0,0]", "[0,1]", "[1,0]", "[1,1]"]);
    let counts =
        report["outcomes"].as_array().unwrap().iter().map(|o| o["count"].as_u64().unwrap());
    assert_eq!(counts.sum::<u64>(), 300);
    let findings = report["findings"].as_array().unwrap();
    assert_eq!(findings.iter().map(|finding| &finding["kind"]).collect::<Vec<_>>(), ["race"; 2]);
    assert!(
        findings
            .iter()
            .any(|finding| finding["message"].as_str().unwrap().contains("use Device scope"))
    );

    let stale =
        report["outcomes"].as_array().unwrap().iter().find(|o| o["buffers"][1] == json!([1, 0]));
    let replay = format!("{HAND_OVER} --seed {}", stale.unwrap()["seed"]);
    assert_eq!(seen(&json_of(1, "narrow", PTX.as_bytes(), &replay)), ["[1,0]"]);
}

#[test]
fn the_mend_or_no_races_removes_the_stale_outcome() {
    let mended = PTX
        .replace(".cta.", ".gpu.")
        .replace("ld.u32 %data", "setp.ne.u32 %p, %flag, 0; @%p ld.u32 %data");
    let options = format!("{HAND_OVER} --runs 300");
    assert_eq!(seen(&json_of(0, "mended", mended.as_bytes(), &options)), ["[0,0]", "[1,1]"]);
    let unchecked = json_of(0, "mended", PTX.as_bytes(), &format!("{options} --no-races"));
    assert_eq!(seen(&unchecked), ["[0,0]", "[0,1]", "[1,1]"]);
}

#[test]
fn text_has_the_outcomes_and_says_where_it_ran() {
    let options = "--entry demo::add --grid 2 --block 4,2 --devices 3 --arg u32[]=100,7 --arg device --arg u32=10 --runs 2";
    let (stdout, stderr) = exits_with(0, &mut check("text", PTX.as_bytes(), options));
    let expected = "outcome of 2 runs, such as seed 0:\n  argument 1: u32[2] = 628, 7\n\n\
                    no findings in 2 runs of `_ZN4demo3addEPjjj` on the simulator\n";
    assert_eq!((&*stdout, &*stderr), (expected, ""));
}

#[test]
fn a_run_that_faults_has_no_outcome() {
    let report = json_of(1, "fault", PTX.as_bytes(), &HAND_OVER.replacen("u32[2]", "u32[1]", 1));
    assert_eq!(report["outcomes"], json!([]));
    assert_eq!(report["findings"][0]["kind"], "out-of-bounds");
    assert!(report["findings"][0]["summary"].as_str().unwrap().contains("offset 4 of argument 1"));
}

#[test]
fn every_form_of_buffer_reads_back() {
    for (spec, values) in [
        ("u8[3]", json!([0, 0, 0])),
        ("u8[0]", json!([])),
        ("i16[]=1,-2,0xffff", json!([1, -2, -1])),
        ("i16[]=@six.bin", json!([1, 2, -1])),
        ("u64[1]=18446744073709551615", json!([u64::MAX])),
        ("i128[]=-5", json!([-5])),
        ("f32[]=0.1,-1e30,nan,-inf", json!([0.1, -1e30, "NaN", "-inf"])),
        ("f16[]=1.5", json!([1.5])),
        ("bf16[]=-2", json!([-2.0])),
    ] {
        let options = format!("--entry idle {ONE_THREAD} --arg {spec} --arg f32=0.5");
        assert_eq!(
            json_of(0, "forms", PTX.as_bytes(), &options)["outcomes"][0]["buffers"],
            json!([values]),
            "{spec}"
        );
    }
    let options = format!("--entry unpack {ONE_THREAD} --arg {{u8=1;f32[1];f32=2.5}}");
    assert_eq!(
        json_of(0, "forms", PTX.as_bytes(), &options)["outcomes"][0]["buffers"],
        json!([[2.5]])
    );
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let expected = json_of(1, "saved", PTX.as_bytes(), HAND_OVER);
    for bytes in [
        PTX.replace('\n', "\r\n").into_bytes(),
        format!("\u{feff}{PTX}\0").into_bytes(),
        utf16(&format!("\u{feff}{PTX}")),
        [PTX.as_bytes(), b"// caf\xe9\n"].concat(),
    ] {
        assert_eq!(json_of(1, "saved", &bytes, HAND_OVER), expected);
    }
}

#[track_caller]
fn assert_refused(name: &str, bytes: &[u8], options: &str, words: &str) {
    let (stdout, stderr) = exits_with(2, &mut check(name, bytes, options));
    assert!(stdout.is_empty() && stderr.contains(words), "`{words}` is not in: {stdout}{stderr}");
}

#[test]
fn a_wrong_argument_gets_its_cause_and_remedy() {
    for (arguments, words) in [
        ("u32[1]", "needs 2 --arg, but got 1"),
        ("u32=1 f32=1", "argument 1, `u32=1`: it takes 4 bytes"),
        ("u32[1] u32=1", "give a float"),
        ("f64=1 f32=1", "give an integer or a buffer"),
        ("int[1] f32=1", "`int` is not a type"),
        ("u32[] f32=1", "no known form"),
        ("u32[-1] f32=1", "not a length"),
        ("u8[]=256 f32=1", "from 0 to 255"),
        ("i8[]=1,,2 f32=1", "from -128 to 127"),
        ("u8[3]=1,2 f32=1", "2 values for a length of 3"),
        ("u8[1] f32=1e50", "does not fit f32"),
        ("u32[]=@six.bin f32=1", "no whole number of u32"),
        ("u32[]=@absent f32=1", "cannot read absent"),
        ("u64[18446744073709551615] f32=1", "--max-memory"),
    ] {
        let options =
            format!("--entry idle {ONE_THREAD} --arg {}", arguments.replace(' ', " --arg "));
        assert_refused("arguments", PTX.as_bytes(), &options, words);
    }
}

#[test]
fn a_wrong_launch_or_file_gets_its_cause() {
    let forever = "--entry forever --arg u32[1]";
    for (options, words) in [
        (ONE_THREAD.into(), "5 kernels to choose from"),
        (format!("{ONE_THREAD} --entry absent"), "one of: hand_over,"),
        (format!("{forever} --grid 0 --block 1"), "positive whole numbers"),
        (format!("{forever} --grid 1 --block 2048"), "use 1 to 1024"),
        (format!("{forever} {ONE_THREAD} --devices 0"), "use 1 to 16"),
        (format!("{forever} {ONE_THREAD} --shared 999999"), "shared memory"),
        (format!("{forever} {ONE_THREAD} --max-steps 5000"), "limit of 5000 steps, at PTX line 4"),
    ] {
        assert_refused("launch", PTX.as_bytes(), &options, words);
    }
    assert_refused("launch", b"\x7fELF\x02\x01\x01\x33\x07\0\0\0", HAND_OVER, "cubin");
    assert_refused(
        "launch",
        &PTX.as_bytes()[..PTX.find("@%p ret").unwrap()],
        HAND_OVER,
        "kernel.ptx: line 1",
    );
    assert!(
        exits_with(2, &mut atomscope(&format!("check absent.ptx {ONE_THREAD}")))
            .1
            .contains("cannot read absent.ptx")
    );
}
