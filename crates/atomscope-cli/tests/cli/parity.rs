use crate::{atomscope, exits_with};

#[test]
fn it_prints_progress_then_a_table_and_where_it_ran() {
    let (stdout, stderr) =
        exits_with(0, &mut atomscope("parity --on sim --arch sm_80 --filter fetch_xor"));
    assert!(stderr.contains("parity: "), "{stderr}");
    let row: Vec<_> =
        stdout.lines().find(|line| line.starts_with("xor")).unwrap().split_whitespace().collect();
    assert_eq!((row.iter().filter(|&&cell| cell == "ok").count(), row.len()), (11, 14), "{stdout}");
    for part in
        ["u128", "n/a", "simulated device 0 (sm_80), not on a GPU", "emitter", "no mismatch"]
    {
        assert!(stdout.contains(part), "no `{part}` in:\n{stdout}");
    }
}

#[test]
fn json_is_one_object() {
    let (stdout, _) =
        exits_with(0, &mut atomscope("parity --on sim --filter fetch_nand --seed 7 --json"));
    let report: serde_json::Value = serde_json::from_str(&stdout).unwrap();
    assert_eq!((&report["device"], &report["seed"]), (&"sim".into(), &7.into()));
    assert!(report["cases"].as_u64().unwrap() > 100);
    assert_eq!(report["mismatches"], serde_json::json!([]));
}

#[test]
fn a_run_of_nothing_is_an_error() {
    let refused = |line| exits_with(2, &mut atomscope(line)).1;
    assert!(refused("parity --on sim --filter fetch_pow").contains("no case matches `fetch_pow`"));
    assert!(refused("parity --on sim --arch sm_75 --filter i128").contains("raise --arch"));
    assert!(refused("parity --on sim --arch sm_60").contains("sm_70"));
    assert!(refused("parity --on host").contains("gpu, sim"));
}
