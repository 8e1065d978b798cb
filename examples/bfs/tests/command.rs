//! The command, run as a user would.

use std::collections::{BTreeMap, VecDeque};
use std::process::{Command, Output};

use atomscope_kernel::Executor;
use atomscope_testkit::on_executors;

fn search(place: &str, name: &str, text: &str) -> Output {
    let file = format!("{}/bfs-{place}-{name}", env!("CARGO_TARGET_TMPDIR"));
    std::fs::write(&file, text).unwrap();
    Command::new(env!("CARGO_BIN_EXE_example-bfs")).args(["--on", place, &file]).output().unwrap()
}

fn check(place: &str, name: &str, edges: &[(u64, u64)]) {
    let lines = edges.iter().map(|(source, target)| format!("{source}\t{target}\n"));
    let output = search(place, name, &format!("# from to\n{}", String::from_iter(lines)));
    assert!(output.status.success(), "{}", output.stderr.escape_ascii());
    let (mut depths, mut waiting) = (BTreeMap::new(), VecDeque::from([(0, 0)]));
    while let Some((vertex, depth)) = waiting.pop_front() {
        depths.entry(vertex).or_insert_with(|| {
            waiting.extend(edges.iter().filter(|edge| edge.0 == vertex).map(|e| (e.1, depth + 1)));
            depth
        });
    }
    let lines = depths.iter().map(|(vertex, depth)| format!("{vertex} {depth}\n"));
    assert_eq!(String::from_utf8_lossy(&output.stdout), String::from_iter(lines));
}

#[on_executors]
fn depths_agree_with_a_sequential_search(exec: &Executor) {
    let (place, mut rng) = (&exec.place().to_string(), fastrand::Rng::with_seed(1));
    check(place, "empty", &[]);
    check(place, "apart", &[(1, 0), (2, 3)]);
    check(place, "sparse", &[(0, 0), (0, u64::MAX), (0, u64::MAX), (u64::MAX, 7), (7, 0)]);
    check(place, "path", &Vec::from_iter((0..70).map(|vertex| (vertex, vertex + 1))));
    let edges = (0..3000).map(|i| (i % 900 * 1000, rng.u64(..1000) * 1000));
    check(place, "random", &Vec::from_iter(edges));
}

#[test]
fn a_bad_line_is_named_and_nothing_is_printed() {
    let output = search("host", "bad", "0 1\n\n1 -2\n");
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(2), &b""[..]));
    assert!(String::from_utf8_lossy(&output.stderr).contains("line 3: the target `-2`"));
}
