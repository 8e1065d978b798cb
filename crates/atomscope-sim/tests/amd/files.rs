//! A file that is cut, damaged or foreign gets an error that says so.

use atomscope_sim::amd::{CodeObject, Machine};
use atomscope_sim::{Config, Error};
use atomscope_testkit::{clang, needs};

use crate::{PRELUDE, Rig, assert_says, compile, line};

const SOURCE: &str = "
    DEVICE u32 cells[2] = {7, 8}, *chosen = cells + 1;
    KERNEL copy(u32 *out) { out[THREAD] = *chosen; }";

#[needs(clang)]
#[test]
fn versions_5_and_6_run() {
    for version in ["-mcode-object-version=5", "-mcode-object-version=6"] {
        let mut rig = Rig::new(&compile(SOURCE, &[version]), Config::default());
        assert_eq!(rig.words("copy", 1, 2, 2).unwrap(), [8, 8]);
    }
}

#[needs(clang)]
#[test]
fn a_file_cut_anywhere_is_refused() {
    let file = compile(SOURCE, &[]);
    for len in 0..file.len() {
        assert_says(CodeObject::parse(&file[..len]).unwrap_err(), &["cut short"]);
    }
}

#[needs(clang)]
#[test]
fn damage_anywhere_is_survived() {
    let file = compile(SOURCE, &[]);
    let mut config = Config::default();
    (config.step_limit, config.memory_limit) = (10_000, 1 << 24);
    let mut refused = 0;
    for place in 0..file.len() {
        let mut damaged = file.clone();
        damaged[place] ^= 1 << (place % 7);
        let mut machine = Machine::new(config.clone()).unwrap();
        let code = CodeObject::parse(&damaged).ok();
        match code.and_then(|code| machine.load(0, &code).ok()) {
            Some(module) => _ = Rig { machine, module }.words("copy", 1, 2, 2),
            None => refused += 1,
        }
    }
    assert!(refused > 500, "{refused}");
}

#[needs(clang)]
#[test]
fn a_foreign_file_is_named() {
    let host = std::fs::read(std::env::current_exe().unwrap()).unwrap();
    let mut unlinked = compile(SOURCE, &[]);
    unlinked[16] = 1;
    for (file, phrase) in [
        (&b".version 8.0\n.target sm_90\n"[..], "not an AMD code object"),
        (&host, "not an AMD code object"),
        (&[&b"__CLANG_OFFLOAD_BUNDLE__"[..], &unlinked].concat(), "offload bundle"),
        (&compile(SOURCE, &["-mcode-object-version=4"]), "version 4"),
        (&unlinked, "not linked"),
    ] {
        assert_says(CodeObject::parse(file).unwrap_err(), &[phrase]);
    }
}

#[needs(clang)]
#[test]
fn another_architecture_is_read_and_not_run() {
    let code =
        CodeObject::parse(&clang::hip(&format!("{PRELUDE}{SOURCE}"), "gfx1100", &[])).unwrap();
    assert_eq!((code.arch(), code.kernel("copy").unwrap().parameters().len()), ("gfx1100", 1));
    let refusal = Machine::new(Config::default()).unwrap().load(0, &code).unwrap_err();
    assert_says(refusal, &["for gfx1100", "only gfx942"]);
}

#[needs(clang)]
#[test]
fn an_unknown_instruction_is_refused_before_anything_runs() {
    let source =
        "KERNEL cube(float *p) { if (*p == 9) *p = __builtin_amdgcn_cubeid(p[1], p[2], p[3]); }";
    let code = CodeObject::parse(&compile(source, &[])).unwrap();
    let refusal = Machine::new(Config::default()).unwrap().load(0, &code).unwrap_err();
    assert_says(refusal, &["`v_cubeid_f32`", "at cube+0x"]);
}

#[needs(clang)]
#[test]
fn a_launch_that_does_not_suit_is_refused() {
    let mut rig = Rig::of(SOURCE);
    let (mut greedy, mut crowded) = (line(1, 1), line(257, 1));
    (greedy.shared_bytes, crowded.cooperative) = (65537, true);
    for (kernel, shape, size, phrase) in [
        ("paste", line(1, 1), 8, "no such kernel"),
        ("copy", line(1, 1), 4, "[8] bytes, but the arguments [4]"),
        ("copy", line(1, 1025), 8, "at most 1024"),
        ("copy", line(0, 1), 8, "empty"),
        ("copy", line(1 << 22, 1024), 8, "2^32 threads"),
        ("copy", greedy, 8, "at most 65536"),
        ("copy", crowded, 8, "at most 256"),
    ] {
        let launched = rig.machine.launch(rig.module, kernel, &shape, &[&[0; 8][..size]]);
        assert_says(launched.unwrap_err(), &[phrase]);
    }
    let mut flushing =
        Rig::new(&compile(SOURCE, &["-fgpu-flush-denormals-to-zero"]), Config::default());
    let refusal = flushing.words("copy", 1, 1, 1).unwrap_err();
    assert!(matches!(&refusal, Error::InvalidLaunch(why) if why.contains("subnormals")));
}
