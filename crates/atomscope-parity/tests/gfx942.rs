//! Parity on the gfx942 interpreter. `cargo xtask test` builds for it, and runs these.

use atomscope_kernel::{Place, Target};
use atomscope_parity::{Column, Suite, Verdict};

fn suite() -> Suite {
    Suite::new().on(Place::Sim).target(Target::Gfx(0x942))
}

#[test]
fn an_architecture_that_it_was_not_built_for_is_an_error() {
    let outcome = suite().filter("fetch_add u32 relaxed device global").run(|_, _| {});
    match option_env!("ATOMSCOPE_AMD").filter(|built| built.contains("gfx942")) {
        Some(_) => assert_eq!(outcome.unwrap().columns, [Column::Rustc]),
        None => assert!(outcome.unwrap_err().to_string().contains("ATOMSCOPE_AMD=gfx942")),
    }
}

/// Turns each instruction with these bits into the next opcode, which after an add subtracts.
fn subtract<const MASK: u32, const ADD: u32, const NEXT: u32>(file: &mut [u8]) {
    for word in file.as_chunks_mut().0 {
        let bits = u32::from_le_bytes(*word);
        if bits & MASK == ADD {
            *word = (bits + NEXT).to_le_bytes();
        }
    }
}

/// Each space has an instruction of its own, so a fault in one shows in that space alone.
#[test]
#[ignore = "needs ATOMSCOPE_AMD=gfx942"]
fn a_planted_wrong_operation_is_caught_in_each_space() {
    const FLAT_ATOMIC_ADD: u32 = 0xDC00_0000 | 66 << 18;
    const GLOBAL_ATOMIC_ADD: u32 = FLAT_ATOMIC_ADD | 2 << 14;
    const DS_ADD_RTN_U32: u32 = 0xD800_0000 | 32 << 17;
    type Fault = fn(&mut [u8]);
    let faults: [(_, Fault); 3] = [
        ("relaxed device global", subtract::<0xFDFC_C000, GLOBAL_ATOMIC_ADD, { 1 << 18 }>),
        ("relaxed block shared", subtract::<0xFFFF_0000, DS_ADD_RTN_U32, { 1 << 17 }>),
        ("seq_cst system generic", subtract::<0xFDFC_C000, FLAT_ATOMIC_ADD, { 1 << 18 }>),
    ];
    for (way, fault) in faults {
        let report = suite().filter("fetch_add u32").tamper_object(fault).run(|_, _| {}).unwrap();
        let cases = Vec::from_iter(report.mismatches.iter().map(|mismatch| &mismatch.case));
        for how in ["alone", "contended"] {
            let is_caught = |case: &&String| case.contains(way) && case.contains(how);
            assert!(cases.iter().any(is_caught), "{way}, {how}: {cases:#?}");
        }
        let space = way.rsplit(' ').next().unwrap();
        assert!(cases.iter().all(|case| case.contains(&format!(" {space},"))), "{cases:#?}");
    }

    let suite = suite().filter("fetch_ u32 relaxed device global");
    assert!(suite.run(|_, _| {}).unwrap().mismatches.is_empty());
    let report = suite.tamper_object(faults[0].1).run(|_, _| {}).unwrap();
    assert_eq!(report.verdict("add", "u32"), Some(Verdict::Differs));
    assert_eq!(report.verdict("xor", "u32"), Some(Verdict::Agrees));
}
