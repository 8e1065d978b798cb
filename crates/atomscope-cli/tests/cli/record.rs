use std::fs;
use std::path::Path;

use crate::{atomscope, exits_with};

#[test]
fn a_record_replays_and_a_changed_one_does_not() {
    let file = Path::new(env!("CARGO_TARGET_TMPDIR")).join("rehearsal.record");
    let mut record = atomscope("run --");
    let (said, _) =
        exits_with(0, record.args([env!("CARGO_BIN_EXE_atomscope"), "record"]).arg(&file));
    let text = fs::read_to_string(&file).unwrap();
    assert!(said.contains("NOT a GPU") && text.contains("\nplace sim\n"), "{said}");
    assert!(text.contains("\ndriver CUDA 13.") && text.len() < 512 << 10, "{} bytes", text.len());

    let replay = |status, text: &str, option| {
        fs::write(&file, text).unwrap();
        let (stdout, stderr) =
            exits_with(status, atomscope(&format!("replay {option}")).arg(&file));
        stdout + &stderr
    };
    assert!(replay(0, &text, "--rehearsal").contains(": 0 differ"));
    assert!(replay(2, &text, "").contains("was not made on a GPU"));

    // As if a card did not flush the sum of two subnormals in global memory.
    let (header, calls) = text.split_at(text.find("call ").unwrap());
    let name = "call fetch_add f32 relaxed device global\n";
    let mut lines = calls.split_once(name).unwrap().1.lines();
    let flushed = lines.find(|line| line.starts_with("1 1 ")).unwrap();
    let with = |line: &str| format!("{header}{name}{line}\nend\n");
    assert!(
        flushed.ends_with(" 1 0") && replay(0, &with(flushed), "--rehearsal").contains("1 inputs")
    );
    assert!(
        replay(1, &with("1 1 1 1 2"), "--rehearsal").contains("[1, 2], and the simulator [1, 0]")
    );
    assert!(replay(1, &with("1 1 1 0 0"), "--rehearsal").contains(": 1 differ"));

    assert!(replay(2, &with("1 1 1 1 100000000"), "--rehearsal").contains("line 7"));
    assert!(replay(2, &text[..text.len() / 2], "--rehearsal").contains("ends with `end`"));
    assert!(replay(2, &format!("{header}end\n"), "--rehearsal").contains("needs a call"));
}
